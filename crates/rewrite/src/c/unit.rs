//! A translation unit with its functions and directives, before any probe is chosen.

use std::ops::Range;

use super::code::Code;
use super::declarations::Declarations;
use super::directives::{WrittenDirective, openacc_constructs};
use super::functions::{self, Function};
use crate::Options;
use crate::openmp::{Construct, is_lock_routine};

/// All that is known about a translation unit.
pub struct Unit<'a> {
    pub code: &'a Code<'a>,
    pub options: &'a Options,
    pub functions: &'a [Function],
    /// For each token, the innermost function whose body holds it.
    pub owners: Vec<Option<usize>>,
    pub declarations: Declarations<'a>,
    pub directives: &'a [WrittenDirective],
    /// For each function, whether it holds a construct or a lock call.
    pub has_openmp: Vec<bool>,
    /// For each function, whether one of those is more than an `atomic`.
    pub is_parallel: Vec<bool>,
}

impl<'a> Unit<'a> {
    pub fn new(
        code: &'a Code,
        options: &'a Options,
        functions: &'a [Function],
        directives: &'a [WrittenDirective],
    ) -> Self {
        let owners = functions::owners(code, functions);
        let executed = directives
            .iter()
            .filter(|written| !written.directives[0].is_declarative());
        let locks =
            (0..code.tokens.len()).filter(|&at| options.openmp && is_lock_routine(code.text(at)));
        let mut has_openmp = vec![false; functions.len()];
        let mut is_parallel = has_openmp.clone();
        let accelerated = openacc_constructs(code).filter(|_| options.openacc);
        let others = accelerated.map(|(_, _, block)| block.start).chain(locks);
        for (at, is_atomic) in executed
            .map(|written| (written.block.start, written.is(Construct::Atomic)))
            .chain(others.map(|at| (at, false)))
        {
            if let Some(owner) = owners[at] {
                has_openmp[owner] = true;
                is_parallel[owner] |= !is_atomic;
            }
        }
        Self {
            declarations: Declarations::of(code, &owners),
            code,
            options,
            functions,
            owners,
            directives,
            has_openmp,
            is_parallel,
        }
    }

    /// For each token and for the end of the text, whether one of `ranges` holds it.
    pub fn covered_by(&self, mut ranges: Vec<Range<usize>>) -> Vec<bool> {
        let mut covered = vec![false; self.code.tokens.len() + 1];
        ranges.sort_by_key(|range| range.start);
        let mut done = 0;
        for range in ranges {
            let start = range.start.max(done);
            done = range.end.max(start);
            covered[start..done].fill(true);
        }
        covered
    }
}
