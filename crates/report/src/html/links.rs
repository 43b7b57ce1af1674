//! What the rows and findings of the overview lead to, and the files and lines that they name.

use rsinst_model::{Profile, StandardMetric};
use serde_json::{Value, json};

use super::numbering::Numbering;
use crate::document::labels::time_mark;
use crate::document::section::{Link, Row};

/// Lines of a file that something on the page leads to.
pub struct Cited {
    pub file: String,
    pub line: u32,
    pub end_line: u32,
}

pub struct Links<'a> {
    profile: &'a Profile,
    pub numbering: &'a Numbering,
    /// The first is empty, and stands for an unknown file.
    pub files: Vec<String>,
    file_numbers: foldhash::HashMap<String, usize>,
    /// The lines, loops and call sites that can be selected.
    pub spots: Vec<Value>,
    spot_numbers: foldhash::HashMap<String, usize>,
    /// In the order of the overview.
    pub cited: Vec<Cited>,
}

impl<'a> Links<'a> {
    pub fn new(profile: &'a Profile, numbering: &'a Numbering) -> Self {
        Self {
            profile,
            numbering,
            files: vec![String::new()],
            file_numbers: [(String::new(), 0)].into_iter().collect(),
            spots: Vec::new(),
            spot_numbers: Default::default(),
            cited: Vec::new(),
        }
    }

    /// A file's index in `files`.
    pub fn file(&mut self, name: &str) -> usize {
        *self.file_numbers.entry(name.into()).or_insert_with(|| {
            self.files.push(name.into());
            self.files.len() - 1
        })
    }

    /// The same, for lines whose text the page should hold.
    pub fn cite(&mut self, file: &str, line: u32, end_line: u32) -> usize {
        if !file.is_empty() && line > 0 {
            self.cited.push(Cited {
                file: file.into(),
                line,
                end_line,
            });
        }
        self.file(file)
    }

    /// Null if the row leads nowhere.
    pub fn of_row(&mut self, row: &Row) -> Value {
        let (path, region, metric) = match row.link {
            None => return Value::Null,
            Some(Link::Path(id, metric)) => (Some(id), self.profile.tree[id].region, metric),
            Some(Link::Region(id)) => (None, id, StandardMetric::Execution),
            Some(Link::DeviceWork(id)) => (None, id, StandardMetric::DeviceTime),
        };
        let path = path.map(|id| self.numbering.path(Some(id)));
        let (region, metric) = (self.numbering.region(region), metric.name());
        let spot = row.spot.as_ref();
        let Some(spot) = spot.filter(|spot| !spot.file.is_empty() && spot.line > 0) else {
            return json!({"path": path, "region": region, "metric": metric});
        };
        let file = self.cite(&spot.file, spot.line, spot.end_line);
        // Several sections may list one spot.
        let key = json!([spot.kind, file, spot.line, path, region, metric]).to_string();
        let index = *self.spot_numbers.entry(key).or_insert(self.spots.len());
        if index < self.spots.len() {
            return json!({"spot": index});
        }
        self.spots.push(json!({
            "kind": spot.kind,
            "file": file,
            "line": spot.line,
            "endLine": spot.end_line,
            "path": path,
            "region": region,
            "metric": metric,
            "value": spot.value,
            "mark": time_mark(spot.fidelity),
            "aside": row.aside,
        }));
        json!({"spot": index})
    }
}
