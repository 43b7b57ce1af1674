//! Joins decoded images into one profile, with one numbering of regions, metrics and call paths.

use std::iter::successors;
use std::path::Path;

use foldhash::{HashMap, HashSet};
use rsinst_model::owner::Owner;
use rsinst_model::resources::is_programs_own;
use rsinst_model::{
    Build, Cell, Fidelity, Kind, Metric, MetricId, PathId, Position, Process, Profile, Record,
    Region, RegionId, Role, Statistic, Value,
};

use super::frames::{FrameId, Frames, Spot};
use super::image::{Definition, Image};
use super::trace::{Node, Parts};
use super::{Fault, corrupt};
use crate::symbols::Symbols;

const MODULE_MARKER: &[u8] = b"@rsinst1|module|";

/// What a definition turned out to be.
#[derive(Clone, Copy)]
enum Meaning {
    Region(RegionId),
    /// With the conversion of its values' bits.
    Metric(MetricId, fn(u64) -> f64),
    Frame(FrameId),
    /// A build or a module.
    Description,
}

/// What a node stands for.
#[derive(Clone, Copy)]
enum Step {
    Region(RegionId),
    Frame(FrameId),
}

#[derive(Default)]
pub struct Merger {
    profile: Profile,
    meanings: HashMap<Box<[u8]>, Meaning>,
    metrics: HashMap<String, MetricId>,
    /// Whether each pattern of the filter has matched, and its place among them.
    patterns: HashMap<String, (bool, usize)>,
    frames: Frames,
    /// For each process, if traces are wanted.
    traces: Option<Vec<Option<Parts>>>,
}

impl Merger {
    pub fn new(run: &Path, keeps_traces: bool) -> Self {
        let traces = keeps_traces.then(Vec::new);
        Self {
            traces,
            frames: Frames::new(Symbols::of_run(run)),
            ..Self::default()
        }
    }

    /// Adds a process. All checks come first, so that a damaged one leaves no figures behind.
    pub fn add(&mut self, mut image: Image) -> Result<(), Fault> {
        let meanings = self.meanings(&image)?;
        let steps = steps_of_paths(&image, &meanings)?;
        let values = values(&image, &meanings)?;

        let spots = self.place(&mut image, &steps);
        super::resources::find_lines(&mut image, |local| match steps[local] {
            Step::Frame(id) => self
                .frames
                .lines_of(id)
                .find(|(file, _)| is_programs_own(file)),
            Step::Region(_) => None,
        });
        super::owners::mark_blocks(&mut image, |local| match steps[local] {
            Step::Frame(id) => self.frames.owner(id),
            Step::Region(id) => Owner::of_region(self.profile.region(id)),
        });
        // Nothing was recorded in a frame that has no path.
        let any_path = spots.iter().find_map(|spot| spot.path);
        let any_path = any_path.unwrap_or(PathId::new(0));
        let paths = Vec::from_iter(spots.iter().map(|spot| spot.path.unwrap_or(any_path)));
        let extra_cells = self.take_samples(&mut image, &spots);
        for (definition, &meaning) in image.definitions.iter().zip(&meanings) {
            match meaning {
                Meaning::Region(region) if definition.filtered => {
                    self.profile.run.filtered.insert(region);
                }
                Meaning::Region(region) if definition.stopped => {
                    self.lower_fidelity(region, Fidelity::Stopped);
                }
                _ => {}
            }
        }
        let merges_threads = super::relay::is_wanted(&image);
        self.keep_trace(image.trace.take(), &paths, &meanings);
        renumber(&mut image, &paths, values, extra_cells);
        if merges_threads {
            super::relay::merge_threads(&mut image);
        }
        self.describe_run(&mut image);
        self.profile.processes.push(image.process);
        Ok(())
    }

    fn meanings(&mut self, image: &Image) -> Result<Vec<Meaning>, Fault> {
        let text = |definition: &Definition| &image.texts[definition.text.clone()];
        // Frames refer to modules, which may follow them.
        let definitions = image.definitions.iter();
        for module in definitions.filter(|d| text(d).starts_with(MODULE_MARKER)) {
            self.meaning(text(module));
        }
        let meanings = image.definitions.iter().map(|definition| {
            let meaning = self.meaning(text(definition));
            meaning.ok_or(corrupt("an unreadable region", definition.offset))
        });
        meanings.collect()
    }

