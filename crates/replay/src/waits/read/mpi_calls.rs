//! Follows one process's MPI calls: finds the ends of its messages, numbers the
//! collective operations, and sends both to where they meet their other parts.

use rsinst_model::trace::{
    Collective, CommunicatorId, Matcher, Message, MessageEnd, QuickMap, RequestId,
};

use crate::store::wire::{Sink, Source, Wire, record};
use crate::store::{Inbox, Key, Mail, Outbox};
use crate::waits::meet::call::Call;
use crate::waits::meet::collectives::{self, Part, Shape};
use crate::waits::meet::messages::{self, Channel, End};
use crate::waits::shared::layout::{EVERYONE, Layout, LocationId, ProcessId};
use crate::waits::shared::tally::{Figure, Tally};

/// What the first stage sends.
pub struct Parts<'a> {
    pub messages: Mail<'a>,
    pub collectives: Mail<'a>,
    pub teams: Mail<'a>,
    /// For a process whose threads share MPI, their actions.
    pub shared: Mail<'a>,
}

/// Without its size, which no wait depends on.
impl Wire for Message {
    fn write(&self, out: &mut impl Sink) {
        (self.communicator, (self.peer, self.tag)).write(out);
    }

    fn read(fields: &mut impl Source) -> Self {
        Self {
            communicator: fields.take(),
            peer: fields.take(),
            tag: fields.take(),
            bytes: 0,
        }
    }
}

record! {
    /// What a rank does in a collective operation.
    pub struct Role {
        pub shape: Shape,
        pub communicator: CommunicatorId,
        pub root: Option<u32>,
        pub sends: bool,
        pub receives: bool,
    }
}

impl Role {
    pub fn plain(shape: Shape, communicator: CommunicatorId) -> Self {
        Self {
            shape,
            communicator,
            root: None,
            sends: false,
            receives: false,
        }
    }

    /// `None` for an operation that has no wait state.
    #[inline(always)]
    pub fn of(collective: &Collective) -> Option<Self> {
        Some(Self {
            root: collective.root,
            sends: collective.sent > 0,
            receives: collective.received > 0,
            ..Self::plain(Shape::of(collective.operation)?, collective.communicator)
        })
    }
}

#[derive(Clone, Copy, Debug)]
pub enum Action {
    Send(Message, Option<RequestId>),
    SendDone(RequestId),
    Posted(RequestId),
    Receive(Message, Option<RequestId>),
    Dropped(RequestId),
    Collective(Role),
}

impl Wire for Action {
    fn write(&self, out: &mut impl Sink) {
        match *self {
            Self::Send(message, request) => (0_u8, (message, request)).write(out),
            Self::SendDone(request) => (1_u8, request).write(out),
            Self::Posted(request) => (2_u8, request).write(out),
            Self::Receive(message, request) => (3_u8, (message, request)).write(out),
            Self::Dropped(request) => (4_u8, request).write(out),
            Self::Collective(role) => (5_u8, role).write(out),
        }
    }

    fn read(fields: &mut impl Source) -> Self {
        match fields.take::<u8>() {
            0 => Self::Send(fields.take(), fields.take()),
            1 => Self::SendDone(fields.take()),
            2 => Self::Posted(fields.take()),
            3 => Self::Receive(fields.take(), fields.take()),
            4 => Self::Dropped(fields.take()),
            _ => Self::Collective(fields.take()),
        }
    }
}

/// The start of a send or receive.
#[derive(Clone, Copy)]
struct Start {
    /// When its call was entered, and its number among the process's starts.
    key: Key,
    location: LocationId,
}

/// The process as a member of a communicator.
#[derive(Clone, Copy)]
struct Member {
    position: u32,
    is_inter: bool,
    row_bits: u32,
    collectives: i64,
}

pub struct MpiCalls<'a> {
    layout: &'a Layout<'a>,
    process: ProcessId,
    messages: Outbox<'a>,
    collectives: Outbox<'a>,
    members: QuickMap<CommunicatorId, Option<Member>>,
    matcher: Matcher<'a, Start>,
    starts: u32,
    /// Receives and sends whose peer is not in the trace.
    unmatched: [usize; 2],
}

