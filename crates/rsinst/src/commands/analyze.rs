//! `rsinst analyze`.

use std::process::ExitCode;

use rsinst_analysis::units::counted;
use rsinst_experiment::analyze::analyze;
use rsinst_report::words::harmless;

use super::choice::Choice;
use super::output::{print, say};

/// Find the wait states of a trace, and store them for `report`
///
/// `rsinst report` analyses a trace by itself. This command does so once, and can share the work
/// among any number of ranks, as in `mpirun -np 16 rsinst analyze app.rsinst`. Temporary files go
/// to TMPDIR, and MPICC names the MPI if it is not the one on PATH.
#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    choice: Choice,
}

pub fn run(arguments: Arguments) -> anyhow::Result<ExitCode> {
    let Some(analysis) = analyze(arguments.choice.run()?)? else {
        return Ok(ExitCode::SUCCESS);
    };
    let profile = &analysis.profile;
    profile.run.warnings.iter().for_each(|warning| say(warning));
    let events = profile.analysed.as_ref().map_or(0, |all| all.events);
    let line = format!(
        "Analysed {} of {} on {}; `rsinst report` reads the result from {}",
        counted(events, "event"),
        counted(profile.locations().count() as u64, "thread"),
        counted(analysis.ranks as u64, "rank"),
        analysis.path.display(),
    );
    print(|out| writeln!(out, "{}", harmless(&line)))?;
    Ok(ExitCode::SUCCESS)
}
