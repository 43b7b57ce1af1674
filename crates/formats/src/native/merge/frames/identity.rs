//! Tells which call of a frame is a function that has a probe.

use rsinst_model::files::file_name;
use rsinst_model::{Kind, PathId, Profile, Region};

use super::resolved::ResolvedFrame;
use crate::symbols::{Call, Purpose};

/// Whether a function with a probe is the one that a frame names.
pub fn is_same(region: &Region, call: &Call) -> bool {
    if call.line == 0 {
        let is_same_name = region.name.split('(').next() == call.name.split('(').next();
        // A lambda's name begins with that of the function around it.
        let is_inner = call.name.contains("::{lambda");
        return region.short_name == call.short_name && is_same_name && !is_inner;
    }
    // A declaration may take a few lines.
    let lines = region.line.saturating_sub(2)..=region.end_line.max(region.line);
    region.short_name == call.short_name
        && file_name(&region.file) == file_name(&call.file)
        && lines.contains(&call.line)
}

/// Whether the statement that runs is among a region's lines.
pub fn runs_in(region: &Region, call: &Call) -> bool {
    (region.line..=region.end_line).contains(&call.at_line)
        && file_name(&region.file) == file_name(&call.at_file)
}

/// A lambda's probe has the name of its variable, and GCC does not say on which line it begins.
fn may_be_lambda(region: &Region, call: &Call) -> bool {
    call.may_be_lambda() && [0, region.line].contains(&call.line) && runs_in(region, call)
}

/// Whether a call may be that of a region, with or without a probe.
pub fn may_be(region: &Region, call: &Call) -> bool {
    region.short_name == call.short_name || may_be_lambda(region, call)
}

impl ResolvedFrame {
    fn bare_calls(&self) -> impl DoubleEndedIterator<Item = &Call> + ExactSizeIterator {
        self.calls.iter().map(|(call, _)| call)
    }

    pub fn is_fortran_probe(&self) -> bool {
        let is_probe = |name: String| name.contains("_fenter") || name.contains("_fexit");
        let mut own = self
            .bare_calls()
            .filter(|call| call.purpose == Purpose::Own);
        own.any(|call| is_probe(call.name.to_ascii_lowercase()))
    }

    /// Which call is surely that of a function with a probe.
    pub fn call_of(&self, function: &Region) -> Option<usize> {
        let found = self.bare_calls().rposition(|call| is_same(function, call));
        // A call on a lambda's first line is rather that of the code which passes it on.
        let is_in_body = |call: &Call| runs_in(function, call) && call.at_line > function.line;
        let is_its_construct = |call: &Call| call.purpose == Purpose::Outlined && is_in_body(call);
        if found.is_some() || self.bare_calls().any(is_its_construct) {
            return found;
        }
        let is_lambda = |call| may_be_lambda(function, call);
        let surest = self
            .bare_calls()
            .position(|call| is_lambda(call) && is_in_body(call));
        surest.or_else(|| self.bare_calls().rposition(is_lambda))
    }

    /// The same where the frame is known to hold the function, so that a short name is enough.
    pub fn likely_call_of(&self, function: &Region) -> Option<usize> {
        let by_name = || {
            self.bare_calls()
                .rposition(|call| call.short_name == function.short_name)
        };
        self.call_of(function).or_else(by_name)
    }

    /// Whether it holds a function that is shortly above the one in which a path ends.
    pub fn holds_caller(&self, profile: &Profile, path: PathId) -> bool {
        const MOST_INLINED: usize = 8;
        let mut callers = profile.tree.ancestry(path).skip(1).take(MOST_INLINED);
        profile.region_at(path).kind == Kind::Function
            && callers.any(|caller| self.call_of(profile.region_at(caller)).is_some())
    }
}
