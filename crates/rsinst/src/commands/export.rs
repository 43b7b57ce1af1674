//! `rsinst export`.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, bail};
use rsinst_experiment::export::{write_otf2, write_perfetto, write_tau};
use rsinst_experiment::files::{is_measurement, spare_measurement};
use rsinst_formats::{cube, export};
use rsinst_model::Profile;
use rsinst_report::words;

use super::choice::{Choice, Focus};
use super::output::{say, write_file};

/// Write a run in another tool's format
#[derive(clap::Args)]
pub struct Arguments {
    /// By default that of the ending: .cubex, .pb.gz, .pprof, .folded, .csv, .otf2 or .pftrace
    #[arg(long, value_enum, ignore_case = true)]
    format: Option<Format>,

    /// The file to write, or - for standard output; for tau and otf2, a folder
    #[arg(short, long, value_name = "PATH")]
    output: PathBuf,

    #[command(flatten)]
    choice: Choice,

    #[command(flatten)]
    focus: Focus,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Format {
    /// CUBE4, for the Cube viewer, Scalasca, Extra-P and pycubexr
    Cubex,
    /// For pprof and its viewers
    Pprof,
    /// Folded stacks, for flame graphs
    Folded,
    /// TAU profiles, for ParaProf
    Tau,
    /// A row for each call path of each thread
    Csv,
    /// The call tree as JSON, for Hatchet's GraphFrame.from_literal
    Hatchet,
    /// The trace, for Vampir and Scalasca
    Otf2,
    /// The trace, for ui.perfetto.dev
    Perfetto,
}

/// The endings that only one format has.
const ENDINGS: [(&str, Format); 7] = [
    (".cubex", Format::Cubex),
    (".pb.gz", Format::Pprof),
    (".pprof", Format::Pprof),
    (".folded", Format::Folded),
    (".csv", Format::Csv),
    (".otf2", Format::Otf2),
    (".pftrace", Format::Perfetto),
];

impl Format {
    fn of_ending(path: &Path) -> anyhow::Result<Self> {
        let name = path.to_string_lossy().to_lowercase();
        let row = ENDINGS.iter().find(|(ending, _)| name.ends_with(ending));
        row.map(|row| row.1).with_context(|| {
            format!(
                "the name {} does not tell the format. Add --format, as in --format csv",
                path.display()
            )
        })
    }
}

type Writer = fn(&Profile, &mut dyn Write) -> io::Result<()>;

pub fn run(arguments: Arguments) -> anyhow::Result<ExitCode> {
    let (path, run) = (&arguments.output, arguments.choice.run()?);
    let focus = &arguments.focus;
    let format = arguments
        .format
        .map_or_else(|| Format::of_ending(path), Ok)?;
    let write: Writer = match format {
        Format::Cubex => |profile, out| cube::write(profile, &profile.series(), out),
        Format::Pprof => export::pprof::write,
        Format::Folded => export::folded::write,
        Format::Csv => export::csv::write,
        Format::Hatchet => export::hatchet::write,
        Format::Tau => {
            let profile = focus.of(run.profile()?)?;
            write_tau(&profile, path)?;
            return Ok(note_caveats(&profile));
        }
        Format::Otf2 => return Ok(note_caveats(&write_otf2(run, focus.name(), path)?)),
        Format::Perfetto => {
            spare_measurement(path, "-o")?;
            let profile = write_perfetto(run, focus.name(), |write| write_file(path, write))?;
            return Ok(note_caveats(&profile));
        }
    };
    let profile = focus.of(run.analysed()?)?;
    if is_measurement(path, &profile) {
        bail!(
            "{} is the measurement itself. Choose another name with -o",
            path.display()
        );
    }
    if format != Format::Cubex {
        spare_measurement(path, "-o")?;
    }
    write_file(path, |out| write(&profile, out))?;
    Ok(note_caveats(&profile))
}

/// Says what not every format can say itself.
fn note_caveats(profile: &Profile) -> ExitCode {
    for cause in words::incompleteness(profile) {
        say(&format!("the run is incomplete: {cause}"));
    }
    if profile.has_stopped_regions() {
        say(
            "the probes of some short, frequent functions were stopped, so their figures \
             are lower bounds; RSINST_ADAPT=count prevents that",
        );
    }
    let left_out = profile.metrics.iter().filter(|metric| metric.not_computed);
    let names: Vec<_> = left_out.map(|metric| &*metric.name).collect();
    if !names.is_empty() {
        say(&format!(
            "these metrics are left out, since rsinst does not compute their formulas: {}",
            names.join(", ")
        ));
    }
    ExitCode::SUCCESS
}
