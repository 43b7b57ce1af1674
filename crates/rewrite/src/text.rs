//! What goes into the rewriter, and what comes out.

use rsinst_model::Record;
use rsinst_model::loops::Loop;

/// One translation unit.
#[derive(Clone, Copy, Debug)]
pub struct Source<'a> {
    /// The preprocessor's output, line markers included; or plain Fortran text.
    pub text: &'a [u8],
    /// The file's name as the command line gave it, which holds until the first line marker.
    pub name: &'a [u8],
}

/// A translation unit with its probes.
#[derive(Clone, Debug, Default)]
pub struct Rewritten {
    /// The text to compile, in the source's own form and with the same line numbers.
    pub text: Vec<u8>,
    /// Every region of the user's text. Those without a probe say why in `omitted`.
    pub regions: Vec<Record>,
    /// Every loop of the user's text. None has a probe.
    pub loops: Vec<Loop>,
    /// What should have had a probe and has none, a short phrase each. Kinds of function that are
    /// never probed, and regions that the options leave out, do not count.
    pub shortfalls: Vec<String>,
    /// Whether the text must be compiled without type-based alias analysis, because a function that
    /// gets one object under two types may no longer be inlined.
    pub relies_on_aliasing: bool,
    /// Whether the text might compile although its original does not.
    pub may_hide_errors: bool,
}

/// A text that gets no probes at all, with the reason as a short phrase.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Refusal(pub String);
