//! The place of an allocation, an overrun or a lock's holder.

use rsinst_analysis::resources;
use rsinst_model::{Fidelity, Profile, StandardMetric};
use schemars::JsonSchema;
use serde::Serialize;

use crate::document::context::{Context, PathRef};
use crate::document::section::{Link, Row, SourceSpot, SpotKind};
use crate::words;

/// A call path, with the line of the program's own source that is nearest to its end.
#[derive(Clone, Copy, Serialize, JsonSchema)]
pub struct Site<'a> {
    pub call_path: PathRef,
    /// Empty if unknown.
    file: &'a str,
    line: u32,
}

impl<'a> Site<'a> {
    pub fn new(
        context: &Context,
        resources::Site { path, file, line }: resources::Site<'a>,
    ) -> Self {
        let call_path = context.path(path);
        Self {
            call_path,
            file,
            line,
        }
    }

    /// `solver.f90:212`; empty if the line is unknown.
    pub fn source(&self) -> String {
        let (path, file, line) = (self.call_path.id, self.file, self.line);
        resources::Site { path, file, line }.source()
    }

    /// A row that starts with its call path, and leads to its `value` in a metric.
    pub fn row(
        &self,
        profile: &Profile,
        heading: &'static str,
        metric: StandardMetric,
        value: f64,
    ) -> Row {
        let path = self.call_path.id;
        let spot = SourceSpot {
            kind: SpotKind::Call,
            file: self.file.into(),
            line: self.line,
            end_line: self.line,
            value,
            fidelity: Fidelity::Timed,
        };
        Row::about(Link::Path(path, metric))
            .at(spot)
            .path(heading, words::call_path(profile, path))
    }
}
