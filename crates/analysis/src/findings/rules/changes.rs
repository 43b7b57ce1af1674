//! What changes as the run goes on: visits that get longer, a single long one, and memory that grows.

use std::collections::BTreeMap;

use rsinst_model::StandardMetric::{Comp, PageFaultTime};
use rsinst_model::files::is_programs_own;
use rsinst_model::history::Track;
use rsinst_model::{Fidelity, PathId, Process};

use super::samples::may_sleep;
use crate::findings::finding::{Evidence, Finding, Place, Trend};
use crate::findings::search::Search;
use crate::intervals::{Figures, Intervals};
use crate::{heaviest, ratio, sum};

/// A trend needs visits in this many intervals,
const FEWEST_INTERVALS: usize = 5;
/// and a habit this many visits on a thread.
const FEWEST_VISITS: u64 = 10;
/// Late visits are slower from this multiple of the early ones on,
const SLOWER: f64 = 1.5;
/// and began to be so where they passed this one.
const ONSET: f64 = 1.25;
/// Other work on the same core can halve its speed for a moment. So within this many seconds,
const MOMENT: f64 = 2.0;
/// they must also take this multiple of the quickest.
const SLOWER_IN_A_MOMENT: f64 = 2.5;
/// A spike lasts this many usual visits,
const SPIKE: f64 = 10.0;
/// this many seconds, which is more than a busy machine usually takes away at once,
const SHORTEST_SPIKE: f64 = 0.1;
/// and this share of its call path's time. With less, there may be many like it.
const SPIKE_SHARE: f64 = 0.2;
/// Memory grows if it gains this many bytes,
const LEAST_GROWTH: f64 = 32.0 * 1024.0 * 1024.0;
/// and this share of what it was.
const GROWTH_SHARE: f64 = 0.2;
/// In a shorter life, in intervals, it is still being set up.
const SHORTEST_LIFE: usize = 12;

pub fn search(search: &mut Search) {
    spikes(search);
    if let Some(intervals) = Intervals::of(search.summary) {
        slowing_down(search, &intervals);
        memory_growth(search, &intervals);
    }
}

fn slowing_down(search: &mut Search, intervals: &Intervals) {
    let paths = intervals.paths.iter();
    let work = paths.filter(|&(&path, _)| search.is_in(path, &[Comp]));
    // A stopped region has all its time, from samples, but ever fewer of its visits.
    let work = work.filter(|&(&path, _)| search.region(path).fidelity != Fidelity::Stopped);
    let slower = work.filter_map(|(&path, track)| Some((path, slowing(intervals, track)?)));
    // A machine that gets more crowded slows everything down, but only on the wall clock.
    let off = sum(intervals.overall.iter().map(|it| it.off_processor));
    let queued = ratio(search.summary.profile.queued(), off).min(1.0);
    let without_queueing = |path| {
        let mut track = intervals.paths[&path].clone();
        for (time, all) in track.time.iter_mut().zip(&intervals.overall) {
            *time *= 1.0 - queued * ratio(all.off_processor, all.shares.measured()).min(1.0);
        }
        track
    };
    let slower = slower.filter(|&(path, _)| {
        queued == 0.0 || slowing(intervals, &without_queueing(path)).is_some()
    });
    if let Some((path, (loss, trend))) = heaviest(slower, |(_, (loss, _))| loss) {
        search.report(loss, path, Evidence::Trend(trend));
    }
}

/// Compares the thirds of a call path's intervals. All of the last must be slow, so that one long
/// visit makes no trend. Also returns the time lost.
fn slowing(intervals: &Intervals, track: &Track<f64>) -> Option<(f64, Trend)> {
    let used = Vec::from_iter((0..track.time.len()).filter(|&at| track.visits[at] >= 1.0));
    let visits = |part: &[usize]| sum(part.iter().map(|&at| track.visits[at]));
    if used.len() < FEWEST_INTERVALS || visits(&used) < FEWEST_VISITS as f64 {
        return None;
    }
    let each = |at: usize| track.time[at] / track.visits[at];
    let sorted = |part: &[usize]| {
        let mut lengths = Vec::from_iter(part.iter().map(|&at| each(at)));
        lengths.sort_by(f64::total_cmp);
        lengths
    };
    let median = |part: &[usize]| sorted(part)[(part.len() - 1) / 2];
    let third = (used.len() + 1) / 3;
    let (early, later) = used.split_at(third);
    let (middle, late) = later.split_at(later.len() - third);
    // The first interval may have a whole visit, and only a sliver of its time.
    let (before, after) = (sorted(early)[third / 2], median(late));
    let is_brief = used.len() as f64 * intervals.length < MOMENT;
    let may_be_machine = is_brief && after < SLOWER_IN_A_MOMENT * sorted(early)[0];
    // A long run may have a quick interval by chance.
    if sorted(late)[third / 4] < SLOWER * before || may_be_machine {
        return None;
    }
    let loss = [middle, late].map(|part| {
        let usual = median(part);
        let excess = |&at: &usize| track.visits[at] * (each(at).min(usual) - before).max(0.0);
        sum(part.iter().map(excess))
    });
    let onset = used.iter().rposition(|&at| each(at) < ONSET * before);
    let onset = onset.map_or(0, |at| at + 1).min(used.len() - third);
    let trend = Trend::SlowingDown {
        since: intervals.start_of(used[onset]),
        before,
        after,
    };
    Some((sum(loss), trend))
}

