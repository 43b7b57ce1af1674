//! A comparison or a scaling table for programs. `spec/diff.schema.json` describes it.

use std::collections::BTreeMap;
use std::io::{self, Write};

use rsinst_analysis::compare::{self, Axis, Digest, Scaling};
use rsinst_model::{PathId, Region};
use schemars::JsonSchema;
use serde::Serialize;

use crate::document::comparison::{Difference, formula};
use crate::document::runs::build_name;

/// What `rsinst diff --json` prints. Times are in seconds, and sums are over all threads.
#[derive(Serialize, JsonSchema)]
pub(super) struct Diff<'a> {
    /// The version of this layout.
    schema: u32,
    /// The name that was given to `--focus`.
    focus: Option<&'a str>,
    /// Missing unless two sides are compared.
    #[serde(flatten)]
    comparison: Option<Comparison<'a>>,
    /// One for each size of run or problem.
    scaling: Vec<Step<'a>>,
    /// `strong` or `weak`. If it is null, so are the speed-ups.
    scaling_kind: Option<&'static str>,
    growth: Option<Growth<'a>>,
}

#[derive(Serialize, JsonSchema)]
struct Comparison<'a> {
    before: Vec<Run<'a>>,
    after: Vec<Run<'a>>,
    wall_time: Change,
    /// Thread time.
    time: Change,
    /// The start and end of MPI, which the other figures leave out.
    mpi_start_up: Change,
    /// By the names of metrics. It is empty unless all runs were traced.
    wait_states: BTreeMap<&'static str, Change>,
    /// The largest change first.
    call_paths: Vec<CallPath<'a>>,
}

#[derive(Serialize, JsonSchema)]
struct Run<'a> {
    experiment: &'a str,
    /// Its number in the experiment.
    run: usize,
    complete: bool,
    exit_status: Option<u8>,
    build: Option<String>,
    label: Option<&'a str>,
}

/// A figure over the repeats of a run.
#[derive(Serialize, JsonSchema)]
struct Estimate {
    mean: f64,
    /// Null for a single run.
    deviation: Option<f64>,
    runs: usize,
}

#[derive(Serialize, JsonSchema)]
struct Change {
    before: Estimate,
    after: Estimate,
    difference: f64,
    /// The difference as a share of the figure before; null if that is 0.
    relative: Option<f64>,
    /// Whether the repeats vary by as much.
    within_spread: bool,
}

#[derive(Serialize, JsonSchema)]
struct Place<'a> {
    name: &'a str,
    short_name: &'a str,
    file: &'a str,
    line: u32,
}

#[derive(Serialize, JsonSchema)]
struct CallPath<'a> {
    id: usize,
    /// Another's `id`.
    parent: Option<usize>,
    #[serde(flatten)]
    place: Place<'a>,
    time_exclusive: Change,
    visits: Change,
}

/// The runs of one size. Efficiencies are shares of 1.
#[derive(Serialize, JsonSchema)]
struct Step<'a> {
    processes: usize,
    /// Of all processes.
    threads: usize,
    arguments: &'a [String],
    problem_size: Option<f64>,
    wall_time: Estimate,
    speed_up: Option<f64>,
    efficiency: Option<f64>,
    parallel: Option<f64>,
    load_balance: Option<f64>,
    communication: Option<f64>,
    computation_scaling: Option<f64>,
    global: Option<f64>,
}

/// The regions that scale worst.
#[derive(Serialize, JsonSchema)]
struct Growth<'a> {
    /// `threads` or `problem_size`.
    axis: &'static str,
    sizes: &'a [f64],
    regions: Vec<Trend<'a>>,
}

/// A region's time is about `constant` + `factor` × size^`exponent`.
#[derive(Serialize, JsonSchema)]
struct Trend<'a> {
    #[serde(flatten)]
    place: Place<'a>,
    /// One for each size.
    times: &'a [f64],
    formula: String,
    constant: f64,
    factor: f64,
    exponent: f64,
    /// Whether the second term is also multiplied by log₂ of the size.
    logarithm: bool,
    /// The relative error of the fit.
    error: f64,
    /// The size from which it would dominate.
    dominates_from: Option<f64>,
}

