//! Writes the global definitions, each before anything refers to it.

use foldhash::HashMap;
use rsinst_model::{Aggregation, Kind, PathId};

use super::events::Lane;
use super::plan::{self, Plan};
use crate::cube::names::scorep_name;
use crate::labels::process_name;
use crate::otf2::codes::{
    self, UNDEFINED, group_kind, location_kind, metric_mode, paradigm, value_type,
};
use crate::otf2::extras::{self, Properties};
use crate::otf2::ffi::Outcome;
use crate::otf2::ffi::definitions::PropertyOwner;
use crate::otf2::ffi::writer::DefinitionWriter;
use crate::otf2::regions;

pub struct WrittenThread {
    pub name: String,
    pub records: u64,
    pub lanes: Vec<Lane>,
    pub properties: Properties,
}

/// What the definitions must say of a location group.
pub struct WrittenProcess {
    pub threads: Vec<WrittenThread>,
    pub properties: Properties,
}

/// A string must fit into the smallest chunk.
const LONGEST_TEXT: usize = 200_000;
const MACHINE: u32 = 0;

/// Number, name, class, and the kind of its regions.
const PARADIGMS: [(u8, &str, u8, Kind); 6] = [
    (paradigm::MPI, "MPI", 0, Kind::Mpi),
    (paradigm::OPENMP, "OpenMP", 1, Kind::Omp),
    (paradigm::PTHREAD, "Pthreads", 2, Kind::Pthread),
    (paradigm::SHMEM, "SHMEM", 0, Kind::Shmem),
    (paradigm::OPENCL, "OpenCL", 3, Kind::Opencl),
    (paradigm::CUDA, "CUDA", 3, Kind::Cuda),
];

pub struct Definer<'a> {
    out: DefinitionWriter<'a>,
    plan: &'a Plan<'a>,
    texts: HashMap<String, u32>,
    strings: u32,
    groups: HashMap<(u8, u8, Vec<u64>), u32>,
}

impl<'a> Definer<'a> {
    pub fn new(out: DefinitionWriter<'a>, plan: &'a Plan) -> Self {
        Self {
            out,
            plan,
            texts: HashMap::default(),
            strings: 0,
            groups: HashMap::default(),
        }
    }

    /// `origin` is the date of the trace's time 0, or 0.
    pub fn write(
        mut self,
        origin: i64,
        run: &Properties,
        written: &[WrittenProcess],
    ) -> Outcome<()> {
        let outline = &self.plan.outline;
        let date = if origin > 0 {
            (origin + outline.first).cast_unsigned()
        } else {
            codes::UNDEFINED_64
        };
        self.out
            .clock(1_000_000_000, 0, self.plan.ticks(outline.last), date)?;
        self.text("")?;
        self.paradigms()?;
        self.attributes()?;
        let nodes = self.system(run)?;
        self.location_groups(&nodes)?;
        self.locations(&nodes, written)?;
        self.regions()?;
        self.call_paths()?;
        self.communicators()?;
        self.metrics()
    }

    fn text(&mut self, text: &str) -> Outcome<u32> {
        if let Some(&id) = self.texts.get(text) {
            return Ok(id);
        }
        let id = self.new_text(text)?;
        self.texts.insert(text.into(), id);
        Ok(id)
    }

    /// A string that is not remembered, as it will hardly come again.
    fn new_text(&mut self, text: &str) -> Outcome<u32> {
        self.out.string(
            self.strings,
            &text[..text.floor_char_boundary(LONGEST_TEXT)],
        )?;
        self.strings += 1;
        Ok(self.strings - 1)
    }

    fn properties(&mut self, owner: PropertyOwner, properties: &Properties) -> Outcome<()> {
        const SHORT: usize = 1024;
        properties.iter().try_for_each(|(name, value)| {
            let name = self.text(&name)?;
            let value = if value.len() < SHORT {
                self.text(value)?
            } else {
                self.new_text(value)?
            };
            self.out.property(owner, name, value)
        })
    }

    fn has_kind(&self, kind: Kind) -> bool {
        self.plan
            .profile
            .regions
            .iter()
            .any(|region| region.kind == kind)
    }

    /// That of the ranks.
    fn process_paradigm(&self) -> u8 {
        match self.has_kind(Kind::Shmem) && self.plan.communicators.is_empty() {
            true => paradigm::SHMEM,
            false => paradigm::MPI,
        }
    }

    fn paradigms(&mut self) -> Outcome<()> {
        for (number, name, class, kind) in PARADIGMS {
            let has_groups = match number {
                paradigm::OPENMP => !self.plan.outline.teams.is_empty(),
                number => number == self.process_paradigm() && self.plan.ranks > 0,
            };
            if has_groups || self.has_kind(kind) {
                let name = self.text(name)?;
                self.out.paradigm(number, name, class)?;
            }
        }
        Ok(())
    }

