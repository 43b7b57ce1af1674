//! The whole metric hierarchy by call path and thread, as Scalasca's remapper stores it.

use rsinst_model::{Emit, Location, Series};

use crate::{Measure, MetricTotal, Summary, metrics};

const IDLE: &str = "omp_idle_threads";
const LIMITED: &str = "omp_limited_parallelism";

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
    let idle = (name == "time" && wanted(IDLE)).then_some(IDLE);
    let aggregation = Measure::named(summary, name)?.aggregation;
    let terms = [name].into_iter().chain(idle);
    let terms: Vec<_> = terms.filter_map(|name| values(summary, name)).collect();
    Some(Series {
        name: name.into(),
        title: metric.title.clone(),
        unit: metric.unit.clone(),
        parent: metric.parent.clone(),
        integral: metric.integral,
        aggregation,
        values: Box::new(move |position, location, emit| {
            for values in &terms {
                values(position, location, emit);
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
