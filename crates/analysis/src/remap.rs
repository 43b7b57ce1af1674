//! The whole metric hierarchy by call path and thread, as Scalasca's remapper stores it.

use rsinst_model::{Aggregation, Emit, Location, Process, Series};

use crate::idle::{NEGLIGIBLE, time_in_parallel};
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
        "imbalance" if is_derived => {
            terms = vec![("imbalance_above", 1.0), ("imbalance_below", 1.0)]
        }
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
    let stored = summary.profile.metric_named(name);
    let is_stored = stored.is_some_and(|id| !summary.profile.metrics[id.index()].not_computed);
    Some(match name {
        _ if !is_stored
            && measure.aggregation == Aggregation::Sum
            && summary.total(name) == 0.0 =>
        {
            return None;
        }
        IDLE | LIMITED if !is_stored => idle_time(summary, name == LIMITED),
        "imbalance_below" if !is_stored => time_below_mean(summary),
        _ => Box::new(move |_, location, emit| measure.values_of(location, emit)),
    })
}

/// For each location, its process and its index there.
fn owners<'a>(summary: &Summary<'a>) -> Vec<(&'a Process, usize)> {
    let processes = summary.profile.processes.iter();
    let threads =
        processes.flat_map(|process| (0..process.threads.len()).map(move |at| (process, at)));
    threads.collect()
}

/// Spreads what [`crate::Idle`] charges a worker over its master's call paths.
fn idle_time<'a>(summary: &'a Summary<'a>, only_limited: bool) -> Values<'a> {
    let (owners, enclosing) = (owners(summary), &summary.enclosing_parallel);
    let mut seats = vec![Vec::new(); owners.len()];
    for (position, &(process, index)) in owners.iter().enumerate() {
        seats[position - index + summary.idle.seats[position]].push(&process.threads[index]);
    }
    Box::new(move |position, worker, emit| {
        let Some(master) = worker
            .master
            .filter(|_| summary.idle.by_location[position] != 0.0)
        else {
            return;
        };
        let master = &owners[position].0.threads[master];
        for cell in master.cells.iter().filter(|_| !only_limited) {
            if enclosing[cell.path.index()].is_none() {
                emit(Some(cell.path), cell.time);
            }
        }
        let of_seat = time_in_parallel(seats[position].iter().copied(), enclosing);
        for (region, time) in time_in_parallel([master], enclosing) {
            let missed = time - of_seat.get(&region).unwrap_or(&0.0);
            if missed > NEGLIGIBLE {
                emit(Some(region), missed);
            }
        }
    })
}

/// A thread that skips a call path is below its mean, if it is among those that the mean is of.
fn time_below_mean<'a>(summary: &'a Summary<'a>) -> Values<'a> {
    let (owners, means) = (owners(summary), metrics::mean_computation(summary));
    Box::new(move |position, thread, emit| {
        let (process, index) = owners[position];
        let is_master = index == 0 && !process.is_child;
        let mut cells = thread.cells.iter().peekable();
        for (path, _) in summary.profile.tree.iter() {
            let time = cells
                .next_if(|cell| cell.path == path)
                .map(|cell| cell.time);
            let counts =
                time.is_some() || is_master || summary.enclosing_parallel[path.index()].is_some();
            let missing = means[path.index()] - time.unwrap_or(0.0);
            if counts && missing > 0.0 && missing.is_finite() {
                emit(Some(path), missing);
            }
        }
    })
}
