//! What a compiler says about itself. It is asked once, and its answers are cached.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};

use rsinst_runtime::HOST_TARGET;
use rsinst_toolchain::{Cache, Error, Toolchain, find_program, output_of};

use crate::driver::{DriverName, SourceLanguage};
use crate::line::{CommandLine, Dialect, Role, likely_dialect};

/// Whose flags and habits a compiler has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Family {
    Gnu,
    Clang,
    Flang,
    CrayFortran,
    /// Intel's classic compilers and `ifx`, NVIDIA's, and classic Flang, which is AOCC's.
    Vendor,
    Unknown,
}

/// What gives each family away in the output of `--version`; the first match counts.
const BANNERS: &[(&str, Family)] = &[
    ("flang version", Family::Flang),
    ("flang-new version", Family::Flang),
    ("clang version", Family::Clang),
    ("oneAPI DPC++/C++", Family::Clang),
    ("Free Software Foundation", Family::Gnu),
    ("Cray Fortran", Family::CrayFortran),
    ("Intel Corporation", Family::Vendor),
    ("NVIDIA Compilers", Family::Vendor),
    ("PGI Compilers", Family::Vendor),
];

/// Target flags that leave the host's runtime usable.
const HARMLESS_TARGET_FLAGS: &[&str] = &["-m64", "-mabi=lp64", "-mlittle-endian"];

/// The compiler's replies, as it gave them.
#[derive(Debug, Default)]
struct Answers {
    version: String,
    machine: String,
    sysroot: String,
    /// What an MPI wrapper would run.
    show: String,
    finclude: String,
}

impl Answers {
    fn ask(toolchain: &Toolchain, is_mpi_wrapper: bool) -> Self {
        let ask = |flag: &str| {
            let mut command = toolchain.command();
            command.arg(flag).env("LC_ALL", "C");
            let answer = output_of(command.env(crate::process::NESTED_VARIABLE, "1"));
            String::from_utf8_lossy(answer.unwrap_or_default().trim_ascii()).replace('\0', "")
        };
        let mut answers = Self {
            version: ask("--version"),
            ..Self::default()
        };
        let family = answers.family();
        if matches!(family, Family::Gnu | Family::Clang | Family::Flang) {
            answers.machine = ask("-dumpmachine");
        }
        if family == Family::Gnu {
            answers.sysroot = ask("-print-sysroot");
            answers.finclude = ask("-print-file-name=finclude");
        }
        if is_mpi_wrapper {
            answers.show = ask("-show");
        }
        answers
    }

    fn cached(toolchain: &Toolchain, is_mpi_wrapper: bool, cache: &Cache) -> Option<Self> {
        let entry = cache.entry("compiler", &toolchain.fingerprint(), |folder| {
            let answers = Self::ask(toolchain, is_mpi_wrapper);
            // Neither an interruption nor a licence server that was away is worth remembering.
            crate::interrupt::check()?;
            anyhow::ensure!(!answers.version.is_empty());
            let text = [
                answers.version,
                answers.machine,
                answers.sysroot,
                answers.show,
                answers.finclude,
            ]
            .join("\0");
            Ok(fs::write(folder.join("answers"), text).map_err(Error::at(folder))?)
        });
        let text = fs::read_to_string(entry.ok()?.join("answers")).ok()?;
        let mut parts = text.split('\0').map(str::to_owned);
        Some(Self {
            version: parts.next()?,
            machine: parts.next()?,
            sysroot: parts.next()?,
            show: parts.next()?,
            finclude: parts.next().unwrap_or_default(),
        })
    }

    fn family(&self) -> Family {
        // The later lines of LLVM's banner hold paths, which may say anything.
        let lines = self
            .version
            .lines()
            .filter(|line| !line.starts_with("InstalledDir"));
        let banner: String = lines.collect();
        let row = BANNERS.iter().find(|(mark, _)| banner.contains(mark));
        row.map_or(Family::Unknown, |row| row.1)
    }

    /// The first number of the first word like `12.2.0`.
    fn major_version(&self) -> u32 {
        let major = |word: &str| word.split_once('.')?.0.parse().ok();
        let first_line = self.version.lines().next().unwrap_or_default();
        let after_package = first_line.split_once(") ").map(|parts| parts.1);
        let find = |text: &str| text.split(' ').find_map(major);
        after_package
            .and_then(find)
            .or_else(|| find(first_line))
            .unwrap_or(0)
    }
}

