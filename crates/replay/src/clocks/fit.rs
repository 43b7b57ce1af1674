//! Finds the offset and drift between two clocks.

use super::correction::Line;
use super::sample::{Kind, TimePair};

/// Messages are compared within this many stretches of the run.
const STRETCHES: usize = 64;
/// No estimate is taken to be better than this many nanoseconds.
pub const FINEST: f64 = 200.0;
/// By so many nanoseconds ranks may leave an operation, `MPI_Init` and `MPI_Finalize` apart.
const LEAVE_DOUBT: f64 = 1e6;
const INIT_DOUBT: f64 = 2e7;
const FINALIZE_DOUBT: f64 = 1e8;
/// Linux steers no clock by more than this, so a larger drift is believed only where it is proved.
const REAL_DRIFT: f64 = 500e-6;
/// Keeps the slope through estimates of nearly one moment within reason.
const WILDEST_DRIFT: f64 = 1e-2;
const REWEIGHTINGS: usize = 30;
/// No slope beyond this is looked for.
const STEEPEST: f64 = 0.4;
const SEARCH_STEPS: usize = 64;

/// At this time on one clock, the other is ahead by `lead`, give or take `doubt`.
#[derive(Clone, Copy)]
struct Estimate {
    time: f64,
    lead: f64,
    doubt: f64,
}

