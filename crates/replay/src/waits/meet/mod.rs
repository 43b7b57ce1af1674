//! Second, the parts of each message, collective operation and team meet.

pub mod call;
pub mod collectives;
pub mod messages;
pub mod teams;
