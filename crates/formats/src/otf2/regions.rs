//! Translates between OTF2's description of a region and the model's, by way of CUBE4's.

use rsinst_model::Region;

use super::codes::{self, PARADIGMS, ROLES};
use crate::cube::{RegionEntry, names};

/// A region's definition, with its texts.
pub struct Fields<'a> {
    pub name: &'a str,
    pub canonical_name: &'a str,
    pub file: &'a str,
    pub role: u8,
    pub paradigm: u8,
    pub flags: u32,
    pub lines: [u32; 2],
}

pub fn from_fields(fields: &Fields) -> Region {
    let word = |table: &[&'static str], code: u8| {
        table.get(usize::from(code)).copied().unwrap_or("unknown")
    };
    // These have no paradigm in OTF2, but Score-P gives them a file of their own.
    let paradigm = match (word(&PARADIGMS, fields.paradigm), fields.file) {
        ("unknown", "MEMORY") => "memory",
        ("unknown", "POSIX I/O" | "ISO C I/O") => "io",
        (paradigm, _) => paradigm,
    };
    let role = match (paradigm, word(&ROLES, fields.role)) {
        _ if fields.flags & codes::PHASE_REGION != 0 => "phase",
        _ if fields.flags & codes::DYNAMIC_REGION != 0 => "dynamic",
        ("user", "code") => "user",
        // Hand-made traces leave the role of every region at its default.
        ("mpi", "function") => "unknown",
        (_, role) => role,
    };
    let [line, end_line] = fields
        .lines
        .map(|line| if line == codes::UNDEFINED { 0 } else { line });
    let has_own_name = fields.canonical_name != fields.name;
    names::region(&RegionEntry {
        name: fields.name.into(),
        mangled_name: if has_own_name {
            fields.canonical_name
        } else {
            ""
        }
        .into(),
        paradigm: paradigm.into(),
        role: role.into(),
        module: if paradigm == "io" { "" } else { fields.file }.into(),
        line,
        end_line,
        ..RegionEntry::default()
    })
}

/// `name` is the region's name for Score-P's tools.
pub fn to_fields<'a>(region: &'a Region, name: &'a str) -> Fields<'a> {
    const NO_PARADIGM: u8 = 22;
    let number = |table: &[&str], word| {
        table
            .iter()
            .position(|&known| known == word)
            .map(|at| at as u8)
    };
    let (paradigm, role, file) = names::scorep_description(region);
    let fallback = if matches!(paradigm, "user" | "openmp") {
        "code"
    } else {
        "function"
    };
    Fields {
        name,
        canonical_name: if region.mangled_name.is_empty() {
            name
        } else {
            &region.mangled_name
        },
        file,
        role: number(&ROLES, role)
            .or(number(&ROLES, fallback))
            .unwrap_or(0),
        paradigm: number(&PARADIGMS, paradigm).unwrap_or(NO_PARADIGM),
        flags: match role {
            "phase" => codes::PHASE_REGION,
            "dynamic" => codes::DYNAMIC_REGION,
            _ => 0,
        },
        lines: [region.line, region.end_line],
    }
}