/// Writes one JSON object, and a newline.
pub fn write_diff_json(difference: &Difference, out: &mut dyn Write) -> io::Result<()> {
    let series = difference.series;
    let diff = Diff {
        schema: 1,
        focus: difference.focus,
        comparison: difference.comparison.as_ref().map(compared),
        scaling: series.iter().flat_map(|s| &s.steps).map(step).collect(),
        scaling_kind: series.and_then(|s| s.scaling).map(|kind| match kind {
            Scaling::Strong => "strong",
            Scaling::Weak => "weak",
        }),
        growth: difference.growth.as_ref().map(growth),
    };
    serde_json::to_writer(&mut *out, &diff)?;
    writeln!(out)
}

fn compared<'a>(comparison: &compare::Comparison<'a>) -> Comparison<'a> {
    let paths = comparison.paths().into_iter().map(|path| CallPath {
        id: path.path.index(),
        parent: comparison.union.tree[path.path].parent.map(PathId::index),
        place: place(comparison.union.region_at(path.path)),
        time_exclusive: change(path.time),
        visits: change(path.visits),
    });
    let traced = comparison.traced().into_iter();
    Comparison {
        before: comparison.before.iter().map(run).collect(),
        after: comparison.after.iter().map(run).collect(),
        wall_time: change(comparison.wall_time()),
        time: change(comparison.change(Digest::thread_time)),
        mpi_start_up: change(comparison.change(|run| run.start_up)),
        wait_states: BTreeMap::from_iter(traced.map(|(metric, own)| (metric.name(), change(own)))),
        call_paths: paths.collect(),
    }
}

fn place(region: &Region) -> Place<'_> {
    Place {
        name: &region.name,
        short_name: &region.short_name,
        file: &region.file,
        line: region.line,
    }
}

fn run(run: &Digest) -> Run<'_> {
    Run {
        experiment: &run.experiment,
        run: run.number,
        complete: run.complete,
        exit_status: run.exit_status,
        build: run.build.map(build_name),
        label: run.label.as_deref(),
    }
}

fn estimate(estimate: compare::Estimate) -> Estimate {
    Estimate {
        mean: estimate.mean,
        deviation: estimate.deviation,
        runs: estimate.runs,
    }
}

fn change(change: compare::Change) -> Change {
    Change {
        before: estimate(change.before),
        after: estimate(change.after),
        difference: change.difference(),
        relative: change.relative(),
        within_spread: change.is_within_spread(),
    }
}

fn step(step: &compare::Step) -> Step<'_> {
    let pop = step.pop();
    Step {
        processes: step.size().processes,
        threads: step.size().threads,
        arguments: step.arguments(),
        problem_size: step.problem_size,
        wall_time: estimate(step.wall_time()),
        speed_up: step.speed_up,
        efficiency: step.efficiency,
        parallel: pop.map(|pop| pop.parallel),
        load_balance: pop.map(|pop| pop.load_balance),
        communication: pop.map(|pop| pop.communication),
        computation_scaling: step.computation_scaling,
        global: step.global(),
    }
}

fn growth<'a>(growth: &'a compare::Growth) -> Growth<'a> {
    let regions = growth.trends.iter().map(|trend| Trend {
        place: place(trend.region),
        times: &trend.times,
        formula: formula(&trend.curve, growth.axis),
        constant: trend.curve.constant,
        factor: trend.curve.factor,
        exponent: trend.curve.term.power,
        logarithm: trend.curve.term.has_logarithm,
        error: trend.curve.error,
        dominates_from: trend.dominates_from,
    });
    Growth {
        axis: match growth.axis {
            Axis::Threads => "threads",
            Axis::ProblemSize => "problem_size",
        },
        sizes: &growth.sizes,
        regions: regions.collect(),
    }
}
