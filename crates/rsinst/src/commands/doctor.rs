//! `rsinst doctor`: says what works here, by trying it.

use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::ensure;
use rsinst_analysis::Summary;
use rsinst_model::Profile;

use super::example::{EXAMPLES, Example, Trial, Variant, experiment_in};
use super::features;

/// Try each language with OpenMP and MPI, list the adapters, and say what to install for the rest
#[derive(clap::Args)]
pub struct Arguments {}

/// A variant, with a region and its visits in a run of one step.
const CHECKS: [(Variant, &str, &str, u64); 3] = [
    (Variant::Serial, "", "relax", 1),
    (Variant::OpenMp, " with OpenMP", "omp parallel", 4),
    (Variant::Hybrid, " with MPI and OpenMP", "MPI_Sendrecv", 4),
];

/// Fails only if nothing works, because few machines need every language.
pub fn run(_: Arguments) -> anyhow::Result<ExitCode> {
    let mut out = io::stdout();
    let mut clock = None;
    for example in &EXAMPLES {
        for (variant, title, region, visits) in CHECKS {
            let (verdict, detail) = match example.trial(variant) {
                None => ("missing", what_to_install(example, variant)),
                Some(trial) => match measure(&trial, region, visits) {
                    Ok(profile) => {
                        clock = Some(profile.run.clock);
                        ("works", trial.compiler.to_owned())
                    }
                    Err(error) => (
                        "FAILS",
                        format!(
                            "{}: {error:#}{}",
                            trial.compiler,
                            hint(example, &trial, variant)
                        ),
                    ),
                },
            };
            let title = format!("{}{title}", example.language);
            writeln!(out, "{verdict:8} {title:28} {detail}")?;
        }
    }
    if let Some(clock) = &clock {
        writeln!(out, "{:8} {:28} {clock}", "works", "Clock")?;
    }
    features::describe(&mut out)?;
    Ok(clock.map_or(ExitCode::FAILURE, |_| ExitCode::SUCCESS))
}

fn what_to_install(example: &Example, variant: Variant) -> String {
    match variant {
        Variant::Hybrid => {
            "load your site's MPI module, or: apt install openmpi-bin libopenmpi-dev".into()
        }
        _ => format!(
            "load a compiler module, or: apt install {}",
            example.package
        ),
    }
}

/// The usual causes of a failure.
fn hint(example: &'static Example, trial: &Trial, variant: Variant) -> String {
    match variant {
        Variant::Hybrid if example.trial(Variant::Serial).is_none() => {
            format!(" (apt install {})", example.package)
        }
        Variant::OpenMp if trial.compiler.contains("lang") => " (apt install libomp-dev)".into(),
        _ => String::new(),
    }
}

fn measure(trial: &Trial, short_name: &str, expected: u64) -> anyhow::Result<Profile> {
    let folder = tempfile::tempdir()?;
    trial.compile(folder.path())?;
    trial.run(folder.path(), &["1"])?;
    let profile = experiment_in(folder.path())?;
    let regions = profile.regions.iter().zip(Summary::of(&profile).regions);
    let named = regions.filter(|(region, _)| region.short_name == short_name);
    let visits: u64 = named.map(|(_, totals)| totals.visits).sum();
    ensure!(
        visits == expected,
        "{short_name} has {visits} visits instead of {expected}"
    );
    Ok(profile)
}