/// What to add to one clock to get the other, and how far that may be off.
#[derive(Clone, Copy)]
pub struct Fit {
    pub line: Line,
    pub doubt: f64,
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
            _ => {}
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

/// The least and the most that can be added to the second clock, after each clock's own line, so
/// that nothing arrives before it was sent and nobody leaves an operation before all have entered.
pub fn bounds(pairs: &[TimePair], lines: [Line; 2]) -> [f64; 2] {
    let lead = |first, second| (first - second) as f64 + lines[0].at(first) - lines[1].at(second);
    let [mut least, mut most] = [f64::MIN, f64::MAX];
    for pair in pairs {
        let [first, second] = pair.times;
        match pair.kind {
            Kind::Forward => least = least.max(lead(first, second)),
            Kind::Backward => most = most.min(lead(first, second)),
            Kind::Together(entered) | Kind::Init(entered) => {
                least = least.max(lead(entered[0], second));
                most = most.min(lead(first, entered[1]));
            }
            Kind::Finalize => {}
        }
    }
    [least, most]
}

/// With the given slope, or else the best. Also returns by how much the best may be off.
fn least_squares(
    estimates: &[Estimate],
    slope: Option<f64>,
    weight: impl Fn(&Estimate) -> f64,
) -> (Line, f64) {
    let sum = |term: &dyn Fn(&Estimate) -> f64| {
        estimates.iter().map(|e| weight(e) * term(e)).sum::<f64>()
    };
    let total = sum(&|_| 1.0);
    let (time, lead) = (sum(&|e| e.time) / total, sum(&|e| e.lead) / total);
    let spread = sum(&|e| (e.time - time).powi(2)) + WILDEST_DRIFT.powi(-2);
    let slope = slope.unwrap_or_else(|| sum(&|e| (e.time - time) * (e.lead - lead)) / spread);
    let offset = lead - slope * time;
    (Line { offset, slope }, spread.sqrt().recip())
}

/// A rank that loses its processor leaves late, so an estimate far from the line counts for less.
fn robust_line(estimates: &[Estimate], slope: Option<f64>) -> (Line, f64) {
    let mut found = least_squares(estimates, slope, |e| e.doubt.powi(-2));
    for _ in 0..REWEIGHTINGS {
        let miss = |e: &Estimate| (e.lead - at(found.0, e.time)).abs();
        found = least_squares(estimates, slope, |e| {
            (e.doubt * (e.doubt + miss(e))).recip()
        });
    }
    found
}

fn leaving_together(pair: &TimePair) -> Option<Estimate> {
    let [first, second] = pair.times;
    let doubt = match pair.kind {
        Kind::Together([one, two]) => LEAVE_DOUBT.min((first - one).min(second - two) as f64),
        Kind::Init(_) => INIT_DOUBT,
        Kind::Finalize => FINALIZE_DOUBT,
        Kind::Forward | Kind::Backward => return None,
    };
    Some(Estimate {
        time: second as f64,
        lead: (first - second) as f64,
        doubt: doubt + FINEST,
    })
}

/// How far the bounds on the offset lie apart at this slope; negative if no offset obeys them all.
fn room(pairs: &[TimePair], slope: f64) -> f64 {
    let [least, most] = bounds(pairs, [Line::default(), Line { offset: 0.0, slope }]);
    most - least
}

/// The least and the greatest slope that obey all bounds, if any does. The room is a concave
/// function of the slope, so these lie on either side of its one peak.
fn possible_slopes(pairs: &[TimePair]) -> Option<[f64; 2]> {
    let [mut low, mut high] = [-STEEPEST, STEEPEST];
    for _ in 0..SEARCH_STEPS {
        let [left, right] = [2.0 * low + high, low + 2.0 * high].map(|sum| sum / 3.0);
        match room(pairs, left) < room(pairs, right) {
            true => low = left,
            false => high = right,
        }
    }
    let edge = |mut outside: f64| {
        let mut inside = low;
        if room(pairs, outside) >= 0.0 {
            return outside;
        }
        for _ in 0..SEARCH_STEPS {
            let middle = (inside + outside) / 2.0;
            match room(pairs, middle) >= 0.0 {
                true => inside = middle,
                false => outside = middle,
            }
        }
        inside
    };
    (room(pairs, low) >= 0.0).then(|| [-STEEPEST, STEEPEST].map(edge))
}

/// A drift that is in doubt, or that no real clock has, stands only if the bounds need it. None
/// stands that they rule out, since late ranks mislead the estimates but never the bounds.
fn believable_slope(pairs: &[TimePair], slope: f64, doubt: f64) -> f64 {
    let real = slope.clamp(-REAL_DRIFT, REAL_DRIFT);
    let is_believed = slope == real && slope.abs() > 2.0 * doubt;
    let modest = if is_believed { [slope; 2] } else { [0.0, real] };
    if let Some(&obedient) = modest.iter().find(|&&slope| room(pairs, slope) >= 0.0) {
        return obedient;
    }
    match possible_slopes(pairs) {
        Some([low, high]) if low <= REAL_DRIFT && high >= -REAL_DRIFT => real.clamp(low, high),
        Some([low, high]) if low > -STEEPEST && high < STEEPEST => (low + high) / 2.0,
        Some([low, high]) => slope.clamp(low, high),
        // The clock wanders.
        None if is_believed => slope,
        None => [real, slope].into_iter().fold(0.0, |best, other| {
            match room(pairs, other) > room(pairs, best) {
                true => other,
                false => best,
            }
        }),
    }
}

/// The line that turns the second clock into the first.
pub fn fit(pairs: &[TimePair]) -> Option<Fit> {
    let leaves = Vec::from_iter(pairs.iter().filter_map(leaving_together));
    let (mut found, mut estimates) = ((Line::default(), 0.0), Vec::new());
    for _ in 0..3 {
        estimates = [&leaves[..], &round_trips(pairs, found.0)].concat();
        (!estimates.is_empty()).then_some(())?;
        found = robust_line(&estimates, None);
    }
    let slope = believable_slope(pairs, found.0.slope, found.1);
    let mut line = robust_line(&estimates, Some(slope)).0;
    let mut doubt = estimates.iter().map(|e| e.doubt).fold(f64::MAX, f64::min);
    let [least, most] = bounds(pairs, [Line::default(), line]);
    if least <= most {
        line.offset += 0.0_f64.clamp(least, most);
    }
    // Clocks that agree as far as can be told, such as those that Score-P has corrected, stay.
    let agree = estimates
        .iter()
        .all(|e| at(line, e.time).abs() <= 2.0 * doubt);
    // The estimates have missed a drift that the bounds prove.
    let is_overruled = slope.abs() > REAL_DRIFT && least <= most;
    if is_overruled {
        doubt = doubt.max((most - least).min(FINALIZE_DOUBT) / 2.0);
    }
    let is_sane = line.slope.abs() < 0.5 && line.offset.abs() < 1e18;
    is_sane.then_some(Fit {
        line: match agree && !is_overruled {
            true => Line::default(),
            false => line,
        },
        doubt,
    })
}
