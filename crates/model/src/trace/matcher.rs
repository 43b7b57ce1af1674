//! Finds the ends of one process's messages, for wait states, clocks and arrows alike.
//!
//! Among the ends with one envelope, the kth send to be started belongs to the kth receive to be
//! started. An end is known only once it is complete, so its user puts it back into that order.

use super::requests::Requests;
use super::{Communicator, CommunicatorId, Message, QuickMap, RequestId};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Envelope {
    pub communicator: CommunicatorId,
    /// Ranks of `MPI_COMM_WORLD`.
    pub from: u32,
    pub to: u32,
    pub tag: u32,
}

/// A send or a receive. `M` is what the user keeps of a moment.
pub struct MessageEnd<M> {
    pub is_send: bool,
    /// `None` if the peer is unknown.
    pub envelope: Option<Envelope>,
    pub started: M,
    /// Otherwise its request was dropped. Such a send still arrives, but a receive gets nothing.
    pub is_complete: bool,
}

/// Each method returns the end that its event finishes, if any.
pub struct Matcher<'a, M> {
    communicators: &'a [Communicator],
    rank: Option<u32>,
    peers: QuickMap<CommunicatorId, Option<&'a [u32]>>,
    /// When each request started, and a send's message.
    open: Requests<(M, Option<Message>)>,
}

impl Communicator {
    /// The ranks of `MPI_COMM_WORLD` that the member with this one addresses.
    pub fn addressed_by(&self, rank: Option<u32>) -> &[u32] {
        match self.others.is_empty() || rank.is_some_and(|rank| self.others.contains(&rank)) {
            true => &self.members,
            false => &self.others,
        }
    }

    /// A member's rank in its group. OTF2 lists no members for `MPI_COMM_SELF`.
    pub fn position_of(&self, rank: u32) -> Option<u32> {
        let within = |group: &[u32]| match group.get(rank as usize) {
            Some(&member) if member == rank => Some(rank),
            _ => Some(group.iter().position(|&member| member == rank)? as u32),
        };
        let position = within(&self.members).or_else(|| within(&self.others));
        position.or(self.members.is_empty().then_some(0))
    }
}

impl<'a, M> Matcher<'a, M> {
    pub fn new(communicators: &'a [Communicator], rank: Option<u32>) -> Self {
        Self {
            communicators,
            rank,
            peers: QuickMap::default(),
            open: Requests::default(),
        }
    }

    #[inline(always)]
    pub fn send(
        &mut self,
        message: Message,
        request: Option<RequestId>,
        now: M,
    ) -> Option<MessageEnd<M>> {
        match request {
            Some(request) => self.start(request, now, Some(message)),
            None => Some(self.end(true, Some(message), now, true)),
        }
    }

    #[inline(always)]
    pub fn post(&mut self, request: RequestId, now: M) -> Option<MessageEnd<M>> {
        self.start(request, now, None)
    }

    #[inline(always)]
    pub fn receive(
        &mut self,
        message: Message,
        request: Option<RequestId>,
        now: M,
    ) -> MessageEnd<M> {
        let posted = match request {
            Some(request) => self.open.remove(request),
            None => None,
        };
        self.end(
            false,
            Some(message),
            posted.map_or(now, |open| open.0),
            true,
        )
    }

    /// A send is done, or any request is dropped.
    #[inline(always)]
    pub fn close(&mut self, request: RequestId, is_done: bool) -> Option<MessageEnd<M>> {
        let (started, sent) = self.open.remove(request)?;
        Some(self.end(sent.is_some(), sent, started, is_done && sent.is_some()))
    }

    /// The requests that were never closed, in no particular order.
    pub fn unclosed(&self) -> Vec<RequestId> {
        self.open.ids().collect()
    }

    /// A request that is started again has been dropped.
    #[inline(always)]
    fn start(
        &mut self,
        request: RequestId,
        now: M,
        sent: Option<Message>,
    ) -> Option<MessageEnd<M>> {
        let (started, sent) = self.open.insert(request, (now, sent))?;
        Some(self.end(sent.is_some(), sent, started, false))
    }

    #[inline(always)]
    fn end(
        &mut self,
        is_send: bool,
        message: Option<Message>,
        started: M,
        is_complete: bool,
    ) -> MessageEnd<M> {
        MessageEnd {
            is_send,
            envelope: match message {
                Some(message) => self.envelope(message, is_send),
                None => None,
            },
            started,
            is_complete,
        }
    }

    #[inline(always)]
    fn envelope(&mut self, message: Message, is_send: bool) -> Option<Envelope> {
        let (own, communicator) = (self.rank?, message.communicator);
        let communicators = self.communicators;
        let find = move || {
            let groups = communicators.get(communicator as usize)?;
            groups
                .position_of(own)
                .map(|_| groups.addressed_by(Some(own)))
        };
        let peer = match (*self.peers.get_or(communicator, find))? {
            [] => own,
            peers => *peers.get(message.peer as usize)?,
        };
        let (from, to) = if is_send { (own, peer) } else { (peer, own) };
        Some(Envelope {
            communicator,
            from,
            to,
            tag: message.tag,
        })
    }
}