    /// Adds the image's call paths to the tree.
    fn place(&mut self, image: &mut Image, steps: &[Step]) -> Vec<Spot> {
        let is_kept = |note: &(String, String)| note.1 == "RSINST_RECURSION=keep";
        self.frames.keeps_recursion = image.notes.iter().any(is_kept);
        let mut has_values = vec![false; steps.len()];
        for path in image.values.iter().filter_map(|value| value.path) {
            has_values[path] = true;
        }
        for spot in image.process.resources.spots_mut() {
            has_values[spot.path.index()] = true;
        }
        let mut spots: Vec<Spot> = Vec::with_capacity(steps.len());
        let is_of_cuda = self.frames_of_cuda(image, steps);
        for ((local, &step), has_values) in image.paths.iter().zip(steps).zip(has_values) {
            let above = local
                .parent
                .map(|parent| spots[parent as usize].for_callees());
            let (above, profile) = (above.unwrap_or_default(), &mut self.profile);
            let spot = match step {
                Step::Region(region) => self.frames.enter(profile, above, region),
                Step::Frame(_) if is_of_cuda.contains(&spots.len()) => above,
                Step::Frame(id) => {
                    self.frames
                        .hang(profile, above, id, local.is_anchor, has_values)
                }
            };
            if let (Step::Region(region), Some(path)) = (step, spot.path) {
                if local.is_frame {
                    self.frames.note_path(path);
                } else if local.sampled {
                    let sampled = self.profile.sampled_paths.get_or_insert_default();
                    sampled.insert(path);
                    self.lower_fidelity(region, Fidelity::Sampled);
                }
            }
            spots.push(spot);
        }
        spots
    }

    /// The nodes of the frames that only lead from the program to a call of CUDA.
    fn frames_of_cuda(&self, image: &Image, steps: &[Step]) -> HashSet<usize> {
        let parent = |local: &usize| image.paths[*local].parent.map(|at| at as usize);
        let of_cuda = |local: usize| match steps[local] {
            Step::Region(id) => Some(self.profile.region(id)).filter(|it| it.kind == Kind::Cuda),
            Step::Frame(_) => None,
        };
        let mut calls = HashMap::<usize, Vec<&Region>>::default();
        for (local, region) in (0..steps.len()).filter_map(|at| Some((at, of_cuda(at)?))) {
            match parent(&local).filter(|_| region.role != Role::Wrapper) {
                Some(call) => calls.entry(call).or_default().push(region),
                None => _ = calls.entry(local).or_default(),
            }
        }
        let mut found = HashSet::default();
        for (local, kernels) in calls {
            let above = || successors(parent(&local), parent);
            let frames = Vec::from_iter(above().map_while(|at| match steps[at] {
                Step::Frame(id) if !image.paths[at].is_anchor => Some(id),
                _ => None,
            }));
            let count = |call| self.frames.count_cudas(&frames, call, &kernels);
            found.extend(above().take(of_cuda(local).map_or(0, count)));
        }
        found
    }

    /// Adds the samples to lines and to `hits`, and drops the cells of frames without a path. Returns
    /// for each thread the cells of the calls that other calls are inlined in.
    fn take_samples(&mut self, image: &mut Image, spots: &[Spot]) -> Vec<Vec<Cell>> {
        let mut extra_cells = vec![Vec::new(); image.process.threads.len()];
        if !image.paths.iter().any(|path| path.is_frame) && image.values.is_empty() {
            return extra_cells;
        }
        let mut hits = vec![0_u64; spots.len()];
        let samples = image.values.iter();
        for value in samples.filter(|value| image.definitions[value.definition].gives_hits) {
            let spot = value.path.map(|local| spots[local]).unwrap_or_default();
            let names = [("hits", spot.path), ("samples_incomplete", None)];
            for (name, path) in names.into_iter().take(1 + usize::from(spot.is_incomplete)) {
                image.process.threads[value.thread].values.push(Value {
                    path,
                    metric: self.counting_metric(name),
                    amount: value.count as f64,
                });
            }
            if let Some(local) = value.path {
                hits[local] = hits[local].saturating_add(value.count);
            }
        }
        for (thread, extra) in image.process.threads.iter_mut().zip(&mut extra_cells) {
            thread
                .cells
                .retain(|cell| spots[cell.path.index()].path.is_some());
            for cell in thread
                .cells
                .iter()
                .filter(|c| image.paths[c.path.index()].is_frame)
            {
                let (local, profile) = (cell.path.index(), &self.profile);
                if cell.time > 0.0 || hits[local] > 0 {
                    self.frames
                        .add_to_line(profile, spots[local], cell.time, hits[local]);
                }
                let above = image.paths[local]
                    .parent
                    .and_then(|at| spots[at as usize].path);
                let calls = spots[local]
                    .path
                    .into_iter()
                    .flat_map(|p| profile.tree.ancestry(p));
                let calls = calls.take_while(|&path| Some(path) != above);
                extra.extend(calls.skip(1).map(|path| Cell::new(path, 0, 0.0)));
            }
        }
        extra_cells
    }

