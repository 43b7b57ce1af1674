//! A comparison or a scaling table for programs. `docs/json.md` describes its keys.

use std::io::{self, Write};

use rsinst_analysis::compare::{Axis, Change, Comparison, Digest, Estimate, Growth, Scaling, Step};
use rsinst_model::PathId;
use serde_json::{Value, json};

use crate::document::comparison::{Difference, formula};
use crate::document::runs::build_name;

/// Writes one JSON object, and a newline.
pub fn write_diff_json(difference: &Difference, out: &mut dyn Write) -> io::Result<()> {
    let mut report = difference.comparison.as_ref().map_or(json!({}), compared);
    let series = difference.series;
    report["schema"] = json!(1);
    report["focus"] = json!(difference.focus);
    report["scaling"] = series.iter().flat_map(|s| &s.steps).map(step).collect();
    report["scaling_kind"] = json!(series.and_then(|s| s.scaling).map(|kind| match kind {
        Scaling::Strong => "strong",
        Scaling::Weak => "weak",
    }));
    report["growth"] = json!(difference.growth.as_ref().map(growth));
    writeln!(out, "{report}")
}

fn compared(comparison: &Comparison) -> Value {
    let paths = comparison.paths().into_iter().map(|path| {
        let region = comparison.union.region_at(path.path);
        json!({
            "id": path.path.index(),
            "parent": comparison.union.tree[path.path].parent.map(PathId::index),
            "name": region.name,
            "short_name": region.short_name,
            "file": region.file,
            "line": region.line,
            "time_exclusive": change(path.time),
            "visits": change(path.visits),
        })
    });
    let traced = comparison.traced().into_iter();
    json!({
        "before": runs(comparison.before),
        "after": runs(comparison.after),
        "wall_time": change(comparison.wall_time()),
        "time": change(comparison.change(Digest::thread_time)),
        "mpi_start_up": change(comparison.change(|run| run.start_up)),
        "wait_states": Value::from_iter(traced.map(|(metric, own)| (metric.name(), change(own)))),
        "call_paths": Value::from_iter(paths),
    })
}

fn runs(runs: &[Digest]) -> Value {
    let describe = |run: &Digest| {
        json!({
            "experiment": run.experiment,
            "run": run.number,
            "complete": run.complete,
            "exit_status": run.exit_status,
            "build": run.build.map(build_name),
            "label": run.label,
        })
    };
    runs.iter().map(describe).collect()
}

fn estimate(estimate: Estimate) -> Value {
    json!({"mean": estimate.mean, "deviation": estimate.deviation, "runs": estimate.runs})
}

fn change(change: Change) -> Value {
    json!({
        "before": estimate(change.before),
        "after": estimate(change.after),
        "difference": change.difference(),
        "relative": change.relative(),
        "within_spread": change.is_within_spread(),
    })
}

fn step(step: &Step) -> Value {
    let pop = step.pop();
    json!({
        "processes": step.size().processes,
        "threads": step.size().threads,
        "arguments": step.arguments(),
        "problem_size": step.problem_size,
        "wall_time": estimate(step.wall_time()),
        "speed_up": step.speed_up,
        "efficiency": step.efficiency,
        "parallel": pop.map(|pop| pop.parallel),
        "load_balance": pop.map(|pop| pop.load_balance),
        "communication": pop.map(|pop| pop.communication),
        "computation_scaling": step.computation_scaling,
        "global": step.global(),
    })
}

fn growth(growth: &Growth) -> Value {
    let regions = growth.trends.iter().map(|trend| {
        json!({
            "name": trend.region.name,
            "short_name": trend.region.short_name,
            "file": trend.region.file,
            "line": trend.region.line,
            "times": trend.times,
            "formula": formula(&trend.curve, growth.axis),
            "constant": trend.curve.constant,
            "factor": trend.curve.factor,
            "exponent": trend.curve.term.power,
            "logarithm": trend.curve.term.has_logarithm,
            "error": trend.curve.error,
            "dominates_from": trend.dominates_from,
        })
    });
    let axis = match growth.axis {
        Axis::Threads => "threads",
        Axis::ProblemSize => "problem_size",
    };
    json!({"axis": axis, "sizes": growth.sizes, "regions": Value::from_iter(regions)})
}
