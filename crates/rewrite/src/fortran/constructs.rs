//! The probes of OpenMP constructs.

use std::collections::{BTreeSet, HashMap};

use rsinst_model::Record;

use super::blocks::Block;
use super::bounds::{Hoisted, hoist_condition};
use super::probes::{Routine, key};
use super::rewriter::Rewriter;
use super::splice::Inserted;
use crate::Effort;
use crate::openmp::{Construct, Directive, Place, TIMED_WHOLE, Treatment};
use crate::pomp::NOT_INSTRUMENTED;

/// The lines that stand for a directive, and those that stand for its END directive.
#[derive(Default)]
struct Bracket {
    open: Vec<Inserted>,
    close: Vec<Inserted>,
}

impl Bracket {
    fn new(open: Inserted, close: Inserted) -> Self {
        Self {
            open: vec![open],
            close: vec![close],
        }
    }

    fn of(begin: &Directive, end: &Directive) -> Self {
        Self::new(line(begin), line(end))
    }

    fn holding(mut self, mut inner: Self) -> Self {
        self.open.append(&mut inner.open);
        self.close.splice(..0, inner.close);
        self
    }
}

/// One directive on its way to being probed.
struct Site<'a> {
    block: &'a Block,
    place: Place,
    /// The number of constructs around it that have variables of their own.
    depth: usize,
    /// Whether a parallel region around it may be cancelled. Threads then leave through implicit
    /// barriers, but GCC lets them wait for ever at some explicit ones.
    may_be_left: bool,
    /// Whether its thread may leave it half done, so that a region of it could not be closed.
    may_move: bool,
    /// Whether an untied task of its own may change threads inside it.
    holds_moves: bool,
    /// The untied task that it may take to another thread.
    suspended: Option<Record>,
}

fn line(directive: &Directive) -> Inserted {
    Inserted::Directive(directive.to_string())
}

fn code(text: &str) -> Inserted {
    Inserted::Code(text.into())
}

fn end_of(directive: &Directive) -> Directive {
    let mut end = directive.clone();
    end.is_end = true;
    end.clauses.clear();
    end
}

