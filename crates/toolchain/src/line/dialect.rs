//! The flags that one family of drivers has, or reads otherwise than the rest do.
//!
//! `tests/toolchains/flags.rs` holds the tables of GCC, LLVM and `ifx` against those compilers' help.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;

use super::Role;
use super::flags::Form::{Bare, Either, Joined, Keyword, Separate};
use super::flags::{self, Flag, Table};
use crate::driver::DriverName;

/// Whose reading of a command line applies.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    /// What most compilers agree on, for one that is not known.
    Common,
    Gnu,
    /// Clang's driver, which also serves `icx` and both Flangs.
    Llvm,
    /// `ifx` and `ifort`.
    IntelFortran,
    /// Intel's classic compilers for C and C++, and NVIDIA's.
    IntelOrNvidia,
    CrayFortran,
}

/// The names that tell whose flags a driver takes. Others, such as `cc` and `mpif90`, may be anyone's.
const DIALECTS: &[(Dialect, &str)] = &[
    (Dialect::Gnu, "gcc g++ gfortran mpigcc mpigxx"),
    (
        Dialect::Llvm,
        "clang clang++ flang icx icpx mpiicx mpiicpx amdclang amdclang++ amdflang \
         armclang armclang++ armflang",
    ),
    (Dialect::IntelFortran, "ifx ifort mpiifx mpiifort"),
    (
        Dialect::IntelOrNvidia,
        "icc icpc mpiicc mpiicpc nvc nvc++ nvfortran pgcc pgc++ pgfortran pgf77 pgf90 pgf95",
    ),
    (Dialect::CrayFortran, "crayftn"),
];

/// How a program's name suggests that it reads its command line.
pub fn likely_dialect(program: &OsStr) -> Dialect {
    let bare = DriverName::of(program).map(|name| name.bare);
    let lists = |names: &str| names.split(' ').any(|name| Some(name) == bare);
    let row = DIALECTS.iter().find(|row| lists(row.1));
    row.map_or(Dialect::Common, |row| row.0)
}

#[rustfmt::skip]
const GNU: Table = &[
    (Role::Language, Separate, "--language"),
    (Role::Language, Joined, "--language="),
    (Role::NoBuild, Bare, "--dependencies --user-dependencies"),
    (Role::NoBuild, Joined, "--print-file-name --print-prog-name"),
    (Role::Preprocessor, Separate, "--assert --include-directory-after --include-prefix \
        --include-with-prefix --include-with-prefix-after --include-with-prefix-before \
        -imultiarch"),
    (Role::Preprocessor, Joined, "--define-macro= --undefine-macro= --imacros="),
    (Role::Target, Separate, "--specs"),
    (Role::Linker, Separate, "--for-linker"),
    (Role::LinkOnly, Separate, "-e -u --entry --force-link -Tbss -Tdata -Ttext"),
    // Here `-free` is an optimisation.
    (Role::Other, Bare, "-free"),
    (Role::Other, Separate, "-F -R --dump --dumpbase --dumpbase-ext --dumpdir --embed-directory \
        --for-assembler --output-pch --prefix -Hd -Hf -Xf -copyext -dialect -fdefaultbyte \
        -fmodules-map -fmodules-map-file -gnatO -preprocess -truncate"),
];

#[rustfmt::skip]
const LLVM: Table = &[
    (Role::Language, Separate, "--language"),
    (Role::Language, Joined, "--language="),
    (Role::NoBuild, Bare, "--dependencies --user-dependencies"),
    (Role::Preprocessor, Separate, "--assert --include-directory-after --include-prefix \
        --include-with-prefix --include-with-prefix-after --include-with-prefix-before \
        --system-header-prefix --no-system-header-prefix --vfsoverlay -vfsoverlay \
        -ivfsoverlay-lib -iexternal -iframework -iframeworkwithsysroot -isystem-after \
        -stdlib++-isystem -pch-use"),
    (Role::Preprocessor, Joined, "--define-macro= --undefine-macro= --imacros="),
    (Role::Dependencies, Separate, "-dependency-dot -dependency-file -module-dependency-dir"),
    (Role::Report, Separate, "-gen-cdb-fragment-path"),
    (Role::WorkingFolder, Separate, "-working-directory"),
    (Role::WorkingFolder, Joined, "-working-directory="),
    (Role::Linker, Separate, "--for-linker"),
    (Role::LinkOnly, Separate, "-b -e -u --force-link -filelist -framework -undefined \
        -Xoffload-linker"),
    (Role::Other, Separate, "-F -G -arch --std --stdlib --rtlib --prefix --analyzer-output \
        -Xanalyzer -Xarch_device -Xarch_host -Xcuda-fatbinary -Xcuda-ptxas \
        -arcmt-migrate-report-output -ccc-arcmt-migrate -ccc-gcc-name -ccc-install-dir \
        -ccc-objcmt-migrate -darwin-target-variant -darwin-target-variant-triple -dsym-dir \
        -fdebug-compilation-dir -fexperimental-openacc-macro-override -fmodules-user-build-path \
        -fnew-alignment -ftrapv-handler -hlsl-entry -iapinotes-modules -meabi -mthread-model \
        -object-file-name -validator-version"),
    // Those of `icx` alone.
    (Role::Other, Separate, "-Xclangas -Xdevice-post-link -Xs -Xspirv-to-ir-wrapper \
        -Xspirv-translator -fsycl-default-sub-group-size -mllvm-lto -pc -qopt-streaming-stores"),
];

