//! Sorts an archive's locations into processes and threads, and gives the processes their ranks.

use std::collections::BTreeMap;

use foldhash::HashMap;

use crate::otf2::codes::{self, group_kind, location_kind, paradigm};
use crate::otf2::extras::Extras;
use crate::otf2::ffi::definitions::{GlobalDefinitions, Group, PropertyOwner};

/// A location, as a part of a thread's events.
#[derive(Clone, Copy)]
pub struct Source {
    pub location: u64,
    /// How many records the definitions promise.
    pub declared: u64,
    /// Set for a device's queue, whose visits become the thread's activities.
    pub queue: Option<u32>,
}

pub struct ProcessLayout {
    pub group: u32,
    pub rank: Option<u32>,
    pub host: String,
    /// For each thread: its own location, then those of devices and counters that it stands for.
    pub threads: Vec<Vec<Source>>,
}

pub struct Layout {
    /// In the order of the profile.
    pub processes: Vec<ProcessLayout>,
    /// The rank of each location whose process has one.
    pub ranks: HashMap<u64, u32>,
    pub launched_ranks: u32,
}

/// The group of all a paradigm's locations.
pub fn all_locations(stored: &GlobalDefinitions, paradigm: u8) -> Option<&Group> {
    let mut groups = stored.groups.values();
    groups.find(|group| group.kind == group_kind::LOCATIONS && group.paradigm == paradigm)
}

/// A device's group belongs to the process that made it.
fn process_of(stored: &GlobalDefinitions, group: u32) -> u32 {
    match stored.location_groups.get(&group) {
        Some(device)
            if device.kind == codes::ACCELERATOR_GROUP && device.creator != codes::UNDEFINED =>
        {
            device.creator
        }
        _ => group,
    }
}

/// The nearest node of the system tree that is called one; failing that, the group's own.
fn host_of(stored: &GlobalDefinitions, group: u32) -> String {
    let own = stored
        .location_groups
        .get(&group)
        .and_then(|group| stored.nodes.get(&group.node));
    let above = std::iter::successors(own, |node| stored.nodes.get(&node.parent));
    // The bound ends a cycle.
    let node = above
        .take(64)
        .find(|node| stored.text(node.class) == "node");
    node.or(own)
        .map_or("", |node| stored.text(node.name))
        .chars()
        .take(255)
        .collect()
}

fn threads_of(stored: &GlobalDefinitions, locations: &[u64]) -> Vec<Vec<Source>> {
    let source = |location, queue| Source {
        location,
        declared: stored.locations[&location].events,
        queue,
    };
    let kind = |location| stored.locations[location].kind;
    let (served, own): (Vec<&u64>, Vec<&u64>) = locations.iter().partition(|&location| {
        matches!(
            kind(location),
            location_kind::DEVICE_QUEUE | location_kind::METRICS
        )
    });
    let mut threads: Vec<_> = own
        .into_iter()
        .map(|&location| vec![source(location, None)])
        .collect();
    threads.resize_with(threads.len().max(1), Vec::new);
    let mut queues = 0..;
    for location in served {
        let extras = Extras::of(stored, PropertyOwner::Location(*location));
        let is_queue = kind(location) == location_kind::DEVICE_QUEUE;
        let queue = is_queue
            .then(|| extras.get("queue").or_else(|| queues.next()))
            .flatten();
        let thread = extras
            .get("thread")
            .filter(|&thread| thread < threads.len());
        threads[thread.unwrap_or(0)].push(source(*location, queue));
    }
    threads
}

pub fn arrange(stored: &GlobalDefinitions) -> Layout {
    let mut members = BTreeMap::<u32, Vec<u64>>::new();
    for (&id, location) in &stored.locations {
        members
            .entry(process_of(stored, location.group))
            .or_default()
            .push(id);
    }
    let world = [paradigm::MPI, paradigm::SHMEM]
        .into_iter()
        .find_map(|p| all_locations(stored, p));
    let world = world.map_or(&[][..], |group| &group.members);
    let mut group_ranks = HashMap::default();
    for (rank, location) in (0..).zip(world) {
        if let Some(location) = stored.locations.get(location) {
            group_ranks.entry(location.group).or_insert(rank);
        }
    }

    let (mut processes, mut ranks) = (Vec::new(), HashMap::default());
    for (group, locations) in members {
        let rank = group_ranks.get(&group).copied();
        ranks.extend(
            locations
                .iter()
                .filter_map(|&location| Some((location, rank?))),
        );
        let extras = Extras::of(stored, PropertyOwner::Group(group));
        // An export holds a place for each rank that was not measured.
        if !extras.has("missing") {
            let (host, threads) = (host_of(stored, group), threads_of(stored, &locations));
            let place: Option<usize> = extras.get("place");
            processes.push((
                place,
                ProcessLayout {
                    group,
                    rank,
                    host,
                    threads,
                },
            ));
        }
    }
    processes.sort_by_key(|(place, process)| (*place, process.rank.is_none(), process.rank));
    Layout {
        processes: processes.into_iter().map(|(_, process)| process).collect(),
        ranks,
        launched_ranks: world.len() as u32,
    }
}
