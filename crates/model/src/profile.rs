//! One run of a program: what it was, and all that it measured.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;

use crate::{
    Bound, Build, CallTree, CallingLine, Ending, Fidelity, Focus, HotLine, Location, Metric,
    MetricId, PathId, Process, Region, RegionId, Setting,
};

/// A file, or a part of one, that could not be read.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Damage {
    pub file: String,
    pub cause: String,
}

/// What is known of a run as a whole. Texts are empty where the input does not say.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Run {
    /// The folder or file that was read.
    pub experiment: String,
    /// Its number in the experiment, from 1.
    pub number: usize,
    /// How many runs the experiment holds.
    pub count: usize,
    /// The ranks that were launched, measured or not; 0 if unknown.
    pub launched_ranks: u32,
    /// `NAME=VALUE` of OpenMP's and rsinst's variables.
    pub settings: BTreeSet<String>,
    pub builds: BTreeSet<Build>,
    /// Equal for runs with the same command and builds, down to what is masked in them. Secrets
    /// could be guessed from it, so it is never shown or stored.
    pub fingerprint: u64,
    /// The digests of the machine code that ran; none if the input does not say.
    pub binaries: BTreeSet<u64>,
    /// Set if the profile holds only a part of the run.
    pub focus: Option<Focus>,
    pub clock: String,
    /// The MPI library's version string.
    pub mpi_library: String,
    /// Sentences for the reader of the report.
    pub warnings: BTreeSet<String>,
    /// Regions that a filter excluded at run time.
    pub filtered: BTreeSet<RegionId>,
    /// The filter's patterns that matched nothing in any process, as `FILE:LINE: PATTERN`.
    pub unmatched_patterns: Vec<String>,
    pub damaged: Vec<Damage>,
    /// A launcher started several ranks, and nothing saw them start or call MPI. If they use it,
    /// their waiting passes for computation.
    pub misses_mpi: bool,
    /// The input defines its call paths apart from their values, so even empty ones are shown.
    pub shows_empty_paths: bool,
}

impl Run {
    /// The value that one of rsinst's variables had.
    pub fn setting(&self, wanted: Setting) -> Option<&str> {
        let mut settings = self.settings.iter().filter_map(|s| s.split_once('='));
        Some(settings.find(|setting| setting.0 == wanted.name())?.1)
    }

    /// What the user has called it.
    pub fn label(&self) -> Option<&str> {
        self.setting(Setting::Label)
            .filter(|label| !label.is_empty())
    }

    /// Equal for runs of one build.
    pub fn build(&self) -> Option<u64> {
        self.binaries.iter().copied().reduce(u64::wrapping_add)
    }
}

/// One run.
#[derive(Clone, Debug, Default)]
pub struct Profile {
    pub run: Run,
    /// Some may lie on no call path.
    pub regions: Vec<Region>,
    pub tree: CallTree,
    /// The call paths on which some thread timed only a sample of the visits, and those that only
    /// stacks show. `None` if the input says so only of whole regions.
    pub sampled_paths: Option<BTreeSet<PathId>>,
    /// The call paths whose times are neither measurements nor estimates.
    pub bounds: BTreeMap<PathId, Bound>,
    /// Their names are unique. Visits and time are not among them; see [`crate::Cell`].
    pub metrics: Vec<Metric>,
    /// By rank; a rank's children follow it.
    pub processes: Vec<Process>,
    /// Set once the results of its trace's analysis are among its metrics.
    pub analysed: Option<crate::trace::Analysed>,
    /// The hottest first.
    pub lines: Vec<HotLine>,
    /// For the call paths in libraries that stacks show, and for the measured calls of a script.
    pub calls: BTreeMap<PathId, CallingLine>,
    pub code: crate::code::Code,
}

impl Profile {
    #[inline]
    pub fn region(&self, id: RegionId) -> &Region {
        &self.regions[id.index()]
    }

    /// The region in which a call path ends.
    #[inline]
    pub fn region_at(&self, path: PathId) -> &Region {
        self.region(self.tree[path].region)
    }

    pub fn add_region(&mut self, region: Region) -> RegionId {
        self.regions.push(region);
        RegionId::new(self.regions.len() - 1)
    }

    /// Whether some probes were switched off during the run.
    pub fn has_stopped_regions(&self) -> bool {
        self.regions
            .iter()
            .any(|it| it.fidelity == Fidelity::Stopped)
    }

    /// A region is sampled path by path, but stopped on all paths at once.
    pub fn fidelity_at(&self, path: PathId) -> Fidelity {
        match (self.region_at(path).fidelity, &self.sampled_paths) {
            (Fidelity::Sampled, Some(sampled)) if !sampled.contains(&path) => Fidelity::Timed,
            (Fidelity::Timed, Some(sampled)) if sampled.contains(&path) => Fidelity::Sampled,
            (fidelity, _) => fidelity,
        }
    }

