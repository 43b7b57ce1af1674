//! Who waited, for whom, and what lies on the critical path.

mod observer;
mod state;

use std::io;

use rsinst_model::Profile;
use rsinst_model::trace::Trace;

pub use observer::{Observer, Wait};
pub use state::State;

/// Analyses a trace whose clocks agree, and adds the results to its profile as metrics. It fails
/// only if its temporary files do.
pub fn analyse(
    profile: &mut Profile,
    _trace: &dyn Trace,
    _observer: Option<&mut dyn Observer>,
) -> io::Result<()> {
    let warning = "Wait states are not computed yet.";
    profile.run.warnings.insert(warning.into());
    Ok(())
}
