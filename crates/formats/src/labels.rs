//! What all writers call processes, and say of regions.

use rsinst_model::files::file_name;
use rsinst_model::{Fidelity, Process, Region};

/// A process's name in a viewer.
pub fn process_name(process: &Process) -> String {
    let program = one_line(file_name(&process.program));
    match (process.rank, process.is_child) {
        (Some(rank), false) => format!("rank {rank}"),
        (Some(rank), true) => format!("{program} (process {}, child of rank {rank})", process.pid),
        (None, _) => format!("{program} (process {})", process.pid),
    }
}

pub fn one_line(text: &str) -> String {
    text.replace(char::is_control, "?")
}

/// What a reader should know of a region's figures.
pub fn caveat(region: &Region) -> Option<&'static str> {
    match region.fidelity {
        Fidelity::Timed => None,
        Fidelity::Sampled => Some("time is estimated from samples"),
        Fidelity::Stopped => Some("recording stopped early, so visits and time are lower bounds"),
    }
}

/// A distinct number for each process: its rank or, without one, the next above all ranks.
pub struct ProcessNumbers {
    taken: foldhash::HashSet<u32>,
    spare: u64,
}

impl ProcessNumbers {
    pub fn of<'a>(processes: impl Iterator<Item = &'a Process>) -> Self {
        let highest = processes.filter_map(Process::own_rank).max();
        Self {
            taken: Default::default(),
            spare: highest.map_or(0, |rank| u64::from(rank) + 1),
        }
    }

    pub fn next(&mut self, process: &Process) -> u64 {
        match process.own_rank() {
            Some(rank) if self.taken.insert(rank) => rank.into(),
            _ => {
                self.spare += 1;
                self.spare - 1
            }
        }
    }
}
