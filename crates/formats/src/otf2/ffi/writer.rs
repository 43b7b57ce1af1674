//! Writes an archive: each location's records, then the global definitions.

use std::ffi::{CStr, CString};
use std::marker::PhantomData;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::ptr::{null, null_mut};

use super::definitions::PropertyOwner;
use super::reader::Chunks;
use super::{Handle, Library, Outcome};
use crate::otf2::codes::{self, value_type};

const WRITE_MODE: u8 = 0;
const UNCOMPRESSED: u8 = 1;
const FLUSH: u8 = 1;

#[repr(C)]
struct FlushCallbacks {
    before: extern "C" fn(Handle, u8, u64, Handle, bool) -> u8,
    /// Without it, no flush is recorded as an event.
    after: Option<extern "C" fn()>,
}

#[repr(C)]
struct MemoryCallbacks {
    allocate: unsafe extern "C" fn(Handle, u8, u64, *mut Handle, u64) -> Handle,
    free: unsafe extern "C" fn(Handle, u8, u64, *mut Handle, bool),
}

static FLUSH_CALLBACKS: FlushCallbacks = FlushCallbacks {
    before: always_flush,
    after: None,
};
static MEMORY_CALLBACKS: MemoryCallbacks = MemoryCallbacks {
    allocate: allocate_one_chunk,
    free: free_chunk,
};

extern "C" fn always_flush(_: Handle, _: u8, _: u64, _: Handle, _: bool) -> u8 {
    FLUSH
}

/// Left to itself, the library fills 128 MiB for each location before it writes. Refused a second
/// chunk, it writes the first.
unsafe extern "C" fn allocate_one_chunk(
    _: Handle,
    _: u8,
    _: u64,
    chunk: *mut Handle,
    size: u64,
) -> Handle {
    // SAFETY: `chunk` is the buffer's own slot, which starts as null.
    unsafe {
        if !(*chunk).is_null() {
            return null_mut();
        }
        *chunk = libc::malloc(size as usize);
        *chunk
    }
}

unsafe extern "C" fn free_chunk(_: Handle, _: u8, _: u64, chunk: *mut Handle, _: bool) {
    // SAFETY: the slot holds null or what `allocate_one_chunk` got.
    unsafe { libc::free(chunk.replace(null_mut())) }
}

fn c_text(bytes: &[u8]) -> CString {
    let bytes = bytes
        .iter()
        .map(|&byte| if byte == 0 { b'?' } else { byte });
    CString::new(Vec::from_iter(bytes)).unwrap_or_default()
}

/// An archive that is being written. Unless it is closed, it is abandoned as it is: after a failed
/// write, the library's own cleaning up is not to be trusted.
pub struct Writer {
    library: &'static Library,
    handle: Handle,
    attributes: Handle,
}

impl Writer {
    pub fn create(
        library: &'static Library,
        folder: &Path,
        name: &Path,
        chunks: Chunks,
    ) -> Outcome<Self> {
        let [folder, name] = [folder, name].map(|path| c_text(path.as_os_str().as_bytes()));
        let creator = c_text(concat!("rsinst ", env!("CARGO_PKG_VERSION")).as_bytes());
        // SAFETY: the texts are C strings, and the callbacks are static.
        unsafe {
            let handle = library.obtained((library.OTF2_Archive_Open)(
                folder.as_ptr(),
                name.as_ptr(),
                WRITE_MODE,
                chunks.events,
                chunks.definitions,
                codes::SUBSTRATE_POSIX,
                UNCOMPRESSED,
            ))?;
            let (flush, memory) = (&raw const FLUSH_CALLBACKS, &raw const MEMORY_CALLBACKS);
            library.check((library.OTF2_Archive_SetFlushCallbacks)(
                handle,
                flush.cast(),
                null(),
            ))?;
            library.check((library.OTF2_Archive_SetMemoryCallbacks)(
                handle,
                memory.cast(),
                null(),
            ))?;
            library.check((library.OTF2_Archive_SetSerialCollectiveCallbacks)(handle))?;
            library.check((library.OTF2_Archive_SetCreator)(handle, creator.as_ptr()))?;
            library.check((library.OTF2_Archive_OpenEvtFiles)(handle))?;
            library.check((library.OTF2_Archive_OpenDefFiles)(handle))?;
            let attributes = library.obtained((library.OTF2_AttributeList_New)())?;
            Ok(Self {
                library,
                handle,
                attributes,
            })
        }
    }

