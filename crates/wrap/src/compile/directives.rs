//! The `#` lines of preprocessed text: markers, pragmas and macro definitions.

use std::collections::{BTreeSet, HashMap};
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use memchr::memmem;
use rsinst_rewrite::marker::{self, Marker};

pub const BYTE_ORDER_MARK: &[u8] = b"\xef\xbb\xbf";

/// Pragmas in which no macro is expanded, or whose macros clang has expanded already.
const SETTLED_PRAGMAS: &[&str] = &[
    "omp",
    "once",
    "message",
    "mark",
    "region",
    "endregion",
    "STDC",
    "GCC diagnostic",
    "GCC visibility",
    "GCC system_header",
    "clang diagnostic",
    "clang system_header",
];

/// How the macros start that `#pragma GCC target` and `#pragma GCC optimize` define.
const OPTION_MACROS: &str = "__SSE __SSSE __AVX __FMA __FP_FAST_FMA __BMI __F16C __POPCNT __LZCNT __AES __PCLMUL \
    __SHA __AMX __ARM_FEATURE __ARM_NEON __ALTIVEC __VSX __OPTIMIZE __FAST_MATH __FINITE_MATH";

/// Each line with its end, and whether it is a directive. What is in a raw string is none.
pub fn lines(text: &[u8]) -> impl Iterator<Item = (&[u8], bool)> {
    let mut closing: Option<Vec<u8>> = None;
    text.split_inclusive(|&byte| byte == b'\n')
        .map(move |line| {
            let is_directive = closing.is_none() && line.starts_with(b"#");
            if !is_directive && (closing.is_some() || line.windows(2).any(|pair| pair == b"R\"")) {
                closing = open_raw_string(line, closing.take());
            }
            (line, is_directive)
        })
}

/// The closing text of the raw string that is open at the end of this line.
fn open_raw_string(line: &[u8], mut closing: Option<Vec<u8>>) -> Option<Vec<u8>> {
    let mut at = 0;
    while at < line.len() {
        if let Some(text) = closing.take() {
            let Some(found) = memmem::find(&line[at..], &text) else {
                return Some(text);
            };
            at += found + text.len();
            continue;
        }
        let length = line[at..]
            .iter()
            .take_while(|&&byte| is_word_byte(byte))
            .count();
        at += length + 1;
        match line[at - length - 1..].split_at(length) {
            (b"R" | b"LR" | b"uR" | b"UR" | b"u8R", [b'"', rest @ ..]) => {
                let delimiter = rest.iter().take(16).take_while(|&&byte| byte != b'(');
                closing = Some(b")".iter().chain(delimiter).chain(b"\"").copied().collect());
            }
            // The quote in `1'000` opens nothing.
            ([b'0'..=b'9', ..], _) => {}
            (_, [quote @ (b'"' | b'\''), ..]) => {
                while at < line.len() && line[at] != *quote {
                    at += if line[at] == b'\\' { 2 } else { 1 };
                }
                at += 1;
            }
            _ => {}
        }
    }
    closing
}

fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$' | 0x80..)
}

fn words(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.split(|&byte| !is_word_byte(byte))
        .filter(|word| !word.is_empty())
}

/// The line `# NUMBER "NAME"`.
pub fn marker(number: u32, name: &[u8]) -> Vec<u8> {
    marker::line(number, &marker::escape(name), "")
}

/// A line marker that names its file.
fn full_marker(line: &[u8]) -> Option<Marker<'_>> {
    Marker::parse(line).filter(|marker| marker.name.is_some())
}

pub fn starts_with_marker(text: &[u8]) -> bool {
    lines(text)
        .next()
        .is_some_and(|(line, _)| full_marker(line).is_some())
}

pub fn without_markers(text: &[u8]) -> Vec<u8> {
    let kept =
        lines(text).filter(|&(line, is_directive)| !is_directive || full_marker(line).is_none());
    Vec::from_iter(kept.map(|(line, _)| line)).concat()
}

/// The folder of the `mpi.h` that the text includes.
pub fn mpi_header_folder(text: &[u8]) -> Option<PathBuf> {
    const ENTERED: &str = "/mpi.h\" 1";
    let end = memmem::find(text, ENTERED.as_bytes())? + ENTERED.len();
    let start = memchr::memrchr(b'\n', &text[..end]).map_or(0, |newline| newline + 1);
    let header = marker::unescape(Marker::parse(&text[start..end])?.name?);
    Path::new(OsStr::from_bytes(&header))
        .parent()
        .map(Path::to_owned)
}

