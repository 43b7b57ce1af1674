//! Reads a command line by the tables.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;

use anyhow::{Context, Result, ensure};
use rsinst_adapters::Wishes;

use crate::row::Row;
use crate::{events, flags, tau};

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
    pub fn parse(words: Vec<OsString>, tables: &[&'static [Row]]) -> Result<Self> {
        let mut request = Self::default();
        let mut words = words.into_iter().peekable();
        while let Some(word) = words.next_if(|word| word.as_bytes().starts_with(b"-")) {
            if word == "--" {
                break;
            }
            let flag = word.display();
            let mut rows = tables.iter().copied().flatten();
            let (row, joined) = rows
                .find_map(|row| Some((row, joined_value(row, &word)?)))
                .with_context(|| format!("unknown option {flag}; --help lists the options"))?;
            ensure!(!row.is_refused, "{flag} is refused: {}", row.help);
            let value = match (row.value, joined) {
                (None, _) => OsString::new(),
                (Some(name), joined) => joined
                    .map(OsStr::to_owned)
                    .or_else(|| words.next_if(|word| !word.as_bytes().starts_with(b"-")))
                    .filter(|value| !value.is_empty())
                    .with_context(|| format!("{flag} needs a value: {name}"))?,
            };
            request.choose(row, &value)?;
        }
        request.command = words.collect();
        Ok(request)
    }

    /// Does what `-e EVENT` does.
    pub fn add_event(&mut self, event: &OsStr) -> Result<()> {
        let name = event.to_string_lossy().into_owned();
        let row = events::find(&name).with_context(|| format!("unknown event {name}"))?;
        ensure!(!row.is_refused, "-e {name} is refused: {}", row.help);
        if self.events.contains(&name) {
            return Ok(());
        }
        self.events.push(name);
        self.choose(row, event)
    }

    /// Measures an event besides the others, or besides the default.
    pub fn also_measure(&mut self, event: &str) -> Result<()> {
        let row = events::find(event).with_context(|| format!("unknown event {event}"))?;
        self.choose(row, event.as_ref())
    }

    /// Does what a flag of `flags::MEASURING` does that takes no value.
    pub fn also_give(&mut self, flag: &str) -> Result<()> {
        let row = flags::MEASURING
            .iter()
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

    /// Adds the default event if it is due, and runs the rows' checks.
    pub fn complete(&mut self) -> Result<()> {
        if let Some(event) = tau::sampling_event(self) {
            self.add_event(event.as_ref())?;
        }
        if self.events.is_empty() {
            self.add_event(events::DEFAULT.as_ref())?;
        }
        for Choice { row, value } in &self.choices {
            row.check.map_or(Ok(()), |check| check(self, value))?;
        }
        Ok(())
    }

    fn choose(&mut self, row: &'static Row, value: &OsStr) -> Result<()> {
        if let Some(event) = row.event {
            self.add_event(event.as_ref())?;
        }
        self.choices.push(Choice {
            row,
            value: value.to_owned(),
        });
        row.read.map_or(Ok(()), |read| read(self, value))
    }
}

/// Whether the word is this flag, and then the value that is joined to it, if any.
fn joined_value<'a>(row: &Row, word: &'a OsStr) -> Option<Option<&'a OsStr>> {
    row.names.iter().find_map(|name| {
        let value = match word.as_bytes().strip_prefix(name.as_bytes())? {
            rest if name.ends_with(['=', ':', '-']) => Some(rest),
            [] => None,
            [b'=', rest @ ..] if row.value.is_some() && name.starts_with("--") => Some(rest),
            _ => return None,
        };
        Some(value.map(OsStr::from_bytes))
    })
}
