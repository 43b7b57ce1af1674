//! The kinds of waiting that have a cause on another thread.

use super::store::wire::choice;
use crate::hierarchy;

choice! {
    /// Why a thread waited.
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
}

impl State {
    /// The unique name of its metric.
    pub fn name(self) -> &'static str {
        match self {
            Self::LateSender => "mpi_latesender",
            Self::LateReceiver => "mpi_latereceiver",
            Self::Barrier => "mpi_barrier_wait",
            Self::AllToAll => "mpi_wait_nxn",
            Self::LateBroadcast => "mpi_latebroadcast",
            Self::EarlyReduce => "mpi_earlyreduce",
            Self::EarlyScan => "mpi_earlyscan",
            Self::Finalize => "mpi_finalize_wait",
            Self::ExplicitBarrier => "omp_ebarrier_wait",
            Self::ImplicitBarrier => "omp_ibarrier_wait",
        }
    }

    /// What a reader is told.
    pub fn title(self) -> &'static str {
        hierarchy::traced(self.name()).map_or("", |node| node.title)
    }

    pub fn is_mpi(self) -> bool {
        !matches!(self, Self::ExplicitBarrier | Self::ImplicitBarrier)
    }
}