    fn attributes(&mut self) -> Outcome<()> {
        for (id, name, description) in [
            (
                plan::PATH_ATTRIBUTE,
                codes::PATH_ATTRIBUTE,
                "The call path, where the open region is not the caller",
            ),
            (
                plan::REPORTED_ATTRIBUTE,
                codes::REPORTED_ATTRIBUTE,
                "When the host heard of the device's work",
            ),
        ] {
            let (name, description) = (self.text(name)?, self.text(description)?);
            self.out
                .attribute(id, name, description, value_type::UINT64)?;
        }
        Ok(())
    }

    /// Returns the node of each process.
    fn system(&mut self, run: &Properties) -> Outcome<Vec<u32>> {
        let (machine_domain, shared_memory_domain) = (0, 1);
        let (machine, node) = (self.text("machine")?, self.text("node")?);
        self.out.node(MACHINE, machine, machine, UNDEFINED)?;
        self.out.node_domain(MACHINE, machine_domain)?;
        self.properties(PropertyOwner::Node(MACHINE), run)?;
        let (mut hosts, mut nodes) = (HashMap::default(), Vec::new());
        for process in &self.plan.profile.processes {
            let next = hosts.len() as u32 + 1;
            let id = *hosts.entry(&process.host).or_insert(next);
            if id == next {
                let name = self.text(&process.host)?;
                self.out.node(id, name, node, MACHINE)?;
                self.out.node_domain(id, shared_memory_domain)?;
            }
            nodes.push(id);
        }
        Ok(nodes)
    }

    fn location_groups(&mut self, nodes: &[u32]) -> Outcome<()> {
        for (id, &index) in (0..).zip(&self.plan.groups) {
            let process = index.map(|index| &self.plan.profile.processes[index]);
            let name = match process {
                None => format!("MPI Rank {id} (not measured)"),
                Some(process) if process.own_rank() == Some(id) => format!("MPI Rank {id}"),
                Some(process) => process_name(process),
            };
            let (name, node) = (
                self.new_text(&name)?,
                index.map_or(MACHINE, |index| nodes[index]),
            );
            self.out
                .location_group(id, name, codes::PROCESS_GROUP, node, UNDEFINED)?;
        }
        Ok(())
    }

    /// `written` is by location group.
    fn locations(&mut self, nodes: &[u32], written: &[WrittenProcess]) -> Outcome<()> {
        let mut device_group = self.plan.groups.len() as u32;
        for ((group, process), written) in (0..).zip(&self.plan.groups).zip(written) {
            self.properties(PropertyOwner::Group(group), &written.properties)?;
            for (id, thread) in (0..)
                .map(|n| n * plan::THREAD_STEP + u64::from(group))
                .zip(&written.threads)
            {
                let name = self.text(&thread.name)?;
                self.out
                    .location(id, name, location_kind::THREAD, thread.records, group)?;
                self.properties(PropertyOwner::Location(id), &thread.properties)?;
            }
            let mut home = group;
            // Version 2 has no groups of devices.
            if written
                .threads
                .iter()
                .any(|thread| !thread.lanes.is_empty())
                && self.out.is_version_3()
            {
                let (name, node) = (
                    self.text("Devices")?,
                    process.map_or(MACHINE, |index| nodes[index]),
                );
                self.out.location_group(
                    device_group,
                    name,
                    codes::ACCELERATOR_GROUP,
                    node,
                    group,
                )?;
                (home, device_group) = (device_group, device_group + 1);
            }
            for (index, thread) in written.threads.iter().enumerate() {
                for lane in &thread.lanes {
                    let name = self.text(&format!("Queue {}", lane.queue))?;
                    self.out.location(
                        lane.location,
                        name,
                        location_kind::DEVICE_QUEUE,
                        lane.records,
                        home,
                    )?;
                    self.properties(
                        PropertyOwner::Location(lane.location),
                        &extras::of_lane(index, lane.queue),
                    )?;
                }
            }
        }
        Ok(())
    }

    fn regions(&mut self) -> Outcome<()> {
        for (id, region) in (0..).zip(&self.plan.profile.regions) {
            let name = scorep_name(region);
            let fields = regions::to_fields(region, &name);
            let is_exact = regions::from_fields(&fields) == *region;
            let description = if is_exact {
                String::new()
            } else {
                extras::describe_region(region)
            };
            let [name, canonical, description, file] = [
                fields.name,
                fields.canonical_name,
                &description,
                fields.file,
            ]
            .map(|text| self.text(text));
            let regions::Fields {
                role,
                paradigm,
                flags,
                lines: [first, last],
                ..
            } = fields;
            self.out.region(
                id,
                name?,
                canonical?,
                description?,
                role,
                paradigm,
                flags,
                file?,
                first,
                last,
            )?;
        }
        Ok(())
    }

