//! Finds the programs that ended by `exec` of another that the launcher has measured too.
//!
//! Scripts and tools such as `env` end so as a matter of course, which does not make a run incomplete.

use std::collections::BTreeSet;

use rsinst_model::{Ending, Position, Process};

/// With a longer pause, in seconds, the process id may have been given out again.
const LONGEST_PAUSE: f64 = 5.0;

/// The processes without probes, by id and start time.
#[derive(Default)]
pub struct Unprobed(BTreeSet<(u32, i64)>);

impl Unprobed {
    pub fn add(&mut self, process: &Process) {
        self.0.insert((process.pid, process.start_time));
    }

    /// Gives a normal end to those that another program has followed.
    pub fn excuse_followed(&self, processes: &mut [Process]) {
        if self.0.is_empty() || processes.iter().all(|p| p.ending != Ending::Abnormal) {
            return;
        }
        let mut processes = Vec::from_iter(processes);
        processes
            .sort_by(|a, b| (&a.host, a.pid, a.start_time).cmp(&(&b.host, b.pid, b.start_time)));
        for index in 1..processes.len() {
            let (earlier, later) = (&processes[index - 1], &processes[index]);
            let between = later.start_time.abs_diff(earlier.start_time) as f64 * 1e-9;
            if (&earlier.host, earlier.pid) == (&later.host, later.pid)
                && earlier.ending == Ending::Abnormal
                && between - earlier.duration < LONGEST_PAUSE
                && self.0.contains(&(earlier.pid, earlier.start_time))
            {
                let earlier = &mut processes[index - 1];
                earlier.ending = Ending::Normal;
                for thread in &mut earlier.threads {
                    thread.position = Position::Ended;
                }
            }
        }
    }
}
