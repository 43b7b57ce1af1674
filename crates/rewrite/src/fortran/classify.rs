//! What kind of statement a normalised text is.
//!
//! Fortran reserves no word and fixed form ignores blanks, so a grammar that works on tokens
//! misreads valid statements. Their outline does not mislead, and that is all this looks at.

use std::ops::Range;

use super::normalise::Statement;

const TYPES: &[&str] = &[
    "integer",
    "real",
    "doubleprecision",
    "doublecomplex",
    "complex",
    "logical",
    "character",
    "byte",
    "unsigned",
    "typeof",
    "classof",
    "type",
    "class",
];

/// How the other statements of a specification part start.
const SPECIFICATIONS: &[&str] = &[
    "allocatable",
    "asynchronous",
    "attributes",
    "automatic",
    "bind",
    "codimension",
    "common",
    "contiguous",
    "dimension",
    "endenum",
    "enum",
    "equivalence",
    "external",
    "generic",
    "implicit",
    "import",
    "intent",
    "intrinsic",
    "moduleprocedure",
    "optional",
    "parameter",
    "pointer",
    "private",
    "procedure",
    "protected",
    "public",
    "record",
    "save",
    "static",
    "target",
    "use",
    "value",
    "virtual",
    "volatile",
];

const PREFIXES: &[&str] = &[
    "recursive",
    "non_recursive",
    "pure",
    "simple",
    "impure",
    "elemental",
    "module",
    "attributes",
];

const UNIT_ENDS: &[&str] = &[
    "endsubroutine",
    "endfunction",
    "endprogram",
    "endmodule",
    "endsubmodule",
    "endprocedure",
];

/// Positions are indexes into the statement's text.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Kind {
    Directive,
    /// A statement that can only stand in a specification part.
    Specification,
    /// FORMAT, DATA and NAMELIST, which compilers take in either part.
    Anywhere,
    /// An INCLUDE line whose file is unknown.
    Include,
    Entry,
    Interface,
    EndInterface,
    /// The start of a derived type or a DEC structure.
    Type,
    EndType,
    Contains,
    End,
    Do {
        /// The label of the statement that ends the loop, and its place with any comma after it.
        label: Option<(u32, Range<usize>)>,
        control: usize,
    },
    EndDo,
    Block,
    EndBlock,
    /// Any other executable statement. In a logical IF, `at` is where the action starts; else 0.
    Action {
        action: Action,
        at: usize,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    Assignment,
    Call,
    Return,
    Other,
}

/// A SUBROUTINE or FUNCTION statement.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Heading {
    pub name: Range<usize>,
    pub pure: bool,
    pub recursive: bool,
    /// Whether CUDA Fortran compiles it for a device.
    pub device: bool,
}

pub fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$')
}

/// The name that a text starts with, or an empty one.
pub fn leading_name(text: &str) -> &str {
    if !text.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_') {
        return "";
    }
    &text[..text.bytes().take_while(|&b| is_name_byte(b)).count()]
}

pub fn is_name(text: &str) -> bool {
    !text.is_empty() && leading_name(text).len() == text.len()
}

/// What follows the bracketed group that a text starts with.
pub fn after_group(text: &str) -> Option<&str> {
    if !text.starts_with(['(', '[']) {
        return None;
    }
    let mut depth = 0_usize;
    for (at, byte) in text.bytes().enumerate() {
        match byte {
            b'(' | b'[' => depth += 1,
            b')' | b']' if depth == 1 => return Some(&text[at + 1..]),
            b')' | b']' => depth -= 1,
            _ => {}
        }
    }
    None
}

/// The parts of a text between the commas that no bracket encloses.
pub fn outer_items(text: &str) -> impl Iterator<Item = &str> {
    let mut depth = 0_usize;
    text.split(move |c| {
        match c {
            '(' | '[' => depth += 1,
            ')' | ']' => depth = depth.saturating_sub(1),
            _ => {}
        }
        c == ',' && depth == 0
    })
}

fn strip_any<'a>(text: &'a str, words: &[&'static str]) -> Option<(&'static str, &'a str)> {
    words
        .iter()
        .find_map(|&word| Some((word, text.strip_prefix(word)?)))
}

fn after_digits(text: &str) -> &str {
    text.trim_start_matches(|c: char| c.is_ascii_digit())
}

/// What follows the type, with its kind or length, that a text starts with.
pub fn after_type(text: &str) -> Option<&str> {
    let (word, rest) = strip_any(text, TYPES)?;
    if word.starts_with("type") || word.starts_with("class") {
        return after_group(rest);
    }
    match rest.strip_prefix('*') {
        Some(length) => Some(after_group(length).unwrap_or_else(|| after_digits(length))),
        None => Some(after_group(rest).unwrap_or(rest)),
    }
}

fn is_assignment(text: &str) -> bool {
    let mut rest = &text[leading_name(text).len()..];
    if rest.len() == text.len() {
        return false;
    }
    loop {
        if let Some(after) = after_group(rest) {
            rest = after;
        } else if let Some(member) = rest.strip_prefix(['%', '.']) {
            rest = &member[leading_name(member).len()..];
        } else {
            return rest.starts_with('=') && outer_items(rest).nth(1).is_none();
        }
    }
}

