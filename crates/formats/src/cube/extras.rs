//! What CUBE4 has no element for, kept in `attr` elements: above all, that figures are incomplete.

use rsinst_model::{Damage, Ending, Fidelity, Process, Profile};

use super::anchor::Anchor;

const PREFIX: &str = "rsinst::";
const ENDINGS: [Ending; 3] = [Ending::Running, Ending::WithoutFinalize, Ending::Abnormal];

/// Keys and values. `processes` are in the order of the document.
pub fn attributes(profile: &Profile, processes: &[&Process]) -> Vec<(String, String)> {
    let mut all = Vec::new();
    let mut add = |key: String, value: &str| all.push((format!("{PREFIX}{key}"), value.into()));
    let run = &profile.run;
    if !profile.missing_ranks().is_empty() {
        add("launched_ranks".into(), &run.launched_ranks.to_string());
    }
    for (number, warning) in run.warnings.iter().enumerate() {
        add(format!("warning::{number}"), warning);
    }
    for damage in &run.damaged {
        add(format!("damaged::{}", damage.file), &damage.cause);
    }
    for (id, region) in profile.regions.iter().enumerate() {
        if region.fidelity != Fidelity::Timed {
            add(format!("fidelity::{id}"), region.fidelity.name());
        }
    }
    for (group, process) in processes.iter().enumerate() {
        if process.ending != Ending::Normal {
            add(format!("ending::{group}"), process.ending.name());
        }
        if let Some(status) = process.exit_status {
            add(format!("exit_status::{group}"), &status.to_string());
        }
        if let Some(as_of) = process.as_of.filter(|_| process.ending != Ending::Normal) {
            add(format!("as_of::{group}"), &as_of.to_string());
        }
        if process.is_cut_off {
            add(format!("cut_off::{group}"), "true");
        }
        if let children @ 1.. = process.unmeasured_children {
            add(
                format!("unmeasured_children::{group}"),
                &children.to_string(),
            );
        }
        if process.own_rank().is_none() {
            let kind = if process.is_child { "child" } else { "single" };
            let rank = process.rank.map_or("-".into(), |rank| rank.to_string());
            add(
                format!("process::{group}"),
                &format!("{kind} {} {rank}", process.pid),
            );
        }
    }
    all
}

/// Restores what is not of one process.
pub fn restore(anchor: &Anchor, profile: &mut Profile) {
    for (key, value) in &anchor.attributes {
        let Some(key) = key.strip_prefix(PREFIX) else {
            continue;
        };
        match key.split_once("::").unwrap_or((key, "")) {
            ("launched_ranks", _) => profile.run.launched_ranks = value.parse().unwrap_or(0),
            ("warning", _) => drop(profile.run.warnings.insert(value.clone())),
            ("damaged", file) => profile.run.damaged.push(Damage {
                file: file.into(),
                cause: value.clone(),
            }),
            ("fidelity", id) => {
                let region = id
                    .parse()
                    .ok()
                    .and_then(|id: usize| profile.regions.get_mut(id));
                let mut known = [Fidelity::Sampled, Fidelity::Stopped].into_iter();
                if let (Some(region), Some(fidelity)) = (region, known.find(|f| f.name() == value))
                {
                    region.fidelity = fidelity;
                }
            }
            _ => {}
        }
    }
    profile.run.damaged.sort_by(|a, b| a.file.cmp(&b.file));
}

pub fn restore_process(anchor: &Anchor, group: usize, process: &mut Process) {
    let value = |key| anchor.attributes.get(&format!("{PREFIX}{key}::{group}"));
    if let Some(name) = value("ending") {
        let ending = ENDINGS.into_iter().find(|ending| ending.name() == name);
        process.ending = ending.unwrap_or_default();
    }
    process.exit_status = value("exit_status").and_then(|text| text.parse().ok());
    process.as_of = value("as_of").and_then(|text| text.parse().ok());
    process.is_cut_off = value("cut_off").is_some();
    let children = value("unmeasured_children").and_then(|text| text.parse().ok());
    process.unmeasured_children = children.unwrap_or(0);
    let words = value("process").map(|words| Vec::from_iter(words.splitn(3, ' ')));
    if let Some([kind, pid, rank]) = words.as_deref() {
        process.is_child = *kind == "child";
        process.pid = pid.parse().unwrap_or(0);
        process.rank = rank.parse().ok();
    }
}
