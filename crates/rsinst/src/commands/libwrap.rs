//! `rsinst libwrap`: makes the wrappers for a C library.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Context;
use rsinst_adapters::libwrap::{Folder, Request};
use rsinst_filter::Filter;
use rsinst_report::words::harmless;

use super::output::print;

/// Make wrappers that time every function of a C library, for use with --libwrap DIR
#[derive(clap::Args)]
pub struct Arguments {
    /// What to call the library
    #[arg(long)]
    name: String,
    /// A header's path, or its name as in an #include; may be repeated, in the order of inclusion
    #[arg(long = "header", value_name = "HEADER", required = true)]
    headers: Vec<String>,
    /// A shared or static library's path, or its name as for -l; may be repeated
    #[arg(
        long = "library",
        value_name = "LIBRARY",
        required = true,
        allow_hyphen_values = true
    )]
    libraries: Vec<String>,
    /// The folder to make
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,
    /// Wrap only the functions that this Score-P or TAU filter keeps
    #[arg(long, value_name = "FILE")]
    filter: Option<PathBuf>,
    /// Look for headers here
    #[arg(short = 'I', value_name = "DIR")]
    include_folders: Vec<String>,
    /// Define a macro, as the program does before it includes the header
    #[arg(short = 'D', value_name = "NAME[=VALUE]")]
    definitions: Vec<String>,
    /// Look for libraries here
    #[arg(short = 'L', value_name = "DIR")]
    library_folders: Vec<PathBuf>,
    /// Further flags for the compiler, split like a shell line
    #[arg(
        long,
        alias = "cppflags",
        value_name = "FLAGS",
        allow_hyphen_values = true
    )]
    cflags: Option<String>,
    /// The C compiler, such as mpicc for a header that includes mpi.h
    #[arg(long, value_name = "COMPILER", default_value = "cc")]
    cc: String,
}

pub fn run(arguments: Arguments) -> anyhow::Result<ExitCode> {
    let mut flags =
        shell_words::split(&arguments.cflags.unwrap_or_default()).context("--cflags")?;
    flags.extend(
        arguments
            .include_folders
            .iter()
            .map(|folder| format!("-I{folder}")),
    );
    flags.extend(arguments.definitions.iter().map(|name| format!("-D{name}")));
    let filter = arguments.filter.as_deref().map(Filter::read).transpose()?;
    let request = Request {
        name: arguments.name,
        headers: arguments.headers,
        libraries: arguments.libraries,
        library_folders: arguments.library_folders,
        compiler: arguments.cc,
        flags,
        filter: filter.unwrap_or_default(),
    };
    let spare = tempfile::tempdir().context("cannot make a temporary folder; set TMPDIR")?;
    let listing = Folder::create(
        &request,
        &arguments.output,
        &rsinst_runtime::open_cache(spare.path()),
    )?;

    let folder = arguments.output.to_string_lossy();
    let folder = harmless(&shell_words::quote(&folder));
    let (wrapped, all) = (
        listing.wrapped.len(),
        listing.wrapped.len() + listing.left_out.len(),
    );
    print(|out| {
        writeln!(
            out,
            "Wrapped {wrapped} of {all} functions of {}.",
            request.name
        )?;
        for (name, reason) in &listing.left_out {
            writeln!(out, "  left out {}: {}", harmless(name), harmless(reason))?;
        }
        writeln!(
            out,
            "To use them:  rsinst --libwrap {folder} COMPILER ARGS..."
        )?;
        writeln!(
            out,
            "         or:  rsinst run --libwrap {folder} PROGRAM ARGS..."
        )
    })?;
    Ok(ExitCode::SUCCESS)
}
