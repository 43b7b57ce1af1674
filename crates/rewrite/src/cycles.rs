//! Finds the cycles of a graph of calls.

/// A graph's nodes in groups whose members all lead to one another.
pub struct Cycles {
    group: Vec<usize>,
}

/// The nodes that `start` leads to and that are not `seen` yet, each after all that it leads to.
fn finishing_order(successors: &[Vec<usize>], start: usize, seen: &mut [bool]) -> Vec<usize> {
    let (mut order, mut path) = (Vec::new(), Vec::new());
    if !std::mem::replace(&mut seen[start], true) {
        path.push((start, successors[start].iter()));
    }
    while let Some((node, rest)) = path.last_mut() {
        match rest.find(|&&next| !std::mem::replace(&mut seen[next], true)) {
            Some(&next) => path.push((next, successors[next].iter())),
            None => {
                order.push(*node);
                path.pop();
            }
        }
    }
    order
}

impl Cycles {
    /// Kosaraju's algorithm, for the nodes below `count`.
    pub fn of(count: usize, edges: &[(usize, usize)]) -> Self {
        let (mut forward, mut backward) = (vec![Vec::new(); count], vec![Vec::new(); count]);
        for &(from, to) in edges {
            forward[from].push(to);
            backward[to].push(from);
        }
        let mut seen = vec![false; count];
        let order =
            Vec::from_iter((0..count).flat_map(|node| finishing_order(&forward, node, &mut seen)));
        let (mut seen, mut group) = (vec![false; count], vec![0; count]);
        for &first in order.iter().rev() {
            for member in finishing_order(&backward, first, &mut seen) {
                group[member] = first;
            }
        }
        Self { group }
    }

    /// Whether an edge of the graph is part of a cycle.
    pub fn hold(&self, from: usize, to: usize) -> bool {
        self.group[from] == self.group[to]
    }
}

/// For each node, whether it leads back to itself.
pub fn on_cycles(count: usize, edges: &[(usize, usize)]) -> Vec<bool> {
    let cycles = Cycles::of(count, edges);
    let mut marked = vec![false; count];
    for &(from, to) in edges {
        marked[from] |= cycles.hold(from, to);
    }
    marked
}

#[test]
fn a_node_between_two_cycles_is_on_none() {
    let edges = [(0, 0), (0, 1), (1, 2), (2, 3), (3, 2), (3, 4)];
    assert_eq!(on_cycles(5, &edges), [true, false, true, true, false]);
}