    pub fn set_property(&self, name: &CStr, value: bool) -> Outcome<()> {
        // SAFETY: the handle is open, and the name is a C string.
        self.library.check(unsafe {
            (self.library.OTF2_Archive_SetBoolProperty)(self.handle, name.as_ptr(), value, true)
        })
    }

    /// There may be one writer of a location, once.
    pub fn records(&self, location: u64) -> Outcome<RecordWriter<'_>> {
        // SAFETY: the handle is open.
        let handle = self
            .library
            .obtained(unsafe { (self.library.OTF2_Archive_GetEvtWriter)(self.handle, location) })?;
        Ok(RecordWriter {
            archive: self,
            handle,
            location,
            count: 0,
        })
    }

    pub fn definitions(&self) -> Outcome<DefinitionWriter<'_>> {
        // SAFETY: the handle is open.
        let handle = self
            .library
            .obtained(unsafe { (self.library.OTF2_Archive_GetGlobalDefWriter)(self.handle) })?;
        Ok(DefinitionWriter {
            library: self.library,
            handle,
            archive: PhantomData,
        })
    }

    pub fn close(self) -> Outcome<()> {
        let library = self.library;
        // SAFETY: the handles are open, and no writer that borrows them is left.
        unsafe {
            library.check((library.OTF2_AttributeList_Delete)(self.attributes))?;
            library.check((library.OTF2_Archive_CloseEvtFiles)(self.handle))?;
            library.check((library.OTF2_Archive_CloseDefFiles)(self.handle))?;
            library.check((library.OTF2_Archive_Close)(self.handle))
        }
    }
}

/// The records of one location.
pub struct RecordWriter<'a> {
    archive: &'a Writer,
    handle: Handle,
    location: u64,
    count: u64,
}

macro_rules! records {
    ($($method:ident = $function:ident($($field:ident: $type:ty),*);)*) => {$(
        #[inline]
        pub fn $method(&mut self, time: u64, $($field: $type),*) -> Outcome<()> {
            let library = self.archive.library;
            self.count += 1;
            // SAFETY: the handles are open, and the rest are plain numbers.
            library.check(unsafe { (library.$function)(self.handle, self.archive.attributes, time, $($field),*) })
        }
    )*};
}

