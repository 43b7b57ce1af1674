//! Recognises a compilation that also makes code for a device, such as a GPU.
//!
//! Most compilers then read the source once for each side, with other macros and headers, so no
//! preprocessed text can stand for it. Such a source is compiled as it is.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::{env, fmt, fs};

use anyhow::{Result, bail};
use memchr::memmem;

use super::jobs::Jobs;
use crate::compiler::Family;
use crate::line::{Argument, Role};
use crate::session::Session;

/// The flags that ask for a device pass, each up to its `=`: LLVM's and Intel's, NVIDIA's, IBM's.
const FLAGS: &str = "-fopenmp-targets -qopenmp-targets -fopenmp-target-do-concurrent --offload \
    --offload-targets -fsycl -fsycl-device-only --hipstdpar \
    -cuda -Mcuda -stdpar -acc -ta -qoffload -qcuda";
/// The values with which such a flag stays on the host.
const HOST_VALUES: &[&str] = &["host", "multicore", "none"];
/// Flags that ask for a device pass if `gpu` is among their values.
const CHOOSING_FLAGS: &[&str] = &["-mp", "-target"];
/// Drivers that add such flags themselves.
const DRIVERS: &[&str] = &["hipcc", "dpcpp", "acpp", "syclcc", "nvcc_wrapper"];
/// Cray's drivers offload to the device that this variable names.
const CRAY_VARIABLE: &str = "CRAY_ACCEL_TARGET";
const CRAY_DRIVERS: &[&str] = &["cc", "CC", "ftn", "craycc", "crayCC", "craycxx", "crayftn"];

/// The suffixes and `-x` names of the languages that always have a device pass.
const LANGUAGES: &[&str] = &["cu", "cuda", "cuf", "CUF", "hip", "cl"];

/// How LLVM's drivers mark the jobs for a device in their plans.
pub const PASSES: [&str; 2] = ["-is-device\"", "-is-target-device\""];

/// A device pass as the reason for no probes, with what gave it away.
#[derive(Debug)]
pub struct Pass(String);

impl fmt::Display for Pass {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "it is compiled for a device too ({})", self.0)
    }
}

fn reason(cause: impl fmt::Display) -> String {
    Pass(cause.to_string()).to_string()
}

/// Why every source of this command has a device pass, if the command shows that it has.
pub fn asked_for(session: &Session) -> Option<String> {
    let program = Path::new(&session.invocation.compiler).file_name()?;
    let arguments = session.compiler.added.arguments.iter();
    let words = arguments
        .chain(&session.line.arguments)
        .filter_map(|argument| argument.words.first()?.to_str());
    let by_flag = asking_flag(words, session.has_openmp());
    let by_driver = DRIVERS.iter().copied().find(|name| program == *name);
    let cause = by_flag.or(by_driver).or_else(|| crays_cause(session));
    cause.map(reason)
}

/// The same for one source, by its language.
pub fn in_language(source: &Argument) -> Option<String> {
    let suffix = || Path::new(&source.value).extension();
    let language = source.language.as_deref().or_else(suffix)?.to_str()?;
    LANGUAGES
        .contains(&language)
        .then(|| reason(format_args!("its language is {language}")))
}

fn asking_flag<'a>(words: impl Iterator<Item = &'a str>, has_openmp: bool) -> Option<&'a str> {
    let mut asking: Vec<&str> = Vec::new();
    for word in words {
        let (name, list) = word.split_once('=').unwrap_or((word, ""));
        let mut values = list.split(',');
        let asks = match name {
            // Without OpenMP it serves only the languages that have a device pass anyway.
            "--offload-arch" => has_openmp,
            _ if CHOOSING_FLAGS.contains(&name) => values.any(|value| value == "gpu"),
            _ if FLAGS.split(' ').any(|flag| flag == name) => {
                !values.all(|value| HOST_VALUES.contains(&value))
            }
            _ => false,
        };
        asking.extend(asks.then_some(name));
        match name {
            "-fno-sycl" => asking.retain(|flag| *flag != "-fsycl"),
            "-noacc" => asking.retain(|flag| *flag != "-acc"),
            _ => {}
        }
    }
    asking.first().copied()
}

