//! Finds the definitions of functions, lambdas and scopes in the syntax tree of the view.

use std::collections::{BTreeMap, HashMap};
use std::ops::{ControlFlow, Range};

use tree_sitter::{Node, ParseOptions, ParseState, Parser, Tree};

use super::code::Code;
use super::view::View;

/// Where the parts of a function's definition stand among the tokens.
#[derive(Clone, Debug, Default)]
pub struct Definition {
    /// With its qualifiers. For a lambda, its captures.
    pub name: Range<usize>,
    /// The parenthesis that opens the parameters; a lambda need not have one.
    pub parameters: Option<usize>,
    pub parameter_names: Vec<usize>,
    pub is_lambda: bool,
}

#[derive(Debug, Default)]
pub struct Outline {
    /// By the brace that opens the body.
    pub definitions: BTreeMap<usize, Definition>,
    /// The names of namespaces and classes, by their opening brace.
    pub scopes: HashMap<usize, Range<usize>>,
}

/// Parses with an allowance of steps in proportion to the text, because recovery from errors can
/// take quadratic time.
fn parse(text: &str, is_cxx: bool) -> Option<Tree> {
    let language = if is_cxx {
        tree_sitter_cpp::LANGUAGE
    } else {
        tree_sitter_c::LANGUAGE
    };
    let mut parser = Parser::new();
    parser.set_language(&language.into()).ok()?;
    // The parser reports every 100 steps, and clean text takes less than one a byte.
    let mut reports_left = 100 + text.len() / 20;
    let mut progress = |_: &ParseState| {
        reports_left = reports_left.saturating_sub(1);
        if reports_left == 0 {
            ControlFlow::Break(())
        } else {
            ControlFlow::Continue(())
        }
    };
    parser.parse_with_options(
        &mut |at, _| text.as_bytes().get(at..).unwrap_or_default(),
        None,
        Some(ParseOptions::new().progress_callback(&mut progress)),
    )
}

/// A declarator and those inside it, down to the name.
fn declarators(outer: Node) -> impl Iterator<Item = Node> {
    std::iter::successors(outer.child_by_field_name("declarator"), |node| {
        match node.kind() {
            "parenthesized_declarator"
            | "reference_declarator"
            | "variadic_declarator"
            | "abstract_reference_declarator" => node.named_child(0),
            "qualified_identifier" => node.child_by_field_name("name"),
            _ => node.child_by_field_name("declarator"),
        }
    })
}

struct Reader<'a> {
    code: &'a Code<'a>,
    view: View,
}

impl Reader<'_> {
    fn tokens(&self, node: Node) -> Option<Range<usize>> {
        self.view.tokens(node.byte_range())
    }

    /// The brace that opens the body of `node`.
    fn body(&self, node: Node) -> Option<usize> {
        let last = || node.named_children(&mut node.walk()).last();
        let mut body = node.child_by_field_name("body").or_else(last)?;
        if body.kind() == "try_statement" {
            body = body.child_by_field_name("body")?;
        }
        let brace = self.tokens(body)?.start;
        (self.code.text(brace) == "{").then_some(brace)
    }

    fn with_parameters(&self, name: Range<usize>, declarator: Option<Node>) -> Definition {
        let mut definition = Definition {
            name,
            ..Definition::default()
        };
        if let Some(list) = declarator.and_then(|node| node.child_by_field_name("parameters")) {
            definition.parameters = self.tokens(list).map(|list| list.start);
            definition.parameter_names = list
                .named_children(&mut list.walk())
                .filter_map(|parameter| declarators(parameter).last())
                .filter(|name| name.kind() == "identifier")
                .filter_map(|name| Some(self.tokens(name)?.start))
                .collect();
        }
        definition
    }

    fn function(&self, node: Node) -> Option<(usize, Definition)> {
        let is_function = |node: &Node| node.kind().ends_with("function_declarator");
        let innermost = declarators(node).filter(is_function).last()?;
        let name = match innermost.child_by_field_name("declarator") {
            Some(name) => self.tokens(name)?,
            // A conversion operator, whose name is all that precedes its parameters.
            None => {
                self.tokens(node.child_by_field_name("declarator")?)?.start
                    ..self.tokens(innermost)?.start
            }
        };
        let definition = self.with_parameters(name.clone(), Some(innermost));
        let body = self.body(node)?;
        let is_operator = self.code.texts(name.clone()).any(|text| text == "operator");
        let is_named = is_operator || name.clone().any(|at| self.code.is_name(at));
        let head_is_sound = !node.child_by_field_name("declarator")?.has_error()
            && node
                .children(&mut node.walk())
                .all(|child| !child.is_error())
            && self.code.text(definition.parameters?) == "("
            && self.code.partner(definition.parameters?) < body
            && (!self.code.is_cxx || self.code.before(body) != ";");
        (is_named && head_is_sound).then_some((body, definition))
    }

    fn lambda(&self, node: Node) -> Option<(usize, Definition)> {
        let captures = self.tokens(node.child_by_field_name("captures")?)?;
        let mut definition = self.with_parameters(captures, node.child_by_field_name("declarator"));
        definition.is_lambda = true;
        // After an operand, brackets are a subscript or an array's bound, as in `new T[n]{}`.
        let start = definition.name.start;
        let follows_operand = self.code.is_name(start.wrapping_sub(1))
            || super::keywords::is_fundamental_type(self.code.before(start))
            || matches!(self.code.before(start), "]" | "*" | ">");
        let has_parameters = definition.parameters.is_some();
        (has_parameters || !follows_operand).then_some((self.body(node)?, definition))
    }

    fn scope(&self, node: Node) -> Option<(usize, Range<usize>)> {
        Some((
            self.body(node)?,
            self.tokens(node.child_by_field_name("name")?)?,
        ))
    }
}

impl Outline {
    pub fn of(code: &Code) -> Self {
        let reader = Reader {
            code,
            view: View::of(code),
        };
        let mut outline = Self::default();
        let Some(tree) = parse(&reader.view.text, code.is_cxx) else {
            return outline;
        };
        let mut cursor = tree.walk();
        loop {
            let node = cursor.node();
            match node.kind() {
                "function_definition" => outline.definitions.extend(reader.function(node)),
                "lambda_expression" => outline.definitions.extend(reader.lambda(node)),
                "namespace_definition"
                | "class_specifier"
                | "struct_specifier"
                | "union_specifier" => {
                    outline.scopes.extend(reader.scope(node));
                }
                _ => {}
            }
            if !cursor.goto_first_child() {
                while !cursor.goto_next_sibling() {
                    if !cursor.goto_parent() {
                        return outline;
                    }
                }
            }
        }
    }
}
