//! The kinds of waiting that have a cause on another thread.

/// Why a thread waited.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum State {
    LateSender,
    LateReceiver,
    Barrier,
    AllToAll,
    LateBroadcast,
    EarlyReduce,
    EarlyScan,
    Finalize,
    ExplicitBarrier,
    ImplicitBarrier,
}

impl State {
    /// In the order of their numbers.
    pub const ALL: [Self; 10] = [
        Self::LateSender,
        Self::LateReceiver,
        Self::Barrier,
        Self::AllToAll,
        Self::LateBroadcast,
        Self::EarlyReduce,
        Self::EarlyScan,
        Self::Finalize,
        Self::ExplicitBarrier,
        Self::ImplicitBarrier,
    ];

    /// The unique name of its metric.
    pub fn name(self) -> &'static str {
        self.words().0
    }

    /// What a reader is told.
    pub fn title(self) -> &'static str {
        self.words().1
    }

    pub fn is_mpi(self) -> bool {
        !matches!(self, Self::ExplicitBarrier | Self::ImplicitBarrier)
    }

    pub(crate) const fn words(self) -> (&'static str, &'static str) {
        match self {
            Self::LateSender => ("mpi_latesender", "Late sender"),
            Self::LateReceiver => ("mpi_latereceiver", "Late receiver"),
            Self::Barrier => ("mpi_barrier_wait", "Wait at barrier"),
            Self::AllToAll => ("mpi_wait_nxn", "Wait at N x N"),
            Self::LateBroadcast => ("mpi_latebroadcast", "Late broadcast"),
            Self::EarlyReduce => ("mpi_earlyreduce", "Early reduce"),
            Self::EarlyScan => ("mpi_earlyscan", "Early scan"),
            Self::Finalize => ("mpi_finalize_wait", "Wait at finalize"),
            Self::ExplicitBarrier => ("omp_ebarrier_wait", "Wait at explicit barrier"),
            Self::ImplicitBarrier => ("omp_ibarrier_wait", "Wait at implicit barrier"),
        }
    }
}
