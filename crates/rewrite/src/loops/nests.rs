//! The loops of one function, with the assignments and array accesses inside them in order.

use std::collections::HashMap;
use std::ops::Range;

use rsinst_model::loops::{LoopKind, Temporary};

use super::polynomial::Polynomial;
use crate::openmp::Place;

/// No loop keeps more of its accesses.
const MOST_REFERENCES: usize = 500;

/// What the first line of a loop says.
pub struct Head {
    pub kind: LoopKind,
    pub place: Place,
    pub fills_outer: bool,
    /// If there are none, the index is a variable of `control` that the loop steps.
    pub indices: Vec<String>,
    /// The variables in the bounds or the condition.
    pub control: Vec<String>,
}

/// What becomes of a scalar variable.
pub enum Change {
    Set(Polynomial),
    Add(Polynomial),
    /// It gets the next element of a range.
    Load,
    Other,
}

pub struct Dimension {
    pub subscript: String,
    pub value: Polynomial,
    /// `None` unless the declaration shows it, and the next dimension follows without a pointer.
    pub extent: Option<Polynomial>,
}

/// An array access as it is written.
pub struct Reference {
    pub array: String,
    pub text: String,
    pub line: u32,
    pub is_read: bool,
    pub is_written: bool,
    pub may_be_call: bool,
    /// The variables that say where the array is.
    pub base: Vec<String>,
    /// The one that varies fastest comes first.
    pub dimensions: Vec<Dimension>,
    pub element_bytes: Option<i64>,
}

/// A moment is a count of what the scanner has told so far.
pub type Moment = usize;

pub struct Assignment {
    pub moment: Moment,
    pub branch: usize,
    pub change: Change,
}

pub struct ScannedLoop {
    pub head: Head,
    pub outer: Option<usize>,
    pub depth: u32,
    /// Its body, as an index into `Nests::branches`.
    pub branch: usize,
    pub references: Vec<(Moment, Reference)>,
    pub temporaries: Vec<Temporary>,
    pub may_leave: bool,
}

#[derive(Default)]
pub struct Nests {
    /// An outer loop precedes its inner ones.
    pub(super) loops: Vec<ScannedLoop>,
    /// The stretches that run as a whole or not at all: loops' bodies, and the arms of conditions.
    pub(super) branches: Vec<Range<Moment>>,
    /// For each variable, in order.
    pub(super) assignments: HashMap<String, Vec<Assignment>>,
    now: Moment,
    innermost: Option<usize>,
    open_branches: Vec<usize>,
}

impl Nests {
    fn tick(&mut self) -> Moment {
        self.now += 1;
        self.now
    }

    pub fn is_in_loop(&self) -> bool {
        self.innermost.is_some()
    }

    pub fn open_loop(&mut self, head: Head) {
        self.open_branch();
        let outer = self.innermost.replace(self.loops.len());
        self.loops.push(ScannedLoop {
            head,
            outer,
            depth: outer.map_or(1, |outer| self.loops[outer].depth + 1),
            branch: self.branches.len() - 1,
            references: Vec::new(),
            temporaries: Vec::new(),
            may_leave: false,
        });
    }

    /// Closes the innermost loop, and the branches that are open in it.
    pub fn close_loop(&mut self) {
        let Some(closed) = self.innermost else { return };
        let (own, now) = (self.loops[closed].branch, self.tick());
        while let Some(branch) = self.open_branches.pop_if(|branch| *branch >= own) {
            self.branches[branch].end = now;
        }
        self.innermost = self.loops[closed].outer;
    }

    pub fn open_branch(&mut self) {
        let now = self.tick();
        self.open_branches.push(self.branches.len());
        self.branches.push(now..Moment::MAX);
    }

    /// Closes the innermost branch, unless that is a loop's body.
    pub fn close_branch(&mut self) {
        let body = self.innermost.map(|open| self.loops[open].branch);
        if let Some(branch) = self.open_branches.pop_if(|branch| Some(*branch) != body) {
            self.branches[branch].end = self.tick();
        }
    }

    pub fn assign(&mut self, name: &str, change: Change) {
        let (Some(&branch), true) = (self.open_branches.last(), self.is_in_loop()) else {
            return;
        };
        let change = match change {
            Change::Set(value) if value.mentions(name) => {
                Change::Add(value.plus(-1, &Polynomial::variable(name)))
            }
            other => other,
        };
        let assignment = Assignment {
            moment: self.tick(),
            branch,
            change,
        };
        let all = self.assignments.entry(name.into()).or_default();
        all.push(assignment);
    }

    pub fn access(&mut self, reference: Reference) {
        let now = self.tick();
        if let Some(open) = self.innermost.map(|open| &mut self.loops[open])
            && open.references.len() < MOST_REFERENCES
        {
            open.references.push((now, reference));
        }
    }

    pub fn add_temporaries(&mut self, temporaries: Vec<Temporary>) {
        if let Some(open) = self.innermost {
            self.loops[open].temporaries.extend(temporaries);
        }
    }

    /// Notes a statement that may end the innermost loop.
    pub fn leave(&mut self) {
        if let Some(open) = self.innermost {
            self.loops[open].may_leave = true;
        }
    }

    /// The assignments to a variable within a loop.
    pub(super) fn assignments_in(&self, within: usize, name: &str) -> &[Assignment] {
        let body = &self.branches[self.loops[within].branch];
        let all = self.assignments.get(name).map_or(&[][..], Vec::as_slice);
        let first_from = |moment| all.partition_point(|one| one.moment < moment);
        &all[first_from(body.start)..first_from(body.end)]
    }

    /// What each round of a loop adds to a variable, if nothing else in it changes that.
    pub(super) fn increment(&self, within: usize, name: &str) -> Option<(Moment, &Polynomial)> {
        match self.assignments_in(within, name) {
            [
                Assignment {
                    moment,
                    branch,
                    change: Change::Add(step),
                },
            ] if *branch == self.loops[within].branch && !step.mentions(name) => {
                Some((*moment, step))
            }
            _ => None,
        }
    }

    /// A loop and those around it, from the inside out.
    pub(super) fn chain(&self, inner: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(inner), |&inner| self.loops[inner].outer)
    }
}
