//! Wait states of real programs, and the commands that find, store and show them.

mod commands;
mod planted;

use serde_json::Value;

use crate::support::{Report, Scratch};

/// Builds and traces `planted.c` on three ranks, and returns what it printed.
fn run_planted(scratch: &Scratch, suffix: &str) -> String {
    scratch.copy("tests/programs/waits/planted.c");
    scratch.run_undisturbed(&format!(
        "rsinst mpicc{suffix} -O1 planted.c -o planted && RSINST_TRACE=1 mpirun{suffix} -np 3 ./planted"
    ))
}

fn number(value: &Value) -> f64 {
    value.as_f64().unwrap_or(0.0)
}

/// The JSON report without what names its source.
fn figures(report: Report) -> [Value; 3] {
    ["metrics", "call_paths", "trace"].map(|key| report.0[key].clone())
}
