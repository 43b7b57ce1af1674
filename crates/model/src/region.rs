//! A piece of a program that is measured: a function, an OpenMP construct, an MPI call, …

use crate::{Kind, Record, Role, StandardMetric, Traits};

/// How far a region's figures can be trusted, from best to worst.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fidelity {
    /// Every visit was timed.
    #[default]
    Timed,
    /// Visits are exact and the time is an estimate.
    Sampled,
    /// Recording ended early: both are lower bounds, and the rest of the time is the caller's.
    Stopped,
}

impl Fidelity {
    /// The word that reports use.
    pub fn name(self) -> &'static str {
        match self {
            Self::Timed => "timed",
            Self::Sampled => "sampled",
            Self::Stopped => "stopped",
        }
    }
}

/// A region. Kinds, roles and short names are those of `spec/kinds.txt`, whatever the input format.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Region {
    /// The name as the source spells it.
    pub name: String,
    /// The bare name: `relax`, `MPI_Send`, `omp for`.
    pub short_name: String,
    /// The linker's name, or empty.
    pub mangled_name: String,
    pub kind: Kind,
    pub role: Role,
    /// The source file, or empty.
    pub file: String,
    /// The first line, or 0.
    pub line: u32,
    /// The last line, or 0.
    pub end_line: u32,
    /// The worst fidelity on any thread.
    pub fidelity: Fidelity,
    /// What Score-P tells visits apart by. Each set of values is a region of its own.
    pub parameters: Vec<Parameter>,
}

/// A value that the program named on entering a region.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Parameter {
    pub key: String,
    pub value: String,
    pub numeric: bool,
}

impl Region {
    /// Whether this is an OpenMP parallel region.
    pub fn is_parallel(&self) -> bool {
        self.kind == Kind::Omp && self.role == Role::Parallel
    }

    /// Whether it stands for a directive, or for a device's work on one. Only lines tell such
    /// regions apart.
    pub fn is_of_directive(&self) -> bool {
        matches!(self.kind, Kind::Omp | Kind::Offload | Kind::Openacc)
    }

    /// Whether it is a call of MPI that completes non-blocking operations, collective ones included.
    pub fn completes_requests(&self) -> bool {
        let mut names = ["MPI_Wait", "MPI_Test"].into_iter();
        self.kind == Kind::Mpi && names.any(|name| self.short_name.starts_with(name))
    }

    /// Whether it is a kernel or a copy, which a device does for the region above it.
    pub fn is_device_work(&self) -> bool {
        matches!(self.role, Role::Kernel | Role::DataTransfer)
    }

    /// What follows from its kind and role.
    #[inline]
    pub fn traits(&self) -> &'static Traits {
        self.kind.traits(self.role)
    }

    /// The innermost time metric to which its exclusive time belongs. This compares names with
    /// patterns, so ask once for each region.
    pub fn time_metric(&self) -> StandardMetric {
        let names = [&*self.short_name, &self.name];
        StandardMetric::claiming(self.kind, names).unwrap_or(self.traits().time)
    }
}

impl From<Record> for Region {
    fn from(record: Record) -> Self {
        Self {
            name: record.name,
            short_name: record.short_name,
            kind: record.kind,
            role: record.role,
            file: record.file,
            line: record.line,
            end_line: record.end_line,
            ..Self::default()
        }
    }
}
