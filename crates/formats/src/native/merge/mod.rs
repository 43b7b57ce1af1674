//! Joins decoded images into one profile, with one numbering of regions, metrics and call paths.

mod bounds;
mod frames;
mod history;
mod meanings;
mod resources;
mod samples;
mod teams;
mod threads;

use std::iter::successors;
use std::path::Path;

use foldhash::{HashMap, HashSet};
use rsinst_model::files::is_programs_own;
use rsinst_model::owner::Owner;
use rsinst_model::{
    Cell, Damage, Fidelity, Kind, PathId, Position, Process, Profile, Region, RegionId, Role,
    Statistic, Value,
};

use super::image::Image;
use super::image::trace_parts::{Node, TraceParts};
use super::layout::Fault;
use crate::symbols::Symbols;
use bounds::Bounds;
use frames::{Frames, Step, TreePlace};
use meanings::{Meaning, Meanings, steps_of_paths, values};

#[derive(Default)]
pub struct Merger {
    profile: Profile,
    meanings: Meanings,
    /// Whether each pattern of the filter has matched, and its place among them.
    patterns: HashMap<String, (bool, usize)>,
    frames: Frames,
    bounds: Bounds,
    /// Whether some process has been seen to start MPI.
    mpi_started: bool,
    is_traced: bool,
    /// For each process, if traces are wanted.
    traces: Option<Vec<Option<TraceParts>>>,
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
        samples::define_metrics(&image, &mut self.profile);
        let meanings = self
            .meanings
            .of(&image, &mut self.profile, &mut self.frames)?;
        let steps = steps_of_paths(&image, &meanings)?;
        let values = values(&image, &meanings)?;

        self.is_traced |= image.trace.is_some();
        let defines = |kind| {
            let is_of_kind = |id| self.profile.region(id).kind == kind;
            (meanings.iter()).any(|it| matches!(*it, Meaning::Region(id) if is_of_kind(id)))
        };
        if defines(Kind::Omp) {
            teams::adopt_private_copies(&mut image, &steps, &self.profile);
        }
        let of_cuda = defines(Kind::Cuda).then(|| self.frames_of_cuda(&image, &steps));
        for (definition, &meaning) in image.definitions.iter().zip(&meanings) {
            if let (Meaning::Region(region), true) = (meaning, definition.is_of_fiber) {
                self.bounds.fibers.insert(region);
            }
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
        let places = self.add_paths(&mut image, &steps, &of_cuda.unwrap_or_default());
        self.frames
            .collect_code(&self.profile, &image, &values, &steps, &places);
        resources::find_lines(&mut image, |local| match steps[local] {
            Step::Frame(id) => self
                .frames
                .lines_of(id)
                .find(|(file, _)| is_programs_own(file)),
            Step::Region(_) => None,
        });
        resources::place_calls(&mut image, |definition| match meanings[definition] {
            Meaning::Frame(id) => self.frames.lines_of(id).collect(),
            _ => Vec::new(),
        });
        resources::mark_blocks(&mut image, |local| match steps[local] {
            Step::Frame(id) => self.frames.owner(id),
            Step::Region(id) => Owner::of_region(self.profile.region(id)),
        });
        // Nothing was recorded in a frame that has no path.
        let any_path = places.iter().find_map(|place| place.path);
        let any_path = any_path.unwrap_or(PathId::new(0));
        let paths = Vec::from_iter(places.iter().map(|place| place.path.unwrap_or(any_path)));
        let extra_cells = samples::take(&mut image, &places, &mut self.profile, &mut self.frames);
        history::add_tracks(&mut image, &paths);
        self.bounds.add(&image, &paths, &self.profile);
        let merges_threads = threads::is_wanted(&image);
        self.keep_trace(image.trace.take(), &paths, &meanings);
        renumber(&mut image, &paths, values, extra_cells);
        if merges_threads {
            threads::merge_threads(&mut image);
        }
        self.describe_run(&mut image);
        self.profile.processes.push(image.process);
        Ok(())
    }

