//! The whole metric hierarchy by call path and thread, as Scalasca's remapper stores it.

use rsinst_model::{Emit, Location, Series};

use crate::{Measure, MetricTotal, Summary, metrics};

const IDLE: &str = "omp_idle_threads";
const LIMITED: &str = "omp_limited_parallelism";
/// Time that a trace analysis tells apart from computation.
const MANAGEMENT: &str = "omp_management";

/// The parents of the wait states, which a trace analysis stores without any.
#[rustfmt::skip]
const WAIT_STATES: &[(&str, &[&str])] = &[
    ("mpi_point2point", &["mpi_latesender", "mpi_latereceiver"]),
    ("mpi_latesender", &["mpi_latesender_wo"]),
    ("mpi_sync_collective", &["mpi_barrier_wait", "mpi_barrier_completion"]),
    ("mpi_collective", &["mpi_wait_nxn", "mpi_nxn_completion", "mpi_latebroadcast", "mpi_earlyreduce", "mpi_earlyscan"]),
    ("mpi_init_exit", &["mpi_finalize_wait", "mpi_init_completion"]),
    ("omp_ebarrier", &["omp_ebarrier_wait"]),
    ("omp_ibarrier", &["omp_ibarrier_wait"]),
    ("omp_time", &[MANAGEMENT]),
    (MANAGEMENT, &["omp_fork"]),
];

type Values<'a> = Box<dyn Fn(usize, &Location, Emit) + 'a>;

/// Every metric that has been computed. `time` includes idle threads, unless they are left out.
pub fn remapped<'a>(summary: &'a Summary<'a>, with_idle_threads: bool) -> Vec<Series<'a>> {
    let wanted = |name: &str| with_idle_threads || !matches!(name, IDLE | LIMITED);
    let metrics = summary.metrics.iter().filter(|metric| wanted(&metric.name));
    let mut all: Vec<_> = metrics
        .filter_map(|m| series(summary, m, &wanted))
        .collect();
    let measured = summary.profile.series().into_iter();
    all.extend(measured.filter(|series| matches!(&*series.name, "min_time" | "max_time")));
    all
}

fn series<'a>(
    summary: &'a Summary<'a>,
    metric: &MetricTotal,
    wanted: &dyn Fn(&str) -> bool,
) -> Option<Series<'a>> {
    let name = metric.name.as_str();
    let is_derived = summary.profile.metric_named(name).is_none();
    let mut terms = vec![(name, 1.0)];
    match name {
        "time" if wanted(IDLE) => terms.push((IDLE, 1.0)),
        "omp_time" if is_derived => terms.push((MANAGEMENT, 1.0)),
        "comp" if is_derived => terms.push((MANAGEMENT, -1.0)),
        _ => {}
    }
    let aggregation = Measure::named(summary, name)?.aggregation;
    let terms = terms.into_iter();
    let terms = terms.filter_map(|(name, sign)| Some((values(summary, name)?, sign)));
    let terms: Vec<_> = terms.collect();
    let placed = WAIT_STATES.iter().find(|row| row.1.contains(&name));
    Some(Series {
        name: name.into(),
        title: metric.title.clone(),
        unit: metric.unit.clone(),
        parent: metric.parent.clone().or(placed.map(|row| row.0.into())),
        integral: metric.integral,
        aggregation,
        values: Box::new(move |position, location, emit| {
            for (values, sign) in &terms {
                values(position, location, &mut |path, value| {
                    emit(path, sign * value)
                });
            }
        }),
    })
}

/// `None` if the metric has no values but zeros, which saves a pass over all cells.
fn values<'a>(summary: &'a Summary<'a>, name: &str) -> Option<Values<'a>> {
    let measure = Measure::named(summary, name)?;
    let is_derived = metrics::stored_as(summary.profile, name).is_none();
    if is_derived && summary.total(name) == 0.0 {
        return None;
    }
    Some(Box::new(move |position, location, emit| {
        measure.values_of(position, location, emit);
    }))
}
