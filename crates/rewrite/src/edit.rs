//! Edits against an unchanged text, applied in one pass.

use std::ops::Range;

#[derive(Clone, Debug)]
struct Edit {
    range: Range<usize>,
    text: Vec<u8>,
}

/// Insertions and replacements. Insertions at one place keep the order in which they were made,
/// and precede a replacement that starts there.
#[derive(Clone, Debug, Default)]
pub struct Edits(Vec<Edit>);

impl Edits {
    pub fn insert(&mut self, at: usize, text: impl Into<Vec<u8>>) {
        self.replace(at..at, text);
    }

    pub fn replace(&mut self, range: Range<usize>, text: impl Into<Vec<u8>>) {
        self.0.push(Edit {
            range,
            text: text.into(),
        });
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The edited text, or `None` if two edits overlap or one lies outside `original`.
    pub fn apply(mut self, original: &[u8]) -> Option<Vec<u8>> {
        self.0
            .sort_by_key(|edit| (edit.range.start, edit.range.end));
        let added: usize = self.0.iter().map(|edit| edit.text.len()).sum();
        let mut result = Vec::with_capacity(original.len() + added);
        let mut done = 0;
        for edit in &self.0 {
            result.extend_from_slice(original.get(done..edit.range.start)?);
            result.extend_from_slice(&edit.text);
            done = edit.range.end;
        }
        result.extend_from_slice(original.get(done..)?);
        Some(result)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn insertions_keep_their_order_and_precede_a_replacement() {
        let mut edits = Edits::default();
        edits.replace(1..2, "B");
        edits.insert(1, "<");
        edits.insert(1, "[");
        edits.insert(2, "]");
        assert_eq!(edits.apply(b"abc").unwrap(), b"a<[B]c");
    }

    #[test]
    fn overlapping_edits_are_refused() {
        let mut edits = Edits::default();
        edits.replace(0..2, "x");
        edits.insert(1, "y");
        assert_eq!(edits.apply(b"abc"), None);
    }
}
