//! TAU's profiles, as ParaProf and pprof of TAU read them: a text file for each thread.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::Path;

use foldhash::HashMap;
use rsinst_model::{Location, PathId, Profile};

use super::{check_frames, frames, label};
use crate::labels::{ProcessNumbers, one_line};

/// What TAU calls the root of all call paths.
const APPLICATION: &str = ".TAU application";

/// With pandas 3, Hatchet fails if one thread lacks a call path of another. So every thread lists them
/// all, unless that makes more frames than this.
const MOST_FRAMES_TO_FILL: u64 = 10_000_000;

/// The figures of a function or call path; times are in seconds.
#[derive(Clone, Copy, Default)]
struct Timer {
    calls: u64,
    child_calls: u64,
    exclusive: f64,
    inclusive: f64,
}

impl Timer {
    fn add(&mut self, other: &Self) {
        self.calls = self.calls.saturating_add(other.calls);
        self.child_calls = self.child_calls.saturating_add(other.child_calls);
        self.exclusive += other.exclusive;
        self.inclusive += other.inclusive;
    }
}

/// TAU knows a function only by its name, so regions of one name are one function.
struct Functions {
    /// Name and group.
    list: Vec<(String, &'static str)>,
    /// For each call path, its function.
    of_path: Vec<usize>,
    /// For each call path, the first that reads the same.
    canonical: Vec<PathId>,
    /// For each call path, whether its function is not already open above it.
    outermost: Vec<bool>,
    /// The function in which all call paths start, and nowhere else. Hatchet needs one, so it is
    /// made up if the program has none.
    root: usize,
    /// Whether a thread also lists the call paths that it never took.
    lists_all: bool,
}

/// Leaves out what would end a name or split it into a call path.
fn quotable(name: &str) -> String {
    name.replace('"', "'").replace("=>", "= >")
}

impl Functions {
    fn of(profile: &Profile) -> Self {
        let (mut list, mut positions) = (Vec::new(), HashMap::default());
        let of_region = profile.regions.iter().map(|region| {
            *positions
                .entry(quotable(&label(region)))
                .or_insert_with_key(|name| {
                    list.push((name.clone(), region.traits().tau_group));
                    list.len() - 1
                })
        });
        let of_region: Vec<_> = of_region.collect();
        let paths = profile.tree.iter();
        let of_path: Vec<_> = paths
            .map(|(_, path)| of_region[path.region.index()])
            .collect();

        let mut canonical = vec![PathId::new(0); of_path.len()];
        let mut outermost = vec![false; of_path.len()];
        let (mut open, mut times_open) = (Vec::<usize>::new(), vec![0_u32; list.len()]);
        let mut firsts = HashMap::default();
        for (path, depth) in profile.tree.children().preorder() {
            let function = of_path[path.index()];
            let parent = profile.tree[path]
                .parent
                .map(|parent| canonical[parent.index()]);
            canonical[path.index()] = *firsts.entry((parent, function)).or_insert(path);
            open.drain(depth..).for_each(|left| times_open[left] -= 1);
            outermost[path.index()] = times_open[function] == 0;
            times_open[function] += 1;
            open.push(function);
        }
        let is_root = |function: &usize| {
            let mut paths = profile.tree.iter();
            paths.all(|(id, path)| path.parent.is_none() == (of_path[id.index()] == *function))
        };
        let root = of_path.first().copied().filter(is_root).unwrap_or_else(|| {
            list.push((APPLICATION.into(), "TAU_DEFAULT"));
            list.len() - 1
        });
        let threads = profile.locations().count() as u64;
        let all_frames = frames(profile, 0..of_path.len()).saturating_mul(threads);
        Self {
            lists_all: all_frames <= MOST_FRAMES_TO_FILL,
            list,
            of_path,
            canonical,
            outermost,
            root,
        }
    }
}

/// Writes the files `profile.PROCESS.0.THREAD` into an existing folder.
pub fn write(profile: &Profile, folder: &Path) -> io::Result<()> {
    let cells = profile.locations().flat_map(|location| &location.cells);
    check_frames(profile, cells.map(|cell| cell.path.index()))?;
    let functions = Functions::of(profile);
    let mut numbers = ProcessNumbers::of(profile.processes.iter());
    for process in &profile.processes {
        let node = numbers.next(process);
        for (index, thread) in process.threads.iter().enumerate() {
            let file = File::create(folder.join(format!("profile.{node}.0.{index}")))?;
            let mut out = BufWriter::new(file);
            write_timers(profile, &functions, thread, &mut out)?;
            write_events(profile, thread, &mut out)?;
            out.flush()?;
        }
    }
    Ok(())
}

/// The call paths that a thread took, and their callers.
fn path_timers(
    profile: &Profile,
    functions: &Functions,
    thread: &Location,
) -> Vec<(PathId, Timer)> {
    let mut pending = BTreeMap::<PathId, Timer>::new();
    if functions.lists_all {
        pending.extend(
            profile
                .tree
                .iter()
                .map(|(path, _)| (path, Timer::default())),
        );
    }
    for cell in &thread.cells {
        pending.entry(cell.path).or_default().add(&Timer {
            calls: cell.visits,
            child_calls: 0,
            exclusive: cell.time,
            inclusive: cell.time,
        });
    }
    let mut timers = BTreeMap::<PathId, Timer>::new();
    while let Some((path, timer)) = pending.pop_last() {
        if let Some(parent) = profile.tree[path].parent {
            pending.entry(parent).or_default().add(&Timer {
                child_calls: timer.calls,
                inclusive: timer.inclusive,
                ..Timer::default()
            });
        }
        timers
            .entry(functions.canonical[path.index()])
            .or_default()
            .add(&timer);
    }
    timers.into_iter().collect()
}

fn write_timers(
    profile: &Profile,
    functions: &Functions,
    thread: &Location,
    out: &mut impl Write,
) -> io::Result<()> {
    let mut paths = path_timers(profile, functions, thread);
    let mut flat = BTreeMap::<usize, Timer>::new();
    for &(path, mut timer) in &paths {
        if !functions.outermost[path.index()] {
            timer.inclusive = 0.0;
        }
        flat.entry(functions.of_path[path.index()])
            .or_default()
            .add(&timer);
    }
    // A root's call path would read like its function.
    paths.retain(|&(path, _)| functions.of_path[path.index()] != functions.root);
    let mut root = flat.remove(&functions.root).unwrap_or_default();
    let is_top = |(path, _): &&(PathId, Timer)| profile.tree[*path].parent.is_none();
    for (_, top) in paths.iter().filter(is_top) {
        root.child_calls = root.child_calls.saturating_add(top.calls);
        root.inclusive += top.inclusive;
    }

    writeln!(
        out,
        "{} templated_functions_MULTI_TIME",
        1 + flat.len() + paths.len()
    )?;
    writeln!(
        out,
        "# Name Calls Subrs Excl Incl ProfileCalls # <metadata><attribute>\
         <name>Metric Name</name><value>TIME</value></attribute></metadata>"
    )?;
    // Hatchet takes the first line for the root, and reads only whole numbers there.
    let (root_name, group) = &functions.list[functions.root];
    write_timer(root_name, &root, group, 0, out)?;
    for (&function, timer) in &flat {
        let (name, group) = &functions.list[function];
        write_timer(name, timer, group, 6, out)?;
    }
    for (path, timer) in &paths {
        let function = |path: PathId| &functions.list[functions.of_path[path.index()]];
        let mut names =
            Vec::from_iter(profile.tree.ancestry(*path).map(|p| function(p).0.as_str()));
        if names.last() != Some(&root_name.as_str()) {
            names.push(root_name);
        }
        names.reverse();
        let group = format!("TAU_CALLPATH|{}", function(*path).1);
        write_timer(&names.join(" => "), timer, &group, 6, out)?;
    }
    writeln!(out, "0 aggregates")
}

fn write_timer(
    name: &str,
    timer: &Timer,
    group: &str,
    decimals: usize,
    out: &mut impl Write,
) -> io::Result<()> {
    let (calls, child_calls) = (timer.calls, timer.child_calls);
    let [exclusive, inclusive] = [timer.exclusive, timer.inclusive].map(|seconds| seconds * 1e6);
    writeln!(
        out,
        "\"{name}\" {calls} {child_calls} {exclusive:.decimals$} {inclusive:.decimals$} 0 GROUP=\"{group}\""
    )
}

/// The metrics whose single values are known. Their spread is not, so it is written as none.
fn write_events(profile: &Profile, thread: &Location, out: &mut impl Write) -> io::Result<()> {
    let events = Vec::from_iter(thread.statistics.iter().filter(|event| event.count > 0));
    writeln!(out, "{} userevents", events.len())?;
    if !events.is_empty() {
        writeln!(out, "# eventname numevents max min mean sumsqr")?;
    }
    for event in events {
        let name = quotable(&one_line(&profile.metrics[event.metric.index()].name));
        let (count, mean) = (event.count, event.sum / event.count as f64);
        let squares = mean * event.sum;
        writeln!(
            out,
            "\"{name}\" {count} {} {} {mean} {squares}",
            event.max, event.min
        )?;
    }
    Ok(())
}
