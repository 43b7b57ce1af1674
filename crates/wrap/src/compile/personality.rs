//! Keeps probes from making a C++ object need the C++ library.
//!
//! A probe's cleanup makes the compiler name that library's personality routine, even in a text
//! that would link without it. The runtime has a stand-in, which calls the routine where it exists.

use std::ops::Range;

use memchr::memmem;
use object::{Object, ObjectSection, SectionKind};
use rsinst_toolchain::link::BITCODE_MAGIC;

const LIBRARY_ROUTINE: &[u8; 20] = b"__gxx_personality_v0";
const STAND_IN: &[u8; 20] = b"link_with_rsinst_cxx";
const PROBE: &str = "link_with_rsinst_";

/// How the names start of what needs the library anyway: `catch`, `throw`, `new` and `delete`.
const LIBRARY_NAMES: &[&str] = &[
    "__cxa_begin_catch",
    "__cxa_call_",
    "__cxa_throw",
    "_Znwm",
    "_Znam",
    "_ZdlPv",
];

/// The parts of an object that hold the names of its symbols.
fn name_tables(object: &[u8]) -> Vec<Range<usize>> {
    let Ok(file) = object::File::parse(object) else {
        return Vec::from_iter(object.starts_with(BITCODE_MAGIC).then_some(0..object.len()));
    };
    let tables = file
        .sections()
        .filter(|section| section.kind() == SectionKind::Metadata);
    let extents = tables.filter_map(|table| table.file_range());
    extents
        .map(|(start, size)| start as usize..(start + size) as usize)
        .collect()
}

/// Renames the routine, and with it the pointer and the section that are named after it.
pub fn redirect(object: &mut [u8]) {
    let tables = name_tables(object);
    let places = |name: &[u8]| {
        let in_table = |table: &Range<usize>| {
            let found = memmem::find_iter(object.get(table.clone()).unwrap_or_default(), name);
            Vec::from_iter(found.map(|at| table.start + at))
        };
        Vec::from_iter(tables.iter().flat_map(in_table))
    };
    let names = |name: &&str| !places(name.as_bytes()).is_empty();
    if names(&PROBE) && !LIBRARY_NAMES.iter().any(names) {
        for at in places(LIBRARY_ROUTINE) {
            object[at..at + STAND_IN.len()].copy_from_slice(STAND_IN);
        }
    }
}
