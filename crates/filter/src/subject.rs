//! A region as rules see it, with the names that other tools give it.

use rsinst_model::{Record, Region};

use crate::signature::Signature;

/// What a filter needs to know of a region.
#[derive(Clone, Copy, Debug, Default)]
pub struct Subject<'a> {
    pub kind: &'a str,
    pub role: &'a str,
    pub name: &'a str,
    pub short_name: &'a str,
    /// The linker's name, which only regions that Score-P measured have.
    pub mangled_name: &'a str,
    pub file: &'a str,
}

impl<'a> From<&'a Record> for Subject<'a> {
    fn from(record: &'a Record) -> Self {
        let Record {
            kind,
            role,
            name,
            short_name,
            file,
            ..
        } = record;
        Self {
            kind,
            role,
            name,
            short_name,
            mangled_name: "",
            file,
        }
    }
}

impl<'a> From<&'a Region> for Subject<'a> {
    fn from(region: &'a Region) -> Self {
        Self {
            kind: &region.kind,
            role: &region.role,
            name: &region.name,
            short_name: &region.short_name,
            mangled_name: &region.mangled_name,
            file: &region.file,
        }
    }
}

impl Subject<'_> {
    /// Whether any rule could leave it out. A parameter goes with its region, and a pause
    /// must stay visible.
    pub fn can_be_filtered(&self) -> bool {
        (self.is_function() || matches!(self.kind, "user" | "mpi"))
            && !matches!(self.role, "parameter" | "pause")
    }

    /// As in Score-P, a wrapped library's functions and Kokkos kernels are matched like functions.
    pub(crate) fn is_function(&self) -> bool {
        matches!(self.kind, "function" | "library" | "kokkos")
    }

    fn is_fortran(&self) -> bool {
        let extension = self.file.rsplit_once('.').map_or("", |(_, end)| end);
        self.is_function() && extension.starts_with(['f', 'F'])
    }
}

/// A region with all that it may be called.
pub struct Spellings<'a> {
    pub subject: Subject<'a>,
    pub signature: Signature,
    /// A Fortran procedure's names in Score-P and under gfortran, ifort and flang; otherwise empty.
    pub fortran: Vec<String>,
}

impl<'a> Spellings<'a> {
    pub fn of(subject: Subject<'a>) -> Self {
        let Subject {
            name,
            short_name: short,
            ..
        } = subject;
        let mut fortran = Vec::new();
        if subject.is_fortran() {
            fortran.extend([name.into(), short.into(), format!("{short}_")]);
            if let Some((module, _)) = name.split_once("::") {
                fortran.extend([
                    format!("{module}.{short}"),
                    format!("{module}.{short}_"),
                    format!("__{module}_MOD_{short}"),
                    format!("{module}_mp_{short}_"),
                    format!("_QM{module}P{short}"),
                ]);
            }
        }
        Self {
            subject,
            signature: Signature::of(name),
            fortran,
        }
    }
}
