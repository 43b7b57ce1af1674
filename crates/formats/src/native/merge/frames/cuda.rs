//! Leaves out the frames between the program and a call of CUDA: nvcc's stubs, and the libraries
//! through which the call has reached rsinst.

use rsinst_model::{Kind, Region, Role};

use super::resolved::ResolvedFrame;
use crate::symbols::{Call, Purpose, demangled};

const LIBRARIES: [&str; 3] = ["libcuda.so", "libcudart.so", "libcupti.so"];
const STUBS: [&str; 2] = ["__device_stub_", "__wrapper__device_stub_"];
const INNER_NAMES: [&str; 2] = ["__cuda", "libcudart_static_"];

/// The runtime records a kernel by its symbol.
pub fn name_kernel(region: &mut Region) {
    if region.kind == Kind::Cuda && region.role == Role::Kernel {
        let call = demangled(&region.short_name);
        (region.name, region.short_name) = (call.name, call.short_name);
    }
}

pub(super) fn is_library(file_name: &str) -> bool {
    LIBRARIES.iter().any(|name| file_name.starts_with(name))
}

fn is_cudas(call: &Call) -> bool {
    let mut starts = STUBS.iter().chain(&INNER_NAMES);
    starts.any(|start| call.short_name.starts_with(start)) || call.file.ends_with("/cuda_runtime.h")
}

/// A kernel is a function on the host too, which does nothing but call its stub.
fn is_stub_of(stub: &Call, kernel: &Call) -> bool {
    let mut names = STUBS
        .iter()
        .filter_map(|start| stub.short_name.strip_prefix(start));
    let mangled = format!("{}{}", kernel.short_name.len(), kernel.short_name);
    names.any(|name| name == kernel.short_name || name.contains(&mangled))
}

/// Drops what has been inlined into the program's own function.
pub(super) fn drop_inlined(calls: &mut Vec<Call>) {
    if let Some(first @ 1..) = calls.iter().position(is_cudas) {
        let is_kernel = first > 1 && is_stub_of(&calls[first], &calls[first - 1]);
        calls.truncate(first - usize::from(is_kernel));
    }
}

/// How many of the frames above a call, the innermost first, are not the program's.
pub(super) fn count<'a>(
    frames: impl Iterator<Item = &'a ResolvedFrame>,
    call: &Region,
    kernels: &[&Region],
) -> usize {
    let (mut count, mut callee) = (0, None);
    for (index, frame) in frames.enumerate() {
        let Some((function, _)) = frame.calls.first() else {
            break;
        };
        let is_kernel = callee.is_some_and(|stub| is_stub_of(stub, function))
            || kernels.iter().any(|kernel| kernel.name == function.name);
        let suffix = function.short_name.strip_prefix(&call.short_name);
        let is_call = suffix.is_some_and(|rest| rest.is_empty() || rest.starts_with("_"));
        if is_kernel {
            return index + 1;
        } else if frame.is_of_cuda || is_call || is_cudas(function) {
            count = index + 1;
        } else if function.purpose != Purpose::Unnamed {
            break;
        }
        callee = Some(function);
    }
    count
}
