//! Fits each region's time over a series to `constant + factor × size^power × log(size)`.

use rsinst_model::Region;

use super::{Aligner, Estimate, Series, Step};
use crate::{ratio, sum};

const FEWEST_SIZES: usize = 3;
/// Below this share of the longest run, or these seconds, a region's time is mostly noise.
const LEAST_SHARE: f64 = 0.001;
const LEAST_TIME: f64 = 1e-4;
/// A smaller relative error is no better, and with a larger one a curve predicts nothing.
const FINEST_ERROR: f64 = 0.02;
const WORST_ERROR: f64 = 0.2;
/// A curve that changes by a smaller factor is a constant.
const LEAST_CHANGE: f64 = 1.25;
/// Sizes beyond this multiple of the largest are not predicted.
const FARTHEST: f64 = 1000.0;

/// Each power, whether it has a logarithm, and by what factor it must fit better than a constant.
/// Few points fit many curves, so the unusual ones must earn their place.
const TERMS: [(f64, bool, f64); 11] = [
    (-1.0, false, 1.2),
    (1.0, false, 1.2),
    (2.0, false, 1.2),
    (3.0, false, 1.5),
    (-0.5, false, 3.0),
    (0.0, true, 3.0),
    (0.5, false, 3.0),
    (1.0, true, 3.0),
    (1.5, false, 3.0),
    (2.0, true, 3.0),
    (4.0, false, 3.0),
];

/// What grows in a series.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Axis {
    Threads,
    ProblemSize,
}

/// Ordered by how fast they grow. The default is a constant.
#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd)]
pub struct Term {
    pub power: f64,
    pub has_logarithm: bool,
}

impl Term {
    fn at(self, size: f64) -> f64 {
        size.powf(self.power) * if self.has_logarithm { size.log2() } else { 1.0 }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Curve {
    pub term: Term,
    pub constant: f64,
    pub factor: f64,
    /// The root mean square of the relative errors.
    pub error: f64,
}

impl Curve {
    pub fn at(&self, size: f64) -> f64 {
        self.constant + self.factor * self.term.at(size)
    }

    pub fn fits(&self) -> bool {
        self.error <= WORST_ERROR
    }

    /// By least squares of the relative errors, with no negative coefficient.
    fn with_term(term: Term, sizes: &[f64], times: &[f64]) -> Self {
        let floor = 0.05 * times.iter().copied().fold(0.0, f64::max);
        let total = |f: &dyn Fn(f64, f64) -> f64| {
            let points = sizes.iter().zip(times);
            sum(points.map(|(&size, &t)| f(term.at(size), t) / (t + floor).powi(2)))
        };
        let weight = total(&|_, _| 1.0);
        let (mean_x, mean_t) = (total(&|x, _| x) / weight, total(&|_, t| t) / weight);
        let covariance = total(&|x, t| (x - mean_x) * (t - mean_t));
        let mut factor = match term == Term::default() {
            true => 0.0,
            false => ratio(covariance, total(&|x, _| (x - mean_x).powi(2))).max(0.0),
        };
        let mut constant = mean_t - factor * mean_x;
        if constant < 0.0 {
            (constant, factor) = (0.0, ratio(total(&|x, t| x * t), total(&|x, _| x * x)));
        }
        let squares = total(&|x, t| (constant + factor * x - t).powi(2));
        Self {
            term,
            constant,
            factor,
            error: (squares / sizes.len() as f64).sqrt(),
        }
    }

    /// `sizes` ascend, and some time is positive.
    fn through(sizes: &[f64], times: &[f64]) -> Self {
        let candidates = TERMS.iter().map(|&(power, has_logarithm, handicap)| {
            let term = Term {
                power,
                has_logarithm,
            };
            (Self::with_term(term, sizes, times), handicap)
        });
        let changing = candidates.filter(|(curve, _)| {
            let [first, last] = [sizes[0], sizes[sizes.len() - 1]].map(|size| curve.at(size));
            first.max(last) > LEAST_CHANGE * first.min(last)
        });
        let score = |(curve, handicap): &(Self, f64)| curve.error.max(FINEST_ERROR) * handicap;
        let flat = (Self::with_term(Term::default(), sizes, times), 1.0);
        let best = changing.fold(flat, |best, other| match score(&other) < score(&best) {
            true => other,
            false => best,
        });
        best.0
    }
}

/// How one region's own time, on the thread that has most of it, changes with the size.
pub struct Trend<'a> {
    pub region: &'a Region,
    /// One for each size.
    pub times: Vec<f64>,
    pub curve: Curve,
    /// The size from which on it takes longer than all other regions together, if that comes.
    pub dominates_from: Option<f64>,
}

pub struct Growth<'a> {
    pub axis: Axis,
    /// Ascending.
    pub sizes: Vec<f64>,
    /// The worst first.
    pub trends: Vec<Trend<'a>>,
}

