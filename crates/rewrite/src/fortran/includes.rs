//! Puts included files in the place of their INCLUDE lines.

use super::lines;
use super::unit::{Finder, Unit};
use crate::{Edits, FortranForm, Refusal, Source};

/// The text with every included file that `find` knows, or `None` if there is no such file.
pub fn with_included_files(
    source: Source,
    form: FortranForm,
    openmp: bool,
    find: Finder,
) -> Result<Option<Vec<u8>>, Refusal> {
    let unit = Unit::read(source, form, openmp, find)?;
    let edits = vec![Edits::default(); unit.files.len()];
    Ok((unit.files.len() > 1)
        .then(|| assembled(&unit, edits, true))
        .flatten())
}

/// The source with each file's edits. An included file is taken in if it has any, or if `all` are.
pub fn assembled(unit: &Unit, mut edits: Vec<Edits>, all: bool) -> Option<Vec<u8>> {
    for file in unit.files.iter().skip(1).rev() {
        let (own, (parent, lines)) = (edits.pop()?, file.parent.clone()?);
        if all || !own.is_empty() {
            let resume = unit.files[parent].place(lines.end);
            let text = [
                file.place(0).marker(),
                own.apply(&file.text)?,
                vec![b'\n'],
                lines::return_to(resume.form, file.place(file.text.len()).form).into(),
                resume.marker(),
            ];
            edits[parent].replace(lines, text.concat());
        }
    }
    let source = &unit.files[0];
    Some([source.place(0).marker(), edits.pop()?.apply(&source.text)?].concat())
}