/// The user's compiler, with the target that the command line gives it.
#[derive(Debug)]
pub struct Compiler {
    pub toolchain: Toolchain,
    pub family: Family,
    pub dialect: Dialect,
    pub major_version: u32,
    /// Its answer to `--version`.
    pub banner: String,
    pub name: Option<DriverName>,
    /// The flags that an MPI wrapper adds.
    pub added: CommandLine,
    /// The folder of gfortran's own `omp_lib.h`.
    pub finclude: Option<PathBuf>,
    /// Such as `aarch64-linux-gnu`; empty if the compiler does not say.
    machine: String,
    has_sysroot: bool,
    /// The program that an MPI wrapper runs.
    wrapped: Option<OsString>,
}

impl Compiler {
    pub fn identify(program: &OsStr, line: &CommandLine, cache: &Cache) -> Self {
        let toolchain = toolchain(program, line);
        let answers = Answers::cached(&toolchain, is_mpi_wrapper(program), cache);
        Self::from_answers(toolchain, &answers.unwrap_or_default())
    }

    /// What the name suggests, for when nothing may be run.
    pub fn guess(program: &OsStr, line: &CommandLine) -> Self {
        let mut compiler = Self::from_answers(toolchain(program, line), &Answers::default());
        (compiler.family, compiler.dialect) = match likely_dialect(program) {
            Dialect::Common | Dialect::Gnu => (Family::Gnu, Dialect::Gnu),
            Dialect::Llvm if is_fortran(compiler.name) => (Family::Flang, Dialect::Llvm),
            Dialect::Llvm => (Family::Clang, Dialect::Llvm),
            Dialect::CrayFortran => (Family::CrayFortran, Dialect::CrayFortran),
            dialect => (Family::Vendor, dialect),
        };
        compiler
    }

    fn from_answers(toolchain: Toolchain, answers: &Answers) -> Self {
        let own_name = answers.version.split(' ').next().unwrap_or_default();
        let shown = shell_words::split(&answers.show).unwrap_or_default();
        let wrapped = shown.first().map(Into::into);
        let added: Vec<OsString> = shown.into_iter().skip(1).map(Into::into).collect();
        let name =
            DriverName::of(&toolchain.compiler).or_else(|| DriverName::of(own_name.as_ref()));
        let (family, dialect) = match answers.family() {
            // GNU's other programs, such as `env` and `nice`, have the same banner.
            Family::Gnu if answers.machine.is_empty() => (Family::Unknown, Dialect::Common),
            Family::Gnu => (Family::Gnu, Dialect::Gnu),
            // Classic Flang is PGI's front end behind Clang's driver, and has Clang's banner.
            Family::Clang if is_fortran(name) => (Family::Vendor, Dialect::Llvm),
            family @ (Family::Clang | Family::Flang) => (family, Dialect::Llvm),
            Family::Vendor if matches!(own_name, "ifx" | "ifort") => {
                (Family::Vendor, Dialect::IntelFortran)
            }
            Family::Vendor => (Family::Vendor, Dialect::IntelOrNvidia),
            Family::CrayFortran => (Family::CrayFortran, Dialect::CrayFortran),
            Family::Unknown => (Family::Unknown, Dialect::Common),
        };
        Self {
            family,
            dialect,
            major_version: answers.major_version(),
            banner: answers.version.clone(),
            name,
            added: CommandLine::parse_in(dialect, &added),
            finclude: Some(PathBuf::from(&answers.finclude)).filter(|path| path.is_absolute()),
            machine: answers.machine.clone(),
            has_sysroot: !["", "/"].contains(&&*answers.sysroot),
            wrapped,
            toolchain,
        }
    }

    /// Whether this is a compiler at all, rather than `ar`, `ld` or a script.
    pub fn is_known(&self) -> bool {
        !self.machine.is_empty() || self.name.is_some()
    }

    /// Whether it is known how this compiler checks a source without compiling it.
    pub fn has_syntax_check(&self) -> bool {
        matches!(self.family, Family::Gnu | Family::Clang | Family::Flang)
    }

    /// Whether the driver itself is run, and no cache or script that would read a source first.
    pub fn is_direct(&self) -> bool {
        let driver = self.wrapped.as_ref().unwrap_or(&self.toolchain.compiler);
        let Some(file) = find_program(driver).and_then(|path| fs::canonicalize(path).ok()) else {
            return false;
        };
        let mut start = [0; 4];
        let read = fs::File::open(&file).and_then(|mut file| file.read_exact(&mut start));
        DriverName::of(file.as_ref()).is_some() && read.is_ok() && start == object::elf::ELFMAG
    }

    /// Whether it reads C sources as C++.
    pub fn is_cxx(&self) -> bool {
        self.name
            .is_some_and(|name| name.language == SourceLanguage::Cxx)
    }

