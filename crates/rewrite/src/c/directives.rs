//! Finds the OpenMP and OpenACC directives, written as pragmas or as attributes, and their blocks.

use std::ops::Range;

use super::code::{Attribute, Code};
use super::lex::{Position, Pragma};
use crate::openacc;
use crate::openmp::{Construct, Dialect, Directive};

/// One pragma or attribute.
#[derive(Debug)]
pub struct WrittenDirective {
    /// From the outside in; only `omp::sequence` gives more than one.
    pub directives: Vec<Directive>,
    pub bytes: Range<usize>,
    pub position: Position,
    /// The line that it ends on.
    pub last_position: Position,
    /// The tokens of its block. Without one this is empty, and starts at the next token.
    pub block: Range<usize>,
}

impl WrittenDirective {
    pub fn is(&self, construct: Construct) -> bool {
        self.directives[0].construct() == construct
    }

    pub fn any(&self, test: impl Fn(&Directive) -> bool) -> bool {
        self.directives.iter().any(test)
    }
}

/// What follows the first word of a pragma, if that word is `namespace`.
pub fn in_namespace<'a>(pragma: &Pragma<'a>, namespace: &str) -> Option<&'a str> {
    let rest = pragma.text.strip_prefix(namespace)?;
    rest.starts_with(char::is_whitespace)
        .then(|| rest.trim_start())
}

/// The directives of `[[omp::directive(…)]]`, `[[omp::sequence(…)]]` and `[[using omp: …]]`.
fn from_attribute(attribute: &Attribute) -> Option<Vec<Directive>> {
    let mut directives = Vec::new();
    let mut tokens = attribute.tokens.iter();
    attribute
        .words()
        .find(|&word| word != "using")
        .filter(|&word| word == "omp")?;
    while let Some(token) = tokens.next() {
        match token.text.trim_matches('_') {
            "[" | "]" | "(" | ")" | "," | ":" | "::" | "using" | "omp" | "sequence" => {}
            "directive" | "decl" => {
                let mut end = tokens.next()?.end;
                let (mut text, mut depth) = (String::new(), 1);
                for token in tokens.by_ref() {
                    depth += i32::from(token.text == "(") - i32::from(token.text == ")");
                    if depth == 0 {
                        break;
                    }
                    text.extend(
                        (std::mem::replace(&mut end, token.end) != token.start).then_some(' '),
                    );
                    text.push_str(token.text);
                }
                directives.push(Directive::parse(&text, Dialect::C)?);
            }
            _ => return None,
        }
    }
    Some(directives).filter(|directives| !directives.is_empty())
}

/// The known OpenMP directives, in the order of the text.
pub fn find(code: &Code) -> Vec<WrittenDirective> {
    let pragmas = code.pragmas.iter().filter_map(|pragma| {
        let directive = Directive::parse(in_namespace(pragma, "omp")?, Dialect::C)?;
        Some((
            vec![directive],
            pragma.range.clone(),
            pragma.position,
            pragma.position,
        ))
    });
    let attributes = code.attributes.iter().filter_map(|attribute| {
        let (first, last) = (attribute.tokens.first()?, attribute.tokens.last()?);
        Some((
            from_attribute(attribute)?,
            attribute.range(),
            first.position,
            last.position,
        ))
    });
    let mut found: Vec<WrittenDirective> = pragmas
        .chain(attributes)
        .filter(|(_, bytes, ..)| code.is_faithful(bytes.clone()))
        .map(|(directives, bytes, position, last_position)| {
            let next = code.token_at(bytes.end);
            WrittenDirective {
                directives,
                bytes,
                position,
                last_position,
                block: next..next,
            }
        })
        .collect();
    found.sort_by_key(|written| written.bytes.start);
    for written in &mut found {
        if let Some(block) = code
            .statement(written.block.start)
            .filter(|_| written.directives[0].has_block())
        {
            written.block = block;
        }
    }
    // The block of `begin metadirective` goes on until its `end`.
    let mut begun = Vec::new();
    for index in 0..found.len() {
        let (directive, next) = (&found[index].directives[0], found[index].block.start);
        if !found[index].is(Construct::Metadirective) {
        } else if directive.is_begin {
            begun.push(index);
        } else if let Some(begin) = begun.pop_if(|_| directive.is_end) {
            found[begin].block.end = next;
        }
    }
    // Since OpenMP 5.1, a section may hold several statements.
    for index in 0..found.len() {
        if found[index].is(Construct::Section) && !found[index].block.is_empty() {
            found[index].block.end = section_end(code, found[index].block.end, &found[index + 1..]);
        }
    }
    found
}

/// The token after the section that starts at `start`, given the directives from there on.
pub fn section_end(code: &Code, start: usize, later: &[WrittenDirective]) -> usize {
    let starts_section = |at: usize| {
        let first = later.partition_point(|written| written.block.start < at);
        let mut here = later[first..]
            .iter()
            .take_while(|written| written.block.start == at);
        here.any(|written| written.is(Construct::Section))
    };
    let before_next = code.siblings(start).take_while(|&at| !starts_section(at));
    before_next.last().map_or(start, |last| code.skip(last))
}

/// The blocks that OpenACC runs on a device.
pub fn accelerated_blocks(code: &Code) -> Vec<Range<usize>> {
    let computes = |text: &str| {
        ["parallel", "kernels", "serial", "loop"]
            .iter()
            .any(|name| text.starts_with(name))
    };
    code.pragmas
        .iter()
        .filter(|pragma| in_namespace(pragma, "acc").is_some_and(computes))
        .filter_map(|pragma| code.statement(code.token_at(pragma.range.end)))
        .collect()
}

/// The OpenACC constructs in the order of the text, each with the tokens of its block. Without one that is
/// empty, and starts at the next token.
pub fn openacc_constructs<'a>(
    code: &'a Code,
) -> impl Iterator<Item = (openacc::Construct, &'a Pragma<'a>, Range<usize>)> {
    code.pragmas.iter().filter_map(|pragma| {
        let construct = openacc::Construct::parse(in_namespace(pragma, "acc")?)?;
        let next = code.token_at(pragma.range.end);
        let block = code.statement(next);
        let block = block.filter(|_| construct.extent != openacc::Extent::Nothing);
        Some((construct, pragma, block.unwrap_or(next..next)))
    })
}
