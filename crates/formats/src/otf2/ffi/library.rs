//! Finds and loads the library, and declares the functions that are used.

#![allow(non_snake_case, reason = "the functions keep the library's names")]

use std::cell::Cell;
use std::env;
use std::ffi::{CStr, c_char, c_void};
use std::path::PathBuf;
use std::ptr::null_mut;
use std::sync::OnceLock;

use super::{Callback, Code, Handle, Outcome};

/// Names the library's file.
const VARIABLE: &str = "RSINST_OTF2_LIBRARY";
/// OTF2's own name for the library, and Debian's.
const STEMS: [&str; 2] = ["libotf2", "libopen-trace-format2"];
/// OTF2 3.0 has the number 10. The range covers version 2, and leaves room above.
const SONAME_NUMBERS: std::ops::RangeInclusive<u32> = 5..=14;

/// Why the library cannot be used.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Unavailable {
    #[error(
        "the OTF2 library, version 2 or 3, is not installed. Install it (on Debian and Ubuntu: \
         apt install libotf2-trace-dev), load its module or Score-P's, or set {VARIABLE} to the \
         path of libotf2.so"
    )]
    Absent,
    #[error(
        "{VARIABLE} does not name a usable OTF2 library: {0}. Set it to the path of libotf2.so, \
         version 2 or 3 (on Debian and Ubuntu: apt install libotf2-trace-dev)"
    )]
    Unusable(String),
}

pub(super) type Text = *const c_char;
type ErrorHandler = extern "C" fn(Handle, Text, u64, Text, Code, Text, Handle) -> Code;

macro_rules! functions {
    ($($name:ident($($argument:ty),*) $(-> $result:ty)?;)*) => {
        pub struct Library {
            $(pub(super) $name: unsafe extern "C" fn($($argument),*) $(-> $result)?,)*
            file: libloading::Library,
        }

        impl Library {
            fn bind(file: libloading::Library) -> Result<Self, libloading::Error> {
                Ok(Self {
                    // SAFETY: the type is the header's, and the pointer lives as long as `file`.
                    $($name: *unsafe { file.get(stringify!($name).as_bytes()) }?,)*
                    file,
                })
            }
        }

        #[cfg(test)]
        pub(super) const SIGNATURES: &[super::Signature] =
            &[$((stringify!($name), &[$(size_of::<$argument>()),*])),*];
    };
}

