//! Where the threads of unfinished processes stand, grouped by equal call paths.

use std::collections::BTreeMap;

use rsinst_model::{Ending, PathId, Position, Profile};

/// A thread, by its indices in `Profile::processes` and `Process::threads`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct ThreadRef {
    pub process: usize,
    pub thread: usize,
}

/// Threads that stand in the same place.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Standing {
    /// `None` for threads that are idle or in no region.
    pub path: Option<PathId>,
    /// Whether these are OpenMP workers between parallel regions.
    pub idle: bool,
    pub threads: Vec<ThreadRef>,
    /// The shortest and the longest stay, of those that were being timed.
    pub seconds: Option<(f64, f64)>,
}

/// The groups in call paths come first, in the order of their first threads.
pub fn standings(profile: &Profile) -> Vec<Standing> {
    let mut groups = BTreeMap::<_, Standing>::new();
    let processes = profile.processes.iter().enumerate();
    for (index, process) in processes.filter(|(_, p)| p.ending != Ending::Normal) {
        for (thread, location) in process.threads.iter().enumerate() {
            let (path, idle, seconds) = match location.position {
                Position::Ended => continue,
                Position::Outside => (None, false, None),
                Position::Idle => (None, true, None),
                Position::Inside { path, seconds } => (Some(path), false, seconds),
            };
            let group = groups.entry((path, idle)).or_default();
            (group.path, group.idle) = (path, idle);
            group.threads.push(ThreadRef {
                process: index,
                thread,
            });
            if let Some(seconds) = seconds {
                let (least, most) = group.seconds.unwrap_or((seconds, seconds));
                group.seconds = Some((least.min(seconds), most.max(seconds)));
            }
        }
    }
    let mut groups: Vec<_> = groups.into_values().collect();
    groups.sort_by_key(|group| (group.path.is_none(), group.idle, group.threads[0]));
    groups
}
