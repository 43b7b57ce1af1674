//! The MPI adapter, on each installed MPI.

mod call_sites;
mod counts;
mod expected;
mod linking;
mod spawning;

use std::collections::BTreeSet;
use std::env;
use std::path::Path;

use crate::support::Scratch;

/// One MPI's commands.
struct Mpi {
    /// Stands before each line, to set its environment.
    setup: String,
    suffix: &'static str,
}

impl Mpi {
    const fn debian(suffix: &'static str) -> Self {
        Self {
            setup: String::new(),
            suffix,
        }
    }

    /// Debian's two, and those whose `bin` folders `RSINST_TEST_MPI` lists as `PATH` would.
    fn all() -> Vec<Self> {
        let folders = env::var_os("RSINST_TEST_MPI");
        let in_folder = |folder: &Path| Self {
            setup: format!("PATH='{}':$PATH; ", folder.display()),
            suffix: "",
        };
        let others = folders.iter().flat_map(env::split_paths);
        [OPEN_MPI, MPICH]
            .into_iter()
            .chain(others.map(|folder| in_folder(&folder)))
            .collect()
    }

    /// A shell line in which `$CC`, `$CXX`, `$FC` and `$RUN` are this MPI's commands.
    fn line(&self, line: &str) -> String {
        let Self { setup, suffix } = self;
        format!(
            "{setup}set -e; CC=mpicc{suffix} CXX=mpicxx{suffix} FC=mpif90{suffix} RUN=mpirun{suffix}; {line}"
        )
    }

    /// The symbols that the libraries of a program in `scratch` define.
    fn exports(&self, scratch: &Scratch, program: &str) -> BTreeSet<String> {
        let libraries = format!("$(ldd {program} | awk '$1 ~ /mpi/ {{ print $3 }}')");
        defined_symbols(
            scratch,
            &self.line(&format!("nm -D --defined-only {libraries}")),
        )
    }
}

const OPEN_MPI: Mpi = Mpi::debian(".openmpi");
const MPICH: Mpi = Mpi::debian(".mpich");

/// The names in the output of an `nm` command.
fn defined_symbols(scratch: &Scratch, command: &str) -> BTreeSet<String> {
    let listing = scratch.run(command);
    let names = listing.lines().filter_map(|line| line.split(' ').nth(2));
    names.map(String::from).collect()
}
