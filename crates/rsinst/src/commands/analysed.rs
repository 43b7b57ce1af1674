//! Reads a run together with what its trace shows, if it has one.

use std::path::Path;

use rsinst_formats::ReadError;
use rsinst_model::Profile;
use rsinst_model::trace::Trace;
use rsinst_replay::{clocks, waits};
use rsinst_report::terminal::harmless;

use super::experiment::{Choice, with_progress};
use super::stored_analysis::{Shelf, Stored};

impl Choice {
    pub fn open_analysed(&self) -> Result<Profile, ReadError> {
        open_analysed(self.experiment.as_deref(), self.run)
    }
}

/// Takes the stored analysis if it is up to date. Where none can be made, the profile says why.
pub fn open_analysed(experiment: Option<&Path>, run: Option<usize>) -> Result<Profile, ReadError> {
    let (mut profile, trace) =
        with_progress(|progress| rsinst_formats::open_with_trace(experiment, run, progress))?;
    let Some(trace) = trace else {
        return Ok(profile);
    };
    let shelf = Shelf::of(&profile)?;
    match shelf.load() {
        Stored::Fresh(results) => {
            results.add_to(&mut profile);
            return Ok(profile);
        }
        Stored::Stale => eprintln!(
            "rsinst: {} is out of date, so the trace is analysed anew; `rsinst analyze` stores that",
            harmless(&shelf.path.display().to_string())
        ),
        Stored::Nothing => {}
    }
    let trace = clocks::align_linearly(&profile, trace, &mut waits::Alone);
    let analysed = trace.and_then(|trace| waits::analyse(&mut profile, &*trace, None));
    warn_of(analysed, &mut profile);
    Ok(profile)
}

pub fn analyse_or_warn(
    profile: &mut Profile,
    trace: &dyn Trace,
    observer: Option<&mut dyn waits::Observer>,
) {
    warn_of(waits::analyse(profile, trace, observer), profile);
}

fn warn_of(analysed: std::io::Result<()>, profile: &mut Profile) {
    if let Err(cause) = analysed {
        let warning = format!("Wait states are left out: {cause}.");
        profile.run.warnings.insert(warning);
    }
}
