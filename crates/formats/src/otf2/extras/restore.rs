//! Reads the properties back.

use std::str::FromStr;

use rsinst_model::{
    Bound, Build, CallingLine, Cell, Damage, Definition, Ending, Fidelity, HotLine, Location,
    MetricId, PathId, Process, Profile, Region, RegionId, Statistic, Traffic, Value,
};

use super::PREFIX;
use crate::otf2::ffi::definitions::{GlobalDefinitions, PropertyOwner};

const ENDINGS: [Ending; 3] = [Ending::Running, Ending::WithoutFinalize, Ending::Abnormal];
const FIDELITIES: [Fidelity; 2] = [Fidelity::Sampled, Fidelity::Stopped];

/// The properties of one definition.
#[derive(Default)]
pub struct Extras<'a>(Vec<(&'a str, &'a str)>);

impl<'a> Extras<'a> {
    pub fn of(stored: &'a GlobalDefinitions, owner: PropertyOwner) -> Self {
        let key = |name: &'a str| name.strip_prefix(PREFIX)?.split("::").next();
        Self(
            stored
                .properties(owner)
                .filter_map(|(name, value)| Some((key(name)?, value)))
                .collect(),
        )
    }

    pub fn all(&self, key: &str) -> impl Iterator<Item = &'a str> {
        self.0
            .iter()
            .filter(move |row| row.0 == key)
            .map(|row| row.1)
    }

    pub fn has(&self, key: &str) -> bool {
        self.all(key).next().is_some()
    }

    pub fn get<T: FromStr>(&self, key: &str) -> Option<T> {
        self.all(key).next()?.parse().ok()
    }

    /// Of a run: each intercommunicator's reference, and the size of its first group.
    pub fn first_groups(&self) -> impl Iterator<Item = (u32, usize)> {
        self.rows("first_groups")
            .filter_map(|[id, size]| Some((id.parse().ok()?, size.parse().ok()?)))
    }

    /// The lines of a key's values, each of `N` words.
    fn rows<const N: usize>(&self, key: &str) -> impl Iterator<Item = [&'a str; N]> {
        let lines = self.all(key).flat_map(str::lines);
        lines.filter_map(|line| Vec::from_iter(line.split(' ')).try_into().ok())
    }
}

/// An id below `count`.
fn index(word: &str, count: usize) -> Option<usize> {
    word.parse().ok().filter(|&index| index < count)
}

/// A region's description holds its record and fidelity, where its other fields do not tell them.
pub fn restore_region(description: &str, region: &mut Region) {
    if let Ok(Definition::Region(record)) = Definition::decode(description.as_bytes()) {
        let fidelity = FIDELITIES
            .into_iter()
            .find(|f| description.ends_with(f.name()));
        *region = Region {
            mangled_name: std::mem::take(&mut region.mangled_name),
            fidelity: fidelity.unwrap_or_default(),
            ..record.into()
        };
    }
}

pub fn restore_run(extras: &Extras, profile: &mut Profile) {
    let run = &mut profile.run;
    run.launched_ranks = extras.get("launched_ranks").unwrap_or(run.launched_ranks);
    run.clock = extras.get("clock").unwrap_or_default();
    run.mpi_library = extras.get("mpi_library").unwrap_or_default();
    run.warnings.extend(extras.all("warning").map(String::from));
    run.settings.extend(extras.all("setting").map(String::from));
    run.builds.extend(extras.all("build").filter_map(|text| {
        let [step, compiler, flags] = Vec::from_iter(text.splitn(3, '\t').map(String::from))
            .try_into()
            .ok()?;
        Some(Build {
            step,
            compiler,
            flags,
        })
    }));
    run.damaged.extend(extras.all("damaged").filter_map(|text| {
        let (file, cause) = text.rsplit_once('\t')?;
        Some(Damage {
            file: file.into(),
            cause: cause.into(),
        })
    }));
    let lines = extras.all("line").filter_map(|text| {
        let [line, region, time, hits, file] =
            Vec::from_iter(text.splitn(5, ' ')).try_into().ok()?;
        Some(HotLine {
            file: file.into(),
            line: line.parse().ok()?,
            region: RegionId::new(index(region, profile.regions.len())?),
            time: time.parse().ok()?,
            library_time: 0.0,
            kernel_time: 0.0,
            hits: hits.parse().ok()?,
            is_repeated: false,
        })
    });
    profile.lines = lines.collect();
    for [at, time, is_repeated] in extras.rows("library_line") {
        if let (Some(at), Ok(time)) = (index(at, profile.lines.len()), time.parse()) {
            profile.lines[at].library_time = time;
            profile.lines[at].is_repeated = is_repeated == "true";
        }
    }
    for [at, time] in extras.rows("kernel_line") {
        if let (Some(at), Ok(time)) = (index(at, profile.lines.len()), time.parse()) {
            profile.lines[at].kernel_time = time;
        }
    }
    let path = |word| index(word, profile.tree.len()).map(PathId::new);
    profile.calls.extend(extras.all("call").filter_map(|text| {
        let [at, caller, line, file] = Vec::from_iter(text.splitn(4, ' ')).try_into().ok()?;
        let (caller, file, line) = (path(caller)?, file.into(), line.parse().ok()?);
        Some((path(at)?, CallingLine { caller, file, line }))
    }));
    let bounds = extras.rows("upper_bounds").filter_map(|[at, is_upper]| {
        let bound = if is_upper == "true" {
            Bound::Upper
        } else {
            Bound::Lower
        };
        Some((path(at)?, bound))
    });
    profile.bounds.extend(bounds);
    profile.run.misses_mpi = extras.has("misses_mpi");
    let binaries = extras
        .all("binary")
        .filter_map(|digest| digest.parse::<u64>().ok());
    profile.run.binaries.extend(binaries);
    if extras.has("sampled_paths") {
        let paths = extras
            .rows("sampled_paths")
            .filter_map(|[path]| index(path, profile.tree.len()));
        profile.sampled_paths = Some(paths.map(PathId::new).collect());
    }
}

