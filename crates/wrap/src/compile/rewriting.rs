//! What the rewriter is told about a compilation.

use anyhow::{Result, bail};
use rsinst_rewrite::{Changes, Effort, Functions, Options};

use super::jobs::Jobs;
use crate::compiler::{Compiler, Family};
use crate::line::Role;

/// Who may put a name before LLVM's banner without having changed its OpenMP.
const DISTRIBUTORS: &[&str] = &["Debian ", "Ubuntu ", "Alpine "];

/// How the flags start with which a compiler counts the lines and branches of its text, or reads
/// such counts.
const COUNTING_FLAGS: &[&str] = &[
    "--coverage",
    "-coverage",
    "-ftest-coverage",
    "-fprofile-arcs",
    "-fbranch-probabilities",
    "-fprofile-generate",
    "-fprofile-use",
    "-fprofile-instr-",
    "-fcs-profile-generate",
];

/// How the flags start that give `long`, or a type of Fortran, another size.
const RESIZING_FLAGS: &str = "-m32 -mx32 -fdefault- -freal-4- -freal-8- -finteger-4- -r8 -r16 -i2 -i8 -real-size \
    -integer-size -double-size -autodouble -Mr8 -Mi8 -sreal64 -sinteger64 -sdefault64";

/// Whether this is one of the compilers that the tests run, and no vendor's fork of one.
pub fn is_tested(compiler: &Compiler, is_fortran: bool) -> bool {
    let unbranded = |name: &&str| compiler.banner.strip_prefix(*name);
    let banner = DISTRIBUTORS
        .iter()
        .find_map(unbranded)
        .unwrap_or(&compiler.banner);
    let names: &[&str] = match is_fortran {
        false => &["clang version", "Intel(R) oneAPI DPC++/C++"],
        true => &["flang-new version", "flang version", "ifx (IFX)"],
    };
    compiler.family == Family::Gnu || names.iter().any(|name| banner.starts_with(name))
}

/// The changes to directives with which a compiler passes the cases in `tests/programs/cases`.
/// `spec/probes.md` has the same table.
fn tested_changes(compiler: &Compiler, is_fortran: bool) -> Changes {
    match compiler.family {
        Family::Gnu => Changes::ALL,
        _ if is_tested(compiler, is_fortran) => Changes {
            split_scan: false,
            // ifx crashes on `do simd if(x)`, and refuses `if(simd: x)`.
            split_simd_condition: !compiler.banner.starts_with("ifx"),
            workshare_nowait: false,
            drop_empty_sections: false,
            ..Changes::ALL
        },
        _ => Changes::default(),
    }
}

fn flags(jobs: Jobs<'_>) -> impl Iterator<Item = &str> {
    let arguments = jobs.session.line.arguments.iter();
    arguments.filter_map(|argument| argument.words.first()?.to_str())
}

/// Fails where probes would change the figures of a coverage tool, or of a profile-guided build.
pub fn check_coverage(jobs: Jobs) -> Result<()> {
    if jobs.session.line.has(Role::SourceCoverage) {
        bail!("-fcoverage-mapping would count the probes' lines and branches");
    }
    let is_counting = |word: &&str| COUNTING_FLAGS.iter().any(|start| word.starts_with(start));
    match flags(jobs).find(is_counting) {
        Some(flag) => bail!("{flag} would count the probes' lines and branches"),
        None => Ok(()),
    }
}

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
    let resizes = |word: &str| {
        RESIZING_FLAGS
            .split(' ')
            .any(|start| word.starts_with(start))
    };
    options.has_usual_sizes = !flags(jobs).any(resizes);
    options.changes = tested_changes(&session.compiler, unit.is_fortran());
    // GCC's library runs every task as a tied one.
    options.moves_tasks = session.compiler.family != Family::Gnu;
    options.evaluates_clauses_once = session.compiler.family != Family::Gnu;
    options.heeds_comments =
        session.compiler.family == Family::Gnu && !session.options.no_line_markers;
    options.locates_macros_at_end = session.compiler.family == Family::Clang;
    options.annotations = session.options.annotations;
    options.disabled = session.options.disabled.clone();
    let measures_directives = session.options.measures_directives();
    options.probes_openacc = measures_directives && !session.options.wishes.is_off("openacc");
    if !measures_directives {
        options.disabled.0.push("omp".into());
    }
    options
}