impl<'a> MpiCalls<'a> {
    /// For the process of `location`, in whose name it sends.
    pub fn new(layout: &'a Layout<'a>, parts: &'a Parts<'a>, location: LocationId) -> Self {
        let process = layout.processes[location as usize];
        Self {
            layout,
            process,
            messages: parts.messages.outbox(location.into()),
            collectives: parts.collectives.outbox(location.into()),
            members: QuickMap::default(),
            matcher: Matcher::new(layout.communicators, layout.rank_of(process)),
            starts: 0,
            unmatched: [0; 2],
        }
    }

    /// Takes the actions of a process whose threads share MPI.
    pub fn take_all(layout: &Layout, parts: &Parts, inbox: Inbox, tally: &mut Tally) {
        let mut calls = None;
        inbox.receive_all(|_, (action, call): (Action, Call), _| {
            let begin = || MpiCalls::new(layout, parts, call.location);
            calls.get_or_insert_with(begin).take(action, call);
        });
        if let Some(calls) = calls {
            calls.finish(tally);
        }
    }

    #[inline(always)]
    pub fn take(&mut self, action: Action, call: Call) {
        self.starts = self.starts.wrapping_add(1);
        let start = Start {
            key: (call.enter, self.starts),
            location: call.location,
        };
        let end = match action {
            Action::Send(message, request) => self.matcher.send(message, request, start),
            Action::SendDone(request) => self.matcher.close(request, true),
            Action::Posted(request) => self.matcher.post(request, start),
            Action::Receive(message, request) => {
                Some(self.matcher.receive(message, request, start))
            }
            Action::Dropped(request) => self.matcher.close(request, false),
            Action::Collective(role) => return self.send_part(role, call),
        };
        if let Some(end) = end {
            let done = end.is_complete.then_some(call);
            self.send_end(end, done);
        }
    }

    #[inline(always)]
    fn send_end(&mut self, end: MessageEnd<Start>, done: Option<Call>) {
        let (is_send, own) = (end.is_send, self.process);
        let found = end.envelope.and_then(|envelope| {
            let rank = if is_send { envelope.to } else { envelope.from };
            Some((envelope, self.layout.process_of_rank(rank)?))
        });
        let Some((envelope, peer)) = found else {
            self.unmatched[usize::from(is_send)] += usize::from(is_send || end.is_complete);
            return;
        };
        let record = End {
            channel: Channel {
                communicator: envelope.communicator,
                tag: envelope.tag,
            },
            is_send,
            location: end.started.location,
            done,
        };
        let (from, to) = if is_send { (own, peer) } else { (peer, own) };
        (self.messages).send(messages::address(from, to), end.started.key, &record);
    }

    #[inline(always)]
    fn send_part(&mut self, role: Role, call: Call) {
        let (layout, process) = (self.layout, self.process);
        let find = move || find_member(layout, process, role.communicator);
        let Some(member) = self.members.get_or(role.communicator, find) else {
            return;
        };
        // Counted apart, since a trace may lack either.
        let number = match role.shape {
            Shape::Init => -2,
            Shape::Finalize => -1,
            _ => member.collectives,
        };
        member.collectives += 1;
        let is_root = match role.shape {
            _ if !member.is_inter => role.root == Some(member.position),
            Shape::OneToAll => role.sends,
            _ => role.receives,
        };
        let part = Part {
            shape: role.shape,
            position: member.position,
            is_root,
            sends: role.sends,
            receives: role.receives,
            call,
        };
        let address = collectives::address(role.communicator, member.row_bits, number);
        self.collectives.send(address, (number, 0), &part);
    }

    pub fn finish(mut self, tally: &mut Tally) {
        for request in self.matcher.unclosed() {
            if let Some(end) = self.matcher.close(request, false) {
                self.send_end(end, None);
            }
        }
        tally.count(Figure::UnmatchedReceives, self.unmatched[0]);
        tally.count(Figure::UnmatchedSends, self.unmatched[1]);
    }
}

/// `None` also where it has nobody to wait for.
fn find_member(
    layout: &Layout,
    process: ProcessId,
    communicator: CommunicatorId,
) -> Option<Member> {
    let size = layout.size_of(communicator);
    let rank = layout.rank_of(process).filter(|_| size > 1)?;
    let (position, is_inter) = match layout.communicators.get(communicator as usize) {
        Some(groups) => (groups.position_of(rank)?, !groups.others.is_empty()),
        None => (communicator == EVERYONE).then_some((rank, false))?,
    };
    Some(Member {
        position,
        is_inter,
        row_bits: collectives::row_bits(size),
        collectives: 0,
    })
}
