//! A compiler's command line: words in, arguments with roles out, and back again.

mod dialect;
mod flags;
mod kind;
pub mod response_file;
#[cfg(test)]
mod tests;
mod unknown;

use std::borrow::Cow;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

pub use dialect::{Dialect, likely_dialect};
use flags::Form;
pub use flags::Role;
pub use kind::{Kind, SourceKind};

use crate::driver::DriverName;

/// A flag with its value, or an input file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Argument {
    pub role: Role,
    /// As they were given.
    pub words: Vec<OsString>,
    /// A flag's value, or an operand's path.
    pub value: OsString,
    /// For an operand, the `-x` in force.
    pub language: Option<OsString>,
    /// For an operand, what this compiler takes it for, where others would not.
    own_kind: Option<Kind>,
}

impl Argument {
    pub fn operand(path: impl Into<OsString>, language: Option<OsString>) -> Self {
        let value = path.into();
        Self {
            role: Role::Operand,
            words: vec![value.clone()],
            value,
            language,
            own_kind: None,
        }
    }

    /// What an operand is.
    pub fn kind(&self) -> Option<Kind> {
        let usual = || Kind::of(&self.value, self.language.as_deref());
        (self.role == Role::Operand).then(|| self.own_kind.unwrap_or_else(usual))
    }

    /// Whether it is this flag of the preprocessor, with a joined or a separate value.
    pub fn is_preprocessor_flag(&self, spelling: &str) -> bool {
        self.role == Role::Preprocessor && self.words[0].as_bytes().starts_with(spelling.as_bytes())
    }

    /// The words that the linker itself gets from `-Wl,` or `-Xlinker`.
    pub fn linker_words(&self) -> impl Iterator<Item = &OsStr> {
        let words = self.value.as_bytes().split(|&byte| byte == b',');
        words
            .filter(|_| self.role == Role::Linker)
            .map(OsStr::from_bytes)
    }
}

/// The arguments that follow the compiler's name, in order.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CommandLine {
    pub arguments: Vec<Argument>,
    /// Whether the last flag lacks its value.
    pub is_cut_short: bool,
}

impl CommandLine {
    /// Takes any words at all; response files must be expanded already.
    pub fn parse(words: &[OsString]) -> Self {
        Self::parse_in(Dialect::Common, words)
    }

    pub fn parse_in(dialect: Dialect, mut words: &[OsString]) -> Self {
        let mut line = Self {
            arguments: Vec::new(),
            is_cut_short: false,
        };
        let mut language: Option<OsString> = None;
        while let Some(first) = words.first() {
            // After `-x`, a source may have any name.
            let is_value = |flag| language.is_none() && unknown::takes(dialect, flag, first);
            let (role, count, joined) = match line.arguments.last().is_some_and(is_value) {
                true => (Role::Other, 1, 0),
                false => classify(dialect, words),
            };
            line.is_cut_short = count > words.len();
            let (taken, rest) = words.split_at(count.min(words.len()));
            words = rest;
            let value = match taken {
                [_, .., last] => last.clone(),
                _ => OsStr::from_bytes(&first.as_bytes()[joined..]).to_owned(),
            };
            if role == Role::Language {
                language = Some(value.clone()).filter(|name| name != "none");
            }
            let is_intels = role == Role::Operand && dialect == Dialect::IntelFortran;
            let own_kind = || Kind::to_intel_fortran(&value, *first != value);
            line.arguments.push(Argument {
                role,
                own_kind: is_intels.then(own_kind).flatten(),
                words: taken.to_vec(),
                value,
                language: language.clone().filter(|_| role == Role::Operand),
            });
        }
        line
    }

    /// Takes each would-be input of the linker that is no file for the value of a flag that the
    /// table lacks, such as the second of two. So is the compiler in `nice /usr/bin/gcc`.
    pub fn take_missing_inputs_as_values(&mut self) {
        for argument in &mut self.arguments {
            let word = &argument.value;
            let is_no_input = || !Path::new(word).exists() || DriverName::of(word).is_some();
            if argument.kind() == Some(Kind::LinkerInput) && is_no_input() {
                argument.role = Role::Other;
            }
        }
    }

    /// Empties a `--` that only operands follow, so that flags can be added after those.
    pub fn drop_end_of_flags(&mut self) {
        let mut from_the_end = self.arguments.iter_mut().rev();
        let last_flag = from_the_end.find(|argument| argument.role != Role::Operand);
        if let Some(flag) = last_flag.filter(|flag| flag.words == ["--"]) {
            flag.words.clear();
        }
    }

