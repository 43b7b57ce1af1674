//! The text that the grammar reads: the user's tokens, less what holds no definition and what the
//! grammar would trip over. It is short, so parsing is quick, and errors have little room.

use std::ops::Range;

use super::code::Code;
use super::heads::LONGEST_HEAD;
use super::keywords::{is_aside, is_rare_qualifier, is_type_operator};
use super::lex::Kind;

pub struct View {
    pub text: String,
    /// Where each piece starts in `text`, and the token that it stands for.
    pieces: Vec<(usize, usize)>,
}

/// Whether the brace at `at` is sure to open neither a function nor anything around one.
fn is_plain_brace(code: &Code, at: usize) -> bool {
    matches!(
        code.before(at),
        ";" | "{" | "}" | ":" | "else" | "do" | "try" | "=" | "," | "(" | "return"
    ) || code.control_before(at.wrapping_sub(1)).is_some()
}

/// For each token, how many braces before it may open a definition.
fn count_candidates(code: &Code) -> Vec<u32> {
    let mut count = 0;
    let running = |at| {
        let before = count;
        // A function-try-block is the one definition whose brace looks like a statement's.
        let is_try_block =
            code.text(at) == "try" && code.before(at) != ";" && code.before(at) != "{";
        count += u32::from(is_try_block || code.text(at) == "{" && !is_plain_brace(code, at));
        before
    };
    (0..code.tokens.len()).map(running).collect()
}

/// Whether the bracket at `at` stands where an operand starts.
fn opens_lambda(code: &Code, at: usize) -> bool {
    matches!(code.before(at), "=" | "(" | "," | "{" | ";" | "return")
}

/// The body that follows a lambda's specifiers and result, if one of those is at `at`.
fn lambda_body(code: &Code, at: usize) -> Option<usize> {
    let is_specifier = matches!(
        code.text(at),
        "mutable" | "static" | "constexpr" | "consteval" | "noexcept" | "->"
    );
    let mut head = code
        .siblings(at)
        .take_while(|_| is_specifier)
        .take(LONGEST_HEAD);
    head.find(|&at| code.text(at) == "{")
}

/// What stands in the view for the tokens from `at` on, and the token after them.
fn piece<'a>(code: &Code<'a>, at: usize) -> (&'a str, usize) {
    let (text, next) = (code.text(at), code.text(at + 1));
    let after_group = code.skip(at + 1);
    if let Some(after) = code.after_requirement(at) {
        return ("true", after);
    }
    match (text, next) {
        (_, "(") if is_type_operator(text) => ("T", after_group),
        (_, "(") if is_aside(text) && (code.is_cxx || text != "explicit") => ("", after_group),
        ("__builtin_va_arg" | "__builtin_offsetof" | "__builtin_types_compatible_p", "(") => {
            ("x", after_group)
        }
        ("throw", "(") if code.text(after_group) != ";" => ("", after_group),
        _ if is_rare_qualifier(text) => ("", at + 1),
        ("asm" | "__asm" | "__asm__", _) if code.text(at + 2) == "(" => ("", code.skip(at + 2)),
        ("goto", "*") => ("", at + 1),
        ("=", "{") if code.text(at + 2) == "}" => ("= 0", after_group),
        // Pointers to members.
        (_, "::") if code.is_word(at) && code.text(at + 2) == "*" => ("", at + 2),
        ("." | "->", "*") if code.before(at) != "operator" => ("+", at + 2),
        // An explicit object parameter.
        ("this", _) if code.is_cxx && code.before(at) == "(" && code.is_word(at + 1) => {
            ("", at + 1)
        }
        // A lambda's specifiers and result, which since C++23 need no parameters before them.
        ("]", _) if code.is_cxx && opens_lambda(code, code.partner(at)) && next != "(" => {
            ("]", lambda_body(code, at + 1).unwrap_or(at + 1))
        }
        ("static", "{" | "->" | "noexcept") if code.before(at) == ")" => ("", at + 1),
        // `new T*[n]`.
        ("*", "[") if code.before(at) != "operator" => ("", at + 1),
        ("template", _)
            if code.is_cxx
                && next != "<"
                && matches!(code.before(at), "" | ";" | "{" | "}" | "extern") =>
        {
            let end = code
                .siblings(at)
                .take_while(|&at| code.text(at) != ";")
                .last();
            ("int x", code.skip(end.unwrap_or(at)))
        }
        _ => match code.tokens[at].kind {
            Kind::Number => ("0", at + 1),
            Kind::Quoted if text.starts_with('"') => ("\"\"", at + 1),
            Kind::Quoted if text.ends_with('"') => ("\"\"", at + 1),
            Kind::Quoted => ("0", at + 1),
            Kind::Word if !text.is_ascii() || text.contains('\\') => ("x", at + 1),
            _ => (text, at + 1),
        },
    }
}

impl View {
    pub fn of(code: &Code) -> Self {
        let candidates = count_candidates(code);
        let mut view = Self {
            text: String::new(),
            pieces: Vec::new(),
        };
        let (mut at, mut previous_end) = (0, 0);
        while let Some(token) = code.tokens.get(at) {
            let (text, mut next) = piece(code, at);
            if text == "{" && candidates[at + 1] == candidates[code.partner(at)] {
                next = code.partner(at);
            }
            if !text.is_empty() {
                if token.start != previous_end {
                    view.text.push(' ');
                }
                view.pieces.push((view.text.len(), at));
                view.text.push_str(text);
                previous_end = token.end;
            }
            at = next;
        }
        view
    }

    /// The tokens that some bytes of the view stand for.
    pub fn tokens(&self, bytes: Range<usize>) -> Option<Range<usize>> {
        let first_from = |byte| self.pieces.partition_point(|&(start, _)| start < byte);
        let pieces = self
            .pieces
            .get(first_from(bytes.start)..first_from(bytes.end))?;
        Some(pieces.first()?.1..pieces.last()?.1 + 1)
    }
}
