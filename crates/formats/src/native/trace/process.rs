//! A traced process, and what the ticks and operands of its events mean, where that does not depend
//! on earlier events.

use std::sync::OnceLock;

use foldhash::HashMap;
use rsinst_model::PathId;
use rsinst_model::trace::{
    Collective, CommunicatorId, EventKind, Message, Operation, RequestId, Time,
};

use super::communicators::CommunicatorsOfGroup;
use super::scan::Operands;
use super::source::Index;
use crate::native::image::trace_parts::{Node, TraceParts};

/// In nanoseconds, about half of what a [`Time`] holds.
const FURTHEST: f64 = 4.6e18;
/// A reader finds so many nodes without a hash table.
const RECENT: usize = 128;

/// How a clock's ticks become times.
#[derive(Clone, Copy)]
pub struct ClockScale {
    pub number: u32,
    tick: u64,
    time: Time,
    nanoseconds_per_tick: f64,
}

impl ClockScale {
    pub fn new(number: u32, parts: &TraceParts) -> Self {
        let scale = Self {
            number,
            tick: parts.start_tick,
            time: parts.start_time,
            nanoseconds_per_tick: 1e9 / parts.ticks_per_second,
        };
        scale.counted_from(0)
    }

    pub fn counted_from(self, origin: Time) -> Self {
        let furthest = FURTHEST as Time;
        let time = self.time.saturating_sub(origin).clamp(-furthest, furthest);
        Self { time, ..self }
    }

    #[inline(always)]
    pub fn time(&self, tick: u64) -> Time {
        let ticks = tick.wrapping_sub(self.tick).cast_signed();
        let since = ticks as f64 * self.nanoseconds_per_tick;
        // A saturating cast is slower, and every event needs one.
        let since = if since < FURTHEST { since } else { FURTHEST };
        let since = if since > -FURTHEST { since } else { -FURTHEST };
        // SAFETY: the number is in range.
        self.time + unsafe { since.to_int_unchecked::<Time>() }
    }
}

pub struct TracedProcess {
    pub parts: TraceParts,
    pub scale: ClockScale,
    pub families: HashMap<u32, CommunicatorsOfGroup>,
    /// Made on first use, because an analysis across nodes reads only some processes on each.
    pub index: OnceLock<Index>,
}

impl TracedProcess {
    pub fn index(&self) -> &Index {
        self.index
            .get_or_init(|| Index::of(&self.parts.trace_file, self.parts.last_parcel))
    }
}

/// One reader's way to look up operands, which remembers what it has found. Each method returns
/// `None` for what the process does not know.
pub struct Meanings<'a> {
    pub process: &'a TracedProcess,
    nodes: [(u64, Node); RECENT],
    /// The last group and number, with the communicator's id and a bound on its ranks.
    communicator: Option<([u64; 2], (CommunicatorId, u32))>,
}

impl<'a> Meanings<'a> {
    pub fn new(process: &'a TracedProcess) -> Self {
        let none = Node {
            path: PathId::new(0),
            is_mpi: false,
        };
        Self {
            process,
            nodes: [(u64::MAX, none); _],
            communicator: None,
        }
    }

    #[inline(always)]
    pub fn node(&mut self, id: u32) -> Option<Node> {
        let guess = id.wrapping_mul(0x9e37_79b9) >> (u32::BITS - RECENT.ilog2());
        let recent = &mut self.nodes[guess as usize];
        if recent.0 != u64::from(id) {
            std::hint::cold_path();
            *recent = (id.into(), *self.process.parts.nodes.get(&id)?);
        }
        Some(recent.1)
    }

    #[inline(always)]
    fn communicator(&mut self, group: u64, number: u64) -> Option<(CommunicatorId, u32)> {
        match self.communicator {
            Some((last, found)) if last[0] == group && last[1] == number => Some(found),
            _ => self.find_communicator(group, number),
        }
    }

    #[cold]
    fn find_communicator(&mut self, group: u64, number: u64) -> Option<(CommunicatorId, u32)> {
        let family = self.process.families.get(&(group as u32))?;
        let found = (family.id(number)?, family.size);
        self.communicator = Some(([group, number], found));
        Some(found)
    }

    /// `end` makes a send or a receive of it.
    #[inline(always)]
    pub fn message(
        &mut self,
        &[group, number, peer, tag, bytes, request, _]: &Operands,
        end: impl FnOnce(Message, Option<RequestId>) -> EventKind,
    ) -> Option<EventKind> {
        let (communicator, size) = self.communicator(group, number)?;
        let message = Message {
            communicator,
            peer: (peer < u64::from(size)).then_some(peer as u32)?,
            tag: tag as u32,
            bytes,
        };
        Some(end(message, (request != 0).then_some(request)))
    }

    #[inline(always)]
    pub fn collective(
        &mut self,
        &[group, number, operation, root, sent, received, _]: &Operands,
    ) -> Option<Collective> {
        let (communicator, size) = self.communicator(group, number)?;
        (root <= size.into()).then_some(())?;
        Some(Collective {
            operation: Operation::numbered(operation),
            communicator,
            root: (root as u32).checked_sub(1),
            sent,
            received,
        })
    }

    /// What a code puts at the start of its MPI call, if anything.
    #[inline(always)]
    pub fn opening(&mut self, code: u64, operands: &Operands) -> Option<EventKind> {
        let [first, bytes, ..] = *operands;
        let target = first as u32;
        Some(match code {
            1 => self.message(operands, EventKind::Send)?,
            3 => EventKind::ReceivePosted(first),
            6 => self
                .collective(operands)
                .map(|_| EventKind::CollectiveBegin)?,
            7 => EventKind::Put { target, bytes },
            8 => EventKind::Get { target, bytes },
            _ => return None,
        })
    }

    /// A counter, a sample or a device's work.
    pub fn observation(&mut self, code: u64, operands: &Operands) -> Option<EventKind> {
        let [first, second, third, fourth, ..] = *operands;
        let TracedProcess { parts, scale, .. } = self.process;
        let time = |tick: u64| scale.time(tick.clamp(parts.start_tick, parts.end_tick));
        Some(match code {
            14 => EventKind::Counter {
                metric: *parts.metrics.get(&(first as u32))?,
                value: f64::from_bits(second.swap_bytes()),
            },
            15 => EventKind::Sample(self.node(first as u32)?.path),
            _ => EventKind::Activity {
                path: self.node(first as u32)?.path,
                queue: second as u32,
                start: time(third),
                end: time(third.saturating_add(fourth)),
            },
        })
    }
}
