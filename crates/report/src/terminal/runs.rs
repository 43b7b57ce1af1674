//! The commands that speak of several runs.

use super::printout::{Printout, Screen};
use super::sections::draw;
use crate::document::comparison::Difference;
use crate::document::runs::{self, ListedRun};
use crate::document::section::Section;

/// `rsinst diff`.
pub fn difference(difference: &Difference, screen: Screen) -> String {
    drawn(&difference.sections(), screen)
}

/// `rsinst list`.
pub fn list(runs: &[ListedRun], screen: Screen) -> String {
    drawn(&[runs::section(runs)], screen)
}

fn drawn(sections: &[Section], screen: Screen) -> String {
    let mut out = Printout::new(screen);
    draw(&mut out, sections);
    out.finish()
}
