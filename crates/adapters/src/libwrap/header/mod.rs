//! The functions that a preprocessed header declares.

mod signature;
mod tokens;
mod view;

use std::collections::{BTreeMap, HashMap};

use rsinst_rewrite::lex::{self, Token};
use tree_sitter::{Node, Parser};

pub use signature::{Reason, Signature};
use tokens::Declaration;
pub use tokens::is_word_part;
use view::View;

const INLINE: Reason = "it is defined in the header, and never reaches the library";
const RETURNS_TWICE: Reason = "it returns twice";
const UNREADABLE: Reason = "its declaration could not be read";

#[derive(Clone, Debug)]
pub struct Function {
    pub name: String,
    /// The linker's name, which an `asm` label can make differ.
    pub symbol: String,
    pub file: String,
    pub signature: Result<Signature, Reason>,
}

pub struct Header {
    /// The text without the bodies of its functions, which would be defined a second time.
    pub text: String,
    pub functions: BTreeMap<String, Function>,
}

impl Header {
    /// What comes from files below the folder `own` is left as it is, and is not listed.
    pub fn parse(text: &str, own: &str) -> Self {
        let mut reader = Reader::new();
        let (mut kept, mut copied) = (String::with_capacity(text.len()), 0);
        let lexed = lex::lex_all(text);
        for Declaration { tokens, body } in tokens::declarations(&lexed.tokens) {
            let file = tokens.last().map(|token| &lexed.files[token.position.file]);
            let file = file.map(|file| String::from_utf8_lossy(&file.name));
            let Some(file) = file.filter(|file| !file.starts_with(own)) else {
                continue;
            };
            reader.read(tokens, &file);
            if let Some(body) = body {
                kept.extend([&text[copied..body.start], ";"]);
                copied = body.end;
            }
        }
        Self {
            text: kept + &text[copied..],
            functions: reader.functions,
        }
    }
}

struct Reader {
    parser: Parser,
    /// The typedefs of function types, through which functions can be declared.
    function_types: HashMap<String, Result<Signature, Reason>>,
    functions: BTreeMap<String, Function>,
}

impl Reader {
    fn new() -> Self {
        let mut parser = Parser::new();
        parser
            .set_language(&tree_sitter_c::LANGUAGE.into())
            .expect("the grammar fits the library");
        Self {
            parser,
            function_types: HashMap::new(),
            functions: BTreeMap::new(),
        }
    }

    fn read(&mut self, tokens: &[Token], file: &str) {
        let view = View::of(tokens);
        let tree = self.parser.parse(&view.masked, None);
        let root = tree.as_ref().map(|tree| tree.root_node());
        match root.filter(|root| !root.has_error()) {
            Some(root) => {
                if let Some(node) = root.child(0).filter(|node| node.kind() == "declaration") {
                    self.read_declarators(&view, node, file);
                }
            }
            None if view.is_typedef => {}
            None => {
                if let Some(name) = word_before_parenthesis(&view.masked) {
                    self.add(name, None, file, Err(UNREADABLE));
                }
            }
        }
    }

    fn read_declarators(&mut self, view: &View, declaration: Node, file: &str) {
        let mut cursor = declaration.walk();
        let declarators = declaration.children_by_field_name("declarator", &mut cursor);
        let declarators = Vec::from_iter(declarators);
        let Some(first) = declarators.first() else {
            return;
        };
        let specifiers = &view.text[..first.start_byte()];
        for (index, &declarator) in declarators.iter().enumerate() {
            let signature = match declarator.kind() {
                "identifier" => self.function_types.get(specifiers.trim()).cloned(),
                _ => Signature::read(&view.text, specifiers, declarator),
            };
            let Some((signature, name)) = signature.zip(signature::declared_name(declarator))
            else {
                continue;
            };
            let name = &view.text[name.byte_range()];
            let next = declarators.get(index + 1).map(Node::start_byte);
            let reach = declarator.end_byte()..next.unwrap_or(usize::MAX);
            let label = view.labels.iter().find(|(at, _)| reach.contains(at));
            let label = label.map(|(_, label)| label.as_str());
            if view.is_typedef {
                self.function_types.insert(name.to_owned(), signature);
            } else if view.is_static {
                self.add(name, label, file, Err(INLINE));
            } else if view.returns_twice {
                self.add(name, label, file, Err(RETURNS_TWICE));
            } else {
                self.add(name, label, file, signature);
            }
        }
    }

