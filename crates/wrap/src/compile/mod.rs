//! Compiles one source with as many probes as its compiler accepts.

mod compilation;
mod dependencies;
pub mod device;
mod diagnostics;
mod directives;
mod file_names;
mod fortran;
mod jobs;
mod ladder;
pub mod line_tables;
mod object_file;
mod original;
mod personality;
mod precompiled;
mod preprocessing;
mod remarks;
mod rewriting;
mod source_file;
mod text;
mod unit;
mod unprobed;

use std::fs;
use std::process::ExitStatus;

use anyhow::Result;
use rsinst_model::Record;

use compilation::Compilation;
pub use diagnostics::drop_unused_flag_warnings;
use jobs::Jobs;
use ladder::Ladder;
use original::Original;
pub use unit::Unit;
pub use unprobed::Unprobed;

use crate::compiler::Family;
use crate::interrupt;
use crate::process::removing_on_error;
use crate::session::Session;
use crate::table::{self, Table};

/// Makes the unit's object. The status is the one that the original gives.
pub fn compile(session: &Session, unit: &Unit) -> Result<ExitStatus> {
    let jobs = Jobs { session, unit };
    if session.options.dry_run {
        print_jobs(jobs);
        return Ok(ExitStatus::default());
    }
    removing_on_error(&unit.object, || instrument(jobs))
}

fn instrument(jobs: Jobs) -> Result<ExitStatus> {
    let Jobs { session, unit } = jobs;
    let mut original = Original::begin(jobs)?;
    if let Some(failure) = original.failure() {
        return Ok(failure);
    }
    if loses_pomp_directives(jobs) {
        let what = "its POMP directives are ignored, because flang's preprocessor drops them";
        session.fall_short(&unit.name, what)?;
    }
    let mut ladder = Ladder::new(jobs, &mut original);
    let result = ladder.descend();
    let (wanted, loops) = ladder.into_regions_and_loops();
    interrupt::check()?;
    let cause = match result {
        Ok(shortfalls) => {
            original.show_diagnostics()?;
            if !shortfalls.is_empty() {
                session.fall_short(&unit.name, &summary(&shortfalls))?;
            }
            return Ok(ExitStatus::default());
        }
        Err(cause) => cause,
    };
    // Unless the rewriter has accepted it, it may call `compiler_options()`.
    let may_read_flags = unit.is_fortran() && wanted.is_empty();
    let status = match original.failure() {
        Some(failure) => failure,
        None if may_read_flags
            || cause.is::<device::Pass>()
            || device::check_plan(jobs, None).is_err() =>
        {
            original.compile()?
        }
        None => original.compile_with_lines()?,
    };
    if status.success() {
        session.fall_short(&unit.name, &format!("compiled without probes: {cause:#}"))?;
        // The object is good as it is, should its table not fit in.
        let _ = object_file::publish(
            unit,
            &unit.object,
            &Table {
                loops,
                ..table_of_omissions(jobs, wanted, &cause)
            },
        );
    }
    Ok(status)
}

/// Flang's `-E` drops comments, and a source goes through it if it has a `#` line.
fn loses_pomp_directives(Jobs { session, unit }: Jobs) -> bool {
    if !session.options.annotations || session.compiler.family != Family::Flang {
        return false;
    }
    let source = fs::read(unit.readable_source())
        .unwrap_or_default()
        .to_ascii_lowercase();
    let mut lines = source
        .split(|&byte| byte == b'\n')
        .map(<[u8]>::trim_ascii_start);
    lines.clone().any(|line| line.starts_with(b"#"))
        && lines.any(|line| line.get(1..6) == Some(b"$pomp"))
}

/// One line, however many there are.
fn summary(shortfalls: &[String]) -> String {
    const SHOWN: usize = 3;
    let shown = shortfalls[..shortfalls.len().min(SHOWN)].join("; ");
    match shortfalls.len().saturating_sub(SHOWN) {
        0 => format!("compiled with fewer probes: {shown}"),
        more => {
            format!("compiled with fewer probes: {shown}; and {more} more (see `rsinst regions`)")
        }
    }
}

fn table_of(session: &Session, regions: &[Record]) -> Table {
    let build = table::build_record("compile", &session.invocation.compiler, &session.line);
    Table {
        regions: [table::lines([&build]), table::lines(regions)].concat(),
        builds: table::lines([&build]),
        ..Table::default()
    }
}

/// Lists each region as left out, or else the file as a whole.
fn table_of_omissions(jobs: Jobs, mut regions: Vec<Record>, cause: &anyhow::Error) -> Table {
    let Jobs { session, unit } = jobs;
    if regions.is_empty() {
        regions.push(unprobed::file_record(session, &unit.source.value, ""));
    }
    // The outermost cause is the one that names no temporary file.
    for region in regions
        .iter_mut()
        .filter(|region| region.omitted.is_empty())
    {
        region.omitted = cause.to_string();
    }
    table_of(session, &regions)
}

fn print_jobs(jobs: Jobs) {
    if Original::needs_full_compilation(jobs) {
        jobs.original().print();
    } else if Original::needs_check(jobs) {
        jobs.check().print();
    }
    if jobs.unit.needs_preprocessing {
        jobs.preprocess(&[]).print();
    }
    jobs.rewritten(Compilation::usual(&jobs.unit.object))
        .print();
}
