//! Visits, teams and locks; and the ways in which a trace can end.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;

use rsinst_model::trace::EventKind;

use super::{Traced, open};
use crate::support::{Scratch, text};

const EVERY_VISIT: &str = "RSINST_TRACE=1 RSINST_ADAPT=off";

fn long(options: &str) -> Scratch {
    let scratch = Scratch::new();
    scratch.copy("tests/programs/tracing/long.c");
    scratch.run(&format!(
        "rsinst -functions=all {options} gcc -O2 long.c -o long"
    ));
    scratch
}

fn trace_file(scratch: &Scratch) -> PathBuf {
    scratch.path(scratch.run("ls long.rsinst/*/*.trace").trim())
}

#[test]
fn teams_tasks_locks_jumps_and_forks_are_traced() {
    for compiler in ["gcc", "clang", "g++"] {
        let scratch = Scratch::new();
        scratch.copy("tests/programs/tracing/teams.c");
        scratch.run(&format!(
            "rsinst -strict -functions=all {compiler} -fopenmp teams.c -o teams && RSINST_TRACE=1 ./teams"
        ));
        let traced = Traced::read(&scratch, "teams.rsinst");
        traced.assert_whole();
        assert_eq!((traced.visits("omp task"), traced.visits("fall")), (92, 4));

        let (mut teams, mut locks) = (BTreeMap::<_, Vec<_>>::new(), BTreeMap::<_, Vec<_>>::new());
        for event in traced.events.iter().flatten() {
            let mut team_has = |team, what| teams.entry(team).or_default().push((event.time, what));
            match event.kind {
                EventKind::Fork { team } => team_has(team, 0),
                EventKind::TeamBegin { team, size: 2, .. } => team_has(team, 1),
                EventKind::TeamEnd { team } => team_has(team, 2),
                EventKind::Join { team } => team_has(team, 3),
                EventKind::Acquire { lock, order } | EventKind::Release { lock, order } => {
                    locks.entry(lock).or_default().push((event.time, order));
                }
                _ => {}
            }
        }
        assert_eq!(teams.len(), 9);
        for mut steps in teams.into_values() {
            steps.sort();
            assert_eq!(
                Vec::from_iter(steps.iter().map(|step| step.1)),
                [0, 1, 1, 2, 2, 3]
            );
        }
        let mut counts = Vec::new();
        for mut steps in locks.into_values() {
            steps.sort();
            let expected = (0..steps.len() as u64).map(|step| step / 2);
            assert!(steps.iter().map(|step| step.1).eq(expected), "{steps:?}");
            counts.push(steps.len() / 2);
        }
        counts.sort();
        assert_eq!(counts, [6, 9, 12]);
    }
}

#[test]
fn fortran_locks_are_traced_and_a_nested_one_is_held_once() {
    let scratch = Scratch::new();
    scratch.copy("tests/programs/tracing/locks.f90");
    scratch
        .run("rsinst -strict -otf gfortran -std=f95 -Wall -Werror -fopenmp locks.f90 && ./a.out");
    let traced = Traced::read(&scratch, "a.out.rsinst");
    let changes = traced.kinds().filter_map(|kind| match kind {
        EventKind::Acquire { lock, .. } => Some((lock, true)),
        EventKind::Release { lock, .. } => Some((lock, false)),
        _ => None,
    });
    let changes = Vec::from_iter(changes);
    let (simple, nested) = (changes[0].0, changes[2].0);
    let each_thread = [
        (simple, true),
        (simple, false),
        (nested, true),
        (nested, false),
    ];
    assert_ne!(simple, nested);
    assert_eq!(changes, each_thread.repeat(2));
}

#[test]
fn a_variable_or_the_link_turns_tracing_on() {
    for (options, variables, is_traced) in [
        ("", "", false),
        ("", "SCOREP_ENABLE_TRACING=True", true),
        ("-otf", "", true),
        ("-otf", "RSINST_TRACE=0", false),
    ] {
        let scratch = long(options);
        scratch.run(&format!("{variables} ./long 1"));
        assert_eq!(
            open(&scratch, "long.rsinst").1.is_some(),
            is_traced,
            "{options} {variables}"
        );
    }
}

#[test]
fn a_long_trace_is_whole_and_compact_however_it_is_stored_or_ends() {
    let scratch = long("");
    for storage in ["direct", "node"] {
        for ending in ["", "kill"] {
            scratch.attempt(&format!(
                "rm -rf long.rsinst; RSINST_STORAGE={storage} {EVERY_VISIT} ./long 200000 {ending}"
            ));
            let traced = Traced::read(&scratch, "long.rsinst");
            traced.assert_whole();
            assert_eq!((traced.visits("step"), traced.visits("last")), (200_000, 1));
            assert!(fs::metadata(trace_file(&scratch)).unwrap().len() < 8 * 200_000);
        }
    }
}

