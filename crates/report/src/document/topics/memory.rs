//! The resident memory of processes and nodes.

use std::collections::BTreeMap;

use rsinst_analysis::units::{bytes, counted};
use rsinst_model::Profile;

use crate::document::section::{Section, Tone};
use crate::words;

/// Names the largest process and the fullest node. It is empty if the run does not say.
pub fn section(profile: &Profile) -> Section {
    let section = Section::new("Resident memory");
    let processes = profile.processes.iter();
    let known = Vec::from_iter(processes.filter_map(|it| Some((it, it.resources.usage?))));
    let Some((largest, usage)) = known.iter().max_by_key(|it| it.1.memory_peak) else {
        return section;
    };
    let (mut nodes, mut faults) = (BTreeMap::<&str, f64>::new(), 0_u64);
    for (process, usage) in &known {
        *nodes.entry(&process.host).or_default() += usage.memory_peak as f64;
        faults = faults.saturating_add(usage.page_faults);
    }
    let mut text = format!("Memory peaked at {}", bytes(usage.memory_peak as f64));
    let fullest = nodes.iter().max_by(|a, b| a.1.total_cmp(b.1));
    if let Some((host, &sum)) = fullest.filter(|_| known.len() > 1) {
        let (who, sum) = (words::process_name(largest), bytes(sum));
        text += &format!(" on {who}, and at up to {sum} on the node {host}");
    }
    let faults = counted(faults, "page fault");
    section.say(Tone::Plain, format!("{text}, with {faults}."))
}
