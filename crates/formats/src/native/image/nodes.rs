//! Orders the node records of an image into call paths, parents first.

use super::decoded::{Image, LocalPath};
use crate::native::layout::records::{Entry, Records, Table};
use crate::native::layout::{Fault, corrupt};

/// A node whose references hold, at the same index as its [`LocalPath`].
pub struct Node<'a> {
    pub entry: Entry<'a>,
    pub thread: usize,
}

/// How far a node record has come in being ordered.
#[derive(Clone, Copy, PartialEq)]
enum NodeState {
    Unseen,
    Pending,
    Missed,
    At(u32),
}

impl Image {
    /// Fills `paths`, parents first. Also returns the path that each node record became, if any.
    pub(super) fn order_nodes<'a>(
        &mut self,
        records: &Records<'a>,
    ) -> Result<(Vec<Node<'a>>, Vec<Option<u32>>), Fault> {
        let mut nodes = Vec::with_capacity(records.nodes.len());
        self.paths.reserve(records.nodes.len());
        let mut node_states = vec![NodeState::Unseen; records.nodes.len()];
        let mut pending = Vec::new();
        for first in 0..records.nodes.len() {
            if node_states[first] == NodeState::Unseen {
                pending.push(first);
            }
            while let Some(&index) = pending.last() {
                let entry = records.nodes[index];
                node_states[index] = NodeState::Pending;
                let parent = match entry.fields.u32(8) {
                    0 => Some(None),
                    id => match records.resolve(&entry, id, Table::Nodes)? {
                        None => None,
                        Some(parent) => match node_states[parent] {
                            NodeState::At(at) => Some(Some(at)),
                            NodeState::Missed => None,
                            NodeState::Unseen => {
                                pending.push(parent);
                                continue;
                            }
                            NodeState::Pending => {
                                return Err(corrupt("a call path that calls itself", entry.offset));
                            }
                        },
                    },
                };
                pending.pop();
                node_states[index] = self.place(records, entry, parent, &mut nodes)?;
            }
        }
        let path_of_node = node_states.into_iter().map(|state| match state {
            NodeState::At(path) => Some(path),
            _ => None,
        });
        Ok((nodes, path_of_node.collect()))
    }

    /// Appends a node, unless the copy missed its parent (the outer `None`), region or thread.
    fn place<'a>(
        &mut self,
        records: &Records,
        entry: Entry<'a>,
        parent: Option<Option<u32>>,
        nodes: &mut Vec<Node<'a>>,
    ) -> Result<NodeState, Fault> {
        let region = records.resolve(&entry, entry.fields.u32(12), Table::Regions)?;
        let thread = records.resolve(&entry, entry.thread_id, Table::Threads)?;
        let (Some(parent), Some(region), Some(thread)) = (parent, region, thread) else {
            return Ok(NodeState::Missed);
        };
        self.paths.push(LocalPath {
            parent,
            definition: region as u32,
            sampled: entry.flags() & 1 != 0,
            is_frame: entry.flags() & 2 != 0,
            is_anchor: entry.flags() & 4 != 0,
            resumes_fiber: entry.flags() & 16 != 0,
            blocked: 0.0,
            is_unexplained: false,
        });
        nodes.push(Node { entry, thread });
        Ok(NodeState::At(nodes.len() as u32 - 1))
    }
}
