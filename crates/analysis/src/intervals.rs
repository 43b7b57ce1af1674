//! The run in equal intervals of time. Each process has stretches of its own, and within one of
//! those everything is taken to be even.

use std::collections::BTreeMap;

use rsinst_model::history::{History, Stretch, Track, scale_to};
use rsinst_model::{Kind, PathId, Process, StandardMetric};

use crate::{Activity, Shares, Summary, sum};

const MOST_INTERVALS: f64 = 64.0;
/// In seconds. The keeper looks no more often.
const SHORTEST: f64 = 0.1;

/// One process, or all, in one interval.
#[derive(Clone, Copy, Debug, Default)]
pub struct Figures {
    pub shares: Shares,
    /// These two are parts of the shares.
    pub io: f64,
    pub off_processor: f64,
    pub visits: f64,
    pub bytes_sent: f64,
    pub bytes_received: f64,
    pub page_faults: f64,
    /// The largest resident size of a process.
    pub resident: f64,
}

impl Figures {
    pub fn absorb(&mut self, other: &Self) {
        self.shares = Shares::sum([&self.shares, &other.shares]);
        self.io += other.io;
        self.off_processor += other.off_processor;
        self.visits += other.visits;
        self.bytes_sent += other.bytes_sent;
        self.bytes_received += other.bytes_received;
        self.page_faults += other.page_faults;
        self.resident = self.resident.max(other.resident);
    }
}

/// All tables have an entry for each interval.
#[derive(Default)]
pub struct Intervals {
    /// The second of the run at which the first begins.
    pub start: f64,
    /// Of each.
    pub length: f64,
    pub overall: Vec<Figures>,
    /// For each process.
    pub processes: Vec<Vec<Figures>>,
    /// The call paths that were among the hottest at some time.
    pub paths: BTreeMap<PathId, Track<f64>>,
    /// For each of the [`StandardMetric::ALL`], the time of the regions whose innermost metric it is.
    times: Vec<Vec<f64>>,
}

/// A stretch, an interval, and the share of the first that lies in the second.
type Overlap = (usize, usize, f64);

/// The amounts of a process's stretches, as those of `count` intervals.
fn resampled(overlaps: &[Overlap], count: usize, amount: &dyn Fn(usize) -> f64) -> Vec<f64> {
    let mut parts = vec![0.0; count];
    for &(stretch, interval, share) in overlaps {
        parts[interval] += amount(stretch) * share;
    }
    parts
}

/// How the call paths of some processes divide among the intervals.
#[derive(Clone, Default)]
pub struct Course {
    pub tracks: BTreeMap<PathId, Track<f64>>,
    /// Weights for all other call paths.
    pub rest: Vec<f64>,
    /// The seconds for which the processes lived.
    pub life: Vec<f64>,
}

impl Course {
    pub fn sum(parts: impl IntoIterator<Item = Self>) -> Self {
        let add = |all: &mut Vec<f64>, part: &[f64]| {
            all.resize(all.len().max(part.len()), 0.0);
            all.iter_mut().zip(part).for_each(|(all, it)| *all += it);
        };
        let mut all = Self::default();
        for part in parts {
            add(&mut all.rest, &part.rest);
            add(&mut all.life, &part.life);
            for (path, track) in part.tracks {
                let known = all.tracks.entry(path).or_insert_with(|| Track::empty(0));
                add(&mut known.time, &track.time);
                add(&mut known.visits, &track.visits);
            }
        }
        all
    }
}

impl Intervals {
    /// `None` if the run does not say what happened when.
    pub fn of(summary: &Summary) -> Option<Self> {
        let profile = summary.profile;
        let histories = || {
            profile
                .processes
                .iter()
                .flat_map(|it| &it.resources.history)
        };
        let start = histories().map(|it| it.start).reduce(f64::min);
        let start = start.filter(|_| profile.has_history())?;
        let whole = histories().map(History::end).fold(start, f64::max) - start;
        let count = (whole / SHORTEST).round().clamp(1.0, MOST_INTERVALS) as usize;
        let mut intervals = Self {
            start,
            length: whole / count as f64,
            overall: vec![Figures::default(); count],
            processes: Vec::new(),
            paths: BTreeMap::new(),
            times: vec![vec![0.0; count]; StandardMetric::ALL.len()],
        };
        for (process, locations) in summary.processes() {
            let idle = sum(summary.shares[locations].iter().map(|shares| shares.idle));
            let own = match &process.resources.history {
                Some(history) => intervals.add(summary, process, history, idle),
                None => vec![Figures::default(); count],
            };
            (intervals.overall.iter_mut().zip(&own)).for_each(|(all, own)| all.absorb(own));
            intervals.processes.push(own);
        }
        Some(intervals)
    }

