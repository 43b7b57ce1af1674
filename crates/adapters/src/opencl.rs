//! The OpenCL adapter, and whether OpenCL can work on this machine.

use std::ffi::{CString, c_void};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::{env, fs, mem, ptr};

use anyhow::{Result, ensure};
use rsinst_runtime::modules;
use rsinst_toolchain::Cache;
use rsinst_toolchain::link::name_starts_with;

use crate::method::{Launch, Method, Preload};

const LIBRARY: &str = "libOpenCL.so.1";
const VENDORS: &str = "/etc/OpenCL/vendors";

/// The variables that make the library look elsewhere for drivers.
const REDIRECTIONS: [&str; 3] = ["OCL_ICD_VENDORS", "OCL_ICD_FILENAMES", "OPENCL_VENDOR_PATH"];

pub struct OpenCl;

impl Method for OpenCl {
    fn preload(&self, launch: &Launch, is_named: bool) -> Result<Preload> {
        if !is_named {
            return Ok(Preload::default());
        }
        require(launch)?;
        Ok(Preload::of(modules::file(launch.cache, "opencl")?))
    }

    fn check(&self, _: &Cache) -> Result<String> {
        check_platforms(LIBRARY.as_ref()).map(|()| String::new())
    }
}

/// Refuses the run if the program could find no device. Starting a driver takes long, so it is
/// done only where none is registered in the usual way.
fn require(launch: &Launch) -> Result<()> {
    let Some(program) = launch.program else {
        return Ok(());
    };
    let mut libraries = program.libraries.iter().map(AsRef::as_ref);
    let own = libraries.find(|file| name_starts_with(file, &["libOpenCL"]));
    let is_registered = fs::read_dir(VENDORS).is_ok_and(|mut files| files.next().is_some());
    let is_redirected = REDIRECTIONS.iter().any(|name| env::var_os(name).is_some());
    if own.is_some() && is_registered && !is_redirected {
        return Ok(());
    }
    check_platforms(own.unwrap_or(LIBRARY.as_ref()))
}

fn check_platforms(library: &Path) -> Result<()> {
    type GetPlatforms = unsafe extern "C" fn(u32, *mut c_void, *mut u32) -> i32;
    let name = CString::new(library.as_os_str().as_bytes())?;
    // SAFETY: both strings end in NUL. The library is never closed, so the function stays valid.
    let function = unsafe {
        let handle = libc::dlopen(name.as_ptr(), libc::RTLD_LAZY);
        (!handle.is_null()).then(|| libc::dlsym(handle, c"clGetPlatformIDs".as_ptr()))
    };
    let mut count = 0;
    let function = function.unwrap_or(ptr::null_mut());
    ensure!(
        !function.is_null(),
        "{} cannot be loaded; load your site's module for OpenCL, or: apt install ocl-icd-libopencl1 pocl-opencl-icd",
        library.display()
    );
    // SAFETY: the standard gives the function this type, and allows it to be asked for the count alone.
    unsafe {
        mem::transmute::<*mut c_void, GetPlatforms>(function)(0, ptr::null_mut(), &mut count)
    };
    ensure!(
        count > 0,
        "no OpenCL driver was found; install your device's, or for the processor: apt install pocl-opencl-icd"
    );
    Ok(())
}
