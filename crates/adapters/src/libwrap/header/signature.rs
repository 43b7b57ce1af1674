//! Takes a function's declarator apart, so that it can be written again under another name.

use std::ops::Range;

use tree_sitter::Node;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Parameter {
    /// It always has a name.
    pub declaration: String,
    pub name: String,
}

/// What stands around a function's name and parameters.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Signature {
    before: String,
    between: String,
    pub parameters: Vec<Parameter>,
    after: String,
}

/// Why a function cannot be wrapped.
pub type Reason = &'static str;

const VARIADIC: Reason = "it takes a variable number of arguments";
const NO_PROTOTYPE: Reason = "it is declared without a prototype";

impl Signature {
    /// `declarator` is the whole of one in a declaration that starts with `specifiers`. Returns
    /// `None` if it declares something else.
    pub fn read(text: &str, specifiers: &str, declarator: Node) -> Option<Result<Self, Reason>> {
        let name = declared_name(declarator)?;
        let mut outer = std::iter::successors(name.parent(), Node::parent);
        let function = outer.find(|node| node.kind() != "parenthesized_declarator")?;
        let list = function.child_by_field_name("parameters")?;
        let part = |range: Range<usize>| text[range].to_owned();
        Some(parameters(text, list).map(|parameters| Self {
            before: specifiers.to_owned() + &text[declarator.start_byte()..name.start_byte()],
            between: part(name.end_byte()..list.start_byte()),
            parameters,
            after: part(list.end_byte()..declarator.end_byte()),
        }))
    }

    /// The head of a function of this type.
    pub fn named(&self, name: &str) -> String {
        let declarations = self.parameters.iter().map(|p| p.declaration.as_str());
        let list = Vec::from_iter(declarations).join(", ");
        let list = if list.is_empty() { "void" } else { &list };
        format!(
            "{}{name}{}({list}){}",
            self.before, self.between, self.after
        )
    }

    /// Whether the result is spelled `void`.
    pub fn returns_nothing(&self) -> bool {
        self.before.trim() == "void"
    }
}

/// The identifier at the heart of a declarator; an abstract one has none.
pub fn declared_name(declarator: Node) -> Option<Node> {
    let mut inner = std::iter::successors(Some(declarator), |node| match node.kind() {
        "parenthesized_declarator" => node.named_child(0),
        _ => node.child_by_field_name("declarator"),
    });
    inner.find(|node| node.kind() == "identifier")
}

/// A parameter's text reaches from comma to comma, since its node lacks the masked qualifiers.
fn parameters(text: &str, list: Node) -> Result<Vec<Parameter>, Reason> {
    let mut parameters = Vec::new();
    let (mut start, mut latest) = (list.start_byte() + 1, None);
    for child in list.children(&mut list.walk()).skip(1) {
        match child.kind() {
            "variadic_parameter" => return Err(VARIADIC),
            "parameter_declaration" => latest = Some(child),
            "," | ")" => {
                let node = latest.take().ok_or(NO_PROTOTYPE)?;
                let declaration = text[start..child.start_byte()].trim();
                if declaration != "void" {
                    parameters.push(parameter(text, declaration, node, parameters.len()));
                }
                start = child.end_byte();
            }
            _ => {}
        }
    }
    Ok(parameters)
}

fn parameter(text: &str, declaration: &str, node: Node, index: usize) -> Parameter {
    let declarator = node.child_by_field_name("declarator");
    match declarator.and_then(declared_name) {
        Some(name) => Parameter {
            declaration: declaration.to_owned(),
            name: text[name.byte_range()].to_owned(),
        },
        None => {
            let name = format!("rsinst_argument_{index}");
            let declaration = format!("__typeof__({declaration}) {name}");
            Parameter { declaration, name }
        }
    }
}
