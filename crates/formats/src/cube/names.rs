//! Translates between Score-P's description of a region and the model's.

use std::borrow::Cow;

use rsinst_model::files::file_name;
use rsinst_model::{Kind, Region, Role};

use super::anchor::RegionEntry;

/// The kind of a region without a paradigm, by the start of its name.
const KINDS_BY_NAME: &[(&str, Kind)] = &[
    ("MPI_", Kind::Mpi),
    ("!$omp ", Kind::Omp),
    ("omp_", Kind::Omp),
    ("pthread_", Kind::Pthread),
    ("shmem_", Kind::Shmem),
];

/// The role of an MPI function in a file without roles, by the start of its name in lower case and
/// without the `i` of a nonblocking call. The first match wins.
#[rustfmt::skip]
const MPI_ROLES: &[(Role, &[&str])] = &[
    (Role::Function, &["reduce_local", "get_"]),
    (Role::Point2point, &["send", "bsend", "rsend", "ssend", "recv", "mrecv", "probe", "mprobe"]),
    (Role::Barrier, &["barrier"]),
    (Role::All2all, &["all", "reduce_scatter", "neighbor_"]),
    (Role::One2all, &["bcast", "scatter"]),
    (Role::All2one, &["reduce", "gather"]),
    (Role::OtherCollective, &["scan", "exscan"]),
    (Role::Rma, &["put", "get", "rput", "rget"]),
    (Role::Atomic, &["accumulate", "raccumulate", "fetch_and_op", "compare_and_swap"]),
];

/// What Score-P puts in the place of a file for regions that have no source.
const NOT_FILES: &[&str] = &[
    "MPI", "OMP", "PTHREAD", "THREADS", "SHMEM", "MEMORY", "OPENCL",
];

/// The paradigm of functions that were found by sampling.
const SAMPLED: &str = "sampling";

/// Whether Score-P made the name up, rather than take it from the program.
pub fn is_reserved(name: &str) -> bool {
    ["THREADS", "TASKS", "TRACE BUFFER FLUSH", "MEASUREMENT OFF"].contains(&name)
}

pub(crate) fn region(entry: &RegionEntry) -> Region {
    let kind = kind(entry);
    let file = if NOT_FILES.contains(&entry.module.as_str()) {
        ""
    } else {
        &entry.module
    };
    let role = match entry.role.as_str() {
        _ if entry.paradigm == SAMPLED => Role::Sampling,
        "" | "unknown" => guessed_role(kind, &entry.name),
        role => role.replace("file_io", "file io").as_str().into(),
    };
    let short_name = match (kind, construct(&entry.name)) {
        (Kind::Omp, Some(construct)) => format!("omp {}", construct.replace(" sblock", " body")),
        (Kind::Function | Kind::Library, _) if is_fortran(entry) => bare_fortran_name(&entry.name),
        (Kind::Function | Kind::Library, _) => bare_name(&entry.name).into(),
        _ => entry.name.clone(),
    };
    Region {
        name: entry.name.clone(),
        short_name,
        mangled_name: entry.mangled_name.clone(),
        kind,
        role,
        file: file.into(),
        line: entry.line,
        end_line: entry.end_line,
        ..Region::default()
    }
}

fn kind(entry: &RegionEntry) -> Kind {
    match entry.paradigm.as_str() {
        "" | "unknown" => {
            let by_name = KINDS_BY_NAME
                .iter()
                .find(|row| entry.name.starts_with(row.0));
            match (by_name, entry.description.as_str()) {
                (Some(row), _) => row.1,
                (None, kind @ ("user" | "measurement")) => kind.into(),
                (None, _) => Kind::Function,
            }
        }
        SAMPLED => Kind::Function,
        paradigm => Kind::of_paradigm(paradigm),
    }
}

/// `critical` in `!$omp critical @a.c:12`.
fn construct(name: &str) -> Option<&str> {
    let rest = name.strip_prefix("!$omp ")?;
    Some(
        rest.split_once(" @")
            .map_or(rest, |(construct, _)| construct),
    )
}

fn guessed_role(kind: Kind, name: &str) -> Role {
    match (kind, construct(name)) {
        (Kind::Omp, Some("for" | "do")) => Role::Loop,
        (Kind::Omp, Some("ibarrier")) => Role::ImplicitBarrier,
        (Kind::Omp, Some("create task")) => Role::TaskCreate,
        (Kind::Omp, Some(construct)) => construct.into(),
        (Kind::Omp | Kind::Pthread, None) => Role::Wrapper,
        (Kind::Mpi, _) => {
            let name = name.to_ascii_lowercase();
            let name = name.trim_start_matches("mpi_").trim_start_matches('i');
            let starts = |start: &&str| name.starts_with(start) && !name.starts_with("alloc");
            let found = MPI_ROLES.iter().find(|row| row.1.iter().any(starts));
            found.map_or(Role::Function, |row| row.0)
        }
        (Kind::Measurement, _) => Role::Artificial,
        _ => Role::Function,
    }
}

fn is_fortran(entry: &RegionEntry) -> bool {
    let extension = entry.module.rsplit_once('.').map_or("", |parts| parts.1);
    let known = ["f", "for", "ftn", "fpp", "f77", "f90", "f95", "f03", "f08"];
    entry.name == "MAIN__"
        || known
            .iter()
            .any(|known| extension.eq_ignore_ascii_case(known))
}