#[test]
fn hot_short_regions_leave_the_trace_and_the_report_says_so() {
    let scratch = long("");
    scratch.run_undisturbed("RSINST_TRACE=1 RSINST_ADAPT=count ./long 3000000");
    let traced = Traced::read(&scratch, "long.rsinst");
    assert!((1..300_000).contains(&traced.visits("step")));
    assert_eq!(traced.visits("last"), 1);
    assert!(traced.definitions.notes[0].contains("hot, short regions (step)"));
    assert_eq!(scratch.report().visits("step"), 3_000_000);
}

#[test]
fn a_limit_ends_the_trace_with_one_warning_and_nothing_else() {
    let scratch = long("");
    for (limit, cause) in [
        ("RSINST_TRACE_LIMIT='0.1 MiB'", "limit of 0.1 MiB"),
        ("ulimit -f 256;", "cannot extend the trace"),
    ] {
        let output = scratch.attempt(&format!("{limit} {EVERY_VISIT} ./long 500000"));
        let warning = text(&output.stderr);
        assert_eq!(text(&output.stdout), "done\n");
        assert!(
            warning.contains(cause) && warning.lines().count() == 1,
            "{warning}"
        );
        let traced = Traced::read(&scratch, "long.rsinst");
        assert!((10_000..200_000).contains(&traced.visits("step")));
        assert!(traced.definitions.notes[0].contains("ends early"));
        let report = scratch.report();
        assert_eq!((report.visits("step"), report.visits("last")), (500_000, 1));
    }
}

#[test]
fn signal_handlers_do_not_garble_a_trace() {
    let scratch = long("");
    scratch.run(&format!("{EVERY_VISIT} ./long 500000 alarms"));
    let traced = Traced::read(&scratch, "long.rsinst");
    assert_eq!(traced.damage, []);
    assert_eq!(traced.visits("step"), 500_000);
    let missing = scratch.report().visits("on_alarm") as usize - traced.visits("on_alarm");
    let note = format!(
        "Samples, and events in signal handlers, that could not be traced: {}.",
        2 * missing
    );
    assert!(traced.visits("on_alarm") > 0);
    assert!(missing == 0 || traced.definitions.notes == [note]);
}

#[test]
fn samples_do_not_garble_the_trace_of_a_thread() {
    let scratch = long("");
    scratch.run(&format!(
        "{EVERY_VISIT} RSINST_EVENTS=CPUTIME@100 ./long 500000 thread"
    ));
    let traced = Traced::read(&scratch, "long.rsinst");
    assert_eq!(traced.damage, []);
    assert_eq!(traced.visits("step"), 500_000);
}

#[test]
fn a_damaged_trace_file_is_read_as_far_as_it_goes() {
    let scratch = long("");
    scratch.run(&format!("{EVERY_VISIT} ./long 20000"));
    let path = trace_file(&scratch);
    let whole = fs::read(&path).unwrap();
    fs::write(&path, &whole[..whole.len() / 2]).unwrap();
    let traced = Traced::read(&scratch, "long.rsinst");
    assert!((1000..20_000).contains(&traced.visits("step")));
    assert_eq!(traced.damage[0].cause, "it is truncated");
    fs::remove_file(&path).unwrap();
    assert!(
        Traced::read(&scratch, "long.rsinst").damage[0]
            .file
            .ends_with(".trace")
    );

    let mut random = 1u64;
    for _ in 0..60 {
        let mut bytes = whole.clone();
        for _ in 0..8 {
            random = random.wrapping_mul(6364136223846793005).wrapping_add(1);
            bytes[(random >> 40) as usize % 6000] = (random >> 32) as u8;
        }
        fs::write(&path, bytes).unwrap();
        assert!(Traced::read(&scratch, "long.rsinst").visits("step") <= 20_008);
    }
}

#[test]
fn endless_nesting_and_searching_are_damage() {
    let scratch = long("");
    scratch.run(&format!("{EVERY_VISIT} ./long 2000"));
    let path = trace_file(&scratch);
    let head = fs::read(&path).unwrap()[..12].to_vec();
    let (fork, end_of_unknown_node) = ([2, 9 << 3], [2, 1, 1]);
    for events in [
        fork.repeat(1_100_000),
        [fork.repeat(100_000), end_of_unknown_node.repeat(100_000)].concat(),
    ] {
        let length = (events.len() as u32).to_le_bytes();
        fs::write(&path, [&head[..], &length, &events].concat()).unwrap();
        let traced = Traced::read(&scratch, "long.rsinst");
        assert_eq!(traced.damage[0].cause, "it holds an impossible event");
    }
}