/// Whether a pragma turns a warning into an error.
pub fn makes_errors(text: &[u8]) -> bool {
    memmem::find_iter(text, b"#pragma").any(|start| {
        let line = text[start..].split(|&byte| byte == b'\n').next();
        words(line.unwrap_or_default()).any(|word| word == b"error" || word == b"fatal")
    })
}

/// Whether a C++ text declares a module or a part of one.
pub fn is_module_unit(text: &[u8]) -> bool {
    text.split(|&byte| byte == b'\n').any(|line| {
        let line = line.trim_ascii();
        let line = line
            .strip_prefix(b"export ")
            .unwrap_or(line)
            .trim_ascii_start();
        let name = line
            .strip_prefix(b"module")
            .and_then(|rest| rest.strip_suffix(b";"));
        name.is_some_and(|name| {
            name.first().is_none_or(|&byte| byte == b' ')
                && name
                    .iter()
                    .all(|&byte| is_word_byte(byte) || b" .:".contains(&byte))
        })
    })
}

/// The user's files that the text is in from its first `#pragma GCC target` or `optimize` on.
pub fn files_after_option_pragma(text: &[u8]) -> BTreeSet<&Path> {
    const PRAGMAS: [&[u8]; 2] = [b"#pragma GCC target", b"#pragma GCC optimize"];
    let mut files = BTreeSet::new();
    if PRAGMAS
        .iter()
        .all(|pragma| memmem::find(text, pragma).is_none())
    {
        return files;
    }
    let mut users_file = None;
    for (line, _) in lines(text).filter(|&(_, is_directive)| is_directive) {
        if let Some(marker) = full_marker(line) {
            users_file = marker.name.filter(|_| !marker.has_flag(b'3'));
        }
        if !files.is_empty() || PRAGMAS.iter().any(|pragma| line.starts_with(pragma)) {
            files.extend(users_file.map(|name| Path::new(OsStr::from_bytes(name))));
        }
    }
    files
}

/// Whether a source has a conditional on a macro that those pragmas define.
pub fn tests_option_macro(source: &[u8]) -> bool {
    let is_option_macro = |word: &[u8]| {
        OPTION_MACROS
            .split(' ')
            .any(|start| word.starts_with(start.as_bytes()))
    };
    source.split(|&byte| byte == b'\n').any(|line| {
        let directive = line
            .trim_ascii_start()
            .strip_prefix(b"#")
            .map(<[u8]>::trim_ascii_start);
        directive.is_some_and(|text| {
            (text.starts_with(b"if") || text.starts_with(b"elif"))
                && words(text).any(is_option_macro)
        })
    })
}

/// The text after `#pragma`, if macros in it are expanded only when it is compiled.
fn unsettled_pragma(line: &[u8]) -> Option<&[u8]> {
    let pragma = line.strip_prefix(b"#pragma")?.trim_ascii_start();
    let is_settled = SETTLED_PRAGMAS
        .iter()
        .any(|name| pragma.starts_with(name.as_bytes()));
    (!is_settled).then_some(pragma)
}

pub fn has_unsettled_pragmas(text: &[u8]) -> bool {
    let mut pragmas = memmem::find_iter(text, b"#pragma");
    pragmas.any(|start| unsettled_pragma(&text[start..]).is_some())
}

/// Clang leaves the macros in most pragmas unexpanded. From its output with `-dD`, this makes the
/// text in which each such pragma stands between the definitions that it needs and their `#undef`.
pub fn with_macros_at_pragmas(text: &[u8]) -> Vec<u8> {
    let mut output: Vec<u8> = Vec::with_capacity(text.len());
    let mut definitions: HashMap<&[u8], &[u8]> = HashMap::new();
    let mut place = None;
    let mut number = 1_u32;
    for (line, is_directive) in lines(text) {
        let line_number = number;
        number = number.wrapping_add(1);
        let name_after = |directive: &[u8]| words(line.strip_prefix(directive)?).next();
        if !is_directive {
            output.extend(line);
        } else if let Some(marker) = full_marker(line) {
            number = marker.line;
            place = Some(marker);
            output.extend(line);
        } else if let Some(name) = name_after(b"#define ") {
            definitions.insert(name, line);
            output.push(b'\n');
        } else if let Some(name) = name_after(b"#undef ") {
            definitions.remove(name);
            output.push(b'\n');
        } else {
            let needed = macros_behind(unsettled_pragma(line).unwrap_or_default(), &definitions);
            let Some(place) = place.as_ref().filter(|_| !needed.is_empty()) else {
                output.extend(line);
                continue;
            };
            output.extend(needed.iter().flat_map(|name| definitions[name]));
            output.extend([&place.moved_to(line_number), line].concat());
            output.extend(
                needed
                    .iter()
                    .flat_map(|name| [b"#undef ", *name, b"\n"].concat()),
            );
            output.extend(place.moved_to(number));
        }
    }
    output
}

