//! The whole metric hierarchy by call path and thread, as Scalasca's remapper stores it.

use rsinst_model::{Series, StandardMetric};

use super::measure::Measure;
use super::summary::Summary;

/// Every metric that has been computed. `time` includes idle threads, unless they are left out.
pub fn remapped<'a>(summary: &'a Summary<'a>, with_idle_threads: bool) -> Vec<Series<'a>> {
    let is_idle = |metric: StandardMetric| metric.is_within(StandardMetric::OmpIdleThreads);
    let names = summary.metrics.iter().map(|metric| &metric.name);
    let names =
        names.filter(|n| with_idle_threads || !StandardMetric::named(n).is_some_and(is_idle));
    let measures = names.filter_map(|name| Measure::named(summary, name));
    let derived = measures.map(|measure| {
        let metric = measure.metric;
        let measure = measure.with_idle_threads(with_idle_threads);
        // This saves a pass over all cells.
        let is_zero = metric.value == Some(0.0) && summary.parts.stored_as(&metric.name).is_none();
        Series {
            name: metric.name.clone(),
            title: metric.title.clone(),
            unit: metric.unit.clone(),
            parent: metric.parent.clone(),
            integral: metric.integral,
            aggregation: metric.aggregation,
            values: Box::new(move |location, _, emit| {
                if !is_zero {
                    measure.values_of(location, emit);
                }
            }),
        }
    });
    let measured = summary.profile.series().into_iter();
    let extremes = measured.filter(|series| matches!(&*series.name, "min_time" | "max_time"));
    derived.chain(extremes).collect()
}
