//! What the threads spent their time on, and how efficient that was.

use rsinst_analysis::resources::times_only_library_calls;
use rsinst_analysis::units::{bytes, percent, seconds};
use rsinst_analysis::{ratio, split};
use rsinst_model::StandardMetric::{
    self, BytesGet, BytesPut, BytesSent, KernelTime, OffCpuTime, PageFaultTime, Time,
};
use schemars::JsonSchema;
use serde::Serialize;

use super::regions::LEAST_PART;
use crate::document::context::Context;
use crate::document::section::{Row, Section, Tone};

pub struct TimeSplit {
    pub total: f64,
    pub parts: Vec<(StandardMetric, f64)>,
    /// `None` also for a single thread.
    pub efficiencies: Option<Efficiencies>,
    /// Sentences on the bytes that processes exchanged.
    pub traffic: Vec<String>,
    /// A sentence on the time in the kernel and off the processor, if there is much.
    pub system: Option<String>,
}

impl TimeSplit {
    pub fn new(context: &Context) -> Self {
        let [sent, put, got] =
            [BytesSent, BytesPut, BytesGet].map(|metric| context.summary.total(metric));
        let traffic = [
            (sent > 0.0).then(|| format!("MPI sent {}.", bytes(sent))),
            (put + got > 0.0)
                .then(|| format!("One-sided calls put {} and got {}.", bytes(put), bytes(got))),
        ];
        Self {
            total: context.summary.total(Time),
            parts: split::totals(context.summary),
            efficiencies: Efficiencies::new(context).filter(|_| context.summary.shares.len() > 1),
            traffic: traffic.into_iter().flatten().collect(),
            system: system(context),
        }
    }
}

fn system(context: &Context) -> Option<String> {
    context.profile.sampling()?;
    let share = |part| {
        let share = ratio(context.summary.total(part), context.summary.total(Time));
        (share >= LEAST_PART).then(|| percent(share))
    };
    let faults = share(PageFaultTime).map_or(String::new(), |s| format!(" ({s} on page faults)"));
    let parts = [
        share(KernelTime).map(|share| format!("{share} in the kernel{faults}")),
        share(OffCpuTime).map(|share| format!("{share} off the processor (blocked or pre-empted)")),
    ];
    let parts = Vec::from_iter(parts.into_iter().flatten());
    (!parts.is_empty()).then(|| format!("That includes {}.", parts.join(" and ")))
}

/// The efficiencies of the POP model. Each overall figure is the product of the MPI and OpenMP ones.
#[derive(Serialize, JsonSchema)]
pub struct Efficiencies {
    #[serde(flatten)]
    pub overall: Efficiency,
    /// The two factors of `communication`; null without a trace.
    serialisation: Option<f64>,
    transfer: Option<f64>,
    /// The time that they cover, on the longest thread.
    covered_time: f64,
    #[serde(skip)]
    left_out: Vec<String>,
    mpi: Efficiency,
    openmp: Efficiency,
    #[serde(skip)]
    has_mpi: bool,
    #[serde(skip)]
    has_teams: bool,
}

#[derive(Clone, Copy, Serialize, JsonSchema)]
pub struct Efficiency {
    /// The product of the other two.
    pub parallel: f64,
    pub load_balance: f64,
    pub communication: f64,
}

impl Efficiencies {
    /// `None` if computation was not timed, or the run is not one of ranks with fixed teams.
    pub fn new(context: &Context) -> Option<Self> {
        let summary = Some(context.summary).filter(|all| !times_only_library_calls(all))?;
        let all = rsinst_analysis::Efficiencies::of(summary)?;
        let [overall, mpi, openmp] = [all.overall, all.mpi, all.openmp].map(|level| Efficiency {
            parallel: level.parallel,
            load_balance: level.load_balance,
            communication: level.communication,
        });
        let left_out = [
            (all.stretch.start_up, "starting and ending MPI"),
            (all.stretch.paused, "pauses in the recording"),
        ];
        let left_out = left_out.iter().filter(|(time, _)| *time > 0.0);
        Some(Self {
            overall,
            covered_time: all.stretch.covered,
            left_out: Vec::from_iter(
                left_out.map(|(time, what)| format!("{} of {what}", seconds(*time))),
            ),
            serialisation: all.network.map(|network| network.serialisation),
            transfer: all.network.map(|network| network.transfer),
            mpi,
            openmp,
            has_mpi: summary.overall.mpi > 0.0,
            has_teams: summary.idle.is_worker.contains(&true),
        })
    }

    /// Says what stretch they cover, unless that is all that was measured.
    pub fn stretch(&self) -> Option<String> {
        let (covered, left_out) = (seconds(self.covered_time), self.left_out.join(" and "));
        (!left_out.is_empty()).then(|| format!("Efficiencies cover {covered}, without {left_out}."))
    }

    /// The levels that differ: overall and, if the run has both, MPI and OpenMP.
    pub fn levels(&self) -> Vec<(&'static str, Efficiency)> {
        let all = [
            ("Overall", self.overall),
            ("MPI", self.mpi),
            ("OpenMP", self.openmp),
        ];
        all[..if self.has_mpi && self.has_teams { 3 } else { 1 }].into()
    }

    /// Serialisation and transfer efficiency, of a traced run that uses MPI.
    pub fn network(&self) -> Option<[f64; 2]> {
        self.has_mpi
            .then_some([self.serialisation?, self.transfer?])
    }

    pub fn section(&self) -> Section {
        let levels = [
            ("overall", self.overall),
            ("MPI", self.mpi),
            ("OpenMP", self.openmp),
        ];
        let rows = levels.into_iter().enumerate().map(|(row, (name, level))| {
            let overall = |factor: Option<f64>| factor.filter(|_| row == 0);
            Row::default()
                .name("POP efficiency", name)
                .figure("parallel", level.parallel, percent)
                .figure("load balance", level.load_balance, percent)
                .figure("communication", level.communication, percent)
                .figure("serialisation", overall(self.serialisation), percent)
                .figure("transfer", overall(self.transfer), percent)
        });
        Section::new("Efficiency")
            .table(rows)
            .say(Tone::Faint, self.stretch().unwrap_or_default())
    }
}
