//! What the rules about samples share.

use std::collections::BTreeMap;

use rsinst_model::PathId;
use rsinst_model::code::{Code, HotSpot, Mix, Service};
use rsinst_model::loops::Temporary;

use crate::findings::cause::{Cause, Slowness};
use crate::findings::finding::Evidence;
use crate::findings::search::Search;
use crate::{heaviest, sum};

/// Fewer samples may be chance.
const FEWEST_SAMPLES: u64 = 10;
/// Every program waits a little for its files, and touches its memory once. So many seconds of that
/// are no finding.
pub const BRIEF: f64 = 0.15;

pub fn service(spot: &HotSpot) -> Option<Service> {
    spot.callee.as_ref().map(|(service, _)| *service)
}

/// Whether its time off the processor is that of waiting, rather than of being displaced.
pub fn may_sleep(spot: &HotSpot) -> bool {
    service(spot).is_some_and(|it| it == Service::Sleep || it.is_input_or_output())
}

pub fn mix<'a>(spots: impl IntoIterator<Item = &'a HotSpot>) -> Mix {
    let mut mix = Mix::default();
    spots.into_iter().for_each(|spot| mix.absorb(&spot.mix));
    mix
}

/// Whether the code has more to compute than to fetch. Otherwise it may be waiting for memory,
/// and vectors would not help.
pub fn mostly_computes(mix: &Mix) -> bool {
    mix.divisions + mix.roots > 0.02 * mix.all || mix.arithmetic() > 1.2 * mix.accesses()
}

/// The temporary array that a spot's line is likely to need.
pub fn temporary(code: &Code, spot: &HotSpot) -> Option<Temporary> {
    let mut listed = code.loops[spot.in_loop?].source.temporaries.iter();
    listed.find(|it| it.line == spot.line).cloned()
}

/// Some spots, with the seconds that each has of one cause.
#[derive(Default)]
pub struct Group<'a>(pub Vec<(&'a HotSpot, f64)>);

impl<'a> Group<'a> {
    pub fn of(
        spots: impl IntoIterator<Item = &'a HotSpot>,
        seconds: impl Fn(&HotSpot) -> f64,
    ) -> Self {
        let weighed = spots.into_iter().map(|spot| (spot, seconds(spot)));
        Self(weighed.filter(|(_, seconds)| *seconds > 0.0).collect())
    }

    pub fn spots(&self) -> impl Iterator<Item = &'a HotSpot> {
        self.0.iter().map(|(spot, _)| *spot)
    }

    pub fn seconds(&self) -> f64 {
        sum(self.0.iter().map(|(_, seconds)| *seconds))
    }

    pub fn has_enough_samples(&self) -> bool {
        sum(self.spots().map(|spot| spot.usage.samples as f64)) >= FEWEST_SAMPLES as f64
    }

    pub fn split_by<K: Ord>(&self, key: impl Fn(&'a HotSpot) -> Option<K>) -> BTreeMap<K, Self> {
        let mut parts = BTreeMap::<K, Self>::new();
        for &(spot, seconds) in &self.0 {
            if let Some(key) = key(spot) {
                parts.entry(key).or_default().0.push((spot, seconds));
            }
        }
        parts
    }

    /// The heaviest spot of the heaviest line.
    pub fn hottest(&self) -> Option<&'a HotSpot> {
        let lines = self.split_by(|spot| Some((&spot.file, spot.line)));
        let line = heaviest(lines.values(), Self::seconds)?;
        Some(heaviest(&line.0, |&(_, seconds)| seconds)?.0)
    }
}

/// Where a cause is reported.
#[derive(Clone, Copy)]
pub struct At<'a> {
    pub path: PathId,
    pub file: &'a str,
    pub line: u32,
}

impl<'a> At<'a> {
    /// For want of a line.
    pub fn region(path: PathId) -> Self {
        Self {
            path,
            file: "",
            line: 0,
        }
    }

    pub fn line(spot: &'a HotSpot) -> Self {
        Self {
            path: spot.path,
            file: &spot.file,
            line: spot.line,
        }
    }

    /// The spot's loop, unless it is only called from there.
    pub fn loop_or_line(code: &'a Code, spot: &'a HotSpot) -> Self {
        let holds_line = |&index: &usize| {
            let source = &code.loops[index].source;
            source.file == spot.file && (source.line..=source.end_line).contains(&spot.line)
        };
        match spot
            .in_loop
            .filter(|index| !spot.is_called || holds_line(index))
        {
            Some(index) => Self {
                path: code.loops[index].path,
                file: &code.loops[index].source.file,
                line: code.loops[index].source.line,
            },
            None => Self::line(spot),
        }
    }
}

/// The thread time for each second of computing. On a crowded machine it is above 1, and which
/// sample finds that the thread was displaced is chance.
pub fn crowding(code: &Code) -> f64 {
    let running = || code.spots.iter().filter(|spot| !may_sleep(spot));
    let busy = sum(running().map(|spot| spot.usage.busy));
    1.0 + crate::ratio(sum(running().map(|spot| spot.usage.off)), busy)
}

/// Reports that `seconds` of thread time have a cause, and that the part `gain` of them can be won.
pub fn report(search: &mut Search, seconds: f64, gain: f64, at: At, cause: Cause) -> bool {
    let slowness = Slowness {
        share: search.share(seconds).min(1.0),
        file: at.file.into(),
        line: at.line,
        cause,
    };
    search.report(seconds * gain, at.path, Evidence::Slow(slowness))
}
