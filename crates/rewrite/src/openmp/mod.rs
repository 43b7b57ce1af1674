//! OpenMP directives, whatever the base language: reading them, splitting the combined ones, and
//! choosing their probes. Nothing here knows where a directive or its block stands in a text.

mod directive;
mod disable;
#[cfg(test)]
mod fuzz;
mod probe;
mod split;
mod table;

pub use directive::{Clause, Dialect, Directive};
pub use disable::UnknownConstruct;
pub use probe::{LockEffect, Place, TIMED_WHOLE, Treatment, is_lock_routine, lock_effect};
pub use table::Construct;
