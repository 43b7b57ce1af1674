//! What a compiler driver's name tells.

use std::ffi::OsStr;
use std::path::Path;

/// The language that a driver is meant for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SourceLanguage {
    C,
    Cxx,
    Fortran,
}

const NAMES: &[(SourceLanguage, &str)] = &[
    (
        SourceLanguage::C,
        "cc gcc clang icc icx nvc pgcc craycc amdclang armclang \
         mpicc mpigcc mpiicc mpiicx oshcc h5cc h5pcc",
    ),
    (
        SourceLanguage::Cxx,
        "c++ g++ clang++ icpc icpx nvc++ pgc++ CC crayCC craycxx amdclang++ armclang++ \
         mpicxx mpic++ mpiCC mpigxx mpiicpc mpiicpx oshcxx oshc++ h5c++",
    ),
    (
        SourceLanguage::Fortran,
        "f77 f95 gfortran flang ifort ifx nvfortran pgfortran pgf77 pgf90 pgf95 ftn crayftn \
         amdflang armflang mpif77 mpif90 mpifort mpifc mpiifort mpiifx oshfort h5fc h5pfc",
    ),
];

/// A known driver, whatever prefix and version its file name has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DriverName {
    /// `g++` for `/usr/bin/aarch64-linux-gnu-g++-12`.
    pub bare: &'static str,
    pub language: SourceLanguage,
}

impl DriverName {
    pub fn of(program: &OsStr) -> Option<Self> {
        let name = Path::new(program).file_name()?.to_str()?;
        name.rsplit(['-', '.', '_'])
            .find(|part| !is_decoration(part))
            .and_then(Self::exactly)
    }

    fn exactly(word: &str) -> Option<Self> {
        NAMES.iter().find_map(|&(language, names)| {
            let bare = names.split(' ').find(|name| *name == word)?;
            Some(Self { bare, language })
        })
    }
}

/// Whether this may follow the name proper, as in `flang-new-19` and `mpicc.openmpi`.
fn is_decoration(part: &str) -> bool {
    part.bytes().all(|byte| byte.is_ascii_digit())
        || ["new", "mp", "openmpi", "mpich", "real"].contains(&part)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn prefixes_and_versions_are_seen_through() {
        for (program, bare) in [
            ("/usr/bin/aarch64-linux-gnu-g++-12", Some("g++")),
            ("flang-new-19", Some("flang")),
            ("mpif90.mpich", Some("mpif90")),
            ("x86_64-conda-linux-gnu-cc", Some("cc")),
            ("gcc-4.8", Some("gcc")),
            ("gcc-ar-12", None),
            ("clang-format", None),
        ] {
            assert_eq!(DriverName::of(program.as_ref()).map(|name| name.bare), bare);
        }
    }
}
