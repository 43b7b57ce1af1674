//! `rsinst regions`: what was probed in a file, and what was left out.

use std::collections::BTreeSet;
use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Context;
use rsinst_model::loops::Loop;
use rsinst_model::{Build, Definition, Record};
use rsinst_wrap::printable;
use serde_json::json;

/// A longer cell pushes the rest of its row aside rather than widen the column.
const WIDEST_COLUMN: usize = 60;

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
    let (mut regions, mut builds) = (Vec::new(), Vec::new());
    for record in &records {
        match record {
            // The adapters' own regions, such as MPI's functions, have no place in the user's source.
            Definition::Region(region) if !region.file.is_empty() => regions.push(region),
            Definition::Build(build) => builds.push(build),
            _ => {}
        }
    }
    regions.sort_by_key(|region| (&region.file, region.line));
    let mut output = io::BufWriter::new(io::stdout().lock());
    if arguments.json {
        writeln!(output, "{:#}", as_json(&regions, &builds, &loops))?;
    } else {
        write_table(&mut output, &regions)?;
    }
    output.flush()?;
    Ok(ExitCode::SUCCESS)
}

fn as_json(regions: &[&Record], builds: &[&Build], loops: &BTreeSet<Loop>) -> serde_json::Value {
    let region = |record: &&Record| {
        json!({
            "name": record.name,
            "short_name": record.short_name,
            "kind": record.kind,
            "role": record.role,
            "file": record.file,
            "line": record.line,
            "end_line": record.end_line,
            "probed": record.omitted.is_empty(),
            "omitted": Some(&record.omitted).filter(|reason| !reason.is_empty()),
        })
    };
    let build = |build: &&Build| {
        let flags = rsinst_model::secrets::shown_flags(&build.flags);
        json!({ "step": build.step, "compiler": build.compiler, "flags": flags })
    };
    json!({
        "schema": 1,
        "regions": Vec::from_iter(regions.iter().map(region)),
        "builds": Vec::from_iter(builds.iter().map(build)),
        "loops": loops,
    })
}

fn write_table(output: &mut impl Write, regions: &[&Record]) -> io::Result<()> {
    let lines = |record: &Record| match (record.line, record.end_line) {
        (0, _) => String::new(),
        (first, last) if last > first => format!("{first}-{last}"),
        (first, _) => first.to_string(),
    };
    let row = |record: &&Record| [&lines(record), record.kind.name(), &record.name].map(printable);
    for of_file in regions.chunk_by(|a, b| a.file == b.file) {
        let rows: Vec<[String; 3]> = of_file.iter().map(row).collect();
        let width = |column: usize| {
            let widths = rows.iter().map(|row| row[column].chars().count());
            widths
                .filter(|&width| width <= WIDEST_COLUMN)
                .max()
                .unwrap_or(0)
        };
        let [lines_width, kind_width, name_width] = [0, 1, 2].map(width);
        writeln!(output, "{}", printable(&of_file[0].file))?;
        for ([lines, kind, name], record) in rows.iter().zip(of_file) {
            write!(output, "  {lines:lines_width$}  {kind:kind_width$}  ")?;
            match &*record.omitted {
                "" => writeln!(output, "{name}")?,
                reason => writeln!(
                    output,
                    "{name:name_width$}  left out: {}",
                    printable(reason)
                )?,
            }
        }
    }
    let left_out = regions
        .iter()
        .filter(|record| !record.omitted.is_empty())
        .count();
    writeln!(
        output,
        "{} probed, {left_out} left out",
        regions.len() - left_out
    )
}
