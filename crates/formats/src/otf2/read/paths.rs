//! Finds the call path of each visit, and adds those that are new.

use rsinst_model::{CallPath, CallTree, PathId, RegionId};

/// The known paths, and after them those that one process has added. So processes can be read at
/// the same time, and still be numbered alike in every reading.
pub struct Paths<'a> {
    known: &'a CallTree,
    /// A list without duplicates: its parents are in the numbering of both together.
    added: CallTree,
}

impl<'a> Paths<'a> {
    pub fn new(known: &'a CallTree) -> Self {
        Self {
            known,
            added: CallTree::default(),
        }
    }

    #[inline]
    pub fn child(&mut self, parent: Option<PathId>, region: RegionId) -> PathId {
        let known = self.known.find(CallPath { parent, region });
        known.unwrap_or_else(|| {
            PathId::new(self.known.len() + self.added.child(parent, region).index())
        })
    }

    #[inline]
    pub fn region(&self, path: PathId) -> RegionId {
        match path.index().checked_sub(self.known.len()) {
            Some(at) => self.added[PathId::new(at)].region,
            None => self.known[path].region,
        }
    }

    pub fn has_grown(&self) -> bool {
        !self.added.is_empty()
    }

    /// Moves the added paths into the tree, and returns what their ids have become.
    pub fn merge_into(self, tree: &mut CallTree) -> impl Fn(PathId) -> PathId + use<> {
        let first = self.known.len();
        let translate = move |ids: &[PathId], path: PathId| {
            path.index().checked_sub(first).map_or(path, |at| ids[at])
        };
        let mut ids = Vec::with_capacity(self.added.len());
        for (_, path) in self.added.iter() {
            let parent = path.parent.map(|parent| translate(&ids, parent));
            ids.push(tree.child(parent, path.region));
        }
        move |path| translate(&ids, path)
    }
}
