//! Recording traces, checked event by event.

mod hazards;
mod messages;
mod moments;
mod recording;

use rsinst_model::trace::{Definitions, Event, EventKind, Trace, for_each_event};
use rsinst_model::{Damage, Profile};

use crate::support::Scratch;

/// A whole trace, whose times and nesting have been checked.
struct Traced {
    profile: Profile,
    definitions: Definitions,
    events: Vec<Vec<Event>>,
    damage: Vec<Damage>,
}

fn open(scratch: &Scratch, experiment: &str) -> (Profile, Option<Box<dyn Trace>>) {
    rsinst_formats::open_with_trace(Some(&scratch.path(experiment)), None, &|_, _| {}).unwrap()
}

fn check_order(events: &[Event], end: i64) {
    assert!(events.is_sorted_by_key(|event| event.time));
    assert!(events.iter().all(|event| (0..=end).contains(&event.time)));
    let mut open = Vec::new();
    for event in events {
        match event.kind {
            EventKind::Enter(path) => open.push(path),
            EventKind::Leave(path) => assert_eq!(open.pop(), Some(path)),
            _ => {}
        }
    }
    assert_eq!(open, []);
}

impl Traced {
    fn read(scratch: &Scratch, experiment: &str) -> Self {
        let (profile, trace) = open(scratch, experiment);
        Self::of(profile, trace.expect("a trace").as_ref())
    }

    fn of(profile: Profile, trace: &dyn Trace) -> Self {
        let mut events = vec![Vec::new(); profile.locations().count()];
        let mut damage = Vec::new();
        for (location, events) in events.iter_mut().enumerate() {
            damage.extend(for_each_event(trace, location, |event| events.push(*event)));
            check_order(events, trace.definitions().end);
        }
        let definitions = trace.definitions().clone();
        Self {
            profile,
            definitions,
            events,
            damage,
        }
    }

    fn kinds(&self) -> impl Iterator<Item = EventKind> {
        self.events.iter().flatten().map(|event| event.kind)
    }

    fn visits(&self, short_name: &str) -> usize {
        let is_entry = |kind: &EventKind| matches!(kind, EventKind::Enter(path) if self.profile.region_at(*path).short_name == short_name);
        self.kinds().filter(is_entry).count()
    }

    /// The trace has each visit of the profile. A forked child also enters the path of the fork.
    fn assert_whole(&self) {
        assert_eq!(self.damage, []);
        let threads = self
            .profile
            .processes
            .iter()
            .flat_map(|p| p.threads.iter().map(|t| (p.is_child, t)));
        for ((is_child, thread), events) in threads.zip(&self.events) {
            let of_samples = self.profile.sampled_paths.clone().unwrap_or_default();
            for cell in (thread.cells.iter()).filter(|cell| !of_samples.contains(&cell.path)) {
                let entries = events
                    .iter()
                    .filter(|e| e.kind == EventKind::Enter(cell.path));
                let region = &self.profile.region_at(cell.path).name;
                assert_eq!(
                    entries.count() as u64,
                    cell.visits.max(is_child.into()),
                    "{region}"
                );
            }
        }
    }
}
