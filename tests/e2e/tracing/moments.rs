//! A process may be killed between any two instructions, so each state of its files must open whole.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::Stdio;

use rsinst_model::trace::EventKind;

use super::Traced;
use crate::support::Scratch;

/// Copies a process's files to `killed`, and marks them as its keeper would after a kill.
fn copy_as_killed(scratch: &Scratch, profile: &Path) {
    for file in [profile.into(), profile.with_extension("trace")] {
        if let Ok(bytes) = fs::read(&file) {
            scratch.write(Path::new("killed").join(file.file_name().unwrap()), bytes);
        }
    }
    let copy = scratch.path("killed").join(profile.file_name().unwrap());
    let mut bytes = fs::read(&copy).unwrap();
    // An image with a checksum has ended already.
    if bytes[112..120] == [0; 8] {
        bytes[24] = 2;
        fs::write(copy, bytes).unwrap();
    }
}

#[test]
fn a_kill_between_any_two_instructions_leaves_a_whole_profile_and_trace() {
    let scratch = Scratch::new();
    scratch.copy("tests/programs/faults/stepper.c");
    scratch.copy("tests/programs/faults/stepped.c");
    scratch.run("gcc -O2 stepper.c -o stepper");
    scratch.run("rsinst -user -otf -functions=all gcc -O2 -fopenmp stepped.c -o app");
    let mut stepper = scratch.command(scratch.path("stepper"));
    stepper.args(["app.rsinst/*/*.profile", "./app"]);
    let piped = stepper.stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut stepper = piped.spawn().unwrap();

    let (mut visits, mut entries) = (0, 0);
    let mut sizes = Vec::new();
    for line in BufReader::new(stepper.stdout.take().unwrap()).lines() {
        let profile = scratch.path(line.unwrap());
        copy_as_killed(&scratch, &profile);
        let traced = Traced::read(&scratch, "killed");
        assert_eq!(traced.profile.run.damaged, []);
        assert_eq!(traced.damage, []);

        let before = (visits, entries);
        let cells = traced.profile.processes[0].threads[0].cells.to_vec();
        visits = cells.iter().map(|cell| cell.visits).sum();
        let is_entry = |kind: &EventKind| matches!(kind, EventKind::Enter(_));
        entries = traced.kinds().filter(is_entry).count() as u64;
        assert!(visits >= before.0 && entries >= before.1);
        assert!(visits.abs_diff(entries) <= 1, "{visits} and {entries}");

        let size = |path: &Path| fs::metadata(path).map_or(0, |facts| facts.len());
        sizes.push([size(&profile), size(&profile.with_extension("trace"))]);
        writeln!(stepper.stdin.as_ref().unwrap()).unwrap();
    }
    assert!(stepper.wait().unwrap().success());
    assert_eq!(Traced::read(&scratch, "killed").visits("leaf"), 304);
    let (first, last) = (sizes[0], sizes[sizes.len() - 1]);
    assert!(first[0] < last[0] && first[1] < last[1], "no growth");
}
