//! How a program scales, and which of its regions scale worst.

use rsinst_analysis::compare::{Axis, Curve, Growth, Scaling, Series};
use rsinst_analysis::source_of;
use rsinst_analysis::units::{count, counted, seconds, whole_percent};

use super::changes::{START_UP, with_spread};
use crate::document::section::{Row, Section, Tone};

const MOST_TRENDS: usize = 10;
/// With fewer, a curve is little more than a guess.
const ENOUGH_SIZES: usize = 5;

/// Speed-up and efficiencies, a row for each size.
pub fn table(series: &Series) -> Section {
    let rows = series.steps.iter().map(|step| {
        let (pop, arguments) = (step.pop(), shell_words::join(step.arguments()));
        Row::default()
            .count("processes", step.size().processes as u64)
            .count("threads", step.size().threads as u64)
            .word("wall time", with_spread(step.wall_time()))
            .figure("speed-up", step.speed_up, |factor| format!("{factor:.2}"))
            .figure("efficiency", step.efficiency, whole_percent)
            .figure("parallel", pop.map(|pop| pop.parallel), whole_percent)
            .figure("balance", pop.map(|pop| pop.load_balance), whole_percent)
            .figure("comm.", pop.map(|pop| pop.communication), whole_percent)
            .figure("comp.", step.computation_scaling, whole_percent)
            .figure("global", step.global(), whole_percent)
            .name(
                "arguments",
                if series.problems > 1 { &arguments } else { "" },
            )
    });
    let kind = match series.scaling {
        Some(Scaling::Strong) if series.is_grid => {
            "Strong scaling against the first row with the same arguments."
        }
        Some(Scaling::Strong) => "Strong scaling against the first row.",
        Some(Scaling::Weak) => {
            "Weak scaling against the first row: the problem is taken to grow with the threads."
        }
        None if series.has_several_sizes() => {
            "The runs have different arguments, so no speed-up is given. Add --strong if they solve \
             the same problem, or --weak if it grows with the threads."
        }
        None => "The runs have different arguments on the same number of threads.",
    };
    let legend = match series.scaling {
        Some(_) => "; global = parallel x computation scaling.",
        None => ".",
    };
    let mut runs = series.steps.iter().flat_map(|step| &step.runs);
    let left_out = format!(
        "Left out, as failed, incomplete or of an earlier build: {}.",
        counted(series.left_out.len() as u64, "run")
    );
    let remarks = [
        (runs.any(|run| run.start_up > 0.0), START_UP),
        (
            series.has_several_builds(),
            "The rows are of different builds.",
        ),
        (!series.left_out.is_empty(), &left_out),
    ];
    let remarks = Vec::from_iter(remarks.iter().filter(|one| one.0).map(|one| one.1));
    let legend =
        format!("{kind} POP efficiencies: parallel = load balance x communication{legend}");
    Section::new("Scaling")
        .table(rows)
        .say(Tone::Faint, legend)
        .say(Tone::Faint, remarks.join(" "))
}

/// Its letter in formulas, and what that stands for.
pub fn axis_name(axis: Axis) -> (&'static str, &'static str) {
    match axis {
        Axis::Threads => ("p", "the number of threads"),
        Axis::ProblemSize => ("n", "the number that varies in the arguments"),
    }
}

/// `n^2 log n`, `1/p` or `constant`.
pub fn formula(curve: &Curve, axis: Axis) -> String {
    let (letter, power) = (axis_name(axis).0, curve.term.power);
    let base = match power.abs() {
        1.0 => letter.into(),
        power => format!("{letter}^{power}"),
    };
    match (power, curve.term.has_logarithm) {
        _ if !curve.fits() => "irregular".into(),
        (0.0, false) => "constant".into(),
        (0.0, true) => format!("log {letter}"),
        (..0.0, _) => format!("1/{base}"),
        (_, false) => base,
        (_, true) => format!("{base} log {letter}"),
    }
}

/// A predicted size, with the two digits that it deserves.
fn roughly(size: f64) -> String {
    let rounded: f64 = format!("{size:.1e}").parse().unwrap_or(size);
    match rounded {
        10.0..1e15 => count(rounded as u64),
        1e-3..10.0 => rounded.to_string(),
        _ => format!("{rounded:e}"),
    }
}

pub fn growth(growth: &Growth) -> Section {
    let ((letter, meaning), sizes) = (axis_name(growth.axis), &growth.sizes);
    let rows = growth.trends.iter().take(MOST_TRENDS).map(|trend| {
        let from = trend.dominates_from.map(|size| match size <= sizes[0] {
            true => "the start".into(),
            false => format!("{letter} = {}", roughly(size)),
        });
        let row = Row::default().name("Scales worst", &trend.region.short_name);
        let row = [0, sizes.len() - 1].into_iter().fold(row, |row, at| {
            row.figure(
                format!("{letter} = {}", sizes[at]),
                trend.times[at],
                seconds,
            )
        });
        row.word("growth", formula(&trend.curve, growth.axis))
            .word("dominates from", from.unwrap_or_default())
            .source(source_of(trend.region))
    });
    let mut legend = format!(
        "Own time on the slowest thread; {letter} is {meaning}. A region dominates when its fitted \
         time exceeds that of all others together."
    );
    if sizes.len() < ENOUGH_SIZES {
        legend += &format!(
            " {} sizes fit many curves; five tell them apart.",
            sizes.len()
        );
    }
    let section = Section::new("Growth").table(rows);
    match section.is_empty() {
        true => section,
        false => section.say(Tone::Faint, legend),
    }
}
