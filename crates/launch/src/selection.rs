//! Checks the choice of processes, threads and allocations, which the runtime then makes.

use std::ffi::OsStr;

use anyhow::{Context, Result, ensure};
use rsinst_model::Setting;

use crate::row::{Plan, Request};

/// A fraction is kept to nine decimal places.
const LOTS: u64 = 1_000_000_000;

/// `-f`.
pub fn by_fraction(plan: &mut Plan, text: &OsStr) -> Result<()> {
    plan.set(Setting::ProcessFraction.name(), ratio("-f", text)?);
    Ok(())
}

/// `-mp`.
pub fn of_allocations(plan: &mut Plan, text: &OsStr) -> Result<()> {
    plan.set(Setting::HeapFraction.name(), ratio("-mp", text)?);
    let mut choices = plan.request.choices.iter();
    ensure!(
        choices.any(|choice| choice.row.modules.contains(&"heap")),
        "-mp applies to the tracking of the heap; add -e MEMLEAK"
    );
    Ok(())
}

/// The runtime takes a ratio of whole numbers.
fn ratio(flag: &str, text: &OsStr) -> Result<String> {
    let text = text.to_string_lossy();
    let (above, below) = text.split_once('/').unwrap_or((&text, "1"));
    let number = |part: &str| part.trim().parse::<f64>().ok();
    let fraction = number(above).zip(number(below)).map(|(a, b)| a / b);
    let fraction = fraction.filter(|fraction| (0.0..=1.0).contains(fraction));
    let fraction = fraction.with_context(|| {
        format!("{flag} {text}: the fraction must lie between 0 and 1, as 0.1 or 1/10")
    })?;
    let (mut chances, mut lots) = ((fraction * LOTS as f64).round() as u64, LOTS);
    while lots > 1 && chances % 10 == 0 {
        (chances, lots) = (chances / 10, lots / 10);
    }
    Ok(format!("{chances}/{lots}"))
}

/// `-m`.
pub fn check_merging(request: &Request, value: &OsStr) -> Result<()> {
    ensure!(
        value == "0" || value == "1",
        "-m {}: expected 0 or 1",
        value.display()
    );
    ensure!(
        value == "0" || !request.has("-t"),
        "-m 1 does not go with a trace, which keeps all threads apart; leave out -m 1 or -t"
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
    plan.set(Setting::LocalRanks.name(), items.join(","));
    Ok(())
}
