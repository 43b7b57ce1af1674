//! Asks the compiler what it makes of each inner loop, while it compiles the rewritten text.
//!
//! The answer goes to a file, so the messages stay as they are, and no flag for it is recorded in the
//! object. That rules out GCC's `-fopt-info`, which enters the debugging information.

mod intel;

use std::collections::HashMap;
use std::ffi::OsString;
use std::fs;
use std::path::PathBuf;

use rsinst_model::files::file_name;
use rsinst_model::loops::{Loop, LoopKind, Remark};

use super::jobs::Jobs;
use super::rewriting::is_tested;
use crate::compiler::Family;
use crate::line::Role;

/// Older versions misread a dump's file name that has a dash.
const FIRST_GCC: u32 = 12;
/// With these flags the question would be recorded, or change what else the compiler writes.
const CONFLICTS: &str = "-frecord- -grecord-command -fcompare-debug -g0 -ggdb0 -fembed-bitcode";

/// Parts of GCC's messages,
const OF_GCC: &[(&str, Remark)] = &[
    ("loop vectorized", Remark::Vectorised),
    ("loop contains function calls", Remark::Call),
    (
        "number of iterations cannot be computed",
        Remark::UnknownCount,
    ),
    ("control flow in loop", Remark::Branch),
    ("is not affine", Remark::IrregularAccess),
    ("possible dependence between", Remark::Dependence),
    (
        "versioning for alias run-time tests exceeds",
        Remark::Overlap,
    ),
    ("would need a runtime", Remark::Level),
    ("iterations would need to be peeled", Remark::Level),
    ("vectorization not profitable", Remark::Cost),
    ("costings not worthwhile", Remark::Cost),
    ("couldn't vectorize loop", Remark::Other),
];

/// and of LLVM's.
const OF_LLVM: &[(&str, Remark)] = &[
    ("vectorized loop", Remark::Vectorised),
    ("-fno-math-errno", Remark::Errno),
    ("call instruction cannot be vectorized", Remark::Call),
    ("CantComputeNumberOfIterations", Remark::UnknownCount),
    ("CFGNotUnderstood", Remark::Branch),
    ("NoCFGForSelect", Remark::Branch),
    ("LoopContainsSwitch", Remark::Branch),
    ("CantIdentifyArrayBounds", Remark::IrregularAccess),
    ("NonReductionValueUsedOutsideLoop", Remark::Dependence),
    ("UnsafeDep", Remark::Dependence),
    ("UnsafeMemDep", Remark::Dependence),
    ("CantReorderFPOps", Remark::Sum),
    ("CantReorderMemOps", Remark::Overlap),
    ("VectorizationNotBeneficial", Remark::Cost),
    ("MissedDetails", Remark::Other),
];

/// A file's name without its folders, a line, and what is said of it.
type Said<'a> = (&'a str, u32, Remark);

fn path(jobs: Jobs) -> PathBuf {
    jobs.unit.folder.join("remarks")
}

fn to_file(jobs: Jobs, flag: &str) -> OsString {
    OsString::from_iter([flag.as_ref(), path(jobs).as_os_str()])
}

/// What to add to the compilation of a text with these loops.
pub fn flags(jobs: Jobs, loops: &[Loop]) -> Vec<OsString> {
    let Jobs { session, unit } = jobs;
    let compiler = &session.compiler;
    let level = session.words().filter(|word| word.starts_with("-O")).last();
    let vectorises = match level.as_deref() {
        // Intel's compilers optimise unasked.
        None | Some("-O") => intel::is_wanted(jobs),
        Some(level) => !matches!(level, "-O0" | "-Og" | "-O1"),
    };
    if loops.is_empty()
        || !vectorises
        || session.has_word_starting(CONFLICTS)
        || session.line.switch(Role::LinkTimeOptimisation) == Some(true)
        || session.options.no_line_markers
        || !is_tested(compiler, unit.is_fortran())
        || !compiler.is_direct()
    {
        return Vec::new();
    }
    let to_file = |flag: &str| to_file(jobs, flag);
    match compiler.family {
        _ if intel::is_wanted(jobs) => intel::flags(jobs).unwrap_or_default(),
        Family::Gnu if compiler.major_version >= FIRST_GCC => {
            vec![to_file("-fdump-tree-vect-missed-optimized=")]
        }
        Family::Clang | Family::Flang => vec![
            to_file("-foptimization-record-file="),
            "-foptimization-record-passes=loop-vectorize".into(),
        ],
        _ => Vec::new(),
    }
}

/// Whether the question itself can make the compiler fail, as icx does on some OpenMP loops.
pub fn may_crash(jobs: Jobs) -> bool {
    intel::is_wanted(jobs)
}

