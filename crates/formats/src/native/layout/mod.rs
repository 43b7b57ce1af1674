//! Where things stand in the bytes of an image, checked so that no read goes astray.

pub mod checksum;
mod fault;
pub mod header;
pub mod records;

pub use fault::{Fault, corrupt};
