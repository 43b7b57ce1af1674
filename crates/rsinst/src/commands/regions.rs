//! `rsinst regions`: what was probed in a file, and what was left out.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Context;
use rsinst_report::regions::RegionTable;
use rsinst_toolchain::message::printable;

use super::output::print;

/// List the regions of an object, library or executable, with those left out and why
#[derive(clap::Args)]
pub struct Arguments {
    /// Print JSON, which also lists the loops
    #[arg(long)]
    json: bool,
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,
}

pub fn run(arguments: Arguments) -> anyhow::Result<ExitCode> {
    let (mut records, mut loops) = (BTreeSet::new(), BTreeSet::new());
    for file in &arguments.files {
        let found = rsinst_wrap::read_records(file)?;
        if found.is_empty() {
            let name = printable(&file.to_string_lossy());
            eprintln!(
                "rsinst: {name} has no region table; build it with rsinst before the compiler"
            );
        }
        records.extend(found);
        if arguments.json {
            let damaged = || {
                format!(
                    "the list of loops in {} is damaged; build it again",
                    file.display()
                )
            };
            loops.extend(rsinst_formats::loops::read(file).with_context(damaged)?);
        }
    }
    let table = RegionTable::of(&records);
    print(|out| match arguments.json {
        true => table.write_json(&loops, out),
        false => table.write_text(printable, out),
    })?;
    Ok(ExitCode::SUCCESS)
}
