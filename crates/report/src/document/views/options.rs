//! What the user asks of a view.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum View {
    Tree,
    Flat,
    Callers,
    Lines,
    Loops,
    Calls,
    Time,
    Ranks,
    Threads,
    Metrics,
    Waits,
    Files,
    Heap,
    Overruns,
    Locks,
}

/// What a view shows.
#[derive(Clone, Debug, Default)]
pub struct ViewOptions {
    /// A metric's unique name. Without one, it is the time that was measured.
    pub metric: Option<String>,
    /// The levels of the tree to show.
    pub depth: Option<usize>,
    /// Rows with a smaller share of the whole are left out.
    pub least_share: f64,
    /// Part of a region's name or, with `*` or `?`, all of it; in any letter case.
    pub pattern: Option<String>,
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum ViewError {
    #[error("this run has no metric `{0}`; `rsinst report --metrics` lists those that it has")]
    NoMetric(String),
    #[error("the metric `{0}` is defined by a formula that rsinst does not compute")]
    NotComputed(String),
    #[error("no region's name matches `{0}`; `rsinst report --flat` lists them")]
    NoMatch(String),
    #[error("this run has no wait states, which need a trace. Run the program with RSINST_TRACE=1")]
    NoTrace,
}
