//! What an analysis may use of the machine.

use std::{env, io};

use rsinst_replay::waits::Budget;

const MEMORY: &str = "RSINST_ANALYSIS_MEMORY";

pub fn of_environment() -> io::Result<Budget> {
    let mut budget = Budget::default();
    if let Some(text) = env::var_os(MEMORY).filter(|text| !text.is_empty()) {
        let number = text.to_string_lossy().trim().parse::<u32>();
        let cause = |_| {
            io::Error::other(format!(
                "{MEMORY} is {text:?}, not a number of MiB such as 1024"
            ))
        };
        budget.memory = (number.map_err(cause)? as usize).saturating_mul(1 << 20);
    }
    Ok(budget)
}
