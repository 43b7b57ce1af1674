//! Checks the choice of processes, which each of them then makes for itself.

use std::ffi::OsStr;

use anyhow::{Context, Result, ensure};

use crate::plan::Plan;

const LOTS: f64 = 1e9;

/// `-f`. The runtime takes a ratio of whole numbers.
pub fn by_fraction(plan: &mut Plan, text: &OsStr) -> Result<()> {
    let text = text.to_string_lossy();
    let (above, below) = text.split_once('/').unwrap_or((&text, "1"));
    let number = |part: &str| part.trim().parse::<f64>().ok();
    let fraction = number(above)
        .zip(number(below))
        .map(|(above, below)| above / below);
    let fraction = fraction.filter(|fraction| (0.0..=1.0).contains(fraction));
    let fraction = fraction.with_context(|| {
        format!("-f {text}: the fraction must lie between 0 and 1, as 0.1 or 1/10")
    })?;
    plan.set(
        "RSINST_PROCESS_FRACTION",
        format!("{:.0}/{LOTS}", fraction.abs() * LOTS),
    );
    Ok(())
}

/// `-olr`.
pub fn by_local_rank(plan: &mut Plan, text: &OsStr) -> Result<()> {
    let text = text.to_string_lossy();
    let items = Vec::from_iter(text.split([',', ' ']).filter(|item| !item.is_empty()));
    let number = |part: &str| part.parse::<u32>().ok().filter(|_| !part.starts_with('+'));
    let is_valid = |item: &&str| {
        let (first, last) = item.split_once('-').unwrap_or((item, item));
        number(first).is_some() && number(first) <= number(last)
    };
    ensure!(
        !items.is_empty() && items.iter().all(is_valid),
        "-olr {text}: expected ranks and ranges of ranks, as in 0,4-7"
    );
    plan.set("RSINST_LOCAL_RANKS", items.join(","));
    Ok(())
}
