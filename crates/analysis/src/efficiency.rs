//! The efficiencies of the POP centre of excellence, as far as a profile gives them.
//! Serialisation and transfer efficiency need a trace.

use crate::{Summary, ratio, sum};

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
}

impl Efficiencies {
    /// `None` if nothing was computed, or the run is not one of ranks with fixed teams.
    pub fn of(summary: &Summary) -> Option<Self> {
        let (mut useful, mut outside_mpi) = (Vec::new(), Vec::new());
        let (mut run_time, mut modelled) = (0.0_f64, 0.0);
        for (process, locations) in summary.processes() {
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
            openmp: Efficiency {
                parallel: ratio(overall.parallel, mpi.parallel),
                load_balance: ratio(overall.load_balance, mpi.load_balance),
                communication: ratio(overall.communication, mpi.communication),
            },
        })
    }
}
