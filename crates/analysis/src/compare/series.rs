//! Strong scaling: runs of one problem at several sizes, against the smallest.

use crate::{Digest, Efficiency, Estimate, Size, ratio};

/// All runs at one size.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ScalingStep {
    pub size: Size,
    pub wall_time: Estimate,
    pub speed_up: f64,
    /// The speed-up as a share of the ideal one.
    pub efficiency: f64,
    /// The mean POP efficiencies, if every run has them.
    pub pop: Option<Efficiency>,
    /// The computation time at the smallest size over that at this one.
    pub computation_scaling: f64,
}

impl ScalingStep {
    /// POP's global efficiency.
    pub fn global(&self) -> Option<f64> {
        self.pop.map(|pop| pop.parallel * self.computation_scaling)
    }
}

/// A step for each size among the runs, the smallest first. Sorts the runs.
pub fn scaling(runs: &mut [Digest]) -> Vec<ScalingStep> {
    runs.sort_by_key(|run| run.size);
    let sizes: Vec<_> = runs.chunk_by(|a, b| a.size == b.size).collect();
    sizes.iter().map(|runs| step(sizes[0], runs)).collect()
}

fn step(reference: &[Digest], runs: &[Digest]) -> ScalingStep {
    let gain = |figure: fn(&Digest) -> f64| {
        ratio(
            Estimate::of(reference, figure).mean,
            Estimate::of(runs, figure).mean,
        )
    };
    let mean_of = |part: fn(Efficiency) -> f64| {
        Estimate::of(runs, |run| {
            run.efficiencies.map_or(0.0, |all| part(all.overall))
        })
        .mean
    };
    let (size, speed_up) = (runs[0].size, gain(|run| run.wall_time));
    let all_have_pop = runs.iter().all(|run| run.efficiencies.is_some());
    ScalingStep {
        size,
        wall_time: Estimate::of(runs, |run| run.wall_time),
        speed_up,
        efficiency: speed_up * ratio(reference[0].size.threads as f64, size.threads as f64),
        pop: all_have_pop.then(|| Efficiency {
            parallel: mean_of(|e| e.parallel),
            load_balance: mean_of(|e| e.load_balance),
            communication: mean_of(|e| e.communication),
        }),
        computation_scaling: gain(|run| run.shares.computation),
    }
}
