//! Makes the properties.

use std::fmt::Display;

use rsinst_model::trace::Definitions;
use rsinst_model::{Bound, Damage, Ending, Location, PathId, Process, Profile, Record, Region};

use super::PREFIX;

/// So many rows of a table fit into one string.
const ROWS_PER_VALUE: usize = 1000;

/// The properties of one definition.
#[derive(Default)]
pub struct Properties(Vec<(&'static str, String)>);

impl Properties {
    /// Names and values.
    pub fn iter(&self) -> impl Iterator<Item = (String, &str)> {
        let keys = self.0.chunk_by(|a, b| a.0 == b.0);
        keys.flat_map(|values| values.iter().enumerate())
            .map(|(number, (key, value))| (format!("{PREFIX}{key}::{number}"), &**value))
    }

    fn add(&mut self, key: &'static str, values: impl IntoIterator<Item = impl Display>) {
        self.0
            .extend(values.into_iter().map(|value| (key, value.to_string())));
    }

    /// Leaves out a value that is the default of its type.
    fn set<T: Display + Default + PartialEq>(&mut self, key: &'static str, value: &T) {
        self.add(key, (*value != T::default()).then_some(value));
    }

    /// Even an empty table is stored.
    fn table(&mut self, key: &'static str, rows: impl Iterator<Item = String>) {
        let rows = Vec::from_iter(rows);
        self.add(key, rows.chunks(ROWS_PER_VALUE).map(|rows| rows.join("\n")));
        self.add(key, rows.is_empty().then_some(""));
    }
}

fn or_dash(number: Option<impl Display>) -> String {
    number.map_or("-".into(), |number| number.to_string())
}

/// The region's record, then its fidelity.
pub fn describe_region(region: &Region) -> String {
    let Region {
        kind,
        role,
        short_name,
        name,
        file,
        line,
        end_line,
        fidelity,
        ..
    } = region.clone();
    let record = Record {
        kind,
        role,
        short_name,
        name,
        file,
        line,
        end_line,
        omitted: String::new(),
    };
    record.encode() + fidelity.name()
}

/// `damage` is what reading the trace has met.
pub fn of_run(profile: &Profile, definitions: &Definitions, damage: &[Damage]) -> Properties {
    let (run, mut all) = (&profile.run, Properties::default());
    all.add("export", [1]);
    all.add("launched_ranks", [run.launched_ranks]);
    all.set("clock", &run.clock);
    all.set("mpi_library", &run.mpi_library);
    all.add("warning", &run.warnings);
    all.add("note", &definitions.notes);
    let joined = definitions
        .communicators
        .iter()
        .enumerate()
        .filter(|(_, both)| !both.others.is_empty());
    all.table(
        "first_groups",
        joined.map(|(id, both)| format!("{id} {}", both.members.len())),
    );
    all.add("setting", &run.settings);
    all.add(
        "build",
        run.builds
            .iter()
            .map(|b| format!("{}\t{}\t{}", b.step, b.compiler, b.flags)),
    );
    all.add(
        "damaged",
        run.damaged
            .iter()
            .chain(damage)
            .map(|d| format!("{}\t{}", d.file, d.cause)),
    );
    let lines = profile.lines.iter();
    all.add(
        "line",
        lines.map(|l| {
            format!(
                "{} {} {:e} {} {}",
                l.line,
                l.region.index(),
                l.time,
                l.hits,
                l.file
            )
        }),
    );
    let in_libraries = profile.lines.iter().enumerate();
    let in_libraries = in_libraries.filter(|(_, l)| l.library_time > 0.0 || l.is_repeated);
    all.add(
        "library_line",
        in_libraries.map(|(at, l)| format!("{at} {:e} {}", l.library_time, l.is_repeated)),
    );
    let in_kernel = profile.lines.iter().enumerate();
    let in_kernel = in_kernel.filter(|(_, l)| l.kernel_time > 0.0);
    all.add(
        "kernel_line",
        in_kernel.map(|(at, l)| format!("{at} {:e}", l.kernel_time)),
    );
    let calls = profile.calls.iter();
    all.add(
        "call",
        calls.map(|(at, c)| format!("{} {} {} {}", at.index(), c.caller.index(), c.line, c.file)),
    );
    if !profile.bounds.is_empty() {
        let bounds = profile.bounds.iter();
        all.table(
            "upper_bounds",
            bounds.map(|(path, &bound)| format!("{} {}", path.index(), bound == Bound::Upper)),
        );
    }
    all.add("binary", &run.binaries);
    all.set("misses_mpi", &run.misses_mpi);
    if let Some(paths) = &profile.sampled_paths {
        all.table(
            "sampled_paths",
            paths.iter().map(|path| path.index().to_string()),
        );
    }
    all
}

pub fn of_missing_rank() -> Properties {
    Properties(vec![("missing", true.to_string())])
}

/// `place` is its position in the profile. Its traffic is stored unless the events tell it.
pub fn of_process(process: &Process, place: usize, is_told_by_events: bool) -> Properties {
    let mut all = Properties::default();
    all.add("place", [place]);
    all.add("rank", process.rank);
    all.set("child", &process.is_child);
    all.set("pid", &process.pid);
    all.set("program", &process.program);
    all.add("word", &process.command);
    all.set("directory", &process.directory);
    all.set("start_time", &process.start_time);
    all.add("duration", [process.duration]);
    all.add(
        "ending",
        (process.ending != Ending::Normal).then_some(process.ending.name()),
    );
    all.add("sampling", process.sampling);
    all.set("out_of_space", &process.out_of_space);
    all.set("dropped_visits", &process.dropped_visits);
    all.add("as_of", process.as_of);
    all.set("cut_off", &process.is_cut_off);
    all.add("exit_status", process.exit_status);
    all.set("unmeasured_children", &process.unmeasured_children);
    if !is_told_by_events {
        let rows = process.traffic.iter();
        all.table(
            "traffic",
            rows.map(|row| format!("{} {} {}", or_dash(row.to), row.messages, row.bytes)),
        );
    }
    all
}

/// Its figures are stored unless the events tell them: a trace leaves out hot, short regions, and
/// has no event for most metrics.
pub fn of_thread(thread: &Location, is_told_by_events: bool) -> Properties {
    let mut all = Properties::default();
    all.add("omp_thread", thread.omp_thread);
    all.add("master", thread.master);
    all.set("cpus", &thread.cpus);
    all.set("overhead", &thread.overhead);
    if !is_told_by_events {
        let (cells, values) = (thread.cells.iter(), thread.values.iter());
        all.table(
            "cells",
            cells.map(|c| {
                format!(
                    "{} {} {:e} {:e} {:e}",
                    c.path.index(),
                    c.visits,
                    c.time,
                    c.min,
                    c.max
                )
            }),
        );
        all.table(
            "values",
            values.map(|v| {
                format!(
                    "{} {} {:e}",
                    or_dash(v.path.map(PathId::index)),
                    v.metric.index(),
                    v.amount
                )
            }),
        );
    }
    if !thread.statistics.is_empty() {
        let rows = thread.statistics.iter();
        all.table(
            "statistics",
            rows.map(|s| {
                format!(
                    "{} {} {:e} {:e} {:e}",
                    s.metric.index(),
                    s.count,
                    s.sum,
                    s.min,
                    s.max
                )
            }),
        );
    }
    all
}

/// `thread` is the one of its process that heard of the lane's work.
pub fn of_lane(thread: usize, queue: u32) -> Properties {
    Properties(vec![
        ("thread", thread.to_string()),
        ("queue", queue.to_string()),
    ])
}
