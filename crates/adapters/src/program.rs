//! Finds the program, and refuses one into which nothing can be preloaded.

use std::ffi::{CString, OsStr, OsString};
use std::fs::{self, File};
use std::io::Read;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::ptr;

use anyhow::{Context, Result, bail, ensure};
use object::elf::ELFMAG;
use object::read::elf::{ElfFile64, ProgramHeader};
use object::{Architecture, Endianness, Object, ObjectSymbol};
use rsinst_toolchain::find_program;
use rsinst_toolchain::link::{map_file, name_starts_with};

/// As many scripts as Linux lets interpret one another.
const MOST_SCRIPTS: usize = 5;
/// How much of a script is searched for the commands that it runs.
const LONGEST_SCRIPT: u64 = 64 << 10;

const HOST: Architecture = if cfg!(target_arch = "aarch64") {
    Architecture::Aarch64
} else if cfg!(target_arch = "powerpc64") {
    Architecture::PowerPc64
} else if cfg!(target_arch = "riscv64") {
    Architecture::Riscv64
} else {
    Architecture::X86_64
};

/// A program that the shell could not have started either.
#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub struct Unstartable {
    pub message: String,
    /// The shell's exit status in this case.
    pub status: u8,
}

/// What will run.
#[derive(Debug, Default)]
pub struct Program {
    /// The executable: of a script, its interpreter.
    pub executable: PathBuf,
    /// The start of the script, if it is one.
    pub script: Vec<u8>,
    /// The shared libraries that it starts with.
    pub libraries: Vec<PathBuf>,
    /// Only an instrumented one is accepted.
    pub is_static: bool,
    /// Whether it was linked with rsinst's MPI wrappers.
    pub measures_mpi: bool,
    /// Whether it holds code for NVIDIA's devices.
    pub has_cuda_kernels: bool,
}

impl Program {
    pub fn inspect(name: &OsStr) -> Result<Self> {
        let mut program = Self {
            executable: locate(name)?,
            ..Self::default()
        };
        for _ in 0..=MOST_SCRIPTS {
            let path = &program.executable;
            // What may only be executed keeps its secrets, but the loader still preloads into it.
            let mut start = Vec::new();
            let read = File::open(path).and_then(|file| {
                (&file).take(ELFMAG.len() as u64).read_to_end(&mut start)?;
                let rest = if start == ELFMAG { 0 } else { LONGEST_SCRIPT };
                file.take(rest).read_to_end(&mut start)
            });
            if read.is_err() || start == ELFMAG {
                refuse_privileged(path)?;
                read.map_or(Ok(()), |_| program.read_executable())?;
                return Ok(program);
            }
            program.executable = interpreter(&start)
                .with_context(|| format!("cannot run the script {}", path.display()))?;
            program.script.extend(start);
        }
        bail!(
            "{} names itself as its interpreter, or too many other scripts",
            name.display()
        )
    }

    /// Whether it is Python's interpreter, or a script or `command` that starts one.
    pub fn is_python(&self, command: &[OsString]) -> bool {
        let is_named = |path: &[u8]| {
            let name = path.rsplit(|&byte| byte == b'/').next().unwrap_or_default();
            let version = name.strip_prefix(b"python");
            version.is_some_and(|rest| rest.iter().all(|b| b.is_ascii_digit() || *b == b'.'))
        };
        let words = command.iter().map(|word| word.as_bytes());
        let mut words = words.chain(self.script.split(u8::is_ascii_whitespace));
        is_named(self.executable.as_os_str().as_bytes()) || words.any(is_named)
    }

    fn read_executable(&mut self) -> Result<()> {
        let path = self.executable.display();
        let data = map_file(&self.executable)?;
        let file = object::File::parse(&*data)
            .map_err(|cause| anyhow::anyhow!("{path} is damaged ({cause}); build it again"))?;
        let elf = match &file {
            object::File::Elf64(elf) if file.architecture() == HOST => elf,
            _ => bail!(
                "{path} is a program for {:?}, and this rsinst measures {HOST:?}. \
                 Build it with rsinst before its compiler, or use an rsinst for its architecture",
                file.architecture()
            ),
        };
        let is_instrumented = file.section_by_name("rsinst_builds").is_some();
        self.has_cuda_kernels = file.section_by_name(".nv_fatbin").is_some();
        let Some(loader) = loader_of(elf) else {
            self.is_static = !is_loader(&self.executable);
            ensure!(
                is_instrumented || !self.is_static,
                "{path} is statically linked, so nothing can be preloaded into it. \
                 Link it without -static, or build it with rsinst before its compiler"
            );
            return Ok(());
        };
        ensure!(
            !loader.to_string_lossy().contains("ld-musl") || cfg!(target_env = "musl"),
            "{path} uses the musl C library, and rsinst's modules need glibc. Build it with glibc"
        );
        let mut exported = file.dynamic_symbols().filter(|s| !s.is_undefined());
        self.measures_mpi = is_instrumented && exported.any(|s| s.name() == Ok("MPI_Finalize"));
        self.libraries = list_libraries(&loader, &self.executable);
        Ok(())
    }

