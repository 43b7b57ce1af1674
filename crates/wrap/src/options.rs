//! The wrapper's own options, from the environment and from before the compiler's name.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use rsinst_adapters::{ADAPTERS, Adapter, Wishes};
use rsinst_rewrite::{Disabled, Functions};

use crate::scorep_options::{self, Meaning};

/// The wrapper's options, for `--help`.
pub const OPTIONS_HELP: &str = "\
Wrapper options (before the compiler, or in RSINST_OPTIONS; one dash or two):
  -mode=M        What to measure: auto (default), none, serial, omp, mpi or mpi+omp
  -functions=F   Which functions get a probe: auto (default), all or none
  -filter=FILE   Select functions by a Score-P or TAU filter
  -disable=LIST  Leave these OpenMP constructs alone: atomic, critical, sync, locks, task, omp, ...
  -libwrap=DIR   Time a library's calls, with the wrappers that `rsinst libwrap` made in DIR
  -mpp=LAYER     Measure this layer instead of the detected ones: shmem, armci, ga or mpi
  -cuda          Measure CUDA's calls, kernels and copies
  -user          Turn on the annotation macros
  -otf           Make the program record a trace by default
  -strict        Fail rather than build with fewer probes
  -keep          Keep the rewritten sources, and say where
  -nosrc         Put no line markers in the rewritten sources
  -v             Print each command
  -dry-run       Print each command and run none";

/// Which parallel models are measured.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Variant {
    pub mpi: bool,
    pub openmp: bool,
}

impl Variant {
    pub fn name(self) -> &'static str {
        match (self.mpi, self.openmp) {
            (false, false) => "serial",
            (false, true) => "omp",
            (true, false) => "mpi",
            (true, true) => "hybrid",
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Mode {
    /// The command line and the files on it decide.
    #[default]
    Auto,
    /// The command runs untouched.
    None,
    Chosen(Variant),
}

impl Mode {
    fn parse(text: &str) -> Result<Self, UsageError> {
        let lower = text.to_lowercase();
        let parts: Vec<&str> = lower.split(['+', ',', '/']).collect();
        let chosen = |mpi, openmp| Self::Chosen(Variant { mpi, openmp });
        Ok(match parts[..] {
            ["auto" | "automatic"] => Self::Auto,
            ["none"] => Self::None,
            ["ser" | "serial" | "seq" | "sequential"] => chosen(false, false),
            ["mpi"] => chosen(true, false),
            ["omp" | "openmp"] => chosen(false, true),
            ["ompi" | "hyb" | "hybrid"] | ["mpi", "omp" | "openmp"] | ["omp" | "openmp", "mpi"] => {
                chosen(true, true)
            }
            _ => return Err(UsageError::Mode(text.into())),
        })
    }
}

/// A command that the wrapper cannot act on.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum UsageError {
    #[error("unknown mode `{0}`; choose auto, none, serial, omp, mpi or mpi+omp")]
    Mode(String),
    #[error(
        "no compiler given; put one after rsinst's options, as in `rsinst gcc -c main.c`, \
         or see `rsinst --help`"
    )]
    NoCompiler,
    #[error(
        "{0}: compiler not found; install it, load its module or give its path \
         (`rsinst --help` lists rsinst's own commands)"
    )]
    NotFound(String),
    #[error("{0} is not an executable file; give the path of a compiler")]
    NotExecutable(String),
    #[error(
        "unknown option `{0}`; the compiler's flags go after the compiler, \
         and `rsinst --help` lists rsinst's"
    )]
    Option(String),
    #[error("{0}: AMD's GPUs are not supported yet; leave it out to measure the host's code")]
    Device(String),
    #[error("-disable: {0}")]
    Construct(String),
    #[error("`{option}` needs {expected}")]
    Value {
        option: String,
        expected: &'static str,
    },
    #[error("{0} {1}; it takes rsinst's options, split like a shell line")]
    Environment(&'static str, String),
}