    /// The second of the run at which an interval begins.
    pub fn start_of(&self, index: usize) -> f64 {
        self.start + index as f64 * self.length
    }

    /// A process without a history has its totals in all intervals alike.
    pub fn course(&self, summary: &Summary, process: &Process) -> Course {
        let count = self.overall.len();
        let Some(history) = &process.resources.history else {
            let [rest, life] = [(); 2].map(|()| vec![1.0 / count as f64; count]);
            let tracks = BTreeMap::new();
            return Course { tracks, rest, life };
        };
        let overlaps = self.overlaps(history);
        let of = |amounts: &[f64]| resampled(&overlaps, count, &|at| amounts[at]);
        let tracks = summary.profile.divide(process, history).tracks.into_iter();
        let tracks = tracks.map(|(path, track)| {
            let (time, visits) = (of(&track.time), of(&track.visits));
            (path, Track { time, visits })
        });
        Course {
            tracks: tracks.collect(),
            rest: of(&Vec::from_iter(history.stretches.iter().map(|it| it.rest))),
            life: of(&Vec::from_iter(
                history.bounds().map(|(start, end)| end - start),
            )),
        }
    }

    fn overlaps(&self, history: &History) -> Vec<Overlap> {
        let last = self.overall.len() - 1;
        let index = |second: f64| (((second - self.start) / self.length) as usize).min(last);
        let mut overlaps = Vec::new();
        for (stretch, (start, end)) in history.bounds().enumerate() {
            let mut left = 1.0;
            for interval in index(start)..index(end) {
                let from = self.start_of(interval).max(start);
                let share = ((self.start_of(interval + 1) - from) / (end - start)).clamp(0.0, left);
                overlaps.push((stretch, interval, share));
                left -= share;
            }
            overlaps.push((stretch, index(end), left));
        }
        overlaps
    }

