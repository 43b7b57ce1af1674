//! `rsinst demo`: the whole path, on a built-in example.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, anyhow, ensure};
use rsinst_analysis::Summary;
use rsinst_report::terminal::{self, Screen};

use super::example::{EXAMPLES, Trial, Variant, experiment_in};

/// Build, run and report a small heat solver with what this machine has
#[derive(clap::Args)]
pub struct Arguments {
    /// A new folder in which to keep the source, the program and the experiment
    #[arg(value_name = "DIR", value_hint = clap::ValueHint::DirPath)]
    folder: Option<PathBuf>,
}

pub fn run(arguments: Arguments) -> anyhow::Result<ExitCode> {
    let temporary;
    let folder = match &arguments.folder {
        Some(folder) => empty_folder(folder)?,
        None => {
            temporary =
                tempfile::tempdir().context("cannot make a temporary folder; set TMPDIR")?;
            temporary.path()
        }
    };
    run_best_variant(folder)?;

    let mut out = io::stdout();
    let profile = experiment_in(folder)?;
    let report = terminal::overview(&Summary::of(&profile), Screen::of_stdout());
    writeln!(out, "$ rsinst report\n{report}")?;
    if arguments.folder.is_none() {
        writeln!(
            out,
            "`rsinst demo DIR` keeps these files. For your own program, put `rsinst` before its compiler."
        )?;
    }
    Ok(ExitCode::SUCCESS)
}

fn empty_folder(folder: &Path) -> anyhow::Result<&Path> {
    let mut entries = fs::create_dir_all(folder)
        .and_then(|()| fs::read_dir(folder))
        .with_context(|| format!("cannot make {}", folder.display()))?;
    ensure!(
        entries.next().is_none(),
        "{} is not empty; name a new folder",
        folder.display()
    );
    Ok(folder)
}

fn run_best_variant(folder: &Path) -> anyhow::Result<()> {
    let variants = [Variant::Hybrid, Variant::OpenMp, Variant::Serial];
    let mut failure = None;
    for trial in variants
        .into_iter()
        .filter_map(|variant| EXAMPLES[0].trial(variant))
    {
        if let Some(error) = &failure {
            writeln!(
                io::stdout(),
                "That failed ({error:#}), so here is a simpler variant."
            )?;
        }
        match show(&trial, folder) {
            Ok(()) => return Ok(()),
            Err(error) => failure = Some(error),
        }
    }
    Err(failure.unwrap_or_else(|| anyhow!("the demo needs a C compiler: install gcc or clang")))
}

fn show(trial: &Trial, folder: &Path) -> anyhow::Result<()> {
    let mut out = io::stdout();
    writeln!(out, "$ rsinst {}", trial.build.join(" "))?;
    trial.compile(folder)?;
    writeln!(out, "$ OMP_NUM_THREADS=2 {}", trial.launch.join(" "))?;
    Ok(write!(out, "{}", trial.run(folder, &[])?)?)
}
