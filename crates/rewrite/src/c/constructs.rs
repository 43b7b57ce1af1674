//! Inserts the probes of OpenMP constructs.

use std::collections::{HashMap, VecDeque};
use std::ops::Range;

use super::code::any_within;
use super::directives::{WrittenDirective, accelerated_blocks, section_end};
use super::output::Output;
use super::unit::Unit;
use crate::Effort;
use crate::openmp::{Construct, Directive, Place, TIMED_WHOLE, Treatment};

/// For each token, whether nothing may be inserted at it.
pub fn sealed_tokens(unit: &Unit) -> Vec<bool> {
    let sealing = unit
        .directives
        .iter()
        .filter(|written| written.any(Directive::seals_block));
    let mut blocks: Vec<_> = sealing.map(|written| written.block.clone()).collect();
    if unit.options.openacc {
        blocks.extend(accelerated_blocks(unit.code));
    }
    unit.covered_by(blocks)
}

/// The tokens that each thread or task runs for a construct: its block, or the body of its loops.
pub fn work_of(unit: &Unit, written: &WrittenDirective) -> Option<Range<usize>> {
    let directive = written.directives.last()?;
    if !directive.has_loop() {
        return Some(written.block.clone());
    }
    let depth = |name| {
        directive
            .clause(name)
            .map_or(Some(1), |clause| match clause.text() {
                "" => Some(1),
                count => count.parse().ok(),
            })
    };
    unit.code.loop_body(
        written.block.start,
        depth("collapse")?.max(depth("ordered")?),
    )
}

/// The tokens that follow `cancel` and `cancellation point` directives, by the construct named.
struct Cancellations {
    loops: Vec<usize>,
    sections: Vec<usize>,
    regions: Vec<usize>,
}

impl Cancellations {
    fn find(directives: &[WrittenDirective]) -> Self {
        let of = |name| {
            (directives.iter())
                .filter(|written| {
                    written.is(Construct::Cancel) || written.is(Construct::CancellationPoint)
                })
                .filter(|written| written.directives[0].has_clause(name))
                .map(|written| written.block.start)
                .collect()
        };
        Self {
            loops: of("for"),
            sections: of("sections"),
            regions: of("parallel"),
        }
    }
}

/// The text that replaces one pragma or attribute, and the text that follows its block.
struct Rewriter<'a, 'o> {
    unit: &'a Unit<'a>,
    output: &'a mut Output<'o>,
    written: &'a WrittenDirective,
    /// The directives in its block.
    inner: &'a [WrittenDirective],
    cancellations: &'a Cancellations,
    place: Place,
    /// The site of the untied task that it may take to another thread.
    suspended: Option<String>,
    /// The call that must come right before the first directive.
    suspension: String,
    /// Whether its thread may leave it half done, so that a region of it could not be closed.
    may_move: bool,
    /// The site of its own task, if that may move.
    task_site: Option<String>,
    /// The directives that are still to be written, from the outside in.
    pending: VecDeque<Directive>,
    before: String,
    after: String,
    is_changed: bool,
}

impl Rewriter<'_, '_> {
    fn may_change_directives(&self) -> bool {
        self.unit.options.effort < Effort::Cautious
    }

    fn write(&mut self, directive: &Directive) {
        self.before += &std::mem::take(&mut self.suspension);
        self.before += &self.output.pragma(directive, self.written.position);
    }

    fn enclose(&mut self, before: &str, after: &str) {
        self.before += before;
        self.after.insert_str(0, after);
        self.is_changed = true;
    }

    fn enclose_in_region(&mut self, record: rsinst_model::Record) {
        let opening = self.output.open_region(record);
        match self.may_move {
            true => self.enclose(&format!("{{ {opening}}} "), " }"),
            false => self.enclose(&opening, " }"),
        }
    }

    fn task(&mut self, directive: &Directive) {
        self.write(directive);
        let site = self.output.hidden_site(directive.record(&self.place));
        let start = format!("link_with_rsinst_task({site})");
        if is_moving(self.unit, self.written) {
            let end = format!(" link_with_rsinst_task_suspend({site}); }}");
            self.enclose(&format!("{{ {start}; "), &end);
            self.task_site = Some(site);
        } else {
            let guard = self.output.guard("task_end", &start);
            self.enclose(&format!("{{ {guard} "), " }");
        }
    }

    fn leave_alone(&mut self, directive: &Directive, reason: &str) {
        self.output.omit(directive.record(&self.place), reason);
        self.write(directive);
    }

