//! What `rsinst check` says.

use rsinst_analysis::sanity::{self, Extent, Fault, Offender};
use rsinst_analysis::units::seconds;
use rsinst_model::Profile;

use crate::words::{harmless, incompleteness, location_name};

#[derive(Default)]
pub struct Outcome {
    /// A line for each check, with its first offenders, and then the verdict.
    pub text: String,
    /// The checks that put figures in doubt.
    pub failures: usize,
    /// Those that found only poor names and places.
    pub warnings: usize,
}

impl Outcome {
    pub fn verdict(&self) -> String {
        format!("{} failed, {} with warnings", self.failures, self.warnings)
    }

    fn line(&mut self, lead: &str, text: &str) {
        self.text += &format!("{lead}{}\n", harmless(text));
    }

    fn add(&mut self, (claim, is_serious): (&str, bool), examples: &[String], offenders: usize) {
        let status = match (offenders, is_serious) {
            (0, _) => "ok",
            (_, true) => "FAILED",
            (_, false) => "warning",
        };
        self.failures += usize::from(status == "FAILED");
        self.warnings += usize::from(status == "warning");
        self.line(&format!("{status:<9}"), claim);
        let rest = (offenders > examples.len()).then(|| offenders - examples.len());
        let rest = rest.map(|more| format!("and {more} more"));
        for text in examples.iter().chain(&rest) {
            self.line(&" ".repeat(11), text);
        }
    }
}

pub fn examine(profile: &Profile, extent: Extent) -> Outcome {
    let warnings = Vec::from_iter(profile.run.warnings.iter().cloned());
    let of_run = [
        (("the run is complete", true), incompleteness(profile)),
        (("the measurement carries no warning", false), warnings),
    ];
    let (checks, mut outcome) = (sanity::check(profile, extent), Outcome::default());
    for (claim, causes) in &of_run {
        outcome.add(*claim, causes, causes.len());
    }
    for check in &checks {
        let examples = Vec::from_iter(check.examples.iter().map(|one| describe(profile, one)));
        outcome.add(claim(check.fault), &examples, check.offenders);
    }
    let (count, verdict) = (of_run.len() + checks.len(), outcome.verdict());
    let experiment = &profile.run.experiment;
    outcome.line("", &format!("{experiment}: {count} checks, {verdict}"));
    outcome
}

/// What holds without the fault, and whether the fault puts figures in doubt.
fn claim(fault: Fault) -> (&'static str, bool) {
    match fault {
        Fault::EmptyName => ("no region name is empty", false),
        Fault::UnknownName => ("no region is UNKNOWN", false),
        Fault::AnonymousName => ("no region is anonymous", false),
        Fault::TruncatedName => ("no region name is truncated", false),
        Fault::NoFile => ("regions of the program name their file", false),
        Fault::BadLines => ("line numbers are known and in order", false),
        Fault::Unfiltered => ("no region that the filter excludes was measured", true),
        Fault::NegativeInclusive => ("no inclusive value is negative", true),
        Fault::NegativeExclusive => ("no exclusive value is negative", true),
        Fault::Outlives => ("no thread has more time than its process lived", true),
        Fault::ExceedsWhole => ("the parts of each time fit into their whole", true),
    }
}

fn describe(profile: &Profile, offender: &Offender) -> String {
    match offender {
        Offender::Thread {
            location,
            time,
            lived,
        } => {
            let thread = location_name(profile, *location);
            format!("{thread} has {} of {}", seconds(*time), seconds(*lived))
        }
        Offender::Whole {
            metric,
            total,
            parts,
        } => {
            let [total, parts] = [*total, *parts].map(seconds);
            format!("{metric} is {total}, and its parts are {parts}")
        }
        Offender::Region(region) => match (region.file.as_str(), region.line, region.end_line) {
            ("", ..) => format!("\"{}\"", region.name),
            (file, 0, _) => format!("\"{}\" in {file}", region.name),
            (file, line, 0) => format!("\"{}\" at {file}:{line}", region.name),
            (file, line, end) => format!("\"{}\" at {file}:{line}-{end}", region.name),
        },
        Offender::Value {
            metric,
            value,
            region,
            process,
            thread,
        } => {
            let name = &region.name;
            format!("{metric} is {value} in \"{name}\", process {process}, thread {thread}")
        }
    }
}