impl RecordWriter<'_> {
    records! {
        enter = OTF2_EvtWriter_Enter(region: u32);
        leave = OTF2_EvtWriter_Leave(region: u32);
        enter_context = OTF2_EvtWriter_CallingContextEnter(context: u32, distance: u32);
        leave_context = OTF2_EvtWriter_CallingContextLeave(context: u32);
        sample = OTF2_EvtWriter_CallingContextSample(context: u32, distance: u32, generator: u32);
        send = OTF2_EvtWriter_MpiSend(peer: u32, communicator: u32, tag: u32, bytes: u64);
        start_send = OTF2_EvtWriter_MpiIsend(peer: u32, communicator: u32, tag: u32, bytes: u64, request: u64);
        end_send = OTF2_EvtWriter_MpiIsendComplete(request: u64);
        receive = OTF2_EvtWriter_MpiRecv(peer: u32, communicator: u32, tag: u32, bytes: u64);
        start_receive = OTF2_EvtWriter_MpiIrecvRequest(request: u64);
        end_receive = OTF2_EvtWriter_MpiIrecv(peer: u32, communicator: u32, tag: u32, bytes: u64, request: u64);
        cancel = OTF2_EvtWriter_MpiRequestCancelled(request: u64);
        begin_collective = OTF2_EvtWriter_MpiCollectiveBegin();
        end_collective = OTF2_EvtWriter_MpiCollectiveEnd(operation: u8, communicator: u32, root: u32, sent: u64, received: u64);
        put = OTF2_EvtWriter_RmaPut(window: u32, remote: u32, bytes: u64, id: u64);
        get = OTF2_EvtWriter_RmaGet(window: u32, remote: u32, bytes: u64, id: u64);
        end_transfer = OTF2_EvtWriter_RmaOpCompleteBlocking(window: u32, id: u64);
        fork = OTF2_EvtWriter_ThreadFork(paradigm: u8, threads: u32);
        join = OTF2_EvtWriter_ThreadJoin(paradigm: u8);
        begin_team = OTF2_EvtWriter_ThreadTeamBegin(team: u32);
        end_team = OTF2_EvtWriter_ThreadTeamEnd(team: u32);
        acquire = OTF2_EvtWriter_ThreadAcquireLock(paradigm: u8, lock: u32, order: u32);
        release = OTF2_EvtWriter_ThreadReleaseLock(paradigm: u8, lock: u32, order: u32);
    }

    /// A value of a class that has one member.
    pub fn metric(&mut self, time: u64, class: u32, value_type: u8, bits: u64) -> Outcome<()> {
        let (library, attributes) = (self.archive.library, self.archive.attributes);
        self.count += 1;
        // SAFETY: the handles are open, and each pointer is to one item.
        library.check(unsafe {
            (library.OTF2_EvtWriter_Metric)(
                self.handle,
                attributes,
                time,
                class,
                1,
                &value_type,
                &bits,
            )
        })
    }

    /// Gives the next record an attribute.
    pub fn attach(&mut self, attribute: u32, value: u64) -> Outcome<()> {
        let library = self.archive.library;
        // SAFETY: the list is open.
        library.check(unsafe {
            (library.OTF2_AttributeList_AddUint64)(self.archive.attributes, attribute, value)
        })
    }

    /// Also writes the location's own definitions, which readers expect though there are none.
    /// Returns the number of records.
    pub fn close(self) -> Outcome<u64> {
        let (library, archive) = (self.archive.library, self.archive.handle);
        // SAFETY: the handles are open, and those that are closed are not used again.
        unsafe {
            library.check((library.OTF2_Archive_CloseEvtWriter)(archive, self.handle))?;
            let definitions =
                library.obtained((library.OTF2_Archive_GetDefWriter)(archive, self.location))?;
            library.check((library.OTF2_Archive_CloseDefWriter)(archive, definitions))?;
        }
        Ok(self.count)
    }
}

/// The global definitions. Version 2 ignores the last arguments that version 3 has added.
pub struct DefinitionWriter<'a> {
    library: &'static Library,
    handle: Handle,
    archive: PhantomData<&'a Writer>,
}

macro_rules! definitions {
    ($($method:ident = $function:ident($($field:ident: $type:ty),*);)*) => {$(
        pub fn $method(&self, $($field: $type),*) -> Outcome<()> {
            // SAFETY: the handle is open, and the rest are plain numbers.
            self.library.check(unsafe { (self.library.$function)(self.handle, $($field),*) })
        }
    )*};
}