    fn fall_short(&mut self, directive: &Directive, reason: &str) {
        let shortfall = format!(
            "`omp {}` on line {} {reason}",
            directive.name(),
            self.place.line
        );
        self.output.result.shortfalls.push(shortfall);
        self.leave_alone(directive, reason);
    }

    /// Whether the block cancels a construct of this kind, be it this one or one further in.
    fn is_cancelled(&self, directive: &Directive) -> bool {
        let positions = match directive.construct() {
            Construct::For => &self.cancellations.loops,
            Construct::Sections => &self.cancellations.sections,
            _ => return false,
        };
        any_within(positions, &self.written.block)
    }

    /// Whether a parallel region in this function may be cancelled. Threads then leave through
    /// implicit barriers, but GCC lets them wait for ever at some explicit ones.
    fn may_be_left(&self) -> bool {
        self.unit.owners[self.written.block.start].is_some_and(|owner| {
            any_within(
                &self.cancellations.regions,
                &self.unit.functions[owner].body,
            )
        })
    }

    /// Adds `nowait` where that is allowed, and says whether it did.
    fn add_nowait(&self, directive: &mut Directive) -> bool {
        let allowed = self.may_change_directives()
            && directive.accepts_nowait(self.unit.options.changes)
            && !self.is_cancelled(directive);
        if allowed {
            directive.add_clause("nowait", None);
        }
        allowed
    }

    fn next(&mut self, mut directive: Directive) {
        let treatment = directive.treatment();
        let effort = self.unit.options.effort;
        if treatment == Treatment::Untouched {
            return self.write(&directive);
        } else if self.unit.options.disabled.covers(&directive) {
            return self.leave_alone(&directive, "disabled");
        } else if directive.has_block() && self.written.block.is_empty() {
            return self.fall_short(&directive, "has no block that could be read");
        }
        let needs_change = treatment == Treatment::Split
            || treatment == Treatment::Parallel && directive.has_clause("default");
        if effort == Effort::FunctionsOnly || needs_change && !self.may_change_directives() {
            return self.fall_short(&directive, "did not compile with probes");
        }
        let changes = self.unit.options.changes;
        if directive.needs_other_than(changes) {
            self.enclose_in_region(directive.whole_record(&self.place));
            return self.leave_alone(&directive, TIMED_WHOLE);
        }
        if effort == Effort::Relaxed && changes.data_clauses {
            directive.drop_default_none();
        }
        self.probe(directive, treatment);
    }

    fn probe(&mut self, directive: Directive, treatment: Treatment) {
        let record = directive.record(&self.place);
        match treatment {
            Treatment::Untouched => self.write(&directive),
            Treatment::Split => self.split(&directive),
            Treatment::Parallel => self.parallel(directive, None),
            Treatment::Worksharing => self.worksharing(directive),
            Treatment::Around => {
                self.enclose_in_region(record);
                self.write(&directive);
            }
            Treatment::Inside => {
                self.write(&directive);
                self.enclose_in_region(record);
            }
            Treatment::AroundAndInside => {
                self.enclose_in_region(record);
                self.write(&directive);
                self.enclose_in_region(directive.body_record(&self.place));
            }
            Treatment::Task => self.task(&directive),
            Treatment::Taskloop => {
                self.enclose_in_region(record);
                self.write(&directive);
                self.taskloop_body(&directive);
            }
        }
    }

    /// Puts variables in place of the expressions that must be evaluated before the threads start,
    /// and returns each with its value.
    fn hoist_expressions(&mut self, directive: &mut Directive) -> Vec<(String, String)> {
        let mut hoisted = Vec::new();
        if !self.unit.options.evaluates_clauses_once {
            return hoisted;
        }
        for index in 0..directive.clauses.len() {
            let clause = &directive.clauses[index];
            let Some(start) = directive.repeated_expression(clause) else {
                continue;
            };
            let (kept, expression) = clause.text().split_at(start);
            let conversion = if clause.name == "if" { "!!" } else { "(long)" };
            let variable = self.output.fresh("clause");
            let argument = format!("{kept}{variable}");
            hoisted.push((variable, format!("{conversion}({expression})")));
            directive.clauses[index].argument = Some(argument);
        }
        hoisted
    }

