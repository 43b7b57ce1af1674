//! How the values of the grid divide among the intervals, so that the page can show a stretch alone.

use std::collections::BTreeMap;

use rsinst_analysis::intervals::{Course, Figures, Intervals};
use rsinst_analysis::{Summary, ratio, sum};
use rsinst_model::{Formula, StandardMetric};
use serde::Serialize;

use super::numbering::Numbering;

/// Beyond these, neighbouring blocks share their courses. A track takes about 400 bytes.
const MOST_GROUPS: usize = 256;
const MOST_TRACKS: usize = 2_500;
/// Weights are whole numbers that add up to about this.
const WHOLE: f64 = 100_000.0;

/// An entry for each interval; empty if all would be 0.
type Weights = Vec<u32>;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Courses<'a> {
    blocks_per_group: usize,
    groups: Vec<Group>,
    /// The metrics that divide as a path's visits do. Other sums divide as its time does.
    by_visits: Vec<&'a str>,
    /// Those that cannot be divided.
    undivided: Vec<&'a str>,
}

#[derive(Serialize)]
struct Group {
    /// Time and visits, by call path.
    tracks: BTreeMap<u32, [Weights; 2]>,
    /// Of the other call paths, and of what has none.
    rest: Weights,
    life: Weights,
    /// The metrics whose sums were recorded over time.
    sums: BTreeMap<&'static str, Weights>,
    resident: Vec<u64>,
}

fn weights(amounts: &[f64]) -> Weights {
    let all = sum(amounts.iter().copied());
    let parts = amounts.iter().filter(|_| all > 0.0);
    parts
        .map(|&it| (ratio(it, all) * WHOLE).round() as u32)
        .collect()
}

impl<'a> Courses<'a> {
    pub fn new(
        summary: &'a Summary,
        intervals: &Intervals,
        numbering: &Numbering,
        processes_per_block: usize,
    ) -> Self {
        let processes = &summary.profile.processes;
        let blocks = processes.len().div_ceil(processes_per_block);
        let mut blocks_per_group = blocks.div_ceil(MOST_GROUPS);
        let members = processes.chunks(blocks_per_group * processes_per_block);
        let mut courses = Vec::from_iter(
            members.map(|all| Course::sum(all.iter().map(|it| intervals.course(summary, it)))),
        );
        let tracks = |all: &[Course]| all.iter().map(|it| it.tracks.len()).sum::<usize>();
        while courses.len() > 1 && tracks(&courses) > MOST_TRACKS {
            let pairs = courses.chunks(2);
            courses = pairs
                .map(|pair| Course::sum(pair.iter().cloned()))
                .collect();
            blocks_per_group *= 2;
        }
        let lives = (intervals.processes).chunks(blocks_per_group * processes_per_block);
        let groups = courses.iter().zip(lives);
        let named = |is_wanted: fn(&str, Option<Formula>) -> bool| {
            let metrics = summary.metrics.iter().filter(|it| {
                let formula = StandardMetric::named(&it.name).map(StandardMetric::formula);
                it.value.is_some_and(|total| total != 0.0) && is_wanted(&it.unit, formula)
            });
            Vec::from_iter(metrics.map(|it| it.name.as_str()))
        };
        Self {
            blocks_per_group,
            groups: Vec::from_iter(groups.map(|(course, lives)| group(course, lives, numbering))),
            by_visits: named(|unit, formula| {
                unit == "bytes" || matches!(formula, Some(Formula::Visits(_)))
            }),
            undivided: named(|_, formula| {
                use Formula::{AboveMean, BelowMean, OffMean};
                matches!(formula, Some(AboveMean | BelowMean | OffMean))
            }),
        }
    }
}

fn group(course: &Course, lives: &[Vec<Figures>], numbering: &Numbering) -> Group {
    let mut all = vec![Figures::default(); lives[0].len()];
    for life in lives {
        (all.iter_mut().zip(life)).for_each(|(all, own)| all.absorb(own));
    }
    let of = |figure: fn(&Figures) -> f64| weights(&Vec::from_iter(all.iter().map(figure)));
    let sums = [
        (StandardMetric::BytesSent, of(|it| it.bytes_sent)),
        (StandardMetric::BytesReceived, of(|it| it.bytes_received)),
        (StandardMetric::PageFaults, of(|it| it.page_faults)),
    ];
    let sums = sums.into_iter().filter(|it| !it.1.is_empty());
    let tracks = course.tracks.iter().map(|(&path, track)| {
        let parts = [&track.time, &track.visits].map(|amounts| weights(amounts));
        (numbering.path(Some(path)), parts)
    });
    Group {
        tracks: tracks.filter(|it| it.0 > 0).collect(),
        rest: weights(&course.rest),
        life: weights(&course.life),
        sums: sums.map(|(metric, parts)| (metric.name(), parts)).collect(),
        resident: all.iter().map(|it| it.resident as u64).collect(),
    }
}
