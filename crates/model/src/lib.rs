//! Regions, call trees, locations and metrics, without any I/O.
//!
//! A [`Profile`] is one run. Its [`CallTree`] is shared by all threads, and each thread (a
//! [`Location`]) holds values only for the call paths that it took. All values are *exclusive*;
//! inclusive ones and all sums are left to the analysis. Times are in seconds.
//!
//! Call paths can be 100,000 deep, so nothing that walks the tree may recurse.

pub mod algebra;
mod call_site;
mod call_tree;
mod cells;
pub mod code;
mod definition;
pub mod files;
mod focus;
pub mod history;
mod id;
pub mod loops;
mod metric;
pub mod mpi_calls;
mod narrow;
pub mod owner;
pub mod placement;
mod process;
mod profile;
mod record;
mod region;
mod resource_metrics;
pub mod resources;
mod sampling;
pub mod secrets;
mod series;
pub mod tally;
pub mod trace;
mod vocabulary;

pub use call_site::CallSite;
pub use call_tree::{CallPath, CallTree, Children};
pub use cells::{Cell, CellIter, Cells};
pub use definition::{Address, Build, Definition, Frame, Module, RecordedMetric, ValueType};
pub use focus::{Focus, PathMap};
pub use id::{MetricId, PathId, RegionId};
pub use metric::{Metric, Statistic, Value};
pub use process::{Ending, Location, Position, Process, Traffic};
pub use profile::{Damage, Profile, Run};
pub use record::{PROBES_FILE, RECORD_MARKER, Record, RecordError, escape_field};
pub use region::{Fidelity, Parameter, Region};
pub use sampling::{Bound, CallingLine, HotLine, OFF_THE_PROCESSOR, SampledTime, Sampling};
pub use series::{Emit, Series};
pub use vocabulary::{
    Aggregation, Filtering, Formula, FramesBelow, Kind, Origin, Role, Scope, Setting,
    StandardMetric, Traits,
};
