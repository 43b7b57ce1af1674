//! Reads an archive: one pass over all events makes the profile, and the trace reads them again.

mod catalog;
mod decode;
mod files;
mod layout;
mod paths;
mod stream;
mod summary;
mod teams;

use std::path::Path;

use foldhash::HashMap;
use rayon::prelude::*;
use rsinst_model::Profile;
use rsinst_model::trace::{Definitions, Trace};

use self::catalog::Catalog;
use self::files::Files;
use self::layout::Layout;
use self::stream::Archive;
use self::summary::{Collector, Summariser};
use super::extras::{self, Extras};
use super::ffi::definitions::{GlobalDefinitions, PropertyOwner};
use crate::ReadError;

/// Dates outside the years 2001 to 2100, in nanoseconds, are a version 2 library's, or undefined.
const DATES: std::ops::Range<u64> = 1_000_000_000_000_000_000..4_102_444_800_000_000_000;
/// The bound on the ranks that all communicators list, since many may share one stored group.
const MOST_MEMBERS: usize = 1 << 28;

/// Reads the archive of an anchor file. `progress` hears how many bytes of how many are done.
pub fn read(
    anchor: &Path,
    run: Option<usize>,
    progress: &dyn Fn(u64, u64),
) -> Result<(Profile, Box<dyn Trace>), ReadError> {
    if let Some(wanted) = run.filter(|&run| run != 1) {
        return Err(ReadError::NoSuchRun {
            path: anchor.into(),
            wanted,
            count: 1,
        });
    }
    let (files, stored) = Files::open(anchor)?;
    check_members(anchor, &stored)?;
    files::allow_many_open_files();
    let layout = layout::arrange(&stored);
    let extras = Extras::of(&stored, PropertyOwner::Node(0));
    let is_own = extras.has("export");
    let origin = Some(stored.clock.date)
        .filter(|date| DATES.contains(date))
        .unwrap_or(0) as i64;

    let mut profile = Profile::default();
    profile.run.experiment = anchor.display().to_string();
    (profile.run.number, profile.run.count) = (1, 1);
    profile.run.launched_ranks = layout.launched_ranks;
    let catalog = Catalog::new(&stored, &layout, &extras, &mut profile);
    profile.metrics = catalog.metrics.clone();

    let known = profile.tree.clone();
    let mut collector = Collector::new(&stored, is_own, origin, profile);
    let summariser = Summariser {
        files: &files,
        catalog: &catalog,
        known: &known,
        is_own,
    };
    survey_all(&summariser, &layout, &mut collector, progress);
    let Collector {
        mut profile,
        threads,
        forks,
        end,
        ..
    } = collector.finish()?;
    extras::restore_run(&extras, &mut profile);
    profile.withhold_secrets();

    let mut hosts = HashMap::default();
    // An export's clocks were corrected before it was written.
    let clocks = layout.processes.iter().flat_map(|process| {
        let next = hosts.len() as u32;
        vec![
            if is_own {
                0
            } else {
                *hosts.entry(&process.host).or_insert(next)
            };
            process.threads.len()
        ]
    });
    let definitions = Definitions {
        communicators: catalog.communicators.clone(),
        clocks: clocks.collect(),
        origin,
        end,
        notes: extras.all("note").map(String::from).collect(),
    };
    let known = profile.tree.clone();
    Ok((
        profile,
        Box::new(Archive {
            files,
            catalog,
            definitions,
            known,
            threads,
            forks,
        }),
    ))
}

fn check_members(anchor: &Path, stored: &GlobalDefinitions) -> Result<(), ReadError> {
    let groups = stored
        .communicators
        .values()
        .flat_map(|entry| [Some(entry.group), entry.other_group]);
    let sizes = groups.filter_map(|group| Some(stored.groups.get(&group?)?.members.len()));
    match sizes.sum() {
        ..=MOST_MEMBERS => Ok(()),
        members => Err(ReadError::Io {
            path: anchor.into(),
            cause: std::io::Error::other(format!(
                "its communicators have {members} members in all, and the limit is {MOST_MEMBERS}. Name the run's \
                 profile instead"
            )),
        }),
    }
}

/// Reads a few processes at a time on all cores, and collects them in their order.
fn survey_all(
    summariser: &Summariser,
    layout: &Layout,
    collector: &mut Collector,
    progress: &dyn Fn(u64, u64),
) {
    let size = |processes: &[layout::ProcessLayout]| -> u64 {
        let sources = processes
            .iter()
            .flat_map(|process| process.threads.iter().flatten());
        sources.map(|source| summariser.files.size(source)).sum()
    };
    let (mut done, total) = (0, size(&layout.processes));
    for batch in layout.processes.chunks(4 * rayon::current_num_threads()) {
        let summaries: Vec<_> = batch
            .par_iter()
            .map(|process| summariser.process(process))
            .collect();
        for (process, summary) in batch.iter().zip(summaries) {
            collector.add(process, summary);
        }
        done += size(batch);
        progress(done, total);
    }
}
