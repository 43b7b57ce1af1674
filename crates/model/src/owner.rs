//! Tells the code of MPI and OpenMP libraries from the program's.

use crate::{Origin, Region};

/// Whose code a frame or region is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Owner {
    Program,
    /// An MPI library, or one that those are built on.
    Mpi,
    OpenMp,
    /// It works for whoever has called it, as the C library does.
    Caller,
}

/// By the starts of their files' names.
const LIBRARIES: &[(Owner, &str)] = &[
    (
        Owner::OpenMp,
        "libgomp libomp. libomp- libomptarget libiomp libnvomp libacchost libaccdevice",
    ),
    (Owner::Mpi, "libmpi. libmpi_ libmpich libmpifort"),
    (Owner::Mpi, "libopen-pal libopen-rte libmca_ mca_"),
    (Owner::Mpi, "libpmix pmix_mca_ libfabric libpsm"),
    (Owner::Mpi, "libucm. libucp. libucs. libuct"),
    (Owner::Caller, "libc.so libc-2 libpthread libdl ld-"),
    (Owner::Caller, "libstdc++ libevent libhwloc librsinst-"),
];

impl Owner {
    pub fn of_library(path: &str) -> Self {
        let file = crate::files::file_name(path);
        let mut rows = LIBRARIES.iter();
        let row = rows.find(|(_, starts)| starts.split(' ').any(|start| file.starts_with(start)));
        row.map_or(Self::Program, |&(owner, _)| owner)
    }

    pub fn of_region(region: &Region) -> Self {
        match region.traits().origin {
            Origin::Mpi => Self::Mpi,
            Origin::Libc => Self::Caller,
            _ => Self::Program,
        }
    }
}
