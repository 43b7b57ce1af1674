//! The call paths of all threads, as one forest.

use std::ops::Index;

use foldhash::HashMap;

use crate::{PathId, RegionId};

/// A region as reached through one chain of callers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct CallPath {
    /// `None` at the top.
    pub parent: Option<PathId>,
    pub region: RegionId,
}

/// A forest in which a parent's id is lower than its children's. So a forward loop over the ids
/// goes top-down, and a backward loop bottom-up.
#[derive(Clone, Debug, Default)]
pub struct CallTree {
    paths: Vec<CallPath>,
    ids: HashMap<CallPath, PathId>,
    /// The index after that which [`Self::child`] gave last. Processes mostly ask in one order.
    expected: usize,
}

impl CallTree {
    /// The path of `region` below `parent`, which is added if it is new.
    #[inline]
    pub fn child(&mut self, parent: Option<PathId>, region: RegionId) -> PathId {
        let path = CallPath { parent, region };
        let has_twins = self.ids.len() < self.paths.len();
        let id = match self.paths.get(self.expected) {
            Some(&expected) if expected == path && !has_twins => PathId::new(self.expected),
            _ => self.find(path).unwrap_or_else(|| self.add(parent, region)),
        };
        self.expected = id.index() + 1;
        id
    }

    /// A new path, even if `parent` has one of that region: some inputs keep call sites apart.
    pub fn add(&mut self, parent: Option<PathId>, region: RegionId) -> PathId {
        let (path, id) = (CallPath { parent, region }, PathId::new(self.paths.len()));
        self.paths.push(path);
        self.ids.entry(path).or_insert(id);
        id
    }

    /// The first path of that region below that parent.
    #[inline]
    pub fn find(&self, path: CallPath) -> Option<PathId> {
        self.ids.get(&path).copied()
    }

    pub fn len(&self) -> usize {
        self.paths.len()
    }

    pub fn is_empty(&self) -> bool {
        self.paths.is_empty()
    }

    /// All paths, parents first.
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = (PathId, CallPath)> + '_ {
        let numbered = self.paths.iter().enumerate();
        numbered.map(|(index, &path)| (PathId::new(index), path))
    }

    /// The path itself, then its parent, and so on to the top.
    pub fn ancestry(&self, path: PathId) -> impl Iterator<Item = PathId> + '_ {
        std::iter::successors(Some(path), |&path| self[path].parent)
    }

    /// A value for each path, which follows from that of its parent.
    pub fn top_down<T: Copy>(&self, mut value: impl FnMut(PathId, Option<T>) -> T) -> Vec<T> {
        let mut values = Vec::with_capacity(self.len());
        for (id, path) in self.iter() {
            values.push(value(id, path.parent.map(|parent| values[parent.index()])));
        }
        values
    }

    /// For each path, whether it is a chosen one or lies below one.
    pub fn within(&self, is_chosen: impl Fn(PathId) -> bool) -> Vec<bool> {
        self.top_down(|path, above| above == Some(true) || is_chosen(path))
    }

    /// Turns exclusive values, one for each path, into inclusive ones.
    pub fn accumulate(&self, values: &mut [f64]) {
        for (id, path) in self.iter().rev() {
            if let Some(parent) = path.parent {
                values[parent.index()] += values[id.index()];
            }
        }
    }

    /// The tree seen from the top, with siblings in the order of their ids.
    pub fn children(&self) -> Children {
        let mut lists = vec![Vec::new(); self.len() + 1];
        for (id, path) in self.iter() {
            lists[Children::slot(path.parent)].push(id);
        }
        Children(lists)
    }
}

impl Index<PathId> for CallTree {
    type Output = CallPath;

    #[inline]
    fn index(&self, path: PathId) -> &CallPath {
        &self.paths[path.index()]
    }
}

/// The children of each path.
#[derive(Clone, Debug)]
pub struct Children(Vec<Vec<PathId>>);

impl Children {
    fn slot(parent: Option<PathId>) -> usize {
        parent.map_or(0, |parent| parent.index() + 1)
    }

    /// The children of a path; of `None`, the roots.
    pub fn of(&self, parent: Option<PathId>) -> &[PathId] {
        &self.0[Self::slot(parent)]
    }

    /// Orders siblings by a value for each path, the largest first.
    pub fn sort_descending(&mut self, values: &[f64]) {
        for list in &mut self.0 {
            list.sort_by(|a, b| values[b.index()].total_cmp(&values[a.index()]));
        }
    }

    /// Every path with its depth (0 for a root), depth first.
    pub fn preorder(&self) -> impl Iterator<Item = (PathId, usize)> + '_ {
        let mut pending: Vec<_> = self.of(None).iter().rev().map(|&root| (root, 0)).collect();
        std::iter::from_fn(move || {
            let (path, depth) = pending.pop()?;
            let children = self.of(Some(path)).iter().rev();
            pending.extend(children.map(|&child| (child, depth + 1)));
            Some((path, depth))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn paths_are_shared_and_walked_depth_first() {
        let mut tree = CallTree::default();
        let [a, b, c] = [0, 1, 2].map(RegionId::new);
        let top = tree.child(None, a);
        let left = tree.child(Some(top), b);
        let right = tree.child(Some(top), c);
        let leaf = tree.child(Some(left), c);
        assert_eq!(tree.child(Some(top), b), left);
        let order: Vec<_> = tree.children().preorder().collect();
        assert_eq!(order, [(top, 0), (left, 1), (leaf, 2), (right, 1)]);

        let mut values = [1.0, 2.0, 4.0, 8.0];
        tree.accumulate(&mut values);
        assert_eq!(values, [15.0, 10.0, 4.0, 8.0]);
    }
}
