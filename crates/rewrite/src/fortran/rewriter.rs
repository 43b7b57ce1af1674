//! The state while procedures are probed. Other files add one kind of probe each.

use super::analysis::Analysis;
use super::probes::Probes;
use super::splice::Splicer;

/// Probes one procedure after another.
pub struct Rewriter<'a> {
    pub analysis: &'a Analysis<'a>,
    pub splicer: Splicer<'a>,
    pub scope: usize,
    pub probes: Probes,
    /// Whether a SAVE without a list makes all the procedure's variables static.
    pub saves_all: bool,
    /// The variables of the construct just probed, which the one around it must make private.
    pub region_variables: Vec<String>,
}
