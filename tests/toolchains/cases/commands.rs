//! A case's `build:` line, which is for Debian's compilers, in the words of another toolchain.

/// Words, and what takes their place. One that ends in `*` stands for all that start so.
type Table = &'static [(&'static str, &'static str)];

const GCC: Table = &[
    ("clang", "gcc"),
    ("clang++", "g++"),
    ("-fopenmp-version=*", ""),
];

const CLANG: Table = &[("gcc", "clang"), ("g++", "clang++")];

const FLANG: Table = &[
    ("gfortran", "flang-new-19"),
    ("-std=*", ""),
    ("-W*", ""),
    ("-fcheck=*", ""),
    ("-fcoarray=*", ""),
    ("-fcray-pointer", ""),
    ("-fd-lines-as-comments", ""),
    ("-fdec", ""),
];

const INTEL_C: Table = &[
    ("gcc", "icx"),
    ("clang", "icx"),
    ("g++", "icpx"),
    ("clang++", "icpx"),
    ("mpicc", "mpiicx"),
    ("mpicxx", "mpiicpx"),
    ("-fopenmp", "-qopenmp"),
];

const INTEL_FORTRAN: Table = &[
    ("gfortran", "ifx"),
    ("mpif90", "mpiifx"),
    ("-fopenmp", "-qopenmp"),
    ("-fopenacc", ""),
    ("-std=legacy", ""),
    ("-std=*", "-stand"),
    ("-Wall", "-warn all"),
    ("-W*", ""),
    ("-fallow-argument-mismatch", ""),
    ("-fcheck=*", "-check bounds"),
    ("-fcoarray=single", "-coarray=single"),
    ("-fcray-pointer", ""),
    ("-fd-lines-as-comments", ""),
    ("-fdec", ""),
    ("-fdefault-integer-8", "-i8"),
    ("-fno-automatic", "-save"),
];

fn translate(build: &str, table: Table) -> String {
    let words = build.split(' ').map(|word| {
        let row = table.iter().find(|(from, _)| match from.strip_suffix('*') {
            Some(start) => word.starts_with(start),
            None => word == *from,
        });
        row.map_or(word, |row| row.1)
    });
    Vec::from_iter(words).join(" ")
}

pub fn gcc(build: &str) -> String {
    translate(build, GCC)
}

pub fn clang(build: &str) -> String {
    translate(build, CLANG)
}

pub fn flang(build: &str) -> String {
    translate(build, FLANG)
}

pub fn intel(build: &str) -> String {
    let is_fortran = build.starts_with("gfortran") || build.starts_with("mpif");
    translate(build, if is_fortran { INTEL_FORTRAN } else { INTEL_C })
}

/// The case's compiler becomes nvcc's host compiler.
pub fn nvcc(build: &str) -> String {
    let (compiler, flags) = build.split_once(' ').unwrap_or((build, ""));
    let host = if compiler.starts_with("clang") {
        "-ccbin clang++"
    } else {
        ""
    };
    format!("nvcc {host} -Xcompiler '{flags}'")
}
