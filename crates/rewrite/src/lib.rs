//! Inserts probes into C, C++ and Fortran text: bytes in, bytes and a region table out.
//! It touches no file and knows no compiler flag. `spec/probes.md` defines the probes.

mod c;
mod cycles;
mod edit;
mod facts;
mod fortran;
mod loops;
pub mod marker;
mod markup;
mod mpi_layer;
mod openacc;
pub mod openmp;
mod options;
mod pomp;
pub mod selection;
mod text;

pub use c::lex;
pub use edit::Edits;
pub use fortran::with_included_files;
pub use options::{
    Changes, Disabled, Effort, FormDirectives, FortranForm, Functions, Host, Language, Options,
};
pub use text::{Refusal, Rewritten, Source};

/// Inserts the probes that `options` ask for.
pub fn rewrite(source: Source, options: &Options, host: &dyn Host) -> Result<Rewritten, Refusal> {
    match options.language {
        Language::C | Language::Cxx => c::rewrite(source, options, host),
        Language::Fortran(form) => fortran::rewrite(source, form, options, host),
    }
}
