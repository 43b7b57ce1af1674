//! Reads a report into a profile.

use std::path::Path;
use std::sync::atomic::Ordering;

use foldhash::HashMap;
use rsinst_model::{
    Aggregation, Kind, Location, Metric, MetricId, Parameter, PathId, Process, Profile, Region,
    RegionId,
};

use super::anchor::{self, Anchor, Group, LocationEntry, MetricEntry};
use super::archive::Archive;
use super::column::{Column, Field, Number, ValueType};
use super::quantity::{Quantity, StoredMetric};
use super::{Fault, Result, extras, names, rows, values};
use crate::ReadError;

/// The metrics that cells hold.
const CELL_METRICS: [&str; 4] = ["visits", "time", "min_time", "max_time"];
/// Each process gets a copy of its host's and program's names, so they are cut to this length.
const LONGEST_COPIED_NAME: usize = 255;
/// The bound on the text that is copied to make a region for each set of parameters.
const MOST_COPIED_TEXT: usize = 256 << 20;

/// Reads a `.cubex` file, gzipped or not. `progress` hears how many bytes of how many are done.
pub fn read(path: &Path, progress: &dyn Fn(u64, u64)) -> std::result::Result<Profile, ReadError> {
    let mut profile = read_report(path, progress).map_err(|fault| fault.in_file(path))?;
    profile.run.experiment = path.display().to_string();
    (profile.run.number, profile.run.count) = (1, 1);
    profile.run.shows_empty_paths = true;
    Ok(profile)
}

fn read_report(path: &Path, progress: &dyn Fn(u64, u64)) -> Result<Profile> {
    let archive = Archive::open(path)?;
    let anchor = anchor::parse(&archive.anchor()?)?;
    check_ids("location", anchor.locations.iter().map(|entry| entry.id))?;
    check_ids("cnode", anchor.cnodes.iter().map(|entry| entry.id))?;
    if anchor.locations.is_empty() {
        return Err(Fault::at("anchor.xml", "it defines no location"));
    }
    let mut profile = Profile::default();
    define_call_tree(&anchor, &mut profile)?;
    let stored = open_columns(&archive, &anchor, &profile)?;

    let size: u64 = stored
        .iter()
        .flatten()
        .map(|s| s.column.unpacked_size())
        .sum();
    let report_share = |share: f64| progress((share * size as f64) as u64, size);
    let mut locations = vec![Location::default(); anchor.locations.len()];
    let quantities = cell_quantities(&anchor, &stored, &profile);
    let times = values::fill_cells(&quantities, &mut locations, &report_share)?;
    let further = stored.iter().zip(define_metrics(&anchor, &mut profile));
    let further = Vec::from_iter(further.filter_map(|(stored, id)| stored.as_ref().zip(id)));
    values::fill_values(&further, &profile.tree, &mut locations)?;
    note_omissions(&anchor, &stored, &mut profile);
    define_processes(&anchor, locations, &times, &mut profile);
    extras::restore(&anchor, &mut profile);
    Ok(profile)
}

/// Ids that select a value must run from 0 without gaps, in any order.
fn check_ids(kind: &str, ids: impl ExactSizeIterator<Item = u64>) -> Result<()> {
    let count = ids.len();
    let mut seen = vec![false; count];
    for id in ids {
        match seen.get_mut(id as usize) {
            Some(seen @ false) => *seen = true,
            _ => {
                let cause =
                    format!("the {kind} id {id} is repeated, or beyond the {count} defined");
                return Err(Fault::at("anchor.xml", cause));
            }
        }
    }
    Ok(())
}

/// Regions and call paths keep their positions in the document.
fn define_call_tree(anchor: &Anchor, profile: &mut Profile) -> Result<()> {
    profile.regions = anchor.regions.iter().map(names::region).collect();
    let ids = anchor.regions.iter().enumerate();
    let ids: HashMap<_, _> = ids.map(|(at, r)| (r.id, RegionId::new(at))).collect();
    let mut variants = HashMap::<(RegionId, &[Parameter]), RegionId>::default();
    let mut copied = 0;
    for cnode in &anchor.cnodes {
        let Some(&(mut region)) = ids.get(&cnode.callee) else {
            let cause = format!(
                "cnode {} calls the undefined region {}",
                cnode.id, cnode.callee
            );
            return Err(Fault::at("anchor.xml", cause));
        };
        if !cnode.parameters.is_empty() {
            let plain = region;
            region = *variants
                .entry((plain, &cnode.parameters))
                .or_insert_with(|| {
                    let copy = Region {
                        parameters: cnode.parameters.clone(),
                        ..profile.region(plain).clone()
                    };
                    let texts = [&copy.name, &copy.mangled_name, &copy.file];
                    copied += texts.iter().map(|text| text.len()).sum::<usize>();
                    profile.add_region(copy)
                });
        }
        if copied > MOST_COPIED_TEXT {
            let most = MOST_COPIED_TEXT >> 20;
            let limit = format!("its regions with parameters have more than {most} MiB of names");
            return Err(Fault::BeyondLimit(limit));
        }
        profile.tree.add(cnode.parent.map(PathId::new), region);
    }
    Ok(())
}

