//! What a linked file says about the libraries inside it.

use std::path::Path;

use memchr::memmem;
use object::{Object, ObjectSection, ObjectSymbol};
use rsinst_model::RECORD_MARKER;
use rsinst_toolchain::link::map_file;

pub struct Executable {
    /// Empty if it is stripped.
    functions: Vec<String>,
    constants: Vec<u8>,
}

impl Executable {
    pub fn read(path: &Path) -> Option<Self> {
        let data = map_file(path).ok()?;
        let file = object::File::parse(&*data).ok()?;
        let defined = file
            .symbols()
            .filter(|s| s.is_global() && s.is_definition());
        Some(Self {
            functions: defined
                .filter_map(|s| s.name().ok().map(String::from))
                .collect(),
            constants: constants(&file).to_vec(),
        })
    }

    /// Whether rsinst has linked it with the wrappers of this adapter.
    pub fn has_regions_of(&self, kind: &str) -> bool {
        memmem::find(
            &self.constants,
            format!("{RECORD_MARKER}{kind}|").as_bytes(),
        )
        .is_some()
    }

    /// Whether it defines any of these functions itself, and has a wrapper for none.
    pub fn hides<'a>(&self, symbols: impl IntoIterator<Item = &'a str>) -> bool {
        let symbols = std::collections::HashSet::<_>::from_iter(symbols);
        let names = || self.functions.iter().map(String::as_str);
        let mut wrapped = names().filter_map(|name| name.strip_prefix("__wrap_"));
        names().any(|name| symbols.contains(name)) && !wrapped.any(|name| symbols.contains(name))
    }
}

fn constants<'data>(file: &impl Object<'data>) -> &'data [u8] {
    let section = file.section_by_name(".rodata");
    section
        .and_then(|section| section.data().ok())
        .unwrap_or_default()
}

/// The first of these texts that a linked file has among its constants.
pub fn text_in(path: &Path, texts: &[&'static str]) -> Option<&'static str> {
    let data = map_file(path).ok()?;
    let constants = constants(&object::File::parse(&*data).ok()?);
    texts
        .iter()
        .copied()
        .find(|text| memmem::find(constants, text.as_bytes()).is_some())
}