    /// Whether its objects are for this kind of machine and operating system.
    pub fn targets_host(&self) -> bool {
        let architecture = |triple: &str| {
            triple
                .split('-')
                .next()
                .map(|name| name.replace("ppc", "powerpc"))
        };
        let changes_abi = |flag: &OsString| {
            flag.as_encoded_bytes().starts_with(b"-m")
                && !HARMLESS_TARGET_FLAGS
                    .iter()
                    .any(|harmless| flag == harmless)
        };
        let is_host_machine = self.machine.is_empty()
            || architecture(&self.machine) == architecture(HOST_TARGET)
                && self.machine.contains("linux");
        is_host_machine && !self.toolchain.flags.iter().any(changes_abi)
    }

    /// Whether it also links the C library that the precompiled runtime was built against.
    pub fn shares_host_libc(&self) -> bool {
        let names = format!("{} {:?}", self.machine, self.toolchain);
        let has_other_libc = ["musl", "android", "uclibc", "sysroot"]
            .iter()
            .any(|mark| names.contains(mark) != HOST_TARGET.contains(mark));
        self.targets_host() && !self.has_sysroot && !has_other_libc
    }

    /// The target, for a message.
    pub fn target_name(&self) -> String {
        let flags = self.toolchain.flags.iter().map(OsString::as_os_str);
        crate::message::quoted([self.machine.as_ref()].into_iter().chain(flags))
    }

    /// A toolchain for the same target that compiles C. Of the Fortran drivers only GNU's does.
    pub fn c_toolchain(&self) -> Toolchain {
        let mut toolchain = self.toolchain.clone();
        if self.family == Family::Flang && !self.targets_host() {
            toolchain.compiler = "clang".into();
        } else if self.family == Family::Flang
            || is_fortran(self.name) && self.family != Family::Gnu
        {
            toolchain.compiler = "cc".into();
        }
        toolchain
    }

    /// Where `-I` and the MPI wrapper tell the compiler to look.
    pub fn include_folders(&self, line: &CommandLine) -> Vec<PathBuf> {
        let arguments = line.arguments.iter().chain(&self.added.arguments);
        let folders = arguments
            .filter(|argument| matches!(argument.role, Role::IncludeFolder | Role::ModuleFolder));
        folders.map(|folder| PathBuf::from(&folder.value)).collect()
    }
}

fn is_fortran(name: Option<DriverName>) -> bool {
    name.is_some_and(|name| name.language == SourceLanguage::Fortran)
}

/// The program with the flags that choose its target.
pub fn toolchain(program: &OsStr, line: &CommandLine) -> Toolchain {
    Toolchain {
        compiler: program.to_owned(),
        flags: crate::line::render(line.with_role(Role::Target)),
    }
}

fn is_mpi_wrapper(program: &OsStr) -> bool {
    let name = Path::new(program).file_name().unwrap_or_default();
    let name = DriverName::of(program).map_or(name, |known| known.bare.as_ref());
    name.as_encoded_bytes().starts_with(b"mpi")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_fortran_driver_with_clangs_banner_is_classic_flang() {
        let aocc = "AMD clang version 11.0.0 (CLANG: AOCC_2.3.0-Build#85 2020_11_10)";
        let classic = "clang version 15.0.3 (https://github.com/flang-compiler/llvm-project.git)";
        for (program, banner, family) in [
            ("flang", aocc, Family::Vendor),
            ("mpif90", aocc, Family::Vendor),
            ("clang", aocc, Family::Clang),
            ("flang", classic, Family::Vendor),
            ("clang++", classic, Family::Clang),
            ("amdflang", "AMD flang version 20.0.0git", Family::Flang),
        ] {
            let answers = Answers {
                version: banner.into(),
                ..Answers::default()
            };
            let toolchain = toolchain(program.as_ref(), &CommandLine::parse(&[]));
            let compiler = Compiler::from_answers(toolchain, &answers);
            assert_eq!(compiler.family, family, "{program}: {banner}");
        }
    }

    #[test]
    fn banners_give_family_and_version() {
        for (banner, family, major) in [
            (
                "gcc (Debian 12.2.0-14) 12.2.0\nCopyright (C) Free Software Foundation",
                Family::Gnu,
                12,
            ),
            (
                "cc (crosstool-NG 1.24.0) 9.3.0\nFree Software Foundation, Inc.",
                Family::Gnu,
                9,
            ),
            (
                "Debian clang version 14.0.6\nInstalledDir: /opt/flang/bin",
                Family::Clang,
                14,
            ),
            (
                "Debian flang-new version 19.1.7 (3~deb12u1)",
                Family::Flang,
                19,
            ),
            (
                "ifx (IFX) 2024.0.0\nCopyright (C) Intel Corporation.",
                Family::Vendor,
                2024,
            ),
            ("tcc version 0.9.27", Family::Unknown, 0),
        ] {
            let answers = Answers {
                version: banner.into(),
                ..Answers::default()
            };
            assert_eq!((answers.family(), answers.major_version()), (family, major));
        }
    }
}
