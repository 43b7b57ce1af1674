//! The formats of `rsinst export` that hold a trace.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, bail, ensure};
use rsinst_formats::export::perfetto;
use rsinst_formats::otf2;
use rsinst_model::trace::Trace;
use rsinst_model::{Damage, Profile};
use rsinst_report::terminal::harmless;

use super::experiment::{Choice, with_progress};
use super::output::{spare_measurement, write_file};

/// The run with its trace, whose clocks agree.
fn open(choice: &Choice) -> anyhow::Result<(Profile, Box<dyn Trace>)> {
    let experiment = choice.experiment.as_deref();
    let (profile, trace) = with_progress(|progress| {
        rsinst_formats::open_with_trace(experiment, choice.run, progress)
    })?;
    let Some(trace) = trace else {
        // A report stands in for a trace that cannot be read, which is of no use here.
        if let Some(anchor) = experiment
            .and_then(otf2::anchor_of)
            .filter(|_| experiment.is_some_and(rsinst_formats::is_cube))
        {
            otf2::read(&anchor, choice.run, &|_, _| {})?;
        }
        bail!(
            "{} has no trace, and this format holds one. Run the program again with RSINST_TRACE=1 or \
             under `rsinst run -t` (with Score-P: SCOREP_ENABLE_TRACING=true), or choose a format for \
             profiles, such as cubex",
            harmless(&profile.run.experiment)
        );
    };
    let trace = rsinst_replay::clocks::align(&profile, trace);
    Ok((profile, trace))
}

/// Says what the trace lacks, and returns the profile with what reading the trace has met.
fn conclude(mut profile: Profile, trace: &dyn Trace, damage: Vec<Damage>) -> Profile {
    for note in &trace.definitions().notes {
        eprintln!("rsinst: {}", harmless(note));
    }
    for damage in damage {
        if !profile.run.damaged.contains(&damage) {
            profile.run.damaged.push(damage);
        }
    }
    profile
}

pub fn write_perfetto(choice: &Choice, path: &Path) -> anyhow::Result<Profile> {
    spare_measurement(path, "-o")?;
    let ((profile, trace), mut damage) = (open(choice)?, Vec::new());
    write_file(path, |out| {
        perfetto::write(&profile, &*trace, out).map(|met| damage = met)
    })?;
    Ok(conclude(profile, &*trace, damage))
}

/// `path` is a folder, or the anchor file in one.
pub fn write_otf2(choice: &Choice, path: &Path) -> anyhow::Result<Profile> {
    ensure!(
        path != Path::new("-"),
        "an OTF2 archive is several files. Give -o the name of a folder"
    );
    let anchor = match otf2::is_anchor_name(path) && !path.is_dir() {
        true => path.with_extension("otf2"),
        false => path.join(otf2::ANCHOR),
    };
    // The anchor comes last, so that an archive that has one is whole.
    let parts = [
        anchor.with_extension(""),
        anchor.with_extension("def"),
        anchor.clone(),
    ];
    if let Some(taken) = parts
        .iter()
        .rev()
        .find(|part| part.symlink_metadata().is_ok())
    {
        bail!(
            "{} exists, and the archive would replace it. Remove it, or choose another name with -o",
            taken.display()
        );
    }
    let (profile, trace) = open(choice)?;

    let folder = Path::new(".").join(anchor.parent().unwrap_or(Path::new("")));
    let is_new = !folder.exists();
    let written = write_archive(&profile, &*trace, &folder, &parts);
    if written.is_err() && is_new {
        _ = fs::remove_dir(&folder);
    }
    let damage = written.with_context(|| format!("cannot write {}", anchor.display()))?;
    Ok(conclude(profile, &*trace, damage))
}

fn write_archive(
    profile: &Profile,
    trace: &dyn Trace,
    folder: &Path,
    parts: &[PathBuf; 3],
) -> anyhow::Result<Vec<Damage>> {
    fs::create_dir_all(folder)?;
    // The library's own message would name the temporary folder.
    let staging =
        tempfile::tempdir_in(folder).map_err(|error| std::io::Error::from(error.kind()))?;
    let damage = otf2::write(profile, trace, staging.path())?;
    for (name, part) in ["traces", "traces.def", otf2::ANCHOR]
        .into_iter()
        .zip(parts)
    {
        fs::rename(staging.path().join(name), part)?;
    }
    Ok(damage)
}
