//! Joins decoded images into one profile, with one numbering of regions, metrics and call paths.

use foldhash::HashMap;
use rsinst_model::{
    Build, Fidelity, Metric, MetricId, PathId, Position, Process, Profile, Record, RegionId,
    Statistic, Value,
};

use super::image::Image;
use super::trace::{Node, Parts};
use super::{Fault, corrupt};

/// What a definition turned out to be.
#[derive(Clone, Copy)]
enum Meaning {
    Region(RegionId),
    /// With the conversion of its values' bits.
    Metric(MetricId, fn(u64) -> f64),
    Build,
}

#[derive(Default)]
pub struct Merger {
    profile: Profile,
    meanings: HashMap<Box<[u8]>, Meaning>,
    metrics: HashMap<String, MetricId>,
    /// Whether each pattern of the filter has matched, and its place among them.
    patterns: HashMap<String, (bool, usize)>,
    /// For each process, if traces are wanted.
    traces: Option<Vec<Option<Parts>>>,
}

impl Merger {
    pub fn new(keeps_traces: bool) -> Self {
        let traces = keeps_traces.then(Vec::new);
        Self {
            traces,
            ..Self::default()
        }
    }

    /// Adds a process. All checks come first, so that a damaged one leaves no figures behind.
    pub fn add(&mut self, mut image: Image) -> Result<(), Fault> {
        let mut meanings = Vec::with_capacity(image.definitions.len());
        for definition in &image.definitions {
            let meaning = self.meaning(&image.texts[definition.text.clone()]);
            meanings.push(meaning.ok_or(corrupt("an unreadable region", definition.offset))?);
        }
        let regions = regions_of_paths(&image, &meanings)?;
        let values = values(&image, &meanings)?;

        let mut paths: Vec<PathId> = Vec::with_capacity(regions.len());
        for (local, region) in image.paths.iter().zip(regions) {
            let parent = local.parent.map(|parent| paths[parent as usize]);
            let path = self.profile.tree.child(parent, region);
            paths.push(path);
            if local.sampled {
                self.profile
                    .sampled_paths
                    .get_or_insert_default()
                    .insert(path);
                self.lower_fidelity(region, Fidelity::Sampled);
            }
        }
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
        self.keep_trace(image.trace.take(), &paths, &meanings);
        renumber(&mut image, &paths, values);
        self.describe_run(&mut image);
        self.profile.processes.push(image.process);
        Ok(())
    }

    fn keep_trace(&mut self, mut trace: Option<Parts>, paths: &[PathId], meanings: &[Meaning]) {
        let Some(traces) = &mut self.traces else {
            return;
        };
        let node = |local: usize| Node {
            path: paths[local],
            is_mpi: self.profile.region_at(paths[local]).kind == "mpi",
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
                    step: record.role,
                    compiler: record.short_name,
                    flags: if has_flags { record.name } else { "".into() },
                });
                Meaning::Build
            }
            _ => {
                self.profile.regions.push(record.into());
                Meaning::Region(RegionId::new(self.profile.regions.len() - 1))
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
        metrics[id.index()].integral &= record.role != "double";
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

fn regions_of_paths(image: &Image, meanings: &[Meaning]) -> Result<Vec<RegionId>, Fault> {
    let mut regions = Vec::with_capacity(image.paths.len());
    for path in &image.paths {
        let definition = path.definition as usize;
        let Meaning::Region(region) = meanings[definition] else {
            let offset = image.definitions[definition].offset;
            return Err(corrupt("no region where a call path expects one", offset));
        };
        regions.push(region);
    }
    Ok(regions)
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
fn renumber(image: &mut Image, paths: &[PathId], values: Vec<Statistic>) {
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
    for thread in threads {
        for cell in &mut thread.cells {
            cell.path = paths[cell.path.index()];
        }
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
