//! The report for programs. `docs/report.md` describes its keys.

use std::collections::BTreeMap;
use std::io::{self, Write};

use rsinst_analysis::{Efficiencies, Efficiency, Shares, Summary, Totals, findings, hierarchy};
use rsinst_model::{Fidelity, Location, PathId, Position, Profile, RegionId};
use serde::ser::{Serialize, SerializeMap, Serializer};
use serde_json::{Map, Value, json};

use crate::words;

/// Writes the whole report as one JSON object, and a newline.
pub fn write_json(summary: &Summary, out: &mut dyn Write) -> io::Result<()> {
    serde_json::to_writer(&mut *out, &Report::new(summary))?;
    writeln!(out)
}

/// The long lists are written an item at a time, so that they never stand in memory as a whole.
struct List<F>(F);

impl<F: Fn() -> I, I: Iterator<Item = Value>> Serialize for List<F> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.0())
    }
}

struct Report<'a> {
    summary: &'a Summary<'a>,
    profile: &'a Profile,
    /// Positions in the output, from which unused paths and regions are left out.
    path_numbers: Vec<Option<usize>>,
    region_numbers: Vec<Option<usize>>,
}

fn numbers(table: &[Totals]) -> Vec<Option<usize>> {
    let mut next = 0..;
    let number = |totals: &Totals| if totals.used { next.next() } else { None };
    table.iter().map(number).collect()
}

/// A whole number is written without a fraction.
pub(crate) fn amount(value: f64, integral: bool) -> Value {
    match integral {
        true if value >= 0.0 => json!(value as u64),
        true => json!(value as i64),
        false => json!(value),
    }
}

pub(crate) fn efficiencies(all: Efficiencies) -> Value {
    let level = |level: Efficiency| {
        json!({
            "parallel": level.parallel,
            "load_balance": level.load_balance,
            "communication": level.communication,
        })
    };
    let mut figures = level(all.overall);
    figures["serialisation"] = json!(all.network.map(|network| network.serialisation));
    figures["transfer"] = json!(all.network.map(|network| network.transfer));
    figures["mpi"] = level(all.mpi);
    figures["openmp"] = level(all.openmp);
    figures
}

impl Serialize for Report<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let (profile, summary) = (self.profile, self.summary);
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("schema", &1)?;
        map.serialize_entry("complete", &profile.is_complete())?;
        map.serialize_entry("processes", &profile.processes.len())?;
        map.serialize_entry("ranks", &profile.ranks().len())?;
        map.serialize_entry("locations", &summary.shares.len())?;
        map.serialize_entry("wall_time", &profile.wall_time())?;
        map.serialize_entry("incomplete_because", &words::incompleteness(profile))?;
        map.serialize_entry("findings", &self.findings())?;
        map.serialize_entry("efficiencies", &Efficiencies::of(summary).map(efficiencies))?;
        map.serialize_entry("run", &self.run())?;
        map.serialize_entry("measurement", &self.measurement())?;
        map.serialize_entry("trace", &self.trace())?;
        map.serialize_entry("metrics", &self.metrics())?;
        map.serialize_entry("metric_definitions", &self.metric_definitions())?;
        let regions = || summary.used_regions().map(|(id, _)| self.region(id));
        map.serialize_entry("regions", &List(regions))?;
        let paths = || profile.tree.iter().filter_map(|(id, _)| self.call_path(id));
        map.serialize_entry("call_paths", &List(paths))?;
        map.serialize_entry("lines", &List(|| self.lines()))?;
        map.serialize_entry("process_list", &List(|| self.processes()))?;
        map.serialize_entry("communication", &List(|| self.communication()))?;
        let number = |path: PathId| self.path_numbers[path.index()];
        for (key, value) in crate::json_resources::entries(profile, &number) {
            map.serialize_entry(key, &value)?;
        }
        map.end()
    }
}

impl<'a> Report<'a> {
    fn new(summary: &'a Summary) -> Self {
        Self {
            summary,
            profile: summary.profile,
            path_numbers: numbers(&summary.paths),
            region_numbers: numbers(&summary.regions),
        }
    }