    /// A later declaration can add a label or a prototype, but cannot undo `static`.
    fn add(
        &mut self,
        name: &str,
        label: Option<&str>,
        file: &str,
        signature: Result<Signature, Reason>,
    ) {
        let known = self.functions.entry(name.to_owned());
        let function = known.or_insert_with(|| Function {
            name: name.to_owned(),
            symbol: name.to_owned(),
            file: file.to_owned(),
            signature: signature.clone(),
        });
        if let Some(label) = label {
            label.clone_into(&mut function.symbol);
        }
        if !matches!(function.signature, Ok(_) | Err(INLINE | RETURNS_TWICE)) {
            function.signature = signature;
        }
    }
}

/// What is likely to be the name, in a declaration that the grammar refuses.
fn word_before_parenthesis(text: &str) -> Option<&str> {
    let (head, _) = text.split_once('(')?;
    let (result, name) = head.trim().rsplit_once(|c| !is_word_part(c))?;
    (!result.is_empty() && !name.is_empty()).then_some(name)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(text: &str) -> Header {
        Header::parse(&format!("# 1 \"a.h\"\n{text}"), "/own")
    }

    /// The head of `f` under the name `w`, without blanks.
    fn head(text: &str) -> Result<String, Reason> {
        let signature = parse(text).functions["f"].signature.clone();
        signature.map(|signature| signature.named("w").replace(' ', ""))
    }

    #[test]
    fn a_head_is_written_again_with_every_parameter_named() {
        for (text, expected) in [
            ("extern int f(void);", "intw(void)"),
            (
                "const char *const (f)(unsigned n);",
                "constchar*const(w)(unsignedn)",
            ),
            (
                "void (*f(void (*g)(int)))(int);",
                "void(*w(void(*g)(int)))(int)",
            ),
            (
                "int f(int n, double a[static n--][2]);",
                "intw(intn,doublea[staticn--][2])",
            ),
            (
                "int v, *f(char *const), g(void);",
                "int*w(__typeof__(char*const)rsinst_argument_0)",
            ),
            (
                "_Complex double f(double _Complex z);",
                "_Complexdoublew(double_Complexz)",
            ),
            (
                "__typeof__(1) f(_Atomic(int) *p);",
                "__typeof__(1)w(_Atomic(int)*p)",
            ),
            (
                "[[nodiscard]] int f(int a __attribute__((unused)));",
                "intw(inta)",
            ),
            (
                "typedef long T(int (*g)(int, ...)); T f;",
                "longw(int(*g)(int,...))",
            ),
            ("int f(); int f(struct s v);", "intw(structsv)"),
            (
                "struct __attribute__((packed)) { int a; } v; int f(void);",
                "intw(void)",
            ),
        ] {
            assert_eq!(head(text).as_deref(), Ok(expected), "{text}");
        }
    }

    #[test]
    fn what_cannot_be_wrapped_has_its_reason() {
        for (text, part) in [
            ("int f(const char *, ...);", "variable number"),
            ("int f();", "without a prototype"),
            (
                "static inline int f(void) { return '}'; } int f(void);",
                "in the header",
            ),
            ("int f(void) __attribute__((__returns_twice__));", "twice"),
            ("int f(int (^block)(void));", "could not be read"),
        ] {
            assert!(head(text).unwrap_err().contains(part), "{text}");
        }
    }

    #[test]
    fn labels_belong_to_their_declarator_and_pointers_are_no_functions() {
        let header = parse(r#"int f(void), g(void) __asm__("" "g2"), (*p)(void);"#);
        let symbols = header.functions.values().map(|function| &function.symbol);
        assert_eq!(Vec::from_iter(symbols), ["f", "g2"]);
    }

    #[test]
    fn bodies_are_left_out_and_any_cut_of_a_text_is_read() {
        let text = "int f(void) { return \"é\\\"\"[0]; } int a[] = (int[]){1};";
        assert!(
            parse(text)
                .text
                .ends_with("int f(void) ; int a[] = (int[]){1};")
        );
        for (end, _) in text.char_indices() {
            assert!(parse(&text[..end]).functions.len() <= 1);
        }
    }
}