functions! {
    OTF2_Error_RegisterCallback(ErrorHandler, Handle) -> Handle;
    OTF2_Error_GetDescription(Code) -> Text;
    OTF2_AttributeList_TestAttributeByID(Handle, u32) -> bool;
    OTF2_AttributeList_GetAttributeByID(Handle, u32, *mut u8, *mut u64) -> Code;

    OTF2_Reader_Open(Text) -> Handle;
    OTF2_Reader_Close(Handle) -> Code;
    OTF2_Reader_SetSerialCollectiveCallbacks(Handle) -> Code;
    OTF2_Reader_GetChunkSize(Handle, *mut u64, *mut u64) -> Code;
    OTF2_Reader_GetFileSubstrate(Handle, *mut u8) -> Code;
    OTF2_Reader_SelectLocation(Handle, u64) -> Code;
    OTF2_Reader_OpenDefFiles(Handle) -> Code;
    OTF2_Reader_CloseDefFiles(Handle) -> Code;
    OTF2_Reader_OpenEvtFiles(Handle) -> Code;
    OTF2_Reader_GetGlobalDefReader(Handle) -> Handle;
    OTF2_Reader_RegisterGlobalDefCallbacks(Handle, Handle, Handle, Handle) -> Code;
    OTF2_Reader_ReadAllGlobalDefinitions(Handle, Handle, *mut u64) -> Code;
    OTF2_Reader_GetDefReader(Handle, u64) -> Handle;
    OTF2_Reader_ReadAllLocalDefinitions(Handle, Handle, *mut u64) -> Code;
    OTF2_Reader_CloseDefReader(Handle, Handle) -> Code;
    OTF2_Reader_GetEvtReader(Handle, u64) -> Handle;
    OTF2_Reader_RegisterEvtCallbacks(Handle, Handle, Handle, Handle) -> Code;
    OTF2_Reader_ReadLocalEvents(Handle, Handle, u64, *mut u64) -> Code;
    OTF2_GlobalDefReaderCallbacks_New() -> Handle;
    OTF2_GlobalDefReaderCallbacks_Delete(Handle);
    OTF2_EvtReaderCallbacks_New() -> Handle;
    OTF2_EvtReaderCallbacks_Delete(Handle);

    OTF2_Archive_Open(Text, Text, u8, u64, u64, u8, u8) -> Handle;
    OTF2_Archive_Close(Handle) -> Code;
    OTF2_Archive_SetFlushCallbacks(Handle, *const c_void, *const c_void) -> Code;
    OTF2_Archive_SetMemoryCallbacks(Handle, *const c_void, *const c_void) -> Code;
    OTF2_Archive_SetSerialCollectiveCallbacks(Handle) -> Code;
    OTF2_Archive_SetCreator(Handle, Text) -> Code;
    OTF2_Archive_SetBoolProperty(Handle, Text, bool, bool) -> Code;
    OTF2_Archive_OpenEvtFiles(Handle) -> Code;
    OTF2_Archive_CloseEvtFiles(Handle) -> Code;
    OTF2_Archive_OpenDefFiles(Handle) -> Code;
    OTF2_Archive_CloseDefFiles(Handle) -> Code;
    OTF2_Archive_GetEvtWriter(Handle, u64) -> Handle;
    OTF2_Archive_CloseEvtWriter(Handle, Handle) -> Code;
    OTF2_Archive_GetDefWriter(Handle, u64) -> Handle;
    OTF2_Archive_CloseDefWriter(Handle, Handle) -> Code;
    OTF2_Archive_GetGlobalDefWriter(Handle) -> Handle;
    OTF2_AttributeList_New() -> Handle;
    OTF2_AttributeList_Delete(Handle) -> Code;
    OTF2_AttributeList_AddUint64(Handle, u32, u64) -> Code;

    OTF2_EvtWriter_Enter(Handle, Handle, u64, u32) -> Code;
    OTF2_EvtWriter_Leave(Handle, Handle, u64, u32) -> Code;
    OTF2_EvtWriter_CallingContextEnter(Handle, Handle, u64, u32, u32) -> Code;
    OTF2_EvtWriter_CallingContextLeave(Handle, Handle, u64, u32) -> Code;
    OTF2_EvtWriter_CallingContextSample(Handle, Handle, u64, u32, u32, u32) -> Code;
    OTF2_EvtWriter_MpiSend(Handle, Handle, u64, u32, u32, u32, u64) -> Code;
    OTF2_EvtWriter_MpiIsend(Handle, Handle, u64, u32, u32, u32, u64, u64) -> Code;
    OTF2_EvtWriter_MpiIsendComplete(Handle, Handle, u64, u64) -> Code;
    OTF2_EvtWriter_MpiRecv(Handle, Handle, u64, u32, u32, u32, u64) -> Code;
    OTF2_EvtWriter_MpiIrecvRequest(Handle, Handle, u64, u64) -> Code;
    OTF2_EvtWriter_MpiIrecv(Handle, Handle, u64, u32, u32, u32, u64, u64) -> Code;
    OTF2_EvtWriter_MpiRequestCancelled(Handle, Handle, u64, u64) -> Code;
    OTF2_EvtWriter_MpiCollectiveBegin(Handle, Handle, u64) -> Code;
    OTF2_EvtWriter_MpiCollectiveEnd(Handle, Handle, u64, u8, u32, u32, u64, u64) -> Code;
    OTF2_EvtWriter_RmaPut(Handle, Handle, u64, u32, u32, u64, u64) -> Code;
    OTF2_EvtWriter_RmaGet(Handle, Handle, u64, u32, u32, u64, u64) -> Code;
    OTF2_EvtWriter_RmaOpCompleteBlocking(Handle, Handle, u64, u32, u64) -> Code;
    OTF2_EvtWriter_ThreadFork(Handle, Handle, u64, u8, u32) -> Code;
    OTF2_EvtWriter_ThreadJoin(Handle, Handle, u64, u8) -> Code;
    OTF2_EvtWriter_ThreadTeamBegin(Handle, Handle, u64, u32) -> Code;
    OTF2_EvtWriter_ThreadTeamEnd(Handle, Handle, u64, u32) -> Code;
    OTF2_EvtWriter_ThreadAcquireLock(Handle, Handle, u64, u8, u32, u32) -> Code;
    OTF2_EvtWriter_ThreadReleaseLock(Handle, Handle, u64, u8, u32, u32) -> Code;
    OTF2_EvtWriter_Metric(Handle, Handle, u64, u32, u8, *const u8, *const u64) -> Code;

    OTF2_GlobalDefWriter_WriteClockProperties(Handle, u64, u64, u64, u64) -> Code;
    OTF2_GlobalDefWriter_WriteParadigm(Handle, u8, u32, u8) -> Code;
    OTF2_GlobalDefWriter_WriteAttribute(Handle, u32, u32, u32, u8) -> Code;
    OTF2_GlobalDefWriter_WriteSystemTreeNode(Handle, u32, u32, u32, u32) -> Code;
    OTF2_GlobalDefWriter_WriteSystemTreeNodeDomain(Handle, u32, u8) -> Code;
    OTF2_GlobalDefWriter_WriteLocationGroup(Handle, u32, u32, u8, u32, u32) -> Code;
    OTF2_GlobalDefWriter_WriteLocation(Handle, u64, u32, u8, u64, u32) -> Code;
    OTF2_GlobalDefWriter_WriteRegion(Handle, u32, u32, u32, u32, u8, u8, u32, u32, u32, u32) -> Code;
    OTF2_GlobalDefWriter_WriteCallpath(Handle, u32, u32, u32) -> Code;
    OTF2_GlobalDefWriter_WriteCallingContext(Handle, u32, u32, u32, u32) -> Code;
    OTF2_GlobalDefWriter_WriteInterruptGenerator(Handle, u32, u32, u8, u8, i64, u64) -> Code;
    OTF2_GlobalDefWriter_WriteComm(Handle, u32, u32, u32, u32, u32) -> Code;
    OTF2_GlobalDefWriter_WriteRmaWin(Handle, u32, u32, u32, u32) -> Code;
    OTF2_GlobalDefWriter_WriteMetricMember(Handle, u32, u32, u32, u8, u8, u8, u8, i64, u32) -> Code;
    OTF2_GlobalDefWriter_WriteString(Handle, u32, Text) -> Code;
    OTF2_GlobalDefWriter_WriteGroup(Handle, u32, u32, u8, u8, u32, u32, *const u64) -> Code;
    OTF2_GlobalDefWriter_WriteMetricClass(Handle, u32, u8, *const u32, u8, u8) -> Code;
    OTF2_GlobalDefWriter_WriteSystemTreeNodeProperty(Handle, u32, u32, u8, u64) -> Code;
    OTF2_GlobalDefWriter_WriteLocationGroupProperty(Handle, u32, u32, u8, u64) -> Code;
    OTF2_GlobalDefWriter_WriteLocationProperty(Handle, u64, u32, u8, u64) -> Code;
}

