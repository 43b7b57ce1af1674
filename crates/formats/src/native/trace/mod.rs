//! Reads rsinst's own traces, which `spec/trace-format.md` defines.

mod communicators;
mod decode;
mod follow;
mod process;
mod scan;
mod source;

use std::cmp::Reverse;
use std::sync::OnceLock;

use foldhash::HashMap;
use rsinst_model::trace::{Definitions, Event, Events, Trace};
use rsinst_model::{Fidelity, Profile};

use crate::native::image::trace_parts::TraceParts;
use decode::Decoder;
use process::{ClockScale, TracedProcess};

/// How many of the regions that a trace leaves out are named.
const NAMED_REGIONS: usize = 3;

pub struct NativeTrace {
    definitions: Definitions,
    processes: Vec<Option<TracedProcess>>,
    /// The process and thread of each location.
    locations: Vec<(usize, usize)>,
}

/// One scale for each clock, from the process that ran longest and so knows the rate best.
fn scales<'a>(traced: &[&'a TraceParts]) -> HashMap<&'a str, ClockScale> {
    let mut longest_first = traced.to_vec();
    longest_first.sort_by_key(|parts| Reverse(parts.end_tick.saturating_sub(parts.start_tick)));
    let mut scales = HashMap::default();
    for parts in longest_first {
        let number = scales.len() as u32;
        scales
            .entry(parts.clock.as_str())
            .or_insert(ClockScale::new(number, parts));
    }
    scales
}

fn notes(profile: &Profile, traced: &[&TraceParts]) -> Vec<String> {
    let threads = || traced.iter().flat_map(|parts| &parts.threads);
    let cut = threads()
        .filter(|t| t.as_ref().is_none_or(|t| t.is_cut))
        .count();
    let dropped = threads()
        .flatten()
        .map(|thread| thread.dropped)
        .fold(0, u64::saturating_add);
    let untraced = profile.processes.len() - traced.len();
    let hot = hot_regions(profile);
    let named = hot[..hot.len().min(NAMED_REGIONS)].join(", ");
    let more = if hot.len() > NAMED_REGIONS {
        ", …"
    } else {
        ""
    };
    let notes = [
        (
            untraced > 0,
            format!("Processes that were not traced: {untraced}."),
        ),
        (
            cut > 0,
            format!(
                "Threads whose trace ends early, at the size limit or a full disk: {cut}. \
                 RSINST_TRACE_LIMIT raises the limit."
            ),
        ),
        (
            dropped > 0,
            format!("Samples, and events in signal handlers, that could not be traced: {dropped}."),
        ),
        (
            !hot.is_empty(),
            format!(
                "The trace has only the first visits of hot, short regions ({named}{more}); the later ones count as their callers' time."
            ),
        ),
    ];
    notes
        .into_iter()
        .filter_map(|(holds, note)| holds.then_some(note))
        .collect()
}

/// The regions whose visits were not all timed. A function that only samples know has no visits.
fn hot_regions(profile: &Profile) -> Vec<&str> {
    let mut is_hot = Vec::from_iter(
        profile
            .regions
            .iter()
            .map(|r| r.fidelity == Fidelity::Stopped),
    );
    for cell in profile.locations().flat_map(|location| &location.cells) {
        if cell.visits > 0 && profile.fidelity_at(cell.path) != Fidelity::Timed {
            is_hot[profile.tree[cell.path].region.index()] = true;
        }
    }
    let hot = profile
        .regions
        .iter()
        .zip(is_hot)
        .filter(|&(_, is_hot)| is_hot);
    hot.map(|(region, _)| region.short_name.as_str()).collect()
}

impl NativeTrace {
    /// `parts` has an entry for each of the profile's processes. `None` if none was traced.
    pub(super) fn new(profile: &mut Profile, parts: Vec<Option<TraceParts>>) -> Option<Self> {
        let traced = Vec::from_iter(parts.iter().flatten());
        let scales = scales(&traced);
        let scales = Vec::from_iter(traced.iter().map(|parts| scales[parts.clock.as_str()]));
        let starts = traced.iter().zip(&scales);
        let origin = starts
            .map(|(parts, scale)| scale.time(parts.start_tick))
            .min()?;
        let (communicators, families) = communicators::unify(&traced, profile.run.launched_ranks);
        let notes = notes(profile, &traced);

        let mut rest = scales.into_iter().zip(families);
        let processes = Vec::from_iter(parts.into_iter().map(|parts| {
            let (parts, (scale, families)) = (parts?, rest.next()?);
            Some(TracedProcess {
                parts,
                scale: scale.counted_from(origin),
                families,
                index: OnceLock::new(),
            })
        }));
        let mut trace = Self {
            definitions: Definitions {
                communicators,
                origin,
                notes,
                ..Definitions::default()
            },
            processes,
            locations: Vec::new(),
        };
        trace.list_locations(profile);
        Some(trace)
    }

    fn list_locations(&mut self, profile: &mut Profile) {
        for (number, process) in profile.processes.iter_mut().enumerate() {
            let traced = self.processes[number].as_ref();
            for (index, location) in process.threads.iter_mut().enumerate() {
                self.locations.push((number, index));
                self.definitions
                    .clocks
                    .push(traced.map_or(0, |traced| traced.scale.number));
                let Some(TracedProcess { parts, scale, .. }) = traced else {
                    continue;
                };
                self.definitions.end = self.definitions.end.max(scale.time(parts.end_tick));
                if let Some(Some(thread)) = parts.threads.get(index) {
                    location.overhead += thread.flush_ticks as f64 / parts.ticks_per_second;
                }
            }
        }
    }
}

impl Trace for NativeTrace {
    fn definitions(&self) -> &Definitions {
        &self.definitions
    }

    fn events(&self, location: usize) -> Box<dyn Events + '_> {
        let (process, index) = self.locations[location];
        let process = self.processes[process].as_ref();
        match process
            .and_then(|process| Some((process, process.parts.threads.get(index)?.as_ref()?)))
        {
            Some((process, thread)) => Box::new(Decoder::new(process, index, thread)),
            None => Box::new(<[Event]>::chunks(&[], 1)),
        }
    }
}
