//! A traced process, and what the ticks and operands of its events mean, where that does not depend
//! on earlier events.

use std::sync::OnceLock;

use foldhash::HashMap;
use rsinst_model::trace::{Collective, CommunicatorId, EventKind, Message, Operation, Time};

use super::communicators::CommunicatorsOfGroup;
use super::scan::Operands;
use super::source::Index;
use crate::native::image::trace_parts::TraceParts;

/// How a clock's ticks become times.
#[derive(Clone, Copy)]
pub struct ClockScale {
    pub number: u32,
    pub tick: u64,
    pub time: Time,
    pub nanoseconds_per_tick: f64,
}

impl ClockScale {
    #[inline(always)]
    pub fn time(&self, tick: u64) -> Time {
        let ticks = tick.wrapping_sub(self.tick).cast_signed();
        let since = ticks as f64 * self.nanoseconds_per_tick;
        // SAFETY: the number is in range. A saturating cast is slower, and every event needs one.
        let usual = (since.abs() < 9e18).then(|| unsafe { since.to_int_unchecked() });
        match usual.and_then(|since| self.time.checked_add(since)) {
            Some(time) => time,
            None => self.saturated(since),
        }
    }

    #[cold]
    fn saturated(&self, since: f64) -> Time {
        self.time.saturating_add(since as Time)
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
    #[inline(always)]
    pub fn time(&self, tick: u64) -> Time {
        self.scale.time(tick)
    }

    pub fn index(&self) -> &Index {
        self.index
            .get_or_init(|| Index::of(&self.parts.trace_file, self.parts.last_parcel))
    }

    /// The communicator's id, and a bound on its ranks.
    #[inline(always)]
    pub fn communicator(&self, group: u64, number: u64) -> Option<(CommunicatorId, u32)> {
        let family = self.families.get(&(group as u32))?;
        Some((family.id(number)?, family.size))
    }

    #[inline(always)]
    fn message(&self, [group, number, peer, tag, bytes, ..]: Operands) -> Option<Message> {
        let (communicator, size) = self.communicator(group, number)?;
        let peer = u32::try_from(peer).ok().filter(|&peer| peer < size)?;
        Some(Message {
            communicator,
            peer,
            tag: tag as u32,
            bytes,
        })
    }

    #[inline(always)]
    fn collective(
        &self,
        [group, number, operation, root, sent, received, _]: Operands,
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
    pub(super) fn opening(&self, code: u64, operands: Operands) -> Option<EventKind> {
        let [first, bytes, _, _, _, request, _] = operands;
        let target = first as u32;
        Some(match code {
            1 => EventKind::Send(self.message(operands)?, (request != 0).then_some(request)),
            3 => EventKind::ReceivePosted(first),
            6 => self
                .collective(operands)
                .map(|_| EventKind::CollectiveBegin)?,
            7 => EventKind::Put { target, bytes },
            8 => EventKind::Get { target, bytes },
            _ => return None,
        })
    }

    /// What a code puts in its own place. `None` if it names something unknown.
    #[inline(always)]
    pub(super) fn occurrence(&self, code: u64, operands: Operands) -> Option<EventKind> {
        let [first, second, third, fourth, _, request, _] = operands;
        let parts = &self.parts;
        let path = || Some(parts.nodes.get(&(first as u32))?.path);
        let time = |tick: u64| self.time(tick.clamp(parts.start_tick, parts.end_tick));
        Some(match code {
            2 => EventKind::SendDone(first),
            4 => EventKind::Receive(self.message(operands)?, (request != 0).then_some(request)),
            5 => EventKind::RequestDropped(first),
            6 => EventKind::CollectiveEnd(self.collective(operands)?),
            14 => EventKind::Counter {
                metric: *parts.metrics.get(&(first as u32))?,
                value: f64::from_bits(second.swap_bytes()),
            },
            15 => EventKind::Sample(path()?),
            16 => EventKind::Activity {
                path: path()?,
                queue: second as u32,
                start: time(third),
                end: time(third.saturating_add(fourth)),
            },
            _ => return None,
        })
    }
}
