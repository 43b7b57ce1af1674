//! The efficiencies of the POP centre of excellence. Serialisation and transfer efficiency need the
//! wait states of a trace.

use rsinst_model::StandardMetric::{self, IoTime, MpiInitExit, Overhead, RecordingPaused};

use crate::waits::State;
use crate::{Measure, Selection, Summary, ratio, sum};

/// With more than this share of the time on other threads (POSIX threads, nested teams, child
/// processes), the model of ranks with fixed teams does not describe the run.
const MOST_OUTSIDE_THE_MODEL: f64 = 0.05;

/// It also holds the pauses that outlasted the function which began them.
const PAUSED_TIME: &str = "paused_time";

/// Shares between 0 and 1; `parallel` is the product of the other two.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Efficiency {
    pub parallel: f64,
    pub load_balance: f64,
    pub communication: f64,
}

impl Efficiency {
    fn of(useful: &[f64], run_time: f64) -> Self {
        let mean = ratio(sum(useful.iter().copied()), useful.len() as f64);
        let most = useful.iter().copied().fold(0.0, f64::max);
        Self {
            parallel: ratio(mean, run_time),
            load_balance: ratio(mean, most),
            communication: ratio(most, run_time),
        }
    }
}

/// The multiplicative model: each overall figure is the product of the MPI and the OpenMP one.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Efficiencies {
    pub overall: Efficiency,
    /// With each process's time outside MPI taken as useful.
    pub mpi: Efficiency,
    /// What remains; its factors can exceed 1.
    pub openmp: Efficiency,
    /// `None` without wait states.
    pub network: Option<Network>,
    pub stretch: Stretch,
}

/// The time that the efficiencies cover, and what they leave out, on the longest thread.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Stretch {
    pub covered: f64,
    /// Starting and ending MPI.
    pub start_up: f64,
    /// While recording was paused, or the trace was written.
    pub paused: f64,
}

/// The factors of the overall communication efficiency.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Network {
    /// What would remain on a network that costs nothing.
    pub serialisation: f64,
    pub transfer: f64,
}

/// What one thread did in the stretch.
#[derive(Clone, Copy)]
struct Times {
    stretch: Stretch,
    /// Computation and file I/O, so that measuring the latter changes nothing.
    useful: f64,
    mpi: f64,
    openmp: f64,
}

fn times_by_location(summary: &Summary, left_out: &[bool]) -> Vec<Times> {
    let (profile, is_start_up) = (summary.profile, summary.paths_within(&[MpiInitExit]));
    let paused_time = profile.metric_named(PAUSED_TIME);
    let all = profile.locations().zip(&summary.shares);
    let all = all.map(|(thread, shares)| {
        let (mut stretch, mut shares, mut io) = (Stretch::default(), *shares, 0.0);
        let mut shown_pauses = 0.0;
        for cell in &thread.cells {
            let at = cell.path.index();
            let metric = summary.time_metrics[profile.tree[cell.path].region.index()];
            if !left_out[at] {
                io += if metric == IoTime { cell.time } else { 0.0 };
                continue;
            }
            shown_pauses += if metric == RecordingPaused {
                cell.time
            } else {
                0.0
            };
            match is_start_up[at] {
                true => stretch.start_up += cell.time,
                false => stretch.paused += cell.time,
            }
            *shares.of_mut(summary.activities[at]) -= cell.time;
        }
        let hidden_pauses = sum(thread.amounts(paused_time)) - shown_pauses;
        let hidden_pauses = hidden_pauses.min(shares.computation).max(0.0);
        stretch.paused += hidden_pauses;
        stretch.covered = shares.measured() - hidden_pauses;
        Times {
            stretch,
            useful: (shares.computation + io - hidden_pauses).max(0.0),
            mpi: shares.mpi.max(0.0),
            openmp: shares.openmp,
        }
    });
    all.collect()
}

/// For each location, its time in MPI that is neither waiting nor file I/O.
fn transfer_times(summary: &Summary, all: &[Times], left_out: &[bool]) -> Option<Vec<f64>> {
    summary.metric(StandardMetric::MpiLatesender)?.value?;
    let waits = State::ALL.iter().filter(|state| state.is_mpi());
    let others = waits
        .map(|state| state.metric())
        .chain([StandardMetric::MpiIo]);
    let stretch = Selection {
        paths: Some(left_out.iter().map(|is_out| !is_out).collect()),
        threads: None,
    };
    let mut times = Vec::from_iter(all.iter().map(|times| times.mpi));
    for measure in others.filter_map(|metric| Measure::named(summary, metric)) {
        let others = measure.within(stretch.clone()).by_location();
        for (time, other) in times.iter_mut().zip(others) {
            *time = (*time - other).max(0.0);
        }
    }
    Some(times)
}

impl Efficiencies {
    /// `None` if nothing was computed, MPI was not seen, or the run is not one of ranks with fixed
    /// teams.
    pub fn of(summary: &Summary) -> Option<Self> {
        if summary.profile.run.misses_mpi || summary.cohort.is_lonely {
            return None;
        }
        let left_out = summary.paths_within(&[MpiInitExit, RecordingPaused, Overhead]);
        let all = times_by_location(summary, &left_out);
        let transfer_times = transfer_times(summary, &all, &left_out);
        let (mut useful, mut outside_mpi) = (Vec::new(), Vec::new());
        let (mut stretch, mut modelled, mut ideal_time) = (Stretch::default(), 0.0, 0.0_f64);
        for (process, locations) in summary.processes() {
            if !summary.cohort.has(process) {
                modelled += sum(locations.map(|at| summary.shares[at].measured()));
                continue;
            }
            if process.is_child || locations.is_empty() {
                continue;
            }
            let master = all[locations.start];
            outside_mpi.push(master.useful + master.openmp);
            let mut seats = vec![None; locations.len()];
            for location in locations.clone() {
                if location != locations.start && !summary.idle.is_worker[location] {
                    continue;
                }
                let mut own = all[location];
                // A pause holds for the whole process, but only one thread notes it.
                if master.stretch.paused > 0.0 {
                    let unnoted = (own.stretch.covered - master.stretch.covered).max(0.0);
                    own.stretch.covered -= unnoted;
                    own.useful = (own.useful - unnoted).max(0.0);
                    modelled += unnoted;
                }
                *seats[summary.idle.seats[location]].get_or_insert(0.0) += own.useful;
                if own.stretch.covered > stretch.covered {
                    stretch = own.stretch;
                }
                modelled += own.stretch.covered;
                let transfer = transfer_times.as_ref().map_or(0.0, |times| times[location]);
                ideal_time = ideal_time.max(own.stretch.covered - transfer);
            }
            useful.extend(seats.into_iter().flatten());
        }
        let run_time = stretch.covered;
        let (overall, mpi) = (
            Efficiency::of(&useful, run_time),
            Efficiency::of(&outside_mpi, run_time),
        );
        let covered = sum(all.iter().map(|times| times.stretch.covered));
        let fits = modelled >= (1.0 - MOST_OUTSIDE_THE_MODEL) * covered;
        (fits && overall.parallel > 0.0).then(|| Self {
            overall,
            mpi,
            stretch,
            network: transfer_times.map(|_| Network {
                serialisation: ratio(overall.communication * run_time, ideal_time),
                transfer: ratio(ideal_time, run_time),
            }),
            openmp: Efficiency {
                parallel: ratio(overall.parallel, mpi.parallel),
                load_balance: ratio(overall.load_balance, mpi.load_balance),
                communication: ratio(overall.communication, mpi.communication),
            },
        })
    }
}
