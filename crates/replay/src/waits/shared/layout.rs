//! What the stages look up: locations, ranks, communicators, and what each call path is.

use foldhash::HashMap;
use rsinst_analysis::waits::State;
use rsinst_model::trace::{Communicator, CommunicatorId, Definitions};
use rsinst_model::{Kind, Location, Profile, Region, Role};

/// A position in [`Profile::locations`].
pub type LocationId = u32;

/// A position in [`Profile::processes`].
pub type ProcessId = u32;

/// Stands for all ranks, which `MPI_Init` and `MPI_Finalize` join without naming a communicator.
pub const EVERYONE: CommunicatorId = CommunicatorId::MAX;

/// What a region means to the analysis.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Plain,
    Mpi,
    /// An MPI call that never waits.
    Test,
    Init,
    Finalize,
    Barrier(State),
}

impl Class {
    fn of(region: &Region) -> Self {
        match (region.kind, region.role, &*region.short_name) {
            (Kind::Mpi, _, "MPI_Init" | "MPI_Init_thread") => Self::Init,
            (Kind::Mpi, _, "MPI_Finalize") => Self::Finalize,
            (Kind::Mpi, _, name) if name.starts_with("MPI_Test") => Self::Test,
            (Kind::Mpi, _, name) if name.starts_with("MPI_Request_") => Self::Test,
            (Kind::Mpi, ..) => Self::Mpi,
            (Kind::Omp, Role::Barrier, _) => Self::Barrier(State::ExplicitBarrier),
            (Kind::Omp, Role::ImplicitBarrier, _) => Self::Barrier(State::ImplicitBarrier),
            _ => Self::Plain,
        }
    }

    pub fn is_mpi(self) -> bool {
        !matches!(self, Self::Plain | Self::Barrier(_))
    }
}

pub struct Layout<'a> {
    pub profile: &'a Profile,
    pub communicators: &'a [Communicator],
    /// For each call path.
    pub classes: Vec<Class>,
    /// For each location.
    pub processes: Vec<ProcessId>,
    /// For each process, whether several of its threads may call MPI.
    pub shares_mpi: Vec<bool>,
    by_rank: HashMap<u32, ProcessId>,
    /// The ranks below this one are the processes with their numbers.
    in_place: u32,
    /// For each communicator, its processes in order; `None` if it has all ranks.
    groups: Vec<Option<Vec<ProcessId>>>,
}

impl<'a> Layout<'a> {
    pub fn new(profile: &'a Profile, definitions: &'a Definitions) -> Self {
        let regions: Vec<_> = profile.regions.iter().map(Class::of).collect();
        let paths = profile.tree.iter();
        let classes: Vec<_> = paths.map(|(_, p)| regions[p.region.index()]).collect();
        let may_call_mpi = |thread: &&Location| {
            let mut cells = thread.cells.iter();
            thread.cells.is_empty() || cells.any(|cell| classes[cell.path.index()].is_mpi())
        };
        let (mut processes, mut shares_mpi) = (Vec::new(), Vec::new());
        let mut by_rank = HashMap::default();
        for (process, id) in profile.processes.iter().zip(0..) {
            processes.extend(process.threads.iter().map(|_| id));
            shares_mpi.push(process.threads.iter().filter(may_call_mpi).count() > 1);
            if let Some(rank) = process.own_rank() {
                by_rank.entry(rank).or_insert(id);
            }
        }
        let groups = definitions.communicators.iter().map(|communicator| {
            let ranks = communicator.members.iter().chain(&communicator.others);
            let mut group: Vec<_> = ranks.filter_map(|r| by_rank.get(r).copied()).collect();
            group.sort_unstable();
            (group.len() < by_rank.len()).then_some(group)
        });
        Self {
            profile,
            communicators: &definitions.communicators,
            classes,
            processes,
            shares_mpi,
            groups: groups.collect(),
            in_place: (0..).take_while(|it| by_rank.get(it) == Some(it)).count() as u32,
            by_rank,
        }
    }

    pub fn locations(&self) -> usize {
        self.processes.len()
    }

    pub fn rank_of(&self, process: ProcessId) -> Option<u32> {
        self.profile.processes[process as usize].own_rank()
    }

    #[inline]
    pub fn process_of_rank(&self, rank: u32) -> Option<ProcessId> {
        match rank < self.in_place {
            true => Some(rank),
            false => self.by_rank.get(&rank).copied(),
        }
    }

    pub fn is_initial_thread(&self, location: LocationId) -> bool {
        let at = location as usize;
        at == 0 || self.processes[at - 1] != self.processes[at]
    }

    /// How many ranks a communicator has, whether they were read or not.
    pub fn size_of(&self, communicator: CommunicatorId) -> usize {
        match self.communicators.get(communicator as usize) {
            Some(groups) => groups.members.len() + groups.others.len(),
            None => self.by_rank.len(),
        }
    }

    /// Whether a location's process is in a communicator.
    pub fn holds(&self, communicator: CommunicatorId, location: LocationId) -> bool {
        let process = &self.processes[location as usize];
        match self.groups.get(communicator as usize) {
            Some(Some(group)) => group.binary_search(process).is_ok(),
            _ => true,
        }
    }

    /// Which of so many ranks of the analysis reads a process. Each gets a row of neighbours.
    pub fn reader_of(&self, process: ProcessId, ranks: usize) -> usize {
        process as usize * ranks / self.profile.processes.len()
    }
}