pub fn restore_process(extras: &Extras, process: &mut Process) {
    process.rank = extras.get("rank");
    process.is_child = extras.has("child");
    process.pid = extras.get("pid").unwrap_or(0);
    process.program = extras.get("program").unwrap_or_default();
    process.command = extras.all("word").map(String::from).collect();
    process.directory = extras.get("directory").unwrap_or_default();
    process.start_time = extras.get("start_time").unwrap_or(0);
    process.duration = extras.get("duration").unwrap_or(process.duration);
    let ending = ENDINGS
        .into_iter()
        .find(|ending| extras.all("ending").any(|name| name == ending.name()));
    process.ending = ending.unwrap_or_default();
    process.sampling = extras.get("sampling");
    process.out_of_space = extras.has("out_of_space");
    process.dropped_visits = extras.get("dropped_visits").unwrap_or(0);
    process.as_of = extras.get("as_of");
    process.is_cut_off = extras.has("cut_off");
    process.exit_status = extras.get("exit_status");
    process.unmeasured_children = extras.get("unmeasured_children").unwrap_or(0);
    if extras.has("traffic") {
        let traffic = extras.rows("traffic").filter_map(|[to, messages, bytes]| {
            Some(Traffic {
                to: to.parse().ok(),
                messages: messages.parse().ok()?,
                bytes: bytes.parse().ok()?,
            })
        });
        process.traffic = traffic.collect();
    }
}

/// `threads` is how many its process has.
pub fn restore_thread(extras: &Extras, profile: &Profile, threads: usize, thread: &mut Location) {
    let path = |word| index(word, profile.tree.len()).map(PathId::new);
    let metric = |word| index(word, profile.metrics.len()).map(MetricId::new);
    let number = |word: &str| word.parse().ok().filter(|number: &f64| !number.is_nan());
    thread.omp_thread = extras.get("omp_thread");
    thread.master = extras.get("master").filter(|&master| master < threads);
    thread.cpus = extras.get("cpus").unwrap_or_default();
    thread.overhead = extras.get("overhead").unwrap_or(0.0);
    if extras.has("cells") {
        let cells = extras
            .rows("cells")
            .filter_map(|[at, visits, time, min, max]| {
                Some(Cell {
                    min: number(min)?,
                    max: number(max)?,
                    ..Cell::new(path(at)?, visits.parse().ok()?, number(time)?)
                })
            });
        thread.cells = cells.collect();
    }
    if extras.has("values") {
        let values = extras.rows("values").filter_map(|[at, id, amount]| {
            Some(Value {
                path: path(at),
                metric: metric(id)?,
                amount: number(amount)?,
            })
        });
        thread.values = values.collect();
    }
    let statistics = extras
        .rows("statistics")
        .filter_map(|[id, count, sum, min, max]| {
            Some(Statistic {
                metric: metric(id)?,
                count: count.parse().ok()?,
                sum: number(sum)?,
                min: number(min)?,
                max: number(max)?,
            })
        });
    thread.statistics = statistics.collect();
}