    fn findings(&self) -> Value {
        Value::from_iter(findings(self.summary).iter().map(|finding| {
            let region = self.profile.region(finding.region);
            json!({
                "kind": finding.kind.name(),
                "text": finding.sentence,
                "time": finding.seconds,
                "share": finding.share,
                "file": region.file,
                "line": region.line,
                "region": self.region_numbers[finding.region.index()],
                "call_path": self.path_numbers[finding.path.index()],
            })
        }))
    }

    fn run(&self) -> Value {
        let run = &self.profile.run;
        let first = self.profile.processes.first();
        let hosts = self.profile.processes.iter().map(|process| &process.host);
        let hosts: std::collections::BTreeSet<_> = hosts.filter(|h| !h.is_empty()).collect();
        let settings = run.settings.iter().filter_map(|line| line.split_once('='));
        let builds = run.builds.iter().map(
            |build| json!({"step": build.step, "compiler": build.compiler, "flags": build.flags}),
        );
        let start = self.profile.start_time();
        let start = start.and_then(|time| jiff::Timestamp::from_nanosecond(time.into()).ok());
        json!({
            "experiment": run.experiment,
            "number": run.number,
            "count": run.count,
            "program": first.map(|process| &process.program),
            "command": first.map(|process| &process.command),
            "directory": first.map(|process| &process.directory),
            "hosts": hosts,
            "start_time": start.map(|time| time.to_string()),
            "launched_ranks": run.launched_ranks,
            "settings": Value::from_iter(settings),
            "builds": Value::from_iter(builds),
            "mpi_library": run.mpi_library,
            "clock": run.clock,
        })
    }

    /// What the measurement cost and what it left out.
    fn measurement(&self) -> Value {
        let (profile, run) = (self.profile, &self.profile.run);
        let dropped = profile.processes.iter().map(|p| p.dropped_visits);
        let stopped = profile.regions.iter();
        let stopped = stopped.filter(|region| region.fidelity == Fidelity::Stopped);
        let filtered = run.filtered.iter().map(|&id| profile.region(id));
        let missing = profile.missing_ranks().into_iter();
        let damaged = run.damaged.iter();
        json!({
            "estimated_overhead": self.summary.overhead(),
            "stopped_regions": Value::from_iter(stopped.map(|region| region.name.as_str())),
            "filtered_regions": Value::from_iter(filtered.map(|region| region.name.as_str())),
            "dropped_visits": dropped.fold(0, u64::saturating_add),
            "dropped_samples": self.summary.total("samples_dropped") as u64,
            "incomplete_samples": self.summary.total("samples_incomplete") as u64,
            "unmatched_patterns": run.unmatched_patterns,
            "out_of_space": profile.processes.iter().any(|process| process.out_of_space),
            "missing_ranks": Value::from_iter(missing.map(|gap| [*gap.start(), *gap.end()])),
            "damaged_files":
                Value::from_iter(damaged.map(|d| json!({"file": d.file, "cause": d.cause}))),
            "warnings": run.warnings,
        })
    }

    /// What the analysis of a trace found besides metrics; null without one.
    fn trace(&self) -> Option<Value> {
        let analysed = self.profile.analysed.as_ref()?;
        let waited_for = analysed.dependencies.iter().map(|dependency| {
            json!({
                "metric": self.profile.metrics[dependency.metric.index()].name,
                "call_path": self.path_numbers[dependency.path.index()],
                "location": dependency.cause,
                "time": dependency.seconds,
            })
        });
        Some(json!({
            "events": analysed.events,
            "messages": analysed.messages,
            "unmatched_sends": analysed.unmatched_sends,
            "unmatched_receives": analysed.unmatched_receives,
            "incomplete_collectives": analysed.incomplete_collectives,
            "incomplete_teams": analysed.incomplete_teams,
            "truncated_locations": analysed.truncated_locations,
            "notes": analysed.notes,
            "waited_for": Value::from_iter(waited_for),
        }))
    }

    /// A thread's totals of the metrics of a trace analysis that are not zero.
    fn traced_totals(&self, thread: &Location) -> BTreeMap<&str, f64> {
        let mut totals = BTreeMap::new();
        for value in &thread.values {
            if let Some(node) = hierarchy::traced(&self.profile.metrics[value.metric.index()].name)
            {
                *totals.entry(node.name).or_default() += value.amount;
            }
        }
        totals
    }

