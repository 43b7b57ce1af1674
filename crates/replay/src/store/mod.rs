//! What carries data from one stage to the next in bounded memory: temporary files, sorted mail
//! between jobs and ranks, and tapes that say where each thread was at any time.

mod bundle;
mod inbox;
mod mail;
mod path_times;
mod scratch;
mod tape;
pub mod wire;

pub use bundle::{Address, Key};
pub use inbox::Inbox;
pub use mail::{Delivered, Mail, Outbox};
pub use path_times::{NOWHERE, PathTimes, Slot, path_of, slot_of};
pub use scratch::Scratch;
pub use tape::Tape;
