//! What reports and messages call processes, threads and call paths.

use std::ops::RangeInclusive;

use rsinst_analysis::compare::{Failure, GateFailure};
use rsinst_analysis::{silent_hosts, units};
use rsinst_model::{Ending, PathId, Process, Profile};

/// A list of more items than this ends in a count of the rest.
const LONGEST_LIST: usize = 8;
/// Of a longer call path, the middle is left out.
const OUTER_CALLS: usize = 2;
const INNER_CALLS: usize = 5;

/// Replaces what a terminal would obey rather than show: control characters, and the marks that
/// reverse the direction of writing.
pub fn harmless(text: &str) -> String {
    let disarm = |c: char| match c {
        '\t' | '\n' | '\r' => ' ',
        '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => '?',
        _ if c.is_control() => '?',
        _ => c,
    };
    text.chars().map(disarm).collect()
}

/// Joins sorted numbers into ranges.
pub fn ranges(numbers: impl IntoIterator<Item = u32>) -> Vec<RangeInclusive<u32>> {
    let mut ranges: Vec<RangeInclusive<u32>> = Vec::new();
    for number in numbers {
        match ranges.last_mut() {
            Some(last) if number <= last.end().saturating_add(1) => *last = *last.start()..=number,
            _ => ranges.push(number..=number),
        }
    }
    ranges
}

/// `rank 3`, or `ranks 0-2, 5`.
pub fn numbered(noun: &str, ranges: &[RangeInclusive<u32>]) -> String {
    let size = |range: &RangeInclusive<u32>| u64::from(range.end() - range.start()) + 1;
    let (shown, rest) = ranges.split_at(ranges.len().min(LONGEST_LIST));
    let items = shown.iter().map(|range| match size(range) {
        1 => range.start().to_string(),
        _ => format!("{}-{}", range.start(), range.end()),
    });
    let list = items.collect::<Vec<_>>().join(", ");
    match (shown.iter().map(size).sum(), rest.iter().map(size).sum()) {
        (1_u64, _) => format!("{noun} {list}"),
        (_, 0_u64) => format!("{noun}s {list}"),
        (_, more) => format!("{noun}s {list} and {more} more"),
    }
}

/// `rank 3`, `process 4711`, or `child 4712 of rank 3`.
pub fn process_name(process: &Process) -> String {
    match (process.rank, process.is_child) {
        (Some(rank), false) => format!("rank {rank}"),
        (Some(rank), true) => format!("child {} of rank {rank}", process.pid),
        (None, true) => format!("child process {}", process.pid),
        (None, false) => format!("process {}", process.pid),
    }
}

/// A thread's number in its OpenMP team or, outside any, its place in the order of starting.
pub fn thread_number(process: &Process, index: usize) -> u32 {
    process.threads[index].omp_thread.unwrap_or(index as u32)
}

/// `rank 3`, `rank 3 thread 1`, `thread 1` or `process 4711`.
pub fn location_name(profile: &Profile, mut location: usize) -> String {
    for process in &profile.processes {
        if location >= process.threads.len() {
            location -= process.threads.len();
            continue;
        }
        let thread = format!("thread {}", thread_number(process, location));
        return match process.threads.len() {
            _ if profile.processes.len() == 1 && process.own_rank().is_none() => thread,
            1 => process_name(process),
            _ => format!("{} {thread}", process_name(process)),
        };
    }
    String::new()
}

/// Names processes that are in the profile's order: `ranks 0-3 and 2 other processes`.
pub fn process_list(processes: &[&Process]) -> String {
    let ranks = ranges(processes.iter().filter_map(|process| process.own_rank()));
    let others = processes.iter().filter(|p| p.own_rank().is_none());
    let others = match others.collect::<Vec<_>>()[..] {
        [] => return numbered("rank", &ranks),
        [only] => process_name(only),
        ref many if many.iter().all(|p| p.is_child) => format!("{} child processes", many.len()),
        ref many => format!("{} processes", many.len()),
    };
    match ranks.is_empty() {
        true => others,
        false => format!("{} and {others}", numbered("rank", &ranks)),
    }
}