/// Visits of one call path that stand out, on one or more threads.
#[derive(Clone, Copy)]
struct Spike {
    excess: f64,
    /// Of the longest.
    at: f64,
    time: f64,
    usual: f64,
    process: usize,
}

fn spikes(search: &mut Search) {
    let profile = search.summary.profile;
    let mut displaced = vec![0.0; search.summary.paths.len()];
    for spot in profile.code.spots.iter().filter(|it| !may_sleep(it)) {
        displaced[spot.path.index()] += spot.usage.off;
    }
    profile.tree.accumulate(&mut displaced);
    let mut found = BTreeMap::<PathId, Spike>::new();
    for (index, process) in profile.processes.iter().enumerate() {
        for (path, spike) in spikes_of(search, process, index, &displaced) {
            let known = found.entry(path).or_insert(Spike {
                excess: 0.0,
                ..spike
            });
            let longest = if spike.time > known.time {
                spike
            } else {
                *known
            };
            let excess = known.excess + spike.excess;
            *known = Spike { excess, ..longest };
        }
    }
    if let Some((&path, spike)) = heaviest(&found, |(_, spike)| spike.excess) {
        let trend = Trend::Spike {
            at: spike.at,
            time: spike.time,
            usual: spike.usual,
            process: spike.process,
        };
        search.report(spike.excess, path, Evidence::Trend(trend));
    }
}

/// A visit that a callee's explains is that callee's spike, and none at all if the callee waits.
/// `displaced` is the time for which each call path and its callees had lost their processor.
fn spikes_of(
    search: &Search,
    process: &Process,
    index: usize,
    displaced: &[f64],
) -> Vec<(PathId, Spike)> {
    let tree = &search.summary.profile.tree;
    let queued = process.resources.placement.queued.unwrap_or(0.0);
    let start = process
        .resources
        .history
        .as_ref()
        .map_or(0.0, |it| it.start);
    let mut by_thread = BTreeMap::<usize, Vec<_>>::new();
    let visits = process.resources.long_visits.iter();
    for visit in visits.filter(|visit| visit.time >= SHORTEST_SPIKE) {
        let own = by_thread.entry(visit.call_site.thread).or_default();
        own.push(visit);
    }
    let mut spikes = Vec::new();
    for (thread, visits) in by_thread {
        let thread = &process.threads[thread];
        // For each call path: the time with callees, and the longest visit of any of those.
        let mut below = BTreeMap::<PathId, (f64, f64)>::new();
        for cell in thread.cells.to_vec().iter().rev() {
            let own = below.entry(cell.path).or_default();
            own.0 += cell.time;
            let (time, longest) = *own;
            if let Some(parent) = tree[cell.path].parent {
                let above = below.entry(parent).or_default();
                *above = (above.0 + time, above.1.max(longest).max(cell.max));
            }
        }
        for visit in visits {
            let path = visit.call_site.path;
            let Some(cell) = thread.cell(path).filter(|it| it.visits >= FEWEST_VISITS) else {
                continue;
            };
            let (total, longest_callee) = below[&path];
            let usual = (total - visit.time).max(0.0) / (cell.visits - 1) as f64;
            // What other programs have taken may all lie in this visit.
            let own = visit.time - queued.min(displaced[path.index()]);
            let stands_out =
                own >= SHORTEST_SPIKE.max(SPIKE * usual) && visit.time >= SPIKE_SHARE * total;
            // A callee that is seldom called, such as a checkpoint, has no spike of its own.
            let is_explained = longest_callee >= visit.time / 2.0 && {
                let cells = thread.cells.iter().filter(|it| it.max >= visit.time / 2.0);
                let mut callees =
                    cells.filter(|it| tree.ancestry(it.path).skip(1).any(|p| p == path));
                callees.any(|it| it.visits >= FEWEST_VISITS || !search.is_in(it.path, &[Comp]))
            };
            if stands_out && !is_explained && search.is_in(path, &[Comp]) {
                let spike = Spike {
                    excess: own - usual,
                    at: start + visit.start,
                    time: visit.time,
                    usual,
                    process: index,
                };
                spikes.push((path, spike));
            }
        }
    }
    spikes
}

