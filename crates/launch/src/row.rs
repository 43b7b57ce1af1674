//! A row of the tables in `flags` and `events`, with the request and the plan on which it acts.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::path::PathBuf;

use anyhow::{Context, Result};
use rsinst_adapters::Wishes;
use rsinst_adapters::program::Program;
use rsinst_toolchain::Cache;

/// Changes the request while the command line is read. Like the next two, it is given the flag's
/// value, or the whole event as the user spelt it.
pub type Read = fn(&mut Request, &OsStr) -> Result<()>;
/// Refuses the request before the start. It sees the whole command line.
pub type Check = fn(&Request, &OsStr) -> Result<()>;
/// Adds libraries and variables that depend on the program or the machine.
pub type Prepare = fn(&mut Plan, &OsStr) -> Result<()>;

/// A flag or an event. Start with `row`, and chain what applies.
#[derive(Clone, Debug)]
pub struct Row {
    /// A flag that ends in `=`, `:` or `-` has its value joined to it. An event that ends in `*`
    /// stands for all that start so.
    pub names: &'static [&'static str],
    pub help: &'static str,
    /// What the help calls the flag's value, if it has one.
    pub value: Option<&'static str>,
    /// The event that the flag stands for.
    pub event: Option<&'static str>,
    pub modules: &'static [&'static str],
    /// `{}` stands for the value.
    pub variables: &'static [(&'static str, &'static str)],
    /// A variable that collects the values, joined by commas.
    pub list: Option<&'static str>,
    pub read: Option<Read>,
    pub check: Option<Check>,
    pub prepare: Option<Prepare>,
    /// Then `help` is the reason.
    pub is_refused: bool,
}

/// A row that does nothing yet.
pub const fn row(names: &'static [&'static str], help: &'static str) -> Row {
    Row {
        names,
        help,
        value: None,
        event: None,
        modules: &[],
        variables: &[],
        list: None,
        read: None,
        check: None,
        prepare: None,
        is_refused: false,
    }
}

/// A row that ends the launch, for this reason.
pub const fn refused(names: &'static [&'static str], reason: &'static str) -> Row {
    Row {
        is_refused: true,
        ..row(names, reason)
    }
}

impl Row {
    pub const fn value(mut self, name: &'static str) -> Self {
        self.value = Some(name);
        self
    }

    pub const fn event(mut self, event: &'static str) -> Self {
        self.event = Some(event);
        self
    }

    pub const fn modules(mut self, modules: &'static [&'static str]) -> Self {
        self.modules = modules;
        self
    }

    pub const fn sets(mut self, variables: &'static [(&'static str, &'static str)]) -> Self {
        self.variables = variables;
        self
    }

    pub const fn listed_in(mut self, variable: &'static str) -> Self {
        self.list = Some(variable);
        self
    }

    pub const fn read(mut self, read: Read) -> Self {
        self.read = Some(read);
        self
    }

    pub const fn check(mut self, check: Check) -> Self {
        self.check = Some(check);
        self
    }

    pub const fn prepare(mut self, prepare: Prepare) -> Self {
        self.prepare = Some(prepare);
        self
    }
}

/// A row that the command line chose.
#[derive(Clone, Debug)]
pub struct Choice {
    pub row: &'static Row,
    /// The flag's value, or the whole event.
    pub value: OsString,
}

/// What the user asked for.
#[derive(Clone, Debug, Default)]
pub struct Request {
    /// The flags that the command takes.
    pub tables: &'static [&'static [Row]],
    /// Flags and events, in their order. An event precedes the flag that stands for it.
    pub choices: Vec<Choice>,
    /// The events, as the user spelt them.
    pub events: Vec<String>,
    /// The program and its arguments.
    pub command: Vec<OsString>,
    pub wishes: Wishes,
    /// Whether OpenMP is to be measured; otherwise it is wherever it is found.
    pub openmp: Option<bool>,
    /// Whether the program is started later, perhaps on another node.
    pub is_for_later: bool,
    /// What the user should know about the options.
    pub notes: Vec<String>,
}

impl Request {
    /// Does what a flag does that takes no value.
    pub fn also_give(&mut self, flag: &str) -> Result<()> {
        let row = self
            .tables
            .iter()
            .copied()
            .flatten()
            .find(|row| row.names.contains(&flag));
        self.choose(
            row.with_context(|| format!("unknown option {flag}"))?,
            "".as_ref(),
        )
    }

    pub fn has(&self, flag: &str) -> bool {
        self.value_of(flag).is_some()
    }

    /// The value that a flag was last given; an empty one if it takes none.
    pub fn value_of(&self, flag: &str) -> Option<&OsStr> {
        let mut choices = self.choices.iter().rev();
        let choice = choices.find(|choice| choice.row.names.contains(&flag))?;
        Some(&choice.value)
    }

    pub fn choose(&mut self, row: &'static Row, value: &OsStr) -> Result<()> {
        self.choices.push(Choice {
            row,
            value: value.to_owned(),
        });
        row.read.map_or(Ok(()), |read| read(self, value))
    }
}

/// What the program's environment gains.
#[derive(Debug)]
pub struct Plan<'a> {
    pub request: &'a Request,
    /// Unknown where the program is not named, or not on this node.
    pub program: Option<&'a Program>,
    /// Where prepared libraries belong.
    pub cache: Cache,
    /// What is preloaded, in order.
    pub libraries: Vec<PathBuf>,
    /// What those libraries open later, from their own folder.
    pub companions: Vec<PathBuf>,
    pub variables: BTreeMap<String, OsString>,
    /// What will not be measured, and why.
    pub warnings: Vec<String>,
}
