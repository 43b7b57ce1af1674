//! What a running job does now: where its threads stand, and the hot regions of the last seconds.

use std::collections::{HashMap, VecDeque};

use rsinst_analysis::units::{count, percent, seconds};
use rsinst_analysis::{Places, Summary, ratio, sum};
use rsinst_model::Region;

use super::page::{PLAIN, STRONG};
use super::table::{Column, table};
use super::{Page, Screen, labels, notes, standing};
use crate::words;

/// How many seconds of the job "now" covers, if the job has been watched for that long.
const WINDOW: f64 = 5.0;
const MOST_STANDINGS: usize = 12;
const MOST_REGIONS: usize = 50;
const REGIONS_IN_A_SNAPSHOT: usize = 15;

/// A region's name, file and line. Its id may change from one reading to the next.
type Key = (String, String, u32);

fn key(region: &Region) -> Key {
    (region.name.clone(), region.file.clone(), region.line)
}

/// The exclusive time and the visits of each region, at one age of the job.
#[derive(Default)]
struct Reading {
    age: f64,
    regions: HashMap<Key, (f64, u64)>,
}

/// Remembers earlier readings of a run, so as to tell what happened since.
#[derive(Default)]
pub struct Monitor {
    /// The oldest first, and none older than the window needs.
    readings: VecDeque<Reading>,
}

/// What there is to show at one moment, in three parts.
pub struct Frame {
    pub heading: String,
    pub standings: String,
    /// The time that `regions` covers.
    pub period: String,
    pub regions: String,
}

impl Monitor {
    /// Notes a new reading of the run.
    pub fn observe(&mut self, summary: &Summary) {
        let age = summary.profile.wall_time();
        // On a network file system, the files change only with each snapshot.
        if self.readings.back().is_some_and(|last| last.age >= age) {
            return;
        }
        let mut regions = HashMap::<Key, (f64, u64)>::new();
        for (id, totals) in summary.used_regions() {
            let (time, visits) = regions.entry(key(summary.profile.region(id))).or_default();
            (*time, *visits) = (
                *time + totals.exclusive,
                visits.saturating_add(totals.visits),
            );
        }
        self.readings.push_back(Reading { age, regions });
        while self
            .readings
            .get(1)
            .is_some_and(|next| age - next.age >= WINDOW)
        {
            self.readings.pop_front();
        }
    }

    /// The view as plain text, for the reading that was last observed.
    pub fn snapshot(&self, summary: &Summary, screen: Screen) -> String {
        let frame = self.frame(summary, screen, REGIONS_IN_A_SNAPSHOT);
        let parts = [
            frame.heading,
            frame.standings,
            frame.period + "\n" + &frame.regions,
        ];
        let parts: Vec<_> = parts.into_iter().filter(|part| !part.is_empty()).collect();
        parts.join("\n")
    }

    pub(super) fn live_frame(&self, summary: &Summary, width: usize) -> Frame {
        self.frame(
            summary,
            Screen {
                width,
                colour: false,
            },
            MOST_REGIONS,
        )
    }

    fn frame(&self, summary: &Summary, screen: Screen, most: usize) -> Frame {
        let profile = summary.profile;
        let mut heading = Page::new(screen);
        notes::heading(&mut heading, summary);
        if !profile.is_running() {
            heading.line(STRONG, "This run has ended; `rsinst report` says more.");
        }
        for cause in words::incompleteness(profile) {
            heading.paragraph(PLAIN, "", &cause);
        }
        let mut standings = Page::new(screen);
        for sentence in standing::sentences(profile, MOST_STANDINGS) {
            standings.paragraph(PLAIN, "  ", &sentence);
        }
        let start = Reading::default();
        let has_past = self.readings.len() > 1 && profile.is_running();
        let since = self.readings.front().filter(|_| has_past).unwrap_or(&start);
        let span = profile.wall_time() - since.age;
        Frame {
            heading: heading.finish(),
            standings: standings.finish(),
            period: match has_past {
                true => format!("In the last {}", seconds(span)),
                false => "Since the start".into(),
            },
            regions: hot_regions(summary, since, span, most, screen),
        }
    }
}

fn hot_regions(
    summary: &Summary,
    since: &Reading,
    span: f64,
    most: usize,
    screen: Screen,
) -> String {
    let profile = summary.profile;
    let recent = summary.used_regions().map(|(id, totals)| {
        let earlier = since.regions.get(&key(profile.region(id)));
        let (time, visits) = earlier.copied().unwrap_or_default();
        (
            id,
            (totals.exclusive - time).max(0.0),
            totals.visits.saturating_sub(visits),
        )
    });
    let mut recent: Vec<_> = recent.collect();
    let all = sum(recent.iter().map(|region| region.1));
    // A region that has only stood open changes by rounding.
    recent.retain(|&(_, time, visits)| visits > 0 || time > 1e-4 * all);
    recent.sort_by(|a, b| b.1.total_cmp(&a.1));
    let places = Places::of(summary);
    let rows = recent.iter().take(most).map(|&(id, time, visits)| {
        let (mark, whole) = (
            labels::time_mark(profile.region(id).fidelity),
            &summary.regions[id.index()],
        );
        vec![
            labels::name_in_list(profile, &places, id),
            format!("{mark}{}", percent(ratio(time, all))),
            count(ratio(visits as f64, span).round() as u64),
            format!("{mark}{}", seconds(whole.exclusive)),
            labels::source_in_list(profile, &places, id),
        ]
    });
    let columns = [
        Column::Name("Hot regions"),
        Column::Number("share"),
        Column::Number("visits/s"),
        Column::Number("so far"),
        Column::Source("source"),
    ];
    let mut page = Page::new(screen);
    match recent.is_empty() {
        true => page.line(PLAIN, "No measured region ran."),
        false => table(&mut page, &columns, &rows.collect::<Vec<_>>()),
    }
    page.finish()
}
