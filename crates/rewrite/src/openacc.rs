//! The OpenACC directives that get a probe, whatever the base language. Each gets a region around
//! it, and is itself left as it is.

use rsinst_model::{Kind, Record, Role};

use crate::openmp::Place;

/// What a directive applies to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Extent {
    Nothing,
    Block,
    Loop,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Construct {
    /// Of a combined directive, that of its first part.
    name: &'static str,
    role: Role,
    pub extent: Extent,
}

const CONSTRUCTS: &[(&str, Role, Extent)] = &[
    ("parallel", Role::Target, Extent::Block),
    ("kernels", Role::Target, Extent::Block),
    ("serial", Role::Target, Extent::Block),
    ("data", Role::Region, Extent::Block),
    ("enter data", Role::Wrapper, Extent::Nothing),
    ("exit data", Role::Wrapper, Extent::Nothing),
    ("update", Role::Wrapper, Extent::Nothing),
    ("wait", Role::Wrapper, Extent::Nothing),
    ("init", Role::Wrapper, Extent::Nothing),
    ("shutdown", Role::Wrapper, Extent::Nothing),
];

impl Construct {
    /// Reads what follows the sentinel, in lower case. Blanks do not count, as in fixed form.
    pub fn parse(text: &str) -> Option<Self> {
        let text = String::from_iter(text.split_whitespace());
        CONSTRUCTS.iter().find_map(|&(name, role, extent)| {
            let rest = text.strip_prefix(&name.replace(' ', ""))?;
            let is_combined = role == Role::Target && rest.starts_with("loop");
            let extent = if is_combined { Extent::Loop } else { extent };
            Some(Self { name, role, extent })
        })
    }

    /// Whether its block may run on a device, so that nothing may be inserted there.
    pub fn computes(self) -> bool {
        self.role == Role::Target
    }

    /// Whether a Fortran directive ends it.
    pub fn is_ended_by(self, text: &str) -> bool {
        let ended = text.strip_prefix("end").and_then(Self::parse);
        ended.is_some_and(|ended| ended.name == self.name)
    }

    pub fn record(self, place: &Place) -> Record {
        let name = format!("acc {}", self.name);
        Record {
            kind: Kind::Openacc,
            role: self.role,
            short_name: name.clone(),
            name,
            file: place.file.clone(),
            line: place.line,
            end_line: place.end_line,
            omitted: String::new(),
        }
    }
}

/// Why a construct inside a compute construct has no probe.
pub const ON_DEVICE: &str = "inside a construct that may run on a device";

/// Why a construct has no probe under these options, if it has none.
pub fn omission(options: &crate::Options) -> Option<&'static str> {
    match options.effort {
        _ if !options.probes_openacc => Some("disabled"),
        crate::Effort::FunctionsOnly => Some("did not compile with probes"),
        _ => None,
    }
}
