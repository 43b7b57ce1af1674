//! Real programs' traces, exported and read by others.

use rsinst_model::trace::EventKind;
use serde_json::Value;

use super::{assert_same, complaint, load, read_as_otf2, read_as_perfetto};
use crate::support::Scratch;

/// Builds a program of tests/programs/tracing, and traces it into `run`.
fn traced(source: &str, compiler: &str, launch: &str) -> Scratch {
    let scratch = Scratch::new();
    scratch.copy(&format!("tests/programs/tracing/{source}"));
    scratch.run(&format!(
        "rsinst -functions=all {compiler} {source} -o program"
    ));
    scratch.run(&format!(
        "RSINST_TRACE=1 RSINST_ADAPT=off RSINST_OUT=run {launch}"
    ));
    scratch
}

fn total(counts: &Value) -> usize {
    let counts = counts.as_object().unwrap().values();
    counts.map(|count| count.as_u64().unwrap() as usize).sum()
}

/// Returns what the two other readers find.
fn export_and_compare(scratch: &Scratch) -> (Value, Value) {
    scratch.run("rsinst export --format otf2 -o out run && rsinst export --format perfetto -o out.pftrace run");
    let (otf2, perfetto) = (
        read_as_otf2(scratch, "out"),
        read_as_perfetto(scratch, "out.pftrace"),
    );
    let (profile, trace) = load(scratch, "run");
    let count = |wanted: fn(&EventKind) -> bool| {
        trace
            .events
            .iter()
            .flatten()
            .filter(|event| wanted(&event.kind))
            .count()
    };
    assert_eq!(
        total(&otf2["visits"]),
        count(|kind| matches!(kind, EventKind::Enter(_)))
    );
    assert_eq!(perfetto["thread"], otf2["visits"]);
    assert_eq!(perfetto["tracks"]["thread"], trace.events.len());
    assert_eq!(
        perfetto["arrows"],
        count(|kind| matches!(kind, EventKind::Receive(..)))
    );
    assert_eq!(otf2["unmatched"], 0);
    assert_same((profile, trace), load(scratch, "out"));

    let [source, copy] =
        ["run", "out"].map(|experiment| scratch.report_of(experiment).0["metrics"].take());
    for (name, value) in source.as_object().unwrap() {
        let difference = value.as_f64().unwrap() - copy[name].as_f64().unwrap();
        assert!(difference.abs() < 1e-4, "{name} differs by {difference}");
    }
    (otf2, perfetto)
}

#[test]
fn messages_and_communicators_survive_both_exports() {
    let scratch = traced("messages.c", "mpicc", "mpirun -np 3 ./program");
    let (otf2, perfetto) = export_and_compare(&scratch);
    for kind in [
        "MpiSend",
        "MpiIsend",
        "MpiIsendComplete",
        "MpiIrecvRequest",
        "MpiIrecv",
        "MpiCollectiveEnd",
    ] {
        assert!(otf2["records"][kind].as_u64() > Some(0), "{kind}");
    }
    assert_eq!(perfetto["instants"]["send"], perfetto["arrows"]);
}

#[test]
fn teams_tasks_and_locks_survive_both_exports() {
    let scratch = traced("teams.c", "gcc -fopenmp", "./program");
    let (otf2, _) = export_and_compare(&scratch);
    for kind in ["ThreadFork", "ThreadTeamBegin", "ThreadAcquireLock"] {
        assert!(otf2["records"][kind].as_u64() > Some(0), "{kind}");
    }
    assert!(
        otf2["visits"]
            .to_string()
            .contains("!$omp parallel @teams.c:")
    );
}

#[test]
fn a_long_export_is_read_as_far_as_its_files_go() {
    let scratch = traced("long.c", "gcc", "./program 40000");
    scratch.run("rsinst export --format otf2 -o out/long.otf2 run && otf2-print --silent -Werror out/long.otf2");
    assert_eq!(scratch.report_of("out").visits("step"), 40000);
    // In the third chunk, and then at the end of the first. A visit takes 24 bytes.
    let mut before = 40000;
    for size in [600_000, 256 << 10] {
        scratch.run(&format!("truncate -s {size} out/long/0.evt"));
        let (profile, trace) = load(&scratch, "out");
        let visits = trace.events[0].len() / 2;
        assert!((size / 25..before).contains(&visits) && !profile.is_complete());
        before = visits;
    }

    let full = "trap '' XFSZ; ulimit -f 100; rsinst export --format otf2 -o full run";
    assert!(complaint(&scratch, full).contains("cannot write full/traces.otf2"));
    assert!(!scratch.path("full").exists());
}

#[test]
fn an_export_that_cannot_be_made_says_why() {
    let scratch = traced("long.c", "gcc", "./program 1");
    scratch.run("RSINST_OUT=untraced ./program 1 && rsinst export --format otf2 -o out run");
    for (line, expected) in [
        (
            "rsinst export --format otf2 -o new untraced",
            "RSINST_TRACE=1",
        ),
        (
            "rsinst export --format perfetto -o new untraced",
            "RSINST_TRACE=1",
        ),
        (
            "rsinst export --format otf2 -o out run",
            "out/traces.otf2 exists",
        ),
        (
            "rsinst export --format perfetto -o out/traces.otf2 run",
            "is a measurement",
        ),
        ("rsinst export --format otf2 -o - run", "folder"),
        (
            "rsinst export --format otf2 -o program/new run",
            "cannot write program/new",
        ),
        (
            "RSINST_OTF2_LIBRARY=libm.so.6 rsinst export --format otf2 -o new run",
            "libotf2-trace-dev",
        ),
        (
            "RSINST_OTF2_LIBRARY=/absent.so rsinst report out",
            "libotf2-trace-dev",
        ),
        ("rsinst report --run 2 out", "has no run 2"),
    ] {
        assert!(complaint(&scratch, line).contains(expected), "{line}");
        assert!(!scratch.path("new").exists());
    }
}
