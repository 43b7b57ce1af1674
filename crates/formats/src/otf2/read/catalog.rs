//! What the references in an archive's records mean in the model.

use std::collections::BTreeMap;

use foldhash::HashMap;
use rsinst_model::trace::{Communicator, CommunicatorId, Time};
use rsinst_model::{Aggregation, Kind, Metric, MetricId, PathId, Profile, Region, RegionId, Role};

use super::layout::{Layout, all_locations};
use crate::otf2::codes::{self, group_kind, metric_mode, paradigm, value_type};
use crate::otf2::extras::{self, Extras};
use crate::otf2::ffi::definitions::{self, Frame, GlobalDefinitions, Group};
use crate::otf2::ffi::records::Attributes;
use crate::otf2::regions;

/// Times are kept within this many nanoseconds, some decades, so that no sum of them overflows.
const LONGEST: f64 = 1e18;

#[derive(Clone, Copy)]
pub enum Channel {
    Plain(CommunicatorId),
    /// Its records name ranks of the world instead of its own.
    Global(CommunicatorId),
    /// An intercommunicator of an export, whose records name positions in its two groups joined.
    Joined(CommunicatorId),
    /// `MPI_COMM_SELF`, which stands for one communicator a rank, from this id on.
    Own(CommunicatorId),
}

#[derive(Clone, Copy)]
pub struct Counter {
    pub metric: MetricId,
    pub scale: f64,
    /// Each record holds the growth since the last.
    pub is_relative: bool,
}

#[derive(Default)]
pub struct Catalog {
    first_tick: u64,
    nanoseconds_per_tick: f64,
    pub attributes: Attributes,
    pub regions: HashMap<u32, RegionId>,
    /// By region: its role, where that decides the place of a visit in the call tree.
    pub is_task: Vec<bool>,
    pub is_parallel: Vec<bool>,
    pub flush_region: Option<RegionId>,
    /// The call paths that an export defines.
    pub paths: HashMap<u32, PathId>,
    pub contexts: BTreeMap<u32, Frame>,
    pub communicators: Vec<Communicator>,
    pub channels: HashMap<u32, Channel>,
    /// The communicator of each window, as records name it.
    pub windows: BTreeMap<u32, u32>,
    /// The locations of each thread team.
    pub teams: HashMap<u32, Vec<u64>>,
    pub metrics: Vec<Metric>,
    /// The members of each metric class or instance.
    pub counters: HashMap<u32, Vec<Option<Counter>>>,
}

impl Catalog {
    /// Also defines the profile's regions and, for an export of rsinst's, its call tree.
    pub fn new(
        stored: &GlobalDefinitions,
        layout: &Layout,
        extras: &Extras,
        profile: &mut Profile,
    ) -> Self {
        let attribute = |wanted| {
            let mut all = stored.attributes.iter();
            all.find(|row| stored.text(*row.1) == wanted)
                .map(|row| *row.0)
        };
        let mut catalog = Self {
            first_tick: stored.clock.first_tick,
            nanoseconds_per_tick: 1e9 / stored.clock.ticks_per_second as f64,
            attributes: Attributes {
                path: attribute(codes::PATH_ATTRIBUTE),
                reported: attribute(codes::REPORTED_ATTRIBUTE),
                pid: attribute("ProcessId"),
            },
            contexts: stored.contexts.clone(),
            windows: stored.windows.clone(),
            ..Self::default()
        };
        catalog.define_regions(stored, profile);
        if extras.has("export") {
            catalog.define_paths(stored, profile);
        }
        catalog.define_communicators(stored, layout);
        catalog.split_intercommunicators(extras);
        catalog.define_metrics(stored);
        catalog
    }

    #[inline]
    pub fn time(&self, ticks: u64) -> Time {
        let ticks = ticks.wrapping_sub(self.first_tick).cast_signed();
        (ticks as f64 * self.nanoseconds_per_tick).clamp(-LONGEST, LONGEST) as Time
    }

    fn define_regions(&mut self, stored: &GlobalDefinitions, profile: &mut Profile) {
        for (&reference, entry) in &stored.regions {
            let (id, region) = (RegionId::new(profile.regions.len()), region(stored, entry));
            if region.name == "TRACE BUFFER FLUSH" {
                self.flush_region = Some(id);
            }
            self.is_task
                .push(region.kind == Kind::Omp && region.role == Role::Task);
            self.is_parallel.push(region.is_parallel());
            self.regions.insert(reference, id);
            profile.regions.push(region);
        }
    }

    fn define_paths(&mut self, stored: &GlobalDefinitions, profile: &mut Profile) {
        for (&reference, frame) in &stored.call_paths {
            if let Some(&region) = self.regions.get(&frame.region) {
                let parent = self.paths.get(&frame.parent).copied();
                self.paths
                    .insert(reference, profile.tree.add(parent, region));
            }
        }
    }

