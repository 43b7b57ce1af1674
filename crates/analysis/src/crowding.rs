//! Finds threads that were bound to fewer processors than they need, as launchers do by default.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use crate::Summary;

/// Ranks' initial threads and OpenMP workers of one host that may run only on some processors.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Crowd<'a> {
    pub host: &'a str,
    pub cpus: &'a str,
    pub processors: u64,
    pub threads: u64,
}

/// The threads of one host, by the list of processors that they may run on.
#[derive(Default)]
pub struct Bindings<'a>(BTreeMap<&'a str, u64>);

/// The parts of a list such as `0-3,8`.
fn ranges(list: &str) -> Option<Vec<RangeInclusive<u32>>> {
    let ranges = list.split(',').map(|range| {
        let (first, last) = range.split_once('-').unwrap_or((range, range));
        Some(first.parse().ok()?..=last.parse().ok()?).filter(|range| !range.is_empty())
    });
    ranges.collect()
}

/// How many processors some ranges hold, which may overlap.
fn size(mut ranges: Vec<RangeInclusive<u32>>) -> u64 {
    ranges.sort_by_key(|range| *range.start());
    let (mut count, mut next) = (0, 0);
    for range in ranges {
        let end = u64::from(*range.end()) + 1;
        count += end.saturating_sub(next.max((*range.start()).into()));
        next = next.max(end);
    }
    count
}

/// How many processors a list names.
pub fn processors(list: &str) -> Option<u64> {
    ranges(list).map(size)
}

impl<'a> Bindings<'a> {
    /// For each host.
    pub fn all(summary: &Summary<'a>) -> BTreeMap<&'a str, Self> {
        let mut hosts = BTreeMap::<&str, Self>::new();
        for (process, locations) in summary.processes().filter(|(p, _)| !p.is_child) {
            let bound = &mut hosts.entry(&process.host).or_default().0;
            for ((index, thread), location) in process.threads.iter().enumerate().zip(locations) {
                if index == 0 || summary.idle.opens_seat(index, location) {
                    *bound.entry(&thread.cpus).or_default() += 1;
                }
            }
        }
        hosts
    }

    pub fn threads(&self) -> u64 {
        self.0.values().sum()
    }

    /// The processors that any of the threads may run on.
    pub fn processors(&self) -> u64 {
        size(
            self.0
                .keys()
                .filter_map(|it| ranges(it))
                .flatten()
                .collect(),
        )
    }

    /// The list with the most threads too many, counting those that have only a part of it.
    pub fn worst_crowd(&self, host: &'a str) -> Option<Crowd<'a>> {
        let lists = self.0.iter();
        let lists = lists.filter_map(|(&cpus, &threads)| Some((cpus, ranges(cpus)?, threads)));
        let lists = Vec::from_iter(lists);
        let crowds = lists.iter().filter_map(|(cpus, whole, _)| {
            let is_within = |part: &RangeInclusive<u32>| {
                (whole.iter()).any(|it| it.contains(part.start()) && it.contains(part.end()))
            };
            let within = lists.iter().filter(|it| it.1.iter().all(is_within));
            let crowd = Crowd {
                host,
                cpus,
                processors: size(whole.clone()),
                threads: within.map(|it| it.2).sum(),
            };
            (crowd.threads > crowd.processors).then_some(crowd)
        });
        crowds.max_by_key(Crowd::excess)
    }
}

impl Crowd<'_> {
    pub fn excess(&self) -> u64 {
        self.threads - self.processors
    }
}

/// The set of processors with the most threads too many, if any has.
pub fn worst_crowd<'a>(summary: &Summary<'a>) -> Option<Crowd<'a>> {
    let hosts = Bindings::all(summary).into_iter();
    let crowds = hosts.filter_map(|(host, bindings)| bindings.worst_crowd(host));
    crowds.max_by_key(Crowd::excess)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lists_of_processors_are_counted_or_refused() {
        let counts = ["5", "0-3,8", "0-3,2-5", "", "3-1", "a"].map(processors);
        assert_eq!(counts, [Some(1), Some(5), Some(6), None, None, None]);
    }

    #[test]
    fn threads_with_a_part_of_a_list_belong_to_its_crowd() {
        let bindings = Bindings([("0-1", 2), ("1", 1), ("1-3", 1)].into());
        let crowd = bindings.worst_crowd("").unwrap();
        assert_eq!((crowd.cpus, crowd.threads), ("0-1", 3));
        assert_eq!((bindings.threads(), bindings.processors()), (4, 4));
    }
}
