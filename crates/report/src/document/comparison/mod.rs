//! What `rsinst diff` says.

mod changes;
mod series;

use rsinst_analysis::compare::{Comparison, Growth, Series};

pub use series::{axis_name, formula};

use super::section::{Section, Tone};

/// At least one of a comparison and a series.
pub struct Difference<'a> {
    pub comparison: Option<Comparison<'a>>,
    pub series: Option<&'a Series>,
    pub growth: Option<Growth<'a>>,
    /// The regions that all figures are about.
    pub focus: Option<&'a str>,
    /// A call path is listed if it changed by this share of thread time.
    pub least_share: f64,
}

impl Difference<'_> {
    /// Some may be empty.
    pub(crate) fn sections(&self) -> Vec<Section> {
        let focus = self.focus.map(|name| {
            let text = format!(
                "Only {name}, with all below it. Wall time is the slowest thread's time there."
            );
            Section::new("Focus").say(Tone::Strong, text)
        });
        let changes = self.comparison.iter();
        let changes = changes.flat_map(|pair| changes::sections(pair, self.least_share));
        let table = self.series.map(series::table);
        let all = focus.into_iter().chain(changes).chain(table);
        all.chain(self.growth.as_ref().map(series::growth))
            .collect()
    }
}
