//! Finds threads that were bound to fewer processors than they need, as launchers do by default.

use std::collections::BTreeMap;

use crate::Summary;

/// Ranks' initial threads and OpenMP workers of one host that may all run on the same processors.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Crowd<'a> {
    pub host: &'a str,
    pub cpus: &'a str,
    pub processors: u64,
    pub threads: u64,
}

/// How many processors a list such as `0-3,8` names.
fn processors(list: &str) -> Option<u64> {
    let sizes = list.split(',').map(|range| {
        let (first, last) = range.split_once('-').unwrap_or((range, range));
        let span = last.parse::<u32>().ok()?.checked_sub(first.parse().ok()?)?;
        Some(u64::from(span) + 1)
    });
    sizes.sum()
}

/// The set of processors with the most threads too many, if any has.
pub fn worst_crowd<'a>(summary: &Summary<'a>) -> Option<Crowd<'a>> {
    let mut bound = BTreeMap::<_, u64>::new();
    for (process, locations) in summary.processes().filter(|(p, _)| !p.is_child) {
        for ((index, thread), location) in process.threads.iter().enumerate().zip(locations) {
            if index == 0 || summary.idle.opens_seat(index, location) {
                *bound.entry((&process.host, &thread.cpus)).or_default() += 1;
            }
        }
    }
    let crowds = bound.into_iter().filter_map(|((host, cpus), threads)| {
        let processors = processors(cpus).filter(|&processors| processors < threads)?;
        Some(Crowd {
            host,
            cpus,
            processors,
            threads,
        })
    });
    crowds.max_by_key(|crowd| crowd.threads - crowd.processors)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lists_of_processors_are_counted_or_refused() {
        let counts = ["5", "0-3,8", "", "3-1", "a"].map(processors);
        assert_eq!(counts, [Some(1), Some(5), None, None, None]);
    }
}