/// The loops with their remarks, if the compilation has left any.
pub fn annotated(jobs: Jobs, loops: &[Loop]) -> Option<Vec<Loop>> {
    let bytes = fs::read(path(jobs)).ok()?;
    let text = String::from_utf8_lossy(&bytes);
    let said = match jobs.session.compiler.family {
        _ if intel::is_wanted(jobs) => intel::read(&text),
        Family::Gnu => attempts_of_gcc(&text),
        _ => Vec::from_iter(text.split("\n--- ").filter_map(of_llvm)),
    };
    let mut loops = loops.to_vec();
    annotate(&mut loops, &said);
    Some(loops)
}

fn meaning(table: &[(&str, Remark)], text: &str) -> Option<Remark> {
    let found = table.iter().find(|(part, _)| text.contains(part));
    found.map(|&(_, remark)| remark)
}

/// GCC ends what it says of a loop with its verdict and the loop's place. It tries an outer loop
/// first, and may give that the place of the inner one. So only the last failure at a place counts.
fn attempts_of_gcc(dump: &str) -> Vec<Said<'_>> {
    let (mut said, mut failures, mut reason) = (Vec::new(), HashMap::new(), Remark::Other);
    for (file, line, remark) in dump.lines().filter_map(of_gcc) {
        reason = reason.min(remark);
        match remark {
            Remark::Vectorised => said.push((file, line, remark)),
            Remark::Other => _ = failures.insert((file, line), reason),
            _ => continue,
        }
        reason = Remark::Other;
    }
    said.extend(
        failures
            .into_iter()
            .map(|((file, line), it)| (file, line, it)),
    );
    said
}

/// `a.c:4:17: missed: couldn't vectorize loop`.
fn of_gcc(line: &str) -> Option<Said<'_>> {
    let parts = line.split_once(": missed: ");
    let (place, text) = parts.or_else(|| line.split_once(": optimized: "))?;
    let (file, number) = place.rsplit_once(':')?.0.rsplit_once(':')?;
    Some((
        file_name(file),
        number.parse().ok()?,
        meaning(OF_GCC, text)?,
    ))
}

/// A document of YAML, with `DebugLoc: { File: a.c, Line: 4, Column: 3 }` on one line or two.
fn of_llvm(document: &str) -> Option<Said<'_>> {
    let (file, rest) = document.split_once("{ File: ")?.1.split_once(" Line: ")?;
    let file = file.trim_end().trim_matches([',', '\'', '"']);
    let number = rest.split_once(',')?.0.parse().ok()?;
    Some((file_name(file), number, meaning(OF_LLVM, document)?))
}

/// Compilers only try inner loops, so what they say of others means nothing.
fn annotate(loops: &mut [Loop], said: &[Said]) {
    let mut innermost = HashMap::<(&str, u32), usize>::new();
    let mut is_outer = vec![false; loops.len()];
    let mut by_depth = Vec::from_iter(loops.iter().enumerate());
    by_depth.retain(|(_, it)| it.kind != LoopKind::PossibleArrayStatement || it.depth == 1);
    by_depth.sort_by_key(|(_, it)| it.depth);
    for (index, one) in by_depth {
        for line in one.line..=one.end_line {
            if let Some(outer) = innermost.insert((file_name(&one.file), line), index) {
                is_outer[outer] |= loops[outer].depth < one.depth;
            }
        }
    }
    let placed = said
        .iter()
        .filter_map(|&(file, line, remark)| Some((*innermost.get(&(file, line))?, remark)));
    for (index, remark) in Vec::from_iter(placed.filter(|&(index, _)| !is_outer[index])) {
        let known = &mut loops[index].remark;
        *known = Some(known.map_or(remark, |known| known.min(remark)));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_gcc_says_of_an_outer_loop_is_not_held_against_the_inner_one() {
        let dump = "a.c:7:9: missed: not vectorized: control flow in loop.\n\
            a.c:7:9: missed: couldn't vectorize loop\n\
            a.c:8:3: missed: would need a runtime alias check\n\
            a.c:7:9: missed: couldn't vectorize loop\n";
        assert_eq!(attempts_of_gcc(dump), [("a.c", 7, Remark::Level)]);
    }

    #[test]
    fn places_are_read_however_files_are_spelt() {
        let line =
            "../a:b/c d.c:11:17: missed:   not vectorized: unsupported control flow in loop.";
        assert_eq!(of_gcc(line), Some(("c d.c", 11, Remark::Branch)));
        let document = "Name: UnsafeDep\nDebugLoc: { File: '/x/c d.c', \n   Line: 7, Column: 2 }";
        assert_eq!(of_llvm(document), Some(("c d.c", 7, Remark::Dependence)));
    }
}
