//! `--focus`, and `EXPERIMENT@N`.

use serde_json::Value;

use super::assert_near;
use super::synthetic::{hybrid, hybrid_rank};
use crate::snapshots::{assert_snapshot, page_data, transcript};
use crate::support::{Scratch, repository};

#[test]
fn a_region_becomes_the_whole_in_every_output() {
    let scratch = hybrid();
    let report = scratch.report_of("--focus solve");
    // The threads compute for 7.5, 3, 5.5 and 2 s, and the masters stay for 7.5 and 5.5 s.
    assert_near(&report.0["wall_time"], 7.5);
    assert_near(&report.0["metrics"]["time"], 26.0);
    assert_near(&report.0["metrics"]["mpi"], 0.0);
    assert_near(&report.0["efficiencies"]["parallel"], 0.6);
    assert_eq!(report.regions("main").count(), 0);
    assert_near(
        &page_data(&scratch, "--focus solve")["overview"]["wallTime"],
        7.5,
    );

    let within_team = scratch.report_of("--focus 'omp for@app.c:12'").0;
    assert_near(&within_team["metrics"]["time"], 15.0);
    assert_near(&within_team["efficiencies"]["load_balance"], 15.0 / 24.0);

    let lines = [
        "report --focus SOLVE",
        "report --focus 'solve: implicit barrier' --flat",
        "export --focus solve --format folded -o -",
        "diff --focus solve app.rsinst app.rsinst",
        "report --focus slove",
        "report --focus 'omp for@13'",
        "diff --focus nothing app.rsinst app.rsinst",
    ];
    assert_snapshot(
        "focus",
        &transcript(&scratch, lines.map(|line| format!("rsinst {line}"))),
    );
}

#[test]
fn an_exported_trace_has_the_same_focus() {
    let scratch = Scratch::new();
    scratch.run(&format!(
        "cp -r '{}' a",
        repository("tests/samples/traced-v1").display()
    ));
    for (at, name) in ["main", "omp parallel", "omp for"].into_iter().enumerate() {
        let focus = format!("--focus '{name}' a");
        scratch.run(&format!(
            "rsinst export --format otf2 -o {at} {focus} && otf2-print -Werror {at}/traces.otf2 >printed && \
             rsinst export --format perfetto -o {at}.json {focus}"
        ));
        let [own, exported] =
            [focus, format!("{at}/traces.otf2")].map(|run| scratch.report_of(&run));
        assert!(own.visits(name) > 0);
        assert_eq!(own.0["metrics"]["visits"], exported.0["metrics"]["visits"]);
        assert_near(
            &exported.0["metrics"]["bytes_sent"],
            own.0["metrics"]["bytes_sent"].as_f64().unwrap(),
        );
    }
}

#[test]
fn runs_are_listed_and_chosen_by_number() {
    let scratch = Scratch::new();
    for (run, rank) in (0..3).flat_map(|run| [(run, 0), (run, 1)]) {
        let mut image = hybrid_rank(rank);
        image.started(60 * run).note(
            "build",
            &format!("abcdef0{}00000000", run / 2 * rank as u64),
        );
        match run {
            0 => image.note("setting", "RSINST_LABEL=first try"),
            1 => image.killed(),
            _ => image.exited(3 * rank).note("argument", "two words"),
        };
        image.save(&scratch, &format!("app.rsinst/run-{run}"), rank);
    }
    for command in [
        "check",
        "score",
        "top --once",
        "export --format csv -o -",
        "report",
    ] {
        let output = |run: &str| scratch.run(&format!("rsinst {command} {run}"));
        assert_eq!(output("app.rsinst@1"), output("app.rsinst --run 1"));
    }
    let listed: Value = serde_json::from_str(&scratch.run("rsinst list --json @2-3")).unwrap();
    assert_eq!(listed["runs"][1]["exit_status"], 3);
    let lines = [
        "list",
        "list app.rsinst@9",
        "report @1 --depth 1",
        "report app.rsinst@1-2",
        "report app.rsinst@1 --run 2",
        "analyze app.rsinst@0",
        "diff app.rsinst@1 app.rsinst --fail-above 5% | head -n 4",
    ];
    assert_snapshot(
        "list",
        &transcript(&scratch, lines.map(|line| format!("rsinst {line}"))),
    );
}
