//! The OTF2 library behind safe types. Nothing outside this folder calls it.

pub mod definitions;
mod library;
pub mod reader;
pub mod records;
#[cfg(test)]
mod tests;
pub mod writer;

pub use library::{Library, Unavailable};

/// Any of the library's opaque objects.
type Handle = *mut std::ffi::c_void;

/// `OTF2_ErrorCode` and `OTF2_CallbackCode`; 0 is success.
type Code = std::ffi::c_int;

/// A function's name and the size of each argument, which a test compares with the headers.
#[cfg(test)]
type Signature = (&'static str, &'static [usize]);

/// What the library says went wrong.
pub type Outcome<T> = Result<T, String>;

/// A callback for one kind of record, and the name of the function that registers it.
type Callback = (&'static str, *const ());

/// Copies an array that the library lends to a callback.
///
/// # Safety
/// `start` points to `count` values, unless it is null.
unsafe fn copied<T: Copy>(start: *const T, count: usize) -> Vec<T> {
    match start.is_null() {
        true => Vec::new(),
        // SAFETY: the caller's promise.
        false => unsafe { std::slice::from_raw_parts(start, count) }.to_vec(),
    }
}
