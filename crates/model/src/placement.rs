//! Where the threads of a process ran, and how busy its host was meanwhile.

/// Each part is empty unless it was measured.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Placement {
    /// Of the threads that did not stay in one place.
    pub travels: Vec<Travel>,
    /// Known only of a process that has exited.
    pub host: Option<HostUse>,
    /// The thread time for which it could have run, but had no processor.
    pub queued: Option<f64>,
}

impl crate::Profile {
    /// The thread time that is known to have passed in waiting for a processor. It is not known for
    /// a part of the run.
    pub fn queued(&self) -> f64 {
        let processes = self.processes.iter().filter(|_| self.run.focus.is_none());
        processes.fold(0.0, |sum, it| {
            sum + it.resources.placement.queued.unwrap_or(0.0)
        })
    }
}

/// What samples saw of one thread's way among the processors.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Travel {
    /// An index into `Process::threads`.
    pub thread: usize,
    /// How often a sample found it on another processor than the one before did,
    pub moves: u64,
    /// and how long it was pre-empted between such samples.
    pub displaced: f64,
    /// Its processor time on other NUMA nodes than the one on which its process began.
    pub away: f64,
}

/// The host during the life of a process. A processor is what the kernel calls one: a hardware thread.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct HostUse {
    pub seconds: f64,
    pub processors: u32,
    pub processors_per_core: u32,
    /// Those that the scheduler has given to the job, or 0.
    pub allocated: u32,
    /// The time for which processors had nothing to run, and that which this process has used.
    pub idle: f64,
    pub used: f64,
}