    /// Whether it starts with a library whose file name begins so.
    pub fn loads(&self, start: &str) -> bool {
        self.libraries
            .iter()
            .any(|file| name_starts_with(file, &[start]))
    }
}

/// The file that `exec` would run.
pub fn locate(name: &OsStr) -> Result<PathBuf, Unstartable> {
    find_program(name).ok_or_else(|| {
        let has_folder = name.as_bytes().contains(&b'/');
        let (status, cause) = match fs::metadata(name) {
            Ok(_) if !has_folder => (
                127,
                "not found on PATH; put ./ before the name for the file here",
            ),
            Err(_) if !has_folder => (127, "not found on PATH"),
            Err(_) => (127, "no such file"),
            Ok(file) if file.is_dir() => (126, "is a folder, not a program"),
            Ok(_) => (126, "is not executable; chmod +x makes it so"),
        };
        let message = format!("{}: {cause}", name.display());
        Unstartable { message, status }
    })
}

/// The program that runs a script. `env` is seen through.
fn interpreter(script: &[u8]) -> Result<PathBuf> {
    let first_line = script.split(|&byte| byte == b'\n').next().unwrap_or(script);
    let Some(line) = first_line.strip_prefix(b"#!") else {
        ensure!(
            !first_line.contains(&0),
            "it is neither text nor a program for Linux"
        );
        return Ok("/bin/sh".into());
    };
    let words = line.split(|byte| b" \t".contains(byte));
    let mut words = words.filter(|word| !word.is_empty());
    let mut name = words.next().unwrap_or(b"/bin/sh");
    if name.ends_with(b"/env") {
        let next = words.find(|word| *word != b"-S" && !word.contains(&b'='));
        name = next.filter(|word| word[0] != b'-').unwrap_or(name);
    }
    ensure!(
        !name.ends_with(b"\r"),
        "its lines end in CRLF; convert it with dos2unix"
    );
    Ok(locate(OsStr::from_bytes(name))?)
}

/// The loader ignores `LD_PRELOAD` for a program that gains privileges.
fn refuse_privileged(path: &Path) -> Result<()> {
    let mode = fs::metadata(path)?.mode();
    let set_gid = libc::S_ISGID | libc::S_IXGRP;
    let privilege = if mode & libc::S_ISUID != 0 {
        "is set-uid"
    } else if mode & set_gid == set_gid {
        "is set-gid"
    } else if gains_capabilities(path) {
        "has file capabilities"
    } else {
        return Ok(());
    };
    bail!(
        "{} {privilege}, so the loader preloads nothing into it. Measure a plain copy of it",
        path.display()
    )
}

fn gains_capabilities(path: &Path) -> bool {
    let name = c"security.capability".as_ptr();
    CString::new(path.as_os_str().as_bytes()).is_ok_and(|path| {
        // SAFETY: both strings end in NUL, and with a size of 0 nothing is written.
        unsafe {
            libc::getuid() != 0 && libc::getxattr(path.as_ptr(), name, ptr::null_mut(), 0) > 0
        }
    })
}

fn loader_of(elf: &ElfFile64<Endianness>) -> Option<PathBuf> {
    let mut headers = elf.elf_program_headers().iter();
    let name = headers.find_map(|header| header.interpreter(elf.endian(), elf.data()).ok()?)?;
    Some(OsStr::from_bytes(name).into())
}

/// Started by name, the loader preloads as always.
fn is_loader(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    name.starts_with("ld") && name.contains(".so")
}

/// Asks the loader, which alone knows all the rules of the search. It runs none of the program's code.
fn list_libraries(loader: &Path, executable: &Path) -> Vec<PathBuf> {
    // `$ORIGIN` is the folder of the file itself, not of a link to it.
    let executable = executable
        .canonicalize()
        .unwrap_or_else(|_| executable.into());
    let mut command = Command::new(loader);
    command.arg("--list").arg(executable).stdin(Stdio::null());
    let listing = command
        .output()
        .map(|output| output.stdout)
        .unwrap_or_default();
    let path_in = |line: &[u8]| {
        let arrow = line.windows(4).position(|part| part == b" => ");
        let line = &line[arrow.map_or(0, |at| at + 4)..];
        let end = line.windows(4).rposition(|part| part == b" (0x")?;
        Some(PathBuf::from(OsStr::from_bytes(
            line[..end].trim_ascii_start(),
        )))
    };
    listing
        .split(|&byte| byte == b'\n')
        .filter_map(path_in)
        .collect()
}