/// The macros that expanding `text` can reach, also through names that `##` forms.
fn macros_behind<'a>(
    text: &'a [u8],
    definitions: &HashMap<&'a [u8], &'a [u8]>,
) -> BTreeSet<&'a [u8]> {
    let mut found = BTreeSet::new();
    let mut pending = vec![text];
    let mut pieces = BTreeSet::new();
    let mut pastes = false;
    while let Some(text) = pending.pop() {
        pastes |= memmem::find(text, b"##").is_some();
        pieces.extend(words(text));
        let mut reached: Vec<&[u8]> = words(text)
            .filter(|word| definitions.contains_key(word))
            .collect();
        if pastes && pending.is_empty() {
            let starts = |name: &[u8]| (1..name.len()).any(|end| pieces.contains(&name[..end]));
            let ends = |name: &[u8]| (1..name.len()).any(|start| pieces.contains(&name[start..]));
            reached.extend(definitions.keys().filter(|name| starts(name) && ends(name)));
        }
        for name in reached {
            if found.insert(name) {
                pending.push(definitions[name]);
            }
        }
    }
    found
}

/// Flang writes `#line "file" 7`, where everyone else writes `# 7 "file"`.
pub fn with_usual_markers(text: &[u8]) -> Vec<u8> {
    let convert = |line: &[u8]| {
        let found = Marker::parse(line).filter(|_| line.starts_with(b"#line \""))?;
        Some(marker(found.line, found.name?))
    };
    let lines = text.split_inclusive(|&byte| byte == b'\n');
    lines
        .flat_map(|line| convert(line).unwrap_or_else(|| line.to_vec()))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn with_macros(text: &str) -> String {
        String::from_utf8(with_macros_at_pragmas(text.as_bytes())).unwrap()
    }

    #[test]
    fn a_pragma_gets_the_macros_that_it_reaches() {
        assert_eq!(
            with_macros(
                "# 1 \"a.c\"\n#define A B\n#define B 2\n#define C 3\n#pragma pack(A)\nint A;\n"
            ),
            "# 1 \"a.c\"\n\n\n\n#define A B\n#define B 2\n# 4 \"a.c\"\n#pragma pack(A)\n\
             #undef A\n#undef B\n# 5 \"a.c\"\nint A;\n"
        );
    }

    #[test]
    fn a_pasted_name_is_reached() {
        let text = "# 1 \"a.c\"\n#define P_x 2\n#define P(a) P_##a\n#pragma pack(P(x))\n";
        assert!(with_macros(text).contains("#define P_x 2"));
    }

    #[test]
    fn raw_strings_hold_no_directives() {
        let text = "f('\"', 1'0, \"R\", R\"x(\n#define A 1\n)\"\n# 3 \"a\"\n)x\");\n";
        assert_eq!(
            with_macros(&format!("{text}#define B\n")),
            format!("{text}\n")
        );
        assert_eq!(
            without_markers(format!("# 1 \"a\"\n{text}").as_bytes()),
            text.as_bytes()
        );
    }

    #[test]
    fn only_the_header_called_mpi_counts() {
        let text = b"# 1 \"my_mpi.h\" 1\n# 1 \"/opt/include/mpi.h\" 1 3\n";
        assert_eq!(mpi_header_folder(text), Some("/opt/include".into()));
    }

    #[test]
    fn a_variable_called_module_is_no_module() {
        assert!(is_module_unit(b"export  module a.b:c;\n") && is_module_unit(b"module;\n"));
        assert!(!is_module_unit(b"module = 1;\nmodules;\nimport a;\n"));
    }
}
