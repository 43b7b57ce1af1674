//! Keeps line tables where the user has asked for no debugging information, so that samples can be
//! given their lines and their inlined functions. The flags for that leave the machine code alone,
//! and record no command line, which may hold a secret.

use std::ffi::OsString;

use super::jobs::Jobs;
use super::rewriting::is_tested;
use super::{device, precompiled};
use crate::compiler::Family;
use crate::line::{CommandLine, Role};
use crate::session::Session;

const NO_RECORD: &str = "-gno-record-gcc-switches";

const GNU: &[&str] = &["-g1", NO_RECORD];
/// Without the second flag an inlined function has only its bare name, and no place.
const CLANG: &[&str] = &[
    "-gline-tables-only",
    "-fdebug-info-for-profiling",
    NO_RECORD,
];
/// If its driver saw a `-g`, it would stop optimising by default and record the command line.
const ICX: &[&str] = &[
    "-Xclang",
    "-debug-info-kind=line-tables-only",
    "-Xclang",
    "-fdebug-info-for-profiling",
];
const FLANG: &[&str] = &["-gline-tables-only"];
const IFX: &str = "-g1";

/// The flags that settle the matter, besides `-g` with or without a level.
const CHOICES: &str = "-debug -nodebug --debug -s";
/// How the others start. Those of the last line make the code depend on the line tables.
const CHOICES_STARTS: &str = "-ggdb -gdwarf -gline- -gmlt -glldb -gsce -gdbx -gstabs -gctf -gbtf \
    -gcodeview -gmodules -gtoggle -gfull -gused -gsplit-dwarf -grecord- --debug= -debug-info-kind \
    --gdwarf --gstabs --gen-debug \
    -fauto-profile -fprofile-sample -fpseudo-probe";
const STRIPPING: &[&str] = &["-s", "-S", "--strip-all", "--strip-debug"];

/// What to add to a compilation of this source that has no device pass.
pub fn flags<'a>(jobs: Jobs<'a>) -> &'a [OsString] {
    let chosen = || choose(jobs).unwrap_or_default();
    jobs.unit.line_flags.get_or_init(chosen)
}

/// What to add to a command whose sources Clang compiles for OpenMP's devices too. The flags give
/// lines to the host's side alone, and its directives then tell the library where they stand. They
/// are taken only if the driver's plan shows that they reach nothing that makes the devices' code.
pub fn for_host_alone(session: &Session) -> Vec<OsString> {
    /// The first is for Clang 17 and later.
    const WAYS: [&str; 2] = [
        "-Xarch_host -gline-tables-only -Xarch_host -fdebug-info-for-profiling",
        "-gline-tables-only -fdebug-info-for-profiling -Xopenmp-target -g0",
    ];
    let compiler = &session.compiler;
    let is_wanted = compiler.family == Family::Clang
        && !compiler.banner.starts_with("Intel")
        && is_tested(compiler, false)
        && session.has_openmp()
        && !(session.options.no_line_markers || session.options.dry_run)
        && !(is_settled_by(&session.line) || is_settled_by(&compiler.added));
    let with_plan = |way: &str| {
        let flags = Vec::from_iter(way.split(' ').chain([NO_RECORD]).map(OsString::from));
        let words = [&session.invocation.words[..], &flags, &["-###".into()]].concat();
        let answer = session.runner.capture(&session.job(words)).ok()?;
        let plan = String::from_utf8_lossy(&answer.stderr);
        (answer.status.success() && spares_devices(&plan)).then_some(flags)
    };
    let mut ways = WAYS.into_iter().filter(|_| is_wanted);
    ways.find_map(with_plan).unwrap_or_default()
}

