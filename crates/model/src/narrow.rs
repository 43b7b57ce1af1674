//! Makes a stretch of a run the whole. A call path keeps the share that its track has there.

use std::collections::BTreeMap;

use crate::history::{History, Stretch, Track, scale_to};
use crate::{Aggregation, MetricId, PathId, Position, Process, Profile, StandardMetric};

/// What remains of a call path's time and of its visits.
#[derive(Clone, Copy)]
struct Kept {
    time: f64,
    visits: f64,
}

fn part_of(number: u64, share: f64) -> u64 {
    (number as f64 * share).round() as u64
}

/// The share of some amounts, one for each stretch, that lies `within`.
fn share(amounts: impl Iterator<Item = f64>, within: &[f64]) -> Option<f64> {
    let sums = amounts.zip(within).map(|(all, part)| (all * part, all));
    let (kept, all) = sums.fold((0.0, 0.0), |a, b| (a.0 + b.0, a.1 + b.1));
    (all > 0.0).then(|| kept / all)
}

impl Profile {
    /// Keeps what happened between two seconds of the run.
    pub fn narrow(&mut self, from: f64, to: f64) {
        let before = self.times_of_regions(|_| true);
        let mut processes = std::mem::take(&mut self.processes);
        for process in &mut processes {
            self.narrow_process(process, from, to);
        }
        self.processes = processes;
        self.shrink_lines(&before, &self.times_of_regions(|_| true));
        // Loops are not recorded over time.
        self.code = Default::default();
        if let Some(analysed) = &mut self.analysed {
            analysed.dependencies.clear();
        }
    }

    fn narrow_process(&self, process: &mut Process, from: f64, to: f64) {
        let Some(mut history) = process.resources.history.take() else {
            return;
        };
        let within = Vec::from_iter(history.bounds().map(|(start, end)| match end > start {
            true => ((end.min(to) - start.max(from)) / (end - start)).max(0.0),
            false => f64::from((from..=to).contains(&end)),
        }));
        let of = |figure: fn(&Stretch) -> f64| share(history.stretches.iter().map(figure), &within);
        let rest = of(|stretch| stretch.rest).unwrap_or(0.0);
        let division = self.divide(process, &history);
        let tracks = division.tracks.iter().map(|(&path, track)| {
            let time = share(track.time.iter().copied(), &within);
            let visits = share(track.visits.iter().copied(), &within);
            let either = time.or(visits).unwrap_or(0.0);
            let (time, visits) = (either, visits.unwrap_or(either));
            (path, Kept { time, visits })
        });
        let tracks = BTreeMap::from_iter(tracks);
        let (time, visits) = (rest, rest);
        let kept = |path: PathId| *tracks.get(&path).unwrap_or(&Kept { time, visits });

        let lengths = history.bounds().map(|(start, end)| end - start);
        let of_life = share(lengths, &within).unwrap_or(0.0);
        let known = [
            (StandardMetric::BytesSent, of(|it| it.bytes_sent)),
            (StandardMetric::BytesReceived, of(|it| it.bytes_received)),
            (StandardMetric::PageFaults, of(|it| it.page_faults)),
        ];
        let known = Vec::from_iter(known.into_iter().filter_map(|(metric, share)| {
            let metric = self.metric_named(metric)?;
            Some((
                metric,
                amounts(process, metric).map(|it| *it).sum::<f64>() * share?,
            ))
        }));
        self.shrink_threads(process, &kept, of_life, to < history.end());
        for (metric, total) in known {
            let mut parts = Vec::from_iter(amounts(process, metric).map(|it| *it));
            scale_to(&mut parts, total);
            (amounts(process, metric).zip(parts)).for_each(|(it, part)| *it = part.round());
        }
        shrink_resources(process, &kept);

        let start = history.start;
        clip(&mut history, &within, from, to);
        let moved = history.start - start;
        process.start_time += (moved * 1e9) as i64;
        process.duration = history.end() - history.start;
        process.as_of = process.as_of.map(|end| end.min(to));
        process.resources.long_visits.retain_mut(|visit| {
            visit.start -= moved;
            visit.start >= 0.0 && visit.start + visit.time <= process.duration
        });
        let sizes = history.stretches.iter().map(|stretch| stretch.resident);
        let peak = sizes.fold(0.0, f64::max);
        if let Some(metric) = self.metric_named(StandardMetric::MemoryPeak) {
            amounts(process, metric).for_each(|amount| *amount = peak);
        }
        if let Some(usage) = &mut process.resources.usage {
            let faults = history.stretches.iter().map(|stretch| stretch.page_faults);
            usage.page_faults = faults.sum::<f64>().round() as u64;
            usage.memory_peak = peak as u64;
        }
        process.resources.history = Some(history);
    }

