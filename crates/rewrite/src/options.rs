//! What the caller asks of the rewriter, and what it provides.

use rsinst_model::Record;

/// The language of a text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    C,
    Cxx,
    Fortran(FortranForm),
}

/// How the compiler reads the lines of a Fortran text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FortranForm {
    pub fixed: bool,
    /// The last column that counts; `None` if all do.
    pub line_length: Option<usize>,
    /// Whether a `D` in column 1 of fixed form is a blank rather than the start of a comment.
    pub debug_lines: bool,
    /// Whether a backslash in a literal escapes the next character.
    pub backslash: bool,
    /// Whether `!$` lines are code, where that does not go by OpenMP being on.
    pub conditional_lines: Option<bool>,
    pub directives: FormDirectives,
    /// The line length of the form that a directive may change to.
    pub other_line_length: Option<usize>,
}

/// The directives with which a text changes its own form.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FormDirectives {
    Ignored,
    /// `FREEFORM`, `NOFREEFORM` and `FIXEDFORMLINESIZE`.
    Intel,
    /// `FREE` and `FIXED`, which Flang has too.
    Cray,
}

/// Which functions get a probe.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Functions {
    /// Those that are worth one.
    #[default]
    Auto,
    All,
    None,
}

/// The rungs that the wrapper descends until the rewritten text compiles.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Effort {
    #[default]
    Full,
    /// Every probe of `Full`, but `default(none)` is dropped from the directives that are probed.
    /// Only for a source whose original is known to compile.
    Relaxed,
    /// Combined directives, and whatever else needs a directive changed, are left alone.
    Cautious,
    /// No OpenMP probes.
    FunctionsOnly,
}

/// The OpenMP constructs and groups that `-disable` names, in lower case.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Disabled(pub Vec<String>);

/// The changes to OpenMP directives that a compiler is known to take. The default is none, which
/// leaves insertions alone.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Changes {
    /// Naming the probes' variables in `private` and `firstprivate`, and dropping `default(none)`.
    pub data_clauses: bool,
    /// Writing a combined directive as its parts, with data clauses to match.
    pub split: bool,
    /// That for a loop with an `inscan` reduction too.
    pub split_scan: bool,
    /// That for a `parallel do simd` too whose `if` clause the `do simd` would get.
    pub split_simd_condition: bool,
    /// Adding `nowait`, with a barrier of our own or of the parallel region in its place.
    pub nowait: bool,
    /// That for `workshare` too.
    pub workshare_nowait: bool,
    /// Dropping the empty last sections of `PARALLEL SECTIONS` before a split, as gfortran does.
    pub drop_empty_sections: bool,
}

impl Changes {
    pub const ALL: Self = Self {
        data_clauses: true,
        split: true,
        split_scan: true,
        split_simd_condition: true,
        nowait: true,
        workshare_nowait: true,
        drop_empty_sections: true,
    };
}

/// What to insert.
#[derive(Clone, Debug)]
pub struct Options {
    pub language: Language,
    pub functions: Functions,
    /// Whether the compiler obeys OpenMP directives and `!$` lines.
    pub openmp: bool,
    /// Whether the compiler obeys OpenACC directives.
    pub openacc: bool,
    /// Whether those then get probes.
    pub probes_openacc: bool,
    /// Whether `inline` in C has its meaning from before C99.
    pub gnu_inline: bool,
    /// Whether `long` and the kinds of Fortran have the sizes that they have without flags.
    pub has_usual_sizes: bool,
    pub changes: Changes,
    /// Whether an untied task may go on with another thread after one of its own directives.
    pub moves_tasks: bool,
    /// Whether the compiler evaluates the condition and the chunk size of a combined directive once,
    /// where GCC does so as if the directive were split.
    pub evaluates_clauses_once: bool,
    /// Whether the compiler takes a comment as the excuse for falling through to a `case`.
    pub heeds_comments: bool,
    /// Whether the compiler places what a macro expands to at its last token, and not at its name.
    pub locates_macros_at_end: bool,
    /// The constructs to leave alone; `omp` stands for all.
    pub disabled: Disabled,
    pub effort: Effort,
    /// Whether `pomp` directives become probes.
    pub annotations: bool,
}

impl Options {
    /// The defaults for a language, as for GCC without OpenMP.
    pub fn new(language: Language) -> Self {
        Self {
            language,
            functions: Functions::default(),
            openmp: false,
            openacc: false,
            probes_openacc: true,
            gnu_inline: false,
            has_usual_sizes: true,
            changes: Changes::ALL,
            moves_tasks: false,
            evaluates_clauses_once: false,
            heeds_comments: false,
            locates_macros_at_end: false,
            disabled: Disabled::default(),
            effort: Effort::default(),
            annotations: false,
        }
    }
}

/// The rewriter's only view of the world outside the text. `()` is a host that knows nothing.
pub trait Host {
    /// The name to record for a file that the text names.
    fn file_name(&self, name: &[u8]) -> String {
        String::from_utf8_lossy(name).into_owned()
    }

    /// The path and text of the file that a Fortran `INCLUDE` line names.
    fn include(&self, _name: &[u8]) -> Option<(Vec<u8>, Vec<u8>)> {
        None
    }

    /// The text of a file that a line marker names.
    fn source(&self, _name: &[u8]) -> Option<Vec<u8>> {
        None
    }

    /// Whether the user's filter lets this function have a probe.
    fn selects(&self, _function: &Record) -> bool {
        true
    }
}

impl Host for () {}
