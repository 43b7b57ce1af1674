//! The I/O on each file.

use rsinst_analysis::units::{bytes, counted, seconds};
use rsinst_analysis::{resources, sum};
use rsinst_model::Profile;
use schemars::JsonSchema;
use serde::Serialize;

use crate::document::context::Context;
use crate::document::section::{Row, Section, Tone};

#[derive(Serialize, JsonSchema)]
pub struct File {
    /// An absolute path, or a kind in parentheses, such as `(pipes)`.
    name: String,
    /// `POSIX`, `stdio` or `MPI-IO`.
    interfaces: Vec<&'static str>,
    /// How many used it.
    processes: u64,
    opens: u64,
    reads: u64,
    writes: u64,
    /// Those that open, close, seek and flush.
    other_calls: u64,
    io_bytes_read: u64,
    io_bytes_written: u64,
    time_read: f64,
    time_write: f64,
    time_other: f64,
}

impl File {
    pub fn all(profile: &Profile) -> Vec<Self> {
        Vec::from_iter(
            resources::files(profile)
                .into_iter()
                .map(|(file, processes)| Self {
                    interfaces: file.interface_names(),
                    name: file.name,
                    processes,
                    opens: file.opens,
                    reads: file.reads.calls,
                    writes: file.writes.calls,
                    other_calls: file.others.calls,
                    io_bytes_read: file.reads.bytes,
                    io_bytes_written: file.writes.bytes,
                    time_read: file.reads.time,
                    time_write: file.writes.time,
                    time_other: file.others.time,
                }),
        )
    }

    fn time(&self) -> f64 {
        self.time_read + self.time_write + self.time_other
    }
}

pub fn section(context: &Context, most: usize) -> Section {
    let (section, files) = (Section::new("Files"), File::all(context.profile));
    let Some(first) = context
        .profile
        .processes
        .first()
        .filter(|_| !files.is_empty())
    else {
        return section;
    };
    let totals = format!(
        "{} read and {} written in {}, on {}",
        bytes(sum(files.iter().map(|file| file.io_bytes_read as f64))),
        bytes(sum(files.iter().map(|file| file.io_bytes_written as f64))),
        seconds(sum(files.iter().map(File::time))),
        counted(files.len() as u64, "file"),
    );
    let folder = format!("{}/", first.directory);
    let rows = files.iter().map(|file| {
        let [reads, writes] = [file.reads, file.writes].map(|calls| (calls > 0).then_some(calls));
        Row::default()
            .path(
                "File",
                file.name.strip_prefix(&folder).unwrap_or(&file.name),
            )
            .figure("read", reads.map(|_| file.io_bytes_read as f64), bytes)
            .count("calls", reads)
            .figure(
                "written",
                writes.map(|_| file.io_bytes_written as f64),
                bytes,
            )
            .count("calls", writes)
            .figure("time", file.time(), seconds)
            .count("processes", Some(file.processes).filter(|&count| count > 1))
            .name("through", file.interfaces.join(", "))
    });
    section
        .say_after(Tone::Strong, "I/O: ", totals)
        .first_rows(most, "--files", rows)
}