/// The starts of LLVM's flags that name a target in their own word, and pass it the next.
const LLVM_FORWARDERS: &[&str] = &[
    "-Xarch_",
    "-Xoffload-linker",
    "-Xopenmp-target",
    "-Xsycl-target",
];

#[rustfmt::skip]
const INTEL_FORTRAN: Table = &[
    (Role::Operand, Either, "-Tf"),
    (Role::NoBuild, Bare, "-# -P -preprocess-only -syntax"),
    (Role::FixedForm(true), Bare, "-FI"),
    (Role::FixedForm(false), Bare, "-FR"),
    (Role::DebugLines(true), Bare, "-DD"),
    (Role::Backslash(false), Bare, "-nbs"),
    (Role::Assumptions, Separate, "-assume"),
    (Role::MixedLengths(true), Bare, "-mixed-str-len-arg"),
    (Role::MixedLengths(false), Bare, "-nomixed-str-len-arg"),
    (Role::NoStandardFolders, Bare, "-X"),
    (Role::Dependencies, Bare, "-no-gen-dep"),
    (Role::Preprocessor, Joined, "-Qoption,fpp, -Qoption,cpp, -fpp-name"),
    (Role::Report, Bare, "-list -keep"),
    (Role::Report, Joined, "-list="),
    (Role::Report, Keyword, "-gen-interfaces -qopt-report"),
    (Role::LinkOnly, Separate, "-dynamic-linker"),
    (Role::Other, Separate, "-Qinstall -Xarch_device -Xarch_host -Xopenmp-target-backend -Xs \
        -allow -ccdefault -convert -diag-disable -diag-enable -diag-error -diag-remark \
        -diag-warning -double-size -dyncom -fp-speculation -integer-size -mllvm-lto -names \
        -prof-dir -prof-file -qopt-streaming-stores -real-size -rounding-mode"),
    (Role::Report, Separate, "-qopt-report-file"),
    (Role::Other, Keyword, "-align -arch -check -debug -debug-parameters -error-limit -fpscomp \
        -heap-arrays -init -nocheck -reentrancy -soname -stand -tune -warn -watch"),
    // Other compilers' flags, which this one ignores or reads otherwise. `-C` checks bounds.
    (Role::Other, Bare, "-A -C -MQ -MT -Xflang -acc -fbackslash -ffixed -ffixed-form -ffree \
        -ffree-form -fintrinsic-modules-path -fpreprocessed -imacros -include -iquote -logo \
        -module-dir -mp -onetrip"),
    (Role::Other, Joined, "-J -x -fd-lines-as- -ffixed-line-length -ffree-line-length -list- \
        -openmp- -opt-"),
];

#[rustfmt::skip]
const INTEL_OR_NVIDIA: Table = &[
    (Role::NoBuild, Bare, "-# -F -P -drystdinc --flagcheck -syntax"),
    (Role::Preprocessor, Joined, "-Qoption,cpp,"),
    (Role::Preprocessor, Separate, "--preinclude"),
    (Role::LinkOnly, Separate, "-soname"),
    // To `nvfortran`, `-C` checks bounds.
    (Role::Other, Bare, "-C"),
    // Without their row these would be `-o` with a joined value.
    (Role::Other, Joined, "-openmp- -opt-"),
    (Role::Other, Separate, "-tp -rc -u -prof-dir -prof-file -diag-disable -diag-enable \
        -diag-error -diag-warning --diag_suppress"),
];

/// Nearly each of its letters takes a value, in the same word or the next.
#[rustfmt::skip]
const CRAY_FORTRAN: Table = &[
    (Role::Report, Separate, "-r"),
    (Role::Other, Separate, "-A -d -e -f -G -K -m -M -N -O -p -Q -R -s -W -x -Y"),
];

impl Dialect {
    #[cfg(test)]
    pub const ALL: [Self; 6] = [
        Self::Common,
        Self::Gnu,
        Self::Llvm,
        Self::IntelFortran,
        Self::IntelOrNvidia,
        Self::CrayFortran,
    ];

