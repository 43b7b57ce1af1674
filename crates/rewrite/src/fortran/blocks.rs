//! Finds the statements that each OpenMP directive of a procedure applies to.

use super::analysis::Analysis;
use super::classify::Kind;
use super::lines::Sentinel;
use crate::openmp::{Construct, Dialect, Directive, Treatment};

/// The deepest nest of directives that is followed.
const DEEPEST_BLOCK: usize = 256;
/// `atomic compare capture` takes the most statements: an assignment, and an IF with an ELSE.
const LONGEST_ATOMIC: usize = 6;

/// A directive with its block. Numbers are indexes of statements, except `parent`.
#[derive(Clone, Debug)]
pub struct Block {
    pub directive: Directive,
    pub at: usize,
    pub parent: Option<usize>,
    /// The DO or BLOCK statement that it applies to.
    pub construct: Option<usize>,
    /// Its END directive, which then is the statement `last`.
    pub end: Option<Directive>,
    pub last: usize,
    /// Its SECTION directives.
    pub sections: Vec<usize>,
    /// The directives at which it may be left early.
    pub cancellations: Vec<usize>,
    /// Whether it stands where nothing may be inserted.
    pub sealed: bool,
}

/// The directive that could not be matched.
#[derive(Clone, Copy, Debug)]
pub struct Unmatched(pub usize);

impl Analysis<'_> {
    /// The statement as an OpenMP directive that the compiler obeys and rsinst knows.
    pub fn directive(&self, index: usize) -> Option<Directive> {
        let statement = self.unit.statements.get(index)?;
        if statement.sentinel != Some(Sentinel::OpenMp) || !self.options.openmp {
            return None;
        }
        let text = String::from_utf8_lossy(&statement.spelled);
        let without_blanks = || Directive::parse(&text, Dialect::FixedFortran);
        if self.unit.place(index).form.fixed {
            return without_blanks();
        }
        // gfortran joins a word that is split over two lines even where no `&` starts the second.
        let is_known = |directive: &Directive| directive.treatment() != Treatment::Untouched;
        match Directive::parse(&text, Dialect::FreeFortran) {
            Some(directive) if is_known(&directive) => Some(directive),
            other => without_blanks().filter(is_known).or(other),
        }
    }

    /// The blocks of a scope in the order of their directives.
    pub fn blocks(&self, scope: usize) -> Result<Vec<Block>, Unmatched> {
        let matcher = |strict| Matcher {
            analysis: self,
            body: &self.outline.scopes[scope].body,
            strict,
            blocks: Vec::new(),
            open: Vec::new(),
        };
        matcher(true).run().or_else(|_| matcher(false).run())
    }
}

struct Matcher<'a> {
    analysis: &'a Analysis<'a>,
    /// The statements still to come.
    body: &'a [usize],
    /// Whether a BLOCK construct after a directive is all of its block, as since OpenMP 5.1.
    strict: bool,
    blocks: Vec<Block>,
    /// Each open block, and its last statement unless an END directive must close it.
    open: Vec<(usize, Option<usize>)>,
}

