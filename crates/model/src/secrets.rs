//! What a run must not give away: secrets in command lines, and the values of macros.
//!
//! The runtime masks by the same rules (`core/secrets.c`). The readers apply them again, because
//! older experiments hold everything.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::mem;

use crate::{Build, Profile};

/// A name is that of a secret if it holds one of these,
const ANYWHERE: &str = "password passwd passphrase secret credential authorization keystring";
/// or if one of its parts ends in one of these,
const ENDINGS: &str = "token tokens key keys";
/// or is one of these.
const PARTS: &str = "pass pwd pw auth";
const HARMLESS: &str = "monkey donkey turkey hockey";
/// The words that stand before a secret even without a dash.
const PROMPTS: &str = "password passwd passphrase";
const LONGEST_PASSWORD: usize = 256;

/// The starts of the compiler flags that bear on speed, less those of `NOT_SPEED`.
const SPEED: &str = "-O -f -m -g -std -x -ax -q -l -M -ip -no- -nofma -unroll -vec -simd -parallel \
    -pthread -static -shared -pg -openmp -acc -tp -i8 -r8 -auto -save -recursive -check -heap-arrays \
    -align -assume -prec- -arch -code -use_fast_math -cuda -stdpar -K -h --coverage --param --target= \
    --use_fast_math --fmad --maxrregcount --gpu- --generate-code --offload- --static --shared";
const NOT_SPEED: &str = "-fdiagnostics -fmessage -fplugin -frandom-seed -fdebug- -ffile- -fmacro- \
    -fmax-errors -fcolor -fdump -fdeps -fmodule -module -gen-dep -save-temps -MD -MM -MF -MT -MQ -MP";
/// Those of them whose value may be the next word.
const WITH_VALUE: &str = "-l -h -fp-model -align -assume -check -arch -code -gencode -tp -mllvm \
    -heap-arrays -integer-size -real-size --param";

impl Profile {
    /// Masks the commands and settings, and keeps of the builds' flags what `speed_flags` does.
    pub fn withhold_secrets(&mut self) {
        let mut hasher = DefaultHasher::new();
        let first = self.processes.first();
        first.map(|p| (&p.command, &p.withheld)).hash(&mut hasher);
        self.run.builds.hash(&mut hasher);
        self.run.fingerprint = hasher.finish();

        for process in &mut self.processes {
            process.command = masked(&process.command);
        }
        let settings = mem::take(&mut self.run.settings).into_iter();
        self.run.settings = settings.flat_map(|setting| masked(&[setting])).collect();
        let builds = mem::take(&mut self.run.builds).into_iter();
        self.run.builds = builds
            .map(|build| Build {
                flags: shown_flags(&build.flags),
                ..build
            })
            .collect();
    }
}

/// What may be shown of the flags in a build's record.
pub fn shown_flags(recorded: &str) -> String {
    speed_flags(&shell_words::split(recorded).unwrap_or_default()).0
}

/// The flags that bear on speed and the names of macros, quoted as for a shell; and the macros'
/// definitions that were cut to their names.
pub fn speed_flags(words: &[String]) -> (String, Vec<String>) {
    let starts = |word: &str, list: &str| list.split(' ').any(|start| word.starts_with(start));
    let words = words
        .iter()
        .flat_map(|word| match word.strip_prefix("-Wp,") {
            Some(list) => Vec::from_iter(list.split(',').filter(|word| starts(word, "-D -U"))),
            None => vec![word.as_str()],
        });
    let mut words = words.peekable();
    let (mut kept, mut definitions) = (Vec::new(), Vec::new());
    while let Some(word) = words.next() {
        let word = word.replacen("--define-macro=", "-D", 1);
        let word = word.replacen("--define-macro", "-D", 1);
        if starts(&word, "-D -U") {
            let value = words.next_if(|_| word.len() == 2).unwrap_or_default();
            let definition = word + value;
            let name = definition.split(['=', ' ']).next().unwrap_or_default();
            kept.push(name.to_owned());
            definitions.extend((name != definition).then_some(definition));
        } else if WITH_VALUE.split(' ').any(|flag| flag == word) {
            let value = words.next_if(|next| !next.starts_with('-') || word == "-mllvm");
            kept.push(word);
            kept.extend(value.map(String::from));
        } else if starts(&word, SPEED) && !starts(&word, NOT_SPEED) {
            kept.push(word);
        }
    }
    // An object must not depend on the folder in which it is built.
    kept.retain(|word| !word.contains('/'));
    let is_plain = |byte: u8| is_in_name(byte) || b"=,+:".contains(&byte);
    let quoted = kept.chunks(1).flat_map(masked).map(|word| {
        if word.bytes().all(is_plain) {
            word
        } else {
            shell_words::quote(&word).into_owned()
        }
    });
    (Vec::from_iter(quoted).join(" "), definitions)
}

