//! A comparison or a scaling table for programs. `docs/diff.md` describes its keys.

use std::io::{self, Write};

use rsinst_analysis::{Change, Comparison, Digest, Estimate, ScalingStep};
use rsinst_model::PathId;
use serde_json::{Value, json};

/// Writes one JSON object, and a newline.
pub fn write_diff_json(
    comparison: Option<&Comparison>,
    scaling: &[ScalingStep],
    out: &mut dyn Write,
) -> io::Result<()> {
    let mut report = comparison.map_or(json!({}), compared);
    report["schema"] = json!(1);
    report["scaling"] = scaling.iter().map(step).collect();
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
        "time": change(comparison.change(|run| run.shares.total())),
        "wait_states": Value::from_iter(traced.map(|(metric, own)| (metric.name(), change(own)))),
        "call_paths": Value::from_iter(paths),
    })
}

fn runs(runs: &[Digest]) -> Value {
    let describe = |run: &Digest| json!({"experiment": run.experiment, "run": run.number, "complete": run.complete});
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

fn step(step: &ScalingStep) -> Value {
    json!({
        "processes": step.size.processes,
        "threads": step.size.threads,
        "wall_time": estimate(step.wall_time),
        "speed_up": step.speed_up,
        "efficiency": step.efficiency,
        "parallel": step.pop.map(|pop| pop.parallel),
        "load_balance": step.pop.map(|pop| pop.load_balance),
        "communication": step.pop.map(|pop| pop.communication),
        "computation_scaling": step.computation_scaling,
        "global": step.global(),
    })
}
