//! A program's own definitions of MPI functions, which pass each call on to the library.
//!
//! The MPI adapter measures their call of the profiling function under the MPI name, so a probe
//! would count that name twice.

pub const MEASURED_AS_MPI: &str = "measured as an MPI call";

/// The names by which a definition called `name` would reach the library; none unless it is MPI's.
pub fn profiling_names(name: &str) -> Vec<String> {
    let prefix = match name.get(..4) {
        Some("MPI_") => 'P',
        Some("mpi_") => 'p',
        _ => return Vec::new(),
    };
    // A specific procedure of mpi_f08 may call the generic one.
    let generic = ["_f08", "_f08ts"].map(|suffix| name.strip_suffix(suffix));
    let names = generic.into_iter().flatten().chain([name]);
    names.map(|name| format!("{prefix}{name}")).collect()
}
