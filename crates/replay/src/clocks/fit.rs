//! Finds each clock's offset and drift against the first clock.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use rayon::prelude::*;

use super::correction::Line;
use super::sample::{Kind, Observations, TimePair};

/// Messages are compared within this many stretches of the run.
const STRETCHES: usize = 64;
/// No estimate is taken to be better than this many nanoseconds.
const FINEST: f64 = 200.0;
/// A drift that the estimates cannot tell from this is not believed.
const USUAL_DRIFT: f64 = 1e-2;
const REWEIGHTINGS: usize = 30;

/// At this time on one clock, the other is ahead by `lead`, give or take `doubt`.
#[derive(Clone, Copy)]
struct Estimate {
    time: f64,
    lead: f64,
    doubt: f64,
}

/// What to add to one clock to get the other, and how far that may be off.
#[derive(Clone, Copy)]
struct Fit {
    line: Line,
    doubt: f64,
}

fn at(line: Line, time: f64) -> f64 {
    line.offset + line.slope * time
}

/// The fastest message each way in a stretch bounds the lead from either side. `guess` takes the
/// drift within a stretch out.
fn round_trips(pairs: &[TimePair], guess: Line) -> Vec<Estimate> {
    let times = pairs.iter().map(|pair| pair.times[1] as f64);
    let (start, end) = times.fold((f64::MAX, f64::MIN), |(low, high), t| {
        (low.min(t), high.max(t))
    });
    let length = (end - start + 1.0) / STRETCHES as f64;
    let mut bounds = [[f64::MIN, f64::MAX]; STRETCHES];
    for &TimePair {
        times: [first, second],
        kind,
    } in pairs
    {
        let stretch = (((second as f64 - start) / length) as usize).min(STRETCHES - 1);
        let [least, most] = &mut bounds[stretch];
        let residue = (first - second) as f64 - guess.at(second);
        match kind {
            Kind::Forward => *least = residue.max(*least),
            Kind::Backward => *most = residue.min(*most),
            Kind::Together(_) => {}
        }
    }
    let estimate = |(stretch, [least, most]): (usize, [f64; 2])| {
        let time = start + length * (stretch as f64 + 0.5);
        (least > f64::MIN && most < f64::MAX).then(|| Estimate {
            time,
            lead: at(guess, time) + (least + most) / 2.0,
            doubt: (most - least).abs() / 2.0 + FINEST,
        })
    };
    bounds
        .into_iter()
        .enumerate()
        .filter_map(estimate)
        .collect()
}

fn least_squares(estimates: &[Estimate], weight: impl Fn(&Estimate) -> f64) -> Line {
    let sum = |term: &dyn Fn(&Estimate) -> f64| {
        estimates.iter().map(|e| weight(e) * term(e)).sum::<f64>()
    };
    let total = sum(&|_| 1.0);
    let (time, lead) = (sum(&|e| e.time) / total, sum(&|e| e.lead) / total);
    let spread = sum(&|e| (e.time - time).powi(2)) + USUAL_DRIFT.powi(-2);
    let slope = sum(&|e| (e.time - time) * (e.lead - lead)) / spread;
    Line {
        offset: lead - slope * time,
        slope,
    }
}

/// A rank that loses its processor leaves late, so an estimate far from the line counts for less.
fn robust_line(estimates: &[Estimate]) -> Line {
    let mut line = least_squares(estimates, |e| e.doubt.powi(-2));
    for _ in 0..REWEIGHTINGS {
        let miss = |e: &Estimate| (e.lead - at(line, e.time)).abs();
        line = least_squares(estimates, |e| (e.doubt * (e.doubt + miss(e))).recip());
    }
    line
}

/// The line that turns the second clock into the first.
fn fit(pairs: &[TimePair]) -> Option<Fit> {
    let leaves = pairs.iter().filter_map(
        |&TimePair {
             times: [first, second],
             kind,
         }| {
            let Kind::Together(doubt) = kind else {
                return None;
            };
            Some(Estimate {
                time: second as f64,
                lead: (first - second) as f64,
                doubt: doubt as f64 + FINEST,
            })
        },
    );
    let leaves = Vec::from_iter(leaves);
    let (mut line, mut estimates) = (Line::default(), Vec::new());
    for _ in 0..3 {
        estimates = [&leaves[..], &round_trips(pairs, line)].concat();
        (!estimates.is_empty()).then_some(())?;
        line = robust_line(&estimates);
    }
    let doubt = estimates.iter().map(|e| e.doubt).fold(f64::MAX, f64::min);
    // Clocks that agree as far as can be told, such as those that Score-P has corrected, stay.
    let agree = estimates
        .iter()
        .all(|e| at(line, e.time).abs() <= 2.0 * doubt);
    let is_sane = line.slope.abs() < 0.5 && line.offset.abs() < 1e18;
    is_sane.then_some(Fit {
        line: if agree { Line::default() } else { line },
        doubt,
    })
}

fn inverse(line: Line) -> Line {
    let scale = -(1.0 + line.slope).recip();
    Line {
        offset: line.offset * scale,
        slope: line.slope * scale,
    }
}

/// For each clock, what to add to get the first clock that it is connected to, along the chain of
/// least doubt. `None` for the first clock of each further group.
pub fn lines(observations: &Observations, clocks: usize) -> Vec<Option<Line>> {
    let fits = observations
        .par_iter()
        .filter_map(|(&pair, pairs)| Some((pair, fit(pairs)?)));
    let mut neighbours = vec![Vec::new(); clocks];
    for ([low, high], Fit { line, doubt }) in fits.collect::<Vec<_>>() {
        neighbours[low].push((high, line, doubt as u64));
        neighbours[high].push((low, inverse(line), doubt as u64));
    }
    let mut best: Vec<Option<(u64, Line)>> = vec![None; clocks];
    let mut is_anchor = vec![false; clocks];
    for root in 0..clocks {
        if best[root].is_some() {
            continue;
        }
        (best[root], is_anchor[root]) = (Some((0, Line::default())), root > 0);
        let mut queue = BinaryHeap::from([Reverse((0, root))]);
        while let Some(Reverse((doubt, clock))) = queue.pop() {
            let Some((_, outer)) = best[clock].filter(|known| known.0 == doubt) else {
                continue;
            };
            for &(next, line, step) in &neighbours[clock] {
                let total = doubt.saturating_add(step);
                if best[next].is_none_or(|known| total < known.0) {
                    best[next] = Some((total, line.then(outer)));
                    queue.push(Reverse((total, next)));
                }
            }
        }
    }
    let line =
        |(best, is_anchor): (Option<(u64, Line)>, bool)| Some(best.filter(|_| !is_anchor)?.1);
    best.into_iter().zip(is_anchor).map(line).collect()
}