    fn add(
        &mut self,
        summary: &Summary,
        process: &Process,
        history: &History,
        idle: f64,
    ) -> Vec<Figures> {
        let (profile, count) = (summary.profile, self.overall.len());
        let overlaps = self.overlaps(history);
        let resampled = |amount: &dyn Fn(usize) -> f64| self::resampled(&overlaps, count, amount);
        let of = |figure: fn(&Stretch) -> f64| resampled(&|at| figure(&history.stretches[at]));
        let class = |path: PathId| {
            let region = profile.tree[path].region;
            let metric = summary.time_metrics[region.index()];
            let is_io =
                profile.region(region).kind == Kind::Io || metric.is_within(StandardMetric::MpiIo);
            (metric as usize, is_io)
        };

        let division = profile.divide(process, history);
        let mut own = vec![Figures::default(); count];
        let mut book = |(metric, is_io): (usize, bool), track: &Track<f64>| {
            let activity = Activity::from(StandardMetric::ALL[metric]);
            for (at, figures) in own.iter_mut().enumerate() {
                let time = track.time[at];
                self.times[metric][at] += time;
                *figures.shares.of_mut(activity) += time;
                figures.io += if is_io { time } else { 0.0 };
                figures.visits += track.visits[at];
            }
        };
        for (&path, track) in &division.tracks {
            let [time, visits] = [&track.time, &track.visits].map(|all| resampled(&|at| all[at]));
            let all = self.paths.entry(path);
            let all = all.or_insert_with(|| Track::empty(count));
            for at in 0..count {
                all.time[at] += time[at];
                all.visits[at] += visits[at];
            }
            book(class(path), &Track { time, visits });
        }
        let mut rests = BTreeMap::<_, (f64, f64)>::new();
        for cell in &division.rest {
            let (time, visits) = rests.entry(class(cell.path)).or_default();
            (*time, *visits) = (*time + cell.time, *visits + cell.visits as f64);
        }
        let shares = of(|stretch| stretch.rest);
        for (class, (time, visits)) in rests {
            let [time, visits] =
                [time, visits].map(|all| shares.iter().map(|it| it * all).collect());
            book(class, &Track { time, visits });
        }

        // Idle threads have no nodes, and a thread books its time off the processor only later.
        let lengths = Vec::from_iter(history.bounds().map(|(start, end)| end - start));
        let (lived, busy) = (resampled(&|at| lengths[at]), of(|it| it.processor));
        let spread = |total: f64, weight: &dyn Fn(usize) -> f64| {
            let mut parts = Vec::from_iter((0..count).map(|at| weight(at).max(0.0)));
            if !scale_to(&mut parts, total) {
                parts.clone_from(&lived);
                scale_to(&mut parts, total);
            }
            parts
        };
        let measured = |at: usize| own[at].shares.measured();
        let members = process.threads.iter().filter(|it| it.master.is_some());
        let seats = (members.count() + 1) as f64;
        let idle = spread(idle, &|at| seats * lived[at] - measured(at));
        let off = total(summary, process, StandardMetric::OffCpuTime);
        let off = spread(off, &|at| measured(at) - busy[at]);
        let [sent, received] = [of(|it| it.bytes_sent), of(|it| it.bytes_received)];
        let sent = spread(total(summary, process, StandardMetric::BytesSent), &|at| {
            sent[at]
        });
        let all_received = total(summary, process, StandardMetric::BytesReceived);
        let received = spread(all_received, &|at| received[at]);
        let faults = of(|it| it.page_faults);
        for (at, figures) in own.iter_mut().enumerate() {
            (figures.shares.idle, figures.off_processor) = (idle[at], off[at]);
            (figures.bytes_sent, figures.bytes_received) = (sent[at], received[at]);
            figures.page_faults = faults[at];
        }
        for &(stretch, interval, _) in overlaps.iter().filter(|it| it.2 > 0.0) {
            let resident = &mut own[interval].resident;
            *resident = resident.max(history.stretches[stretch].resident);
        }
        own
    }

    /// A metric's value in each interval, if that is known. Sums add up to the run's total, and
    /// whole numbers stay whole.
    pub fn metric(&self, summary: &Summary, metric: StandardMetric) -> Option<Vec<f64>> {
        use StandardMetric::*;
        let total = summary.metric(metric)?;
        let of = |figure: fn(&Figures) -> f64| Vec::from_iter(self.overall.iter().map(figure));
        let mut parts = match metric {
            MemoryPeak => return Some(of(|it| it.resident)),
            Time => of(|it| it.shares.total()),
            OmpIdleThreads => of(|it| it.shares.idle),
            OffCpuTime => of(|it| it.off_processor),
            Visits => of(|it| it.visits),
            BytesSent => of(|it| it.bytes_sent),
            BytesReceived => of(|it| it.bytes_received),
            PageFaults => of(|it| it.page_faults),
            _ if metric.is_within(Time) && !metric.is_traced() => {
                let all = StandardMetric::ALL.iter().zip(&self.times);
                let own = Vec::from_iter(all.filter(|(part, _)| part.is_within(metric)));
                let count = self.overall.len();
                Vec::from_iter((0..count).map(|at| sum(own.iter().map(|(_, times)| times[at]))))
            }
            _ => return None,
        };
        let value = total.value?;
        if !scale_to(&mut parts, value) && value != 0.0 {
            return None;
        }
        if total.integral {
            let (mut exact, mut given) = (0.0, 0.0);
            for part in &mut parts {
                exact += *part;
                *part = f64::round(exact) - given;
                given += *part;
            }
        }
        Some(parts)
    }
}

fn total(summary: &Summary, process: &Process, metric: StandardMetric) -> f64 {
    let metric = summary.profile.metric_named(metric);
    sum(process.threads.iter().flat_map(|it| it.amounts(metric)))
}