    pub(super) fn table(self) -> Table {
        match self {
            Self::Common => &[],
            Self::Gnu => GNU,
            Self::Llvm => LLVM,
            Self::IntelFortran => INTEL_FORTRAN,
            Self::IntelOrNvidia => INTEL_OR_NVIDIA,
            Self::CrayFortran => CRAY_FORTRAN,
        }
    }

    /// Whether tests show that the tables have each flag that takes the next word.
    pub fn is_complete(self) -> bool {
        matches!(self, Self::Gnu | Self::Llvm | Self::IntelFortran)
    }

    /// The flag that this word is or starts with.
    pub fn find(self, word: &[u8]) -> Option<Flag> {
        let find = |word: &[u8]| {
            let own = flags::rows(self.table()).find(|flag| flag.fits(word));
            own.or_else(|| flags::find(word))
        };
        match self {
            Self::IntelFortran => find(word).or_else(|| find(&with_hyphens(word))),
            _ => find(word),
        }
    }

    /// The role of a flag whose value decides it, its number of words, and where a joined value
    /// starts.
    pub fn classify(self, words: &[OsString]) -> Option<(Role, usize, usize)> {
        let word = words[0].as_bytes();
        let next = words.get(1).map(|next| next.as_bytes());
        let forwards = |start: &&str| word.starts_with(start.as_bytes());
        match (self, word, next) {
            (Self::IntelFortran, _, _) => intel_fortran(&with_hyphens(word), next),
            (Self::Llvm, _, _) if LLVM_FORWARDERS.iter().any(forwards) => {
                let role = self.find(word).map_or(Role::Other, |flag| flag.role);
                Some((role, 2, word.len()))
            }
            (Self::IntelOrNvidia, b"-Werror", Some(b"all-warnings")) => {
                Some((Role::WarningsAreErrors, 2, word.len()))
            }
            (Self::CrayFortran, [b'-', letter], Some(value)) => Some((cray(*letter, value)?, 2, 2)),
            (Self::CrayFortran, [b'-', letter, value @ ..], _) => {
                Some((cray(*letter, value)?, 1, 2))
            }
            _ => None,
        }
    }
}

/// Intel's Fortran drivers take `-extend_source` for `-extend-source`.
fn with_hyphens(word: &[u8]) -> Vec<u8> {
    let hyphen = |&byte: &u8| if byte == b'_' { b'-' } else { byte };
    word.iter().map(hyphen).collect()
}

fn intel_fortran(word: &[u8], next: Option<&[u8]>) -> Option<(Role, usize, usize)> {
    let is_listing = |list: &[u8]| {
        [&b"include"[..], b"map", b"options"]
            .iter()
            .any(|item| list.ends_with(item))
    };
    Some(match (word, next) {
        (b"-72" | b"-80", _) => (Role::FixedLineLength, 1, 1),
        (b"-extend-source", Some(b"72" | b"80" | b"132")) => (Role::FixedLineLength, 2, 0),
        // Its own name is its value, which is no length and so stands for the default.
        (b"-noextend-source", _) => (Role::FixedLineLength, 1, 0),
        // Without a keyword it is the flag of an MPI wrapper.
        (b"-show", Some(list)) if is_listing(list) => (Role::Report, 2, 0),
        _ => return None,
    })
}

type Keywords = &'static [(&'static str, Role)];

const CRAY_OPENMP: Keywords = &[("omp", Role::OpenMp(true)), ("noomp", Role::OpenMp(false))];
const CRAY_OPENACC: Keywords = &[
    ("acc", Role::OpenAcc(true)),
    ("noacc", Role::OpenAcc(false)),
];

/// The role of the last of `keywords` in a list with commas.
fn last_named(list: &[u8], keywords: Keywords) -> Option<Role> {
    list.rsplit(|&byte| byte == b',').find_map(|item| {
        let row = keywords.iter().find(|row| row.0.as_bytes() == item);
        Some(row?.1)
    })
}

/// `-e` and `-d` turn on and off what each letter of their value stands for.
fn cray(letter: u8, value: &[u8]) -> Option<Role> {
    let has = |letters: &[u8]| value.iter().any(|given| letters.contains(given));
    match letter {
        b'e' if has(b"P") => Some(Role::NoBuild),
        b'e' if has(b"ZT") => Some(Role::Preprocess(true)),
        b'd' if value == b"T" => Some(Role::Preprocess(false)),
        b'h' | b'O' => last_named(value, CRAY_OPENMP).or(last_named(value, CRAY_OPENACC)),
        b'N' => Some(Role::FixedLineLength),
        _ => None,
    }
}
