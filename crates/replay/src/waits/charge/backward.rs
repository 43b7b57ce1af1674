//! Walks all waits from the last to the first. The critical path moves from waiter to cause, and
//! so does the cost of each wait, together with that of the later waits that it caused.
//!
//! This is one job, since a chain of waits can cross between ranks at every link.

use std::collections::BinaryHeap;

use foldhash::HashMap;
use rsinst_model::trace::{QuickMap, Time};

use crate::store::wire::record;
use crate::store::{Address, Inbox, Outbox, Slot, TimeList};
use crate::waits::shared::layout::LocationId;
use crate::waits::shared::tally::{Figure, Tally};
use crate::waits::shared::timeline::HORIZON;

pub const ADDRESS: Address = 0;

record! {
    /// A wait and its blame. The delays of its cause follow as a [`TimeList`].
    pub struct Step {
        pub waiter: LocationId,
        pub cause: LocationId,
        pub length: Time,
        pub is_mpi: bool,
        /// The delays and the excess waiting of the cause, among which the cost is divided.
        pub excess: Time,
        /// Since when the cause's own waits are to blame, and which part of each is excess.
        pub passed_on: Option<(Time, f64)>,
    }
}

#[inline(always)]
pub fn send_step(steps: &mut Outbox, end: Time, step: &Step, delays: &[u8]) {
    steps.send_with(ADDRESS, (-end, 0), step, delays);
}

/// Before the fork, the critical path of a worker is that of its master.
pub fn send_handover(steps: &mut Outbox, worker: LocationId, master: LocationId, forked: Time) {
    let step = Step {
        waiter: worker,
        cause: master,
        length: 0,
        is_mpi: false,
        excess: 1,
        passed_on: None,
    };
    send_step(steps, forked, &step, &[]);
}

/// What later waits charge for each nanosecond that a location waited.
#[derive(Clone, Default)]
struct Charges {
    /// The moment back to which each applies, and the bits of its rate.
    rates: BinaryHeap<(Time, u64)>,
    total: f64,
}

impl Charges {
    #[inline(always)]
    fn add(&mut self, since: Time, rate: f64) {
        self.rates.push((since, rate.to_bits()));
        self.total += rate;
    }

    /// What a wait costs others. No later wait of the location is asked for afterwards.
    #[inline(always)]
    fn of_wait(&mut self, start: Time, end: Time) -> f64 {
        let mut cost = 0.0;
        while let Some(&(since, bits)) = self.rates.peek().filter(|rate| rate.0 > start) {
            cost += f64::from_bits(bits) * (end - since).max(0) as f64;
            self.total -= f64::from_bits(bits);
            self.rates.pop();
        }
        if self.rates.is_empty() {
            self.total = 0.0;
        }
        cost + self.total.max(0.0) * (end - start) as f64
    }
}

/// For waiting in OpenMP and in MPI, what a delay causes directly and through other waits.
const COSTS: [[Figure; 2]; 2] = [
    [Figure::OmpShortTerm, Figure::OmpLongTerm],
    [Figure::MpiShortTerm, Figure::MpiLongTerm],
];

/// Both are laid out like [`COSTS`].
struct Costs {
    /// For each location.
    charges: Vec<[Charges; 2]>,
    by_delay: QuickMap<(LocationId, Slot), [[f64; 2]; 2]>,
}

impl Costs {
    /// Divides a wait, and what it costs others, among its cause's delays and excess waiting.
    #[inline(always)]
    fn divide(&mut self, step: &Step, end: Time, delays: &[u8]) {
        let [omp, mpi] = &mut self.charges[step.waiter as usize];
        let (start, direct) = (end - step.length, step.length as f64);
        let [of_omp, of_mpi] = if step.is_mpi {
            [0.0, direct]
        } else {
            [direct, 0.0]
        };
        let costs = [
            [of_omp, omp.of_wait(start, end)],
            [of_mpi, mpi.of_wait(start, end)],
        ];
        let rates = costs.map(|pair| pair.map(|cost| cost / step.excess as f64));
        for (slot, delay) in TimeList::read(delays) {
            let costs = self.by_delay.get_or_default((step.cause, slot));
            for (cost, rate) in (costs.as_flattened_mut().iter_mut()).zip(rates.as_flattened()) {
                *cost += rate * delay as f64;
            }
        }
        let Some((since, part)) = step.passed_on else {
            return;
        };
        for (charges, [short, long]) in self.charges[step.cause as usize].iter_mut().zip(rates) {
            if short + long > 0.0 {
                charges.add(since, (short + long) * part);
            }
        }
    }
}

