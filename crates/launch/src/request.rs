//! Reads a command line by the tables.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;

use anyhow::{Context, Result, ensure};

use crate::row::{Choice, Request, Row};
use crate::{events, tau};

impl Request {
    pub fn parse(words: Vec<OsString>, tables: &'static [&'static [Row]]) -> Result<Self> {
        let mut request = Self {
            tables,
            ..Self::default()
        };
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
            if let Some(event) = row.event {
                request.add_event(event.as_ref())?;
            }
            request.choose(row, &value)?;
        }
        request.command = words.collect();
        Ok(request)
    }

    /// Adds the default event if it is due, and runs the rows' checks.
    pub fn complete(&mut self) -> Result<()> {
        if let Some(event) = tau::sampling_event(self) {
            self.add_event(event.as_ref())?;
        }
        // Only samples show what the host does while a device idles.
        if self.events.iter().all(|event| event.starts_with("gpu=")) {
            self.choose(&events::DEFAULT, "".as_ref())?;
        }
        for Choice { row, value } in &self.choices {
            row.check.map_or(Ok(()), |check| check(self, value))?;
        }
        Ok(())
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