    fn split(&mut self, directive: &Directive) {
        let mut evaluated = directive.clone();
        let hoisted = self.hoist_expressions(&mut evaluated);
        let Some((mut outer, inner)) = evaluated.split() else {
            return self.fall_short(directive, "cannot be split");
        };
        for (variable, value) in hoisted {
            self.enclose(&format!("{{ long {variable} = {value};"), " }");
            outer.add_clause("firstprivate", Some(&variable));
        }
        let shares_work =
            inner.treatment() == Treatment::Worksharing || inner.construct() == Construct::Loop;
        if shares_work {
            self.parallel(outer, Some(inner));
        } else {
            self.pending.push_front(inner);
            self.pending.push_front(outer);
        }
    }

    fn parallel(&mut self, mut directive: Directive, work: Option<Directive>) {
        let team = self.output.fresh("team");
        let region = self.output.hidden_site(directive.record(&self.place));
        let barrier = self.output.hidden_site(self.place.implicit_barrier());
        let work_site = match work
            .as_ref()
            .filter(|work| !self.unit.options.disabled.covers(work))
        {
            Some(work) => self.output.hidden_site(work.record(&self.place)),
            None => "rsinst_no_site()".into(),
        };
        self.enclose(
            &format!("{{ void *{team} = link_with_rsinst_fork({region}, {barrier}, {work_site});"),
            &format!(" link_with_rsinst_join({team}); }}"),
        );
        if self.may_change_directives() && self.unit.options.changes.data_clauses {
            directive.add_clause("firstprivate", Some(&team));
        }
        self.write(&directive);
        let guard = self
            .output
            .guard("arrive", &format!("rsinst_begin({team})"));
        self.enclose(&format!("{{ {guard} "), " }");
        if let Some(mut work) = work {
            self.add_nowait(&mut work);
            self.write(&work);
            self.first_section(&work);
        }
    }

    fn worksharing(&mut self, mut directive: Directive) {
        self.enclose_in_region(directive.record(&self.place));
        if !self.may_be_left() && self.add_nowait(&mut directive) {
            let opening = self.output.open_region(self.place.implicit_barrier());
            let last = self.unit.code.tokens[self.written.block.end - 1].position;
            let barrier = self.output.pragma(&"barrier", last);
            self.enclose("", &format!(" {opening}{barrier}}}"));
        }
        self.write(&directive);
        if directive.construct() == Construct::Single {
            self.enclose_in_region(directive.body_record(&self.place));
        }
        self.first_section(&directive);
    }

    /// The first section needs no directive.
    fn first_section(&mut self, sections: &Directive) {
        let (code, block) = (self.unit.code, &self.written.block);
        let section = Directive::section();
        if sections.construct() != Construct::Sections
            || self.unit.options.disabled.covers(&section)
        {
            return;
        }
        let end = section_end(code, block.start + 1, self.inner);
        if code.text(block.start) == "{" && end > block.start + 1 {
            let (first, last) = (code.tokens[block.start + 1], code.tokens[end - 1]);
            let place = self.output.place(first.position, last.position);
            let opening = self.output.open_region(section.record(&place));
            self.output
                .wrap(code.tokens[block.start].end..last.end, opening, " }");
        }
    }

    fn taskloop_body(&mut self, directive: &Directive) {
        let code = self.unit.code;
        let may_move = is_moving(self.unit, self.written) && may_suspend_task(self.inner);
        let Some(body) =
            work_of(self.unit, self.written).filter(|_| !directive.seals_block() && !may_move)
        else {
            return;
        };
        let does_much = |at| {
            matches!(code.text(at), "for" | "while") || code.is_name(at) && code.text(at + 1) == "("
        };
        if body.clone().any(does_much) {
            let opening = self.output.open_region(directive.body_record(&self.place));
            self.output.wrap(
                code.tokens[body.start - 1].end..code.span(&body).end,
                opening,
                " }",
            );
        }
    }

