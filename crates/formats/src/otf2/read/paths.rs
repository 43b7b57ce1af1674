//! Finds the call path of each visit, and adds those that are new.

use foldhash::HashMap;
use rsinst_model::{CallPath, CallTree, PathId, RegionId};

/// A call tree that can be searched without changing it.
#[derive(Default)]
pub struct Known {
    paths: Vec<CallPath>,
    ids: HashMap<CallPath, PathId>,
}

impl Known {
    pub fn of(tree: &CallTree) -> Self {
        Self {
            paths: tree.iter().map(|(_, path)| path).collect(),
            ids: tree.iter().rev().map(|(id, path)| (path, id)).collect(),
        }
    }
}

/// The known paths, and after them those that one process has added. So processes can be read at
/// the same time, and still be numbered alike in every reading.
pub struct Paths<'a> {
    known: &'a Known,
    added: Known,
}

impl<'a> Paths<'a> {
    pub fn new(known: &'a Known) -> Self {
        Self {
            known,
            added: Known::default(),
        }
    }

    #[inline]
    pub fn child(&mut self, parent: Option<PathId>, region: RegionId) -> PathId {
        let path = CallPath { parent, region };
        if let Some(&id) = self.known.ids.get(&path) {
            return id;
        }
        *self.added.ids.entry(path).or_insert_with(|| {
            self.added.paths.push(path);
            PathId::new(self.known.paths.len() + self.added.paths.len() - 1)
        })
    }

    #[inline]
    pub fn region(&self, path: PathId) -> RegionId {
        let known = self.known.paths.get(path.index());
        known
            .unwrap_or_else(|| &self.added.paths[path.index() - self.known.paths.len()])
            .region
    }

    pub fn has_grown(&self) -> bool {
        !self.added.paths.is_empty()
    }

    /// Moves the added paths into the tree, and returns what their ids have become.
    pub fn merge_into(self, tree: &mut CallTree) -> impl Fn(PathId) -> PathId + use<> {
        let first = self.known.paths.len();
        let translate = move |ids: &[PathId], path: PathId| {
            path.index().checked_sub(first).map_or(path, |at| ids[at])
        };
        let mut ids = Vec::with_capacity(self.added.paths.len());
        for path in self.added.paths {
            let parent = path.parent.map(|parent| translate(&ids, parent));
            ids.push(tree.child(parent, path.region));
        }
        move |path| translate(&ids, path)
    }
}
