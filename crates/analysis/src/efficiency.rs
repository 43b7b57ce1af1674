//! The efficiencies of the POP centre of excellence. Serialisation and transfer efficiency need the
//! wait states of a trace.

use rsinst_model::StandardMetric;

use crate::waits::State;
use crate::{Measure, Summary, ratio, sum};

/// With more than this share of the time on other threads (POSIX threads, nested teams, child
/// processes), the model of ranks with fixed teams does not describe the run.
const MOST_OUTSIDE_THE_MODEL: f64 = 0.05;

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
}

/// The factors of the overall communication efficiency.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Network {
    /// What would remain on a network that costs nothing.
    pub serialisation: f64,
    pub transfer: f64,
}

/// For each location, its time in MPI that is neither waiting nor file I/O.
fn transfer_times(summary: &Summary) -> Option<Vec<f64>> {
    summary.metric(StandardMetric::MpiLatesender)?.value?;
    let waits = State::ALL.iter().filter(|state| state.is_mpi());
    let others = waits
        .map(|state| state.metric())
        .chain([StandardMetric::MpiIo]);
    let mut times: Vec<_> = summary.shares.iter().map(|shares| shares.mpi).collect();
    for measure in others.filter_map(|metric| Measure::named(summary, metric)) {
        for (time, other) in times.iter_mut().zip(measure.by_location()) {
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
        let (mut useful, mut outside_mpi) = (Vec::new(), Vec::new());
        let (mut run_time, mut modelled) = (0.0_f64, 0.0);
        let (transfer_times, mut ideal_time) = (transfer_times(summary), 0.0_f64);
        for (process, locations) in summary.processes() {
            if !summary.cohort.has(process) {
                modelled += sum(locations.map(|at| summary.shares[at].measured()));
                continue;
            }
            if process.is_child || locations.is_empty() {
                continue;
            }
            let master = &summary.shares[locations.start];
            outside_mpi.push(master.measured() - master.mpi);
            let mut seats = vec![None; locations.len()];
            for location in locations.clone() {
                if location == locations.start || summary.idle.is_worker[location] {
                    let shares = &summary.shares[location];
                    *seats[summary.idle.seats[location]].get_or_insert(0.0) += shares.computation;
                    run_time = run_time.max(shares.measured());
                    modelled += shares.measured();
                    let transfer = transfer_times.as_ref().map_or(0.0, |times| times[location]);
                    ideal_time = ideal_time.max(shares.measured() - transfer);
                }
            }
            useful.extend(seats.into_iter().flatten());
        }
        let (overall, mpi) = (
            Efficiency::of(&useful, run_time),
            Efficiency::of(&outside_mpi, run_time),
        );
        let fits = modelled >= (1.0 - MOST_OUTSIDE_THE_MODEL) * summary.overall.measured();
        (fits && overall.parallel > 0.0).then(|| Self {
            overall,
            mpi,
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