    fn call_paths(&mut self) -> Outcome<()> {
        let outline = &self.plan.outline;
        let reference = |path: PathId| path.index() as u32;
        for (id, path) in self.plan.profile.tree.iter() {
            let (parent, region) = (
                path.parent.map_or(UNDEFINED, reference),
                path.region.index() as u32,
            );
            self.out.call_path(reference(id), parent, region)?;
            if outline.samples > 0 {
                self.out.context(reference(id), region, UNDEFINED, parent)?;
            }
        }
        if let Some(period) = outline
            .sampled_time
            .cast_unsigned()
            .checked_div(outline.samples)
        {
            let (name, by_time, nano) = (self.text("mean time between samples")?, 0, -9);
            self.out.generator(
                plan::GENERATOR,
                name,
                by_time,
                codes::BASE_DECIMAL,
                nano,
                period.max(1),
            )?;
        }
        Ok(())
    }

    fn group(
        &mut self,
        kind: u8,
        paradigm: u8,
        members: impl Iterator<Item = u64>,
    ) -> Outcome<u32> {
        let (key, id) = (
            (kind, paradigm, Vec::from_iter(members)),
            self.groups.len() as u32,
        );
        if let Some(&known) = self.groups.get(&key) {
            return Ok(known);
        }
        let unnamed = self.text("")?;
        self.out.group(id, unnamed, kind, paradigm, &key.2)?;
        self.groups.insert(key, id);
        Ok(id)
    }

    fn communicators(&mut self) -> Outcome<()> {
        let (plan, of_ranks) = (self.plan, self.process_paradigm());
        let ranks = 0..plan.ranks as u64;
        if !ranks.is_empty() {
            self.group(group_kind::LOCATIONS, of_ranks, ranks.clone())?;
        }
        for (id, communicator) in (0..).zip(plan.communicators) {
            let name = self.text(&communicator.name)?;
            let (kind, ranks) = match (communicator.name.as_str(), &communicator.members[..]) {
                ("MPI_COMM_SELF", [_]) => (group_kind::SELF, Vec::new()),
                (_, members) => (
                    group_kind::MEMBERS,
                    [members, &communicator.others].concat(),
                ),
            };
            let group = self.group(
                kind,
                of_ranks,
                ranks.into_iter().map(|rank| plan.position(rank)),
            )?;
            self.out.communicator(id, name, group, UNDEFINED, 0)?;
        }
        self.teams()?;
        if plan.outline.has_transfers {
            let id = plan.team_communicator(plan.outline.teams.len() as u32);
            let (name, everyone) = (
                self.text("All windows")?,
                self.group(group_kind::MEMBERS, of_ranks, ranks)?,
            );
            self.out.communicator(id, name, everyone, UNDEFINED, 0)?;
            self.out.window(plan::WINDOW, name, id, 0)?;
        }
        Ok(())
    }

    fn teams(&mut self) -> Outcome<()> {
        let plan = self.plan;
        if !plan.outline.teams.is_empty() {
            self.group(
                group_kind::LOCATIONS,
                paradigm::OPENMP,
                plan.location_ids.iter().copied(),
            )?;
        }
        for (team, members) in (0..).zip(&plan.outline.teams) {
            let members = self.group(
                group_kind::MEMBERS,
                paradigm::OPENMP,
                members.iter().map(|&at| at as u64),
            )?;
            let name = self.new_text(&format!("Thread team {team}"))?;
            self.out
                .communicator(plan.team_communicator(team), name, members, UNDEFINED, 0)?;
        }
        Ok(())
    }

    fn metrics(&mut self) -> Outcome<()> {
        for (id, metric) in (0..).zip(&self.plan.profile.metrics) {
            let (mode, description) = match metric.aggregation {
                Aggregation::Sum => (metric_mode::ACCUMULATED, ""),
                Aggregation::Minimum => (
                    metric_mode::ABSOLUTE | metric_mode::AT_POINT,
                    codes::MINIMUM,
                ),
                Aggregation::Maximum => (metric_mode::ABSOLUTE | metric_mode::AT_POINT, ""),
            };
            let (source, kind) = (
                0,
                if metric.integral {
                    value_type::INT64
                } else {
                    value_type::DOUBLE
                },
            );
            let [name, description, unit] =
                [&metric.name, description, &metric.unit].map(|text| self.text(text));
            self.out.metric_member(
                id,
                name?,
                description?,
                source,
                mode,
                kind,
                codes::BASE_DECIMAL,
                0,
                unit?,
            )?;
        }
        let mut counters = self.plan.outline.counters.iter();
        counters
            .try_for_each(|(metric, &class)| self.out.metric_class(class, metric.index() as u32))
    }
}
