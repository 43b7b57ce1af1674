//! A part of a report as people read it: sentences, tables and charts, in no medium yet.

use std::borrow::Cow;

use rsinst_analysis::units;
use rsinst_model::{Fidelity, PathId, RegionId, StandardMetric};
use serde::Serialize;

pub struct Section {
    /// For the page. On a terminal, a section's first sentence or heading says enough.
    pub title: &'static str,
    pub blocks: Vec<Block>,
}

pub enum Block {
    Text(Text),
    Table(Table),
    Chart(Chart),
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Tone {
    Plain,
    Strong,
    Faint,
    Alarm,
}

#[derive(Serialize)]
pub struct Text {
    pub tone: Tone,
    /// Stands before the text, which hangs under its end.
    pub lead: &'static str,
    pub text: String,
}

/// A quantity in equal stretches of time.
#[derive(Serialize)]
pub struct Chart {
    /// Between 0 and 1.
    pub heights: Vec<f64>,
    /// What the top and the right edge stand for.
    pub top: String,
    pub end: String,
}

impl Section {
    pub fn new(title: &'static str) -> Self {
        let blocks = Vec::new();
        Self { title, blocks }
    }

    pub fn say(self, tone: Tone, text: impl Into<String>) -> Self {
        self.say_after(tone, "", text)
    }

    /// An empty text adds nothing.
    pub fn say_after(mut self, tone: Tone, lead: &'static str, text: impl Into<String>) -> Self {
        let text = Some(text.into()).filter(|text| !text.is_empty());
        let block = text.map(|text| Block::Text(Text { tone, lead, text }));
        self.blocks.extend(block);
        self
    }

    /// No rows add nothing.
    pub fn table(self, rows: impl IntoIterator<Item = Row>) -> Self {
        self.first_rows(usize::MAX, "", rows)
    }

    /// A table of `most` rows, which says that the `options` of `rsinst report` show the rest.
    pub fn first_rows(
        mut self,
        most: usize,
        options: &'static str,
        rows: impl IntoIterator<Item = Row>,
    ) -> Self {
        let mut rows = rows.into_iter();
        let table = Table::new(rows.by_ref().take(most).collect());
        self.blocks.extend(table.map(Block::Table));
        match rows.count() as u64 {
            0 => self,
            more => {
                let more = units::count(more);
                self.say(
                    Tone::Faint,
                    format!("and {more} more: rsinst report {options}"),
                )
            }
        }
    }

    /// Says this in place of nothing.
    pub fn or_say(self, absence: impl Into<String>) -> Self {
        match self.is_empty() {
            true => self.say(Tone::Plain, absence),
            false => self,
        }
    }

    pub fn is_empty(&self) -> bool {
        self.blocks.is_empty()
    }
}

/// It has rows, which all have the same columns, and no column without an entry.
pub struct Table {
    pub rows: Vec<Row>,
}

impl Table {
    fn new(mut rows: Vec<Row>) -> Option<Self> {
        for column in (0..rows.first()?.cells.len()).rev() {
            if rows.iter().all(|row| row.cells[column].text.is_empty()) {
                rows.iter_mut().for_each(|row| _ = row.cells.remove(column));
            }
        }
        Some(Self { rows })
    }
}

/// What a column holds.
#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Content {
    /// A name, whose end can be cut.
    Name,
    /// A call path or a file's, whose end says most.
    Path,
    /// A place in the source, which is of less interest.
    Source,
    Figure,
    /// A part of a whole.
    Share,
}

pub struct Cell {
    pub heading: Cow<'static, str>,
    pub content: Content,
    pub text: String,
    /// The number that the text shows.
    pub value: Option<f64>,
}

/// What a row is about.
#[derive(Clone, Copy)]
pub enum Link {
    Path(PathId, StandardMetric),
    /// Its own time.
    Region(RegionId),
    /// Its time on a device.
    DeviceWork(RegionId),
}

/// Lines of source that hold a part of the value of a row's [`Link`]. The page can select them.
pub struct SourceSpot {
    pub kind: SpotKind,
    pub file: String,
    pub line: u32,
    pub end_line: u32,
    /// In the link's metric.
    pub value: f64,
    pub fidelity: Fidelity,
}

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum SpotKind {
    Line,
    Loop,
    Call,
}

/// Its methods add a cell each, under a heading. A value of `None` leaves the cell empty.
#[derive(Default)]
pub struct Row {
    pub link: Option<Link>,
    pub spot: Option<SourceSpot>,
    /// What the page says beside the spot's source, after its figures.
    pub aside: String,
    pub cells: Vec<Cell>,
}

type Heading = Cow<'static, str>;

impl Row {
    pub fn about(link: Link) -> Self {
        Self {
            link: Some(link),
            ..Self::default()
        }
    }

    pub fn at(mut self, spot: SourceSpot) -> Self {
        self.spot = Some(spot);
        self
    }

    fn cell(
        mut self,
        content: Content,
        heading: Heading,
        text: String,
        value: Option<f64>,
    ) -> Self {
        self.cells.push(Cell {
            heading,
            content,
            text,
            value,
        });
        self
    }

    pub fn name(self, heading: impl Into<Heading>, text: impl Into<String>) -> Self {
        self.cell(Content::Name, heading.into(), text.into(), None)
    }

    pub fn path(self, heading: impl Into<Heading>, text: impl Into<String>) -> Self {
        self.cell(Content::Path, heading.into(), text.into(), None)
    }

    pub fn source(self, text: String) -> Self {
        self.cell(Content::Source, "source".into(), text, None)
    }

    /// A short text that is aligned like figures, and never cut.
    pub fn word(self, heading: impl Into<Heading>, text: impl Into<String>) -> Self {
        self.cell(Content::Figure, heading.into(), text.into(), None)
    }

    pub fn figure(
        self,
        heading: impl Into<Heading>,
        value: impl Into<Option<f64>>,
        show: impl Fn(f64) -> String,
    ) -> Self {
        let value = value.into();
        let text = value.map(show).unwrap_or_default();
        self.cell(Content::Figure, heading.into(), text, value)
    }

    pub fn count(self, heading: &'static str, value: impl Into<Option<u64>>) -> Self {
        let value = value.into();
        let text = value.map(units::count).unwrap_or_default();
        self.cell(
            Content::Figure,
            heading.into(),
            text,
            value.map(|n| n as f64),
        )
    }

    pub fn share(self, value: impl Into<Option<f64>>) -> Self {
        let value = value.into();
        let text = value.map(units::percent).unwrap_or_default();
        self.cell(Content::Share, "share".into(), text, value)
    }
}
