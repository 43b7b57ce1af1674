//! What an input file is, by its suffix or by `-x`.

use std::ffi::OsStr;
use std::path::Path;

use crate::driver::SourceLanguage;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Source(SourceKind),
    Header,
    Assembly,
    /// A source in a language that gets no probes.
    Foreign,
    LinkerInput,
}

/// A source that can get probes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SourceKind {
    pub language: SourceLanguage,
    /// Whether it goes through the preprocessor, unless a flag says otherwise.
    pub preprocess: bool,
    /// Whether it is in Fortran's fixed form, unless a flag says otherwise.
    pub fixed_form: bool,
}

const fn source(language: SourceLanguage, preprocess: bool, fixed_form: bool) -> Kind {
    Kind::Source(SourceKind {
        language,
        preprocess,
        fixed_form,
    })
}

/// Each kind with its suffixes, and its names after `-x`.
#[rustfmt::skip]
const TABLE: &[(Kind, &str, &str)] = &[
    (source(SourceLanguage::C, true, false), "c", "c"),
    (source(SourceLanguage::C, false, false), "i", "cpp-output"),
    (source(SourceLanguage::Cxx, true, false), "C cc cp cpp CPP cxx c++ CC CXX C++", "c++"),
    (source(SourceLanguage::Cxx, false, false), "ii", "c++-cpp-output"),
    (source(SourceLanguage::Fortran, false, true), "f for ftn", "f77"),
    (source(SourceLanguage::Fortran, true, true), "F FOR FTN fpp FPP", "f77-cpp-input"),
    (source(SourceLanguage::Fortran, false, false), "f90 f95 f03 f08 f18", "f95"),
    (source(SourceLanguage::Fortran, true, false), "F90 F95 F03 F08 F18", "f95-cpp-input"),
    (Kind::Header, "h H hh hp hpp HPP hxx h++ tcc",
        "c-header c++-header c++-system-header c++-user-header objective-c-header"),
    (Kind::Assembly, "s S sx ll bc", "assembler assembler-with-cpp ir"),
    (Kind::Foreign, "m M mm mi mii cu cuf CUF hip cl cppm ccm cxxm c++m ixx pcm",
        "objective-c objective-c++ cuda cu hip cl c++-module"),
];

impl Kind {
    /// The kind that this name after `-x` stands for.
    pub fn named(language: &OsStr) -> Option<Self> {
        let row = TABLE.iter().find(|row| lists(row.2, language))?;
        Some(row.0)
    }

    pub fn of(file: &OsStr, language: Option<&OsStr>) -> Self {
        let suffix = Path::new(file).extension().unwrap_or_default();
        let by_suffix = TABLE.iter().find(|row| lists(row.1, suffix));
        let by_suffix = by_suffix.map_or(Self::LinkerInput, |row| row.0);
        let Some(language) = language else {
            return by_suffix;
        };
        match (Self::named(language), by_suffix) {
            // `-x f95` leaves the form to the suffix.
            (Some(Self::Source(named)), Self::Source(suffixed))
                if named.language == SourceLanguage::Fortran && suffixed.fixed_form =>
            {
                source(SourceLanguage::Fortran, named.preprocess, true)
            }
            (named, _) => named.unwrap_or(Self::Foreign),
        }
    }

    /// What Intel's Fortran drivers make of a file, where they differ. `is_forced` is their `-Tf`.
    pub fn to_intel_fortran(file: &OsStr, is_forced: bool) -> Option<Self> {
        let suffix = Path::new(file).extension().unwrap_or_default();
        if is_forced || lists("i i90", suffix) {
            let is_free = lists("f90 F90 i90", suffix);
            return Some(source(SourceLanguage::Fortran, false, !is_free));
        }
        lists("f95 f03 f08 f18 F95 F03 F08 F18", suffix).then_some(Self::LinkerInput)
    }
}

/// Whether a word has the suffix of a source, an object or a library.
pub fn names_input(word: &OsStr) -> bool {
    let suffix = Path::new(word).extension().unwrap_or_default();
    Kind::of(word, None) != Kind::LinkerInput
        || lists("o a so lo la obj i90", suffix)
        || word.to_string_lossy().contains(".so.")
}

impl SourceKind {
    /// Its name after `-x`.
    pub fn name(self) -> &'static str {
        let row = TABLE.iter().find(|row| row.0 == Kind::Source(self));
        row.map_or("none", |row| row.2)
    }
}

fn lists(list: &str, word: &OsStr) -> bool {
    list.split(' ').any(|entry| word == entry)
}
