//! `rsinst export`.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, bail};
use rsinst_formats::{cube, export};
use rsinst_model::{Fidelity, Profile};
use rsinst_report::terminal::harmless;
use rsinst_report::words;

use super::experiment::Choice;
use super::export_trace::{write_otf2, write_perfetto};
use super::output::{spare_measurement, write_file};

/// Write a run in another tool's format
#[derive(clap::Args)]
pub struct Arguments {
    #[arg(long, value_enum, ignore_case = true)]
    format: Format,

    /// The file to write, or - for standard output; for tau and otf2, a folder
    #[arg(short, long, value_name = "PATH")]
    output: PathBuf,

    #[command(flatten)]
    choice: Choice,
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
    /// The trace, for Vampir and Scalasca
    Otf2,
    /// The trace, for ui.perfetto.dev
    Perfetto,
}

type Writer = fn(&Profile, &mut dyn Write) -> io::Result<()>;

pub fn run(arguments: Arguments) -> anyhow::Result<ExitCode> {
    let path = &arguments.output;
    let write: Writer = match arguments.format {
        Format::Cubex => |profile, out| cube::write(profile, &profile.series(), out),
        Format::Pprof => export::pprof::write,
        Format::Folded => export::folded::write,
        Format::Csv => export::csv::write,
        Format::Tau => {
            let profile = arguments.choice.open()?;
            write_tau(&profile, path)?;
            return Ok(note_caveats(&profile));
        }
        Format::Otf2 => return Ok(note_caveats(&write_otf2(&arguments.choice, path)?)),
        Format::Perfetto => return Ok(note_caveats(&write_perfetto(&arguments.choice, path)?)),
    };
    let profile = arguments.choice.open_analysed()?;
    if is_measurement(path, &profile) {
        bail!(
            "{} is the measurement itself. Choose another name with -o",
            path.display()
        );
    }
    if arguments.format != Format::Cubex {
        spare_measurement(path, "-o")?;
    }
    write_file(path, |out| write(&profile, out))?;
    Ok(note_caveats(&profile))
}

/// Whether `path` is the report that was read, or a file that a run left. A `profile.cubex`
/// elsewhere may be an earlier export, unless Score-P's settings lie beside it.
fn is_measurement(path: &Path, profile: &Profile) -> bool {
    let (Ok(path), Ok(source)) = (
        fs::canonicalize(path),
        fs::canonicalize(&profile.run.experiment),
    ) else {
        return false;
    };
    let experiment = if source.is_file() {
        source.parent()
    } else {
        Some(&*source)
    };
    let is_raw = ["profile.cubex", "scout.cubex"]
        .iter()
        .any(|name| path.ends_with(name));
    let is_of_run = experiment.is_some_and(|folder| path.starts_with(folder))
        || path.with_file_name("scorep.cfg").is_file();
    path == source || is_raw && is_of_run || path.extension() == Some("profile".as_ref())
}

fn write_tau(profile: &Profile, folder: &Path) -> anyhow::Result<()> {
    let context = || format!("cannot write to the folder {}", folder.display());
    fs::create_dir_all(folder).with_context(context)?;
    let mut entries = fs::read_dir(folder).with_context(context)?.flatten();
    let is_profile = |name: &str| {
        let numbers = name.strip_prefix("profile.");
        numbers.is_some_and(|numbers| numbers.starts_with(|c: char| c.is_ascii_digit()))
    };
    if entries.any(|entry| is_profile(&entry.file_name().to_string_lossy())) {
        bail!(
            "{} already holds TAU profiles, which would mix with these. Remove them, or choose \
             another folder with -o",
            folder.display()
        );
    }
    export::tau::write(profile, folder).with_context(context)
}

/// Says what not every format can say itself.
fn note_caveats(profile: &Profile) -> ExitCode {
    for cause in words::incompleteness(profile) {
        eprintln!("rsinst: the run is incomplete: {}", harmless(&cause));
    }
    if profile
        .regions
        .iter()
        .any(|region| region.fidelity == Fidelity::Stopped)
    {
        eprintln!(
            "rsinst: some regions were stopped during the run; their figures are lower bounds"
        );
    }
    let left_out = profile.metrics.iter().filter(|metric| metric.not_computed);
    let names: Vec<_> = left_out.map(|metric| harmless(&metric.name)).collect();
    if !names.is_empty() {
        eprintln!(
            "rsinst: not computed, and so left out: {}",
            names.join(", ")
        );
    }
    ExitCode::SUCCESS
}