    /// For each call path, the outermost parallel region that holds it or that it is. A focus
    /// within teams stands in for their parallel regions.
    pub fn enclosing_parallel(&self) -> Vec<Option<PathId>> {
        let are_all = self.run.focus.as_ref().is_some_and(|f| f.is_within_teams);
        let parallel = Vec::from_iter(self.regions.iter().map(|r| are_all || r.is_parallel()));
        let own = |path: PathId| parallel[self.tree[path].region.index()].then_some(path);
        self.tree
            .top_down(|path, above| above.flatten().or(own(path)))
    }

    /// The metric with this unique name.
    pub fn metric_named(&self, name: impl AsRef<str>) -> Option<MetricId> {
        let found = self.metrics.iter().position(|m| m.name == name.as_ref());
        found.map(MetricId::new)
    }

    /// The metric of this one's name, which is added if the profile has none.
    pub fn define_metric(&mut self, metric: impl Into<Metric>) -> MetricId {
        let metric = metric.into();
        self.metric_named(&metric.name).unwrap_or_else(|| {
            self.metrics.push(metric);
            MetricId::new(self.metrics.len() - 1)
        })
    }

    /// The threads of all processes. Tables with an entry for each location are in this order.
    pub fn locations(&self) -> impl Iterator<Item = &Location> {
        self.processes.iter().flat_map(|process| &process.threads)
    }

    /// The ranks that were read.
    pub fn ranks(&self) -> BTreeSet<u32> {
        self.processes
            .iter()
            .filter_map(Process::own_rank)
            .collect()
    }

    /// The ranks that were launched but not read.
    pub fn missing_ranks(&self) -> Vec<RangeInclusive<u32>> {
        let launched = self.run.launched_ranks;
        let mut gaps = Vec::new();
        let mut expected = 0;
        for &rank in self.ranks().range(..launched).chain([&launched]) {
            if rank > expected {
                gaps.push(expected..=rank - 1);
            }
            expected = rank.saturating_add(1);
        }
        gaps
    }

    /// Whether every process was read and ended normally.
    pub fn is_complete(&self) -> bool {
        self.run.damaged.is_empty()
            && self
                .processes
                .iter()
                .all(|p| p.ending == Ending::Normal && p.unmeasured_children == 0)
            && self.missing_ranks().is_empty()
    }

    /// The first exit status other than 0 or, if all are known, 0. Children's do not count.
    pub fn exit_status(&self) -> Option<u8> {
        let parents = self.processes.iter().filter(|process| !process.is_child);
        let statuses = parents.map(|process| process.exit_status);
        let failure = statuses.clone().flatten().find(|&status| status != 0);
        failure.or_else(|| statuses.min().flatten())
    }

    /// The worst ending of a process that is no child.
    pub fn ending(&self) -> Ending {
        let parents = self.processes.iter().filter(|process| !process.is_child);
        parents.map(|p| p.ending).max().unwrap_or_default()
    }

    /// Whether some process still runs.
    pub fn is_running(&self) -> bool {
        self.processes.iter().any(|p| p.ending == Ending::Running)
    }

    /// When the first process started, in nanoseconds since 1970.
    pub fn start_time(&self) -> Option<i64> {
        let starts = self.processes.iter().map(|process| process.start_time);
        starts.filter(|&start| start > 0).min()
    }

    /// For each process, the time from the first start on its host to its end. Hosts' clocks may
    /// disagree, so they are never compared.
    fn ends(&self) -> Vec<f64> {
        let mut firsts = BTreeMap::<&str, i64>::new();
        for process in &self.processes {
            let first = firsts.entry(&process.host).or_insert(process.start_time);
            *first = process.start_time.min(*first);
        }
        let ends = self.processes.iter().map(|process| {
            process.start_time.abs_diff(firsts[&*process.host]) as f64 * 1e-9 + process.duration
        });
        ends.collect()
    }

    /// Gives each process its `as_of`.
    pub fn date_processes(&mut self) {
        let ends = self.ends();
        for (process, end) in self.processes.iter_mut().zip(ends) {
            process.as_of = Some(end);
        }
    }

    /// The longest time from the first start to the last end on any one host. With a focus, the
    /// longest time that any thread spent in it.
    pub fn wall_time(&self) -> f64 {
        if self.run.focus.is_some() {
            let durations = self.processes.iter().map(|process| process.duration);
            return durations.fold(0.0, f64::max);
        }
        self.ends().into_iter().fold(0.0, f64::max)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_child_does_not_stand_in_for_a_missing_rank() {
        let mut profile = Profile::default();
        profile.run.launched_ranks = 7;
        for (rank, is_child) in [(1, false), (2, true), (4, false)] {
            profile.processes.push(Process {
                rank: Some(rank),
                is_child,
                ..Process::default()
            });
        }
        assert_eq!(profile.missing_ranks(), [0..=0, 2..=3, 5..=6]);
        assert!(!profile.is_complete());
    }

    #[test]
    fn a_wrong_clock_on_one_host_does_not_lengthen_the_run() {
        let mut profile = Profile::default();
        for (host, second, duration) in [("a", 10, 1.0), ("a", 11, 2.0), ("b", 900, 2.5)] {
            profile.processes.push(Process {
                host: host.into(),
                start_time: second * 1_000_000_000,
                duration,
                ..Process::default()
            });
        }
        assert_eq!(profile.wall_time(), 3.0);
    }
}