    /// Adds the image's call paths to the tree.
    fn add_paths(
        &mut self,
        image: &mut Image,
        steps: &[Step],
        is_of_cuda: &HashSet<usize>,
    ) -> Vec<TreePlace> {
        let is_kept = |note: &(String, String)| note.1 == "RSINST_RECURSION=keep";
        self.frames.keeps_recursion = image.notes.iter().any(is_kept);
        let mut has_values = vec![false; steps.len()];
        for path in image.values.iter().filter_map(|value| value.path) {
            has_values[path] = true;
        }
        for call_site in image.process.resources.call_sites_mut() {
            has_values[call_site.path.index()] = true;
        }
        let mut places: Vec<TreePlace> = Vec::with_capacity(steps.len());
        for ((local, &step), has_values) in image.paths.iter().zip(steps).zip(has_values) {
            let above = local
                .parent
                .map(|parent| places[parent as usize].for_callees());
            let (above, profile) = (above.unwrap_or_default(), &mut self.profile);
            let place = match step {
                Step::Region(region) => self.frames.enter(profile, above, region),
                Step::Frame(_) if is_of_cuda.contains(&places.len()) => above,
                Step::Frame(id) => {
                    self.frames
                        .hang(profile, above, id, local.is_anchor, has_values)
                }
            };
            if let (Step::Region(region), Some(path)) = (step, place.path) {
                if local.is_frame {
                    self.frames.note_path(path);
                } else if local.sampled {
                    let sampled = self.profile.sampled_paths.get_or_insert_default();
                    sampled.insert(path);
                    self.lower_fidelity(region, Fidelity::Sampled);
                }
            }
            places.push(place);
        }
        places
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

    fn keep_trace(
        &mut self,
        mut trace: Option<TraceParts>,
        paths: &[PathId],
        meanings: &[Meaning],
    ) {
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
    pub fn finish(mut self, damaged: Vec<Damage>) -> (Profile, Vec<Option<TraceParts>>) {
        self.profile.run.damaged = damaged;
        self.frames.finish(&mut self.profile);
        self.bounds.finish(&mut self.profile);
        let is_mpi = |(path, _)| self.profile.region_at(path).kind == Kind::Mpi;
        let has_mpi = self.mpi_started || self.profile.tree.iter().any(is_mpi);
        self.profile.run.misses_mpi = !has_mpi && self.profile.ranks().len() > 1;
        let mut unmatched = Vec::from_iter(self.patterns.drain().filter(|(_, state)| !state.0));
        unmatched.sort_by_key(|(_, state)| state.1);
        self.profile.run.unmatched_patterns = unmatched.into_iter().map(|(text, _)| text).collect();
        self.profile.add_resource_metrics();
        // The analysis of a trace knows these times exactly.
        if !self.is_traced && self.profile.regions.iter().any(Region::is_parallel) {
            teams::add_fork_times(&mut self.profile);
        }
        self.profile.date_processes();
        self.profile.add_usage();
        let processes = &mut self.profile.processes;
        let order = |p: &Process| (p.rank.is_none(), p.rank, p.is_child, p.start_time);
        let mut traces = Vec::from_iter(
            processes
                .iter()
                .map(order)
                .zip(self.traces.unwrap_or_default()),
        );
        traces.sort_by_key(|(key, _)| *key);
        processes.sort_by_cached_key(order);
        self.profile.withhold_secrets();
        (
            self.profile,
            traces.into_iter().map(|(_, trace)| trace).collect(),
        )
    }

    fn lower_fidelity(&mut self, region: RegionId, to: Fidelity) {
        let fidelity = &mut self.profile.regions[region.index()].fidelity;
        *fidelity = to.max(*fidelity);
    }

    fn describe_run(&mut self, image: &mut Image) {
        self.mpi_started |= image.mpi_started;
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
                "build" => run.binaries.extend(u64::from_str_radix(&value, 16)),
                "clock" => run.clock = value,
                "mpi" => run.mpi_library = value,
                _ => {}
            }
        }
    }
}

/// Moves the image's threads from its own numbering to the profile's.
fn renumber(
    image: &mut Image,
    paths: &[PathId],
    values: Vec<Statistic>,
    extra_cells: Vec<Vec<Cell>>,
) {
    for call_site in image.process.resources.call_sites_mut() {
        call_site.path = paths[call_site.path.index()];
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
        if extra_cells.is_empty() {
            thread.cells.renumber(paths);
        } else {
            thread.cells.edit(|cells| {
                (cells.iter_mut()).for_each(|cell| cell.path = paths[cell.path.index()]);
                cells.extend(extra_cells);
            });
        }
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
