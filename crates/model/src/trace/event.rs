//! What happens on a thread, one moment at a time.

use crate::{MetricId, PathId};

/// Nanoseconds since the trace's origin.
pub type Time = i64;

/// An index into [`super::Definitions::communicators`].
pub type CommunicatorId = u32;

/// Names a non-blocking operation from its start to its end, within its process.
pub type RequestId = u64;

/// Names one execution of a parallel region, within its process.
pub type TeamId = u64;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Event {
    pub time: Time,
    pub kind: EventKind,
}

/// One end of a message.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Message {
    pub communicator: CommunicatorId,
    /// The other end's rank in the communicator; in an intercommunicator, in the other group.
    pub peer: u32,
    pub tag: u32,
    pub bytes: u64,
}

/// The collective operations, in the order of OTF2's numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operation {
    Barrier,
    Broadcast,
    Gather,
    Gatherv,
    Scatter,
    Scatterv,
    Allgather,
    Allgatherv,
    Alltoall,
    Alltoallv,
    Alltoallw,
    Allreduce,
    Reduce,
    ReduceScatter,
    Scan,
    Exscan,
    ReduceScatterBlock,
    /// Making or freeing a communicator or window, and whatever else moves no data.
    Other,
}

impl Operation {
    /// The operation with one of OTF2's numbers.
    pub fn numbered(number: u64) -> Self {
        use Operation::*;
        #[rustfmt::skip]
        const KNOWN: [Operation; Other as usize] = [
            Barrier, Broadcast, Gather, Gatherv, Scatter, Scatterv, Allgather, Allgatherv, Alltoall,
            Alltoallv, Alltoallw, Allreduce, Reduce, ReduceScatter, Scan, Exscan, ReduceScatterBlock,
        ];
        KNOWN.get(number as usize).copied().unwrap_or(Other)
    }
}

/// One member's part in a blocking collective operation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Collective {
    pub operation: Operation,
    pub communicator: CommunicatorId,
    /// The root's rank in the communicator.
    pub root: Option<u32>,
    pub sent: u64,
    pub received: u64,
}

/// All but `Enter` and `Leave` belong to the innermost open region.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum EventKind {
    /// Visits nest, but a path's parent need not be the open one: a task runs inside a barrier and
    /// hangs under the parallel region, and hot, short callers are left out of a trace.
    Enter(PathId),
    /// Ends the innermost open visit, which is of this path.
    Leave(PathId),

    /// A blocking send or, with a request, the start of a non-blocking one.
    Send(Message, Option<RequestId>),
    /// A non-blocking send has completed.
    SendDone(RequestId),
    /// A non-blocking receive is posted. Receives match sends in the order of their posting.
    ReceivePosted(RequestId),
    /// A message has arrived: in a blocking receive, or in the call that completes the request.
    Receive(Message, Option<RequestId>),
    /// The request will never complete: it was cancelled, freed or failed.
    RequestDropped(RequestId),
    CollectiveBegin,
    CollectiveEnd(Collective),
    /// A one-sided transfer, to or from a rank of `MPI_COMM_WORLD` or a processing element.
    Put {
        target: u32,
        bytes: u64,
    },
    Get {
        target: u32,
        bytes: u64,
    },

    /// On the master, before its own `TeamBegin`.
    Fork {
        team: TeamId,
    },
    /// On each member, just before it enters the parallel region. The master's number is 0.
    TeamBegin {
        team: TeamId,
        number: u32,
        size: u32,
    },
    /// On each member, just after it leaves the parallel region.
    TeamEnd {
        team: TeamId,
    },
    /// On the master, after its own `TeamEnd`.
    Join {
        team: TeamId,
    },
    /// The thread has got a lock of its process. `order` grows with each acquisition of that lock.
    Acquire {
        lock: u64,
        order: u64,
    },
    Release {
        lock: u64,
        order: u64,
    },

    /// The value that a counter has reached.
    Counter {
        metric: MetricId,
        value: f64,
    },
    /// A sample found the thread here.
    Sample(PathId),
    /// Work that a device did for the thread, reported afterwards. The queue is its process's.
    Activity {
        path: PathId,
        queue: u32,
        start: Time,
        end: Time,
    },
}