impl Rewriter<'_> {
    /// Inner blocks come first, so that their ends do where several meet.
    pub fn probe_constructs(&mut self, blocks: &[Block]) {
        let mut private: HashMap<usize, BTreeSet<String>> = HashMap::new();
        for (index, block) in blocks.iter().enumerate().rev() {
            let hosts = std::iter::successors(block.parent, |&host| blocks[host].parent);
            let sharing: Vec<usize> = hosts
                .filter(|&host| blocks[host].directive.starts_tasks())
                .collect();
            let is_untied = |block: &&Block| {
                self.analysis.options.moves_tasks && block.directive.has_clause("untied")
            };
            let untied = sharing.first().map(|&host| &blocks[host]).filter(is_untied);
            let mut inner = blocks[index + 1..]
                .iter()
                .take_while(|inner| inner.at < block.last);
            let holds_suspension = inner.any(|inner| inner.directive.may_suspend_task());
            let suspends = block.directive.may_suspend_task();
            let site = Site {
                may_move: untied.is_some()
                    && (suspends || holds_suspension && !block.directive.starts_tasks()),
                holds_moves: holds_suspension && is_untied(&block),
                suspended: untied
                    .filter(|_| suspends)
                    .and_then(|task| self.task_record(task)),
                block,
                place: self.analysis.place(block.at, block.last),
                depth: sharing.len(),
                may_be_left: sharing.iter().any(|&host| {
                    blocks[host].directive.leaves.last() == Some(&Construct::Parallel)
                        && !blocks[host].cancellations.is_empty()
                }),
            };
            let mut directive = block.directive.clone();
            for variable in private.remove(&index).unwrap_or_default() {
                directive.add_clause("private", Some(&variable));
            }
            let end = block.end.clone().unwrap_or_else(|| end_of(&directive));
            let mut bracket = self.bracket(directive, end, &site);
            self.suspend_task(&mut bracket, &site);
            let variables = std::mem::take(&mut self.region_variables);
            if let Some(&host) = sharing.first() {
                private.entry(host).or_default().extend(variables);
            }
            self.place_bracket(block, bracket);
        }
    }

    fn bracket(&mut self, mut begin: Directive, end: Directive, site: &Site) -> Bracket {
        let options = self.analysis.options;
        let treatment = begin.treatment();
        if treatment == Treatment::Untouched {
            return Bracket::of(&begin, &end);
        }
        let record = begin.record(&site.place);
        if let Some(reason) = self.omission(&begin, site.block) {
            self.probes.omit(record, reason);
            return Bracket::of(&begin, &end);
        }
        if begin.needs_other_than(options.changes) {
            self.probes.omit(record, TIMED_WHOLE);
            let whole = self.region(&begin.whole_record(&site.place), site);
            return whole.holding(Bracket::of(&begin, &end));
        }
        let drops_default = options.effort >= Effort::Relaxed && options.changes.data_clauses;
        if drops_default && treatment != Treatment::Split {
            begin.drop_default_none();
        }
        let plain = Bracket::of(&begin, &end);
        match treatment {
            Treatment::Untouched => plain,
            Treatment::Split => self.combined(&begin, &end, site).unwrap_or_else(|| {
                self.probes
                    .fall_short(record, "a combined directive that cannot be split");
                plain
            }),
            Treatment::Parallel => self.parallel(begin, &end, None, &[], site),
            Treatment::Worksharing => self.worksharing(&begin, end, site),
            Treatment::Around => self.region(&record, site).holding(plain),
            Treatment::Inside => plain.holding(self.region(&record, site)),
            Treatment::AroundAndInside => {
                let body = self.region(&begin.body_record(&site.place), site);
                self.region(&record, site).holding(plain).holding(body)
            }
            Treatment::Task => plain.holding(self.task(&record, site.block)),
            Treatment::Taskloop => {
                if !site.holds_moves {
                    self.probe_iterations(&begin, site.block, &site.place);
                }
                self.region(&record, site).holding(plain)
            }
        }
    }

    fn omission(&self, directive: &Directive, block: &Block) -> Option<&'static str> {
        let analysis = self.analysis;
        match block.sealed {
            true => Some("inside a construct that admits no call"),
            false if analysis.annotations.switches.is_off(block.at) => Some(NOT_INSTRUMENTED),
            false => analysis
                .options
                .disabled
                .covers(directive)
                .then_some("disabled"),
        }
    }

    fn region(&mut self, record: &Record, site: &Site) -> Bracket {
        let mut region = Bracket::new(self.probes.enter(record), self.probes.exit(record));
        if site.may_move {
            region.open.append(&mut region.close);
        }
        region
    }

    fn combined(&mut self, begin: &Directive, end: &Directive, site: &Site) -> Option<Bracket> {
        let options = self.analysis.options;
        if options.effort >= Effort::Cautious {
            return None;
        }
        let mut begin = begin.clone();
        let mut hoisted = Vec::new();
        if options.evaluates_clauses_once {
            hoisted.extend(hoist_condition(&mut begin, site.depth));
        }
        let (mut outer, mut inner) = begin.split()?;
        let (outer_end, mut inner_end) = (end_of(&outer), end_of(&inner));
        inner_end.clauses.clone_from(&end.clauses);
        if outer.construct() != Construct::Parallel {
            let inner = self.bracket(inner, inner_end, site);
            return Some(self.bracket(outer, outer_end, site).holding(inner));
        }
        if options.effort >= Effort::Relaxed {
            outer.drop_default_none();
        }
        hoisted.extend(self.hoist_bounds(&mut inner, site.block, site.depth)?);
        self.share_loop_variables(&mut outer, site.block);
        if options.changes.drop_empty_sections {
            self.drop_last_empty_sections(site.block);
        }
        if inner.treatment() != Treatment::Worksharing || options.disabled.covers(&inner) {
            let inner = self.bracket(inner, inner_end, site);
            return Some(
                self.parallel(outer, &outer_end, None, &hoisted, site)
                    .holding(inner),
            );
        }
        self.remove_barrier(&inner, &mut inner_end, site);
        let work = inner.record(&site.place);
        let inner = Bracket::of(&inner, &inner_end).holding(self.sections(&inner, site));
        Some(
            self.parallel(outer, &outer_end, Some(&work), &hoisted, site)
                .holding(inner),
        )
    }

    /// gfortran drops them from a combined directive, but keeps the very last in a SECTIONS of its
    /// own, where LASTPRIVATE would then copy out a variable that was never set.
    fn drop_last_empty_sections(&mut self, block: &Block) {
        let mut end = block.last;
        for &section in block.sections.iter().rev() {
            if !(section + 1..end).all(|index| self.analysis.is_comment(index)) {
                break;
            }
            self.splicer.replace(section, Vec::new());
            end = section;
        }
    }

    fn parallel(
        &mut self,
        mut begin: Directive,
        end: &Directive,
        work: Option<&Record>,
        hoisted: &[Hoisted],
        site: &Site,
    ) -> Bracket {
        let team = format!("rsinst_team{}", site.depth);
        let arguments = [
            team.clone(),
            self.probes.region(&begin.record(&site.place)),
            self.probes.region(&site.place.implicit_barrier()),
            work.map_or("0_8, ' '".into(), |work| self.probes.region(work)),
        ];
        let mut variables = vec![team.clone()];
        variables.extend(hoisted.iter().map(|each| each.variable.clone()));
        if self.analysis.options.changes.data_clauses {
            begin.add_clause("firstprivate", Some(&variables.join(", ")));
        }
        let probes = &mut self.probes;
        let statements = hoisted.iter().flat_map(|each| &each.statements);
        let mut open: Vec<Inserted> = statements.map(|text| code(text)).collect();
        open.push(probes.call(Routine::Fork, &arguments.join(", ")));
        let close = vec![probes.call(Routine::Join, &team)];
        let region = Bracket { open, close }
            .holding(Bracket::of(&begin, end))
            .holding(Bracket::new(
                probes.call(Routine::Begin, &team),
                probes.call(Routine::Arrive, &team),
            ));
        self.declare_around(variables, site).holding(region)
    }

    /// Gives a parallel region variables that no other thread or call has.
    fn declare_around(&mut self, variables: Vec<String>, site: &Site) -> Bracket {
        let options = self.analysis.options;
        let lacks_clause = site.depth > 0 && !options.changes.data_clauses;
        if self.saves_all && options.effort == Effort::Full || lacks_clause {
            let declaration = format!("integer(8) {}", variables.join(", "));
            // A directive would take a BLOCK right after it for all of its block.
            let open = ["continue", "block", &declaration].map(code).into();
            let close = vec![code("end block")];
            return Bracket { open, close };
        }
        for variable in &variables {
            self.probes.declare(variable);
        }
        self.region_variables = variables;
        Bracket::default()
    }

    /// Adds NOWAIT where that is legal, and says whether it was.
    fn remove_barrier(&self, begin: &Directive, end: &mut Directive, site: &Site) -> bool {
        let changes = self.analysis.options.changes;
        let legal = begin.accepts_nowait(changes)
            && end.accepts_nowait(changes)
            && site.block.cancellations.is_empty();
        let removed = legal && self.analysis.options.effort < Effort::Cautious;
        if removed {
            end.add_clause("nowait", None);
        }
        removed
    }

    fn worksharing(&mut self, begin: &Directive, mut end: Directive, site: &Site) -> Bracket {
        let mut region = self.region(&begin.record(&site.place), site);
        if !site.may_be_left && self.remove_barrier(begin, &mut end, site) {
            let timer = self.region(&site.place.implicit_barrier(), site);
            let barrier = vec![Inserted::Directive("barrier".into())];
            region
                .close
                .splice(..0, [timer.open, barrier, timer.close].concat());
        }
        let inside = match begin.construct() {
            Construct::Single => self.region(&begin.body_record(&site.place), site),
            _ => self.sections(begin, site),
        };
        region.holding(Bracket::of(begin, &end)).holding(inside)
    }

    /// Probes each section. Returns what belongs next to the directives around them all.
    fn sections(&mut self, directive: &Directive, site: &Site) -> Bracket {
        let mut result = Bracket::default();
        let block = site.block;
        let section = Directive::parse("section", directive.dialect).filter(|section| {
            directive.construct() == Construct::Sections
                && block.construct.is_none()
                && !self.analysis.options.disabled.covers(section)
        });
        let Some(section) = section else {
            return result;
        };
        let marks = [&[block.at], &block.sections[..], &[block.last]].concat();
        let analysis = self.analysis;
        // gfortran drops an empty section, and LASTPRIVATE then takes the one before for the last.
        let has_code =
            |pair: &&[usize]| !(pair[0] + 1..pair[1]).all(|index| analysis.is_comment(index));
        for pair in marks.windows(2).filter(has_code) {
            let region = self.region(
                &section.record(&self.analysis.place(pair[0], pair[1])),
                site,
            );
            match pair[0] == block.at {
                true => result.open = region.open,
                false => self.splicer.after(pair[0], region.open),
            }
            match pair[1] == block.last {
                true => result.close = region.close,
                false => self.splicer.before(pair[1], region.close),
            }
        }
        result
    }

    /// The record of a task that has a probe.
    fn task_record(&self, block: &Block) -> Option<Record> {
        let task = &block.directive;
        let is_probed = task.treatment() == Treatment::Task && self.omission(task, block).is_none();
        is_probed.then(|| task.record(&self.analysis.place(block.at, block.last)))
    }

    /// The calls before and after a place where a task may end or change threads.
    fn suspension(&mut self, task: &Record) -> [Inserted; 2] {
        [Routine::TaskEnd, Routine::TaskResume].map(|routine| self.probes.call(routine, &key(task)))
    }

    fn task(&mut self, record: &Record, block: &Block) -> Bracket {
        for &cancellation in &block.cancellations {
            let [suspend, resume] = self.suspension(record);
            self.splicer.before(cancellation, [suspend]);
            self.splicer.after(cancellation, [resume]);
        }
        let region = self.probes.region(record);
        Bracket::new(
            self.probes.call(Routine::Task, &region),
            self.probes.call(Routine::TaskEnd, &key(record)),
        )
    }

    /// A task waits for a group at its end, and for anything else at its start.
    fn suspend_task(&mut self, bracket: &mut Bracket, site: &Site) {
        let Some(task) = &site.suspended else { return };
        let [suspend, resume] = self.suspension(task);
        let lines = match site.block.directive.construct() {
            Construct::Taskgroup => &mut bracket.close,
            _ => &mut bracket.open,
        };
        let directive = lines
            .iter()
            .position(|line| matches!(line, Inserted::Directive(_)));
        lines.insert(directive.unwrap_or_default(), suspend);
        bracket.close.push(resume);
    }

    fn place_bracket(&mut self, block: &Block, Bracket { open, mut close }: Bracket) {
        self.substitute(block.at, &block.directive, open);
        if let Some(end) = &block.end {
            return self.substitute(block.last, end, close);
        }
        // Where the END directive is optional and would say nothing, it stays away.
        let plain_end = line(&end_of(&block.directive));
        let is_optional = block.construct.is_none() || block.directive.has_loop();
        if close.first() == Some(&plain_end) && (is_optional || close.len() == 1) {
            close.remove(0);
        }
        let ends = &self.analysis.outline.ends;
        match block.construct {
            Some(start) if ends[&start] == block.last => self.splicer.after_construct(start, close),
            _ => self.splicer.after(block.last, close),
        }
    }

    /// Puts lines in a directive's place. If they hold it unchanged, its own text stays.
    fn substitute(&mut self, index: usize, directive: &Directive, mut lines: Vec<Inserted>) {
        let unchanged = line(directive);
        let Some(at) = lines.iter().position(|line| *line == unchanged) else {
            return self.splicer.replace(index, lines);
        };
        self.splicer.after(index, lines.split_off(at + 1));
        lines.pop();
        self.splicer.before(index, lines);
    }
}
