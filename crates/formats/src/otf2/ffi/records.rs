//! A location's event records, as they are stored. Their references are to global definitions.

use rsinst_model::trace::Message;

use super::{Callback, Code, Handle, Library, copied};
use crate::otf2::codes::{self, value_type};

/// What an export adds to a record, in attributes.
#[derive(Clone, Copy, Default)]
pub struct ExtraAttributes {
    /// The call path of an `Enter`, where that does not follow from the open one.
    pub path: Option<u32>,
    /// When a thread heard of the device's work that a `Leave` ends.
    pub reported: Option<u64>,
}

/// The ids of the attributes that are read, if the archive defines them.
#[derive(Clone, Copy, Default)]
pub struct Attributes {
    pub path: Option<u32>,
    pub reported: Option<u32>,
    pub pid: Option<u32>,
}

#[derive(Clone, Copy)]
pub enum RegionOrContext {
    Region(u32),
    Context(u32),
}

#[derive(Clone, Copy)]
pub struct CollectivePart {
    pub operation: u8,
    pub communicator: u32,
    pub root: u32,
    pub sent: u64,
    pub received: u64,
}

pub enum Record {
    Enter(RegionOrContext, ExtraAttributes),
    Leave(RegionOrContext, ExtraAttributes),
    Sample {
        context: u32,
    },
    Flush {
        end: u64,
    },
    ProgramBegin {
        words: Vec<u32>,
        pid: Option<u64>,
    },
    ProgramEnd,
    Send(Message, Option<u64>),
    Receive(Message, Option<u64>),
    SendDone(u64),
    ReceivePosted(u64),
    Cancelled(u64),
    CollectiveBegin,
    CollectiveEnd(CollectivePart),
    /// The end of a non-blocking collective operation.
    CollectiveDone {
        sent: u64,
        received: u64,
    },
    Transfer {
        window: u32,
        remote: u32,
        put: Option<u64>,
        got: Option<u64>,
    },
    Fork,
    Join,
    TeamBegin(u32),
    TeamEnd,
    Lock {
        acquired: bool,
        paradigm: u8,
        id: u32,
        order: u32,
    },
    /// One member of a metric class.
    Metric {
        class: u32,
        member: u8,
        value: f64,
    },
    IoBegin {
        handle: u32,
        id: u64,
        mode: u8,
    },
    IoEnd {
        handle: u32,
        id: u64,
        bytes: u64,
    },
}

/// The callbacks' user data.
pub(super) struct Sink {
    pub library: &'static Library,
    pub attributes: Attributes,
    /// With their times, in ticks.
    pub records: Vec<(u64, Record)>,
}

impl Sink {
    #[inline]
    fn attribute(&self, list: Handle, id: Option<u32>) -> Option<u64> {
        let (id, mut kind, mut value) = (id.filter(|_| !list.is_null())?, 0, 0);
        // SAFETY: `list` is what the library passed to the running callback.
        let found = unsafe {
            (self.library.OTF2_AttributeList_TestAttributeByID)(list, id)
                && (self.library.OTF2_AttributeList_GetAttributeByID)(
                    list, id, &mut kind, &mut value,
                ) == 0
        };
        (found && kind == value_type::UINT64).then_some(value)
    }

    #[inline]
    fn extra(&self, list: Handle) -> ExtraAttributes {
        ExtraAttributes {
            path: self
                .attribute(list, self.attributes.path)
                .map(|id| id as u32),
            reported: self.attribute(list, self.attributes.reported),
        }
    }
}

fn message(peer: u32, communicator: u32, tag: u32, bytes: u64) -> Message {
    Message {
        communicator,
        peer,
        tag,
        bytes,
    }
}

/// # Safety
/// `types` and `values` point to `count` items.
unsafe fn metrics(
    class: u32,
    count: u8,
    types: *const u8,
    values: *const u64,
) -> impl Iterator<Item = Record> {
    (0..count).map(move |member| {
        // SAFETY: the caller's promise.
        let (kind, bits) = unsafe { (*types.add(member.into()), *values.add(member.into())) };
        let value = match kind {
            value_type::DOUBLE => f64::from_bits(bits),
            value_type::INT64 => bits.cast_signed() as f64,
            _ => bits as f64,
        };
        Record::Metric {
            class,
            member,
            value,
        }
    })
}

