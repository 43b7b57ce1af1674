//! The hierarchy of derived metrics, under Scalasca's unique names, and each region's place in it.

use rsinst_model::{MetricId, Profile, Region};

/// A metric whose value contains its children's.
pub struct Node {
    pub name: &'static str,
    pub parent: Option<&'static str>,
    pub title: &'static str,
}

const fn node(name: &'static str, parent: &'static str, title: &'static str) -> Node {
    Node {
        name,
        parent: if parent.is_empty() {
            None
        } else {
            Some(parent)
        },
        title,
    }
}

/// The time metrics, depth first.
#[rustfmt::skip]
pub const TIME: &[Node] = &[
    node("time", "", "Time"),
    node("execution", "time", "Execution"),
    node("comp", "execution", "Computation"),
    node("mpi", "execution", "MPI"),
    node("mpi_management", "mpi", "Management"),
    node("mpi_init_exit", "mpi_management", "Start and end"),
    node("mpi_mgmt_comm", "mpi_management", "Communicators"),
    node("mpi_mgmt_file", "mpi_management", "Files"),
    node("mpi_mgmt_win", "mpi_management", "Windows"),
    node("mpi_synchronization", "mpi", "Synchronisation"),
    node("mpi_sync_collective", "mpi_synchronization", "Barriers"),
    node("mpi_rma_synchronization", "mpi_synchronization", "One-sided"),
    node("mpi_rma_sync_active", "mpi_rma_synchronization", "Active target"),
    node("mpi_rma_sync_passive", "mpi_rma_synchronization", "Passive target"),
    node("mpi_communication", "mpi", "Communication"),
    node("mpi_point2point", "mpi_communication", "Point-to-point"),
    node("mpi_collective", "mpi_communication", "Collective"),
    node("mpi_rma_communication", "mpi_communication", "One-sided"),
    node("mpi_io", "mpi", "File I/O"),
    node("mpi_io_individual", "mpi_io", "Individual"),
    node("mpi_io_collective", "mpi_io", "Collective"),
    node("omp_time", "execution", "OpenMP"),
    node("omp_synchronization", "omp_time", "Synchronisation"),
    node("omp_barrier", "omp_synchronization", "Barriers"),
    node("omp_ebarrier", "omp_barrier", "Explicit"),
    node("omp_ibarrier", "omp_barrier", "Implicit"),
    node("omp_critical", "omp_synchronization", "Critical and atomic"),
    node("omp_lock_api", "omp_synchronization", "Locks"),
    node("omp_ordered", "omp_synchronization", "Ordered"),
    node("omp_taskwait", "omp_synchronization", "Waiting for tasks"),
    node("omp_flush", "omp_time", "Flush"),
    node("pthread_time", "execution", "POSIX threads"),
    node("pthread_management", "pthread_time", "Management"),
    node("pthread_synchronization", "pthread_time", "Synchronisation"),
    node("pthread_lock_api", "pthread_synchronization", "Locks"),
    node("pthread_conditional", "pthread_synchronization", "Condition variables"),
    node("shmem_time", "execution", "SHMEM"),
    node("armci_time", "execution", "ARMCI and Global Arrays"),
    node("accelerator_time", "execution", "Accelerator calls"),
    node("overhead", "time", "Writing the trace"),
    node("omp_idle_threads", "time", "Idle threads"),
    node("omp_limited_parallelism", "omp_idle_threads", "Left out of a team"),
];

/// What a trace analysis adds, depth first. It stores them without parents in [`TIME`].
#[rustfmt::skip]
pub const TRACED: &[Node] = &[
    node("mpi_latesender", "mpi_point2point", "Late sender"),
    node("mpi_latesender_wo", "mpi_latesender", "Messages in wrong order"),
    node("mpi_latereceiver", "mpi_point2point", "Late receiver"),
    node("mpi_barrier_wait", "mpi_sync_collective", "Wait at barrier"),
    node("mpi_barrier_completion", "mpi_sync_collective", "Barrier completion"),
    node("mpi_wait_nxn", "mpi_collective", "Wait at N x N"),
    node("mpi_nxn_completion", "mpi_collective", "N x N completion"),
    node("mpi_latebroadcast", "mpi_collective", "Late broadcast"),
    node("mpi_earlyreduce", "mpi_collective", "Early reduce"),
    node("mpi_earlyscan", "mpi_collective", "Early scan"),
    node("mpi_finalize_wait", "mpi_init_exit", "Wait at finalize"),
    node("mpi_init_completion", "mpi_init_exit", "Initialisation completion"),
    node("omp_ebarrier_wait", "omp_ebarrier", "Wait at explicit barrier"),
    node("omp_ibarrier_wait", "omp_ibarrier", "Wait at implicit barrier"),
    node(MANAGEMENT, "omp_time", "Management"),
    node("omp_fork", MANAGEMENT, "Fork"),
    node("critical_path", "", "Critical path"),
    node("critical_path_imbalance", "critical_path", "Imbalance"),
    node("delay_cost", "", "Delay costs"),
    node("delay_mpi", "delay_cost", "Waiting in MPI"),
    node("delay_mpi_short_term", "delay_mpi", "Short-term"),
    node("delay_mpi_long_term", "delay_mpi", "Long-term"),
    node("delay_omp", "delay_cost", "Waiting in OpenMP"),
    node("delay_omp_short_term", "delay_omp", "Short-term"),
    node("delay_omp_long_term", "delay_omp", "Long-term"),
];

