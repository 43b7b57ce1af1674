//! Regions, call trees, locations and metrics, without any I/O.

mod record;

pub use record::{RECORD_MARKER, Record, RecordError};
