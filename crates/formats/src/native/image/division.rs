//! Divides the wall time of regions among the samples that found them, and the time off the
//! processor. `spec/profile-format.md` gives the rules.

use rsinst_model::{SampledTime, Sampling};

use super::timing::{Timing, exclusive_times_with_frames};

#[derive(Clone, Copy)]
pub struct Node {
    pub timing: Timing,
    pub thread: usize,
    pub is_frame: bool,
    /// Of the samples that ended in it.
    pub weight: f64,
}

/// What a thread has recorded without a node.
#[derive(Clone, Copy, Default)]
pub struct Unplaced {
    pub weight: f64,
    pub off_processor: f64,
}

/// What a node gets.
#[derive(Clone, Copy, Debug, Default)]
pub struct Share {
    /// Exclusive.
    pub time: f64,
    /// The part of that for which its thread was blocked where no sample could see it.
    pub blocked: f64,
    /// Its thread has missed samples, and much of its time is neither blocked nor sampled.
    pub is_unexplained: bool,
}

/// Sums over the regions of one thread.
#[derive(Clone, Copy, Default)]
struct Account {
    wall: f64,
    weight: f64,
    /// The deficits that chance cannot explain, and the rest.
    deficits: [f64; 2],
}

struct Division<'a> {
    nodes: &'a mut [Node],
    sampling: Sampling,
    /// For each node, the region in whose own time it lies.
    holders: Vec<Option<usize>>,
    accounts: Vec<Account>,
}

/// `main` is the initial thread with its lifetime. Also returns how long that thread was off the
/// processor outside all regions.
pub fn divide(
    nodes: &mut [Node],
    threads: &[Unplaced],
    main: Option<(usize, f64)>,
    sampling: Sampling,
) -> (Vec<Share>, f64) {
    let mut holders: Vec<Option<usize>> = Vec::with_capacity(nodes.len());
    for (index, node) in nodes.iter().enumerate() {
        holders.push(match node.is_frame {
            true => node.timing.caller.and_then(|caller| holders[caller]),
            false => Some(index),
        });
    }
    let mut division = Division {
        nodes,
        sampling,
        holders,
        accounts: vec![Account::default(); threads.len()],
    };
    if sampling.period == 0.0 {
        return (division.fit(), 0.0);
    }
    division.add_up();
    division.correct_estimates();
    division.add_up();
    let mut shares = division.fit();
    division.explain_deficits(&mut shares, threads);
    let main = main.filter(|_| sampling.time == SampledTime::Wall);
    let outside = main.map_or(0.0, |(thread, life)| {
        division.fill_life(&mut shares, thread, life, threads[thread].off_processor)
    });
    (shares, outside)
}

/// `part / whole`, but at most 1.
fn fraction(part: f64, whole: f64) -> f64 {
    if part < whole { part / whole } else { 1.0 }
}

impl Account {
    fn net_deficit(&self) -> f64 {
        (self.wall - self.weight).max(0.0)
    }
}

