//! Whether the probes could turn an invalid text into a valid one. They add blocks, in which a name
//! may be declared anew and a declaration passes for a statement, and they split directives, whose
//! clauses then no longer clash.
//!
//! Only the shapes that are known to hide nothing pass. A false alarm costs a syntax check.

use std::collections::HashSet;
use std::ops::Range;

use super::code::Code;
use super::directives::WrittenDirective;
use super::functions::Function;
use super::output::Output;
use super::unit::Unit;
use crate::openmp::{Construct, Directive, Treatment};

/// What starts a statement that is certainly no declaration.
const STATEMENT_STARTS: &[&str] = &[
    "{", "if", "for", "while", "do", "switch", "return", "goto", "break", "continue",
];

pub fn may_hide_errors(unit: &Unit, output: &Output) -> bool {
    let code = unit.code;
    let hides_redeclaration = |function: &Function| may_redeclare_parameter(code, function, output);
    let owned_blocks: HashSet<usize> = (unit.directives.iter())
        .filter(|written| written.directives[0].has_block())
        .map(|written| written.block.start)
        .collect();
    let is_plain = |written: &WrittenDirective| match &written.directives[..] {
        [directive] if directive.is_declarative() => true,
        [directive] if directive.has_block() => has_plain_block(code, directive, &written.block),
        // It may not be the substatement of a statement or of another directive.
        [_] => {
            matches!(code.before(written.block.start), ";" | "{" | "}")
                && !owned_blocks.contains(&written.block.start)
        }
        _ => false,
    };
    unit.functions.iter().any(hides_redeclaration) || !unit.directives.iter().all(is_plain)
}

/// Whether it may do so in a new block, around its body or around one of its statements.
fn may_redeclare_parameter(code: &Code, function: &Function, output: &Output) -> bool {
    let definition = &function.definition;
    let body = code.span(&function.body);
    let is_enclosed = output.encloses(body.clone());
    // A lambda's captures count too, and so do the handlers of a function-try-block.
    if is_enclosed && definition.is_lambda || code.text(function.body.start) != "{" {
        return is_enclosed;
    }
    let head = definition.parameters.unwrap_or(function.head.start)..function.head.end;
    let words = head.filter(|&at| code.is_name(at) && ends_declarator(code, at));
    let names: HashSet<&str> = words.map(|at| code.text(at)).collect();
    let mut at = function.body.start + 1;
    while at + 1 < function.body.end {
        let Some(statement) = code.statement(at) else {
            return is_enclosed;
        };
        if may_declare(code, &statement, &names)
            && (is_enclosed || output.puts_in_block(code.span(&statement), &body))
        {
            return true;
        }
        at = statement.end;
    }
    false
}

/// Whether what follows this word could follow the name that a declarator declares.
fn ends_declarator(code: &Code, at: usize) -> bool {
    let next = code.text(at + 1);
    matches!(next, ";" | "," | "=" | "(" | ")" | "[" | "]" | "{" | "}")
        || next.starts_with("__asm")
        || next == "asm"
}

fn may_declare(code: &Code, statement: &Range<usize>, names: &HashSet<&str>) -> bool {
    let first = code.text(statement.start);
    if STATEMENT_STARTS.contains(&first) || names.contains(first) {
        return false;
    }
    let may_be_declared = |at: usize| names.contains(code.text(at)) && ends_declarator(code, at);
    let mut is_initialiser = false;
    let parts = code.siblings(statement.start);
    parts.take_while(|&at| at < statement.end).any(|at| {
        match code.text(at) {
            "=" => is_initialiser = true,
            "," => is_initialiser = false,
            _ => {}
        }
        // `T(x);` declares `x`, but no list with a comma holds a declarator's name.
        let is_list = code.text(at) == "(" && code.siblings(at + 1).any(|at| code.text(at) == ",");
        !is_initialiser && !is_list && (at..code.skip(at)).any(may_be_declared)
    })
}

fn has_plain_block(code: &Code, directive: &Directive, block: &Range<usize>) -> bool {
    let is_statement = STATEMENT_STARTS.contains(&code.text(block.start))
        || matches!(
            code.text(block.start + 1),
            "=" | "+" | "-" | "/" | "[" | "." | "->"
        );
    let has_sections = directive.leaves.contains(&Construct::Sections);
    match directive.treatment() {
        Treatment::Untouched | Treatment::Around => true,
        _ if has_sections || !is_statement || directive.has_clause("untied") => false,
        Treatment::Taskloop => false,
        Treatment::Split => has_plain_clauses(code, directive, block),
        _ => true,
    }
}

/// Whether the clauses of a combined directive mean no more and no less on its halves.
fn has_plain_clauses(code: &Code, directive: &Directive, block: &Range<usize>) -> bool {
    let is_number = |text: &str| text.trim().bytes().all(|byte| byte.is_ascii_digit());
    let counts_loop = |name: &str| {
        let starts_loop = |at: usize| code.text(at) == "for" && code.text(at + 2) == name;
        block.clone().any(starts_loop)
    };
    let mut variables = HashSet::new();
    directive.clauses.iter().all(|clause| {
        let list = clause.at_colon().map_or(clause.text(), |parts| parts.1);
        let mut items = list.split(',').map(str::trim);
        match &*clause.name {
            "collapse" | "num_threads" => true,
            "default" => list == "shared",
            "if" => clause.at_colon().is_none(),
            "schedule" => items.skip(1).all(is_number),
            "shared" => items.all(|name| variables.insert(name) && !counts_loop(name)),
            "private" | "firstprivate" | "reduction" => {
                let is_modified = clause.has_modifier("inscan") || clause.has_modifier("task");
                !is_modified && items.all(|name| variables.insert(name) && !name.contains('['))
            }
            _ => false,
        }
    })
}

#[cfg(test)]
mod tests {
    use crate::{Functions, Language, Options, Source, rewrite};

    fn may_hide_errors(text: &str) -> bool {
        let options = Options {
            functions: Functions::All,
            openmp: true,
            ..Options::new(Language::Cxx)
        };
        let source = Source {
            text: text.as_bytes(),
            name: b"t.cpp",
        };
        rewrite(source, &options, &()).unwrap().may_hide_errors
    }

    fn with_directive(directive: &str, statement: &str) -> String {
        format!("void f(int i, int x) {{\n#pragma omp {directive}\n{statement}\n}}")
    }

    const LOOP: &str = "for (i = 0; i < 9; i++) g(x);";

    #[test]
    fn usual_code_hides_nothing() {
        for text in [
            "int f(int x) { int y = x, z; g(x, y); x++; return y; }".into(),
            with_directive("atomic", "x += g();"),
            with_directive("barrier", ""),
            with_directive("parallel default(none)", "{ g(); }"),
            with_directive("parallel for reduction(+: x) schedule(static, 4)", LOOP),
        ] {
            assert!(!may_hide_errors(&text), "{text}");
        }
    }

    #[test]
    fn what_a_block_or_a_split_could_excuse_is_noticed() {
        for text in [
            "void f(int x) try { int x; } catch (...) {}".into(),
            "void f(int x) { if (x)\n#pragma omp barrier\n}".into(),
            with_directive("parallel", "int y;"),
            with_directive("parallel", "#pragma omp barrier\n{}"),
            with_directive("parallel for shared(x) private(x)", LOOP),
            with_directive("parallel for shared(i)", LOOP),
            with_directive("parallel for nowait", LOOP),
        ] {
            assert!(may_hide_errors(&text), "{text}");
        }
    }
}
