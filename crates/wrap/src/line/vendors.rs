//! The flags that Intel's, NVIDIA's and Cray's own drivers read otherwise than GCC's does.

use std::ffi::OsString;
use std::os::unix::ffi::OsStrExt;

use super::Role;
use super::flags::Form::{Bare, Joined, Separate};
use super::flags::{self, Flag, Table};

/// Whose reading of a command line applies.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    /// GCC's and LLVM's, which also serves while the compiler is not known.
    Common,
    IntelOrNvidia,
    CrayFortran,
}

#[rustfmt::skip]
const INTEL_OR_NVIDIA: Table = &[
    (Role::NoBuild, Bare, "-# -F -P -preprocess-only -drystdinc --flagcheck -syntax"),
    (Role::FixedForm(true), Bare, "-FI"),
    (Role::FixedForm(false), Bare, "-FR"),
    (Role::DebugLines(true), Bare, "-DD"),
    (Role::Dependencies, Bare, "-no-gen-dep"),
    (Role::Preprocessor, Joined, "-Qoption,fpp, -Qoption,cpp, -fpp-name="),
    (Role::Preprocessor, Separate, "--preinclude"),
    (Role::Report, Bare, "-list -gen-interfaces"),
    (Role::LinkOnly, Separate, "-soname"),
    // Without their rows these would be `-o` and `-l` with a joined value.
    (Role::Other, Bare, "-onetrip -logo"),
    (Role::Other, Joined, "-openmp- -opt- -list-"),
    (Role::Other, Separate, "-tp -rc -u -prof-dir -prof-file -diag-disable -diag-enable \
        -diag-error -diag-warning -fp-model --diag_suppress"),
];

/// Nearly each of its letters takes a value, in the same word or the next.
#[rustfmt::skip]
const CRAY_FORTRAN: Table = &[
    (Role::Report, Separate, "-r"),
    (Role::Other, Separate, "-A -d -e -f -G -K -m -M -N -O -p -Q -R -s -W -x -Y"),
];

impl Dialect {
    /// The flag that this word is or starts with, if it differs from the common table's.
    pub fn find(self, word: &[u8]) -> Option<Flag> {
        let table = match self {
            Self::Common => return None,
            Self::IntelOrNvidia => INTEL_OR_NVIDIA,
            Self::CrayFortran => CRAY_FORTRAN,
        };
        flags::rows(table).find(|flag| flag.fits(word))
    }

    /// The role of a flag whose value decides it, its number of words, and where a joined value
    /// starts.
    pub fn classify(self, words: &[OsString]) -> Option<(Role, usize, usize)> {
        let word = words[0].as_bytes();
        let next = words.get(1).map(|next| next.as_bytes());
        match (self, word, next) {
            (Self::IntelOrNvidia, b"-72" | b"-80", _) => Some((Role::FixedLineLength, 1, 1)),
            (Self::IntelOrNvidia, b"-assume", Some(list)) => {
                Some((last_named(list, ASSUMPTIONS)?, 2, word.len()))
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

type Keywords = &'static [(&'static str, Role)];

const ASSUMPTIONS: Keywords = &[
    ("bscc", Role::Backslash(true)),
    ("nobscc", Role::Backslash(false)),
];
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
