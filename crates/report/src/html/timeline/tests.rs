//! The timeline's data for made-up traces. `tests/browser` checks what a browser makes of it.

use rsinst_model::trace::{Definitions, Event, EventKind, RecordedTrace};
use rsinst_model::{Cell, Location, PathId, Profile, Region, RegionId};
use rsinst_replay::waits::{Observer, Wait};
use serde_json::{Value, json};

use super::*;

/// Ranks of one thread, whose call paths are `main` and two below it.
fn timeline(events: Vec<Vec<Event>>, observe: impl FnOnce(&mut Marks)) -> Value {
    let mut profile = Profile::default();
    for (id, (name, kind)) in [
        ("main", "function"),
        ("work", "function"),
        ("MPI_Recv", "mpi"),
    ]
    .into_iter()
    .enumerate()
    {
        profile.regions.push(Region {
            name: name.into(),
            kind: kind.into(),
            ..Region::default()
        });
        profile
            .tree
            .child((id > 0).then(|| PathId::new(0)), RegionId::new(id));
    }
    let cells = Vec::from_iter((0..3).map(|path| Cell::new(PathId::new(path), 1, 1.0)));
    profile
        .processes
        .extend((0..events.len() as u32).map(|rank| Process {
            rank: Some(rank),
            threads: vec![Location {
                cells: cells.clone().into(),
                ..Location::default()
            }],
            ..Process::default()
        }));
    let end = events[0].last().unwrap().time;
    let trace = Box::new(RecordedTrace {
        definitions: Definitions {
            end,
            ..Definitions::default()
        },
        events,
    });
    let mut marks = Marks::new(&profile, &*trace);
    observe(&mut marks);
    let summary = Summary::of(&profile);
    serde_json::to_value(Timeline::new(
        &summary,
        &Numbering::new(&summary),
        &Traced { trace, marks },
    ))
    .unwrap()
}

fn events(all: impl IntoIterator<Item = (Time, EventKind)>) -> Vec<Event> {
    all.into_iter()
        .map(|(time, kind)| Event { time, kind })
        .collect()
}

#[test]
fn visits_samples_teams_and_devices_become_blocks() {
    let [main, work, receive] = [0, 1, 2].map(PathId::new);
    let activity = |start, end| EventKind::Activity {
        path: work,
        queue: 7,
        start,
        end,
    };
    let thread = events([
        (5, EventKind::Enter(main)),
        (10, EventKind::Enter(receive)),
        (30, EventKind::Leave(receive)),
        (40, EventKind::Sample(work)),
        (50, EventKind::Sample(work)),
        (55, EventKind::Fork { team: 0 }),
        (58, EventKind::Enter(work)),
        (60, EventKind::Leave(work)),
        (64, EventKind::Join { team: 0 }),
        (70, activity(40, 60)),
        (70, activity(20, 25)),
        (80, EventKind::Leave(main)),
    ]);
    let wait = Wait {
        location: 0,
        path: receive,
        start: 10,
        end: 25,
        state: State::LateSender,
        cause: 1,
    };
    let rows = &timeline(vec![thread.clone(), thread], |marks| marks.wait(&wait))["rows"];
    let expected = json!({
        "lengths": [5, 5, 20, 20, 5, 3, 2, 4, 16],
        "paths": [0, 1, 3, 2, 1, 1, 2, 1, 1],
        "mixes": [0, 0, 0, 0, 0, -1, 0, -1, 0],
    });
    assert_eq!(rows[0]["blocks"], expected);
    assert_eq!(
        (&rows[1]["name"], &rows[1]["blocks"]["lengths"]),
        (&json!("queue 7"), &json!([20, 5, 15, 20]))
    );
    assert_eq!(
        (&rows[0]["waits"]["causes"], &rows[2]["process"]),
        (&json!([2]), &json!("rank 1"))
    );
}

#[test]
fn thousands_of_ranks_keep_to_the_bound() {
    let visit = |round: Time| {
        let path = PathId::new(1 + round as usize % 2);
        [
            (1000 * round, EventKind::Enter(path)),
            (1000 * round + 900, EventKind::Leave(path)),
        ]
    };
    let timeline = timeline(vec![events((0..55).flat_map(visit)); 5000], |_| {});
    let rows = timeline["rows"].as_array().unwrap();
    assert_eq!(
        (rows.len(), &timeline["processStep"], &rows[1]["process"]),
        (2500, &json!(2), &json!("rank 2"))
    );
    let lengths = Vec::from_iter(
        rows.iter()
            .flat_map(|row| row["blocks"]["lengths"].as_array().unwrap()),
    );
    assert!(lengths.len() <= plan::MOST_BLOCKS);
    assert_eq!(
        lengths
            .iter()
            .map(|length| length.as_i64().unwrap())
            .sum::<Time>(),
        2500 * 54_900
    );
}
