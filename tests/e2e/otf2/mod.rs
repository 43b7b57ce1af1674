//! OTF2 in and out, and the export for Perfetto.

mod exports;
mod made_up;
mod reading;

use std::collections::HashMap;

use rsinst_model::Profile;
use rsinst_model::trace::{EventKind, RecordedTrace, Trace, for_each_event, locations_by_process};
use serde_json::Value;

use crate::support::{Scratch, repository, text};

/// Runs a script of the repository with the Python that has the readers.
fn python(scratch: &Scratch, script: &str, argument: &str) -> String {
    let (python, script) = (repository("target/venv/bin/python"), repository(script));
    scratch.run(&format!(
        "'{}' '{}' {argument}",
        python.display(),
        script.display()
    ))
}

/// What OTF2's own tool and PyPI's package find in a folder, both without complaint.
fn read_as_otf2(scratch: &Scratch, folder: &str) -> Value {
    let anchor = format!("{folder}/traces.otf2");
    assert_eq!(
        scratch.run(&format!("otf2-print -A -Werror {anchor} 2>&1 >printed")),
        ""
    );
    serde_json::from_str(&python(scratch, "tests/readers/otf2_trace.py", &anchor)).unwrap()
}

fn read_as_perfetto(scratch: &Scratch, file: &str) -> Value {
    serde_json::from_str(&python(scratch, "tests/readers/perfetto_trace.py", file)).unwrap()
}

/// The one line with which a command fails.
#[track_caller]
fn complaint(scratch: &Scratch, line: &str) -> String {
    let output = scratch.attempt(line);
    let message = text(&output.stderr);
    assert_eq!(
        (output.status.code(), message.lines().count()),
        (Some(1), 1),
        "`{line}`: {message}"
    );
    message
}

fn in_memory(profile: &Profile, trace: &dyn Trace) -> RecordedTrace {
    let mut events = vec![Vec::new(); profile.locations().count()];
    for (location, events) in events.iter_mut().enumerate() {
        for_each_event(trace, location, |event| events.push(*event));
    }
    RecordedTrace {
        definitions: trace.definitions().clone(),
        events,
    }
}

fn load(scratch: &Scratch, experiment: &str) -> (Profile, RecordedTrace) {
    let (profile, trace) =
        rsinst_formats::open_with_trace(Some(&scratch.path(experiment)), None, &|_, _| {}).unwrap();
    let trace = in_memory(&profile, &*trace.unwrap());
    (profile, trace)
}

/// Numbers each process's teams and locks in the order of their appearance, since OTF2 renames them.
fn renumber(profile: &Profile, trace: &mut RecordedTrace) {
    for locations in locations_by_process(profile) {
        let mut numbers = HashMap::new();
        for event in trace.events[locations].iter_mut().flatten() {
            use EventKind::{Acquire, Fork, Join, Release, TeamBegin, TeamEnd};
            let (is_team, id) = match &mut event.kind {
                Fork { team } | TeamBegin { team, .. } | TeamEnd { team } | Join { team } => {
                    (true, team)
                }
                Acquire { lock, .. } | Release { lock, .. } => (false, lock),
                _ => continue,
            };
            let next = numbers.len() as u64;
            *id = *numbers.entry((is_team, *id)).or_insert(next);
        }
    }
}

/// Spells out each event's communicator, and takes away its number.
fn take_communicators(trace: &mut RecordedTrace) -> Vec<String> {
    let ids = trace
        .events
        .iter_mut()
        .flatten()
        .filter_map(|event| match &mut event.kind {
            EventKind::Send(message, _) | EventKind::Receive(message, _) => {
                Some(&mut message.communicator)
            }
            EventKind::CollectiveEnd(part) => Some(&mut part.communicator),
            _ => None,
        });
    ids.map(|id| {
        format!(
            "{:?}",
            trace.definitions.communicators[std::mem::take(id) as usize]
        )
    })
    .collect()
}

/// An export holds the events and the profile of its source.
fn assert_same(source: (Profile, RecordedTrace), copy: (Profile, RecordedTrace)) {
    let [(profile, mut trace), (read, mut read_trace)] = [source, copy];
    renumber(&profile, &mut trace);
    renumber(&read, &mut read_trace);
    assert_eq!(
        take_communicators(&mut read_trace),
        take_communicators(&mut trace)
    );
    assert_eq!(read_trace.events.len(), trace.events.len());
    for (read, events) in read_trace.events.iter().zip(&trace.events) {
        assert_eq!(read.iter().zip(events).find(|(a, b)| a != b), None);
        assert_eq!(read.len(), events.len());
    }

    assert_eq!(
        (&read.regions, &read.metrics[..profile.metrics.len()]),
        (&profile.regions, &profile.metrics[..])
    );
    assert_eq!(read.lines, profile.lines);
    assert!(read.tree.iter().eq(profile.tree.iter()));
    assert_eq!(
        (read.missing_ranks(), &read.run.warnings),
        (profile.missing_ranks(), &profile.run.warnings)
    );
    for (read, thread) in read.locations().zip(profile.locations()) {
        assert_eq!(
            (read.master, read.omp_thread, read.cells.len()),
            (thread.master, thread.omp_thread, thread.cells.len())
        );
        for (read, cell) in read.cells.iter().zip(&thread.cells) {
            assert_eq!((read.path, read.visits), (cell.path, cell.visits));
            assert!(
                (read.time - cell.time).abs() < 1e-5,
                "{read:?} is not {cell:?}"
            );
        }
        assert!(
            thread
                .values
                .iter()
                .all(|value| value.amount == 0.0 || read.values.contains(value))
        );
    }
    let without_threads = |mut profile: Profile| {
        for process in &mut profile.processes {
            process.threads.clear();
            // A trace has its own account of when things happened.
            process.resources = Default::default();
        }
        profile.processes
    };
    assert_eq!(without_threads(read), without_threads(profile));
}
