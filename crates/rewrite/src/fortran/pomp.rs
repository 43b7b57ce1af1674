//! Finds the `!$POMP` directives of a unit.

use std::collections::BTreeMap;

use super::lines::Sentinel;
use super::unit::Unit;
use crate::Options;
use crate::pomp::{Pomp, Switches};

/// The directives of a unit by statement; `None` stands for one that could not be read.
pub struct Annotations {
    pub directives: BTreeMap<usize, Option<Pomp>>,
    pub switches: Switches,
}

impl Annotations {
    pub fn find(unit: &Unit, options: &Options) -> Self {
        let directives: BTreeMap<_, _> = (unit.statements.iter().enumerate())
            .filter(|(_, statement)| {
                options.annotations && statement.sentinel == Some(Sentinel::Pomp)
            })
            .map(|(index, statement)| {
                (
                    index,
                    Pomp::parse(&String::from_utf8_lossy(&statement.spelled)),
                )
            })
            .collect();
        let switches = Switches::of(directives.iter().map(|(&index, pomp)| (index, pomp)));
        Self {
            directives,
            switches,
        }
    }
}
