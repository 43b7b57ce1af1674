//! To be deleted: use `StandardMetric`, `Summary::time_metrics` and `Activity::from` instead.

use rsinst_model::StandardMetric;

pub use crate::Activity;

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

/// What a trace analysis adds, depth first.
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

/// Whether a category is `metric` or lies below it.
pub fn is_within(category: &str, metric: &str) -> bool {
    let both = StandardMetric::named(category).zip(StandardMetric::named(metric));
    both.is_some_and(|(category, metric)| category.is_within(metric))
}

impl Activity {
    pub fn of(category: &str) -> Self {
        StandardMetric::named(category).map_or(Self::Other, Self::from)
    }
}
