//! The piece of a run that a figure is about.

use rsinst_model::PathId;

/// Some call paths on some threads. The default is the whole run.
#[derive(Clone, Debug, Default)]
pub struct Selection {
    /// For each call path, whether its exclusive values count. With `None` all do, and so do values
    /// that belong to no call path.
    pub paths: Option<Vec<bool>>,
    /// For each location, whether it counts. With `None` all do.
    pub threads: Option<Vec<bool>>,
}

impl Selection {
    #[inline]
    pub(super) fn has_path(&self, path: Option<PathId>) -> bool {
        let chosen = self.paths.as_ref();
        chosen.is_none_or(|chosen| path.is_some_and(|path| chosen[path.index()]))
    }

    pub(super) fn has_thread(&self, location: usize) -> bool {
        self.threads.as_ref().is_none_or(|chosen| chosen[location])
    }
}