/// The steps along which only one thing grows; of a grid, those of the largest problem.
fn line(series: &Series) -> Option<(Axis, Vec<f64>, &[Step])> {
    let last = series.steps.last()?.runs[0].problem;
    let is_before = |step: &Step| series.is_grid && step.runs[0].problem != last;
    let steps = &series.steps[series.steps.partition_point(is_before)..];
    let axis = match series.has_several_sizes() {
        true => Axis::Threads,
        false => Axis::ProblemSize,
    };
    let sizes = Option::<Vec<_>>::from_iter(steps.iter().map(|step| match axis {
        Axis::Threads => Some(step.size().threads as f64),
        Axis::ProblemSize => step.problem_size,
    }))?;
    (sizes.len() >= FEWEST_SIZES && sizes.is_sorted_by(|a, b| a < b))
        .then_some((axis, sizes, steps))
}

impl<'a> Growth<'a> {
    /// `None` without three sizes.
    pub fn of(series: &Series, aligner: &'a Aligner) -> Option<Self> {
        let (axis, sizes, steps) = line(series)?;
        let longest = steps.iter().map(|step| step.wall_time().mean);
        let least = (LEAST_SHARE * longest.fold(0.0, f64::max)).max(LEAST_TIME);
        let trends = aligner
            .regions
            .iter()
            .enumerate()
            .filter_map(|(at, region)| {
                let mean = |step: &Step| Estimate::of(&step.runs, |run| run.slowest(at)).mean;
                let times = Vec::from_iter(steps.iter().map(mean));
                times.iter().any(|&time| time >= least).then(|| Trend {
                    region,
                    curve: Curve::through(&sizes, &times),
                    times,
                    dominates_from: None,
                })
            });
        let mut trends = Vec::from_iter(trends);

        // Backwards, so that a region which is overtaken again does not count.
        let (largest, mut leader) = (sizes[sizes.len() - 1], None);
        let smaller = |&size: &f64| (size > sizes[0]).then(|| (size / 1.01).max(sizes[0]));
        let farthest = (FARTHEST * largest).min(f64::MAX);
        for size in std::iter::successors(Some(farthest), smaller) {
            let time = |trend: &Trend| {
                trend
                    .curve
                    .at(if trend.curve.fits() { size } else { largest })
            };
            let half = sum(trends.iter().map(time)) / 2.0;
            let ahead = trends.iter().position(|trend| time(trend) > half);
            match ahead.filter(|&at| *leader.get_or_insert(at) == at && trends[at].curve.fits()) {
                Some(at) => trends[at].dominates_from = Some(size),
                None => break,
            }
        }
        let badness = |trend: &Trend| {
            let term = Some(trend.curve.term).filter(|_| trend.curve.fits());
            (term.unwrap_or_default(), trend.times[trend.times.len() - 1])
        };
        trends.sort_by(|a, b| {
            let order = badness(b).partial_cmp(&badness(a));
            order.unwrap_or(std::cmp::Ordering::Equal)
        });
        Some(Self {
            axis,
            sizes,
            trends,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn five_noisy_sizes_tell_the_usual_curves_apart() {
        let noises = [
            [1.0; 5],
            [1.04, 0.97, 1.03, 0.96, 1.02],
            [0.96, 1.0, 0.98, 1.04, 1.04],
        ];
        for sizes in [[1.0, 2.0, 3.0, 4.0, 5.0], [8.0, 16.0, 32.0, 64.0, 128.0]] {
            for (power, noise) in [-1, 0, 1, 2, 3]
                .into_iter()
                .flat_map(|p| noises.map(|n| (p, n)))
            {
                let time = |at: usize| (0.1 + f64::powi(sizes[at] / sizes[1], power)) * noise[at];
                let curve = Curve::through(&sizes, &[0, 1, 2, 3, 4].map(time));
                let found = (curve.term.power, curve.term.has_logarithm, curve.fits());
                assert_eq!(found, (power.into(), false, true), "{sizes:?} {noise:?}");
            }
        }
        let sizes = [2.0, 8.0, 64.0, 512.0, 4096.0];
        assert!(
            Curve::through(&sizes, &sizes.map(f64::log2))
                .term
                .has_logarithm
        );
        assert!(!Curve::through(&sizes, &[1.0, 9.0, 0.5, 7.0, 1.0]).fits());
    }
}