#[allow(clippy::too_many_arguments, reason = "they are the library's")]
impl DefinitionWriter<'_> {
    definitions! {
        clock = OTF2_GlobalDefWriter_WriteClockProperties(rate: u64, first: u64, length: u64, date: u64);
        paradigm = OTF2_GlobalDefWriter_WriteParadigm(paradigm: u8, name: u32, class: u8);
        attribute = OTF2_GlobalDefWriter_WriteAttribute(id: u32, name: u32, description: u32, value_type: u8);
        node = OTF2_GlobalDefWriter_WriteSystemTreeNode(id: u32, name: u32, class: u32, parent: u32);
        node_domain = OTF2_GlobalDefWriter_WriteSystemTreeNodeDomain(id: u32, domain: u8);
        location_group = OTF2_GlobalDefWriter_WriteLocationGroup(id: u32, name: u32, kind: u8, node: u32, creator: u32);
        location = OTF2_GlobalDefWriter_WriteLocation(id: u64, name: u32, kind: u8, events: u64, group: u32);
        region = OTF2_GlobalDefWriter_WriteRegion(id: u32, name: u32, canonical_name: u32, description: u32, role: u8,
                                                  paradigm: u8, flags: u32, file: u32, first: u32, last: u32);
        call_path = OTF2_GlobalDefWriter_WriteCallpath(id: u32, parent: u32, region: u32);
        context = OTF2_GlobalDefWriter_WriteCallingContext(id: u32, region: u32, place: u32, parent: u32);
        generator = OTF2_GlobalDefWriter_WriteInterruptGenerator(id: u32, name: u32, mode: u8, base: u8, exponent: i64,
                                                                 period: u64);
        communicator = OTF2_GlobalDefWriter_WriteComm(id: u32, name: u32, group: u32, parent: u32, flags: u32);
        window = OTF2_GlobalDefWriter_WriteRmaWin(id: u32, name: u32, communicator: u32, flags: u32);
        metric_member = OTF2_GlobalDefWriter_WriteMetricMember(id: u32, name: u32, description: u32, source: u8, mode: u8,
                                                               value_type: u8, base: u8, exponent: i64, unit: u32);
    }

    pub fn is_version_3(&self) -> bool {
        // SAFETY: it is not called.
        unsafe {
            self.library
                .optional::<Handle>("OTF2_GlobalDefWriter_WriteInterComm")
        }
        .is_some()
    }

    pub fn string(&self, id: u32, text: &str) -> Outcome<()> {
        let text = c_text(text.as_bytes());
        // SAFETY: the handle is open, and the text is a C string.
        self.library.check(unsafe {
            (self.library.OTF2_GlobalDefWriter_WriteString)(self.handle, id, text.as_ptr())
        })
    }

    pub fn group(
        &self,
        id: u32,
        name: u32,
        kind: u8,
        paradigm: u8,
        members: &[u64],
    ) -> Outcome<()> {
        let (write, count) = (
            self.library.OTF2_GlobalDefWriter_WriteGroup,
            members.len() as u32,
        );
        // SAFETY: the handle is open, and there are that many members.
        self.library.check(unsafe {
            write(
                self.handle,
                id,
                name,
                kind,
                paradigm,
                0,
                count,
                members.as_ptr(),
            )
        })
    }

    /// A class of one member, which threads record at any moment.
    pub fn metric_class(&self, id: u32, member: u32) -> Outcome<()> {
        let (write, asynchronous, by_threads) =
            (self.library.OTF2_GlobalDefWriter_WriteMetricClass, 2, 2);
        // SAFETY: the handle is open, and there is one member.
        self.library
            .check(unsafe { write(self.handle, id, 1, &member, asynchronous, by_threads) })
    }

    /// `value` is a reference to a string.
    pub fn property(&self, owner: PropertyOwner, name: u32, value: u32) -> Outcome<()> {
        let (library, handle, text, value) =
            (self.library, self.handle, value_type::STRING, value.into());
        // SAFETY: the handle is open.
        library.check(unsafe {
            match owner {
                PropertyOwner::Node(id) => (library
                    .OTF2_GlobalDefWriter_WriteSystemTreeNodeProperty)(
                    handle, id, name, text, value,
                ),
                PropertyOwner::Group(id) => (library
                    .OTF2_GlobalDefWriter_WriteLocationGroupProperty)(
                    handle, id, name, text, value,
                ),
                PropertyOwner::Location(id) => {
                    (library.OTF2_GlobalDefWriter_WriteLocationProperty)(
                        handle, id, name, text, value,
                    )
                }
            }
        })
    }
}