    /// As text, for finding flags that have no role.
    pub fn words(&self) -> impl Iterator<Item = Cow<'_, str>> {
        let words = self.arguments.iter().flat_map(|argument| &argument.words);
        words.map(|word| word.to_string_lossy())
    }

    pub fn with_role(&self, role: Role) -> impl DoubleEndedIterator<Item = &Argument> {
        self.arguments
            .iter()
            .filter(move |argument| argument.role == role)
    }

    pub fn has(&self, role: Role) -> bool {
        self.with_role(role).next().is_some()
    }

    /// The value of the last flag with this role.
    pub fn value(&self, role: Role) -> Option<&OsStr> {
        Some(&self.with_role(role).next_back()?.value)
    }

    /// Whether the last flag of an on-and-off pair is the one that turns on.
    pub fn switch(&self, role: fn(bool) -> Role) -> Option<bool> {
        let state = |argument: &Argument| {
            [true, false]
                .into_iter()
                .find(|&on| argument.role == role(on))
        };
        self.arguments.iter().rev().find_map(state)
    }

    /// Whether the last `-assume` that names this keyword turns it on.
    pub fn assumes(&self, keyword: &str) -> Option<bool> {
        let lists = self.with_role(Role::Assumptions).rev();
        lists
            .flat_map(|flag| flag.value.as_bytes().rsplit(|&byte| byte == b','))
            .find_map(|item| match item.strip_suffix(keyword.as_bytes())? {
                b"" => Some(true),
                b"no" => Some(false),
                _ => None,
            })
    }

    /// Whether the linker itself gets one of these words.
    pub fn tells_linker(&self, words: &[&str]) -> bool {
        let mut given = self.arguments.iter().flat_map(Argument::linker_words);
        given.any(|given| words.iter().any(|word| given == *word))
    }
}

/// The words of these arguments, with a `-x` wherever the operands' language changes.
pub fn render<'a>(arguments: impl IntoIterator<Item = &'a Argument>) -> Vec<OsString> {
    let mut words = Vec::new();
    let mut language = &None;
    for argument in arguments {
        if argument.role == Role::Operand && argument.language != *language {
            language = &argument.language;
            words.extend(["-x".into(), language.clone().unwrap_or("none".into())]);
        }
        if argument.role != Role::Language {
            words.extend(argument.words.iter().cloned());
        }
    }
    words
}

/// The first argument's role, its number of words, and where a joined value starts.
fn classify(dialect: Dialect, words: &[OsString]) -> (Role, usize, usize) {
    let word = words[0].as_bytes();
    if !word.starts_with(b"-") || word == b"-" {
        return (Role::Operand, 1, 0);
    }
    if let Some(found) = dialect.classify(words) {
        return found;
    }
    if let Some((role, count)) = classify_pair(word, words.get(1)) {
        return (role, count, word.len());
    }
    let Some(flag) = dialect.find(word) else {
        return (Role::Other, 1, word.len());
    };
    let joined = OsStr::from_bytes(&word[flag.spelling.len()..]);
    match flag.form {
        Form::Separate | Form::Either if joined.is_empty() => (flag.role, 2, word.len()),
        Form::Keyword if words.get(1).is_some_and(|next| unknown::is_setting(next)) => {
            (flag.role, 2, word.len())
        }
        // Intel's `-xHost` and its kin choose a processor.
        _ if flag.role == Role::Language && joined != "none" && Kind::named(joined).is_none() => {
            (Role::Other, 1, word.len())
        }
        _ => (flag.role, 1, flag.spelling.len()),
    }
}

/// The flags whose role or length depends on the next word.
fn classify_pair(word: &[u8], next: Option<&OsString>) -> Option<(Role, usize)> {
    Some(match (word, next?.as_bytes()) {
        (b"-Xclang", b"-include" | b"-include-pch" | b"-imacros") => (Role::Preprocessor, 4),
        (b"-Xclang", b"-emit-pch" | b"-emit-llvm" | b"-ast-dump") => (Role::NoBuild, 2),
        (b"-h", b"omp") => (Role::OpenMp(true), 2),
        (b"-h", b"noomp") => (Role::OpenMp(false), 2),
        (b"-h", b"acc") => (Role::OpenAcc(true), 2),
        (b"-f", b"fixed") => (Role::FixedForm(true), 2),
        (b"-f", b"free") => (Role::FixedForm(false), 2),
        // Cray's list of messages to hold back, which must not pass for GCC's `-M`.
        (b"-M", list) if list.iter().all(|byte| b"0123456789,".contains(byte)) => (Role::Other, 2),
        _ => return None,
    })
}