    fn counting_metric(&mut self, name: &str) -> MetricId {
        if let Some(&known) = self.metrics.get(name) {
            return known;
        }
        let id = MetricId::new(self.profile.metrics.len());
        self.profile.metrics.push(Metric {
            name: name.into(),
            unit: "occ".into(),
            integral: true,
            ..Metric::default()
        });
        self.metrics.insert(name.into(), id);
        id
    }

    fn keep_trace(&mut self, mut trace: Option<Parts>, paths: &[PathId], meanings: &[Meaning]) {
        let Some(traces) = &mut self.traces else {
            return;
        };
        let node = |local: usize| Node {
            path: paths[local],
            is_mpi: !self.profile.tree.is_empty()
                && self.profile.region_at(paths[local]).kind == Kind::Mpi,
        };
        let metric = |local: usize| match meanings[local] {
            Meaning::Metric(metric, _) => Some(metric),
            _ => None,
        };
        if let Some(trace) = &mut trace {
            trace.renumber(node, metric);
        }
        traces.push(trace);
    }

    /// The profile and, if they were kept, the parts of each process's trace.
    pub fn finish(mut self) -> (Profile, Vec<Option<Parts>>) {
        self.frames.finish(&mut self.profile);
        let mut unmatched = Vec::from_iter(self.patterns.drain().filter(|(_, state)| !state.0));
        unmatched.sort_by_key(|(_, state)| state.1);
        self.profile.run.unmatched_patterns = unmatched.into_iter().map(|(text, _)| text).collect();
        super::resources::add_metrics(&mut self.profile);
        let processes = &mut self.profile.processes;
        let order = |p: &Process| (p.rank.is_none(), p.rank, p.is_child, p.start_time);
        let mut traces = Vec::from_iter(
            processes
                .iter()
                .map(order)
                .zip(self.traces.unwrap_or_default()),
        );
        traces.sort_by_key(|(key, _)| *key);
        processes.sort_by_key(order);
        self.profile.withhold_secrets();
        (
            self.profile,
            traces.into_iter().map(|(_, trace)| trace).collect(),
        )
    }

    fn meaning(&mut self, text: &[u8]) -> Option<Meaning> {
        if let Some(&known) = self.meanings.get(text) {
            return Some(known);
        }
        let record = Record::decode(text).ok()?;
        let meaning = match record.kind.as_str() {
            "metric" => self.define_metric(record)?,
            "build" => {
                let has_flags = record.name != record.short_name;
                self.profile.run.builds.insert(Build {
                    step: record.role.name().into(),
                    compiler: record.short_name,
                    flags: if has_flags { record.name } else { "".into() },
                });
                Meaning::Description
            }
            "module" => self
                .frames
                .define_module(record)
                .map(|()| Meaning::Description)?,
            "frame" => Meaning::Frame(self.frames.define_frame(&record)?),
            _ => {
                let id = RegionId::new(self.profile.regions.len());
                let mut region = record.into();
                super::frames::cuda::name_kernel(&mut region);
                self.profile.regions.push(region);
                self.frames.note_probe(id, self.profile.region(id));
                Meaning::Region(id)
            }
        };
        self.meanings.insert(text.into(), meaning);
        Some(meaning)
    }