/// The words with `***` for the values of options that name a secret and for credentials in URLs.
pub fn masked(words: &[String]) -> Vec<String> {
    let mut previous = "";
    let mask = |word| {
        let flag = mem::replace(&mut previous, word).as_bytes();
        let is_flag = flag.starts_with(b"-") && flag.iter().all(|&byte| is_in_name(byte));
        if (is_flag && names_secret(flag) || is_prompt(flag)) && !word.starts_with("--") {
            return "***".to_owned();
        }
        let is_script = is_flag && flag.len() <= 4 && flag.ends_with(b"c");
        String::from_utf8_lossy(&masked_word(word.as_bytes(), is_script)).into_owned()
    };
    words.iter().map(String::as_str).map(mask).collect()
}

/// A script's values end as its words do. Any other value runs to the end of the argument.
fn masked_word(word: &[u8], mut is_script: bool) -> Vec<u8> {
    let (mut shown, mut at, mut quote) = (Vec::new(), 0, 0);
    while at < word.len() {
        let name = &word[at..at + run(&word[at..], is_in_name)];
        let after = at + name.len();
        let mut hidden = 0..0;
        if word[after..].starts_with(b"://") {
            hidden = after + 3..after + 3 + credentials(&word[after + 3..]);
        } else if let Some(start) = value_start(word, name, after) {
            if quote != 0 && word[after] == quote {
                (quote, is_script) = (0, true);
            }
            is_script |= is_blank(word[after]);
            let rest = &word[start..];
            let length = if is_script {
                shell_word(rest, quote)
            } else {
                rest.len()
            };
            hidden = start..start + length;
        } else if !name.is_empty() && word[after..].starts_with(b":") {
            hidden = after + 1..after + 1 + password(&word[after + 1..]);
        }
        if !hidden.is_empty() {
            shown.extend([&word[at..hidden.start], b"***"].concat());
            at = hidden.end;
            continue;
        }
        let byte = word[at];
        is_script |= is_blank(byte);
        if is_quote(byte) && (quote == 0 || quote == byte) {
            quote ^= byte;
        }
        let end = after.max(at + 1);
        shown.extend(&word[at..end]);
        at = end;
    }
    shown
}

/// Where the value starts, if the name that ends at `after` is that of a secret and has one.
fn value_start(word: &[u8], name: &[u8], after: usize) -> Option<usize> {
    if !names_secret(name) {
        return None;
    }
    let closed = after + usize::from(word.get(after).is_some_and(|&byte| is_quote(byte)));
    let next = closed + run(&word[closed..], is_blank);
    match *word.get(next)? {
        b'=' if next == closed => Some(next + 1),
        b'=' | b':' => Some(next + 1 + run(&word[next + 1..], is_blank)),
        _ if name[0] != b'-' && !is_prompt(name) => None,
        _ => (next > closed && !word[next..].starts_with(b"--")).then_some(next),
    }
}

/// The length of the first word of a script, or of all before the end of the quotation that is open.
fn shell_word(text: &[u8], open: u8) -> usize {
    let (mut at, mut quote) = (0, open);
    while let Some(&byte) = text.get(at) {
        if byte == b'\\' && quote != b'\'' {
            at += 1;
        } else if open != 0 && byte == open || quote == 0 && b" \t\n;&|".contains(&byte) {
            return at;
        } else if is_quote(byte) && (quote == 0 || quote == byte) {
            quote ^= byte;
        }
        at += 1;
    }
    text.len()
}

