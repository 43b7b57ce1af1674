//! Reads an archive's definitions, and the records of one location.

use std::ffi::CString;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use super::definitions::{self, GlobalDefinitions};
use super::records::{self, Attributes, Record, Sink};
use super::{Handle, Library, Outcome};
use crate::otf2::codes;

/// An open archive.
pub struct Reader {
    library: &'static Library,
    handle: Handle,
}

// SAFETY: the library ties no reader to a thread, and readers share nothing.
unsafe impl Send for Reader {}

/// The sizes of the pieces that an archive's files consist of.
#[derive(Clone, Copy, Default)]
pub struct Chunks {
    pub events: u64,
    pub definitions: u64,
}

impl Reader {
    pub fn open(library: &'static Library, anchor: &Path) -> Outcome<Self> {
        let anchor =
            CString::new(anchor.as_os_str().as_bytes()).map_err(|cause| cause.to_string())?;
        // SAFETY: the name is a C string.
        let handle = library.obtained(unsafe { (library.OTF2_Reader_Open)(anchor.as_ptr()) })?;
        let reader = Self { library, handle };
        // SAFETY: the handle is open.
        library.check(unsafe { (library.OTF2_Reader_SetSerialCollectiveCallbacks)(handle) })?;
        Ok(reader)
    }

    pub fn chunks(&self) -> Outcome<Chunks> {
        let (library, mut chunks) = (self.library, Chunks::default());
        // SAFETY: the handle is open.
        library.check(unsafe {
            (library.OTF2_Reader_GetChunkSize)(
                self.handle,
                &mut chunks.events,
                &mut chunks.definitions,
            )
        })?;
        Ok(chunks)
    }

    /// Whether each location has files of its own, rather than a share of SIONlib's.
    pub fn has_plain_files(&self) -> bool {
        let mut substrate = 0;
        // SAFETY: the handle is open.
        unsafe { (self.library.OTF2_Reader_GetFileSubstrate)(self.handle, &mut substrate) };
        substrate == codes::SUBSTRATE_POSIX
    }

    pub fn definitions(self) -> Outcome<GlobalDefinitions> {
        let (library, mut stored) = (self.library, GlobalDefinitions::default());
        // SAFETY: the handles are open, and `stored` outlives the reading. The library copies the table.
        unsafe {
            let reader = library.obtained((library.OTF2_Reader_GetGlobalDefReader)(self.handle))?;
            let table = library.obtained((library.OTF2_GlobalDefReaderCallbacks_New)())?;
            library.set_callbacks(table, &definitions::callbacks());
            let data = (&raw mut stored).cast();
            let code =
                (library.OTF2_Reader_RegisterGlobalDefCallbacks)(self.handle, reader, table, data);
            (library.OTF2_GlobalDefReaderCallbacks_Delete)(table);
            library.check(code)?;
            library.check((library.OTF2_Reader_ReadAllGlobalDefinitions)(
                self.handle,
                reader,
                &mut 0,
            ))?;
        }
        Ok(stored)
    }

    /// A location's own definitions map its references to the global ones, and correct its clock.
    pub fn records(
        self,
        location: u64,
        has_definitions: bool,
        attributes: Attributes,
    ) -> Outcome<Records> {
        let (library, archive) = (self.library, self.handle);
        // SAFETY: the handles are open.
        let events = unsafe {
            library.check((library.OTF2_Reader_SelectLocation)(archive, location))?;
            if has_definitions {
                self.read_local_definitions(location)?;
            }
            library.check((library.OTF2_Reader_OpenEvtFiles)(archive))?;
            library.obtained((library.OTF2_Reader_GetEvtReader)(archive, location))?
        };
        let sink = Box::into_raw(Box::new(Sink {
            library,
            attributes,
            records: Vec::new(),
        }));
        let records = Records {
            archive: self,
            events,
            sink,
        };
        // SAFETY: the handles are open, and the sink lives as long as they. The library copies the table.
        unsafe {
            let table = library.obtained((library.OTF2_EvtReaderCallbacks_New)())?;
            library.set_callbacks(table, &records::callbacks());
            let code =
                (library.OTF2_Reader_RegisterEvtCallbacks)(archive, events, table, sink.cast());
            (library.OTF2_EvtReaderCallbacks_Delete)(table);
            library.check(code)?;
        }
        Ok(records)
    }

    fn read_local_definitions(&self, location: u64) -> Outcome<()> {
        let (library, archive) = (self.library, self.handle);
        // SAFETY: the handles are open.
        unsafe {
            library.check((library.OTF2_Reader_OpenDefFiles)(archive))?;
            let reader = library.obtained((library.OTF2_Reader_GetDefReader)(archive, location))?;
            library.check((library.OTF2_Reader_ReadAllLocalDefinitions)(
                archive, reader, &mut 0,
            ))?;
            library.check((library.OTF2_Reader_CloseDefReader)(archive, reader))?;
            library.check((library.OTF2_Reader_CloseDefFiles)(archive))
        }
    }
}

impl Drop for Reader {
    fn drop(&mut self) {
        // SAFETY: the handle is open, and is not used again. This closes all that came from it.
        _ = self
            .library
            .check(unsafe { (self.library.OTF2_Reader_Close)(self.handle) });
    }
}

/// The records of one location.
pub struct Records {
    archive: Reader,
    events: Handle,
    sink: *mut Sink,
}

// SAFETY: as for `Reader`; the sink belongs to this alone.
unsafe impl Send for Records {}

impl Records {
    /// Reads up to `most` records and returns how many there were, those of no interest included.
    /// `records` gets what was read even before an error.
    pub fn read(&mut self, most: u64, records: &mut Vec<(u64, Record)>) -> Outcome<u64> {
        let (library, mut count) = (self.archive.library, 0);
        // SAFETY: the handles are open, and the callbacks use the sink only during the call.
        let code = unsafe {
            std::mem::swap(records, &mut (*self.sink).records);
            let code = (library.OTF2_Reader_ReadLocalEvents)(
                self.archive.handle,
                self.events,
                most,
                &mut count,
            );
            std::mem::swap(records, &mut (*self.sink).records);
            code
        };
        library.check(code).map(|()| count)
    }
}

impl Drop for Records {
    fn drop(&mut self) {
        // SAFETY: it came from a box, and no callback runs any more.
        drop(unsafe { Box::from_raw(self.sink) });
    }
}