/// The part of parallel regions' time that a trace analysis tells apart from computation.
pub const MANAGEMENT: &str = "omp_management";

/// The row of [`TRACED`] with this unique name.
pub fn traced(name: &str) -> Option<&'static Node> {
    TRACED.iter().find(|node| node.name == name)
}

/// The regions over which a count is taken, by their time metrics.
#[derive(Clone, Copy)]
pub(crate) enum Scope {
    All,
    Only(&'static [&'static str]),
    Except(&'static [&'static str]),
}

impl Scope {
    pub fn holds(self, category: &str) -> bool {
        match self {
            Self::All => true,
            Self::Only(categories) => categories.contains(&category),
            Self::Except(categories) => !categories.contains(&category),
        }
    }
}

/// A derived metric that counts bytes or visits.
pub(crate) struct Count {
    pub name: &'static str,
    pub parent: &'static str,
    pub title: &'static str,
    /// The stored metrics that it adds up; with none, it counts visits.
    pub sums: &'static [&'static str],
    pub scope: Scope,
}

impl Count {
    pub fn stored_ids(&self, profile: &Profile) -> impl Iterator<Item = MetricId> {
        self.sums
            .iter()
            .filter_map(|name| profile.metric_named(name))
    }
}

#[rustfmt::skip]
pub(crate) const COUNTS: &[Count] = {
    type Names = &'static [&'static str];
    const fn count(name: &'static str, parent: &'static str, title: &'static str, sums: Names, scope: Scope) -> Count {
        Count { name, parent, title, sums, scope }
    }
    use Scope::{All, Except, Only};
    const BOTH: Names = &["bytes_sent", "bytes_received"];
    const P2P: Scope = Only(&["mpi_point2point"]);
    const COLLECTIVE: Scope = Only(&["mpi_collective", "mpi_sync_collective"]);
    &[
        count("visits", "", "Visits", &[], All),
        count("mpi_file_ops", "", "MPI file operations", &[], Only(&["mpi_io_individual", "mpi_io_collective"])),
        count("mpi_file_iops", "mpi_file_ops", "Individual", &[], Only(&["mpi_io_individual"])),
        count("mpi_file_cops", "mpi_file_ops", "Collective", &[], Only(&["mpi_io_collective"])),
        count("bytes", "", "Bytes transferred", &["bytes_sent", "bytes_received", "bytes_put", "bytes_get"], All),
        count("bytes_p2p", "bytes", "Point-to-point", BOTH, P2P),
        count("bytes_sent_p2p", "bytes_p2p", "Sent", &["bytes_sent"], P2P),
        count("bytes_received_p2p", "bytes_p2p", "Received", &["bytes_received"], P2P),
        count("bytes_coll", "bytes", "Collective", BOTH, COLLECTIVE),
        count("bytes_sent_coll", "bytes_coll", "Sent", &["bytes_sent"], COLLECTIVE),
        count("bytes_received_coll", "bytes_coll", "Received", &["bytes_received"], COLLECTIVE),
        count("bytes_rma", "bytes", "One-sided", &["bytes_put", "bytes_get"], All),
        count("bytes_put", "bytes_rma", "Put", &["bytes_put"], All),
        count("bytes_get", "bytes_rma", "Got", &["bytes_get"], All),
        count("bytes_other", "bytes", "Other", BOTH, Except(&["mpi_point2point", "mpi_collective", "mpi_sync_collective"])),
        count("bytes_sent", "", "Bytes sent", &["bytes_sent"], All),
        count("bytes_received", "", "Bytes received", &["bytes_received"], All),
    ]
};

/// The innermost time metric to which a region's exclusive time belongs.
pub fn category(region: &Region) -> &'static str {
    region.time_metric().name()
}

/// The position of a time metric in [`TIME`].
pub fn position(name: &str) -> Option<usize> {
    TIME.iter().position(|node| node.name == name)
}

/// A time metric, then its parent, and so on up to `time`.
pub fn ancestry(name: &'static str) -> impl Iterator<Item = &'static str> {
    std::iter::successors(Some(name), |&name| TIME[position(name)?].parent)
}

/// Whether a category is `metric` or lies below it.
pub fn is_within(category: &'static str, metric: &str) -> bool {
    ancestry(category).any(|name| name == metric)
}

/// The coarse split of measured time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Activity {
    Computation,
    Mpi,
    OpenMp,
    Other,
}

impl Activity {
    pub fn of(category: &'static str) -> Self {
        match category {
            "comp" => Self::Computation,
            _ if category.starts_with("mpi") => Self::Mpi,
            _ if category.starts_with("omp") => Self::OpenMp,
            _ => Self::Other,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_metric_follows_its_parent_and_is_unique() {
        for (index, node) in TIME.iter().enumerate() {
            assert_eq!(position(node.name), Some(index));
            assert!(node.parent.is_none_or(|p| position(p).unwrap() < index));
        }
    }
}
