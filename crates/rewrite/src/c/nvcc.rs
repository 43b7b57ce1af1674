//! The functions that nvcc adds to the host's half of a CUDA source: the stubs that launch the
//! kernels, and empty shells in place of the device's functions.

use super::code::Code;
use super::functions::Function;

const TEMPLATE_STUB: &str = "__wrapper__device_stub_";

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
