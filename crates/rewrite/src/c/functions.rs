//! The functions of a file, each with its names and its own tokens.

use std::ops::Range;

use super::code::Code;
use super::outline::{Definition, Outline};
use super::{heads, missed, names};

#[derive(Debug)]
pub struct Function {
    pub short_name: String,
    pub name: String,
    pub definition: Definition,
    /// The tokens from the first specifier to the body.
    pub head: Range<usize>,
    /// The statement that a probe encloses: the braces, or a whole function-try-block.
    pub body: Range<usize>,
    /// The tokens of the body, less those of the functions inside it.
    pub own: Vec<usize>,
    /// The function that it is defined in, which precedes it in the list.
    pub parent: Option<usize>,
    /// The bare name of the class or namespace that it belongs to.
    pub scope: String,
    /// Whether it is defined in a class or an unnamed namespace.
    pub is_local: bool,
}

impl Function {
    pub fn holds(&self, code: &Code, words: &[&str]) -> bool {
        self.own.iter().any(|&at| words.contains(&code.text(at)))
    }

    /// Whether one of `words` qualifies the function itself.
    pub fn is_declared(&self, code: &Code, words: &[&str]) -> bool {
        let mut head = code
            .siblings(self.head.start)
            .take_while(|&at| at < self.head.end);
        head.any(|at| words.contains(&code.text(at)))
    }
}

/// A scope or function whose end has not been reached.
struct OpenScope {
    end: usize,
    /// What precedes the names inside it.
    prefix: String,
    bare_name: String,
    function: Option<usize>,
    is_class: bool,
}

/// Names inside scopes whose own names are longer than this go without them.
const LONGEST_PREFIX: usize = 1000;

fn describe(code: &Code, brace: usize, definition: Definition, outer: &OpenScope) -> Function {
    let start = definition.name.start;
    let (short_name, qualified, head_start) = if definition.is_lambda {
        let name = names::lambda_name(code, start);
        (name.clone(), name, start)
    } else {
        let name = definition.name.clone();
        // The name may stand in parentheses: `int (*f(void))(int)`.
        let mut head_start = heads::declaration_start(code, start);
        while code.before(head_start) == "(" {
            head_start = heads::declaration_start(code, head_start - 1);
        }
        (
            names::bare_name(code, name.clone()),
            names::spell(code, name),
            head_start,
        )
    };
    let name = if code.is_cxx && (qualified != "main" || !outer.prefix.is_empty()) {
        format!(
            "{}{qualified}{}",
            outer.prefix,
            names::signature(code, &definition)
        )
    } else {
        short_name.clone()
    };
    let scope =
        names::qualifier(code, definition.name.clone()).unwrap_or_else(|| outer.bare_name.clone());
    // The handlers of a constructor or destructor throw again, so they must stay its own.
    let is_special = short_name.trim_start_matches('~') == scope || head_start == start;
    let body = if code.before(brace) == "try" && !is_special {
        brace - 1..code.after_handlers(brace)
    } else {
        brace..code.skip(brace)
    };
    Function {
        short_name,
        name,
        definition,
        head: head_start..body.start,
        body,
        own: Vec::new(),
        parent: outer.function,
        scope,
        is_local: outer.is_class,
    }
}

/// All functions, in the order in which their bodies open.
pub fn find(code: &Code) -> Vec<Function> {
    let mut outline = Outline::of(code);
    missed::complete(code, &mut outline);
    let mut functions: Vec<Function> = Vec::new();
    let file = OpenScope {
        end: usize::MAX,
        prefix: String::new(),
        bare_name: String::new(),
        function: None,
        is_class: false,
    };
    let mut open: Vec<OpenScope> = Vec::new();
    for at in 0..code.tokens.len() {
        while open.pop_if(|innermost| innermost.end <= at).is_some() {}
        let outer = open.last().unwrap_or(&file);
        if let Some(owner) = outer.function {
            functions[owner].own.push(at);
        }
        if code.text(at) != "{" {
            continue;
        }
        let prefix = |name: &str| {
            if name.len() > LONGEST_PREFIX {
                String::new()
            } else {
                format!("{name}::")
            }
        };
        if let Some(definition) = outline.definitions.remove(&at) {
            // A friend that is defined in a class is no member of it.
            let start = definition.name.start;
            let is_friend = code
                .texts(heads::declaration_start(code, start)..start)
                .any(|text| text == "friend");
            let namespace = || open.iter().rfind(|scope| !scope.is_class).unwrap_or(&file);
            let function = describe(
                code,
                at,
                definition,
                if is_friend { namespace() } else { outer },
            );
            open.push(OpenScope {
                end: function.body.end,
                prefix: prefix(&function.name),
                bare_name: String::new(),
                function: Some(functions.len()),
                is_class: false,
            });
            functions.push(function);
        } else if let Some(name) = outline.scopes.remove(&at) {
            open.push(OpenScope {
                end: code.skip(at),
                is_class: code.before(name.start) != "namespace",
                bare_name: names::bare_name(code, name.clone()),
                prefix: prefix(&(outer.prefix.clone() + &names::spell(code, name))),
                function: outer.function,
            });
        } else if code.before(at) == "namespace" {
            open.push(OpenScope {
                end: code.skip(at),
                prefix: outer.prefix.clone(),
                bare_name: String::new(),
                function: None,
                is_class: true,
            });
        }
    }
    functions
}

/// For each token, the innermost function whose body holds it.
pub fn owners(code: &Code, functions: &[Function]) -> Vec<Option<usize>> {
    let mut owners = vec![None; code.tokens.len() + 1];
    for (index, function) in functions.iter().enumerate() {
        for &at in &function.own {
            owners[at] = Some(index);
        }
    }
    owners
}
