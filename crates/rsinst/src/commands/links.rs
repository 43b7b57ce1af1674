//! `rsinst links`: one-word names for wrapped compilers.

use std::ffi::OsString;
use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

/// Make rsinst-gcc, rsinst-mpif90 and so on, for builds that need a one-word compiler
#[derive(clap::Args)]
pub struct Arguments {
    /// Where to put the links; it is created if need be
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// The compilers' names [default: every known compiler on PATH]
    #[arg(value_name = "COMPILER")]
    compilers: Vec<OsString>,
}

pub fn run(arguments: Arguments) -> anyhow::Result<ExitCode> {
    for link in rsinst_wrap::make_links(&arguments.folder, arguments.compilers)? {
        writeln!(io::stdout(), "{}", link.display())?;
    }
    Ok(ExitCode::SUCCESS)
}
