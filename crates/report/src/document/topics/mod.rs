//! The topics of a report, each with its figures and the way in which people read them.

mod advice;
pub mod calls;
mod causes;
pub mod devices;
pub mod files;
pub mod findings;
pub mod heap;
pub mod intervals;
pub mod lines;
pub mod locks;
pub mod loops;
pub mod memory;
pub mod metrics;
pub mod notes;
pub mod overruns;
mod placement;
pub mod processes;
pub mod regions;
pub mod run;
mod site;
pub mod standings;
pub mod time;
pub mod waits;