/// `None` for a formula, or for values that are not amounts.
fn readable_type(metric: &MetricEntry) -> Option<ValueType> {
    let has_data = matches!(&*metric.kind, "" | "EXCLUSIVE" | "INCLUSIVE" | "SIMPLE");
    ValueType::named(&metric.value_type).filter(|_| has_data)
}

/// The stored values of each metric, if it has any. No value is read before all sizes are checked.
fn open_columns<'a>(
    archive: &'a Archive,
    anchor: &Anchor,
    profile: &Profile,
) -> Result<Vec<Option<StoredMetric<'a>>>> {
    let shape = (anchor.cnodes.len(), anchor.locations.len());
    let in_document: Vec<_> = (0..shape.0).map(PathId::new).collect();
    let inclusive = rows::inclusive_order(&profile.tree);
    let mut by_id = in_document.clone();
    by_id.sort_by_key(|path| anchor.cnodes[path.index()].id);

    let (mut all, mut unpacked) = (Vec::new(), 0);
    for metric in &anchor.metrics {
        let column = match readable_type(metric) {
            Some(value_type) => Column::open(archive, metric.id, value_type, shape)?,
            None => None,
        };
        unpacked += column.as_ref().map_or(0, Column::unpacked_size);
        if unpacked > archive.unpack_limit {
            let most = archive.unpack_limit >> 20;
            let limit = format!("its values unpack to more than {most} MiB, the limit");
            return Err(Fault::BeyondLimit(limit));
        }
        let order = match metric.kind.as_str() {
            "INCLUSIVE" => &inclusive,
            "SIMPLE" => &by_id,
            _ => &in_document,
        };
        all.push(column.map(|column| StoredMetric {
            paths: column.rows.iter().map(|&row| order[row as usize]).collect(),
            inclusive: metric.kind == "INCLUSIVE"
                && column.value_type.aggregation == Aggregation::Sum,
            has_invalid: false.into(),
            column,
        }));
    }
    Ok(all)
}

fn position(anchor: &Anchor, name: &str) -> Option<usize> {
    anchor.metrics.iter().position(|metric| metric.name == name)
}

fn cell_quantities<'a>(
    anchor: &Anchor,
    stored: &'a [Option<StoredMetric<'a>>],
    profile: &Profile,
) -> [Quantity<'a>; 4] {
    let named = |name| stored[position(anchor, name)?].as_ref();
    let time = named("time");
    let tuples = time.filter(|time| time.column.value_type.is_tuple());
    let stored_or = |name, part: Field| match (named(name), tuples) {
        (Some(stored), _) => Quantity::amounts(&[(stored, 1.0)], &profile.tree),
        (None, Some(tuples)) => Quantity::field(tuples, part),
        (None, None) => Quantity::default(),
    };

    // A remapped report counts idle threads as time, but cells hold only what was measured.
    let is_part_of_time = |&at: &usize| {
        let mut above = std::iter::successors(Some(at), |&at| anchor.metrics[at].parent);
        above.any(|at| anchor.metrics[at].name == "time")
    };
    let idle = position(anchor, "omp_idle_threads").filter(is_part_of_time);
    let idle = idle
        .and_then(|at| stored[at].as_ref())
        .filter(|_| time.is_some());
    let parts = [time.map(|time| (time, 1.0)), idle.map(|idle| (idle, -1.0))];
    [
        stored_or("visits", Field::COUNT),
        Quantity::amounts(&Vec::from_iter(parts.into_iter().flatten()), &profile.tree),
        stored_or("min_time", Field::MINIMUM),
        stored_or("max_time", Field::MAXIMUM),
    ]
}

