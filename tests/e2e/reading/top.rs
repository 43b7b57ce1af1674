//! `rsinst top` and `rsinst report` on a job that still runs.

use std::io::{Read, Write};
use std::process::{Child, Stdio};
use std::thread::sleep;
use std::time::Duration;

use super::assert_line;
use crate::support::{Scratch, text};

/// A job that is let go when the test ends, however it does.
struct Job<'a>(&'a Scratch, Child);

impl Drop for Job<'_> {
    fn drop(&mut self) {
        self.0.write("go", "");
        let _ = self.1.wait();
    }
}

fn start(scratch: &Scratch) -> Job<'_> {
    scratch
        .copy("tests/programs/report/stuck.c")
        .run("rsinst mpicc stuck.c -o stuck");
    let launch = scratch
        .command("mpirun")
        .args(["-n", "2", "./stuck"])
        .spawn();
    let job = Job(scratch, launch.unwrap());
    let is_stuck = |_| {
        sleep(Duration::from_millis(100));
        let screen = text(&scratch.attempt("rsinst report").stdout);
        screen.contains("solve > MPI_Barrier") && screen.contains("main > dawdle")
    };
    assert!((0..1000).any(is_stuck), "the job never got there");
    job
}

/// What the full-screen view draws until it shows `awaited`, and on leaving after the key `q`.
fn watch_until(scratch: &Scratch, awaited: &str) -> String {
    let line = "stty rows 40 cols 110; rsinst top --interval 0.2";
    let mut command = scratch.command("timeout");
    command
        .args(["100", "script", "-qec", line, "/dev/null"])
        .env("TERM", "xterm");
    let mut top = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let (mut keys, mut screen) = (top.stdin.take().unwrap(), top.stdout.take().unwrap());
    let (mut drawn, mut piece) = (Vec::new(), [0; 4096]);
    while !text(&drawn).contains(awaited) {
        let length = screen.read(&mut piece).unwrap();
        assert!(length > 0, "no `{awaited}` in {:?}", text(&drawn));
        drawn.extend(&piece[..length]);
    }
    keys.write_all(b"q").unwrap();
    screen.read_to_end(&mut drawn).unwrap();
    assert!(top.wait().unwrap().success());
    text(&drawn)
}

#[test]
fn a_running_job_shows_where_it_stands_and_what_is_hot_now() {
    let scratch = Scratch::new();
    let job = start(&scratch);

    let snapshot = scratch.run("rsinst top --interval 0.5");
    assert_line(&snapshot, "ranks 0-1: still running");
    assert_line(&snapshot, "rank 0 in main > solve > MPI_Barrier for");
    assert_line(&snapshot, "rank 1 in main > dawdle");
    let (_, recent) = snapshot.split_once("In the last").unwrap();
    assert!(
        recent.contains("MPI_Barrier") && recent.contains("nap"),
        "{snapshot}"
    );
    assert!(
        !recent.contains("warm_up") && !snapshot.contains('\x1b'),
        "{snapshot}"
    );

    let report = scratch.report();
    assert_eq!(report.0["complete"], false);
    assert!(report.sum("MPI_Barrier", "time_inclusive") >= 0.5);

    // Only a second reading brings "the last" seconds.
    let drawn = watch_until(&scratch, "last");
    assert!(drawn.contains("MPI_Barrier"), "{drawn:?}");
    assert!(
        drawn.contains("\x1b[?1049l"),
        "the screen was not restored: {drawn:?}"
    );

    drop(job);
    assert_line(&scratch.run("rsinst top"), "This run has ended");
    assert_eq!(scratch.report().0["complete"], true);
}
