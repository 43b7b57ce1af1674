//! The host's half of a CUDA source, as nvcc hands it to the host compiler.
//!
//! It is preprocessed already, so no marker says where a header is entered. It ends with the stubs that
//! launch the kernels, and has empty shells in place of the device's functions.

use std::collections::HashMap;

use super::code::Code;
use super::functions::Function;

const GENERATED_NAMES: [&[u8]; 2] = [b".cudafe1.cpp", b"/link.stub"];
const STUB_NAMES: [&[u8]; 2] = [b".cudafe1.stub.c", b"/link.stub"];
/// The first header of every CUDA source.
const FIRST_HEADER: &[u8] = b"cuda_runtime.h";
const TEMPLATE_STUB: &str = "__wrapper__device_stub_";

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

/// Whether a function only stands for one that runs on the device.
pub fn is_shell(code: &Code, function: &Function) -> bool {
    let declares_dummy = |at: usize| code.text(at) == "___" && code.before(at) == "volatile";
    let mut start = function.own.iter().copied().take(6);
    is_stub(function)
        || start.any(|at| declares_dummy(at) || code.text(at).starts_with(TEMPLATE_STUB))
}

/// Whether nvcc has added a function, which the user would not know.
pub fn is_stub(function: &Function) -> bool {
    [TEMPLATE_STUB, "__nv_"]
        .iter()
        .any(|start| function.short_name.starts_with(start))
}
