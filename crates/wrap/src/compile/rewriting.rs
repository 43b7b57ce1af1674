//! What the rewriter is told about a compilation.

use rsinst_rewrite::{Effort, Functions, Options};

use super::jobs::Jobs;
use crate::compiler::Family;
use crate::line::Role;
use crate::options::Mode;

pub fn options(jobs: Jobs, effort: Effort, has_functions: bool) -> Options {
    let Jobs { session, unit } = jobs;
    let mut options = Options::new(unit.language);
    options.functions = if has_functions {
        session.options.functions()
    } else {
        Functions::None
    };
    options.effort = effort;
    options.openmp = session.has_openmp();
    options.openacc = session.line.switch(Role::OpenAcc).unwrap_or(false);
    options.gnu_inline = session.line.switch(Role::GnuInline).unwrap_or(false);
    options.drops_empty_sections = session.compiler.family == Family::Gnu;
    options.splits_scans = session.compiler.family == Family::Gnu;
    options.evaluates_clauses_once = session.compiler.family != Family::Gnu;
    options.heeds_comments =
        session.compiler.family == Family::Gnu && !session.options.no_line_markers;
    options.locates_macros_at_end = session.compiler.family == Family::Clang;
    options.annotations = session.options.annotations;
    options.disabled = session.options.disabled.clone();
    if matches!(session.options.mode, Mode::Chosen(variant) if !variant.openmp) {
        options.disabled.0.push("omp".into());
    }
    options
}