/// The name in `name(a, b) = …`, the shape of a statement function.
pub fn statement_function_name(text: &str) -> Option<&str> {
    let name = leading_name(text);
    let (arguments, rest) = text[name.len()..].strip_prefix('(')?.split_once(')')?;
    let plain = arguments.is_empty() || arguments.split(',').all(is_name);
    (plain && rest.starts_with('=') && !rest.starts_with("=>")).then_some(name)
}

/// Reads a statement where a procedure may start. Elsewhere `REAL FUNCTION F(N)` declares an array.
pub fn heading(statement: &Statement, fixed: bool) -> Option<Heading> {
    let text = statement.text.as_str();
    let (mut rest, mut prefixes, mut typed) = (text, Vec::new(), false);
    let mut device = false;
    loop {
        if let Some((word, after)) = strip_any(rest, PREFIXES) {
            prefixes.push(word);
            device |= word == "attributes" && !after.starts_with("(host)");
            rest = after_group(after).unwrap_or(after);
        } else if let Some(after) = after_type(rest).filter(|_| !typed) {
            (rest, typed) = (after, true);
        } else {
            break;
        }
    }
    let (word, rest) = strip_any(rest, &["subroutine", "function"])?;
    let start = text.len() - rest.len();
    let name = leading_name(rest);
    let valid = match word {
        "subroutine" => !typed,
        _ => has_dummy_arguments(&rest[name.len()..]) && (fixed || statement.has_gap_before(start)),
    };
    let has = |word| prefixes.contains(&word);
    (valid && !name.is_empty() && !is_assignment(text)).then(|| Heading {
        name: start..start + name.len(),
        pure: has("pure") || has("simple") || (has("elemental") && !has("impure")),
        recursive: has("recursive"),
        device,
    })
}

fn has_dummy_arguments(text: &str) -> bool {
    let text = match text.strip_prefix('*') {
        Some(length) => after_group(length).unwrap_or_else(|| after_digits(length)),
        None => text,
    };
    let list = text.strip_prefix('(').and_then(|list| list.split_once(')'));
    list.is_some_and(|(names, rest)| {
        (names.is_empty() || names.split(',').all(is_name)) && !rest.starts_with([',', '/'])
    })
}

pub fn classify(statement: &Statement) -> Kind {
    if statement.sentinel.is_some() {
        return Kind::Directive;
    }
    let whole = statement.text.as_str();
    let text = match whole[leading_name(whole).len()..].strip_prefix(':') {
        Some(construct) if !construct.starts_with(':') => construct,
        _ => whole,
    };
    if is_assignment(text) {
        // DEC's `PARAMETER N = 1` has no parentheses.
        let is_parameter = text.starts_with("parameter") && statement.has_gap_before(9);
        if is_parameter && leading_name(text) != "parameter" {
            return Kind::Specification;
        }
        return action(text, 0);
    }
    if let Some(rest) = text.strip_prefix("if").and_then(after_group) {
        return action(rest, whole.len() - rest.len());
    }
    outline(text)
        .or_else(|| do_statement(text, whole.len()))
        .unwrap_or_else(|| action(text, 0))
}

fn action(text: &str, at: usize) -> Kind {
    let action = if is_assignment(text) {
        Action::Assignment
    } else if text.starts_with("call") {
        Action::Call
    } else if text.starts_with("return") {
        Action::Return
    } else {
        Action::Other
    };
    Kind::Action { action, at }
}

/// The kinds that the first letters give away.
fn outline(text: &str) -> Option<Kind> {
    let starts = |words| strip_any(text, words).is_some();
    Some(match text {
        "end" => Kind::End,
        "contains" => Kind::Contains,
        "block" => Kind::Block,
        "include''" => Kind::Include,
        _ if starts(UNIT_ENDS) => Kind::End,
        _ if starts(&["enddo"]) => Kind::EndDo,
        _ if starts(&["endblock"]) => Kind::EndBlock,
        _ if starts(&["endinterface"]) => Kind::EndInterface,
        _ if starts(&["endtype", "endstructure"]) => Kind::EndType,
        _ if starts(&["interface", "abstractinterface"]) => Kind::Interface,
        _ if starts(&["entry"]) => Kind::Entry,
        _ if starts(&["format(", "data", "namelist"]) => Kind::Anywhere,
        _ if starts(SPECIFICATIONS) || after_type(text).is_some() => Kind::Specification,
        _ if starts(&["type,", "type::", "structure"]) => Kind::Type,
        _ if starts(&["type"]) && !starts(&["typeis("]) && !leading_name(&text[4..]).is_empty() => {
            Kind::Type
        }
        _ => return None,
    })
}

/// `length` is that of the whole statement, which may start with a construct name.
fn do_statement(text: &str, length: usize) -> Option<Kind> {
    let rest = text.strip_prefix("do")?;
    let control = after_digits(rest);
    let label = rest[..rest.len() - control.len()].parse().ok();
    let control = length - control.strip_prefix(',').unwrap_or(control).len();
    Some(Kind::Do {
        label: label.map(|label| (label, length - rest.len()..control)),
        control,
    })
}
