//! A made-up trace with the events that the test programs do not give.

use std::fs::File;

use rsinst_model::trace::{Definitions, Event, EventKind, RecordedTrace};
use rsinst_model::{
    Cell, Fidelity, HotLine, Location, Metric, MetricId, PathId, Process, Profile, Region, RegionId,
};
use serde_json::json;

use super::{assert_same, load, read_as_otf2, read_as_perfetto};
use crate::support::Scratch;

/// Rank 1 of 3. `main` calls `hot`, which is not traced and calls `leaf`; a device runs `kernel`.
fn run(with_samples: bool) -> (Profile, RecordedTrace) {
    let mut profile = Profile::default();
    let rows = [
        ("main", "function", None),
        ("hot", "function", Some(0)),
        ("leaf", "user", Some(1)),
        ("kernel\0", "io", Some(0)),
    ];
    for (id, (name, kind, parent)) in rows.into_iter().enumerate() {
        let (short_name, role) = (name.replace('\0', ""), "function".into());
        let fidelity = if name == "hot" {
            Fidelity::Sampled
        } else {
            Fidelity::Timed
        };
        profile.regions.push(Region {
            name: name.into(),
            short_name,
            kind: kind.into(),
            role,
            fidelity,
            ..Region::default()
        });
        profile
            .tree
            .child(parent.map(PathId::new), RegionId::new(id));
    }
    let [main, hot, leaf, kernel] = [0, 1, 2, 3].map(PathId::new);
    profile.metrics.push(Metric {
        name: "faults".into(),
        unit: "occ".into(),
        integral: true,
        ..Metric::default()
    });
    profile.run.launched_ranks = 3;
    profile.lines.push(HotLine {
        library_time: 0.125,
        kernel_time: 0.25,
        is_repeated: true,
        file: "a b.c".into(),
        line: 4,
        region: RegionId::new(1),
        time: 0.5,
        hits: 2,
    });
    let cells = vec![
        Cell::new(main, 1, 1.0),
        Cell::new(hot, 1_000_000, 2.0),
        Cell::new(leaf, 1, 0.5),
    ];
    let threads = vec![Location {
        cells: cells.into(),
        ..Location::default()
    }];
    profile.processes.push(Process {
        rank: Some(1),
        threads,
        ..Process::default()
    });

    let (metric, activity) = (MetricId::new(0), |queue, start, end| EventKind::Activity {
        path: kernel,
        queue,
        start,
        end,
    });
    let kinds = [
        EventKind::Enter(main),
        EventKind::Counter { metric, value: 3.0 },
        EventKind::Fork { team: 5 },
        EventKind::Sample(hot),
        EventKind::TeamBegin {
            team: 5,
            number: 0,
            size: 1,
        },
        EventKind::Enter(leaf),
        EventKind::Sample(leaf),
        EventKind::Put {
            target: 2,
            bytes: 8,
        },
        EventKind::Get {
            target: 0,
            bytes: 16,
        },
        EventKind::Leave(leaf),
        EventKind::TeamEnd { team: 5 },
        EventKind::Join { team: 5 },
        activity(0, 20, 50),
        activity(0, 10, 60),
        activity(4, 30, 40),
        activity(0, 55, 70),
        EventKind::Counter { metric, value: 9.0 },
        EventKind::Leave(main),
    ];
    let events = (0..)
        .step_by(10)
        .zip(kinds)
        .map(|(time, kind)| Event { time, kind });
    let events = events.filter(|event| with_samples || !matches!(event.kind, EventKind::Sample(_)));
    let definitions = Definitions {
        clocks: vec![0],
        end: 170,
        ..Definitions::default()
    };
    (
        profile,
        RecordedTrace {
            definitions,
            events: vec![events.collect()],
        },
    )
}

#[test]
fn counters_samples_transfers_and_devices_read_back_from_otf2() {
    for (with_samples, enter, samples) in [
        (false, "Enter", json!(null)),
        (true, "CallingContextEnter", json!(2)),
    ] {
        let (scratch, (profile, trace)) = (Scratch::new(), run(with_samples));
        rsinst_formats::otf2::write(&profile, &trace, &scratch.path("out")).unwrap();
        let records = &read_as_otf2(&scratch, "out")["records"];
        let counts = [enter, "Metric", "RmaPut", "RmaGet", "CallingContextSample"]
            .map(|kind| records[kind].clone());
        assert_eq!(counts, [json!(6), json!(2), json!(1), json!(1), samples]);
        assert_same((profile, trace), load(&scratch, "out"));
    }
}

#[test]
fn counters_samples_transfers_and_devices_have_tracks_in_perfetto() {
    let (scratch, (profile, trace)) = (Scratch::new(), run(true));
    let mut file = File::create(scratch.path("out")).unwrap();
    rsinst_formats::export::perfetto::write(&profile, &trace, &mut file).unwrap();
    let expected = json!({
        "tracks": {"process": 1, "thread": 1, "counter": 1, "sampled stacks": 1, "queue 0": 2, "queue 4": 1},
        "arrows": 0,
        "thread": {"main": 1, "leaf": 1},
        "counter": {"": 2},
        "instants": {"hot": 1, "leaf": 1, "put": 1, "get": 1},
        "sampled stacks": {"main": 1, "hot": 1, "leaf": 1},
        "queue 0": {"kernel?": 3},
        "queue 4": {"kernel?": 1},
    });
    assert_eq!(read_as_perfetto(&scratch, "out"), expected);
}
