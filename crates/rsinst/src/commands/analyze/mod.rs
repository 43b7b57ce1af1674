//! `rsinst analyze`.

mod world;

use std::process::ExitCode;

use anyhow::{anyhow, bail, ensure};
use rsinst_analysis::units::counted;
use rsinst_model::Profile;
use rsinst_model::trace::Trace;
use rsinst_replay::clocks;
use rsinst_replay::waits::{self, Alone, Results, Transport};
use rsinst_report::terminal::harmless;

use super::experiment::{Choice, print, with_progress};
use super::stored_analysis::Shelf;
use world::World;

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

struct Input {
    profile: Profile,
    trace: Box<dyn Trace>,
    shelf: Shelf,
}

pub fn run(arguments: Arguments) -> anyhow::Result<ExitCode> {
    let Some(mut world) = World::join()? else {
        return analyse(read(&arguments.choice)?, &mut Alone);
    };
    let input = match agree(read(&arguments.choice), &mut world) {
        Ok(input) => input,
        Err(cause) => {
            // A launcher ends all ranks when one fails, perhaps before the first has said why.
            let is_first = world.rank() == 0;
            world.finish();
            return if is_first {
                Err(cause)
            } else {
                Ok(ExitCode::SUCCESS)
            };
        }
    };
    let outcome = analyse(input, &mut world);
    match &outcome {
        Ok(_) => world.finish(),
        Err(cause) => {
            eprintln!("rsinst: {}", harmless(&format!("{cause:#}")));
            world.abort();
        }
    }
    outcome
}

fn read(choice: &Choice) -> anyhow::Result<Input> {
    let (experiment, run) = (choice.experiment.as_deref(), choice.run);
    let (profile, trace) =
        with_progress(|progress| rsinst_formats::open_with_trace(experiment, run, progress))?;
    let Some(trace) = trace else {
        bail!(
            "{} has no trace to analyse. Run the program with RSINST_TRACE=1",
            profile.run.experiment
        );
    };
    ensure!(
        !profile.is_running(),
        "the run in {} has not ended, so a stored analysis would be out of date at once. \
         `rsinst report` analyses what there is so far",
        profile.run.experiment
    );
    let shelf = Shelf::of(&profile)?;
    shelf.check_writable()?;
    Ok(Input {
        profile,
        trace,
        shelf,
    })
}

/// Fails on all ranks unless all have read the same run.
fn agree(input: anyhow::Result<Input>, world: &mut World) -> anyhow::Result<Input> {
    let own = input.as_ref().map(|input| input.shelf.fingerprint);
    let own = own.map_or_else(|cause| format!("!{cause:#}"), |number| number.to_string());
    let all = world.exchange(vec![own.clone().into_bytes(); world.size()])?;
    let input = input?;
    let Some(rank) = all.iter().position(|other| other != own.as_bytes()) else {
        return Ok(input);
    };
    Err(match all[rank].strip_prefix(b"!") {
        Some(cause) => anyhow!("on rank {rank}: {}", String::from_utf8_lossy(cause)),
        None => {
            anyhow!("rank {rank} sees other files; all ranks must share the experiment's folder")
        }
    })
}

fn analyse(input: Input, transport: &mut dyn Transport) -> anyhow::Result<ExitCode> {
    let trace = clocks::align_linearly(&input.profile, input.trace, transport)?;
    let threads = waits::all_processors();
    if let Some(results) = waits::compute(&input.profile, &*trace, transport, threads, None)? {
        input.shelf.store(&results)?;
        summarise(&results, input.profile, &input.shelf, transport.size())?;
    }
    Ok(ExitCode::SUCCESS)
}

fn summarise(
    results: &Results,
    mut profile: Profile,
    shelf: &Shelf,
    ranks: usize,
) -> std::io::Result<()> {
    results.add_to(&mut profile);
    for warning in &profile.run.warnings {
        eprintln!("rsinst: {}", harmless(warning));
    }
    let line = format!(
        "Analysed {} of {} on {}; `rsinst report` reads the result from {}",
        counted(
            profile.analysed.as_ref().map_or(0, |all| all.events),
            "event"
        ),
        counted(profile.locations().count() as u64, "thread"),
        counted(ranks as u64, "rank"),
        shelf.path.display(),
    );
    print(|out| writeln!(out, "{}", harmless(&line)))
}
