//! What a flag or an event asks for, as a row of the tables in `flags` and `events`.

use std::ffi::OsStr;

use anyhow::Result;

use crate::plan::Plan;
use crate::request::Request;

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
