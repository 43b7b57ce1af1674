//! What carries data from one stage to the next in bounded memory: temporary files, sorted mail
//! between jobs and ranks, and tapes that say where each thread was at any time.

mod inbox;
mod mail;
mod scratch;
mod tape;
mod vector;
pub mod wire;

pub use inbox::Inbox;
pub use mail::{Address, Delivered, Key, Mail, Outbox};
pub use scratch::Scratch;
pub use tape::Tape;
pub use vector::{NOWHERE, Slot, Vector, path_of, slot_of};
