//! Reduces the ways in which tools write a function to the parts that all of them share.

use crate::glob;

/// How demanglers, GCC and TAU write a namespace that has no name.
const ANONYMOUS: [&str; 3] = ["(anonymous namespace)::", "{anonymous}::", "<unnamed>::"];

/// A function's name, or a pattern for one.
#[derive(Debug, Default)]
pub struct Signature {
    /// With its scopes, but without return type and template arguments.
    pub name: String,
    /// The parameters' types without blanks and `const`, if they are given.
    pub parameters: Option<String>,
    /// Their number, if it is known.
    pub arity: Option<usize>,
}

pub fn is_word_character(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}

impl Signature {
    /// Reads `void a::f<int>(const T *, int) C` as `a::f` with `T*,int`.
    pub fn of(text: &str) -> Self {
        let (name, rest) = split_name(text);
        let list = rest.strip_prefix('(').map(parameters);
        Self {
            name,
            arity: list.as_ref().map(|list| list.1),
            parameters: list.map(|list| list.0),
        }
    }

    /// Whether this pattern names the function.
    pub fn covers(&self, function: &Self) -> bool {
        let parameters_agree = match (&self.parameters, &function.parameters) {
            (Some(pattern), Some(types)) => glob::matches(pattern, types),
            (None, Some(_)) => self.arity.is_none() || self.arity == function.arity,
            (_, None) => true,
        };
        // Without its types, `int #(int)` would name everything.
        self.name.contains(is_word_character)
            && glob::matches(&self.name, &function.name)
            && parameters_agree
    }
}

/// The name, and the text from the parameter list on.
fn split_name(mut rest: &str) -> (String, &str) {
    let mut name = String::new();
    let (mut depth, mut is_operator) = (0_usize, false);
    while let Some(c) = rest.chars().next() {
        if let Some(after) = ANONYMOUS.iter().find_map(|text| rest.strip_prefix(text)) {
            rest = after;
            continue;
        }
        if !is_word_character(c) && (name == "operator" || name.ends_with("::operator")) {
            is_operator = true;
            if let Some(after) = rest.strip_prefix("()") {
                name.push_str("()");
                rest = after;
                continue;
            }
        }
        if c == '(' && depth == 0 {
            break;
        }
        rest = &rest[c.len_utf8()..];
        match c {
            ' ' if is_operator || rest.starts_with('(') => {}
            _ if is_operator => name.push(c),
            '<' => depth += 1,
            '>' if depth > 0 => depth -= 1,
            _ if depth > 0 => {}
            ' ' if !name.is_empty() && rest != "C" => {
                name.clear();
                rest = after_pointer_marks(rest);
            }
            ' ' if !name.is_empty() => rest = "",
            _ => name.push(c),
        }
    }
    (name, rest)
}

/// TAU writes the end of a return type next to the name: `char *copy(char *)`.
fn after_pointer_marks(mut text: &str) -> &str {
    while let Some(rest) = ["\\*", "&", " "]
        .iter()
        .find_map(|mark| text.strip_prefix(mark))
    {
        text = rest;
    }
    text
}

/// The types up to the closing parenthesis, and their number.
fn parameters(mut rest: &str) -> (String, usize) {
    let mut types = String::new();
    let (mut depth, mut commas) = (0_usize, 0);
    while let Some(c) = rest.chars().next() {
        let word = rest.find(|c| !is_word_character(c)).unwrap_or(rest.len());
        let (token, after) = rest.split_at(word.max(c.len_utf8()));
        rest = after;
        match token {
            ")" if depth == 0 => break,
            "(" | "<" => depth += 1,
            ")" | ">" => depth = depth.saturating_sub(1),
            "," if depth == 0 => commas += 1,
            " " | "const" | "struct" => continue,
            _ => {}
        }
        types.push_str(token);
    }
    match types.as_str() {
        "" | "void" => (String::new(), 0),
        _ => (types, commas + 1),
    }
}