impl UsageError {
    pub fn exit_code(&self) -> u8 {
        match self {
            Self::Mode(_) => 44,
            Self::NoCompiler => 22,
            Self::NotFound(_) => 127,
            Self::NotExecutable(_) => 126,
            _ => 2,
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Options {
    pub mode: Mode,
    functions: Option<Functions>,
    /// What `-comp` asks of the compiler's own function probes, which ours replace.
    compiler_probes: Option<Functions>,
    /// Whether `-pdt` or `-tau` asks for function probes in the source.
    source_probes: bool,
    pub filters: Vec<PathBuf>,
    pub libwrap: Vec<PathBuf>,
    pub wishes: Wishes,
    pub disabled: Disabled,
    pub annotations: bool,
    pub traces: bool,
    pub strict: bool,
    pub no_line_markers: bool,
    pub keep: bool,
    pub verbose: bool,
    pub dry_run: bool,
    /// A sentence for each option that was accepted and has no effect.
    pub notes: Vec<String>,
}

impl Options {
    /// The options that these variables set.
    pub fn from_environment(
        variable: impl Fn(&str) -> Option<OsString>,
    ) -> Result<Self, UsageError> {
        let variable = |name| variable(name).filter(|value| !value.is_empty());
        let mut options = Self::default();
        if let Some(mode) = variable("RSINST_MODE").or_else(|| variable("SKIN_MODE")) {
            options.mode = Mode::parse(&mode.to_string_lossy())?;
        }
        let (name, line) = ["RSINST_OPTIONS", "SCOREP_WRAPPER_INSTRUMENTER_FLAGS"]
            .into_iter()
            .find_map(|name| Some((name, variable(name)?)))
            .unwrap_or_default();
        let words = shell_words::split(&line.to_string_lossy())
            .map_err(|_| UsageError::Environment(name, "has an unclosed quote".into()))?;
        let words: Vec<OsString> = words.into_iter().map(OsString::from).collect();
        let stray = match options.read(&words) {
            Ok([]) => return Ok(options),
            Ok([word, ..]) => word.display().to_string(),
            Err(UsageError::Option(word)) => word,
            Err(error) => return Err(error),
        };
        Err(UsageError::Environment(name, format!("holds `{stray}`")))
    }

    /// Takes the options at the start of `words`, and returns the rest.
    pub fn read<'a>(&mut self, mut words: &'a [OsString]) -> Result<&'a [OsString], UsageError> {
        while let [word, rest @ ..] = words
            && let Some(bytes) = word.as_bytes().strip_prefix(b"-")
        {
            words = rest;
            let mut parts = bytes
                .strip_prefix(b"-")
                .unwrap_or(bytes)
                .splitn(2, |&b| b == b'=');
            let name = String::from_utf8_lossy(parts.next().unwrap_or_default());
            let mut value = parts.next().map(OsStr::from_bytes);
            if let (
                None,
                "disable" | "mode" | "functions" | "filter" | "libwrap" | "mpp",
                [next, rest @ ..],
            ) = (value, &*name, words)
            {
                (value, words) = (Some(next.as_os_str()), rest);
            }
            // OPARI's options end in `--`.
            if word == "--" {
                continue;
            }
            let option = String::from_utf8_lossy(bytes.strip_prefix(b"-").unwrap_or(bytes));
            match scorep_options::meaning_of(&option) {
                Some(meaning) => self.follow(word, meaning, value)?,
                None => self.set(word, &name, value)?,
            }
        }
        Ok(words)
    }

    fn follow(
        &mut self,
        word: &OsStr,
        meaning: Meaning,
        value: Option<&OsStr>,
    ) -> Result<(), UsageError> {
        match meaning {
            Meaning::Renamed(name) => self.set(word, name, value)?,
            Meaning::Like(name, "") => self.set(word, name, None)?,
            Meaning::Like(name, value) => self.set(word, name, Some(value.as_ref()))?,
            Meaning::OpenMp(true) => self.disabled.0.retain(|name| name != "omp"),
            Meaning::OpenMp(false) => self.disabled.0.push("omp".into()),
            Meaning::Opari => {
                let line = value.unwrap_or_default().to_string_lossy();
                for part in line.split_whitespace() {
                    let list = part.strip_prefix("--disable=");
                    if list.is_none_or(|list| self.disabled.add(list).is_err()) {
                        self.ignore(format!("OPARI2's {part}").as_ref(), "");
                    }
                }
            }
            Meaning::Usual => {}
            Meaning::Ignored(more) => self.ignore(word, more),
        }
        Ok(())
    }

    fn ignore(&mut self, word: &OsStr, more: &str) {
        let note = format!("{} is accepted and ignored{more}", word.display());
        self.notes.push(note);
    }

    fn set(&mut self, word: &OsStr, name: &str, value: Option<&OsStr>) -> Result<(), UsageError> {
        let spelled = || word.display().to_string();
        let needs = |expected| UsageError::Value {
            option: spelled(),
            expected,
        };
        let text = value.unwrap_or_default().to_string_lossy();
        let functions = || match &*text.to_lowercase() {
            "auto" => Ok(Functions::Auto),
            "all" => Ok(Functions::All),
            "none" => Ok(Functions::None),
            _ => Err(needs("one of auto, all and none")),
        };
        match (name, value) {
            ("mode", _) => self.mode = Mode::parse(&text)?,
            ("functions", _) => self.functions = Some(functions()?),
            ("comp", _) => self.compiler_probes = Some(functions()?),
            ("filter" | "optTauSelectFile", _) => {
                let file = value.filter(|file| !file.is_empty());
                self.filters.push(file.ok_or(needs("a file"))?.into());
            }
            ("libwrap", _) => {
                // Score-P puts the way of wrapping before the name.
                let mut ways = ["linktime:", "runtime:"].into_iter();
                let bare = ways.find_map(|way| text.strip_prefix(way)).map(OsStr::new);
                let folder = bare.or(value).filter(|folder| !folder.is_empty());
                self.libwrap.push(folder.ok_or(needs("a folder"))?.into());
            }
            ("mpp", _) if matches!(&*text.to_lowercase(), "mpi" | "none") => {
                let is_none = text.eq_ignore_ascii_case("none");
                self.wishes.set("mpi", is_none.then_some(false));
                for layer in ADAPTERS.iter().filter(|row| row.is_layer) {
                    self.wishes.set(layer.name, Some(false));
                }
            }
            ("mpp", _) => {
                let layer = Adapter::named(&text).filter(|row| row.is_layer);
                let layer = layer.ok_or(needs("one of shmem, armci, ga, mpi and none"))?;
                self.wishes.set(layer.name, Some(true));
            }
            ("cupti", None) => self.wishes.set("cuda", Some(true)),
            ("hip", None) => return Err(UsageError::Device(spelled())),
            ("thread", _) => {
                return Err(needs("one of omp, pthread and none, after an equals sign"));
            }
            ("disable", None) => return Err(needs("a list of OpenMP constructs")),
            ("disable", _) => {
                let added = self.disabled.add(&text);
                added.map_err(|cause| UsageError::Construct(cause.to_string()))?;
            }
            ("pdt" | "tau", None) => self.source_probes = true,
            ("user" | "nouser", None) => self.annotations = name == "user",
            ("strict", None) => self.strict = true,
            ("nosrc", None) => self.no_line_markers = true,
            ("keep" | "optKeepFiles", None) => self.keep = true,
            ("v" | "@" | "verbose" | "optVerbose", None) => self.verbose = true,
            ("dry-run", None) => self.dry_run = true,
            ("otf", None) => self.traces = true,
            ("nodecl", None) => self.ignore(word, ""),
            _ if name.starts_with("opt") => self.ignore(word, ""),
            _ => {
                let bare = name.strip_prefix("no").unwrap_or(name);
                let is_it = |row: &&Adapter| row.name == bare && value.is_none();
                let adapter = ADAPTERS
                    .iter()
                    .find(is_it)
                    .ok_or(UsageError::Option(spelled()))?;
                self.wishes.set(adapter.name, Some(bare == name));
            }
        }
        Ok(())
    }

    pub fn measures_directives(&self) -> bool {
        !matches!(self.mode, Mode::Chosen(variant) if !variant.openmp)
    }

    /// Scalasca's users write `-pdt -comp=none` to get function probes, not to lose them.
    pub fn functions(&self) -> Functions {
        let by_comp = self.compiler_probes.filter(|_| !self.source_probes);
        self.functions.or(by_comp).unwrap_or_default()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(line: &str) -> Result<(Options, usize), UsageError> {
        let words: Vec<OsString> = line.split(' ').map(OsString::from).collect();
        let mut options = Options::default();
        let rest = options.read(&words)?.len();
        Ok((options, rest))
    }

    fn environment(pairs: &[(&str, &str)]) -> Result<Options, UsageError> {
        Options::from_environment(|name| {
            let pair = pairs.iter().find(|pair| pair.0 == name)?;
            Some(pair.1.into())
        })
    }

    #[test]
    fn every_spelling_of_a_mode_is_known() {
        for (spellings, name) in [
            ("ser Serial SEQ sequential", "serial"),
            ("omp OpenMP", "omp"),
            ("MPI", "mpi"),
            (
                "ompi hyb HYBRID mpi+omp omp,mpi MPI/OpenMP openmp+mpi",
                "hybrid",
            ),
        ] {
            for spelling in spellings.split(' ') {
                let mode = Mode::parse(spelling);
                assert!(matches!(mode, Ok(Mode::Chosen(variant)) if variant.name() == name));
            }
        }
        for wrong in ["", "mpi+", "mpi+mpi", "cuda", "omp+mpi+omp"] {
            assert_eq!(Mode::parse(wrong).unwrap_err().exit_code(), 44);
        }
    }

    #[test]
    fn options_end_at_the_compiler() {
        let (options, rest) = read("--strict -functions=ALL gcc -v -mode=x").unwrap();
        assert_eq!((options.strict, options.verbose, rest), (true, false, 3));
        assert_eq!(options.functions(), Functions::All);
    }

    #[test]
    fn oparis_spelling_is_taken() {
        let (options, rest) = read("-disable Atomic,locks -nosrc -- f77 a.f").unwrap();
        assert_eq!(options.disabled.0, ["atomic", "locks"]);
        assert_eq!((options.no_line_markers, rest), (true, 2));
    }

    #[test]
    fn comp_none_yields_to_pdt() {
        assert_eq!(
            read("-comp=none cc").unwrap().0.functions(),
            Functions::None
        );
        assert_eq!(
            read("-pdt -comp=none cc").unwrap().0.functions(),
            Functions::Auto
        );
    }

    #[test]
    fn scoreps_options_mean_what_ours_do() {
        for (theirs, ours) in [
            ("--nocompiler", "-comp=none"),
            ("--nocompiler --compiler", "-comp=auto"),
            ("--pdt=-v --nocompiler", "-pdt -comp=none"),
            ("--instrument-filter=a=b", "-filter=a=b"),
            ("--keep-files --verbose=2 --pomp", "-keep -v -user"),
            ("--nompi", "-mpp=none"),
            ("--mpp=none --mpi", "-mpp=mpi"),
            ("--thread=none", "-disable=omp"),
            ("--noopenmp --thread=omp:ompt --user --nouser", "--"),
            (
                "--opari=--disable=omp:atomic,flush",
                "-disable=atomic,flush",
            ),
            ("--libwrap=linktime:fftw", "-libwrap=fftw"),
            ("--verbose=0 --io=none --nomemory --nohip", "--"),
        ] {
            assert_eq!(read(theirs), read(ours), "{theirs}");
        }
        let flags = [("SCOREP_WRAPPER_INSTRUMENTER_FLAGS", "--user")];
        assert!(environment(&flags).unwrap().annotations);
        let both = [flags[0], ("RSINST_OPTIONS", "-keep")];
        assert!(!environment(&both).unwrap().annotations);
    }

    proptest::proptest! {
        #![proptest_config(proptest::test_runner::Config {
            rng_seed: proptest::test_runner::RngSeed::Fixed(1),
            ..Default::default()
        })]

