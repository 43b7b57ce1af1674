//! Brings the clocks of a trace's hosts into line, from the program's own communication.
//!
//! A sample of the messages and collective operations gives each clock's offset and drift. All
//! threads of a host move alike, so their order is kept.

mod causality;
mod correction;
mod exchanges;
mod fit;
mod hosts;
mod network;
mod sample;
mod survey;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::io;

use rsinst_analysis::units::seconds;
use rsinst_model::trace::{Definitions, Event, EventKind, Events, Trace};
use rsinst_model::{Damage, Profile};

use crate::transport::{Alone, Transport};
use correction::Correction;
use hosts::Hosts;

struct Aligned {
    recorded: Box<dyn Trace>,
    definitions: Definitions,
    /// The index in `corrections` for each location.
    clock_of: Vec<usize>,
    corrections: Vec<Correction>,
}

/// The trace with one clock for all locations, from which all figures and pictures are made. A
/// note says what was done, if anything was.
pub fn align(
    profile: &Profile,
    trace: Box<dyn Trace>,
    transport: &mut dyn Transport,
) -> io::Result<Box<dyn Trace>> {
    correct(profile, trace, transport, |_, _| {
        causality::Moved::default()
    })
}

/// As [`align`], and then nothing arrives before it was sent, which other tools demand. That takes
/// a pass that cannot be spread over ranks. A wait state does without, since none outlasts its call.
pub fn align_causally(profile: &Profile, trace: Box<dyn Trace>) -> io::Result<Box<dyn Trace>> {
    correct(profile, trace, &mut Alone, causality::enforce)
}

fn correct(
    profile: &Profile,
    trace: Box<dyn Trace>,
    transport: &mut dyn Transport,
    second_pass: fn(&Hosts, &mut [Correction]) -> causality::Moved,
) -> io::Result<Box<dyn Trace>> {
    let recorded = trace.definitions();
    let mut numbers = BTreeMap::new();
    let clock_of = Vec::from_iter(recorded.clocks.iter().map(|clock| {
        let next = numbers.len();
        *numbers.entry(clock).or_insert(next)
    }));
    if numbers.len() < 2 {
        return Ok(trace);
    }
    let hosts = Hosts::new(profile, trace.as_ref(), &clock_of, numbers.len());
    let surveys = survey::survey(&hosts, transport)?;
    let unknown = surveys.iter().filter(|clock| clock.line.is_none()).count();
    let lines = surveys.iter().map(|clock| clock.line.unwrap_or_default());
    let mut corrections = Vec::from_iter(lines.map(Correction::new));
    let moved = second_pass(&hosts, &mut corrections);

    let mut definitions = recorded.clone();
    definitions
        .notes
        .extend(notes(&corrections, recorded.end, unknown, moved));
    let spans = surveys.iter().map(|clock| clock.span).zip(&corrections);
    let spans =
        Vec::from_iter(spans.filter_map(|(span, clock)| Some(span?.map(|time| clock.apply(time)))));
    let first = spans.iter().map(|span| span[0]).min().unwrap_or(0);
    let last = spans.iter().map(|span| span[1]).max().unwrap_or(0);
    if corrections.iter().any(Correction::changes_times) {
        corrections
            .iter_mut()
            .for_each(|clock| clock.shift(first.saturating_neg()));
        definitions.end = last.saturating_sub(first);
        if definitions.origin != 0 {
            definitions.origin = definitions.origin.saturating_add(first);
        }
    }
    definitions.clocks.fill(0);
    Ok(Box::new(Aligned {
        recorded: trace,
        definitions,
        clock_of,
        corrections,
    }))
}

fn notes(
    corrections: &[Correction],
    end: i64,
    unknown: usize,
    moved: causality::Moved,
) -> Vec<String> {
    let lines = || corrections.iter().map(|correction| correction.line);
    let offset = lines()
        .map(|line| line.at(0).abs().max(line.at(end).abs()))
        .fold(0.0, f64::max);
    let drift = lines()
        .map(|line| line.slope.abs() * 1e6)
        .fold(0.0, f64::max);
    let mut notes = Vec::new();
    if offset > 0.0 {
        let offset = seconds(offset * 1e-9);
        notes.push(format!(
            "Clocks differed by up to {offset}, and drifted by up to {drift:.1} parts per million; both were corrected."
        ));
    }
    if moved.count > 0 {
        let (count, longest) = (moved.count, seconds(moved.longest as f64 * 1e-9));
        notes.push(format!(
            "Messages that still seemed to arrive before they were sent, and were moved by up to \
             {longest}: {count}."
        ));
    }
    if unknown > 0 {
        notes.push(format!(
            "Hosts whose clocks could not be checked, since they did not communicate with the \
             others: {unknown}."
        ));
    }
    notes
}

struct AlignedEvents<'a> {
    recorded: Box<dyn Events + 'a>,
    correction: &'a Correction,
}

impl Events for AlignedEvents<'_> {
    fn read(&mut self, events: &mut Vec<Event>) {
        let start = events.len();
        self.recorded.read(events);
        for event in &mut events[start..] {
            event.time = self.correction.apply(event.time);
            if let EventKind::Activity { start, end, .. } = &mut event.kind {
                [*start, *end] = [*start, *end].map(|time| self.correction.apply(time).max(0));
            }
        }
    }

    fn damage(&self) -> Option<Damage> {
        self.recorded.damage()
    }
}

impl Trace for Aligned {
    fn definitions(&self) -> &Definitions {
        &self.definitions
    }

    fn events(&self, location: usize) -> Box<dyn Events + '_> {
        let recorded = self.recorded.events(location);
        match &self.corrections[self.clock_of[location]] {
            correction if correction.changes_times() => Box::new(AlignedEvents {
                recorded,
                correction,
            }),
            _ => recorded,
        }
    }
}
