//! What is added to the times of one clock.

use rsinst_model::trace::Time;

/// After a jump forward, a clock runs slow by one part in this many until it is back on its line.
const RECOVERY: Time = 1000;

/// Nanoseconds to add, as a function of the recorded time.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Line {
    pub offset: f64,
    pub slope: f64,
}

impl Line {
    pub fn at(self, time: Time) -> f64 {
        self.offset + self.slope * time as f64
    }

    /// This line, and then `outer` on its result.
    pub fn then(self, outer: Self) -> Self {
        Self {
            offset: self.offset + outer.offset + outer.slope * self.offset,
            slope: self.slope + outer.slope + self.slope * outer.slope,
        }
    }
}

/// It never puts a later time before an earlier one.
pub struct Correction {
    pub line: Line,
    /// From each time on the line, by how much the clock is ahead of it.
    jumps: Vec<(Time, Time)>,
    shift: Time,
}

impl Correction {
    pub fn new(line: Line) -> Self {
        Self {
            line,
            jumps: Vec::new(),
            shift: 0,
        }
    }

    pub fn changes_times(&self) -> bool {
        self.line != Line::default() || !self.jumps.is_empty() || self.shift != 0
    }

    fn on_line(&self, time: Time) -> Time {
        time.saturating_add(self.line.at(time).floor() as Time)
    }

    #[inline]
    pub fn apply(&self, time: Time) -> Time {
        let time = self.on_line(time);
        let passed = &self.jumps[..self.jumps.partition_point(|jump| jump.0 <= time)];
        let lead = |&(at, lead): &(Time, Time)| (lead - time.saturating_sub(at) / RECOVERY).max(0);
        let time = time.saturating_add(passed.last().map_or(0, lead));
        time.saturating_add(self.shift)
    }

    /// Makes a recorded time, which is not before that of the last jump, come out as `wanted`.
    pub fn jump(&mut self, time: Time, wanted: Time) {
        let at = self.on_line(time);
        self.jumps.pop_if(|last| last.0 == at);
        self.jumps.push((at, wanted.saturating_sub(at)));
    }

    pub fn shift(&mut self, by: Time) {
        self.shift = by;
    }
}
