//! Who waited, for whom, and what lies on the critical path. `spec/wait-states.md` has the rules.
//!
//! The analysis is a row of stages. Each is a set of jobs that run on all threads and ranks, and
//! pass records to the next through sorted mail:
//!
//! | Stage | A job for each | Finds |
//! |---|---|---|
//! | `read` | location | its timeline, and its part in each meeting |
//! | `meet` | sender and receiver, communicator, process | who was late |
//! | `charge::settle` | location | its waits |
//! | `charge::blame` | location, and every other row of time | the delays by which it caused waits |
//! | `charge::backward` | run | the costs of delays, and the critical path |

mod charge;
mod meet;
mod read;
mod results;
mod shared;
mod stages;
#[cfg(test)]
mod tests;

use std::io;
use std::num::NonZeroUsize;
use std::sync::Mutex;

use rsinst_model::Profile;
use rsinst_model::trace::Trace;

use crate::store::Scratch;
use crate::transport::{Alone, Transport};
pub use results::Results;
use shared::layout::Layout;
pub use shared::observer::{Observer, Wait};
use shared::worker::Worker;
use stages::Stages;

/// What one rank of an analysis may use.
#[derive(Clone, Copy)]
pub struct Budget {
    pub threads: NonZeroUsize,
    /// So many bytes of what passes between the stages stay in memory. The rest goes to files.
    pub memory: usize,
}

impl Default for Budget {
    fn default() -> Self {
        Self {
            threads: std::thread::available_parallelism().unwrap_or(NonZeroUsize::MIN),
            memory: 256 << 20,
        }
    }
}

/// Analyses a trace whose clocks agree, and adds the results to its profile as metrics. It fails
/// only if its temporary files do.
pub fn analyse(
    profile: &mut Profile,
    trace: &dyn Trace,
    budget: Budget,
    observer: Option<&mut dyn Observer>,
) -> io::Result<()> {
    if let Some(results) = compute(profile, trace, &mut Alone, budget, observer)? {
        results.add_to(profile);
    }
    Ok(())
}

/// Does one rank's share of an analysis: it reads the events of only its own processes, and the
/// observer hears only of them. The first rank gets the results, which are the same for any number
/// of ranks and any budget. After an error the other ranks are left waiting.
pub fn compute(
    profile: &Profile,
    trace: &dyn Trace,
    transport: &mut dyn Transport,
    budget: Budget,
    observer: Option<&mut dyn Observer>,
) -> io::Result<Option<Results>> {
    let observer = observer.map(Mutex::new);
    let stages = Stages {
        layout: &Layout::new(profile, trace.definitions()),
        scratch: &Scratch::new(budget.memory),
        trace,
        transport,
        observer: observer.as_ref(),
        workers: (0..budget.threads.get())
            .map(|_| Worker::new(profile.tree.len()))
            .collect(),
    };
    let notes = trace.definitions().notes.clone();
    Ok(stages.run()?.map(|tally| Results { tally, notes }))
}
