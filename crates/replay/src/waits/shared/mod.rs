//! What all stages use.

pub mod layout;
pub mod observer;
pub mod tally;
pub mod timeline;
pub mod worker;
