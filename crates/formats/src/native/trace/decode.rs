//! Reads a thread's events in batches.

use rsinst_model::Damage;
use rsinst_model::trace::{Event, Events, Time};

use super::follow::Follower;
use super::process::TracedProcess;
use super::scan::{Scanner, Step, Stop};
use super::source::Source;
use crate::native::image::trace_parts::Thread;

/// The events of so many bytes stay in the processor's first cache.
const BATCH_BYTES: usize = 768;
/// A batch goes on inside an MPI call up to this size, so that a send can be put at the call's start.
const LARGEST_BATCH: usize = 4096;

pub struct Decoder<'a> {
    process: &'a TracedProcess,
    thread: &'a Thread,
    scanner: Scanner<'a>,
    follower: Follower<'a>,
    /// That of the latest event.
    time: Time,
    is_closing: bool,
}

impl<'a> Decoder<'a> {
    pub fn new(process: &'a TracedProcess, index: usize, thread: &'a Thread) -> Self {
        let source = Source::new(&process.parts, thread, process.index());
        Self {
            process,
            thread,
            scanner: Scanner::new(source, thread.start_tick),
            follower: Follower::new(process, index, thread.start_tick),
            time: (process.scale).time(thread.start_tick.max(process.parts.start_tick)),
            is_closing: false,
        }
    }

    /// Takes the steps in so many bytes.
    #[inline(never)]
    fn decode(&mut self, span: usize) {
        let follower = &mut self.follower;
        let outcome = self.scanner.scan(
            span,
            #[inline(always)]
            |tick, step: Step| follower.follow(tick, step),
        );
        match (outcome, self.process.parts.is_live) {
            (Ok(()), _) | (Err(Stop::Unknown), true) => return,
            (Err(Stop::End), _) | (Err(Stop::Late), true) => {}
            _ => self.scanner.source.fail("it holds an impossible event"),
        }
        self.is_closing = true;
    }

    /// What is open at the end lasts as long as its thread, unless the events end early.
    fn close(&mut self, full: usize) {
        if self.scanner.source.damage.is_none() && !self.thread.is_cut {
            self.follower.tick = self.follower.tick.max(self.thread.until);
        }
        while self.follower.events.len() < full && self.follower.is_in_visit() {
            self.follower.leave();
        }
    }

    /// Makes times of ticks. That has a long latency, which only a short loop hides.
    #[inline(never)]
    fn convert(&mut self, events: &mut [Event]) {
        let scale = self.process.scale;
        for event in events {
            self.time = self.time.max(scale.time(event.time.cast_unsigned()));
            event.time = self.time;
        }
    }
}

impl Events for Decoder<'_> {
    fn read(&mut self, events: &mut Vec<Event>) {
        let (start, full) = (events.len(), events.len() + LARGEST_BATCH);
        std::mem::swap(events, &mut self.follower.events);
        while !self.is_closing && self.follower.events.len() == start {
            self.decode(BATCH_BYTES);
        }
        while !self.is_closing && self.follower.events.len() < full && self.follower.is_in_call() {
            self.decode(1);
        }
        match self.is_closing {
            true => self.close(full),
            false => self.follower.fetch_openings(&self.scanner, LARGEST_BATCH),
        }
        std::mem::swap(events, &mut self.follower.events);
        self.convert(&mut events[start..]);
    }

    fn damage(&self) -> Option<Damage> {
        self.scanner.source.damage.clone()
    }
}
