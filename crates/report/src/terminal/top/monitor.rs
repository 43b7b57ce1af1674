//! What a running job does now: where its threads stand, and the hot regions of the last seconds.

use std::collections::{HashMap, VecDeque};

use rsinst_analysis::units::{percent, seconds};
use rsinst_analysis::{Summary, ratio, sum};
use rsinst_model::Region;

use crate::document::section::Row;
use crate::document::topics::run::Heading;
use crate::document::topics::{intervals, standings};
use crate::document::{Context, Section, labels};
use crate::terminal::printout::{PLAIN, Printout, STRONG, Screen};
use crate::terminal::{report, sections};

/// How many seconds of the job "now" covers, if the job has been watched for that long.
const WINDOW: f64 = 5.0;
const MOST_STANDINGS: usize = 12;
const MOST_STRIPS: usize = 4;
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
        let mut heading = Printout::new(screen);
        let context = Context::new(summary);
        let head = Heading::new(&context);
        report::heading(&mut heading, &head);
        if !profile.is_running() {
            heading.line(STRONG, "This run has ended; `rsinst report` says more.");
        }
        for cause in head.incomplete {
            heading.paragraph(PLAIN, "", &cause);
        }
        if let Some(all) = context.intervals() {
            sections::draw(
                &mut heading,
                &[intervals::strips(&context, all, MOST_STRIPS)],
            );
        }
        let mut standings = Printout::new(screen);
        for sentence in standings::sentences(profile, MOST_STANDINGS) {
            standings.paragraph(PLAIN, "  ", &sentence);
        }
        let start = Reading::default();
        let has_past = self.readings.len() > 1 && profile.is_running();
        let since = self.readings.front().filter(|_| has_past).unwrap_or(&start);
        let span = profile.wall_time() - since.age;
        let mut regions = Printout::new(screen);
        sections::draw(&mut regions, &[hot_regions(&context, since, span, most)]);
        Frame {
            heading: heading.finish(),
            standings: standings.finish(),
            period: match has_past {
                true => format!("In the last {}", seconds(span)),
                false => "Since the start".into(),
            },
            regions: regions.finish(),
        }
    }
}

fn hot_regions(context: &Context, since: &Reading, span: f64, most: usize) -> Section {
    let (profile, summary) = (context.profile, context.summary);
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
    let rows = recent.iter().take(most).map(|&(id, time, visits)| {
        let mark = labels::time_mark(context.region_fidelities[id.index()].own);
        let so_far = summary.regions[id.index()].exclusive;
        Row::default()
            .name("Hot regions", labels::name_in_list(context, id))
            .word("share", format!("{mark}{}", percent(ratio(time, all))))
            .count("visits/s", ratio(visits as f64, span).round() as u64)
            .word("so far", format!("{mark}{}", seconds(so_far)))
            .source(labels::source_in_list(context, id))
    });
    Section::new("")
        .table(rows)
        .or_say("No measured region ran.")
}