macro_rules! callbacks {
    ($sink:ident, $list:ident; $($record:ident($($field:ident: $type:ty),*) => $records:expr;)*) => {
        /// Their user data is a [`Sink`].
        pub(super) fn callbacks() -> Vec<Callback> {
            vec![$({
                #[allow(unused_variables, reason = "few records have attributes that are read")]
                unsafe extern "C" fn callback(
                    _location: u64, time: u64, _position: u64, data: Handle, $list: Handle, $($field: $type),*
                ) -> Code {
                    // SAFETY: the reader lends its `Sink` for the call.
                    let $sink = unsafe { &mut *data.cast::<Sink>() };
                    for record in $records {
                        $sink.records.push((time, record));
                    }
                    0
                }
                (concat!("OTF2_EvtReaderCallbacks_Set", stringify!($record), "Callback"), callback as *const ())
            }),*]
        }

        #[cfg(test)]
        pub(super) const SIGNATURES: &[super::Signature] = &[$((
            concat!("OTF2_EvtReaderCallback_", stringify!($record)),
            &[8, 8, 8, size_of::<Handle>(), size_of::<Handle>(), $(size_of::<$type>()),*],
        )),*];
    };
}

// The library turns version 1's records of OpenMP into those of threads.
callbacks! {
    sink, list;
    Enter(region: u32) => [Record::Enter(RegionOrContext::Region(region), sink.extra(list))];
    Leave(region: u32) => [Record::Leave(RegionOrContext::Region(region), sink.extra(list))];
    CallingContextEnter(context: u32, _distance: u32) =>
        [Record::Enter(RegionOrContext::Context(context), ExtraAttributes::default())];
    CallingContextLeave(context: u32) => [Record::Leave(RegionOrContext::Context(context), sink.extra(list))];
    CallingContextSample(context: u32, _distance: u32, _generator: u32) => [Record::Sample { context }];
    BufferFlush(end: u64) => [Record::Flush { end }];
    ProgramBegin(name: u32, count: u32, arguments: *const u32) => [Record::ProgramBegin {
        // SAFETY: the library passes that many.
        words: [vec![name], unsafe { copied(arguments, count as usize) }].concat(),
        pid: sink.attribute(list, sink.attributes.pid),
    }];
    ProgramEnd(_status: i64) => [Record::ProgramEnd];

    MpiSend(peer: u32, communicator: u32, tag: u32, bytes: u64) =>
        [Record::Send(message(peer, communicator, tag, bytes), None)];
    MpiIsend(peer: u32, communicator: u32, tag: u32, bytes: u64, request: u64) =>
        [Record::Send(message(peer, communicator, tag, bytes), Some(request))];
    MpiRecv(peer: u32, communicator: u32, tag: u32, bytes: u64) =>
        [Record::Receive(message(peer, communicator, tag, bytes), None)];
    MpiIrecv(peer: u32, communicator: u32, tag: u32, bytes: u64, request: u64) =>
        [Record::Receive(message(peer, communicator, tag, bytes), Some(request))];
    MpiIsendComplete(request: u64) => [Record::SendDone(request)];
    MpiIrecvRequest(request: u64) => [Record::ReceivePosted(request)];
    MpiRequestCancelled(request: u64) => [Record::Cancelled(request)];
    MpiCollectiveBegin() => [Record::CollectiveBegin];
    MpiCollectiveEnd(operation: u8, communicator: u32, root: u32, sent: u64, received: u64) =>
        [Record::CollectiveEnd(CollectivePart { operation, communicator, root, sent, received })];
    NonBlockingCollectiveComplete(_operation: u8, _communicator: u32, _root: u32, sent: u64, received: u64,
                                  _request: u64) => [Record::CollectiveDone { sent, received }];
    RmaPut(window: u32, remote: u32, bytes: u64, _id: u64) =>
        [Record::Transfer { window, remote, put: Some(bytes), got: None }];
    RmaGet(window: u32, remote: u32, bytes: u64, _id: u64) =>
        [Record::Transfer { window, remote, put: None, got: Some(bytes) }];
    RmaAtomic(window: u32, remote: u32, _kind: u8, sent: u64, received: u64, _id: u64) =>
        [Record::Transfer { window, remote, put: Some(sent), got: (received > 0).then_some(received) }];

    ThreadFork(_paradigm: u8, _threads: u32) => [Record::Fork];
    ThreadJoin(_paradigm: u8) => [Record::Join];
    ThreadTeamBegin(team: u32) => [Record::TeamBegin(team)];
    ThreadTeamEnd(_team: u32) => [Record::TeamEnd];
    ThreadAcquireLock(paradigm: u8, id: u32, order: u32) => [Record::Lock { acquired: true, paradigm, id, order }];
    ThreadReleaseLock(paradigm: u8, id: u32, order: u32) => [Record::Lock { acquired: false, paradigm, id, order }];

    Metric(class: u32, count: u8, types: *const u8, values: *const u64) =>
        // SAFETY: the library passes that many, and they are read before the callback returns.
        unsafe { metrics(class, count, types, values) };
    IoOperationBegin(handle: u32, mode: u8, _flags: u32, _bytes: u64, id: u64) =>
        [Record::IoBegin { handle, id, mode }];
    IoOperationComplete(handle: u32, bytes: u64, id: u64) =>
        [Record::IoEnd { handle, id, bytes: if bytes == codes::UNDEFINED_64 { 0 } else { bytes } }];
}
