//! The names that a function has in each language binding.

use rsinst_toolchain::link::Symbols;

use super::table::Function;

/// A family of entry points. Each gets its own object, which is linked only if the program uses it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Binding {
    C,
    /// `mpif.h` and `use mpi`, as Fortran compilers name external procedures by default.
    Fortran,
    /// The same under `-fno-underscoring`.
    FortranBare,
    /// The same under `-fsecond-underscore`.
    FortranDoubled,
    FortranUpperCase,
    F08,
}

impl Binding {
    /// Later ones refer to earlier ones.
    pub const ALL: [Self; 6] = [
        Self::C,
        Self::Fortran,
        Self::FortranBare,
        Self::FortranDoubled,
        Self::FortranUpperCase,
        Self::F08,
    ];

    /// Whether it is wrapped even if no object on the link line is seen to use it. The others are
    /// rare, and a name such as `mpi_init` may be an unrelated C function.
    pub fn is_usual(self) -> bool {
        matches!(self, Self::C | Self::Fortran | Self::F08)
    }

    /// A symbol that only this binding's object defines.
    pub fn anchor(self) -> String {
        format!("rsinst_mpi_wrappers_{self:?}").to_lowercase()
    }

    /// The symbols by which libraries offer `function`.
    pub fn symbols(self, function: &Function) -> Vec<String> {
        let stem = function.name.to_lowercase();
        // `use mpi` has a second specific procedure where an address may be a TYPE(C_PTR).
        let external = |suffix| vec![format!("{stem}{suffix}"), format!("{stem}_cptr{suffix}")];
        match self {
            Self::C => vec![function.name.clone()],
            Self::Fortran => external("_"),
            Self::FortranBare => external(""),
            Self::FortranDoubled => external("__"),
            Self::FortranUpperCase => external("").iter().map(|s| s.to_uppercase()).collect(),
            Self::F08 => {
                let mut symbols = vec![format!("{stem}_f08_"), format!("{stem}_f08ts_")];
                // MPICH 4 marks large counts in its own way.
                if let Some(stem) = stem.strip_suffix("_c") {
                    symbols.extend([format!("{stem}_f08_large_"), format!("{stem}_f08ts_large_")]);
                }
                symbols
            }
        }
    }
}

/// The name under which `symbols` has the profiling entry point for `symbol`.
pub fn profiling_name(symbol: &str, symbols: &Symbols) -> Option<String> {
    let candidates = [
        format!("P{symbol}"),
        format!("p{symbol}"),
        // MPICH's mpi_f08.
        format!("pmpir{}", symbol.strip_prefix("mpi").unwrap_or(symbol)),
    ];
    candidates.into_iter().find(|name| symbols.defines(name))
}
