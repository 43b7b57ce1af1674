//! The times of the regions that scale worst, with their fitted curves, on logarithmic axes.

use std::fmt::Write;

use rsinst_analysis::compare::Growth;
use rsinst_analysis::ratio;
use rsinst_analysis::units::seconds;

use super::escaped;
use crate::document::comparison::{axis_name, formula};

const COLOURS: [&str; 6] = ["poor", "comp", "good", "mpi", "other", "omp"];
/// The plot's edges within the picture.
const LEFT: f64 = 70.0;
const RIGHT: f64 = 730.0;
const TOP: f64 = 15.0;
const BOTTOM: f64 = 295.0;
const CURVE_POINTS: u32 = 40;

pub fn draw(growth: &Growth) -> String {
    let (sizes, trends) = (&growth.sizes, growth.trends.iter().zip(COLOURS));
    let times = || {
        trends
            .clone()
            .flat_map(|(trend, _)| trend.times.iter().copied())
    };
    let longest = times().fold(0.0, f64::max);
    let shortest = times().fold(longest / 2.0, f64::min).max(longest * 1e-5);
    let (smallest, largest) = (sizes[0], sizes[sizes.len() - 1]);
    let along = |value: f64, from: f64, to: f64| ratio((value / from).ln(), (to / from).ln());
    let x = |size| LEFT + (RIGHT - LEFT) * along(size, smallest, largest);
    let y = |time: f64| BOTTOM + (TOP - BOTTOM) * along(time.max(shortest), shortest, longest);

    let (mut marks, mut key) = (String::new(), String::new());
    for &size in sizes {
        let (x, below) = (x(size), BOTTOM + 20.0);
        _ = writeln!(
            marks,
            "<path d=\"M{x:.1} {TOP}V{BOTTOM}\"/><text x=\"{x:.1}\" y=\"{below}\" text-anchor=\"middle\">{size}</text>"
        );
    }
    for time in [shortest, (shortest * longest).sqrt(), longest] {
        let (y, beside, time) = (y(time), LEFT - 8.0, seconds(time));
        _ = writeln!(
            marks,
            "<path d=\"M{LEFT} {y:.1}H{RIGHT}\"/><text x=\"{beside}\" y=\"{y:.1}\" dy=\"4\" text-anchor=\"end\">{time}</text>"
        );
    }
    for (trend, colour) in trends.clone() {
        let name = escaped(&trend.region.short_name);
        let points = (0..=CURVE_POINTS)
            .filter(|_| trend.curve.fits())
            .map(|step| {
                smallest * (largest / smallest).powf(f64::from(step) / f64::from(CURVE_POINTS))
            })
            .filter(|&size| trend.curve.at(size) >= shortest * 0.99)
            .map(|size| format!("{:.1},{:.1} ", x(size), y(trend.curve.at(size))));
        let points = String::from_iter(points);
        _ = writeln!(marks, "<polyline class=\"{colour}\" points=\"{points}\"/>");
        for (&size, &time) in sizes.iter().zip(&trend.times) {
            let (x, y, time) = (x(size), y(time), seconds(time));
            _ = writeln!(
                marks,
                "<circle class=\"{colour}\" cx=\"{x:.1}\" cy=\"{y:.1}\" r=\"4\"><title>{name}: {time}</title></circle>"
            );
        }
        let formula = formula(&trend.curve, growth.axis);
        _ = write!(
            key,
            "<span class=\"key {colour}\">{name} ({formula})</span> "
        );
    }
    format!(
        "<svg viewBox=\"0 0 760 325\" role=\"img\" aria-label=\"Time against size\">\n{marks}</svg>\n\
         <p>{key}</p>\n<p class=\"muted\">Across: {}. Both axes are logarithmic. Points are measured, and lines are fitted.</p>\n",
        axis_name(growth.axis).1
    )
}
