//! One view of every quantity, measured or derived, for writers that treat all alike.

use crate::{Aggregation, Cell, Location, MetricId, PathId, Profile};

/// Takes an exclusive value and its call path; `None` stands for the thread as a whole.
pub type Emit<'a> = &'a mut dyn FnMut(Option<PathId>, f64);

type Values<'a> = Box<dyn Fn(usize, &Location, Emit) + 'a>;

/// A metric whose values are made on demand, so that many need no more memory than one.
pub struct Series<'a> {
    /// The unique name.
    pub name: String,
    pub title: String,
    pub unit: String,
    /// The unique name of the series that contains this one.
    pub parent: Option<String>,
    pub integral: bool,
    pub aggregation: Aggregation,
    /// Gives the values of a location, which comes with its position in [`Profile::locations`].
    /// They come in any order, and a call path may come more than once.
    pub values: Values<'a>,
}

/// Name, title, aggregation and value of what every cell holds.
type CellField = (&'static str, &'static str, Aggregation, fn(Cell) -> f64);

#[rustfmt::skip]
const CELL_FIELDS: [CellField; 4] = [
    ("visits", "Visits", Aggregation::Sum, |cell| cell.visits as f64),
    ("time", "Time", Aggregation::Sum, |cell| cell.time),
    ("min_time", "Shortest visit", Aggregation::Minimum, |cell| cell.min),
    ("max_time", "Longest visit", Aggregation::Maximum, |cell| cell.max),
];

impl Profile {
    /// `visits`, `time`, `min_time` and `max_time`, then the metrics that have been computed.
    pub fn series(&self) -> Vec<Series<'_>> {
        let of_cells = CELL_FIELDS.map(|(name, title, aggregation, field)| Series {
            name: name.into(),
            title: title.into(),
            unit: if name == "visits" { "occ" } else { "sec" }.into(),
            parent: None,
            integral: name == "visits",
            aggregation,
            values: Box::new(move |_, location, emit| {
                for cell in location.cells.iter().filter(|&c| field(c).is_finite()) {
                    emit(Some(cell.path), field(cell));
                }
            }),
        });
        let ids = (0..self.metrics.len()).map(MetricId::new);
        let computed = ids.filter(|id| !self.metrics[id.index()].not_computed);
        let stored = computed.map(|id| self.stored_series(id));
        of_cells.into_iter().chain(stored).collect()
    }

    /// A metric's name, changed if a user chose one that the cells' own fields have.
    pub fn series_name(&self, id: MetricId) -> String {
        let name = &self.metrics[id.index()].name;
        match CELL_FIELDS.iter().any(|field| field.0 == name) {
            true => format!("{name} (user)"),
            false => name.clone(),
        }
    }

    fn stored_series(&self, id: MetricId) -> Series<'_> {
        let metric = &self.metrics[id.index()];
        Series {
            name: self.series_name(id),
            title: metric.name.clone(),
            unit: metric.unit.clone(),
            parent: metric.parent.map(|parent| self.series_name(parent)),
            integral: metric.integral,
            aggregation: metric.aggregation,
            values: Box::new(move |_, location, emit| {
                for value in location.values.iter().filter(|value| value.metric == id) {
                    emit(value.path, value.amount);
                }
            }),
        }
    }
}