/// Removes the module and the underscore that Fortran compilers add.
fn bare_fortran_name(name: &str) -> String {
    if name == "MAIN__" {
        return "main".into();
    }
    let separators = ["_MOD_", "_mp_", "::", "."].into_iter();
    let name = separators.fold(name, |name, mark| name.rsplit(mark).next().unwrap_or(name));
    name.strip_suffix('_').unwrap_or(name).to_ascii_lowercase()
}

/// `text` without the bracketed group that ends it, if one does.
fn without_group(text: &str, open: char, close: char) -> &str {
    let mut depth = 0_isize;
    let start = text.rfind(|c| {
        depth += isize::from(c == close) - isize::from(c == open);
        depth == 0
    });
    match start {
        Some(start) if text.ends_with(close) => &text[..start],
        _ => text,
    }
}

/// A C++ signature without result, scope, arguments and template arguments.
fn bare_name(signature: &str) -> &str {
    let plain = signature.split(" [with ").next().unwrap_or(signature);
    let plain = plain.split(" [clone ").next().unwrap_or(plain);
    let head = match plain.rfind(')') {
        Some(close) if !plain[close..].contains("::") => without_group(&plain[..=close], '(', ')'),
        _ => plain,
    };
    let is_word = |c: char| c.is_alphanumeric() || c == '_';
    let operator = head.rfind("operator").filter(|&at| {
        let rest = &head[at + "operator".len()..];
        let is_scope = rest.contains(")::");
        !head[..at].ends_with(is_word) && !rest.starts_with(is_word) && !is_scope
    });
    let name = match operator {
        Some(start) => &head[start..],
        None => {
            let head = without_group(without_group(head, '<', '>'), '[', ']');
            head.rsplit([':', ' ', '*', '&']).next().unwrap_or(head)
        }
    };
    if name.is_empty() { signature } else { name }
}

/// The name by which Score-P's tools know a region, which tells OpenMP constructs apart by place.
pub fn scorep_name(region: &Region) -> Cow<'_, str> {
    let construct = region
        .name
        .strip_prefix("omp ")
        .filter(|_| region.kind == Kind::Omp);
    let Some(construct) = construct else {
        return region.name.as_str().into();
    };
    let file = file_name(&region.file);
    let line = match region.role {
        Role::ImplicitBarrier => region.end_line.max(region.line),
        _ => region.line,
    };
    format!(
        "!$omp {} @{file}:{line}",
        construct.replace(" body", " sblock")
    )
    .into()
}

/// Paradigm, role and module.
pub(crate) fn scorep_description(region: &Region) -> (&str, &str, &str) {
    let module = match (region.file.as_str(), region.kind) {
        ("", Kind::Mpi) => "MPI",
        ("", Kind::Omp) => "OMP",
        (file, _) => file,
    };
    let paradigm = region.traits().paradigm.unwrap_or(region.kind.name());
    match region.role {
        Role::Sampling => (SAMPLED, Role::Function.name(), module),
        role => (paradigm, role.name(), module),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn signatures_lose_all_but_the_name() {
        for (signature, expected) in [
            ("main", "main"),
            ("virtual int Solver::solve()", "solve"),
            ("double* a::b<int>::get(int (*)(char)) const", "get"),
            ("void E::run(Dst&) [with Dst = E::M<double, (-1)>]", "run"),
            ("void sort<std::pair<int, int> >(int*)", "sort"),
            ("void pack<T>::operator()(T*) const", "operator()"),
            ("bool operator<(A, A)", "operator<"),
            ("int apply_operator(int)", "apply_operator"),
            ("Grid::~Grid()", "~Grid"),
            ("(anonymous namespace)::step", "step"),
            ("label[abi:cxx11](int)", "label"),
            ("()", "()"),
        ] {
            assert_eq!(bare_name(signature), expected);
        }
    }

    #[test]
    fn regions_without_a_paradigm_are_known_by_name() {
        for (name, module, expected) in [
            ("MPI_Isend", "MPI", ["mpi", "point2point", "MPI_Isend"]),
            ("MPI_Allreduce", "MPI", ["mpi", "all2all", "MPI_Allreduce"]),
            ("MPI_Alloc_mem", "MPI", ["mpi", "function", "MPI_Alloc_mem"]),
            ("MPI_Get_count", "MPI", ["mpi", "function", "MPI_Get_count"]),
            ("!$omp do @a.f:3", "a.f", ["omp", "loop", "omp do"]),
            (
                "!$omp single sblock @a.c:3",
                "a.c",
                ["omp", "single sblock", "omp single body"],
            ),
            (
                "__grid_MOD_refine",
                "g.F90",
                ["function", "function", "refine"],
            ),
            ("x_solve_", "x.f", ["function", "function", "x_solve"]),
            ("flush_", "x.c", ["function", "function", "flush_"]),
        ] {
            let region = region(&RegionEntry {
                name: name.into(),
                module: module.into(),
                ..RegionEntry::default()
            });
            let found = [region.kind.name(), region.role.name(), &region.short_name];
            assert_eq!(found, expected);
        }
    }
}