    fn define_communicators(&mut self, stored: &GlobalDefinitions, layout: &Layout) {
        let everyone =
            Vec::from_iter((0..=u8::MAX).map(|paradigm| all_locations(stored, paradigm)));
        let locations = |group: &Group| -> Vec<u64> {
            let all = everyone[usize::from(group.paradigm)].map_or(&[][..], |all| &all.members);
            match group.kind {
                group_kind::MEMBERS => {
                    let location = |&position| all.get(position as usize).copied();
                    group
                        .members
                        .iter()
                        .map(|at| location(at).unwrap_or(codes::UNDEFINED_64))
                        .collect()
                }
                _ => group.members.clone(),
            }
        };
        let ranks = |group: &Group| {
            let rank = |location| {
                layout
                    .ranks
                    .get(&location)
                    .copied()
                    .unwrap_or(codes::UNDEFINED)
            };
            Vec::from_iter(locations(group).into_iter().map(rank))
        };
        let mut first_own = None;
        for (&reference, entry) in &stored.communicators {
            let Some(group) = stored.groups.get(&entry.group) else {
                continue;
            };
            if !matches!(group.paradigm, paradigm::MPI | paradigm::SHMEM) {
                self.teams.insert(reference, locations(group));
                continue;
            }
            let (id, name) = (
                self.communicators.len() as CommunicatorId,
                stored.text(entry.name),
            );
            let channel = if group.kind == group_kind::SELF {
                Channel::Own(*first_own.get_or_insert_with(|| {
                    self.communicators
                        .extend((0..layout.launched_ranks).map(|rank| Communicator {
                            name: "MPI_COMM_SELF".into(),
                            members: vec![rank],
                            others: Vec::new(),
                        }));
                    id
                }))
            } else {
                let others = entry
                    .other_group
                    .and_then(|other| stored.groups.get(&other));
                self.communicators.push(Communicator {
                    name: name.into(),
                    members: ranks(group),
                    others: others.map(ranks).unwrap_or_default(),
                });
                match group.flags & group_kind::GLOBAL_MEMBERS {
                    0 => Channel::Plain(id),
                    _ => Channel::Global(id),
                }
            };
            self.channels.insert(reference, channel);
        }
    }

    fn split_intercommunicators(&mut self, extras: &Extras) {
        for (reference, size) in extras.first_groups() {
            if let Some(&Channel::Plain(id)) = self.channels.get(&reference) {
                let both = &mut self.communicators[id as usize];
                both.others = both.members.split_off(size.min(both.members.len()));
                self.channels.insert(reference, Channel::Joined(id));
            }
        }
    }

    fn define_metrics(&mut self, stored: &GlobalDefinitions) {
        let (mut ids, mut members) = (HashMap::<&str, MetricId>::default(), HashMap::default());
        for (&reference, member) in &stored.metric_members {
            let base = if member.base == codes::BASE_DECIMAL {
                10_f64
            } else {
                2_f64
            };
            let scale = base.powi(member.exponent.clamp(-100, 100) as i32);
            let metric = *ids.entry(stored.text(member.name)).or_insert_with(|| {
                self.metrics.push(metric(stored, member, scale));
                MetricId::new(self.metrics.len() - 1)
            });
            let is_relative = member.mode & metric_mode::VALUE_MASK == metric_mode::RELATIVE;
            members.insert(
                reference,
                Counter {
                    metric,
                    scale,
                    is_relative,
                },
            );
        }
        let classes = stored.metric_classes.keys().map(|class| (class, class));
        for (&reference, class) in classes.chain(&stored.metric_instances) {
            let class = stored.metric_classes.get(class).into_iter().flatten();
            self.counters.insert(
                reference,
                class.map(|member| members.get(member).copied()).collect(),
            );
        }
    }
}

fn metric(stored: &GlobalDefinitions, member: &definitions::MetricMember, scale: f64) -> Metric {
    let is_level = member.mode & metric_mode::VALUE_MASK == metric_mode::ABSOLUTE;
    Metric {
        name: stored.text(member.name).into(),
        unit: match stored.text(member.unit) {
            "#" => "occ",
            "s" | "seconds" => "sec",
            unit => unit,
        }
        .into(),
        integral: member.value_type != value_type::DOUBLE && scale >= 1.0,
        aggregation: match stored.text(member.description) {
            _ if !is_level => Aggregation::Sum,
            codes::MINIMUM => Aggregation::Minimum,
            _ => Aggregation::Maximum,
        },
        ..Metric::default()
    }
}

fn region(stored: &GlobalDefinitions, entry: &definitions::Region) -> Region {
    let mut region = regions::from_fields(&regions::Fields {
        name: stored.text(entry.name),
        canonical_name: stored.text(entry.canonical_name),
        file: stored.text(entry.file),
        role: entry.role,
        paradigm: entry.paradigm,
        flags: entry.flags,
        lines: entry.lines,
    });
    extras::restore_region(stored.text(entry.description), &mut region);
    region
}
