//! What samples of hardware counters say of some code.

/// With fewer samples of each event, their ratio is chance.
const FEWEST_SAMPLES: u64 = 30;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Counter {
    Cycles,
    Instructions,
    /// Usually of the last level.
    CacheMisses,
}

/// As the runtime's `events.def` has them, in lower case and with dashes.
const NAMES: &[(Counter, &str)] = &[
    (
        Counter::Cycles,
        "cycles cpu-cycles papi-tot-cyc perf-count-hw-cpu-cycles",
    ),
    (
        Counter::Instructions,
        "instructions papi-tot-ins perf-count-hw-instructions",
    ),
    (
        Counter::CacheMisses,
        "cache-misses papi-l3-tcm perf-count-hw-cache-misses",
    ),
];

impl Counter {
    /// The one that a sampled event of this name counts.
    pub fn named(event: &str) -> Option<Self> {
        let event = event.to_ascii_lowercase().replace('_', "-");
        let event = event.trim_start_matches("perf::");
        let mut rows = NAMES.iter();
        rows.find_map(|(counter, names)| names.split(' ').any(|it| it == event).then_some(*counter))
    }
}

/// For each [`Counter`], its samples and the events that they stand for.
#[derive(Clone, Copy, Debug, Default)]
pub struct Counts([(u64, f64); 3]);

impl Counts {
    pub fn add(&mut self, counter: Counter, samples: u64, events: f64) {
        let known = &mut self.0[counter as usize];
        *known = (known.0.saturating_add(samples), known.1 + events);
    }

    pub fn absorb(&mut self, other: &Self) {
        for &(counter, _) in NAMES {
            let (samples, events) = other.0[counter as usize];
            self.add(counter, samples, events);
        }
    }

    pub fn is_empty(&self) -> bool {
        self.0.iter().all(|&(samples, _)| samples == 0)
    }

    fn events(&self, counter: Counter) -> Option<f64> {
        let (samples, events) = self.0[counter as usize];
        (samples >= FEWEST_SAMPLES && events > 0.0).then_some(events)
    }

    pub fn instructions_per_cycle(&self) -> Option<f64> {
        Some(self.events(Counter::Instructions)? / self.events(Counter::Cycles)?)
    }

    /// For each 1,000 instructions.
    pub fn cache_misses(&self) -> Option<f64> {
        Some(1000.0 * self.events(Counter::CacheMisses)? / self.events(Counter::Instructions)?)
    }
}