    /// Returns the site of its task, if that may move.
    fn run(mut self) -> Option<String> {
        // A task waits for a group at its end, and for anything else at its start.
        let mut at_end = None;
        if let Some(site) = self.suspended.take() {
            self.enclose("{ ", &format!(" link_with_rsinst_task_resume({site}); }}"));
            let suspension = format!(" link_with_rsinst_task_suspend({site});");
            match self.written.is(Construct::Taskgroup) {
                true => at_end = Some(suspension),
                false => self.suspension = suspension,
            }
        }
        let mut is_sealed = false;
        while let Some(directive) = self.pending.pop_front() {
            if is_sealed {
                self.write(&directive);
            } else {
                let is_split = directive.treatment() == Treatment::Split;
                let (seals, pending) = (directive.seals_block(), self.pending.len());
                self.next(directive);
                // The halves of a split directive answer for themselves.
                is_sealed = seals && !(is_split && self.pending.len() > pending);
            }
        }
        if let Some(suspend) = at_end {
            self.enclose("{ ", &format!("{suspend} }}"));
        }
        if !self.is_changed {
            return None;
        }
        let WrittenDirective {
            bytes,
            block,
            last_position,
            ..
        } = self.written;
        let mut end = bytes.end;
        if block.is_empty() {
            self.before += &std::mem::take(&mut self.after);
        } else {
            end = self.unit.code.span(block).end;
        }
        if last_position.line != self.written.position.line {
            self.before += &self.output.marker(*last_position);
        }
        self.output
            .replace_and_wrap(bytes.start..end, bytes.len(), self.before, self.after);
        self.task_site
    }
}

fn may_suspend_task(directives: &[WrittenDirective]) -> bool {
    directives
        .iter()
        .any(|written| written.any(Directive::may_suspend_task))
}

/// For each directive, the one in its function that starts the task that meets it.
fn task_hosts(unit: &Unit) -> Vec<Option<usize>> {
    let mut open: Vec<usize> = Vec::new();
    let host = |(index, written): (usize, &WrittenDirective)| {
        let block = |host: &usize| &unit.directives[*host].block;
        while open
            .pop_if(|host| unit.code.span(block(host)).end <= written.bytes.start)
            .is_some()
        {}
        let owner = unit.owners[written.block.start];
        let host = open
            .last()
            .copied()
            .filter(|host| unit.owners[block(host).start] == owner);
        if written.any(Directive::starts_tasks) && !written.block.is_empty() {
            open.push(index);
        }
        host
    };
    unit.directives.iter().enumerate().map(host).collect()
}

/// Whether the block may change threads at the directives in it.
fn is_moving(unit: &Unit, written: &WrittenDirective) -> bool {
    unit.options.moves_tasks && written.any(|directive| directive.has_clause("untied"))
}

/// For each token, whether it is in such a block. Clang keeps only some variables across a move.
pub fn moving_tokens(unit: &Unit) -> Vec<bool> {
    let moving = unit
        .directives
        .iter()
        .filter(|written| is_moving(unit, written));
    unit.covered_by(moving.map(|written| written.block.clone()).collect())
}

/// Inserts the probes of all constructs. `closed` tells why the function at a token takes none.
pub fn probe(unit: &Unit, closed: &dyn Fn(usize) -> Option<&'static str>, output: &mut Output) {
    let code = unit.code;
    let cancellations = Cancellations::find(unit.directives);
    let mut sealed_until = 0;
    let hosts = task_hosts(unit);
    let mut task_sites: HashMap<usize, String> = HashMap::new();
    for (index, written) in unit.directives.iter().enumerate() {
        let mut last = written.last_position;
        let mut end = written.bytes.end;
        if !written.block.is_empty() {
            let token = code.tokens[written.block.end - 1];
            (last, end) = (token.position, token.end);
        }
        let place = output.place(written.position, last);
        let is_sealed = written.bytes.start < sealed_until;
        if let Some(reason) = closed(written.block.start)
            .or(is_sealed.then_some("inside a construct that allows no probe"))
        {
            for directive in written
                .directives
                .iter()
                .filter(|directive| directive.treatment() != Treatment::Untouched)
            {
                output.omit(directive.record(&place), reason);
            }
            continue;
        }
        if written.any(Directive::seals_block) {
            sealed_until = end;
        }
        let later = &unit.directives[index + 1..];
        let inner = &later[..later.partition_point(|inner| inner.bytes.start < end)];
        let host = hosts[index].filter(|&host| is_moving(unit, &unit.directives[host]));
        let suspends = written.any(Directive::may_suspend_task);
        let task_site = Rewriter {
            unit,
            written,
            inner,
            suspended: host.and_then(|host| task_sites.get(&host).filter(|_| suspends).cloned()),
            may_move: host.is_some()
                && (suspends || !written.any(Directive::starts_tasks) && may_suspend_task(inner)),
            suspension: String::new(),
            task_site: None,
            cancellations: &cancellations,
            place,
            output,
            pending: written.directives.iter().cloned().collect(),
            before: String::new(),
            after: String::new(),
            is_changed: false,
        }
        .run();
        task_sites.extend(task_site.map(|site| (index, site)));
    }
}
