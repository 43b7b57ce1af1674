//! A first pass, for what must be known before the first record is written.

use std::collections::BTreeMap;
use std::ops::Range;

use foldhash::HashMap;
use rsinst_model::trace::{EventKind, Merged, TeamId, Time, Trace, locations_by_process};
use rsinst_model::{MetricId, Profile};

#[derive(Default)]
pub struct TraceOutline {
    /// The earliest moment, or 0 if that is earlier.
    pub first: Time,
    pub last: Time,
    pub samples: u64,
    /// From the first sample of each thread to its last.
    pub sampled_time: Time,
    pub has_transfers: bool,
    /// The metrics that are recorded as counters, with their class ids.
    pub counters: BTreeMap<MetricId, u32>,
    /// OTF2 names a team by its members. These are the distinct lists of locations.
    pub teams: Vec<Vec<usize>>,
    /// For each location: which of `teams` it joins, and how many times in a row.
    pub turns: Vec<Vec<(u32, u64)>>,
}

/// A member of a team that is forming.
struct Member {
    number: u32,
    location: usize,
    /// How many teams its thread had joined before.
    turn: u64,
}

#[derive(Default)]
struct TeamsJoined {
    joined: u64,
    listed: u64,
    /// By turn: teams that were complete before an outer one was.
    early: BTreeMap<u64, u32>,
    last_sample: Option<Time>,
}

impl TraceOutline {
    pub fn of(profile: &Profile, trace: &dyn Trace) -> Self {
        let mut outline = Self::default();
        outline
            .turns
            .resize_with(profile.locations().count(), Vec::new);
        for locations in locations_by_process(profile) {
            outline.process(trace, locations);
        }
        (0..)
            .zip(outline.counters.values_mut())
            .for_each(|(id, class)| *class = id);
        outline
    }

    fn process(&mut self, trace: &dyn Trace, locations: Range<usize>) {
        let mut threads = HashMap::<usize, TeamsJoined>::default();
        let (mut forming, mut known) = (BTreeMap::<TeamId, Vec<Member>>::new(), HashMap::default());
        for (location, event) in Merged::new(trace, locations) {
            (self.first, self.last) = (self.first.min(event.time), self.last.max(event.time));
            match event.kind {
                EventKind::TeamBegin { team, number, size } => {
                    let thread = threads.entry(location).or_default();
                    let members = forming.entry(team).or_default();
                    members.push(Member {
                        number,
                        location,
                        turn: thread.joined,
                    });
                    thread.joined += 1;
                    if members.len() >= size as usize {
                        self.complete(forming.remove(&team), &mut known, &mut threads);
                    }
                }
                EventKind::Sample(_) => {
                    if let Some(last) = threads
                        .entry(location)
                        .or_default()
                        .last_sample
                        .replace(event.time)
                    {
                        self.sampled_time = self.sampled_time.saturating_add(event.time - last);
                    }
                    self.samples += 1;
                }
                EventKind::Put { .. } | EventKind::Get { .. } => self.has_transfers = true,
                EventKind::Counter { metric, .. } => _ = self.counters.insert(metric, 0),
                EventKind::Activity { start, end, .. } => {
                    (self.first, self.last) = (self.first.min(start), self.last.max(end));
                }
                _ => {}
            }
        }
        // Of these, some member's events are lost.
        for members in forming.into_values() {
            self.complete(Some(members), &mut known, &mut threads);
        }
    }

    fn complete(
        &mut self,
        members: Option<Vec<Member>>,
        known: &mut HashMap<Vec<usize>, u32>,
        threads: &mut HashMap<usize, TeamsJoined>,
    ) {
        let Some(mut members) = members else { return };
        members.sort_by_key(|member| member.number);
        let locations = members.iter().map(|member| member.location).collect();
        let team = *known.entry(locations).or_insert_with_key(|locations| {
            self.teams.push(locations.clone());
            self.teams.len() as u32 - 1
        });
        for member in members {
            let (thread, turns) = (
                threads.entry(member.location).or_default(),
                &mut self.turns[member.location],
            );
            thread.early.insert(member.turn, team);
            while let Some(team) = thread.early.remove(&thread.listed) {
                thread.listed += 1;
                match turns.last_mut() {
                    Some((last, times)) if *last == team => *times += 1,
                    _ => turns.push((team, 1)),
                }
            }
        }
    }
}
