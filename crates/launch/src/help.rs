//! The help, the version and the list of events, all from the tables.

use std::io::{self, Write};

use anyhow::Result;

use crate::row::{Request, Row};
use crate::{events, flags, sampling};

pub const RUN_USAGE: &str = "rsinst run [OPTIONS] [--] PROGRAM [ARGS]...";
pub const PRELOAD_USAGE: &str = "rsinst preload [OPTIONS] PROGRAM [DIR]";

/// Where the second column starts.
const INDENT: usize = 26;

/// The options that `--help` lists. `--help-all` and the manual pages list the others too.
const EVERYDAY: &[&str] = &[
    "-e",
    "-t",
    "-o",
    "-cuda",
    "-memory_debug",
    "--libwrap",
    "-s",
    "-v",
    "-gdb",
    "--value-only",
    "--clean",
    "--verbose",
    "-L",
    "-h",
    "--help-all",
];

const EVENTS_AND_VARIABLES: &str = "\
Without -e, the program is sampled. -e IO measures files, -e MEMLEAK the heap, and -e PTHREAD_WAIT locks.
-t and -o do the same as RSINST_TRACE=1 and RSINST_OUT=DIR. Afterwards, type `rsinst report`.";

/// The options of `rsinst run`, for its manual page.
pub fn run_options() -> String {
    options(flags::OF_RUN, |_| true)
}

/// The same for `rsinst preload`.
pub fn preload_options() -> String {
    options(flags::OF_PRELOAD, |_| true)
}

/// Prints what the request asks to be told, and returns whether it asks for that.
pub fn answer(request: &Request, usage: &str, tables: &[&[Row]]) -> Result<bool> {
    let text = if request.has("-h") {
        let options = options(tables, |row| EVERYDAY.contains(&row.names[0]));
        format!("Usage: {usage}\n\n{options}\n{EVENTS_AND_VARIABLES}\n")
    } else if request.has("--help-all") {
        format!("Usage: {usage}\n\n{}", options(tables, |_| true))
    } else if request.has("-V") {
        format!("rsinst {}\n", env!("CARGO_PKG_VERSION"))
    } else if request.has("-L") {
        event_list()
    } else {
        return Ok(false);
    };
    io::stdout().write_all(text.as_bytes())?;
    Ok(true)
}

/// Whether this command line of `rsinst run` asks for the list of events.
pub fn lists_events(words: &[std::ffi::OsString]) -> bool {
    Request::parse(words.to_vec(), flags::OF_RUN).is_ok_and(|request| request.has("-L"))
}

fn options(tables: &[&[Row]], is_wanted: fn(&&Row) -> bool) -> String {
    let describe = |row: &Row| {
        let value = row.value.unwrap_or_default();
        let spell = |(index, name): (usize, &&str)| match name.ends_with(['=', ':', '-']) {
            true => format!("{name}{value}"),
            false if index == 0 && !value.is_empty() => format!("{name} {value}"),
            false => name.to_string(),
        };
        entry(
            &Vec::from_iter(row.names.iter().enumerate().map(spell)).join(", "),
            row.help,
        )
    };
    let rows = tables.iter().copied().flatten().filter(is_shown);
    format!(
        "Options:\n{}",
        String::from_iter(rows.filter(is_wanted).map(describe))
    )
}

fn event_list() -> String {
    let rows = events::EVENTS.iter().filter(is_shown);
    let named = rows.filter(|row| row.names != ["*"]);
    let entries = String::from_iter(named.map(|row| entry(row.names[0], row.help)));
    let sampled = sampling::event_list(entry);
    format!("{sampled}\nEvents that measure calls:\n{entries}")
}

fn is_shown(row: &&Row) -> bool {
    !row.is_refused && !row.help.is_empty()
}

fn entry(names: &str, help: &str) -> String {
    match names.len() + 4 > INDENT {
        true => format!("  {names}\n{:INDENT$}{help}\n", ""),
        false => format!("{:INDENT$}{help}\n", format!("  {names}")),
    }
}
