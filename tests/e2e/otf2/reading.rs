//! Archives that others wrote, whole and damaged.

use std::fs;

use rsinst_model::trace::EventKind;
use serde_json::json;

use super::{assert_same, complaint, load, python, read_as_otf2};
use crate::support::{Scratch, repository, text};

fn foreign() -> Scratch {
    let scratch = Scratch::new();
    python(&scratch, "tests/programs/otf2/foreign.py", "in");
    scratch
}

#[test]
fn public_traces_read_with_the_counts_of_another_reader() {
    let data = repository("../shared/data/otf2");
    if !data.exists() {
        return eprintln!("skipped: {} is absent", data.display());
    }
    let scratch = Scratch::new();
    for name in ["ping-pong-otf2", "ping-pong-otf2-papi"] {
        let folder = data.join(name).display().to_string();
        let (report, expected) = (scratch.report_of(&folder), read_as_otf2(&scratch, &folder));
        let regions = report.0["regions"]
            .as_array()
            .unwrap()
            .iter()
            .filter(|region| region["visits"] != 0);
        let visits = regions.map(|region| {
            (
                region["name"].as_str().unwrap().to_owned(),
                region["visits"].clone(),
            )
        });
        assert_eq!(
            json!(serde_json::Map::from_iter(visits)),
            expected["visits"]
        );
        // Eight round trips, whose messages double from 16 KiB.
        assert_eq!(report.0["metrics"]["bytes_sent"], 2 * 255 * 16384);
        assert_eq!(
            (&report.0["processes"], &report.0["complete"]),
            (&json!(2), &json!(true))
        );
        assert_eq!(
            report.0["metrics"]["PAPI_TOT_CYC"].is_null(),
            name == "ping-pong-otf2"
        );

        scratch.run(&format!("rsinst export --format otf2 -o {name} '{folder}'"));
        assert_eq!(read_as_otf2(&scratch, name)["visits"], expected["visits"]);
    }
}

#[test]
fn workers_hang_under_the_path_that_forked_them() {
    let scratch = foreign();
    let report = scratch.report_of("in");
    assert_eq!(
        (&report.0["processes"], &report.0["locations"]),
        (&json!(2), &json!(4))
    );
    assert_eq!(
        report.path_visits("main > left > omp parallel > omp implicit barrier"),
        4
    );
    assert_eq!(report.path_visits("main > right > omp parallel"), 4);
    assert_eq!(report.path_visits("right > omp parallel > omp task"), 2);
    for (region, field, expected) in [
        (
            "omp implicit barrier",
            "time_exclusive",
            8.0 * 0.030 - 2.0 * 0.007,
        ),
        ("main", "time_exclusive", 2.0 * (0.300 - 0.110)),
        ("MPI_Recv", "bytes_received", 64.0),
        ("kernel", "visits", 1.0),
    ] {
        assert!(
            (report.sum(region, field) - expected).abs() < 1e-9,
            "{region} {field}"
        );
    }
    assert_eq!(report.0["metrics"]["cycles"].as_f64(), Some(2.0 * 130.0));

    let (profile, trace) = load(&scratch, "in");
    assert_eq!(profile.processes[1].traffic[0].to, Some(0));
    assert_eq!(
        (
            profile.processes[1].threads[1].master,
            &*profile.processes[1].host
        ),
        (Some(0), "n1")
    );
    let is_kernel = |kind| {
        matches!(
            kind,
            EventKind::Activity {
                start: 20_000_000,
                end: 70_000_000,
                ..
            }
        )
    };
    assert!(trace.events[0].iter().any(|event| is_kernel(event.kind)));
    scratch.run("rsinst export --format otf2 -o out in");
    assert_eq!(
        read_as_otf2(&scratch, "out")["visits"],
        read_as_otf2(&scratch, "in")["visits"]
    );
    assert_same((profile, trace), load(&scratch, "out"));
}

#[test]
fn a_lost_file_is_named_and_the_rest_is_read() {
    let scratch = foreign();
    for (change, file, visits) in [
        ("rm", "2.evt", 1),
        ("truncate -s 60", "2.evt", 2),
        ("truncate -s 5", "2.def", 1),
    ] {
        scratch.run(&format!(
            "rm -rf copy && cp -r in copy && {change} copy/traces/{file}"
        ));
        assert_eq!(scratch.report_of("copy").visits("main"), visits);
        let output = scratch.attempt("rsinst report copy");
        assert!(text(&output.stdout).contains(file));
        assert_eq!(text(&output.stderr), "");
    }
    for (change, expected) in [
        ("rm copy/traces.def", "traces.def: it is missing"),
        ("truncate -s 300 copy/traces.def", "cut short"),
        ("truncate -s 60 copy/traces.otf2", "not a whole OTF2 anchor"),
        ("rm -r copy/traces", "it is missing"),
    ] {
        scratch.run(&format!("rm -rf copy && cp -r in copy && {change}"));
        assert!(
            complaint(&scratch, "rsinst report copy").contains(expected),
            "{change}"
        );
    }

    // Score-P's own profile stands in for a trace that cannot be read.
    scratch.run("rsinst export --format cubex -o copy/profile.cubex in");
    assert_eq!(scratch.report_of("copy").visits("main"), 2);
    assert!(
        complaint(&scratch, "rsinst export --format perfetto -o new copy")
            .contains("it is missing")
    );
}

#[test]
fn a_list_that_is_longer_than_its_record_does_not_reach_the_library() {
    let scratch = foreign();
    let mut bytes = fs::read(scratch.path("in/traces/0.evt")).unwrap();
    // A `ProgramBegin` with 16 million arguments, for which the library would take room on the stack.
    let end = bytes.len() - 2;
    bytes.splice(end..end, [83, 5, 0, 3, 0xff, 0xff, 0xff]);
    scratch.write("in/traces/0.evt", bytes);
    let report = scratch.report_of("in");
    assert_eq!(
        (report.visits("main"), &report.0["complete"]),
        (2, &json!(false))
    );
}

#[test]
fn no_garbled_byte_breaks_the_promises_of_a_trace() {
    let scratch = foreign();
    for name in ["traces.otf2", "traces.def", "traces/0.evt"] {
        let path = scratch.path("in").join(name);
        let whole = fs::read(&path).unwrap();
        for at in (0..whole.len()).step_by(7) {
            let mut bytes = whole.clone();
            bytes[at] = [0xff, 0x04, 0x00, 0x7f, 0x03][at % 5];
            fs::write(&path, bytes).unwrap();
            let Ok((profile, Some(trace))) =
                rsinst_formats::open_with_trace(Some(&scratch.path("in")), None, &|_, _| {})
            else {
                continue;
            };
            for events in super::in_memory(&profile, &*trace).events {
                assert!(
                    events.is_sorted_by_key(|event| event.time),
                    "{name} at {at}"
                );
                let depth = events.iter().fold(0, |depth, event| match event.kind {
                    EventKind::Enter(path) if path.index() < profile.tree.len() => depth + 1,
                    EventKind::Leave(_) => depth - 1,
                    _ => depth,
                });
                assert_eq!(depth, 0, "{name} at {at}");
            }
        }
        fs::write(path, whole).unwrap();
    }
}
