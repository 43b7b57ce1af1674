//! Measures a program without rebuilding it: options become libraries and variables, and then the
//! program takes this process's place.

mod events;
mod flags;
mod plan;
mod request;
mod row;
mod run;
mod store;

pub use run::run;
