//! Follows one process's MPI calls: joins each request's start with its end, numbers the
//! collective operations, and sends both to where they meet their other parts.

use foldhash::HashMap;
use rsinst_model::trace::{Collective, CommunicatorId, Message, RequestId, Time};

use crate::store::wire::{Fields, Sink, Wire, record};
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

record! {
    pub struct Envelope {
        pub communicator: CommunicatorId,
        pub peer: u32,
        pub tag: u32,
    }
}

impl From<Message> for Envelope {
    fn from(message: Message) -> Self {
        Self {
            communicator: message.communicator,
            peer: message.peer,
            tag: message.tag,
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
    Send(Envelope, Option<RequestId>),
    SendDone(RequestId),
    Posted(RequestId),
    Receive(Envelope, Option<RequestId>),
    Dropped(RequestId),
    Collective(Role),
}

impl Wire for Action {
    fn write(&self, out: &mut impl Sink) {
        match *self {
            Self::Send(envelope, request) => (0_u8, (envelope, request)).write(out),
            Self::SendDone(request) => (1_u8, request).write(out),
            Self::Posted(request) => (2_u8, request).write(out),
            Self::Receive(envelope, request) => (3_u8, (envelope, request)).write(out),
            Self::Dropped(request) => (4_u8, request).write(out),
            Self::Collective(role) => (5_u8, role).write(out),
        }
    }

    fn read(fields: &mut Fields) -> Self {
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

/// The process's place in a communicator.
#[derive(Clone, Copy)]
struct Seat<'a> {
    position: u32,
    /// The ranks that its messages name.
    peers: &'a [u32],
    is_inter: bool,
    collectives: i64,
}

pub struct MpiCalls<'a> {
    layout: &'a Layout<'a>,
    process: ProcessId,
    messages: Outbox<'a>,
    collectives: Outbox<'a>,
    seats: HashMap<CommunicatorId, Option<Seat<'a>>>,
    sends: HashMap<RequestId, (Start, Envelope)>,
    receives: HashMap<RequestId, Start>,
    starts: u32,
    /// Receives and sends whose peer is not in the trace.
    unmatched: [usize; 2],
}

impl<'a> MpiCalls<'a> {
    /// For the process of `location`, in whose name it sends.
    pub fn new(layout: &'a Layout<'a>, parts: &'a Parts<'a>, location: LocationId) -> Self {
        Self {
            layout,
            process: layout.processes[location as usize],
            messages: parts.messages.outbox(location.into()),
            collectives: parts.collectives.outbox(location.into()),
            seats: HashMap::default(),
            sends: HashMap::default(),
            receives: HashMap::default(),
            starts: 0,
            unmatched: [0; 2],
        }
    }

    /// Takes the actions of a process whose threads share MPI.
    pub fn take_all(layout: &Layout, parts: &Parts, mut inbox: Inbox, tally: &mut Tally) {
        let mut calls = None;
        while let Some((_, mut fields)) = inbox.receive() {
            let (action, call): (Action, Call) = fields.take();
            let begin = || MpiCalls::new(layout, parts, call.location);
            calls.get_or_insert_with(begin).take(action, call);
        }
        if let Some(calls) = calls {
            calls.finish(tally);
        }
    }

    #[inline]
    pub fn take(&mut self, action: Action, call: Call) {
        self.starts = self.starts.wrapping_add(1);
        let start = Start {
            key: (call.enter, self.starts),
            location: call.location,
        };
        match action {
            Action::Send(envelope, None) => self.send_end(true, start, envelope, Some(call)),
            Action::Send(envelope, Some(request)) => {
                if let Some((start, envelope)) = self.sends.insert(request, (start, envelope)) {
                    self.send_end(true, start, envelope, None);
                }
            }
            Action::SendDone(request) => self.end_send(request, Some(call)),
            Action::Posted(request) => drop(self.receives.insert(request, start)),
            Action::Receive(envelope, request) => {
                let posted = request.and_then(|request| self.receives.remove(&request));
                self.send_end(false, posted.unwrap_or(start), envelope, Some(call));
            }
            Action::Dropped(request) => {
                self.receives.remove(&request);
                // A send whose request is freed still arrives.
                self.end_send(request, None);
            }
            Action::Collective(role) => self.send_part(role, call),
        }
    }

    fn end_send(&mut self, request: RequestId, done: Option<Call>) {
        if let Some((start, envelope)) = self.sends.remove(&request) {
            self.send_end(true, start, envelope, done);
        }
    }

    #[inline]
    fn seat(&mut self, communicator: CommunicatorId) -> Option<&mut Seat<'a>> {
        let find = || find_seat(self.layout, self.process, communicator);
        self.seats.entry(communicator).or_insert_with(find).as_mut()
    }

    #[inline]
    fn send_end(&mut self, is_send: bool, start: Start, envelope: Envelope, done: Option<Call>) {
        let (layout, own) = (self.layout, self.process);
        let peer = self.seat(envelope.communicator).and_then(|seat| {
            if seat.peers.is_empty() {
                return Some(own);
            }
            layout.process_of_rank(*seat.peers.get(envelope.peer as usize)?)
        });
        let Some(peer) = peer else {
            self.unmatched[usize::from(is_send)] += 1;
            return;
        };
        let end = End {
            channel: Channel {
                is_upward: if is_send { own < peer } else { peer < own },
                communicator: envelope.communicator,
                tag: envelope.tag,
            },
            is_send,
            location: start.location,
            done,
        };
        (self.messages).send(messages::address(own, peer), start.key, &end);
    }

    fn send_part(&mut self, role: Role, call: Call) {
        let size = self.layout.size_of(role.communicator);
        let Some(seat) = self.seat(role.communicator).filter(|_| size > 1) else {
            return;
        };
        // Counted apart, since a trace may lack either.
        let number = match role.shape {
            Shape::Init => -2,
            Shape::Finalize => -1,
            _ => seat.collectives,
        };
        seat.collectives += 1;
        let is_root = match role.shape {
            _ if !seat.is_inter => role.root == Some(seat.position),
            Shape::OneToAll => role.sends,
            _ => role.receives,
        };
        let part = Part {
            shape: role.shape,
            position: seat.position,
            is_root,
            sends: role.sends,
            receives: role.receives,
            call,
        };
        let address = collectives::address(role.communicator, size, number);
        self.collectives.send(address, (number, 0), &part);
    }

    pub fn finish(mut self, tally: &mut Tally) {
        for (start, envelope) in std::mem::take(&mut self.sends).into_values() {
            self.send_end(true, start, envelope, None);
        }
        tally.count(Figure::UnmatchedReceives, self.unmatched[0]);
        tally.count(Figure::UnmatchedSends, self.unmatched[1]);
    }
}

/// `None` if the process is not a member. One without members is a process's own.
fn find_seat<'a>(
    layout: &Layout<'a>,
    process: ProcessId,
    communicator: CommunicatorId,
) -> Option<Seat<'a>> {
    let rank = layout.profile.processes[process as usize].own_rank()?;
    let seat = |position: usize, peers, is_inter| Seat {
        position: position as u32,
        peers,
        is_inter,
        collectives: 0,
    };
    if communicator == EVERYONE {
        return Some(seat(rank as usize, &[], false));
    }
    let groups = layout.communicators.get(communicator as usize)?;
    let (members, others) = (groups.members.as_slice(), groups.others.as_slice());
    let position_in = |group: &[u32]| match group.get(rank as usize) {
        Some(&member) if member == rank => Some(rank as usize),
        _ => group.iter().position(|&member| member == rank),
    };
    match position_in(members) {
        _ if members.is_empty() => Some(seat(0, members, false)),
        Some(position) if others.is_empty() => Some(seat(position, members, false)),
        Some(position) => Some(seat(position, others, true)),
        None => Some(seat(position_in(others)?, members, true)),
    }
}
