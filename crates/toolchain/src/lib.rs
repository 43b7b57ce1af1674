//! The user's compilers and linkers: finding and running them, their command lines and their files,
//! and the cache of what they have built; and the launchers. It knows nothing of what is measured.

mod cache;
pub mod driver;
mod error;
pub mod launchers;
pub mod line;
pub mod link;
pub mod message;
mod programs;

pub use cache::{Cache, create_folders, is_protected, spare_folders, user};
pub use error::Error;
pub use programs::{Toolchain, find_program, output_of, stamp};
