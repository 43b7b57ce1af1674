//! The launchers of `spec/launchers.txt`, and whether one of them has started this process.

use std::ffi::OsStr;
use std::path::Path;
use std::sync::LazyLock;
use std::{env, fs};

/// Slurm's steps from here on are batch scripts and the shells of `salloc`.
const FIRST_RESERVED_STEP: u64 = 0xffff_fff0;

/// The table's text for each launcher.
static LAUNCHERS: LazyLock<Vec<Launcher>> = LazyLock::new(|| {
    let table = include_str!("../../../spec/launchers.txt");
    table.split("\n[").skip(1).map(Launcher).collect()
});

#[derive(Clone, Copy, Debug)]
struct Launcher(&'static str);

impl Launcher {
    fn get(self, key: &str) -> impl Iterator<Item = &'static str> + use<> {
        let mut lines = self.0.lines().filter_map(|line| line.split_once(' '));
        let found = lines.find(|(first, _)| *first == key);
        found.map_or("", |(_, words)| words).split_whitespace()
    }

    fn has(self, key: &str, word: &str) -> bool {
        self.get(key).any(|known| known == word)
    }

    fn is_open_mpi(self) -> Option<bool> {
        self.get("mpi").next().map(|family| family == "openmpi")
    }

    /// The runtime's `core/lineage.c` decides in the same way.
    fn rank(self) -> Option<Rank> {
        let number = self.get("rank").find_map(number_in)?;
        let is_step = number_in("SLURM_STEP_ID").is_some_and(|step| step < FIRST_RESERVED_STEP);
        let is_refuted = self.get("needs").any(|name| env::var_os(name).is_none())
            || self.has("traits", "step") && !is_step
            || self.has("traits", "shell") && number == 0 && is_typed_under_srun();
        (!is_refuted).then(|| Rank {
            number,
            size: self.get("size").find_map(number_in),
            launch: self.get("launch").flat_map(env::var).collect(),
            is_open_mpi: self.is_open_mpi(),
        })
    }
}

fn number_in(variable: &str) -> Option<u64> {
    env::var(variable).ok()?.parse().ok()
}

/// An interactive shell has a terminal, and gives each command a process group apart from its own.
fn is_typed_under_srun() -> bool {
    // SAFETY: these calls have no preconditions.
    let is_job = unsafe { libc::getpgrp() != libc::getsid(0) };
    env::var_os("SLURM_PTY_PORT").is_some() && is_job && fs::File::open("/dev/tty").is_ok()
}

#[derive(Clone, Debug)]
pub struct Rank {
    pub number: u64,
    pub size: Option<u64>,
    /// What the variables say that tell launches apart.
    pub launch: Vec<String>,
    /// Whether the launcher is of Open MPI's family, where it tells.
    pub is_open_mpi: Option<bool>,
}

/// This process's place in a parallel launch.
pub fn own_rank() -> Option<Rank> {
    LAUNCHERS.iter().find_map(|launcher| launcher.rank())
}

/// Whether a launcher may give each rank of a node its own value of this variable.
pub fn differs_by_rank(variable: &OsStr) -> bool {
    static STARTS: LazyLock<Vec<&str>> =
        LazyLock::new(|| Vec::from_iter(LAUNCHERS.iter().flat_map(|row| row.get("differs"))));
    let name = variable.as_encoded_bytes();
    STARTS
        .iter()
        .any(|start| name.starts_with(start.as_bytes()))
}

fn name_of(program: &Path) -> &str {
    program
        .file_name()
        .and_then(OsStr::to_str)
        .unwrap_or_default()
}

/// Distributions and sites add endings, as in `mpirun.mpich` and `mpiexec_mpt`.
pub fn is_launcher(program: &OsStr) -> bool {
    let is_known = |name| LAUNCHERS.iter().any(|row| row.has("commands", name));
    let name = name_of(program.as_ref());
    let endings = ["mpi", "hydra", "gforker", "mpt", "mvapich"];
    let has_ending =
        |(stem, ending): (_, &str)| is_known(stem) && endings.iter().any(|e| ending.contains(e));
    is_known(name) || name.split_once(['.', '_', '-']).is_some_and(has_ending)
}

/// Whether a launcher or its daemon is Open MPI's, where the name of its real file tells.
pub fn is_of_open_mpi(program: &Path) -> Option<bool> {
    let file = program.canonicalize().ok()?;
    let name = name_of(&file);
    let is_its = |row: &&Launcher| row.has("commands", name) || row.has("daemons", name);
    LAUNCHERS.iter().find(is_its)?.is_open_mpi()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn launchers_are_known_by_their_names() {
        for name in
            "mpirun /opt/mpiexec.hydra mpirun.openmpi mpiexec_mpt mpirun_rsh srun".split(' ')
        {
            assert!(is_launcher(name.as_ref()), "{name}");
        }
        for name in ["run", "mpirun.sh", "srun_test", "mpirun/app"] {
            assert!(!is_launcher(name.as_ref()), "{name}");
        }
    }

    #[test]
    fn the_variables_of_a_rank_are_known_to_differ() {
        for row in LAUNCHERS.iter() {
            for name in row.get("rank").chain(row.get("local")) {
                assert!(differs_by_rank(name.as_ref()), "{name}");
            }
        }
        for name in ["MPICC", "PATH", "I_MPI_ROOT", "CUDA_HOME", "RSINST_OUT"] {
            assert!(!differs_by_rank(name.as_ref()), "{name}");
        }
    }

    #[test]
    fn the_runtime_has_the_table_of_launchers() {
        let quoted =
            |row: Launcher, key| Vec::from_iter(row.get(key).map(|word| format!("\"{word}\\0\"")));
        let mut text = String::from("/* Made from spec/launchers.txt. */\n");
        for &row in LAUNCHERS.iter() {
            let mut fields =
                Vec::from_iter(row.get("traits").map(|name| format!(".by_{name} = true")));
            for key in [
                "rank", "needs", "size", "local", "launch", "commands", "daemons",
            ] {
                let words = quoted(row, key).join(" ");
                fields.extend((!words.is_empty()).then(|| format!(".{key} = {words}")));
            }
            text += &format!("{{{}}},\n", fields.join(", "));
        }
        let path = concat!(
            env!("CARGO_MANIFEST_DIR"),
            "/../../runtime-c/src/core/launchers.def"
        );
        if env::var_os("UPDATE_TABLES").is_some() {
            fs::write(path, &text).unwrap();
        }
        assert_eq!(
            fs::read_to_string(path).unwrap(),
            text,
            "see spec/launchers.txt"
        );
    }
}
