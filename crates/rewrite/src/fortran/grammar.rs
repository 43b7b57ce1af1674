//! Parses declarations and expressions with tree-sitter, one statement at a time, so that a
//! statement which the grammar lacks tells on no other.

use tree_sitter::{Node, Parser, Tree};

use super::classify::{is_name_byte, leading_name};

/// Longer statements are tables of data, and error recovery in them is not linear.
const LONGEST_STATEMENT: usize = 4096;

pub struct Grammar(Parser);

/// The syntax tree of one statement.
pub struct Parsed {
    tree: Tree,
    /// The view before its names were masked.
    text: String,
}

impl Grammar {
    pub fn new() -> Self {
        let mut parser = Parser::new();
        parser
            .set_language(&tree_sitter_fortran::LANGUAGE.into())
            .expect("the grammar is built for this tree-sitter");
        Self(parser)
    }

    /// Parses `keywords` followed by `names`, a normalised text in which no word is a keyword.
    pub fn parse(&mut self, keywords: &str, names: &str) -> Option<Parsed> {
        if keywords.len() + names.len() > LONGEST_STATEMENT {
            return None;
        }
        let view = [keywords.as_bytes(), &mask_names(names), b"\nend\n"].concat();
        let tree = self.0.parse(view, None)?;
        let text = format!("{keywords}{names}");
        (!tree.root_node().has_error()).then_some(Parsed { tree, text })
    }
}

impl Parsed {
    pub fn statement(&self) -> Option<Node<'_>> {
        self.tree.root_node().named_child(0)?.named_child(0)
    }

    pub fn text(&self, node: Node) -> &str {
        self.text.get(node.byte_range()).unwrap_or_default()
    }
}

pub fn children(node: Node) -> Vec<Node> {
    node.named_children(&mut node.walk()).collect()
}

/// The grammar reserves keywords, and none of them starts with a `q`.
fn mask_names(text: &str) -> Vec<u8> {
    let mut view = text.as_bytes().to_vec();
    for (start, _) in names(text) {
        view[start] = b'q';
    }
    view
}

/// The names in a normalised text, with their positions. Operators and numbers hold none.
pub fn names(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let bytes = text.as_bytes();
    let mut at = 0;
    std::iter::from_fn(move || {
        while at < bytes.len() {
            let start = at;
            if bytes[start] == b'.' {
                let word = bytes[start + 1..]
                    .iter()
                    .take_while(|b| b.is_ascii_alphabetic());
                at += 1 + word.count();
                at += usize::from(bytes.get(at) == Some(&b'.'));
                continue;
            }
            at += bytes[start..]
                .iter()
                .take_while(|&&b| is_name_byte(b))
                .count()
                .max(1);
            let name = leading_name(&text[start..at]);
            if !name.is_empty() {
                return Some((start, name));
            }
        }
        None
    })
}
