//! Which call path each row of a metric belongs to.

use rsinst_model::{CallTree, PathId};

/// The call paths in the order of an inclusive metric's rows. A path's children are numbered
/// together, and then each of them is expanded in turn, which is not breadth first.
/// An exclusive metric's rows are simply in the order of the document.
pub fn inclusive_order(tree: &CallTree) -> Vec<PathId> {
    let children = tree.children();
    let mut order = Vec::with_capacity(tree.len());
    for (path, depth) in children.preorder() {
        if depth == 0 {
            order.push(path);
        }
        order.extend(children.of(Some(path)));
    }
    order
}

#[cfg(test)]
mod tests {
    use rsinst_model::RegionId;

    use super::*;

    #[test]
    fn children_are_numbered_together_and_roots_one_after_another() {
        // A(B(D(G,H),E(I)),C(F(J))) and K(L), each path with its parent.
        let (names, parents) = ("ABDGHEICFJKL", "-ABDDBEACF-K");
        let mut tree = CallTree::default();
        for parent in parents.chars() {
            tree.add(names.find(parent).map(PathId::new), RegionId::new(0));
        }
        let order = inclusive_order(&tree).into_iter();
        let order: String = order.map(|path| &names[path.index()..][..1]).collect();
        assert_eq!(order, "ABCDEGHIFJKL");
    }
}
