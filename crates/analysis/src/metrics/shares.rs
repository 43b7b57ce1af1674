//! The coarse split of a thread's time.

use rsinst_model::StandardMetric;

/// What measured time was spent on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Activity {
    Computation,
    Mpi,
    OpenMp,
    Other,
}

impl From<StandardMetric> for Activity {
    fn from(time: StandardMetric) -> Self {
        match time {
            StandardMetric::Comp => Self::Computation,
            _ if time.is_within(StandardMetric::Mpi) => Self::Mpi,
            _ if time.is_within(StandardMetric::OmpTime) => Self::OpenMp,
            _ => Self::Other,
        }
    }
}

/// How a thread, or several, spent their time.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Shares {
    pub computation: f64,
    pub mpi: f64,
    pub openmp: f64,
    /// POSIX threads, SHMEM, accelerator calls and writing a trace.
    pub other: f64,
    pub idle: f64,
}

impl Shares {
    /// The time that probes saw.
    pub fn measured(&self) -> f64 {
        self.computation + self.mpi + self.openmp + self.other
    }

    pub fn total(&self) -> f64 {
        self.measured() + self.idle
    }

    pub(crate) fn of_mut(&mut self, activity: Activity) -> &mut f64 {
        match activity {
            Activity::Computation => &mut self.computation,
            Activity::Mpi => &mut self.mpi,
            Activity::OpenMp => &mut self.openmp,
            Activity::Other => &mut self.other,
        }
    }

    /// The sum of several.
    pub fn sum<'a>(parts: impl IntoIterator<Item = &'a Self>) -> Self {
        parts.into_iter().fold(Self::default(), |a, b| Self {
            computation: a.computation + b.computation,
            mpi: a.mpi + b.mpi,
            openmp: a.openmp + b.openmp,
            other: a.other + b.other,
            idle: a.idle + b.idle,
        })
    }
}
