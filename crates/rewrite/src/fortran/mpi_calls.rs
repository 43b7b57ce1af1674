//! Keeps the lines of MPI calls in the line tables.
//!
//! gfortran gives no line to a call whose arguments are all variables and whose interface has an
//! `intent(out)` scalar, such as `MPI_Wait` from the module `mpi`. It then counts for the procedure's
//! heading. Inside a construct it gets that construct's line, and the machine code stays the same.

use super::classify::{Action, Kind};
use super::rewriter::Rewriter;
use super::splice::Inserted;

impl Rewriter<'_> {
    pub fn keep_lines_of_mpi_calls(&mut self) {
        let analysis = self.analysis;
        let text = |index: usize| analysis.unit.statements[index].text.as_str();
        for &index in &analysis.outline.scopes[self.scope].body {
            // A logical IF is such a construct already.
            let is_call = matches!(
                analysis.outline.kinds[index],
                Kind::Action {
                    action: Action::Call,
                    at: 0
                }
            );
            let is_dispatched = || index > 0 && text(index - 1).starts_with("dispatch");
            if is_call && text(index).starts_with("callmpi_") && !is_dispatched() {
                let code = |line: &str| Inserted::Code(line.into());
                let opening = vec![code("select case (0)"), code("case default")];
                self.splicer
                    .around(index, opening, vec![code("end select")]);
            }
        }
    }
}