/// The length of `user:password` at the start of what follows `://`.
fn credentials(text: &[u8]) -> usize {
    let url = &text[..run(text, |byte| !is_blank(byte))];
    let authority = &url[..run(url, |byte| byte != b'/')];
    let last = |text: &[u8], wanted| text.iter().rposition(|&byte| byte == wanted);
    // What is no port may be a password with a slash in it.
    let is_port = |colon| authority[colon..].iter().skip(1).all(u8::is_ascii_digit);
    let goes_on = last(authority, b':').is_some_and(|colon| !is_port(colon));
    let end = last(authority, b'@').or(last(url, b'@').filter(|_| goes_on));
    end.unwrap_or(0)
}

/// The length of the password in what follows `user:`, if `@host` comes after it.
fn password(text: &[u8]) -> usize {
    let text = &text[..text.len().min(LONGEST_PASSWORD)];
    let rest = &text[..run(text, |byte| !is_blank(byte) && byte != b'/')];
    rest.iter().rposition(|&byte| byte == b'@').unwrap_or(0)
}

fn is_prompt(name: &[u8]) -> bool {
    (PROMPTS.split(' ')).any(|word| name.eq_ignore_ascii_case(word.as_bytes()))
}

fn names_secret(name: &[u8]) -> bool {
    let is_boundary = |at: usize| match (name[..at].last(), name.get(at)) {
        (Some(a), Some(b)) if a.is_ascii_alphabetic() && b.is_ascii_alphabetic() => {
            a.is_ascii_lowercase() && b.is_ascii_uppercase()
        }
        _ => true,
    };
    (1..=name.len()).any(|end| {
        let start_of = |list: &str| {
            list.split(' ').find_map(|word| {
                let start = end.checked_sub(word.len())?;
                let fits = name[start..end].eq_ignore_ascii_case(word.as_bytes());
                fits.then_some(start)
            })
        };
        start_of(ANYWHERE).is_some()
            || is_boundary(end)
                && (start_of(ENDINGS).is_some() && start_of(HARMLESS).is_none()
                    || start_of(PARTS).is_some_and(is_boundary))
    })
}

fn run(text: &[u8], holds: impl Fn(u8) -> bool) -> usize {
    text.iter().take_while(|&&byte| holds(byte)).count()
}

fn is_in_name(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || b"_-.".contains(&byte)
}

fn is_blank(byte: u8) -> bool {
    b" \t\n".contains(&byte)
}

fn is_quote(byte: u8) -> bool {
    b"'\"".contains(&byte)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Process;

    #[test]
    fn commands_are_masked_as_the_specification_says() {
        let words = |line: &str| Vec::from_iter(line.split(" | ").map(String::from));
        let cases = include_str!("../../../spec/secret-cases.txt").lines();
        for case in cases.filter(|line| !line.starts_with('#')) {
            let (given, shown) = case.split_once(" => ").unwrap_or((case, case));
            assert_eq!(masked(&words(given)), words(shown));
            assert_eq!(masked(&words(shown)), words(shown));
        }
    }

    #[test]
    fn flags_keep_what_bears_on_speed() {
        let given = "-O2 -Wall -DA=1 -D B=-O3 -DC -Wp,-DD=4,-MP --define-macro=E=5 -march=native \
            -Wl,--defsym=k=7 -frandom-seed=8 -fp-model precise -mllvm -unroll-count=2 -fkey=9 -lm #digest";
        assert_eq!(
            shown_flags(given),
            "-O2 -DA -DB -DC -DD -DE -march=native -fp-model precise -mllvm -unroll-count=2 \
             '-fkey=***' -lm"
        );
    }

    #[test]
    fn runs_that_were_stored_whole_are_masked_and_still_told_apart() {
        let run = |flags: &str, argument: &str| {
            let mut profile = Profile::default();
            profile.run.builds.insert(Build {
                step: "compile".into(),
                compiler: "cc".into(),
                flags: flags.into(),
            });
            profile.processes.push(Process {
                command: vec![argument.into()],
                ..Process::default()
            });
            profile.withhold_secrets();
            assert_eq!(profile.processes[0].command, ["--key=***"]);
            assert_eq!(profile.run.builds.first().unwrap().flags, "-DN");
            profile.run.fingerprint
        };
        assert_eq!(run("-DN=1", "--key=a"), run("-DN=1", "--key=a"));
        assert_ne!(run("-DN=1", "--key=a"), run("-DN=2", "--key=a"));
        assert_ne!(run("-DN=1", "--key=a"), run("-DN=1", "--key=b"));
    }
}
