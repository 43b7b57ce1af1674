//! The exports that hold a trace or fill a folder.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, bail, ensure};
use rsinst_formats::export::{perfetto, tau};
use rsinst_formats::otf2;
use rsinst_model::trace::{FocusedTrace, Trace};
use rsinst_model::{Damage, Profile};
use rsinst_replay::clocks;

use crate::focus;
use crate::run::Run;

/// The run with its trace, as other tools need it.
fn open_trace(run: Run, focus: Option<&str>) -> anyhow::Result<(Profile, Box<dyn Trace>)> {
    let (experiment, (mut profile, trace)) = (run.experiment, run.traced()?);
    let Some(trace) = trace else {
        // A report stands in for a trace that cannot be read, which is of no use here.
        if let Some(anchor) = experiment
            .and_then(otf2::anchor_of)
            .filter(|_| experiment.is_some_and(rsinst_formats::is_cube))
        {
            otf2::read(&anchor, run.number, &|_, _| {})?;
        }
        bail!(
            "{} has no trace, and this format needs one. Run the program again with RSINST_TRACE=1 or \
             under `rsinst run -t` (with Score-P: SCOREP_ENABLE_TRACING=true), or choose a format for \
             profiles, such as cubex",
            profile.run.experiment
        );
    };
    let mut trace = clocks::align_causally(&profile, trace)?;
    if let Some(name) = focus {
        let (whole, paths) = (trace, focus::apply(&mut profile, name)?);
        trace = Box::new(FocusedTrace { whole, paths });
    }
    Ok((profile, trace))
}

/// Says what the trace lacks, and returns the profile with what reading the trace has met.
fn conclude(run: Run, mut profile: Profile, trace: &dyn Trace, damage: Vec<Damage>) -> Profile {
    (trace.definitions().notes.iter()).for_each(|note| run.listener.say(note));
    for damage in damage {
        if !profile.run.damaged.contains(&damage) {
            profile.run.damaged.push(damage);
        }
    }
    profile
}

/// `deliver` is given what writes the bytes.
pub fn write_perfetto(
    run: Run,
    focus: Option<&str>,
    deliver: impl FnOnce(&mut dyn FnMut(&mut dyn Write) -> io::Result<()>) -> anyhow::Result<()>,
) -> anyhow::Result<Profile> {
    let ((profile, trace), mut damage) = (open_trace(run, focus)?, Vec::new());
    deliver(&mut |out| perfetto::write(&profile, &*trace, out).map(|met| damage = met))?;
    Ok(conclude(run, profile, &*trace, damage))
}

/// `path` is a folder, or the anchor file in one.
pub fn write_otf2(run: Run, focus: Option<&str>, path: &Path) -> anyhow::Result<Profile> {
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
    let (profile, trace) = open_trace(run, focus)?;

    let folder = Path::new(".").join(anchor.parent().unwrap_or(Path::new("")));
    let is_new = !folder.exists();
    let written = write_archive(&profile, &*trace, &folder, &parts);
    if written.is_err() && is_new {
        _ = fs::remove_dir(&folder);
    }
    let damage = written.with_context(|| format!("cannot write {}", anchor.display()))?;
    Ok(conclude(run, profile, &*trace, damage))
}

fn write_archive(
    profile: &Profile,
    trace: &dyn Trace,
    folder: &Path,
    parts: &[PathBuf; 3],
) -> anyhow::Result<Vec<Damage>> {
    fs::create_dir_all(folder)?;
    // The library's own message would name the temporary folder.
    let staging = tempfile::tempdir_in(folder).map_err(|error| io::Error::from(error.kind()))?;
    let damage = otf2::write(profile, trace, staging.path())?;
    for (name, part) in ["traces", "traces.def", otf2::ANCHOR]
        .into_iter()
        .zip(parts)
    {
        fs::rename(staging.path().join(name), part)?;
    }
    Ok(damage)
}

pub fn write_tau(profile: &Profile, folder: &Path) -> anyhow::Result<()> {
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
    tau::write(profile, folder).with_context(context)
}