/// Returns the id of each entry that has become one of the profile's metrics.
fn define_metrics(anchor: &Anchor, profile: &mut Profile) -> Vec<Option<MetricId>> {
    let mut ids: Vec<Option<MetricId>> = Vec::new();
    for entry in &anchor.metrics {
        let is_taken = CELL_METRICS.contains(&entry.name.as_str())
            || profile.metric_named(&entry.name).is_some();
        if entry.hidden || is_taken {
            ids.push(None);
            continue;
        }
        let value_type = readable_type(entry);
        let mut above = std::iter::successors(entry.parent, |&at| anchor.metrics[at].parent);
        let id = profile.define_metric(Metric {
            name: entry.name.clone(),
            unit: entry.unit.clone(),
            integral: value_type.is_some_and(|values| values.amount.number != Number::Float),
            aggregation: value_type.map_or(Aggregation::Sum, |values| values.aggregation),
            parent: above.find_map(|at| ids[at]),
            not_computed: value_type.is_none(),
        });
        ids.push(Some(id));
    }
    ids
}

fn note_omissions(anchor: &Anchor, stored: &[Option<StoredMetric>], profile: &mut Profile) {
    let warnings = &mut profile.run.warnings;
    let readable = |name| readable_type(&anchor.metrics[position(anchor, name)?]);
    let time = readable("time");
    if time.is_none() {
        warnings.insert("The file stores no metric `time`, so times are unknown, not 0.".into());
    }
    if readable("visits").is_none() && !time.is_some_and(|time| time.is_tuple()) {
        warnings.insert("The file stores no metric `visits`, so visits are unknown, not 0.".into());
    }
    for (entry, stored) in anchor.metrics.iter().zip(stored) {
        // In minima and maxima, the largest number stands for none.
        let mut sums = stored
            .iter()
            .filter(|s| s.column.value_type.aggregation == Aggregation::Sum);
        if sums.any(|stored| stored.has_invalid.load(Ordering::Relaxed)) {
            let name = &entry.name;
            warnings.insert(format!(
                "Some values of `{name}` are not numbers or out of range, and count as 0."
            ));
        }
    }
    if anchor
        .attributes
        .get("CLUSTERING")
        .is_some_and(|state| state == "ON")
    {
        let warning = "Score-P clustered the iterations of a dynamic region. Each cluster is shown \
                       as stored, not expanded into its iterations.";
        warnings.insert(warning.into());
    }
}

fn shortened(name: &str) -> String {
    name.chars().take(LONGEST_COPIED_NAME).collect()
}

/// `locations` and their `times` are in the order of their ids.
fn define_processes(
    anchor: &Anchor,
    mut locations: Vec<Location>,
    times: &[f64],
    profile: &mut Profile,
) {
    let root = (!profile.tree.is_empty()).then(|| profile.region_at(PathId::new(0)));
    let program =
        root.filter(|root| root.kind == Kind::Measurement && !names::is_reserved(&root.name));
    let program = program.map(|root| shortened(&root.name));
    let mut entries: Vec<_> = anchor.locations.iter().collect();
    entries.sort_by_key(|entry| (entry.group, entry.rank));
    for members in entries.chunk_by(|a, b| a.group == b.group) {
        let threads = members.iter().enumerate().map(|(index, entry)| {
            let mut thread = std::mem::take(&mut locations[entry.id as usize]);
            place_in_team(&mut thread, entry, index);
            thread
        });
        let threads: Vec<_> = threads.collect();
        let mut process = Process {
            program: program.clone().unwrap_or_default(),
            duration: times[members[0].id as usize].max(0.0),
            threads,
            ..identity(anchor, &anchor.groups[members[0].group])
        };
        extras::restore_process(anchor, members[0].group, &mut process);
        profile.processes.push(process);
    }
    let order = |process: &Process| (process.rank.is_none(), process.rank, process.is_child);
    profile.processes.sort_by_key(order);
}

fn identity(anchor: &Anchor, group: &Group) -> Process {
    let host = group.node.map_or("", |node| &anchor.system_nodes[node]);
    let is_process = matches!(group.kind.as_str(), "" | "process");
    let is_serial = group.name == "Process" && anchor.groups.len() == 1;
    Process {
        rank: group.rank.filter(|_| is_process && !is_serial),
        // A device or a set of counters serves a process, and is no rank.
        is_child: !is_process,
        host: shortened(host.strip_prefix("node ").unwrap_or(host)),
        ..Process::default()
    }
}

/// The file does not name a worker's master, which is taken to be the first thread.
fn place_in_team(thread: &mut Location, entry: &LocationEntry, index: usize) {
    let name = entry.name.to_ascii_lowercase();
    let number = ["omp thread ", "thread "]
        .iter()
        .find_map(|start| name.strip_prefix(start));
    if let Some(number) = number.filter(|_| index > 0) {
        thread.master = Some(0);
        thread.omp_thread = number.parse().ok().or(entry.rank);
    }
}
