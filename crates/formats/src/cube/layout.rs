//! How a profile is arranged in a report that is being written.

use foldhash::HashMap;
use rsinst_model::{CallTree, Kind, PathId, Process, Profile, Region, RegionId, Role};

/// The profile as the file arranges it.
pub(super) struct Layout<'a> {
    pub profile: &'a Profile,
    /// The call tree with one root, and ids in the order of the document.
    pub tree: CallTree,
    /// The region of a root that was added to hold several, with the id after the profile's.
    pub added_root: Option<Region>,
    /// For each of the profile's call paths, its id in `tree`.
    pub cnodes: Vec<PathId>,
    /// By host, each with the position of its first thread among the profile's locations.
    pub processes: Vec<(usize, &'a Process)>,
}

/// How a series was stored.
pub(super) struct Encoding {
    pub inclusive: bool,
    pub value_type: &'static str,
}

impl<'a> Layout<'a> {
    pub fn of(profile: &'a Profile) -> Self {
        let children = profile.tree.children();
        let added_root = (children.of(None).len() != 1).then(|| {
            let program = profile.processes.first().map_or("", |p| &p.program);
            let name = program.rsplit('/').next().filter(|name| !name.is_empty());
            Region {
                name: name.unwrap_or("program").into(),
                kind: Kind::Measurement,
                role: Role::Artificial,
                ..Region::default()
            }
        });
        let mut tree = CallTree::default();
        let top = added_root
            .as_ref()
            .map(|_| tree.add(None, RegionId::new(profile.regions.len())));
        let mut cnodes = vec![PathId::new(0); profile.tree.len()];
        for (id, _) in children.preorder() {
            let path = profile.tree[id];
            let parent = path.parent.map(|parent| cnodes[parent.index()]);
            cnodes[id.index()] = tree.add(parent.or(top), path.region);
        }

        let (mut processes, mut first_on_host, mut threads) = (Vec::new(), HashMap::default(), 0);
        for process in &profile.processes {
            first_on_host.entry(&process.host).or_insert(threads);
            processes.push((threads, process));
            threads += process.threads.len();
        }
        processes.sort_by_key(|(_, process)| first_on_host[&process.host]);
        Self {
            profile,
            tree,
            added_root,
            cnodes,
            processes,
        }
    }
}
