//! Score-P's and Scalasca's reports, square's flags, scoring, checks and exports.

mod exports;
mod public_reports;
mod scoring;
mod square;

use std::fs::File;
use std::io::BufWriter;

use rsinst_model::{Cell, Location, Metric, MetricId, Process, Profile, Region, RegionId, Value};

use crate::support::{Scratch, repository, text};

const AWKWARD_NAME: &str = "=f<a&b>(char*; \"x\" => \u{1b}[31m) 7";

/// Name, kind, role, the parent's row, visits, the master's time and the worker's.
type Row = (
    &'static str,
    &'static str,
    &'static str,
    Option<usize>,
    u64,
    f64,
    f64,
);

#[rustfmt::skip]
const PATHS: [Row; 7] = [
    ("main", "function", "function", None, 1, 1.0, 0.0),
    ("tiny", "function", "function", Some(0), 1_000_000, 0.5, 0.0),
    ("MPI_Send", "mpi", "point2point", Some(0), 10, 2.0, 0.0),
    ("MPI_Allreduce", "mpi", "all2all", Some(0), 5, 0.25, 0.0),
    ("omp parallel", "omp", "parallel", Some(0), 2, 4.0, 3.0),
    (AWKWARD_NAME, "function", "function", Some(4), 3, 8.0, 6.0),
    ("at_exit", "function", "function", None, 1, 0.25, 0.0),
];

/// The measured time of [`hybrid`] at scale 1, its idle time, and its visits.
const TIME: f64 = 2.0 * (16.0 + 9.0);
const IDLE: f64 = 2.0 * (4.0 + 3.0);
const VISITS: f64 = 2.0 * (1_000_022.0 + 5.0);

/// Two ranks with a master and a worker each, and 100 of a metric in each `MPI_Send`.
fn hybrid(scale: f64, metric: &str) -> Profile {
    let mut profile = Profile::default();
    let mut threads = vec![Location::default(); 2];
    (threads[1].master, threads[1].omp_thread) = (Some(0), Some(1));
    let mut paths = Vec::new();
    for (row, (name, kind, role, parent, visits, master, worker)) in PATHS.into_iter().enumerate() {
        profile.regions.push(Region {
            name: name.into(),
            kind: kind.into(),
            role: role.into(),
            file: if kind == "mpi" { "" } else { "/src/a.c" }.into(),
            line: if kind == "mpi" { 0 } else { 10 + row as u32 },
            ..Region::default()
        });
        paths.push(
            profile
                .tree
                .child(parent.map(|row| paths[row]), RegionId::new(row)),
        );
        for (thread, time) in threads
            .iter_mut()
            .zip([master, worker])
            .filter(|pair| pair.1 > 0.0)
        {
            thread
                .cells
                .extend([Cell::new(paths[row], visits, time * scale)]);
        }
    }
    profile.metrics.push(Metric {
        name: metric.into(),
        unit: "bytes".into(),
        integral: true,
        ..Metric::default()
    });
    threads[0].values.push(Value {
        path: Some(paths[2]),
        metric: MetricId::new(0),
        amount: 100.0,
    });
    profile.processes.extend((0..2).map(|rank| Process {
        rank: Some(rank),
        host: format!("host{rank}"),
        threads: threads.clone(),
        ..Process::default()
    }));
    profile
}

fn store(scratch: &Scratch, name: &str, profile: &Profile) {
    let mut file = BufWriter::new(File::create(scratch.write(name, "").path(name)).unwrap());
    rsinst_formats::cube::write(profile, &profile.series(), &mut file).unwrap();
}

/// A scratch folder with the Score-P experiment `run`.
fn experiment() -> Scratch {
    let scratch = Scratch::new();
    store(&scratch, "run/profile.cubex", &hybrid(1.0, "bytes_sent"));
    scratch
}

/// What one of the scripts in `tests/readers` finds in a file.
fn read_with(script: &str, scratch: &Scratch, file: &str) -> serde_json::Value {
    let (python, readers) = (
        repository("target/venv/bin/python"),
        repository("tests/readers"),
    );
    let line = format!(
        "'{}' '{}/{script}' {file}",
        python.display(),
        readers.display()
    );
    serde_json::from_str(&scratch.run(&line)).unwrap()
}

/// The message of a command that must fail.
#[track_caller]
fn refusal(scratch: &Scratch, line: &str) -> String {
    let output = scratch.attempt(line);
    assert_eq!(output.status.code(), Some(1), "{line}");
    text(&output.stderr)
}

#[track_caller]
fn assert_close(actual: &serde_json::Value, expected: f64) {
    let actual = actual.as_f64().unwrap();
    let tolerance = 1e-9 * expected.abs() + 1e-15;
    assert!(
        (actual - expected).abs() <= tolerance,
        "{actual} is not {expected}"
    );
}
