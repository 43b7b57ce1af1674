//! `rsinst score`.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, anyhow, bail};
use rsinst_analysis::score::{Criteria, Score};
use rsinst_filter::{Filter, Subject};
use rsinst_model::Profile;
use rsinst_report::score::{Layout, Order, write_filter, write_table};

use super::choice::Choice;
use super::output::{print, write_file};

/// Estimate the size of a trace, and try or write a filter
#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    options: Options,

    #[command(flatten)]
    choice: Choice,
}

/// The options of `scorep-score`.
#[derive(clap::Args)]
pub struct Options {
    /// List every region
    #[arg(short, long)]
    pub regions: bool,

    /// Show what this filter would save
    #[arg(short, long, value_name = "FILE")]
    filter: Option<PathBuf>,

    /// Allow for this many hardware counters in the trace
    #[arg(short, long, value_name = "N")]
    counters: Option<u32>,

    /// Show the linker's names
    #[arg(short, long)]
    mangled: bool,

    /// The order of the rows
    #[arg(short, long, value_name = "ORDER", value_parser = ORDERS.map(|order| order.0))]
    sort: Option<String>,

    /// Write initial_scorep.filter, for short and frequent regions
    ///
    /// CRITERIA are KEY=VALUE, separated by commas: type (usr, com or both; usr), bufferpercent (1),
    /// timepervisit (1 us), visits (0) and bufferabsolute (0 MiB). `-g all` writes every region that
    /// can be filtered to max_scorep.filter.
    #[arg(short, long, value_name = "CRITERIA", num_args = 0..=1, default_missing_value = "")]
    generate: Option<String>,
}

const ORDERS: [(&str, Order); 5] = [
    ("maxbuffer", Order::MaxBuffer),
    ("totaltime", Order::TotalTime),
    ("timepervisit", Order::TimePerVisit),
    ("visits", Order::Visits),
    ("name", Order::Name),
];

pub fn run(mut arguments: Arguments) -> anyhow::Result<ExitCode> {
    // In `-g profile.cubex`, the word after -g is the experiment.
    if let Some(word) = &mut arguments.options.generate
        && arguments.choice.experiment.is_none()
        && !matches!(word.as_str(), "" | "all")
        && (!word.contains('=') || Path::new(word).exists())
    {
        arguments.choice.experiment = Some(std::mem::take(word).into());
    }
    let scorer = Scorer::new(arguments.options)?;
    let table = scorer.score(&arguments.choice.run()?.profile()?)?;
    print(|out| out.write_all(&table))?;
    Ok(ExitCode::SUCCESS)
}

/// Options that have been checked, so that a mistake shows before a long load.
pub struct Scorer {
    options: Options,
    filter: Filter,
    /// `None` takes every region that can be filtered.
    criteria: Option<Criteria>,
}

impl Scorer {
    pub fn new(options: Options) -> anyhow::Result<Self> {
        let filter = options.filter.as_deref().map(Filter::read).transpose()?;
        let criteria = options.generate.as_deref().filter(|&text| text != "all");
        Ok(Self {
            filter: filter.unwrap_or_default(),
            criteria: criteria.map(parse_criteria).transpose()?,
            options,
        })
    }

    /// Returns the table, and writes a filter if one is wanted.
    pub fn score(&self, profile: &Profile) -> anyhow::Result<Vec<u8>> {
        let mut cells = profile.locations().flat_map(|location| &location.cells);
        if !cells.any(|cell| cell.visits > 0) {
            let experiment = &profile.run.experiment;
            bail!(
                "{experiment} records no visits, so it cannot be scored. Name a measured profile"
            );
        }
        let options = &self.options;
        let counters = options.counters.unwrap_or(0);
        let score = Score::of(profile, counters, &|region| {
            self.filter.excludes(Subject::in_scorep(region))
        });
        let order = ORDERS
            .iter()
            .find(|order| Some(order.0) == options.sort.as_deref());
        let layout = Layout {
            regions: options.regions,
            mangled: options.mangled,
            has_filter: options.filter.is_some(),
            order: order.map(|order| order.1).unwrap_or_default(),
        };
        let mut table = Vec::new();
        write_table(profile, &score, layout, &mut table)?;
        if options.generate.is_some() {
            self.generate(profile, &score)?;
        }
        Ok(table)
    }

    /// The name that `square` gives the table, which tells the options.
    pub fn file_name(&self) -> String {
        let options = &self.options;
        let filter = options.filter.as_deref().and_then(Path::file_name);
        let suffixes = [
            filter.map(|name| format!("_{}", name.display())),
            options.counters.map(|count| format!("_ctr{count}")),
            options
                .sort
                .as_ref()
                .map(|order| format!("_sortedby_{order}")),
            options.mangled.then(|| "_mangled".into()),
        ];
        format!(
            "scorep.score{}",
            String::from_iter(suffixes.into_iter().flatten())
        )
    }

    fn generate(&self, profile: &Profile, score: &Score) -> anyhow::Result<()> {
        let (name, mut chosen): (_, Vec<_>) = match &self.criteria {
            Some(criteria) => (
                "initial_scorep.filter",
                score.worth_filtering(criteria).collect(),
            ),
            None => (
                "max_scorep.filter",
                score.regions.iter().filter(|r| r.can_be_filtered).collect(),
            ),
        };
        chosen.sort_by_key(|region| std::cmp::Reverse(region.load.max_buffer));
        let regions = Vec::from_iter(
            chosen
                .into_iter()
                .map(|score| (profile.region(score.id), score)),
        );
        set_aside(name).with_context(|| format!("cannot rename the existing {name}"))?;
        write_file(Path::new(name), |out: &mut dyn Write| {
            write_filter(&regions, out)
        })?;
        let count = rsinst_analysis::units::counted(regions.len() as u64, "region");
        eprintln!(
            "rsinst: wrote {name}, which excludes {count}; `rsinst score -f {name}` shows its effect"
        );
        Ok(())
    }
}

/// Keeps an existing file, which its owner may have edited, under a numbered name.
fn set_aside(name: &str) -> io::Result<()> {
    let mut names = (1_u32..).map(|number| format!("{name}.{number}"));
    if Path::new(name).exists()
        && let Some(free) = names.find(|name| !Path::new(name).exists())
    {
        fs::rename(name, &free)?;
        eprintln!("rsinst: the earlier {name} is now {free}");
    }
    Ok(())
}

fn parse_criteria(text: &str) -> anyhow::Result<Criteria> {
    let mut criteria = Criteria::default();
    for item in text
        .split(',')
        .map(str::trim)
        .filter(|item| !item.is_empty())
    {
        let lowered = item.to_lowercase();
        let (key, value) = lowered.split_once('=').unwrap_or((&lowered, ""));
        let number = || {
            let number = value.trim().parse().ok().filter(|&n: &f64| n >= 0.0);
            number.ok_or_else(|| anyhow!("-g {item}: expected a number that is not negative"))
        };
        match (key.trim(), value.trim()) {
            ("type", "usr") => criteria.groups = &["USR"],
            ("type", "com") => criteria.groups = &["COM"],
            ("type", "both") => criteria.groups = &["USR", "COM"],
            ("bufferpercent", _) => criteria.buffer_percent = number()?,
            ("bufferabsolute", _) => criteria.buffer_mebibytes = number()?,
            ("timepervisit", _) => criteria.microseconds_per_visit = number()?,
            ("visits", _) => criteria.visits = number()? as u64,
            _ => bail!(
                "-g {item}: expected type=usr|com|both, or a number for bufferpercent, \
                 bufferabsolute, timepervisit or visits"
            ),
        }
    }
    Ok(criteria)
}
