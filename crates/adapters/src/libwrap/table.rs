//! Which functions are wrapped, and what each books. `spec/wrapper-tables.md` defines the text.

use wildmatch::WildMatch;

use crate::libwrap::header::{Signature, is_word_part};

/// The variable in which a wrapper keeps the call's result for its hook.
pub const RESULT: &str = "rsinst_result";

pub struct Table(Vec<Row>);

pub struct Row {
    patterns: Vec<WildMatch>,
    pub role: &'static str,
    parameters: Vec<&'static str>,
    hook: &'static str,
}

impl Table {
    pub fn parse(text: &'static str) -> Self {
        let lines = text.lines();
        let rows = lines.filter(|line| !line.is_empty() && !line.starts_with('#'));
        Self(rows.map(Row::parse).collect())
    }

    /// Whether any row is for this name.
    pub fn mentions(&self, name: &str) -> bool {
        self.rows_for(name).next().is_some()
    }

    pub fn row(&self, name: &str, signature: &Signature) -> Option<&Row> {
        let fits = |row: &&Row| row.parameters.is_empty() || row.names_for(signature).is_some();
        self.rows_for(name).find(fits)
    }

    fn rows_for(&self, name: &str) -> impl Iterator<Item = &Row> + use<'_> {
        let (before, number, after) = split_at_number(name);
        let marked = format!(
            "{before}{}{after}",
            if number.is_empty() { "" } else { "#" }
        );
        let forms = [name.to_owned(), marked];
        self.0.iter().filter(move |row| {
            let matches = |pattern: &WildMatch| forms.iter().any(|form| pattern.matches(form));
            row.patterns.iter().any(matches)
        })
    }
}

impl Row {
    fn parse(line: &'static str) -> Self {
        let mut columns = line.splitn(4, '|').map(str::trim);
        let mut next = || columns.next().unwrap_or_default();
        Self {
            patterns: next().split_whitespace().map(WildMatch::new).collect(),
            role: next(),
            parameters: next().split_whitespace().collect(),
            hook: next(),
        }
    }

    /// The row's name for each parameter, if their numbers agree.
    fn names_for(&self, signature: &Signature) -> Option<Vec<&str>> {
        let mut names = self.parameters.clone();
        if names.len() > signature.parameters.len() {
            names.retain(|name| !name.ends_with('?'));
        }
        (names.len() == signature.parameters.len()).then_some(names)
    }

    /// The hook in the terms of one function, if there is a hook.
    pub fn hook(&self, function: &str, signature: &Signature) -> Option<String> {
        let names = self.names_for(signature).unwrap_or_default();
        let mut statement = String::new();
        for piece in self.hook.split_inclusive(|c| !is_word_part(c)) {
            let word = piece.trim_end_matches(|c| !is_word_part(c));
            statement += match names.iter().position(|name| *name == word) {
                Some(index) => &signature.parameters[index].name,
                None if word == "result" => RESULT,
                None => word,
            };
            statement += &piece[word.len()..].replace('#', split_at_number(function).1);
        }
        Some(statement).filter(|statement| !statement.is_empty())
    }
}

/// What precedes the last number in a name, that number, and what follows it.
fn split_at_number(name: &str) -> (&str, &str, &str) {
    let with_number = name.trim_end_matches(|c: char| !c.is_ascii_digit());
    let before = with_number.trim_end_matches(|c: char| c.is_ascii_digit());
    let (start, end) = (before.len(), with_number.len());
    (before, &name[start..end], &name[end..])
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::libwrap::header::Header;

    fn hook(declaration: &str) -> Option<String> {
        let table = Table::parse("*put#_nbi | rma | context? n | result += n * #\n* | function");
        let header = Header::parse(declaration, "/own");
        let function = header.functions.values().next().unwrap();
        let signature = function.signature.as_ref().unwrap();
        let row = table.row(&function.name, signature).unwrap();
        row.hook(&function.name, signature)
    }

    #[test]
    fn a_hook_gets_the_headers_names_and_the_functions_number() {
        let expected = Some("rsinst_result += len * 32".to_owned());
        assert_eq!(hook("int x8_put32_nbi(int len);"), expected);
        assert_eq!(hook("int ctx_put32_nbi(int n, int len);"), expected);
    }

    #[test]
    fn a_row_does_not_apply_to_other_names_or_numbers_of_parameters() {
        assert_eq!(hook("int put_nbi(int len);"), None);
        assert_eq!(hook("int put32_nbi(int a, int b, int c);"), None);
    }
}