fn crays_cause(session: &Session) -> Option<&'static str> {
    env::var_os(CRAY_VARIABLE).filter(|device| !device.is_empty() && device != "host")?;
    let compiler = &session.compiler;
    let is_crays = compiler
        .name
        .is_some_and(|name| CRAY_DRIVERS.contains(&name.bare));
    // Cray Fortran obeys OpenACC unless it is told not to.
    let has_openacc =
        (session.line.switch(Role::OpenAcc)).unwrap_or(compiler.family == Family::CrayFortran);
    (is_crays && (has_openacc || session.has_openmp())).then_some(CRAY_VARIABLE)
}

/// Fails if LLVM's driver plans a device pass that a script or a configuration file has asked for.
/// Asking takes time, so it is done only where there is a script, or may be a directive to offload.
pub fn check_plan(jobs: Jobs, text: Option<&[u8]>) -> Result<()> {
    const DIRECTIVES: [&str; 4] = [
        "omp target",
        "declare target",
        "OMP TARGET",
        "DECLARE TARGET",
    ];
    let session = jobs.session;
    let may_offload =
        || text.is_none_or(|text| session.has_openmp() && holds_any(text, &DIRECTIVES));
    if matches!(session.compiler.family, Family::Clang | Family::Flang)
        && (may_offload() || !session.compiler.is_direct())
        && holds_any(
            &session.runner.capture(&jobs.question("-###"))?.stderr,
            &PASSES,
        )
    {
        bail!(Pass("its driver says so".into()));
    }
    Ok(())
}

/// Fails if GCC has put code into this object that the link will compile for a device.
///
/// GCC reads a source once, so one without such code can have probes. Distributions' builds store
/// that code even where no device's compiler is installed, and then it only ever runs on the host.
pub fn check_object(jobs: Jobs, object: &Path) -> Result<()> {
    let session = jobs.session;
    let has_directives = session.has_openmp() || session.line.switch(Role::OpenAcc) == Some(true);
    if session.compiler.family != Family::Gnu
        || !has_directives
        || !holds_any(&fs::read(object)?, &[".gnu.offload_lto_"])
    {
        return Ok(());
    }
    let flags = session.line.arguments.iter().flat_map(|flag| &flag.words);
    let mut choices = flags.filter_map(|word| word.to_str()?.strip_prefix("-foffload="));
    if choices.any(|choice| choice != "disable" && choice != "default") {
        bail!(Pass("-foffload".into()));
    }
    let question = jobs.question("-print-prog-name=lto-wrapper");
    let answer = session.runner.capture(&question)?.stdout;
    let program = OsStr::from_bytes(answer.trim_ascii());
    if Path::new(program).with_file_name("accel").is_dir() {
        bail!(Pass("GCC has a compiler for one".into()));
    }
    Ok(())
}

fn holds_any(text: &[u8], words: &[&str]) -> bool {
    (words.iter()).any(|word| memmem::find(text, word.as_bytes()).is_some())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_vendors_flags_are_known() {
        for (line, flag) in [
            ("-fopenmp --offload-arch=gfx90a", Some("--offload-arch")),
            ("-fopenmp -fopenmp-targets=spir64", Some("-fopenmp-targets")),
            ("-O2 -fsycl", Some("-fsycl")),
            ("-mp=gpu,noautopar", Some("-mp")),
            ("-mp -target=gpu", Some("-target")),
            ("-acc", Some("-acc")),
            ("-acc=gpu,host", Some("-acc")),
            ("-stdpar", Some("-stdpar")),
            ("-Mcuda=cc80", Some("-Mcuda")),
            ("-cuda", Some("-cuda")),
            ("-qsmp=omp -qoffload", Some("-qoffload")),
            ("--offload-arch=gfx90a", None),
            ("-fsycl -fno-sycl", None),
            ("-mp -mp=multicore -acc=multicore -stdpar=multicore", None),
            ("-cudalib=cublas -target -fopenmp-simd", None),
        ] {
            let has_openmp = line.contains("-fopenmp ");
            assert_eq!(asking_flag(line.split(' '), has_openmp), flag, "{line}");
        }
    }
}
