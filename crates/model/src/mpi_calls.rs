//! MPI's calls by the place in the program that makes them.

use std::collections::BTreeMap;

use crate::CallSite;

/// The calls from one address, on one call path of one thread.
#[derive(Clone, Debug, PartialEq)]
pub struct MpiCalls {
    pub call_site: CallSite,
    pub sums: CallSums,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct CallSums {
    pub visits: u64,
    /// With that of callbacks.
    pub time: f64,
    pub bytes_sent: u64,
    pub bytes_received: u64,
    /// Of one-sided and file operations.
    pub other_bytes: u64,
    /// For each exponent, the messages or blocks that are larger than the next lower power of two.
    pub sizes: BTreeMap<u8, u64>,
}

impl CallSums {
    pub fn absorb(&mut self, other: &Self) {
        self.visits = self.visits.saturating_add(other.visits);
        self.time += other.time;
        self.bytes_sent = self.bytes_sent.saturating_add(other.bytes_sent);
        self.bytes_received = self.bytes_received.saturating_add(other.bytes_received);
        self.other_bytes = self.other_bytes.saturating_add(other.other_bytes);
        for (&exponent, &count) in &other.sizes {
            let known = self.sizes.entry(exponent).or_default();
            *known = known.saturating_add(count);
        }
    }

    pub(crate) fn scale(&mut self, time: f64, part: impl Fn(u64) -> u64) {
        self.time *= time;
        let bytes = [
            &mut self.bytes_sent,
            &mut self.bytes_received,
            &mut self.other_bytes,
        ];
        let counts = self.sizes.values_mut().chain([&mut self.visits]);
        counts.chain(bytes).for_each(|it| *it = part(*it));
        self.sizes.retain(|_, count| *count > 0);
    }
}