thread_local! {
    /// The first error since it was last taken. Later ones only pass it on, more vaguely.
    static FIRST_ERROR: Cell<Code> = const { Cell::new(0) };
}

/// Takes the place of the library's own handler, which prints a line for each level of its calls.
extern "C" fn note_error(
    _: Handle,
    _: Text,
    _: u64,
    _: Text,
    code: Code,
    _: Text,
    _: Handle,
) -> Code {
    // Warnings are negative.
    if code > 0 && FIRST_ERROR.get() == 0 {
        FIRST_ERROR.set(code);
    }
    code
}

/// Names for the dynamic loader to search, then the installations whose tools are on the path.
fn candidates() -> impl Iterator<Item = PathBuf> {
    let endings = SONAME_NUMBERS.rev().map(|number| format!(".so.{number}"));
    let endings = std::iter::once(".so".to_owned()).chain(endings);
    let names = endings.flat_map(|ending| STEMS.map(|stem| format!("{stem}{ending}").into()));
    let folders = Vec::from_iter(env::split_paths(&env::var_os("PATH").unwrap_or_default()));
    let installations = folders
        .into_iter()
        .filter(|folder| folder.is_absolute() && folder.join("otf2-print").is_file());
    names.chain(
        installations
            .flat_map(|bin| ["../lib", "../lib64"].map(|lib| bin.join(lib).join("libotf2.so"))),
    )
}

