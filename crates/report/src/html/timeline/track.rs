//! What one row of the timeline was doing, in a bounded number of blocks.
//!
//! A block is one stretch in one call path for as long as those fit. Then stretches that are
//! shorter than a *quantum* are joined into mixed blocks, and the quantum grows as often as needed.
//! So long stretches stay exact, and a mixed block keeps the share of each activity.

use std::cmp::Reverse;

use rsinst_analysis::Activity;
use rsinst_model::trace::Time;
use serde::Serialize;

/// Those of [`Activity`], in whose order the page has them too. Time in none of them is idle.
const ACTIVITIES: usize = 4;
const OPENMP: u8 = Activity::OpenMp as u8;
/// How many call paths a block remembers to find its heaviest, and how many while it is filled.
const CANDIDATES: usize = 4;
const OPEN_CANDIDATES: usize = 32;

/// The page's number of a call path, and its activity. Path 0 is idle.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Doing {
    pub path: u32,
    pub activity: u8,
    /// It forks or joins a team there, which is time in OpenMP.
    pub manages: bool,
}

#[derive(Clone, Copy, Default)]
struct Block {
    length: Time,
    is_mixed: bool,
    manages: bool,
    /// Call paths with their times, the heaviest first.
    paths: [(u32, Time); CANDIDATES],
    activities: [Time; ACTIVITIES],
}

impl Block {
    /// If it is not mixed, 0 or, for a fork or join, -1. Otherwise 1, plus each activity's percentage as a digit of base 101.
    fn mix(&self) -> i32 {
        let percent = |time: &Time| (100.0 * *time as f64 / self.length as f64).round() as i32;
        let digits = self
            .activities
            .iter()
            .rev()
            .fold(0, |mix, time| mix * 101 + percent(time));
        if self.is_mixed {
            1 + digits
        } else {
            -i32::from(self.manages)
        }
    }
}

pub struct Track {
    most: usize,
    quantum: Time,
    /// The blocks follow each other from time 0 up to here.
    pub end: Time,
    blocks: Vec<Block>,
    /// The block that is being filled, and its call paths.
    open: Block,
    open_paths: Vec<(u32, Time)>,
}

/// A finished track.
#[derive(Serialize)]
pub struct Blocks {
    lengths: Vec<Time>,
    paths: Vec<u32>,
    mixes: Vec<i32>,
}

impl Track {
    pub fn new(most: usize) -> Self {
        Self {
            most,
            quantum: 0,
            end: 0,
            blocks: Vec::new(),
            open: Block::default(),
            open_paths: Vec::new(),
        }
    }

    /// From the track's end until `time`, the row did this.
    #[inline]
    pub fn extend(&mut self, time: Time, doing: Doing) {
        if time <= self.end {
            return;
        }
        let mut block = Block {
            length: time - self.end,
            manages: doing.manages,
            ..Block::default()
        };
        let is_same = |last: &mut Block| {
            !last.is_mixed && (last.paths[0].0, last.manages) == (doing.path, doing.manages)
        };
        // Samples find one path many times in a row.
        if self.open.length == 0
            && let Some(last) = self.blocks.pop_if(is_same)
        {
            block.length += last.length;
        }
        block.paths[0] = (doing.path, block.length);
        if doing.manages || doing.path != 0 {
            let activity = if doing.manages {
                OPENMP
            } else {
                doing.activity
            };
            block.activities[usize::from(activity)] = block.length;
        }
        self.end = time;
        self.add(block);
        if self.blocks.len() > self.most {
            self.reduce(self.most);
        }
    }

    /// Leaves at most `most` blocks.
    pub fn finish(mut self, most: usize) -> Blocks {
        self.close();
        self.reduce(most);
        Blocks {
            lengths: self.blocks.iter().map(|block| block.length).collect(),
            paths: self.blocks.iter().map(|block| block.paths[0].0).collect(),
            mixes: self.blocks.iter().map(Block::mix).collect(),
        }
    }

    #[inline]
    fn add(&mut self, block: Block) {
        if block.length >= self.quantum {
            self.close();
            return self.blocks.push(block);
        }
        self.open.is_mixed = self.open.length > 0 || block.is_mixed;
        self.open.manages = block.manages;
        self.open.length += block.length;
        for (sum, time) in self.open.activities.iter_mut().zip(block.activities) {
            *sum += time;
        }
        for (path, time) in block.paths.into_iter().take_while(|entry| entry.1 > 0) {
            match self.open_paths.iter_mut().find(|entry| entry.0 == path) {
                Some(entry) => entry.1 += time,
                None => self.open_paths.push((path, time)),
            }
        }
        if self.open.length >= self.quantum {
            self.close();
        } else if self.open_paths.len() > 2 * OPEN_CANDIDATES {
            self.keep_heaviest(OPEN_CANDIDATES);
        }
    }

    fn keep_heaviest(&mut self, count: usize) {
        self.open_paths
            .sort_unstable_by_key(|&(path, time)| (Reverse(time), path));
        self.open_paths.truncate(count);
    }

    fn close(&mut self) {
        if self.open.length > 0 {
            self.keep_heaviest(CANDIDATES);
            self.open.paths[..self.open_paths.len()].copy_from_slice(&self.open_paths);
            self.open_paths.clear();
            self.blocks.push(std::mem::take(&mut self.open));
        }
    }

    fn reduce(&mut self, most: usize) {
        if self.blocks.len() <= most {
            return;
        }
        // The room that is left keeps reductions rare, so that their cost stays linear.
        while self.blocks.len() > (most * 3 / 4).max(1) {
            self.close();
            self.quantum += self.quantum / 2 + 64;
            for block in std::mem::take(&mut self.blocks) {
                self.add(block);
            }
            self.close();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_reduced_track_keeps_its_shares_and_its_long_stretches() {
        let doing = |path, activity| Doing {
            path,
            activity,
            manages: false,
        };
        let mut track = Track::new(100);
        for round in 0..20_000 {
            track.extend(track.end + 700, doing(1, 0));
            track.extend(track.end + 300, doing(2, 1));
            if round == 5000 {
                track.extend(track.end + 4_000_000, doing(3, 2));
            }
        }
        let Blocks {
            lengths,
            paths,
            mixes,
        } = track.finish(100);
        assert!((25..=100).contains(&lengths.len()));
        assert_eq!(lengths.iter().sum::<Time>(), 24_000_000);
        let long = paths.iter().position(|&path| path == 3).unwrap();
        assert_eq!((lengths[long], mixes[long]), (4_000_000, 0));
        assert_eq!((paths[0], mixes[0]), (1, 1 + 70 + 30 * 101));
    }
}