/// The intervals in which the growth begins and ends, if each of the last three quarters of a life
/// has its part in it.
fn growth(life: &[Figures]) -> Option<(usize, usize)> {
    let first = life.iter().position(|it| it.resident > 0.0)?;
    let last = life.iter().rposition(|it| it.resident > 0.0)?;
    let length = Some(last + 1 - first).filter(|&length| length >= SHORTEST_LIFE)?;
    let ends = [1, 2, 3, 4].map(|quarters| first + quarters * length / 4);
    let peak_until = |end: usize| heaviest(first..end, |at| life[at].resident).unwrap_or(first);
    let peaks = ends.map(|end| life[peak_until(end)].resident);
    let gained = peaks[3] - peaks[0];
    let is_steady = peaks.windows(2).all(|it| it[1] - it[0] >= gained / 10.0);
    // One interval may pass without growth, by chance.
    let is_level = |&at: &usize| life[at + 3].resident - life[at].resident < gained / length as f64;
    let since = (first..ends[0]).rfind(is_level);
    (is_steady && gained >= LEAST_GROWTH.max(GROWTH_SHARE * peaks[0]))
        .then(|| (since.unwrap_or(first), peak_until(ends[3])))
}

fn memory_growth(search: &mut Search, intervals: &Intervals) {
    let (summary, lives) = (search.summary, &intervals.processes);
    let growing = (0..lives.len()).filter_map(|at| Some((at, growth(&lives[at])?)));
    let size = |process: usize, at: usize| lives[process][at].resident;
    let Some((process, (first, last))) = heaviest(growing, |(it, (first, last))| {
        size(it, last) - size(it, first)
    }) else {
        return;
    };
    // Memory becomes resident by page faults. Where no sample met one, the hottest path must do.
    let meanwhile = |track: &Track<f64>| sum(track.time[first + 1..=last].iter().copied());
    let faulting = |(&path, track): (&PathId, &Track<f64>)| {
        search.amount(path, PageFaultTime) * ratio(meanwhile(track), search.time(path))
    };
    let hottest = || heaviest(&intervals.paths, |(_, track)| meanwhile(track));
    let Some((&path, _)) = heaviest(&intervals.paths, faulting).or_else(hottest) else {
        return;
    };
    let mut above = summary.profile.tree.ancestry(path);
    let path = above
        .find(|&it| is_programs_own(&search.region(it).file) && search.region(it).line > 0)
        .unwrap_or(path);
    search.found.push(Finding {
        seconds: 0.0,
        share: 0.0,
        place: Place { path, site: path },
        evidence: Evidence::Trend(Trend::MemoryGrowth {
            since: intervals.start_of(first + 1),
            until: intervals.start_of(last + 1),
            before: size(process, first),
            after: size(process, last),
            process,
        }),
    });
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn half_the_speed_is_a_trend_only_if_it_lasts() {
        let slows = |length: f64, late: f64| {
            let mut intervals = Intervals::default();
            intervals.length = length;
            let visits = [100.0, 100.0, 100.0, late, late, late];
            let track = Track {
                time: vec![length; visits.len()],
                visits: visits.into(),
            };
            slowing(&intervals, &track).is_some()
        };
        let found = [slows(0.1, 50.0), slows(0.1, 30.0), slows(0.8, 50.0)];
        assert_eq!(found, [false, true, true]);
    }

    #[test]
    fn a_first_visit_that_has_only_begun_makes_no_trend() {
        let track = Track {
            time: vec![0.001, 0.1, 0.1, 0.1, 0.1, 0.1],
            visits: vec![1.0, 5.0, 5.0, 5.0, 5.0, 5.0],
        };
        assert!(slowing(&Intervals::default(), &track).is_none());
    }

    #[test]
    fn the_visits_of_a_quick_interval_lose_nothing() {
        let track = Track {
            time: vec![1.0; 9],
            visits: vec![1e3, 1e3, 1e3, 1e3, 10.0, 10.0, 10.0, 10.0, 10.0],
        };
        let (loss, _) = slowing(&Intervals::default(), &track).unwrap();
        assert!((loss - 5.0 * 0.99).abs() < 1e-9, "{loss}");
    }
}