    /// Definitions with the same unique name are one metric, whatever their types.
    fn define_metric(&mut self, record: Record) -> Option<Meaning> {
        let convert: fn(u64) -> f64 = match record.role.as_str() {
            "uint64" => |bits| bits as f64,
            "int64" => |bits| bits.cast_signed() as f64,
            "double" => f64::from_bits,
            _ => return None,
        };
        let metrics = &mut self.profile.metrics;
        let known = self.metrics.entry(record.short_name.clone());
        let id = *known.or_insert_with(|| {
            let has_unit = record.name != record.short_name;
            metrics.push(Metric {
                name: record.short_name,
                unit: if has_unit { record.name } else { "".into() },
                integral: true,
                ..Metric::default()
            });
            MetricId::new(metrics.len() - 1)
        });
        metrics[id.index()].integral &= record.role.name() != "double";
        Some(Meaning::Metric(id, convert))
    }

    fn lower_fidelity(&mut self, region: RegionId, to: Fidelity) {
        let fidelity = &mut self.profile.regions[region.index()].fidelity;
        *fidelity = to.max(*fidelity);
    }

    fn describe_run(&mut self, image: &mut Image) {
        let run = &mut self.profile.run;
        if !image.process.is_child {
            run.launched_ranks = run.launched_ranks.max(image.launched_ranks);
        }
        for (key, value) in image.notes.drain(..) {
            match key.as_str() {
                "setting" => _ = run.settings.insert(value),
                "warning" => _ = run.warnings.insert(value),
                "pattern" | "matched" => {
                    let first = (false, self.patterns.len());
                    self.patterns.entry(value).or_insert(first).0 |= key == "matched";
                }
                "clock" => run.clock = value,
                "mpi" => run.mpi_library = value,
                _ => {}
            }
        }
    }
}

fn steps_of_paths(image: &Image, meanings: &[Meaning]) -> Result<Vec<Step>, Fault> {
    let steps = image.paths.iter().map(|path| {
        let definition = path.definition as usize;
        match meanings[definition] {
            Meaning::Region(region) => Ok(Step::Region(region)),
            Meaning::Frame(frame) => Ok(Step::Frame(frame)),
            _ => {
                let offset = image.definitions[definition].offset;
                Err(corrupt("no region where a call path expects one", offset))
            }
        }
    });
    steps.collect()
}

/// The image's values with their types applied, in the same order.
fn values(image: &Image, meanings: &[Meaning]) -> Result<Vec<Statistic>, Fault> {
    let typed = image.values.iter().map(|value| {
        let Meaning::Metric(metric, convert) = meanings[value.definition] else {
            let offset = image.definitions[value.definition].offset;
            return Err(corrupt("no metric where a value expects one", offset));
        };
        let [sum, min, max] = value.sum_min_max.map(convert);
        Ok(Statistic {
            metric,
            count: value.count,
            sum,
            min,
            max,
        })
    });
    typed.collect()
}

/// Moves the image's threads from its own numbering to the profile's.
fn renumber(
    image: &mut Image,
    paths: &[PathId],
    values: Vec<Statistic>,
    extra_cells: Vec<Vec<Cell>>,
) {
    for spot in image.process.resources.spots_mut() {
        spot.path = paths[spot.path.index()];
    }
    let threads = &mut image.process.threads;
    for (local, statistic) in image.values.iter().zip(values) {
        let thread = &mut threads[local.thread];
        thread.values.push(Value {
            path: local.path.map(|path| paths[path]),
            metric: statistic.metric,
            amount: statistic.sum,
        });
        thread.statistics.push(statistic);
    }
    for (thread, extra_cells) in threads.iter_mut().zip(extra_cells) {
        for cell in &mut thread.cells {
            cell.path = paths[cell.path.index()];
        }
        thread.cells.extend(extra_cells);
        thread.sort_cells();
        if let Position::Inside { path, .. } = &mut thread.position {
            *path = paths[path.index()];
        }
        thread.statistics.sort_by_key(|statistic| statistic.metric);
        thread.statistics.dedup_by(|later, earlier| {
            let same = later.metric == earlier.metric;
            if same {
                earlier.absorb(later);
            }
            same
        });
        thread.statistics.shrink_to_fit();
    }
}
