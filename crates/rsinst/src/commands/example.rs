//! Builds and runs the built-in examples through this very rsinst, for `doctor` and `demo`.

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, bail};
use rsinst_model::Profile;
use rsinst_toolchain::find_program;

use super::choice::Choice;

/// The heat solver in one language, and the compilers to look for.
pub struct Example {
    pub language: &'static str,
    file: &'static str,
    text: &'static str,
    compilers: &'static [&'static str],
    mpi_compilers: &'static [&'static str],
    /// Debian's package with a compiler.
    pub package: &'static str,
}

pub const EXAMPLES: [Example; 3] = [
    Example {
        language: "C",
        file: "heat.c",
        text: include_str!("../../../../examples/heat.c"),
        compilers: &["gcc", "cc", "clang"],
        mpi_compilers: &["mpicc"],
        package: "gcc",
    },
    Example {
        language: "C++",
        file: "heat.cpp",
        text: include_str!("../../../../examples/heat.cpp"),
        compilers: &["g++", "c++", "clang++"],
        mpi_compilers: &["mpicxx", "mpic++"],
        package: "g++",
    },
    Example {
        language: "Fortran",
        file: "heat.F90",
        text: include_str!("../../../../examples/heat.F90"),
        compilers: &["gfortran", "flang", "flang-new"],
        mpi_compilers: &["mpifort", "mpif90"],
        package: "gfortran",
    },
];

/// Two ranks of two threads must start on any machine, however small, and in a container as root.
const ENVIRONMENT: &[(&str, &str)] = &[
    ("OMP_NUM_THREADS", "2"),
    ("OMP_WAIT_POLICY", "passive"),
    ("OMPI_ALLOW_RUN_AS_ROOT", "1"),
    ("OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", "1"),
    ("OMPI_MCA_hwloc_base_binding_policy", "none"),
    ("OMPI_MCA_mpi_yield_when_idle", "1"),
    ("OMPI_MCA_rmaps_base_oversubscribe", "1"),
    ("PRTE_MCA_hwloc_default_binding_policy", "none"),
    ("PRTE_MCA_rmaps_default_mapping_policy", ":oversubscribe"),
];

/// The user's settings that would send the measurement elsewhere, or thin it out.
const CLEARED: &[&str] = &[
    "RSINST_ENABLE",
    "RSINST_EVENTS",
    "RSINST_FILTER",
    "RSINST_MODE",
    "RSINST_OPTIONS",
    "RSINST_OUT",
    "SCOREP_EXPERIMENT_DIRECTORY",
    "SCOREP_FILTERING_FILE",
    "SCOREP_WRAPPER_INSTRUMENTER_FLAGS",
    "SKIN_MODE",
    "TAU_SELECT_FILE",
];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Variant {
    Serial,
    OpenMp,
    Hybrid,
}

/// The commands that build and run an example.
pub struct Trial {
    example: &'static Example,
    pub compiler: &'static str,
    build: Vec<&'static str>,
    launch: Vec<&'static str>,
}

fn first_installed(names: &[&'static str]) -> Option<&'static str> {
    let is_installed = |name: &&str| find_program(OsStr::new(name)).is_some();
    names.iter().copied().find(is_installed)
}

impl Example {
    pub fn compiler(&self) -> Option<&'static str> {
        first_installed(self.compilers)
    }

    /// `None` if the machine lacks the compiler or the launcher.
    pub fn trial(&'static self, variant: Variant) -> Option<Trial> {
        let (compilers, flags): (_, &[_]) = match variant {
            Variant::Serial => (self.compilers, &["-DWITHOUT_MPI"]),
            Variant::OpenMp => (self.compilers, &["-fopenmp", "-DWITHOUT_MPI"]),
            Variant::Hybrid => (self.mpi_compilers, &["-fopenmp"]),
        };
        let compiler = first_installed(compilers)?;
        let launch = match variant {
            Variant::Hybrid => vec![
                first_installed(&["mpirun", "mpiexec"])?,
                "-n",
                "2",
                "./heat",
            ],
            _ => vec!["./heat"],
        };
        Some(Trial {
            example: self,
            compiler,
            build: [&[compiler, "-O2"], flags, &["-o", "heat", self.file]].concat(),
            launch,
        })
    }
}

impl Trial {
    pub fn compile(&self, folder: &Path) -> anyhow::Result<()> {
        write_source(&folder.join(self.example.file), self.example.text)?;
        output_of(std::env::current_exe()?, &self.build, folder).map(drop)
    }

    /// Returns what the program printed.
    pub fn run(&self, folder: &Path, arguments: &[&str]) -> anyhow::Result<String> {
        let program = match self.launch[0] {
            "./heat" => std::path::absolute(folder.join("heat"))?,
            launcher => launcher.into(),
        };
        output_of(program, &[&self.launch[1..], arguments].concat(), folder)
    }
}

pub fn write_source(path: &Path, text: &str) -> anyhow::Result<()> {
    fs::write(path, text).with_context(|| format!("cannot write {}", path.display()))
}

pub fn experiment_in(folder: &Path) -> anyhow::Result<Profile> {
    let choice = Choice {
        experiment: Some(folder.join("heat.rsinst")),
        run: None,
    };
    Ok(choice.run()?.profile()?)
}

pub fn command_in(folder: &Path, program: &Path) -> Command {
    let mut command = Command::new(program);
    command.current_dir(folder).stdin(Stdio::null());
    command.envs(ENVIRONMENT.iter().copied());
    for name in CLEARED {
        command.env_remove(name);
    }
    command
}

pub fn output_of(program: PathBuf, arguments: &[&str], folder: &Path) -> anyhow::Result<String> {
    let output = command_in(folder, &program)
        .args(arguments)
        .output()
        .with_context(|| format!("cannot start {}", program.display()))?;
    if !output.status.success() {
        let complaint = String::from_utf8_lossy(&output.stderr);
        match complaint
            .lines()
            .find(|line| line.contains(char::is_alphabetic))
        {
            Some(line) => bail!("{}", line.trim()),
            None => bail!("{} ended with {}", program.display(), output.status),
        }
    }
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}
