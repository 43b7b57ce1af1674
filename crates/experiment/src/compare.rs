//! Which of the runs that the user names are compared, and how.

use anyhow::bail;
use rsinst_analysis::{Digest, ScalingStep, scaling};

use crate::runs::Runs;

/// The runs that one argument names.
type Side = Runs<Digest>;

/// The two sets of runs to compare, if any, and the steps of a scaling table, if sizes differ.
type Plan = (Option<[Vec<Digest>; 2]>, Vec<ScalingStep>);

pub fn plan(sides: Vec<Side>) -> anyhow::Result<Plan> {
    let steps_of = |mut runs: Vec<Digest>| {
        runs.retain(|run| run.complete);
        Some(scaling(&mut runs))
            .filter(|steps| steps.len() > 1)
            .unwrap_or_default()
    };
    let sides = match <[Side; 2]>::try_from(sides) {
        Ok(pair) => {
            let pair = pair.map(newest_with_repeats);
            let steps = steps_of(pair.concat());
            return Ok((Some(pair), steps));
        }
        Err(sides) => sides,
    };
    let steps = steps_of(sides.iter().flat_map(|side| side.runs.clone()).collect());
    match (&sides[..], steps.is_empty()) {
        (_, false) => Ok((None, steps)),
        ([only], true) => match &only.runs[..] {
            [.., before, after] => Ok((Some([vec![before.clone()], vec![after.clone()]]), steps)),
            _ => bail!("one run cannot be compared; name a second experiment"),
        },
        _ => bail!(
            "a scaling table needs complete runs at several sizes; to compare runs of one size, \
             name two experiments"
        ),
    }
}

fn newest_with_repeats(mut side: Side) -> Vec<Digest> {
    if let Some(newest) = side.runs.pop() {
        side.runs.retain(|run| side.chosen || run.repeats(&newest));
        side.runs.push(newest);
    }
    side.runs
}