impl Matcher<'_> {
    fn run(mut self) -> Result<Vec<Block>, Unmatched> {
        while let Some(&index) = self.body.split_off_first() {
            match self.analysis.directive(index) {
                Some(end) if end.is_end => self.close(end, index)?,
                Some(directive) => self.begin(directive, index)?,
                None => self.close_after(index),
            }
        }
        match self.open.last() {
            Some(&(block, _)) => Err(Unmatched(self.blocks[block].at)),
            None => Ok(self.blocks),
        }
    }

    fn begin(&mut self, directive: Directive, at: usize) -> Result<(), Unmatched> {
        let parent = self.open.last().map(|&(block, _)| block);
        match (directive.construct(), parent) {
            (Construct::Section, Some(parent)) => self.blocks[parent].sections.push(at),
            (Construct::Cancel | Construct::CancellationPoint, Some(parent)) => {
                self.blocks[parent].cancellations.push(at);
            }
            _ if directive.is_declarative() => {}
            _ => {
                let (construct, last) = self.extent(&directive, at).ok_or(Unmatched(at))?;
                if last != Some(at) {
                    self.open.push((self.blocks.len(), last));
                }
                let host = parent.map(|parent| &self.blocks[parent]);
                let sealed = host.is_some_and(|host| host.sealed || host.directive.seals_block());
                self.blocks.push(Block {
                    directive,
                    at,
                    parent,
                    construct,
                    end: None,
                    last: at,
                    sections: Vec::new(),
                    cancellations: Vec::new(),
                    sealed,
                });
            }
        }
        if self.open.len() > DEEPEST_BLOCK {
            return Err(Unmatched(at));
        }
        Ok(())
    }

    /// The construct that a directive applies to, and its last statement if that is known yet.
    fn extent(&self, directive: &Directive, at: usize) -> Option<(Option<usize>, Option<usize>)> {
        let outline = self.analysis.outline;
        if !directive.has_block() {
            return Some((None, Some(at)));
        }
        let mut upcoming = self.body.iter().copied().take(DEEPEST_BLOCK);
        let next = upcoming.find(|&index| outline.kinds[index] != Kind::Directive);
        let is_loop = next.is_some_and(|next| matches!(outline.kinds[next], Kind::Do { .. }));
        let is_block = next == Some(at + 1) && outline.kinds[at + 1] == Kind::Block;
        let has_sections = directive.leaves.contains(&Construct::Sections);
        let whole_construct = || Some((next, Some(*outline.ends.get(&next?)?)));
        match directive.construct() {
            _ if directive.is_begin => Some((None, None)),
            _ if directive.has_loop() => whole_construct().filter(|_| is_loop),
            Construct::Metadirective if is_loop || is_block => whole_construct(),
            Construct::Metadirective => Some((None, Some(at))),
            Construct::Atomic => Some((
                None,
                Some(self.last_of_atomic(directive.has_clause("capture"))?),
            )),
            Construct::Dispatch => Some((None, Some(next?))),
            Construct::Hint if directive.name() == "allocators" => Some((None, Some(next?))),
            _ if is_block && self.strict => match whole_construct()? {
                (_, Some(last)) if has_sections && self.is_first_section(at, last) => {
                    Some((None, None))
                }
                construct => Some(construct),
            },
            _ => Some((None, None)),
        }
    }

    /// Whether the BLOCK after a SECTIONS directive is only its first section, rather than all.
    fn is_first_section(&self, at: usize, last: usize) -> bool {
        let text = |index| self.analysis.obeyed(index).unwrap_or_default();
        let next = text(last + 1);
        let holds_sections = (at..last).any(|index| text(index) == "section");
        next == "section"
            || (next.starts_with("end") && next.contains("sections") && !holds_sections)
    }

    /// An atomic construct has one statement or IF construct. To capture it has two, unless an ELSE
    /// does that.
    fn last_of_atomic(&self, captures: bool) -> Option<usize> {
        let near = self.body.iter().take(LONGEST_ATOMIC);
        let (mut left, mut in_if) = (1 + usize::from(captures), false);
        for &index in near {
            match self.analysis.unit.statements[index].text.as_str() {
                "else" => left = 1,
                "endif" => in_if = false,
                text => in_if |= text.ends_with(")then"),
            }
            left -= usize::from(!in_if);
            if left == 0 {
                return Some(index);
            }
        }
        None
    }

    fn close(&mut self, end: Directive, index: usize) -> Result<(), Unmatched> {
        match self.open.pop() {
            Some((block, None)) if self.blocks[block].directive.leaves == end.leaves => {
                self.blocks[block].end = Some(end);
                self.blocks[block].last = index;
                Ok(())
            }
            _ => Err(Unmatched(index)),
        }
    }

    /// Closes the blocks that end with a statement, and takes their optional END directives.
    fn close_after(&mut self, statement: usize) {
        let mut last = statement;
        while let Some((block, _)) = self.open.pop_if(|open| open.1 == Some(statement)) {
            let block = &mut self.blocks[block];
            let next = self
                .body
                .first()
                .and_then(|&next| self.analysis.directive(next));
            // `end metadirective` always belongs to a `begin`.
            block.end = next.filter(|end| {
                end.is_end
                    && end.leaves == block.directive.leaves
                    && end.construct() != Construct::Metadirective
            });
            if block.end.is_some() {
                last = self.body[0];
                self.body = &self.body[1..];
            }
            block.last = last;
        }
    }
}