    fn metrics(&self) -> Map<String, Value> {
        let metrics = self.summary.metrics.iter();
        metrics
            .filter_map(|m| Some((m.name.clone(), amount(m.value?, m.integral))))
            .collect()
    }

    fn metric_definitions(&self) -> Value {
        Value::from_iter(self.summary.metrics.iter().map(|metric| {
            json!({
                "name": metric.name,
                "title": metric.title,
                "unit": metric.unit,
                "parent": metric.parent,
                "computed": metric.value.is_some(),
            })
        }))
    }

    /// Adds the figures that regions and call paths have in common. A metric never displaces a key.
    fn with_figures(&self, mut item: Value, totals: &Totals) -> Value {
        item["visits"] = json!(totals.visits);
        item["time_inclusive"] = json!(totals.inclusive);
        item["time_exclusive"] = json!(totals.exclusive);
        item["time_min"] = json!(totals.extremes().map(|(min, _)| min));
        item["time_max"] = json!(totals.extremes().map(|(_, max)| max));
        for (id, &value) in &totals.values {
            let metric = &self.profile.metrics[id.index()];
            if item.get(&metric.name).is_none() {
                item[&metric.name] = amount(value, metric.integral);
            }
        }
        item
    }

    fn region(&self, id: RegionId) -> Value {
        let region = self.profile.region(id);
        let description = json!({
            "name": region.name,
            "short_name": region.short_name,
            "kind": region.kind,
            "role": region.role,
            "file": region.file,
            "line": region.line,
            "end_line": region.end_line,
            "fidelity": region.fidelity.name(),
        });
        let mut item = self.with_figures(description, &self.summary.regions[id.index()]);
        // A kernel's visits last as long as the device takes; no sum of the host's includes that.
        if let Some(time) = item.get("device_time").filter(|_| region.role == "kernel") {
            item["time_inclusive"] = time.clone();
        }
        item
    }

    fn call_path(&self, id: PathId) -> Option<Value> {
        self.path_numbers[id.index()]?;
        let path = self.profile.tree[id];
        let place = json!({
            "parent": path.parent.and_then(|parent| self.path_numbers[parent.index()]),
            "region": self.region_numbers[path.region.index()],
            "fidelity": self.profile.fidelity_at(id).name(),
        });
        Some(self.with_figures(place, &self.summary.paths[id.index()]))
    }

    fn lines(&self) -> impl Iterator<Item = Value> {
        self.profile.lines.iter().map(|line| {
            json!({
                "file": line.file,
                "line": line.line,
                "region": self.region_numbers[line.region.index()],
                "time": line.time,
                "hits": line.hits,
            })
        })
    }

    fn processes(&self) -> impl Iterator<Item = Value> {
        let mut shares = self.summary.shares.iter();
        self.profile.processes.iter().map(move |process| {
            let threads = process.threads.iter().zip(&mut shares);
            json!({
                "rank": process.rank,
                "child": process.is_child,
                "pid": process.pid,
                "host": process.host,
                "program": process.program,
                "wall_time": process.duration,
                "ending": process.ending.name(),
                "threads": Value::from_iter(threads.map(|(t, shares)| self.thread(t, shares))),
            })
        })
    }

    fn thread(&self, thread: &Location, shares: &Shares) -> Value {
        let position = match thread.position {
            Position::Ended => json!({"state": "ended"}),
            Position::Outside => json!({"state": "outside"}),
            Position::Idle => json!({"state": "idle"}),
            Position::Inside { path, seconds } => json!({
                "state": "inside",
                "call_path": self.path_numbers[path.index()],
                "region": self.profile.region_at(path).short_name,
                "seconds": seconds,
            }),
        };
        let mut item = json!({
            "omp_thread": thread.omp_thread,
            "cpus": thread.cpus,
            "comp": shares.computation,
            "mpi": shares.mpi,
            "omp_time": shares.openmp,
            "omp_idle_threads": shares.idle,
            "position": position,
        });
        for (name, total) in self.traced_totals(thread) {
            item[name] = json!(total);
        }
        item
    }

    fn communication(&self) -> impl Iterator<Item = Value> {
        self.profile.processes.iter().flat_map(|process| {
            process.traffic.iter().map(|sent| {
                json!({
                    "from": process.rank,
                    "to": sent.to,
                    "messages": sent.messages,
                    "bytes": sent.bytes,
                })
            })
        })
    }
}
