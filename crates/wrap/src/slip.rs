//! `rsinst ./app` and `rsinst mpirun ./app`: a program stands where the compiler belongs.
//!
//! The command still runs unchanged, since it may be a step of a build, but the user is told.

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::path::Path;
use std::{env, iter};

use object::{Object, ReadCache};
use rsinst_toolchain::launchers::is_launcher;
use rsinst_toolchain::{find_program, message};

use crate::driver::DriverName;
use crate::invocation::Invocation;
use crate::line::{Argument, CommandLine, Kind, Role};
use crate::message::quoted;
use crate::options::Mode;
use crate::process::NESTED_VARIABLE;
use crate::table::BUILDS_SECTION;

/// What a build may start through the same launcher as its compiler.
const BUILD_STEPS: &[&str] = &[
    "ar", "as", "cpp", "ld", "libtool", "lld", "mold", "nm", "nvcc", "objcopy", "ranlib", "strip",
];

/// What starts the compilers itself.
const BUILD_SYSTEMS: &[&str] = &["make", "gmake", "ninja", "cmake", "meson", "configure"];

/// Says so if a command that is passed through seems to be no compiler's.
pub fn note(invocation: &Invocation) {
    let is_meant = invocation.options.mode == Mode::None || env::var_os(NESTED_VARIABLE).is_some();
    if !is_meant && let Some(advice) = advice(&invocation.compiler, &invocation.words) {
        message::note(format_args!("note: {advice}"));
    }
}

fn advice(program: &OsStr, words: &[OsString]) -> Option<String> {
    let name = Path::new(program).file_name()?.to_string_lossy();
    let has_part = |names: &[&str]| name.split(['-', '.']).any(|part| names.contains(&part));
    if DriverName::of(program).is_some() || has_part(BUILD_STEPS) {
        return None;
    }
    let command = quoted(iter::once(program).chain(words.iter().map(OsString::as_os_str)));
    if BUILD_SYSTEMS.contains(&&*name) {
        return Some(format!(
            "rsinst belongs before the compiler, not before {name}, as in CC=\"rsinst gcc\""
        ));
    }
    if words.iter().any(|word| Path::new(word).ends_with("rsinst")) {
        return None;
    }
    let is_started = |word: &OsString| is_launcher(program) && is_measured(word);
    if is_measured(program) || words.iter().any(is_started) {
        return Some(format!(
            "this program measures itself, and needs neither `rsinst` nor `rsinst run` before it: {command}"
        ));
    }
    (is_launcher(program) || !is_for_compiler(words)).then(|| {
        format!("{name} is no compiler, so it runs unmeasured. To measure it: rsinst run {command}")
    })
}

/// Whether these look like the arguments of a compiler that has an unknown name.
fn is_for_compiler(words: &[OsString]) -> bool {
    let line = CommandLine::parse(words);
    let is_code = |argument: &Argument| match argument.kind() {
        Some(Kind::LinkerInput) => {
            let suffix = Path::new(&argument.value).extension().unwrap_or_default();
            ["o", "a", "so", "lo"].iter().any(|known| suffix == *known)
        }
        kind => kind.is_some(),
    };
    let is_question = |word: &OsString| {
        let word = word.to_string_lossy().to_lowercase();
        word == "-v"
            || word.starts_with("-wl,")
            || word.starts_with('-') && word.ends_with("version")
    };
    line.has(Role::NoBuild)
        || line.has(Role::CompileOnly) && line.has(Role::Operand)
        || line.arguments.iter().any(is_code)
        || words.iter().all(is_question) && !words.is_empty()
        || words
            .iter()
            .any(|word| word.as_encoded_bytes().starts_with(b"@"))
}

/// Whether this is a program that was linked with rsinst.
fn is_measured(word: &OsStr) -> bool {
    let here = || find_program(Path::new(".").join(word).as_os_str());
    let file = find_program(word).or_else(here).map(File::open);
    let Some(Ok(file)) = file else {
        return false;
    };
    let content = ReadCache::new(file);
    let program = object::File::parse(&content);
    program.is_ok_and(|program| program.section_by_name(BUILDS_SECTION).is_some())
}