impl Library {
    /// Loads the library on the first call.
    pub fn get() -> Result<&'static Self, Unavailable> {
        static LIBRARY: OnceLock<Result<Library, Unavailable>> = OnceLock::new();
        LIBRARY
            .get_or_init(Self::find)
            .as_ref()
            .map_err(Clone::clone)
    }

    fn find() -> Result<Self, Unavailable> {
        match env::var_os(VARIABLE).filter(|path| !path.is_empty()) {
            Some(path) => {
                Self::load(path.into()).map_err(|cause| Unavailable::Unusable(cause.to_string()))
            }
            None => candidates()
                .find_map(|path| Self::load(path).ok())
                .ok_or(Unavailable::Absent),
        }
    }

    fn load(path: PathBuf) -> Result<Self, libloading::Error> {
        // SAFETY: OTF2 runs no code when it is loaded.
        let library = Self::bind(unsafe { libloading::Library::new(path) }?)?;
        // SAFETY: the handler uses none of its pointers.
        unsafe { (library.OTF2_Error_RegisterCallback)(note_error, null_mut()) };
        Ok(library)
    }

    /// A function that older versions lack.
    ///
    /// # Safety
    /// `F` is its type.
    pub(super) unsafe fn optional<F: Copy>(&self, name: &str) -> Option<F> {
        // SAFETY: the caller's promise; the library is never unloaded.
        unsafe { self.file.get::<F>(name.as_bytes()) }
            .ok()
            .map(|symbol| *symbol)
    }

    /// Sets the callbacks for those records that this version knows.
    ///
    /// # Safety
    /// `table` is of the kind that the callbacks' setters take.
    pub(super) unsafe fn set_callbacks(&self, table: Handle, callbacks: &[Callback]) {
        type Setter = unsafe extern "C" fn(Handle, *const c_void) -> Code;
        for &(setter, callback) in callbacks {
            // SAFETY: all setters take a table and a function.
            unsafe {
                self.optional::<Setter>(setter)
                    .map(|set| set(table, callback.cast()))
            };
        }
    }

    /// Judges a call by its result, and by any error that the library met and did not return.
    #[inline]
    pub(super) fn check(&self, code: Code) -> Outcome<()> {
        match (FIRST_ERROR.take(), code) {
            (0, 0) => Ok(()),
            (0, code) | (code, _) => Err(self.describe(code)),
        }
    }

    /// As `check`, for a call that returns an object.
    pub(super) fn obtained(&self, handle: Handle) -> Outcome<Handle> {
        const INVALID: Code = 1;
        let outcome = self.check(if handle.is_null() { INVALID } else { 0 });
        if handle.is_null() {
            outcome?
        }
        Ok(handle)
    }

    #[cold]
    fn describe(&self, code: Code) -> String {
        // SAFETY: the library returns a constant text for any number.
        let text = unsafe { CStr::from_ptr((self.OTF2_Error_GetDescription)(code)) };
        text.to_string_lossy().to_lowercase()
    }
}
