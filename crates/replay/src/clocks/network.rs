//! Turns what is known of pairs of clocks into one line for each clock.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use rayon::prelude::*;

use super::correction::Line;
use super::fit::{FINEST, Fit, bounds, fit};
use super::sample::Observations;

/// Bounds that still push each other after so many passes contradict each other.
const MOST_PASSES: usize = 64;

/// `None` for a clock that nothing ties to the first one.
type Lines = Vec<Option<Line>>;

/// A pair of clocks is left alone unless its exchanges prove it wrong. Only if no consistent lines
/// come of that do the estimates of all pairs count.
pub fn lines(observations: &Observations, clocks: usize) -> Lines {
    let fits = observations.par_iter().filter_map(|(&pair, times)| {
        let [least, most] = bounds(times, [Line::default(); 2]);
        Some((pair, fit(times)?, least > FINEST || most < -FINEST))
    });
    let fits: Vec<_> = fits.collect();
    let proved = fits.iter().map(|&(pair, fit, is_proved)| {
        let line = if is_proved { fit.line } else { Line::default() };
        (pair, Fit { line, ..fit })
    });
    within_bounds(observations, chained(proved, clocks)).unwrap_or_else(|| {
        let all = chained(fits.iter().map(|found| (found.0, found.1)), clocks);
        within_bounds(observations, all.clone()).unwrap_or(all)
    })
}

/// Moves clocks forward by as little as their bounds demand. `None` if no offsets satisfy them all.
fn within_bounds(observations: &Observations, mut lines: Lines) -> Option<Lines> {
    let limits = observations.iter().map(|(pair, times)| {
        let own = pair.map(|clock| lines[clock].unwrap_or_default());
        (*pair, bounds(times, own))
    });
    // No offset helps a clock that wanders.
    let mut limits = Vec::from_iter(limits.filter(|(_, [least, most])| least <= most));
    let mut shifts = vec![0.0; lines.len()];
    let is_settled = (0..MOST_PASSES).any(|_| {
        let mut is_quiet = true;
        for &([low, high], [least, most]) in &limits {
            for (clock, other, lead) in [(high, low, least), (low, high, -most)] {
                if shifts[other] + lead > shifts[clock] + FINEST {
                    (shifts[clock], is_quiet) = (shifts[other] + lead, false);
                }
            }
        }
        limits.reverse();
        is_quiet
    });
    for (line, shift) in lines.iter_mut().zip(shifts).filter(|found| found.1 > 0.0) {
        line.get_or_insert_default().offset += shift;
    }
    is_settled.then_some(lines)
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
fn chained(fits: impl Iterator<Item = ([usize; 2], Fit)>, clocks: usize) -> Lines {
    let mut neighbours = vec![Vec::new(); clocks];
    for ([low, high], Fit { line, doubt }) in fits {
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
