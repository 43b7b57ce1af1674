//! Which threads read which clock, and which ranks meet in which channel.

use std::sync::Mutex;

use foldhash::HashMap;
use rsinst_model::trace::{CommunicatorId, Envelope, Time, Trace};
use rsinst_model::{Kind, PathId, Profile, Region};

/// Messages in one channel match in order, and so do the collective operations of a communicator.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Channel {
    Messages(Envelope),
    Collectives(CommunicatorId),
    /// MPI's start or end. All ranks leave it at about the same time, though nothing promises that.
    InitOrFinalize {
        is_end: bool,
    },
}

pub struct Hosts<'a> {
    pub trace: &'a dyn Trace,
    /// For each clock, its locations with their ranks.
    pub clocks: Vec<Vec<(usize, Option<u32>)>>,
    /// The first and last time of each clock, once it has been read.
    spans: Mutex<Vec<Option<[Time; 2]>>>,
    /// For each communicator, how many of its members are in the trace.
    members: Vec<u32>,
    /// For each call path, the channel if it is MPI's start or end.
    init_and_finalize: Vec<Option<Channel>>,
    clock_of_rank: HashMap<u32, usize>,
}

fn init_or_finalize(region: &Region) -> Option<Channel> {
    let is_end = match region.short_name.as_str() {
        "MPI_Init" | "MPI_Init_thread" => false,
        "MPI_Finalize" => true,
        _ => return None,
    };
    (region.kind == Kind::Mpi).then_some(Channel::InitOrFinalize { is_end })
}

impl<'a> Hosts<'a> {
    pub fn new(profile: &Profile, trace: &'a dyn Trace, clock_of: &[usize], count: usize) -> Self {
        let ranks = profile
            .processes
            .iter()
            .flat_map(|p| p.threads.iter().map(|_| p.own_rank()));
        let (mut clocks, mut clock_of_rank) = (vec![Vec::new(); count], HashMap::default());
        for ((location, rank), &clock) in ranks.enumerate().zip(clock_of) {
            clocks[clock].push((location, rank));
            clock_of_rank.extend(rank.map(|rank| (rank, clock)));
        }
        let present = profile.ranks();
        let communicators = &trace.definitions().communicators;
        let members = communicators.iter().map(|communicator| {
            let all = communicator.members.iter().chain(&communicator.others);
            all.filter(|rank| present.contains(rank)).count() as u32
        });
        let regions = profile
            .tree
            .iter()
            .map(|(_, path)| profile.region(path.region));
        Self {
            init_and_finalize: regions.map(init_or_finalize).collect(),
            trace,
            clocks,
            spans: Mutex::new(vec![None; count]),
            members: members.collect(),
            clock_of_rank,
        }
    }

    pub fn spans(&self) -> Vec<Option<[Time; 2]>> {
        self.spans.lock().expect("no holder panics").clone()
    }

    pub fn note_span(&self, clock: usize, span: Option<[Time; 2]>) {
        self.spans.lock().expect("no holder panics")[clock] = span;
    }

    pub fn is_inter(&self, communicator: CommunicatorId) -> bool {
        let groups = self
            .trace
            .definitions()
            .communicators
            .get(communicator as usize);
        groups.is_some_and(|groups| !groups.others.is_empty())
    }

    /// How many give, and how many get, under one name.
    pub fn parties(&self, channel: Channel) -> u32 {
        match channel {
            Channel::Collectives(id) => self.members.get(id as usize).copied().unwrap_or(0),
            _ => 1,
        }
    }

    pub fn crosses_clocks(&self, envelope: Envelope) -> bool {
        self.clock_of_rank.get(&envelope.from) != self.clock_of_rank.get(&envelope.to)
    }

    pub fn init_or_finalize(&self, path: PathId) -> Option<Channel> {
        self.init_and_finalize[path.index()]
    }
}
