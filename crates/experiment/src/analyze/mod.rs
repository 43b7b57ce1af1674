//! Analyses a trace on one rank or on many, and stores the result.

mod world;

use std::path::PathBuf;

use anyhow::{anyhow, bail, ensure};
use rsinst_model::Profile;
use rsinst_model::trace::Trace;
use rsinst_replay::{Alone, Transport, clocks, waits};

use crate::run::Run;
use crate::stored::AnalysisFile;
use world::World;

pub struct Analysis {
    /// With the results.
    pub profile: Profile,
    /// Where they are stored.
    pub path: PathBuf,
    pub ranks: usize,
}

struct Input {
    profile: Profile,
    trace: Box<dyn Trace>,
    file: AnalysisFile,
    budget: waits::Budget,
}

/// Only the first rank gets a result, or hears why the run cannot be read.
pub fn analyze(run: Run) -> anyhow::Result<Option<Analysis>> {
    let Some(mut world) = World::join()? else {
        return do_share(read(run)?, &mut Alone);
    };
    let input = match agree(read(run), &mut world) {
        Ok(input) => input,
        Err(cause) => {
            // A launcher ends all ranks when one fails, perhaps before the first has said why.
            let is_first = world.rank() == 0;
            world.finish();
            return if is_first { Err(cause) } else { Ok(None) };
        }
    };
    let outcome = do_share(input, &mut world);
    match &outcome {
        Ok(_) => world.finish(),
        Err(cause) => {
            run.listener.say(&format!("{cause:#}"));
            world.abort();
        }
    }
    outcome
}

fn read(run: Run) -> anyhow::Result<Input> {
    let budget = crate::budget::of_environment()?;
    let (profile, trace) = run.traced()?;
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
    let file = AnalysisFile::of(&profile)?;
    file.check_writable()?;
    Ok(Input {
        profile,
        trace,
        file,
        budget,
    })
}

/// Fails on all ranks unless all have read the same run.
fn agree(input: anyhow::Result<Input>, world: &mut World) -> anyhow::Result<Input> {
    let own = input.as_ref().map(|input| input.file.fingerprint);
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

fn do_share(input: Input, transport: &mut dyn Transport) -> anyhow::Result<Option<Analysis>> {
    let Input {
        mut profile,
        trace,
        file,
        budget,
    } = input;
    let trace = clocks::align(&profile, trace, transport)?;
    let Some(results) = waits::compute(&profile, &*trace, transport, budget, None)? else {
        return Ok(None);
    };
    file.store(&results)?;
    results.add_to(&mut profile);
    Ok(Some(Analysis {
        profile,
        path: file.path,
        ranks: transport.size(),
    }))
}
