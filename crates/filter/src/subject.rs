//! A region as rules see it, with the names that other tools give it.

use rsinst_model::{Filtering, Record, Region};

use crate::signature::Signature;

/// What a filter needs to know of a region.
#[derive(Clone, Copy, Debug, Default)]
pub struct Subject<'a> {
    pub filtering: Filtering,
    pub name: &'a str,
    pub short_name: &'a str,
    /// The linker's name, which only regions that Score-P measured have.
    pub mangled_name: &'a str,
    pub file: &'a str,
}

impl<'a> From<&'a Record> for Subject<'a> {
    fn from(record: &'a Record) -> Self {
        Self {
            filtering: record.kind.traits(record.role).filtering,
            name: &record.name,
            short_name: &record.short_name,
            mangled_name: "",
            file: &record.file,
        }
    }
}

impl<'a> From<&'a Region> for Subject<'a> {
    fn from(region: &'a Region) -> Self {
        Self {
            filtering: region.traits().filtering,
            name: &region.name,
            short_name: &region.short_name,
            mangled_name: &region.mangled_name,
            file: &region.file,
        }
    }
}

impl<'a> Subject<'a> {
    /// A region as Score-P's own filtering sees it, which reaches kernels but no MPI call.
    pub fn in_scorep(region: &'a Region) -> Self {
        let filtering = match region.traits().filtering {
            Filtering::Scorep => Filtering::Function,
            Filtering::Mpi => Filtering::Never,
            other => other,
        };
        Self {
            filtering,
            ..region.into()
        }
    }

    pub(crate) fn is_function(&self) -> bool {
        self.filtering == Filtering::Function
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
