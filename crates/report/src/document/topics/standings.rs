//! Says where threads stand, so that a deadlock reads at a glance.

use std::collections::BTreeSet;

use rsinst_analysis::{Standing, ThreadRef, standings, units};
use rsinst_model::Profile;

use crate::words::{call_path, numbered, process_list, ranges, thread_number};

/// A sentence for each group, such as `ranks 0-62 in solve > MPI_Barrier for 41 s`; at most `most`.
pub fn sentences(profile: &Profile, most: usize) -> Vec<String> {
    let mut groups = standings(profile);
    let mut hidden = 0;
    if groups.len() > most {
        // The odd ones out are what one looks for, after the crowd.
        groups.sort_by_key(|group| (group.path.is_none(), group.threads.len()));
        let crowd = groups.iter().rposition(|group| group.path.is_some());
        groups[..=crowd.unwrap_or(0)].rotate_right(1);
        let rest = groups.drain(most.saturating_sub(1)..);
        hidden = rest.map(|group| group.threads.len() as u64).sum();
    }
    let mut lines: Vec<_> = groups.iter().map(|g| sentence(profile, g)).collect();
    if hidden > 0 {
        let threads = units::counted(hidden, "more thread");
        lines.push(format!(
            "{threads} elsewhere; `rsinst report --json` has all"
        ));
    }
    lines
}

fn sentence(profile: &Profile, group: &Standing) -> String {
    let place = match group.path {
        Some(path) => format!("in {}", call_path(profile, path)),
        None if group.idle => "idle between parallel regions".into(),
        None => "outside all measured regions".into(),
    };
    let stay = match group.seconds {
        None => String::new(),
        Some((least, most)) if least >= 0.9 * most => format!(" for {}", units::seconds(most)),
        Some((least, most)) => {
            format!(" for {} to {}", units::seconds(least), units::seconds(most))
        }
    };
    format!("{} {place}{stay}", who(profile, &group.threads))
}

/// `ranks 0-3`, `thread 1 of rank 2`, or `5 threads of ranks 0-1`.
fn who(profile: &Profile, threads: &[ThreadRef]) -> String {
    let by_process: Vec<_> = threads.chunk_by(|a, b| a.process == b.process).collect();
    let process = |group: &&[ThreadRef]| &profile.processes[group[0].process];
    let processes: Vec<_> = by_process.iter().map(process).collect();
    let whole = process_list(&processes);
    if processes.iter().map(|p| p.threads.len()).sum::<usize>() == threads.len() {
        return whole;
    }
    let numbers = |group: &&[ThreadRef]| -> BTreeSet<u32> {
        let numbers = group
            .iter()
            .map(|t| thread_number(process(group), t.thread));
        numbers.collect()
    };
    let first = numbers(&by_process[0]);
    let alike = |group: &&[ThreadRef]| group.len() == first.len() && numbers(group) == first;
    let some = match by_process.iter().all(alike) {
        true => numbered("thread", &ranges(first.iter().copied())),
        false => units::counted(threads.len() as u64, "thread"),
    };
    match profile.processes.len() {
        1 if processes[0].rank.is_none() => some,
        _ => format!("{some} of {whole}"),
    }
}