/// `main > solve > MPI_Barrier`, with the middle of a long path left out.
pub fn call_path(profile: &Profile, path: PathId) -> String {
    let mut calls: Vec<_> = profile.tree.ancestry(path).collect();
    calls.reverse();
    let name = |&call: &PathId| profile.region_at(call).short_name.as_str();
    let names = |calls: &[PathId]| calls.iter().map(name).collect::<Vec<_>>().join(" > ");
    match calls.len().saturating_sub(OUTER_CALLS + INNER_CALLS) {
        ..=2 => names(&calls),
        hidden => format!(
            "{} > ({} more) > {}",
            names(&calls[..OUTER_CALLS]),
            units::count(hidden as u64),
            names(&calls[OUTER_CALLS + hidden..]),
        ),
    }
}

/// Why a run is incomplete, a clause for each cause; none if it is complete.
pub fn incompleteness(profile: &Profile) -> Vec<String> {
    let mut causes = Vec::new();
    for (ending, cause) in [
        (Ending::Running, "still running"),
        (
            Ending::Abnormal,
            "no normal end (a signal, a crash, _exit or exec)",
        ),
        (Ending::WithoutFinalize, "ended without MPI_Finalize"),
    ] {
        let processes = profile.processes.iter().filter(|p| p.ending == ending);
        let processes: Vec<_> = processes.collect();
        if !processes.is_empty() {
            causes.push(format!("{}: {cause}", process_list(&processes)));
        }
    }
    let silent = silent_hosts(profile);
    for (host, ranks) in silent.iter().take(LONGEST_LIST) {
        let ends = ranks.iter().map(|rank| rank.as_of.unwrap_or(rank.duration));
        causes.push(format!(
            "{}: host {host} fell silent while others went on; nothing after {} is known",
            process_list(ranks),
            units::seconds(ends.fold(0.0, f64::max)),
        ));
    }
    if let more @ 1.. = silent.len().saturating_sub(LONGEST_LIST) {
        let hosts = units::counted(more as u64, "more host");
        causes.push(format!("{hosts} fell silent; see `cut_off` with --json"));
    }
    let parents = profile.processes.iter();
    let parents = Vec::from_iter(parents.filter(|p| p.unmeasured_children > 0));
    if !parents.is_empty() {
        let children = parents.iter().map(|p| u64::from(p.unmeasured_children));
        let children = units::counted(children.sum(), "child process");
        let parents = process_list(&parents);
        causes.push(format!("{parents}: {children} could not write a profile"));
    }
    let missing = profile.missing_ranks();
    if !missing.is_empty() {
        let (ranks, launched) = (numbered("rank", &missing), profile.run.launched_ranks);
        let cause = match profile.is_running() {
            true => "not seen so far (still starting, or not measured)",
            false => "missing (not measured, or lost)",
        };
        causes.push(format!("{ranks} of {launched}: {cause}"));
    }
    let damaged = &profile.run.damaged;
    for damage in damaged.iter().take(LONGEST_LIST) {
        causes.push(format!("{} is left out: {}", damage.file, damage.cause));
    }
    if let more @ 1.. = damaged.len().saturating_sub(LONGEST_LIST) {
        causes.push(format!("{more} more files are damaged; --json lists all"));
    }
    causes
}

/// What a run did that failed.
pub fn failure(failure: Failure) -> String {
    match failure {
        Failure::Status(status) => format!("failed with exit status {status}"),
        Failure::NoNormalEnd => "had no normal end".into(),
    }
}

/// Why `rsinst diff --fail-above` fails.
pub fn gate_failure(failure: GateFailure) -> String {
    match failure {
        GateFailure::Failed(run, cause) => format!(
            "run {} of {} {}, which --fail-above counts as a failure. EXPERIMENT@N chooses other runs",
            run.number,
            run.experiment,
            self::failure(cause),
        ),
        GateFailure::Incomplete => "the later run is incomplete, so its time says nothing".into(),
        GateFailure::Untimed(run) => {
            let name = &run.experiment;
            format!("{name} records no time, so there is nothing to compare")
        }
        GateFailure::Slower { growth, limit } => {
            let [growth, limit] = [growth, limit].map(units::percent);
            format!("the wall time grew by {growth}, and at most {limit} is allowed")
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lists_of_ranks_stay_short() {
        let list = |ranks: &[u32]| numbered("rank", &ranges(ranks.iter().copied()));
        assert_eq!(list(&[3, 3]), "rank 3");
        assert_eq!(list(&[0, 1, 2, 5]), "ranks 0-2, 5");
        let even: Vec<_> = (0..100).step_by(2).collect();
        assert_eq!(list(&even), "ranks 0, 2, 4, 6, 8, 10, 12, 14 and 42 more");
    }
}
