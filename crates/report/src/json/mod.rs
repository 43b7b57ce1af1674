//! The report for programs. `spec/report.schema.json` describes it.

mod diff;

use std::io::{self, Write};

use rsinst_analysis::Summary;

pub use diff::write_diff_json;

use crate::document::runs::ListedRun;
use crate::document::{Context, Report};

/// Writes the whole report as one JSON object, and a newline.
pub fn write_json(summary: &Summary, out: &mut dyn Write) -> io::Result<()> {
    serde_json::to_writer(&mut *out, &Report::new(&Context::new(summary)))?;
    writeln!(out)
}

/// Writes the runs of an experiment as one JSON object, and a newline.
pub fn write_list_json(runs: &[ListedRun], out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "{}", serde_json::json!({"schema": 1, "runs": runs}))
}

#[cfg(test)]
mod tests {
    use std::{env, fs};

    use schemars::JsonSchema;
    use schemars::generate::SchemaSettings;

    use super::Report;
    use super::diff::Diff;

    fn assert_current<T: JsonSchema>(name: &str) {
        let path = format!(
            "{}/../../spec/{name}.schema.json",
            env!("CARGO_MANIFEST_DIR")
        );
        let generator = SchemaSettings::draft2020_12()
            .for_serialize()
            .into_generator();
        let schema = generator.into_root_schema_for::<T>();
        let text = serde_json::to_string_pretty(&schema).unwrap() + "\n";
        if env::var_os("UPDATE_TABLES").is_some() {
            fs::write(&path, &text).unwrap();
        }
        assert!(
            fs::read_to_string(path).unwrap() == text,
            "the schema of `{name}` is stale; run `UPDATE_TABLES=1 cargo test --lib schema`"
        );
    }

    #[test]
    fn the_published_schemas_are_current() {
        assert_current::<Report>("report");
        assert_current::<Diff>("diff");
    }
}
