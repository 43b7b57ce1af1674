//! What `rsinst regions` says of the records in an object, a library or a program.

use std::collections::BTreeSet;
use std::io::{self, Write};

use rsinst_model::loops::Loop;
use rsinst_model::{Build, Definition, Record};
use serde_json::json;

/// A longer cell pushes the rest of its row aside rather than widen the column.
const WIDEST_COLUMN: usize = 60;

#[derive(Default)]
pub struct RegionTable<'a> {
    regions: Vec<&'a Record>,
    builds: Vec<&'a Build>,
}

impl<'a> RegionTable<'a> {
    pub fn of(records: &'a BTreeSet<Definition>) -> Self {
        let mut table = Self::default();
        for record in records {
            match record {
                // The adapters' own regions, such as MPI's functions, have no place in the user's source.
                Definition::Region(region) if !region.file.is_empty() => table.regions.push(region),
                Definition::Build(build) => table.builds.push(build),
                _ => {}
            }
        }
        table
            .regions
            .sort_by_key(|region| (&region.file, region.line));
        table
    }

    pub fn write_json(&self, loops: &BTreeSet<Loop>, output: &mut dyn Write) -> io::Result<()> {
        let region = |record: &&Record| {
            json!({
                "name": record.name,
                "short_name": record.short_name,
                "kind": record.kind,
                "role": record.role,
                "file": record.file,
                "line": record.line,
                "end_line": record.end_line,
                "probed": record.omitted.is_empty(),
                "omitted": Some(&record.omitted).filter(|reason| !reason.is_empty()),
            })
        };
        let build = |build: &&Build| {
            let flags = rsinst_model::secrets::shown_flags(&build.flags);
            json!({ "step": build.step, "compiler": build.compiler, "flags": flags })
        };
        let table = json!({
            "schema": 1,
            "regions": Vec::from_iter(self.regions.iter().map(region)),
            "builds": Vec::from_iter(self.builds.iter().map(build)),
            "loops": loops,
        });
        writeln!(output, "{table:#}")
    }

    /// `printable` escapes names as the wrapper's messages do.
    pub fn write_text(
        &self,
        printable: fn(&str) -> String,
        output: &mut dyn Write,
    ) -> io::Result<()> {
        let regions = &self.regions;
        let lines = |record: &Record| match (record.line, record.end_line) {
            (0, _) => String::new(),
            (first, last) if last > first => format!("{first}-{last}"),
            (first, _) => first.to_string(),
        };
        let row =
            |record: &&Record| [&lines(record), record.kind.name(), &record.name].map(printable);
        for of_file in regions.chunk_by(|a, b| a.file == b.file) {
            let rows: Vec<[String; 3]> = of_file.iter().map(row).collect();
            let width = |column: usize| {
                let widths = rows.iter().map(|row| row[column].chars().count());
                widths
                    .filter(|&width| width <= WIDEST_COLUMN)
                    .max()
                    .unwrap_or(0)
            };
            let [lines_width, kind_width, name_width] = [0, 1, 2].map(width);
            writeln!(output, "{}", printable(&of_file[0].file))?;
            for ([lines, kind, name], record) in rows.iter().zip(of_file) {
                write!(output, "  {lines:lines_width$}  {kind:kind_width$}  ")?;
                match &*record.omitted {
                    "" => writeln!(output, "{name}")?,
                    reason => writeln!(
                        output,
                        "{name:name_width$}  left out: {}",
                        printable(reason)
                    )?,
                }
            }
        }
        let left_out = regions
            .iter()
            .filter(|record| !record.omitted.is_empty())
            .count();
        writeln!(
            output,
            "{} probed, {left_out} left out",
            regions.len() - left_out
        )
    }
}
