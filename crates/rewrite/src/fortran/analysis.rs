//! What is known of a unit before any probe is chosen. Other files add the answers to one question each.

use std::cell::RefCell;
use std::collections::HashMap;

use super::classify::{Action, Kind};
use super::grammar::names;
use super::lines::Sentinel;
use super::outline::Outline;
use super::pomp::Annotations;
use super::symbols::Symbols;
use super::unit::Unit;
use crate::openmp::Place;
use crate::{Host, Options};

pub struct Analysis<'a> {
    pub unit: &'a Unit<'a>,
    pub outline: &'a Outline,
    pub symbols: Symbols<'a>,
    pub annotations: Annotations,
    pub options: &'a Options,
    pub host: &'a dyn Host,
    /// The host's answers, which may have cost it a look at the file system.
    pub file_names: RefCell<HashMap<Vec<u8>, String>>,
}

impl Analysis<'_> {
    /// The lines from one statement to another.
    pub fn place(&self, first: usize, last: usize) -> Place {
        let (start, end) = (self.unit.place(first), self.unit.place(last));
        let mut names = self.file_names.borrow_mut();
        let file = names
            .entry(start.path())
            .or_insert_with_key(|path| self.host.file_name(path));
        Place {
            file: file.clone(),
            line: start.line,
            end_line: if end.is_in_file_of(start) {
                end.line
            } else {
                0
            },
        }
    }

    /// Whether a statement is a directive that the compiler may ignore.
    pub fn is_comment(&self, index: usize) -> bool {
        self.outline.kinds[index] == Kind::Directive && self.obeyed(index).is_none()
    }

    /// The text of a directive that the compiler obeys.
    pub fn obeyed(&self, index: usize) -> Option<&str> {
        let statement = &self.unit.statements[index];
        match statement.sentinel? {
            Sentinel::OpenMp if self.options.openmp => Some(&statement.text),
            Sentinel::OpenAcc if self.options.openacc => Some(&statement.text),
            _ => None,
        }
    }

    /// Whether a name is one of those in the procedure's heading.
    pub fn is_result(&self, scope: usize, name: &str) -> bool {
        let procedure = &self.outline.scopes[scope];
        let heading = &self.unit.statements[procedure.first].text;
        procedure.name.eq_ignore_ascii_case(name)
            || heading
                .strip_suffix(')')
                .is_some_and(|rest| rest.ends_with(&format!("result({name}")))
    }

    /// The names by which a statement may call a procedure.
    pub fn mentions(&self, index: usize) -> Vec<&str> {
        let text = self.unit.statements[index].text.as_str();
        let call = match self.outline.kinds[index] {
            Kind::Action {
                action: Action::Call,
                at,
            } => Some(at),
            Kind::Action { .. } | Kind::Do { .. } => None,
            _ => return Vec::new(),
        };
        let applied = names(text).filter_map(|(at, name)| match call == Some(at) {
            true => name.strip_prefix("call"),
            false => text[at + name.len()..].starts_with('(').then_some(name),
        });
        applied.collect()
    }
}
