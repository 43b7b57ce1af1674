//! `rsinst report`.

use std::process::ExitCode;

use rsinst_analysis::Summary;
use rsinst_report::terminal::{self, Screen, View, ViewOptions};

use super::choice::{Choice, Focus, parse_share};
use super::output::print;
use super::page::Page;
use super::stretch::Stretch;

/// Say where a run's time went, and what to fix
#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    choice: Choice,

    #[command(flatten)]
    focus: Focus,

    #[command(flatten)]
    stretch: Stretch,

    /// Print all figures as JSON
    #[arg(long, conflicts_with_all = ["ViewFlags", "Narrowing"])]
    json: bool,

    #[command(flatten)]
    view: ViewFlags,

    #[command(flatten)]
    narrowing: Narrowing,

    #[command(flatten)]
    page: Page,

    #[command(flatten)]
    square: super::square::Flags,
}

#[derive(clap::Args)]
#[group(multiple = false)]
#[command(next_help_heading = "Views")]
struct ViewFlags {
    /// The call tree
    #[arg(long)]
    tree: bool,

    /// Every region, by its own time
    #[arg(long)]
    flat: bool,

    /// Regions with their callers
    #[arg(long)]
    callers: bool,

    /// The source lines at which samples found the program
    #[arg(long)]
    lines: bool,

    /// The hot loops, with their instructions and their source
    #[arg(long)]
    loops: bool,

    /// MPI calls by call site, with the sizes of their messages
    #[arg(long)]
    calls: bool,

    /// The run over time
    #[arg(long, conflicts_with = "Narrowing")]
    time: bool,

    /// A row for each rank or process
    #[arg(long)]
    ranks: bool,

    /// A row for each thread
    #[arg(long)]
    threads: bool,

    /// The hierarchy of metrics, and the efficiencies
    #[arg(long)]
    metrics: bool,

    /// The I/O on each file
    #[arg(long, conflicts_with = "Narrowing")]
    files: bool,

    /// The heap over time, at its peak, and its leaks
    #[arg(long, conflicts_with = "Narrowing")]
    heap: bool,

    /// The heap blocks that were overrun
    #[arg(long, conflicts_with = "Narrowing")]
    overruns: bool,

    /// Who kept other threads waiting for locks and conditions
    #[arg(long, conflicts_with = "Narrowing")]
    locks: bool,

    /// Of a trace: who waited for whom, the delays behind it, and the critical path
    #[arg(long)]
    waits: bool,
}

#[derive(clap::Args, Default, PartialEq)]
#[command(next_help_heading = "What a view shows (alone, these imply --tree)")]
struct Narrowing {
    /// Another metric than time, such as mpi, visits or bytes_sent
    #[arg(long, value_name = "NAME")]
    metric: Option<String>,

    /// Only this many levels of the tree, or of the metrics
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    depth: Option<u32>,

    /// Only rows with at least this share of the whole, such as 1%
    #[arg(long, value_name = "PERCENT", value_parser = parse_share)]
    min: Option<f64>,

    /// Only regions whose names contain this; with * or ?, that match it
    #[arg(long = "match", value_name = "PATTERN")]
    pattern: Option<String>,
}

impl Arguments {
    /// `None` for the overview.
    fn view(&self) -> Option<View> {
        let flags = [
            (self.view.tree, View::Tree),
            (self.view.flat, View::Flat),
            (self.view.callers, View::Callers),
            (self.view.lines, View::Lines),
            (self.view.loops, View::Loops),
            (self.view.calls, View::Calls),
            (self.view.time, View::Time),
            (self.view.ranks, View::Ranks),
            (self.view.threads, View::Threads),
            (self.view.metrics, View::Metrics),
            (self.view.waits, View::Waits),
            (self.view.files, View::Files),
            (self.view.heap, View::Heap),
            (self.view.overruns, View::Overruns),
            (self.view.locks, View::Locks),
            (self.narrowing != Narrowing::default(), View::Tree),
        ];
        flags
            .into_iter()
            .find_map(|(set, view)| set.then_some(view))
    }

    /// Says which of the options that were given mean nothing to a view.
    fn note_unused(&self, view: View) {
        let (narrowing, is_hierarchy) = (&self.narrowing, view == View::Metrics);
        let unused = [
            (
                "--depth",
                narrowing.depth.is_some() && view != View::Tree && !is_hierarchy,
            ),
            (
                "--metric",
                narrowing.metric.is_some()
                    && (is_hierarchy
                        || matches!(view, View::Waits | View::Lines | View::Loops | View::Calls)),
            ),
            ("--match", narrowing.pattern.is_some() && is_hierarchy),
        ];
        for (option, _) in unused.iter().filter(|option| option.1) {
            eprintln!("rsinst: {option} has no effect on this view");
        }
    }

    fn view_options(&self) -> ViewOptions {
        let narrowing = &self.narrowing;
        ViewOptions {
            metric: narrowing.metric.clone(),
            depth: narrowing.depth.map(|depth| depth as usize),
            least_share: narrowing.min.unwrap_or(0.0),
            pattern: narrowing.pattern.clone(),
        }
    }
}

pub fn run(arguments: Arguments) -> anyhow::Result<ExitCode> {
    if arguments.square.score {
        arguments.square.score(&arguments.choice)?;
        return Ok(ExitCode::SUCCESS);
    }
    arguments.page.check()?;
    let (page, mut traced) = (&arguments.page, None);
    let read = |run: rsinst_experiment::Run| match arguments.focus.name() {
        Some(_) => run.analysed(),
        None => page.read(run, &mut traced),
    };
    let profile = arguments.square.open(&arguments.choice, read)?;
    let profile = arguments.stretch.of(profile)?;
    let profile = arguments.focus.of(profile)?;
    let summary = Summary::with_idle_threads(&profile, !arguments.square.no_idle_threads);
    if arguments.page.is_wanted() {
        arguments.page.write(&summary, traced.as_ref())?;
        if !arguments.json && arguments.view().is_none() {
            return Ok(ExitCode::SUCCESS);
        }
    }
    if arguments.json {
        print(|out| rsinst_report::write_json(&summary, out))?;
        return Ok(ExitCode::SUCCESS);
    }
    let screen = Screen::of_stdout();
    let text = match arguments.view() {
        Some(view) => {
            arguments.note_unused(view);
            terminal::view(&summary, view, &arguments.view_options(), screen)?
        }
        None => terminal::overview(&summary, screen),
    };
    print(|out| out.write_all(text.as_bytes()))?;
    Ok(ExitCode::SUCCESS)
}
