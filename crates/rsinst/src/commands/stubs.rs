//! `rsinst stubs`: the files with which annotated code builds where there is no rsinst.

use std::fs;
use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, ensure};
use clap::ValueEnum;

use super::output::write_file;

/// Write rsinst.h and rsinst.F90 into a project, so that its annotations build without rsinst too
///
/// Commit the files. In a plain build the annotations then do nothing, and in a build with
/// `rsinst -user` they record.
#[derive(clap::Args)]
pub struct Arguments {
    /// Where to put the files; it is created if need be
    #[arg(value_name = "DIR", default_value = ".", value_hint = clap::ValueHint::DirPath)]
    folder: PathBuf,

    /// Write only the file for this language
    #[arg(long, value_enum, ignore_case = true)]
    language: Option<Language>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Language {
    #[value(aliases = ["c++", "cpp", "cxx"])]
    C,
    Fortran,
}

/// Each file, with what to do with it.
const STUBS: [(Language, &str, &str); 2] = [
    (
        Language::C,
        "rsinst.h",
        "put its folder on the include path",
    ),
    (
        Language::Fortran,
        "rsinst.F90",
        "compile it before the sources that use it, and link its object",
    ),
];

pub fn run(arguments: Arguments) -> anyhow::Result<ExitCode> {
    let folder = &arguments.folder;
    fs::create_dir_all(folder)
        .with_context(|| format!("cannot make the folder {}", folder.display()))?;
    for (language, name, next_step) in STUBS {
        if arguments.language.is_some_and(|wanted| wanted != language) {
            continue;
        }
        let path = folder.join(name);
        let text = rsinst_runtime::sources::content(&format!("include/user/{name}"));
        let text = text.expect("the runtime has both files");
        ensure!(
            fs::read(&path).ok().is_none_or(|earlier| earlier == text),
            "{} exists, and differs from this version's; move it away or choose another folder",
            path.display()
        );
        write_file(&path, |out| out.write_all(text))?;
        writeln!(io::stdout(), "wrote {}; {next_step}", path.display())?;
    }
    Ok(ExitCode::SUCCESS)
}
