//! The events of a trace that go with a profile after [`crate::Profile::focus`].

use foldhash::HashSet;

use super::{Definitions, Event, EventKind, Events, TeamId, Trace};
use crate::{Damage, PathMap};

pub struct FocusedTrace {
    pub whole: Box<dyn Trace>,
    pub paths: PathMap,
}

impl Trace for FocusedTrace {
    fn definitions(&self) -> &Definitions {
        self.whole.definitions()
    }

    fn events(&self, location: usize) -> Box<dyn Events + '_> {
        Box::new(FocusedEvents {
            whole: self.whole.events(location),
            paths: &self.paths,
            open: Vec::new(),
            announced: Vec::new(),
            teams: HashSet::default(),
        })
    }
}

struct FocusedEvents<'a> {
    whole: Box<dyn Events + 'a>,
    paths: &'a PathMap,
    /// For each open visit, whether it is kept.
    open: Vec<bool>,
    /// The events that precede an `Enter`, and are kept if that is.
    announced: Vec<Event>,
    /// Those whose parallel regions are kept.
    teams: HashSet<TeamId>,
}

impl FocusedEvents<'_> {
    fn take(&mut self, mut event: Event, kept: &mut Vec<Event>) {
        let paths = self.paths;
        let moved = |path: &mut crate::PathId| paths[path.index()].map(|to| *path = to).is_some();
        let is_inside = self.open.last() == Some(&true);
        let is_kept = match &mut event.kind {
            EventKind::Fork { .. } | EventKind::TeamBegin { .. } => {
                return self.announced.push(event);
            }
            EventKind::Counter { metric, .. } if !is_inside => {
                let metric = *metric;
                let is_alike = |e: &Event| matches!(e.kind, EventKind::Counter { metric: m, .. } if m == metric);
                self.announced.retain(|earlier| !is_alike(earlier));
                return self.announced.push(event);
            }
            EventKind::Enter(path) => {
                let is_kept = moved(path);
                self.open.push(is_kept);
                for earlier in self.announced.drain(..).filter(|_| is_kept) {
                    if let EventKind::TeamBegin { team, .. } = earlier.kind {
                        self.teams.insert(team);
                    }
                    let time = kept
                        .last()
                        .map_or(earlier.time, |e| e.time.max(earlier.time));
                    kept.push(Event { time, ..earlier });
                }
                is_kept
            }
            EventKind::Leave(path) => {
                self.open.pop();
                moved(path)
            }
            EventKind::Sample(path) | EventKind::Activity { path, .. } => moved(path),
            EventKind::TeamEnd { team } => self.teams.contains(team),
            EventKind::Join { team } => self.teams.remove(team),
            _ => is_inside,
        };
        kept.extend(is_kept.then_some(event));
    }
}

impl Events for FocusedEvents<'_> {
    fn read(&mut self, events: &mut Vec<Event>) {
        let (start, mut batch) = (events.len(), Vec::new());
        while events.len() == start {
            self.whole.read(&mut batch);
            if batch.is_empty() {
                return;
            }
            batch.drain(..).for_each(|event| self.take(event, events));
        }
    }

    fn damage(&self) -> Option<Damage> {
        self.whole.damage()
    }
}