/// Whether a driver's plan has jobs for OpenMP's devices, and gives them no debugging information.
fn spares_devices(plan: &str) -> bool {
    fn architecture(job: &str) -> Option<&str> {
        job.split_once(r#""-triple" ""#)?.1.split('-').next()
    }
    let is_devices = |job: &&str| device::PASSES.iter().any(|flag| job.contains(flag));
    let jobs = plan.lines().filter(|job| job.contains(r#""-cc1""#));
    let (devices, hosts): (Vec<_>, Vec<_>) = jobs.partition(is_devices);
    // Where a link only joins the objects of the host's own processor, it ignores that flag.
    let is_only_joined =
        |job: &&str| hosts.first().map(|host| architecture(host)) == Some(architecture(job));
    let is_plain = |job: &&str| job.contains("-fopenmp-is-") && !job.contains("-debug-info-kind=");
    !devices.is_empty()
        && devices.iter().all(is_plain)
        && (!plan.contains("--device-debug") || devices.iter().all(is_only_joined))
        && !plan.contains(" warning: ")
        && !plan.contains(" error: ")
}

/// With line tables, GCC refuses a header that was precompiled without. Nor may the header get them,
/// since GCC would then take it for a source with `-g`, and describe none of its types.
pub fn forgo_if_precompiled(jobs: Jobs, text: &[u8]) {
    if !jobs.unit.is_fortran() && precompiled::loaded_by(text).is_some() {
        jobs.unit.line_flags.get_or_init(Vec::new);
    }
}

/// GCC's optimiser records the flags of the link that runs it.
pub fn link_flag(family: Family, line: &CommandLine) -> Option<OsString> {
    let optimises = line.switch(Role::LinkTimeOptimisation) == Some(true);
    (family == Family::Gnu && optimises && !is_settled_by(line)).then(|| NO_RECORD.into())
}

fn choose(jobs: Jobs) -> Option<Vec<OsString>> {
    let Jobs { session, unit } = jobs;
    let compiler = &session.compiler;
    if !is_tested(compiler, unit.is_fortran())
        || session.options.no_line_markers
        || is_settled_by(&session.line)
        || is_settled_by(&compiler.added)
    {
        return None;
    }
    // A script may add flags of its own.
    let is_open = compiler.is_direct() && compiler.family != Family::Vendor;
    let plan = match is_open || session.options.dry_run {
        true => String::new(),
        false => drivers_plan(jobs)?,
    };
    let planned = plan.split_whitespace();
    let mut planned = planned.map(|word| word.trim_matches(['"', '\'']));
    if planned.clone().any(is_choice) {
        return None;
    }
    let flags = match compiler.family {
        Family::Gnu => GNU,
        Family::Clang if compiler.banner.starts_with("Intel") => ICX,
        Family::Clang => CLANG,
        Family::Flang => FLANG,
        _ if session.line.words().any(|word| word.starts_with("-O")) => &[IFX],
        // Beside any `-g`, its level of optimisation would be 0 by default.
        _ => &[IFX, planned.rfind(|word| word.starts_with("-O"))?],
    };
    Some(flags.iter().map(Into::into).collect())
}

fn drivers_plan(jobs: Jobs) -> Option<String> {
    let answer = jobs.session.runner.capture(&jobs.question("-###")).ok()?;
    let text = [answer.stdout, answer.stderr].concat();
    (answer.status.success()).then(|| String::from_utf8_lossy(&text).into_owned())
}

fn is_settled_by(line: &CommandLine) -> bool {
    line.tells_linker(STRIPPING) || line.words().any(|word| is_choice(&word))
}

/// Whether this flag asks for debugging information or for none.
fn is_choice(word: &str) -> bool {
    if let Some(for_assembler) = word.strip_prefix("-Wa,") {
        return for_assembler.split(',').any(is_choice);
    }
    let level = word.strip_prefix("-g");
    level.is_some_and(|level| level.bytes().all(|byte| byte.is_ascii_digit()))
        || CHOICES.split(' ').any(|flag| word == flag)
        || (CHOICES_STARTS.split(' ')).any(|start| word.starts_with(start))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_flags_about_debugging_information_settle_the_matter() {
        for word in "-g -g0 -g3 -ggdb0 -gdwarf-4 -s -debug -Wa,-L,--gdwarf-5".split(' ') {
            assert!(is_choice(word), "{word}");
        }
        let others = "-gz -gen-dep -gcc-name=gcc -gno-column-info -debugger-tuning=gdb -static";
        for word in others.split(' ') {
            assert!(!is_choice(word), "{word}");
        }
    }
}
