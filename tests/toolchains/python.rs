//! `-a python` with a newer Python than Debian's.

#[path = "../e2e/resources/python_frames.rs"]
mod python_frames;
#[path = "../e2e/resources/queries.rs"]
mod queries;

use crate::support::Scratch;

#[test]
fn functions_and_lines_take_the_place_of_the_interpreter_of_3_13() {
    python_frames::check(&Scratch::with(&["python313"]), "python3.13");
}