    fn shrink_threads(
        &self,
        process: &mut Process,
        kept: &impl Fn(PathId) -> Kept,
        of_life: f64,
        ends_early: bool,
    ) {
        for thread in &mut process.threads {
            let cut = |cell: &mut crate::Cell| {
                let Kept { time, visits } = kept(cell.path);
                *cell = crate::Cell::new(cell.path, part_of(cell.visits, visits), cell.time * time);
                cell.visits > 0 || cell.time > 0.0
            };
            thread.cells.edit(|cells| cells.retain_mut(cut));
            thread.values.retain_mut(|value| {
                let metric = &self.metrics[value.metric.index()];
                let share = value
                    .path
                    .map(kept)
                    .map_or(of_life, |kept| match &*metric.unit {
                        "bytes" => kept.visits,
                        _ => kept.time,
                    });
                if metric.aggregation == Aggregation::Sum {
                    value.amount *= share;
                }
                if metric.integral {
                    value.amount = value.amount.round();
                }
                share > 0.0 || value.path.is_none()
            });
            thread.statistics.clear();
            thread.overhead *= of_life;
            if ends_early {
                thread.position = Position::Ended;
            }
        }
    }
}

fn amounts(process: &mut Process, metric: MetricId) -> impl Iterator<Item = &mut f64> {
    let values = process.threads.iter_mut().flat_map(|it| &mut it.values);
    let own = values.filter(move |value| value.metric == metric);
    own.map(|value| &mut value.amount)
}

/// Files, the heap, locks, moves and receivers are not recorded over time.
fn shrink_resources(process: &mut Process, kept: &impl Fn(PathId) -> Kept) {
    let resources = &mut process.resources;
    (resources.files, resources.heap, resources.holders) = Default::default();
    resources.placement = Default::default();
    process.traffic.clear();
    resources.mpi_calls.retain_mut(|calls| {
        let Kept { time, visits } = kept(calls.call_site.path);
        calls.sums.scale(time, |number| part_of(number, visits));
        calls.sums.visits > 0 || calls.sums.time > 0.0
    });
}

fn clip(history: &mut History, within: &[f64], from: f64, to: f64) {
    let first = within.iter().position(|&part| part > 0.0).unwrap_or(0);
    let last = within.iter().rposition(|&part| part > 0.0).unwrap_or(first);
    let start = history.start.clamp(from, to);
    let stretches = (first..=last).map(|at| {
        let (old, part) = (history.stretches[at], within[at]);
        Stretch {
            end: (history.start + old.end).clamp(from, to) - start,
            resident: if part > 0.0 { old.resident } else { 0.0 },
            bytes_sent: old.bytes_sent * part,
            bytes_received: old.bytes_received * part,
            page_faults: old.page_faults * part,
            processor: old.processor * part,
            rest: old.rest * part,
        }
    });
    let mut stretches = Vec::from_iter(stretches);
    let mut rests = Vec::from_iter(stretches.iter().map(|stretch| stretch.rest));
    if !scale_to(&mut rests, 1.0) {
        rests[0] = 1.0;
    }
    (stretches.iter_mut().zip(rests)).for_each(|(stretch, rest)| stretch.rest = rest);
    let cut = |all: &[f32]| Vec::from_iter((first..=last).map(|at| all[at] * within[at] as f32));
    for (_, Track { time, visits }) in &mut history.tracks {
        (*time, *visits) = (cut(time), cut(visits));
    }
    (history.start, history.stretches) = (start, stretches);
}