/// A step, and the place of its delays among those of its moment.
type Placed = (Step, std::ops::Range<usize>);

struct Walk<'a, 'o> {
    /// Where the critical path runs, and until when.
    critical: LocationId,
    until: Time,
    stretches: &'a mut Outbox<'o>,
    costs: Costs,
}

impl Walk<'_, '_> {
    #[inline(always)]
    fn take(&mut self, step: &Step, end: Time, delays: &[u8]) {
        if step.waiter == self.critical {
            (self.stretches).send(self.critical.into(), (-end, 0), &self.until);
            (self.critical, self.until) = (step.cause, end);
        }
        if step.length > 0 {
            self.costs.divide(step, end, delays);
        }
    }

    /// Takes, and removes, steps that end at one moment.
    #[inline(never)]
    fn take_together(&mut self, steps: &mut Vec<Placed>, end: Time, delays: &[u8]) {
        if steps.iter().any(|step| step.0.cause != steps[0].0.cause) {
            put_effects_first(steps);
        }
        for (step, own) in steps.drain(..) {
            self.take(&step, end, &delays[own]);
        }
    }
}

/// `finish` is the location on which the critical path ends. Each location is sent the ends of its
/// stretches, whose keys are their starts, negated.
pub fn walk(
    mut inbox: Inbox,
    locations: usize,
    finish: LocationId,
    stretches: &mut Outbox,
    tally: &mut Tally,
) {
    let mut walk = Walk {
        critical: finish,
        until: HORIZON,
        stretches,
        costs: Costs {
            charges: vec![Default::default(); locations],
            by_delay: QuickMap::default(),
        },
    };
    let (mut steps, mut delays) = (Vec::<Placed>::new(), Vec::new());
    while inbox.peek().is_some() {
        inbox.receive_ahead(
            #[inline(always)]
            |(key, _), step: Step, list, is_last| {
                if is_last && steps.is_empty() {
                    return walk.take(&step, -key, list);
                }
                steps.push((step, delays.len()..delays.len() + list.len()));
                delays.extend_from_slice(list);
                if is_last {
                    walk.take_together(&mut steps, -key, &delays);
                    delays.clear();
                }
            },
        );
    }
    let Walk {
        critical,
        until,
        costs,
        stretches,
    } = walk;
    stretches.send(critical.into(), (HORIZON, 0), &until);
    for ((location, slot), amounts) in costs.by_delay.into_entries() {
        for (&figure, amount) in COSTS.as_flattened().iter().zip(amounts.as_flattened()) {
            tally.book(figure, location, slot, amount.round() as i64);
        }
    }
}

/// Of waits that end at one moment, a wait for a location must come before that location's own.
/// Where they form a circle, which only wrong clocks can make, their order stays.
fn put_effects_first(steps: &mut Vec<Placed>) {
    let mut awaited: HashMap<LocationId, usize> = HashMap::default();
    for (step, _) in steps.iter() {
        *awaited.entry(step.cause).or_default() += 1;
    }
    let mut held: HashMap<LocationId, Vec<Placed>> = HashMap::default();
    let waiters: Vec<_> = steps.iter().map(|step| step.0.waiter).collect();
    for step in steps.extract_if(.., |step| awaited.contains_key(&step.0.waiter)) {
        held.entry(step.0.waiter).or_default().push(step);
    }
    let mut next = 0;
    while let Some(cause) = steps.get(next).map(|step| step.0.cause) {
        let left = awaited.entry(cause).or_default();
        *left -= 1;
        if *left == 0 {
            steps.extend(held.remove(&cause).unwrap_or_default());
        }
        next += 1;
    }
    steps.extend(waiters.iter().filter_map(|w| held.remove(w)).flatten());
}