        #[test]
        fn the_compilers_words_are_left_alone(line in "((-|--|-v |-mode=|-filter|-o)?[a-z=]{0,4} ){0,6}") {
            let words = Vec::from_iter(line.split(' ').map(OsString::from));
            if let Ok(rest) = Options::default().read(&words) {
                assert!(words.ends_with(rest));
                assert!(rest.first().is_none_or(|word| !word.as_bytes().starts_with(b"-")));
            }
        }
    }

    #[test]
    fn the_more_specific_variable_wins() {
        let mode = |pairs: &[_]| environment(pairs).unwrap().mode;
        assert_eq!(
            mode(&[("SKIN_MODE", "none"), ("RSINST_MODE", "")]),
            Mode::None
        );
        assert_eq!(
            mode(&[("SKIN_MODE", "none"), ("RSINST_MODE", "auto")]),
            Mode::Auto
        );
        assert_eq!(
            mode(&[("RSINST_MODE", "mpi"), ("RSINST_OPTIONS", "-mode=none")]),
            Mode::None
        );
    }

    #[test]
    fn the_variable_holds_options_only() {
        for line in ["gcc", "-O2", "'-keep"] {
            let error = environment(&[("RSINST_OPTIONS", line)]).unwrap_err();
            assert!(error.to_string().starts_with("RSINST_OPTIONS"));
        }
        let options = environment(&[("RSINST_OPTIONS", "-filter='my file'")]).unwrap();
        assert_eq!(options.filters, [PathBuf::from("my file")]);
    }
}
