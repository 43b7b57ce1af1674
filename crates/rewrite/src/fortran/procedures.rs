//! The probes at a procedure's entry points and exits.

use std::collections::HashSet;

use rsinst_model::{Record, Role};

use super::classify::{Action, Kind, leading_name};
use super::probes::{Routine, key};
use super::prologue::Prologue;
use super::rewriter::Rewriter;
use super::splice::Inserted;

/// In a procedure with ENTRY statements, this holds the key of the entry point that was called.
const CALLED: &str = "rsinst_entry";
const LARGEST_LABEL: u32 = 99_999;

impl Rewriter<'_> {
    /// Probes the procedure, unless there is a reason to omit it.
    pub fn probe_procedure(&mut self, prologue: Prologue, omission: Option<&str>) {
        let analysis = self.analysis;
        let scope = &analysis.outline.scopes[self.scope];
        let is_entry = |index: &usize| analysis.outline.kinds[*index] == Kind::Entry;
        let entries: Vec<usize> = scope.body.iter().copied().filter(is_entry).collect();
        let mut records = vec![self.function_record(scope.first, &scope.name)];
        for &entry in &entries {
            let at = "entry".len();
            let length = leading_name(&analysis.unit.statements[entry].text[at..]).len();
            let name = analysis.unit.spelling(entry, at..at + length);
            records.push(self.function_record(entry, &name));
        }
        let selected: Vec<Option<Record>> = (records.into_iter())
            .map(|record| self.select(record, omission))
            .collect();
        match selected.as_slice() {
            [Some(record)] => {
                let (enter, exit) = (self.probes.enter(record), self.probes.exit(record));
                self.splicer.before(prologue.execution, [enter]);
                self.probe_exits(&exit);
                self.keep_tail_calls(&key(record));
            }
            _ if selected.iter().all(Option::is_none) => {}
            _ => self.probe_entries(prologue, &entries, selected),
        }
    }

    fn function_record(&self, first: usize, name: &str) -> Record {
        let outline = self.analysis.outline;
        let scope = &outline.scopes[self.scope];
        let place = self.analysis.place(first, scope.end);
        Record {
            kind: rsinst_model::Kind::Function,
            role: Role::Function,
            short_name: name.to_ascii_lowercase(),
            name: outline.qualified(scope.host, name),
            file: place.file,
            line: place.line,
            end_line: place.end_line,
            omitted: String::new(),
        }
    }

    fn select(&mut self, record: Record, omission: Option<&str>) -> Option<Record> {
        let filtered = || (!self.analysis.host.selects(&record)).then_some("filtered");
        match omission.or_else(filtered) {
            Some(reason) => self.probes.omit(record, reason),
            None => return Some(record),
        }
        None
    }

    fn probe_exits(&mut self, exit: &Inserted) {
        let outline = self.analysis.outline;
        let scope = &outline.scopes[self.scope];
        for &index in &scope.body {
            if let Kind::Action {
                action: Action::Return,
                ..
            } = outline.kinds[index]
            {
                self.splicer.around(index, vec![exit.clone()], Vec::new());
            }
        }
        self.splicer.move_label(scope.end, scope.exit());
        self.splicer.before(scope.exit(), [exit.clone()]);
    }

    /// `records` has the procedure's own first. Control that runs into an ENTRY jumps over its probe.
    fn probe_entries(
        &mut self,
        prologue: Prologue,
        entries: &[usize],
        records: Vec<Option<Record>>,
    ) {
        let start = prologue.execution;
        let statements = &self.analysis.unit.statements;
        let labels = self.free_labels(entries.len());
        let shares_line = |&entry: &usize| {
            statements[entry].joined || statements.get(entry + 1).is_some_and(|next| next.joined)
        };
        let mut early = entries.iter().filter(|&&entry| entry < start);
        if labels.len() < entries.len()
            || early.any(|entry| prologue.doubtful || shares_line(entry))
        {
            for record in records.into_iter().flatten() {
                self.probes
                    .fall_short(record, "no way around an ENTRY statement");
            }
            return;
        }
        let lines = self.entry_probe(records[0].as_ref());
        self.splicer.before(start, lines);
        for ((&entry, label), record) in entries.iter().zip(labels).zip(&records[1..]) {
            let jump = Inserted::Code(format!("go to {label}"));
            let mut lines = self.entry_probe(record.as_ref());
            lines.push(Inserted::Labelled(label, "continue".into()));
            if entry < start {
                // Among the declarations it would lead to the procedure's own probe.
                let text = String::from_utf8_lossy(statements[entry].spelled.trim_ascii());
                self.splicer.replace(entry, Vec::new());
                self.splicer
                    .before(start, [jump, Inserted::Code(text.into())]);
                self.splicer.before(start, lines);
            } else {
                self.splicer.before(entry, [jump]);
                self.splicer.after(entry, lines);
            }
        }
        self.probes.declare(CALLED);
        let call = self.probes.call_text(Routine::Exit, CALLED);
        self.probe_exits(&Inserted::Code(format!("if ({CALLED} > 0) {call}")));
    }

    fn entry_probe(&mut self, record: Option<&Record>) -> Vec<Inserted> {
        let value = record.map_or("0".into(), key);
        let mut lines = vec![Inserted::Code(format!("{CALLED} = {value}"))];
        lines.extend(record.map(|record| self.probes.enter(record)));
        lines
    }

    fn free_labels(&self, count: usize) -> Vec<u32> {
        let scope = &self.analysis.outline.scopes[self.scope];
        let statements = &self.analysis.unit.statements[scope.first..=scope.end];
        let used: HashSet<u32> = statements.iter().filter_map(|each| each.label).collect();
        let free = (1..=LARGEST_LABEL)
            .rev()
            .filter(|label| !used.contains(label));
        free.take(count).collect()
    }
}
