//! What happens at the edges of a parallel region, where the probes of its body do not reach.

use std::collections::BTreeMap;

use foldhash::HashMap;
use rsinst_model::{Kind, Location, PathId, Profile, Role, StandardMetric, Value};

use super::frames::Step;
use crate::native::image::Image;

/// Private copies are made before a thread reports to its team, and destroyed after it has reached
/// the barrier. Their constructors and destructors are moved below the parallel region.
pub fn adopt_private_copies(image: &mut Image, steps: &[Step], profile: &Profile) {
    let region = |local: usize| match steps[local] {
        Step::Region(id) => Some((id, profile.region(id))),
        Step::Frame(_) => None,
    };
    let is_parallel = |local: &u32| region(*local as usize).is_some_and(|r| r.1.is_parallel());
    let is_barrier =
        |local: &u32| region(*local as usize).is_some_and(|r| r.1.role == Role::ImplicitBarrier);
    // By thread and function: its most visits right below a parallel region, and that region.
    let mut models = HashMap::default();
    for (index, thread) in image.process.threads.iter().enumerate() {
        for cell in &thread.cells {
            let local = cell.path.index();
            let Some((function, _)) = region(local).filter(|r| r.1.kind == Kind::Function) else {
                continue;
            };
            let parent = image.paths[local].parent;
            let adoptive = match (parent, thread.master) {
                (None, Some(master)) => models.get(&(master, function)).map(|&(_, team)| team),
                _ => parent
                    .filter(is_barrier)
                    .and_then(|barrier| image.paths[barrier as usize].parent)
                    .filter(is_parallel),
            };
            let path = &mut image.paths[local];
            if let Some(team) = adoptive.filter(|&team| !path.is_frame && (team as usize) < local) {
                path.parent = Some(team);
            }
            if let Some(team) = parent.filter(is_parallel) {
                let model = models.entry((index, function)).or_insert((0, team));
                *model = (cell.visits, team).max(*model);
            }
        }
    }
}

/// Says how much of the masters' own time in parallel regions went into starting their teams.
pub fn add_fork_times(profile: &mut Profile) {
    let teams = Teams::of(profile);
    let mut found = Vec::new();
    for (at, process) in profile.processes.iter().enumerate() {
        let mut workers = BTreeMap::<_, Vec<Stay>>::new();
        for thread in &process.threads {
            let Some(master) = thread.master else {
                continue;
            };
            for (path, stay) in teams.stays(thread) {
                workers.entry((master, path)).or_default().push(stay);
            }
        }
        let threads = process.threads.iter().enumerate();
        for (index, master) in threads.filter(|(_, thread)| thread.master.is_none()) {
            for (path, stay) in teams.stays(master) {
                let time = match teams.is_combined(master, path) {
                    true => stay.own,
                    false => stay.fork_time(workers.get(&(index, path)).map_or(&[], |all| all)),
                };
                found.extend((time > 0.0).then_some((at, index, path, time)));
            }
        }
    }
    for (process, thread, path, amount) in found {
        let metric = profile.define_metric(StandardMetric::OmpTeamStart);
        let (path, thread) = (Some(path), &mut profile.processes[process].threads[thread]);
        thread.values.push(Value {
            path,
            metric,
            amount,
        });
    }
}

/// One thread in one outermost parallel region.
#[derive(Default)]
struct Stay {
    visits: u64,
    own: f64,
    total: f64,
}

impl Stay {
    /// The master's excess over its workers' own time, but no more than passed before they came.
    fn fork_time(&self, workers: &[Self]) -> f64 {
        let regulars = workers.iter().filter(|worker| worker.visits == self.visits);
        let bounds = regulars.map(|worker| (self.own - worker.own).min(self.total - worker.total));
        bounds.reduce(f64::min).unwrap_or(0.0)
    }
}

struct Teams {
    /// For each call path, the outermost parallel region that holds it or that it is.
    enclosing: Vec<Option<PathId>>,
    /// The work of a directive such as `parallel for`, by its parallel region.
    work: HashMap<PathId, PathId>,
}

impl Teams {
    fn of(profile: &Profile) -> Self {
        let work = profile.tree.iter().filter_map(|(id, path)| {
            let (inner, outer) = (profile.region_at(id), profile.region_at(path.parent?));
            let is_combined = outer.is_parallel()
                && matches!(inner.role, Role::Loop | Role::Sections | Role::Workshare)
                && inner.end_line > 0
                && (inner.line, inner.end_line) == (outer.line, outer.end_line);
            is_combined.then_some((path.parent?, id))
        });
        Self {
            enclosing: profile.enclosing_parallel(),
            work: work.collect(),
        }
    }

    /// Whether the parallel region holds no code of its own.
    fn is_combined(&self, thread: &Location, parallel: PathId) -> bool {
        let visits = |path: &PathId| thread.cell(*path).map(|cell| cell.visits);
        self.work.get(&parallel).map(visits) == Some(visits(&parallel))
    }

    fn stays(&self, thread: &Location) -> BTreeMap<PathId, Stay> {
        let mut stays = BTreeMap::<_, Stay>::new();
        for cell in &thread.cells {
            let Some(parallel) = self.enclosing[cell.path.index()] else {
                continue;
            };
            let stay = stays.entry(parallel).or_default();
            stay.total += cell.time;
            if cell.path == parallel {
                (stay.visits, stay.own) = (cell.visits, cell.time);
            }
        }
        stays
    }
}
