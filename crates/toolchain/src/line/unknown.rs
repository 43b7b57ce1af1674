//! Flags that no table has: which word belongs to one, and when that cannot be told.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use super::kind::names_input;
use super::{Argument, CommandLine, Dialect, Role};

/// Flags without a role that take no value with any compiler that has them.
const BARE: &str =
    "-O -O0 -O1 -O2 -O3 -g -w -p -pg -pipe -pthread -pedantic -pedantic-errors -traceback";

/// Whether `next` goes wherever `flag` does, because it may be its value.
pub fn takes(dialect: Dialect, flag: &Argument, next: &OsStr) -> bool {
    let Some(word) = spelling(flag).filter(|word| dialect.find(word).is_none()) else {
        return false;
    };
    if dialect.is_complete() {
        // A later version's flag. A file's name nearly always has a dot or a slash.
        let is_path = next.as_bytes().iter().any(|byte| b"./".contains(byte));
        return is_setting(next) && !is_path && may_take_file(word);
    }
    // By custom, `-Xtool` hands the next word to a tool.
    let forwards = dialect == Dialect::Common && matches!(word, [b'-', b'X', b'a'..=b'z', ..]);
    // The step that compiles a preprocessed text would otherwise lose this neighbour.
    let is_macro = matches!(next.as_bytes(), [b'-', b'D' | b'U', _, ..]);
    forwards || is_setting(next) || is_macro && dialect == Dialect::Common && may_take_file(word)
}

/// Whether a word is neither a flag nor the name of an input.
pub fn is_setting(word: &OsStr) -> bool {
    !word.as_bytes().starts_with(b"-") && !word.as_bytes().starts_with(b"@") && !names_input(word)
}

/// The flag's one word, unless it has a role or holds its value.
fn spelling(flag: &Argument) -> Option<&[u8]> {
    let [word] = &flag.words[..] else {
        return None;
    };
    let is_open = flag.role == Role::Other
        && !word.as_bytes().contains(&b'=')
        && !BARE.split(' ').any(|bare| word == bare);
    Some(word.as_bytes()).filter(|word| is_open && matches!(word, [b'-', _, ..]))
}

/// The flags of some families have their value in the same word, as do `-r8` and its kin.
fn may_take_file(word: &[u8]) -> bool {
    !b"OWfgm".contains(&word[1]) && !word.last().is_some_and(u8::is_ascii_digit)
}

impl CommandLine {
    /// Why it cannot be told what the compiler does with each source.
    pub fn doubt(&self, dialect: Dialect) -> Option<String> {
        let is_unread = |word: &&OsStr| {
            let name = word.as_bytes().strip_prefix(b"@").map(OsStr::from_bytes);
            name.is_some_and(|name| Path::new(name).exists())
        };
        let mut operands = self.with_role(Role::Operand).map(|file| &*file.value);
        if let Some(word) = operands.find(is_unread) {
            return Some(format!("only the compiler can read {}", word.display()));
        }
        if self.has(Role::WorkingFolder) {
            return Some("-working-directory changes what each path means".into());
        }
        // A command's only input is no flag's value.
        if dialect != Dialect::Common || self.with_role(Role::Operand).count() < 2 {
            return None;
        }
        let is_doubtful = |pair: &&[Argument]| {
            pair[1].role == Role::Operand && spelling(&pair[0]).is_some_and(may_take_file)
        };
        let pair = self.arguments.windows(2).find(is_doubtful)?;
        Some(format!(
            "rsinst cannot tell whether {} is an input or the value of {}, a flag that it does \
             not know",
            pair[1].value.display(),
            pair[0].words[0].display()
        ))
    }
}
