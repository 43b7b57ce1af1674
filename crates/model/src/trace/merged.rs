//! The events of several threads as one stream, in the order of their times.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;

use super::{Event, Events, Time, Trace};
use crate::{Damage, Profile};

/// The locations of each process.
pub fn locations_by_process(profile: &Profile) -> impl Iterator<Item = Range<usize>> {
    profile.processes.iter().scan(0, |next, process| {
        let first = std::mem::replace(next, *next + process.threads.len());
        Some(first..*next)
    })
}

struct Input<'a> {
    reader: Box<dyn Events + 'a>,
    batch: Vec<Event>,
    position: usize,
}

impl Input<'_> {
    #[inline]
    fn next_time(&mut self) -> Option<Time> {
        if self.position == self.batch.len() {
            self.batch.clear();
            self.position = 0;
            self.reader.read(&mut self.batch);
        }
        self.batch.get(self.position).map(|event| event.time)
    }
}

/// Yields each event with its location.
pub struct Merged<'a> {
    first: usize,
    inputs: Vec<Input<'a>>,
    /// The time of the next event of each input that has one.
    heads: BinaryHeap<Reverse<(Time, usize)>>,
}

impl<'a> Merged<'a> {
    pub fn new(trace: &'a dyn Trace, locations: Range<usize>) -> Self {
        let first = locations.start;
        let input = |location| Input {
            reader: trace.events(location),
            batch: Vec::new(),
            position: 0,
        };
        let mut inputs: Vec<_> = locations.map(input).collect();
        let heads = inputs.iter_mut().enumerate();
        let heads = heads
            .filter_map(|(index, input)| Some(Reverse((input.next_time()?, index))))
            .collect();
        Self {
            first,
            inputs,
            heads,
        }
    }

    /// After the end: why the events of some threads ended early.
    pub fn damage(&self) -> impl Iterator<Item = Damage> {
        self.inputs.iter().filter_map(|input| input.reader.damage())
    }
}

impl Iterator for Merged<'_> {
    type Item = (usize, Event);

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        let mut head = self.heads.peek_mut()?;
        let index = head.0.1;
        let input = &mut self.inputs[index];
        let event = input.batch[input.position];
        input.position += 1;
        match input.next_time() {
            Some(time) => head.0.0 = time,
            None => _ = std::collections::binary_heap::PeekMut::pop(head),
        }
        Some((self.first + index, event))
    }
}