impl Division<'_> {
    fn add_up(&mut self) {
        self.accounts.fill(Account::default());
        for (node, holder) in self.nodes.iter().zip(&self.holders) {
            let account = &mut self.accounts[node.thread];
            if holder.is_some() {
                account.weight += node.weight;
            }
            let above = node.timing.caller.and_then(|caller| self.holders[caller]);
            if !node.is_frame && above.is_none() {
                account.wall += node.timing.inclusive;
            }
        }
    }

    /// An estimate from a few timed visits gives way to samples that contradict it. It may exceed
    /// them by as much as the thread's samples have left unseen.
    fn correct_estimates(&mut self) {
        let mut below = Vec::from_iter(self.nodes.iter().map(|node| node.weight));
        for (index, node) in self.nodes.iter_mut().enumerate().rev() {
            let (timing, found) = (&mut node.timing, below[index]);
            if let Some(caller) = timing.caller {
                below[caller] += found;
            }
            let margin = 2.0 * self.sampling.deviation(timing.inclusive) + self.sampling.period;
            if timing.estimated && !node.is_frame && (found - timing.inclusive).abs() > margin {
                let unseen = self.accounts[node.thread].net_deficit();
                timing.inclusive = timing.inclusive.max(found).min(found + unseen);
            }
        }
    }

    /// Frames get their weights as far as there is room, and regions keep the rest.
    fn fit(&self) -> Vec<Share> {
        let timings = Vec::from_iter(self.nodes.iter().map(|node| node.timing));
        let weights = self.nodes.iter().map(|n| n.is_frame.then_some(n.weight));
        let times = exclusive_times_with_frames(&timings, &Vec::from_iter(weights));
        Vec::from_iter(times.into_iter().map(|time| Share {
            time,
            ..Share::default()
        }))
    }

    /// What a region has kept is blocked time as far as its thread has any, and otherwise chance.
    fn explain_deficits(&mut self, shares: &mut [Share], threads: &[Unplaced]) {
        let sampling = self.sampling;
        let mut in_frames = vec![0.0; shares.len()];
        for (index, holder) in self.holders.iter().enumerate() {
            if let Some(region) = holder.filter(|&region| region != index) {
                in_frames[region] += shares[index].time;
            }
        }
        let mut regions = Vec::new();
        for (index, node) in self.nodes.iter().enumerate().filter(|n| !n.1.is_frame) {
            let deficit = (shares[index].time - node.weight).max(0.0);
            let noise = sampling.noise(in_frames[index] + node.weight);
            let kind = usize::from(deficit <= noise);
            self.accounts[node.thread].deficits[kind] += deficit;
            regions.push((index, deficit, kind, noise));
        }

        // For each thread: the share of either kind of deficit that is blocked time, and whether
        // much remains.
        let verdicts = self.accounts.iter().zip(threads).map(|(account, thread)| {
            // Samples fall inside or outside the regions by chance, too.
            let chance = 3.0 * sampling.deviation(account.weight.min(thread.weight));
            let net = Some(account.net_deficit()).filter(|&net| net > chance);
            let blocked = net.unwrap_or(0.0).min(thread.off_processor);
            let [sure, doubtful] = account.deficits;
            let rest = (blocked - sure).max(0.0);
            let has_missed = account.net_deficit() - blocked > sampling.noise(account.weight);
            (
                [fraction(blocked, sure), fraction(rest, doubtful)],
                has_missed,
            )
        });
        let verdicts = Vec::from_iter(verdicts);

        let mut growth = vec![1.0; shares.len()];
        for (index, deficit, kind, noise) in regions {
            let (fractions, has_missed) = verdicts[self.nodes[index].thread];
            let share = &mut shares[index];
            share.blocked = deficit * fractions[kind];
            let rest = deficit - share.blocked;
            share.is_unexplained = has_missed && rest > noise;
            if sampling.time == SampledTime::Wall && in_frames[index] > 0.0 && !share.is_unexplained
            {
                share.time = (share.time - rest).max(0.0);
                growth[index] += rest / in_frames[index];
            }
        }
        for (index, holder) in self.holders.iter().enumerate() {
            if let Some(region) = holder.filter(|&region| region != index) {
                shares[index].time *= growth[region];
            }
        }
    }

    /// Keeps a thread's frames outside regions within its life. Returns the part of the rest for
    /// which it was off the processor.
    fn fill_life(&self, shares: &mut [Share], thread: usize, life: f64, off: f64) -> f64 {
        let own = || (0..self.nodes.len()).filter(|&at| self.nodes[at].thread == thread);
        let (mut room, mut outside, mut off) = (life, 0.0, off);
        for index in own() {
            off -= shares[index].blocked;
            match self.holders[index] {
                Some(_) => room -= shares[index].time,
                None => outside += shares[index].time,
            }
        }
        let kept = fraction(room.max(0.0), outside);
        for index in own().filter(|&at| self.holders[at].is_none()) {
            shares[index].time *= kept;
        }
        (room - outside).min(off).max(0.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const WALL: Sampling = Sampling {
        time: SampledTime::Wall,
        period: 0.005,
    };

    fn node(caller: Option<usize>, inclusive: f64, estimated: bool, weight: Option<f64>) -> Node {
        Node {
            timing: Timing {
                caller,
                inclusive,
                estimated,
            },
            thread: 0,
            is_frame: weight.is_some(),
            weight: weight.unwrap_or(0.0),
        }
    }

    fn timed(caller: impl Into<Option<usize>>, seconds: f64) -> Node {
        node(caller.into(), seconds, false, None)
    }

    fn frame(caller: impl Into<Option<usize>>, weight: f64) -> Node {
        node(caller.into(), 0.0, false, Some(weight))
    }

    /// Each node's time and blocked time in milliseconds, and the time outside.
    fn divided(nodes: &mut [Node], off: f64, life: f64, how: Sampling) -> (Vec<[u32; 2]>, u32) {
        let thread = Unplaced {
            weight: 0.0,
            off_processor: off,
        };
        let (shares, outside) = divide(nodes, &[thread], Some((0, life)), how);
        let round = |seconds: f64| (seconds * 1e3).round() as u32;
        let shares = shares.iter().map(|s| [s.time, s.blocked].map(round));
        (shares.collect(), round(outside))
    }

    #[test]
    fn chance_is_not_taken_for_blocked_time() {
        let mut nodes = [
            timed(None, 1.0),
            frame(0, 0.9),
            timed(None, 1.0),
            frame(2, 1.1),
        ];
        let (shares, _) = divided(&mut nodes, 5.0, 2.0, WALL);
        assert_eq!(shares, [[0, 0], [1000, 0], [0, 0], [1000, 0]]);
    }

    #[test]
    fn blocked_time_goes_first_where_chance_cannot_explain_the_deficit() {
        let mut nodes = [
            timed(None, 1.0),
            frame(0, 0.9),
            timed(None, 1.0),
            frame(2, 1.1),
            timed(None, 3.0),
            frame(4, 0.5),
        ];
        let (shares, _) = divided(&mut nodes, 2.5, 5.0, WALL);
        assert_eq!((shares[0], shares[4]), ([0, 0], [2500, 2500]));
    }

    #[test]
    fn time_without_samples_stays_with_its_region() {
        let mut nodes = [timed(None, 2.0), frame(0, 0.5)];
        let (shares, _) = divide(&mut nodes, &[Unplaced::default()], None, WALL);
        assert!(shares[0].is_unexplained);
        assert_eq!([shares[0].time, shares[1].time], [1.5, 0.5]);
    }

    #[test]
    fn samples_overrule_an_estimate_that_they_contradict() {
        for estimate in [0.1, 1.5] {
            let callee = node(Some(0), estimate, true, None);
            let mut nodes = [timed(None, 2.0), frame(0, 1.2), callee, frame(2, 0.8)];
            let (shares, _) = divided(&mut nodes, 0.0, 2.0, WALL);
            assert_eq!(shares, [[0, 0], [1200, 0], [0, 0], [800, 0]]);
        }
    }

    #[test]
    fn the_main_thread_is_made_up_to_its_life_and_no_further() {
        let nodes = [frame(None, 1.0), timed(0, 0.5)];
        let outside = |life, how| {
            let (shares, outside) = divided(&mut nodes.clone(), 9.0, life, how);
            (shares[0][0], outside)
        };
        assert_eq!(outside(4.0, WALL), (1000, 2500));
        assert_eq!(outside(1.25, WALL), (750, 0));
        let time = SampledTime::Processor;
        assert_eq!(outside(4.0, Sampling { time, ..WALL }), (1000, 0));
    }
}
