//! Gathers the weights of an image's samples for their division, and makes the parts of those
//! weights agree with the result.

use rsinst_model::{SampledTime, Sampling, Setting, StandardMetric};

use super::decoded::{Image, LocalValue, TEN_YEARS};
use super::division::{self, Node, Unplaced, divide};
use super::nodes;
use super::timing::Timing;
use crate::native::layout::header::{Header, State};
use crate::native::layout::records::Records;

/// The kernel looks at a thread's timers at least so often.
const LONGEST_TICK: f64 = 0.01;
/// Every program has moments outside its regions. They count from so many seconds, plus this share
/// of its life.
const NOTABLE_OUTSIDE: (f64, f64) = (0.05, 0.01);

impl LocalValue {
    /// The sum of a time; 0 if it cannot be one.
    pub fn seconds(&self) -> f64 {
        let seconds = f64::from_bits(self.sum_min_max[0]);
        if (0.0..TEN_YEARS).contains(&seconds) {
            seconds
        } else {
            0.0
        }
    }
}

impl Image {
    /// Takes the note `samples`. Version 1 has none, but names its event.
    pub(super) fn read_sampling(&mut self) {
        let note = self.notes.iter().find(|(key, _)| key == "samples");
        let event = self.definitions.iter().find(|metric| metric.gives_time);
        let of_event = event.map(|event| Sampling {
            time: match self.texts[event.text.clone()]
                .starts_with(b"@rsinst1|metric|double|REALTIME|")
            {
                true => SampledTime::Real,
                false => SampledTime::Processor,
            },
            period: 0.0,
        });
        self.process.sampling = note.and_then(|note| note.1.parse().ok()).or(of_event);
    }

    /// The exclusive time of each node of a sampled process.
    pub(super) fn divide_time(
        &mut self,
        (header, records, end): (&Header, &Records, u64),
        nodes: &[nodes::Node],
        timings: &[Timing],
        sampling: Sampling,
    ) -> Vec<f64> {
        let described = nodes.iter().zip(timings).zip(&self.paths);
        let mut nodes = Vec::from_iter(described.map(|((node, &timing), path)| Node {
            timing,
            thread: node.thread,
            is_frame: path.is_frame,
            weight: 0.0,
        }));
        let mut threads = vec![Unplaced::default(); self.lives.len()];
        let mut recorded = vec![0.0; self.lives.len()];
        for value in &self.values {
            let metric = &self.definitions[value.definition];
            let is_off = metric.part_of_time == Some(StandardMetric::OffCpuTime);
            let sum = match value.path {
                Some(path) if metric.gives_time => &mut nodes[path].weight,
                None if is_off => &mut threads[value.thread].off_processor,
                None if metric.gives_time => &mut threads[value.thread].weight,
                _ => continue,
            };
            *sum += value.seconds();
            if metric.gives_time {
                recorded[value.thread] += value.seconds();
            }
        }

        let mut ids = records.threads.iter().map(|thread| thread.fields.u32(32));
        let main = ids.position(|id| id == header.pid);
        let has_gaps = self.samples_only_at_times();
        for (thread, &(start, ended)) in self.lives.iter().enumerate() {
            let was_read_last = ended != 0 || main == Some(thread) && header.state == State::Exited;
            if !was_read_last && !has_gaps {
                let life = end.saturating_sub(start) as f64 / header.ticks_per_second;
                let unread = life - recorded[thread] - sampling.period - LONGEST_TICK;
                threads[thread].off_processor += unread.max(0.0);
            }
        }

        let life = |thread: usize| match self.lives[thread].1 {
            0 => header.seconds_until(end),
            ended => header.seconds_until(ended),
        };
        let main = main.map(|thread| (thread, life(thread)));
        let (shares, outside) = divide(&mut nodes, &threads, main, sampling);
        let notable = main.filter(|m| outside > NOTABLE_OUTSIDE.0 + NOTABLE_OUTSIDE.1 * m.1);
        self.off_outside = notable.map(|(thread, _)| (thread, outside));
        if sampling.period > 0.0 {
            self.scale_parts(&nodes, &shares);
        }
        for (path, share) in self.paths.iter_mut().zip(&shares) {
            (path.blocked, path.is_unexplained) = (share.blocked, share.is_unexplained);
        }
        shares.iter().map(|share| share.time).collect()
    }

    /// Whether the run has asked to leave stretches out.
    fn samples_only_at_times(&self) -> bool {
        let settings = self.notes.iter().filter(|(key, _)| key == "setting");
        let mut values = settings.flat_map(|(_, entry)| {
            [Setting::DelaySampling, Setting::SerialOnly].map(|setting| setting.value_in(entry))
        });
        values.any(|value| value.is_some())
    }

    /// Time in the kernel or off the processor is a part of its node's time, or else of none.
    fn scale_parts(&mut self, nodes: &[Node], shares: &[division::Share]) {
        self.values.retain_mut(|value| {
            let is_part = self.definitions[value.definition].part_of_time.is_some();
            if let Some(at) = value.path.filter(|&at| is_part && nodes[at].weight > 0.0) {
                let factor = (shares[at].time - shares[at].blocked).max(0.0) / nodes[at].weight;
                let factor = if nodes[at].is_frame {
                    factor
                } else {
                    factor.min(1.0)
                };
                let scale = |bits| (f64::from_bits(bits) * factor).to_bits();
                value.sum_min_max = value.sum_min_max.map(scale);
            }
            !is_part || value.path.is_some()
        });
    }
}
