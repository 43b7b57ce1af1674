//! What the operands of an event mean, where that does not depend on earlier events.

use rsinst_model::trace::{Collective, EventKind, Message, Operation};

use super::TracedProcess;
use super::scan::Operands;

impl TracedProcess {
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
