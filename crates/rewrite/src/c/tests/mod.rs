//! Text in, text and regions out. Whether the result compiles and counts right is tested end to end.

mod examples;
mod properties;

use super::*;

fn options(language: Language) -> Options {
    Options {
        functions: Functions::All,
        openmp: true,
        ..Options::new(language)
    }
}

fn attempt(text: impl AsRef<[u8]>, options: &Options) -> Result<Rewritten, Refusal> {
    rewrite(
        Source {
            text: text.as_ref(),
            name: b"t.c",
        },
        options,
        &(),
    )
}
