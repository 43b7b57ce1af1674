//! Whose text stands where in the host's half of a CUDA source.
//!
//! nvcc has preprocessed it already, so no marker says where a header is entered.

use std::collections::HashMap;

const GENERATED_NAMES: [&[u8]; 2] = [b".cudafe1.cpp", b"/link.stub"];
const STUB_NAMES: [&[u8]; 2] = [b".cudafe1.stub.c", b"/link.stub"];
/// The first header of every CUDA source.
const FIRST_HEADER: &[u8] = b"cuda_runtime.h";

/// Tells the user's text from the libraries' and nvcc's own.
#[derive(Default)]
pub struct Origins {
    toolkit: Option<Vec<u8>>,
    /// Whether each file was a system header when it was first named.
    is_system: HashMap<Vec<u8>, bool>,
    has_reached_stubs: bool,
}

impl Origins {
    /// `None` unless nvcc has generated the file.
    pub fn of(name: &[u8]) -> Option<Self> {
        let is_generated = GENERATED_NAMES.iter().any(|end| name.ends_with(end));
        is_generated.then(Self::default)
    }

    /// Whether the text after a marker is not the user's.
    pub fn is_foreign(&mut self, name: &[u8], is_system: bool) -> bool {
        self.has_reached_stubs |= STUB_NAMES.iter().any(|end| name.ends_with(end));
        if self.toolkit.is_none() {
            let folder = name.strip_suffix(FIRST_HEADER);
            self.toolkit = folder
                .filter(|folder| folder.ends_with(b"/"))
                .map(Vec::from);
        }
        self.has_reached_stubs
            || name.starts_with(b"nvcc_internal_")
            || (self.toolkit.as_ref()).is_some_and(|folder| name.starts_with(folder))
            || *self.is_system.entry(name.into()).or_insert(is_system)
    }
}
