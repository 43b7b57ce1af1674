//! The sources that go to the compiler just as the command names them. They are still listed, with
//! the reason, so that no figure lacks them in silence.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::Result;
use rsinst_model::Record;
use rsinst_model::files::file_name;

use super::file_names::FileNames;
use super::unit::suffixed;
use super::{device, object_file};
use crate::line::{Argument, Kind, Role};
use crate::process::stamp;
use crate::session::Session;
use crate::table::{self, Table};

pub struct Unprobed {
    source: Argument,
    reason: String,
    /// Where `-c` puts it, unless a flag that rsinst does not know says otherwise.
    object: PathBuf,
    earlier_stamp: Option<SystemTime>,
}

impl Unprobed {
    /// Those in a language without probes and, given an `obstacle`, all the others.
    pub fn among(session: &Session, obstacle: Option<&str>) -> Vec<Self> {
        let of = |source: &Argument| {
            let reason = match source.kind()? {
                Kind::Foreign => device::in_language(source)
                    .unwrap_or_else(|| "rsinst cannot probe this kind of source".into()),
                Kind::Source(_) if source.value != "/dev/null" => obstacle?.into(),
                _ => return None,
            };
            let stem = Path::new(&source.value).file_stem().unwrap_or_default();
            let given = session.line.value(Role::Output);
            let object = given.map_or_else(|| suffixed(stem, "o"), Into::into);
            Some(Self {
                source: source.clone(),
                reason,
                earlier_stamp: stamp(&object),
                object,
            })
        };
        session.line.arguments.iter().filter_map(of).collect()
    }

    /// Says so, or fails under `-strict`.
    pub fn announce(&self, session: &Session) -> Result<()> {
        let name = self.source.value.display().to_string();
        session.fall_short(&name, &format!("compiled without probes: {}", self.reason))
    }

    pub fn record(&self, session: &Session) -> Record {
        file_record(session, &self.source.value, &self.reason)
    }

    /// Adds the record to the object that `-c` has made. Unlike the usual table, it is not loaded
    /// with the program, whose layout may be its own affair.
    pub fn list_in_object(&self, session: &Session) {
        let is_devices = session.line.words().any(|it| it.ends_with("-device-only"));
        if is_devices || stamp(&self.object) == self.earlier_stamp {
            return;
        }
        let table = Table {
            regions: table::lines([&self.record(session)]),
            ..Table::default()
        };
        // The object is good as it is, should the record not fit in.
        let _ = object_file::add_table(&self.object, &table);
    }
}

/// The record of a file that is left out as a whole.
pub fn file_record(session: &Session, path: &OsStr, reason: &str) -> Record {
    let file = FileNames::new(session).recorded(path.as_encoded_bytes());
    let name = file_name(&file).to_owned();
    Record {
        kind: rsinst_model::Kind::File,
        role: rsinst_model::Role::File,
        short_name: name.clone(),
        name,
        file,
        omitted: reason.into(),
        ..Record::default()
    }
}
