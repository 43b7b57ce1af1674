//! Writes a trace as an archive, a thread at a time.

mod definitions;
mod events;
mod outline;
mod plan;

use std::path::Path;

use rsinst_model::tally::Tally;
use rsinst_model::trace::{Trace, for_each_event, locations_by_process};
use rsinst_model::{Damage, Location, Profile};

use self::definitions::{Definer, WrittenProcess, WrittenThread};
use self::events::{Locks, ThreadWriter};
use self::outline::TraceOutline;
use self::plan::{Plan, THREAD_STEP};
use super::extras::{self, Properties};
use super::ffi::reader::Chunks;
use super::ffi::writer::Writer;
use super::ffi::{Library, Outcome, Unavailable};

/// Why an archive cannot be written.
#[derive(Debug, thiserror::Error)]
pub enum WriteError {
    #[error(transparent)]
    NoLibrary(#[from] Unavailable),
    #[error("{0}")]
    Failed(String),
}

/// Writes `traces.otf2`, `traces.def` and `traces/` into a folder that has none of them. The trace's clocks
/// should agree. Returns why the events of some threads ended early.
pub fn write(
    profile: &Profile,
    trace: &dyn Trace,
    folder: &Path,
) -> Result<Vec<Damage>, WriteError> {
    let library = Library::get()?;
    let plan = Plan::new(
        profile,
        &trace.definitions().communicators,
        TraceOutline::of(profile, trace),
    );
    let writer = Writer::create(library, folder, "traces".as_ref(), chunks(&plan))
        .map_err(WriteError::Failed)?;
    let mut export = Export {
        plan: &plan,
        trace,
        writer: &writer,
        damage: Vec::new(),
    };
    export.everything().map_err(WriteError::Failed)?;
    let damage = export.damage;
    writer.close().map_err(WriteError::Failed)?;
    Ok(damage)
}

/// A group of all locations must fit into a chunk. The smaller they are, the less a reader holds.
fn chunks(plan: &Plan) -> Chunks {
    const SMALLEST: u64 = 256 << 10;
    const BYTES_PER_MEMBER: u64 = 10;
    let members = plan.location_ids.len().max(plan.ranks) as u64;
    Chunks {
        events: SMALLEST,
        definitions: (BYTES_PER_MEMBER * members + 1024)
            .next_power_of_two()
            .max(SMALLEST),
    }
}

struct Export<'a> {
    plan: &'a Plan<'a>,
    trace: &'a dyn Trace,
    writer: &'a Writer,
    damage: Vec<Damage>,
}

impl<'a> Export<'a> {
    fn everything(&mut self) -> Outcome<()> {
        let (profile, definitions) = (self.plan.profile, self.trace.definitions());
        let firsts = Vec::from_iter(locations_by_process(profile).map(|locations| locations.start));
        let mut written = Vec::new();
        for (group, &process) in (0..).zip(&self.plan.groups) {
            written.push(match process {
                Some(index) if !profile.processes[index].threads.is_empty() => {
                    self.process(group, index, firsts[index])?
                }
                _ => self.placeholder(group)?,
            });
        }
        self.damage
            .retain(|damage| !profile.run.damaged.contains(damage));
        let is_complete = profile.is_complete() && self.damage.is_empty();
        for property in [
            c"OTF2::MPI_COMMUNICATION_COMPLETE",
            c"OTF2::THREAD_FORK_JOIN_EVENT_COMPLETE",
        ] {
            self.writer.set_property(property, is_complete)?;
        }
        let run = extras::of_run(profile, definitions, &self.damage);
        Definer::new(self.writer.definitions()?, self.plan).write(
            definitions.origin,
            &run,
            &written,
        )
    }

    /// Ranks are positions in a list of locations, so a missing one needs an empty location.
    fn placeholder(&self, group: u64) -> Outcome<WrittenProcess> {
        let thread = WrittenThread {
            name: thread_name(0, &Location::default()),
            records: self.writer.records(group)?.close()?,
            lanes: Vec::new(),
            properties: Properties::default(),
        };
        Ok(WrittenProcess {
            threads: vec![thread],
            properties: extras::of_missing_rank(),
        })
    }

    fn process(
        &mut self,
        group: u64,
        index: usize,
        first_location: usize,
    ) -> Outcome<WrittenProcess> {
        let (profile, process) = (self.plan.profile, &self.plan.profile.processes[index]);
        let (mut threads, mut locks, mut traffic) = (Vec::new(), Locks::default(), Vec::new());
        let mut next_device = process.threads.len() as u64 * THREAD_STEP + group;
        for (number, thread) in process.threads.iter().enumerate() {
            let location = first_location + number;
            let mut out = ThreadWriter::new(
                self.plan,
                self.writer,
                (location, process.own_rank()),
                &mut locks,
                next_device,
            )?;
            let tally = self.copy(location, &mut out)?;
            tally.add_traffic(process.own_rank(), self.plan.communicators, &mut traffic);
            let (records, lanes) = out.close()?;
            next_device += lanes.len() as u64 * THREAD_STEP;
            let properties = extras::of_thread(thread, tally.tells_all_of(thread, profile));
            threads.push(WrittenThread {
                name: thread_name(number, thread),
                records,
                lanes,
                properties,
            });
        }
        Ok(WrittenProcess {
            threads,
            properties: extras::of_process(process, index, traffic == process.traffic),
        })
    }

    /// Returns what a reader will make of the events.
    fn copy(&mut self, location: usize, out: &mut ThreadWriter) -> Outcome<Tally<'a>> {
        let (mut tally, mut outcome) = (Tally::new(&self.plan.profile.metrics), Ok(()));
        self.damage
            .extend(for_each_event(self.trace, location, |event| {
                if outcome.is_ok() {
                    tally.see(event);
                    outcome = out.write(event);
                }
            }));
        outcome.map(|()| tally)
    }
}

/// Score-P's names.
fn thread_name(index: usize, thread: &Location) -> String {
    match (index, thread.master.and(thread.omp_thread)) {
        (0, _) => "Master thread".into(),
        (_, Some(number)) => format!("OMP thread {number}"),
        (_, None) => format!("Pthread thread {index}"),
    }
}
