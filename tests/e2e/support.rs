//! A scratch folder to build and run in, and queries on the JSON report.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::sync::Mutex;

use serde_json::Value;

pub const RSINST: &str = env!("CARGO_BIN_EXE_rsinst");

/// The niceness of all commands but those of [`Scratch::run_undisturbed`].
const GIVING_WAY: &str = "12";

const ENVIRONMENT: &[(&str, &str)] = &[
    ("OMP_NUM_THREADS", "2"),
    ("OMP_WAIT_POLICY", "passive"),
    ("OMPI_ALLOW_RUN_AS_ROOT", "1"),
    ("OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", "1"),
    ("OMPI_MCA_rmaps_base_oversubscribe", "1"),
    ("OMPI_MCA_mpi_yield_when_idle", "1"),
    ("PRTE_MCA_rmaps_default_mapping_policy", ":oversubscribe"),
    ("XDG_CACHE_HOME", env!("CARGO_TARGET_TMPDIR")),
    // Otherwise each MPI rank starts PoCL, to see what devices there are.
    ("HWLOC_COMPONENTS", "-opencl"),
    ("LC_ALL", "C"),
];

/// A path below the repository's root.
pub fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("../..")
        .join(path)
}

/// A temporary folder whose commands find `rsinst` on their path.
pub struct Scratch {
    folder: tempfile::TempDir,
    /// Launches of Open MPI that share a folder for their sessions remove it under each other.
    sessions: tempfile::TempDir,
    /// What its commands inherit.
    pub environment: BTreeMap<String, String>,
}

impl Scratch {
    pub fn new() -> Self {
        Self {
            folder: tempfile::tempdir().unwrap(),
            sessions: tempfile::tempdir().unwrap(),
            environment: [("PATH".to_owned(), std::env::var("PATH").unwrap())].into(),
        }
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn write(&self, name: impl AsRef<Path>, text: impl AsRef<[u8]>) -> &Self {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
        self
    }

    /// Copies a file of the repository here, under its base name.
    pub fn copy(&self, path: &str) -> &Self {
        let source = repository(path);
        self.write(source.file_name().unwrap(), fs::read(&source).unwrap())
    }

    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        self.command_with_niceness(program.as_ref(), GIVING_WAY)
    }

    fn command_with_niceness(&self, program: &OsStr, niceness: &str) -> Command {
        let folder = Path::new(RSINST).parent().unwrap().display();
        let sessions = ["OMPI_MCA_orte_tmpdir_base", "PRTE_MCA_prte_tmpdir_base"];
        let mut command = Command::new("nice");
        command
            .args(["-n", niceness])
            .arg(program)
            .current_dir(self.folder.path())
            .envs(&self.environment)
            .envs(ENVIRONMENT.iter().copied())
            .envs(sessions.map(|name| (name, self.sessions.path())))
            .env("PATH", format!("{folder}:{}", self.environment["PATH"]))
            .stdin(Stdio::null());
        command
    }

    /// Runs a shell line, for five minutes at most.
    pub fn attempt(&self, line: &str) -> Output {
        self.attempt_with_niceness(line, GIVING_WAY)
    }

    fn attempt_with_niceness(&self, line: &str, niceness: &str) -> Output {
        self.command_with_niceness("timeout".as_ref(), niceness)
            .args(["-k", "5", "300", "sh", "-c", line])
            .output()
            .unwrap()
    }

    /// Runs a shell line that must succeed, and returns its standard output.
    #[track_caller]
    pub fn run(&self, line: &str) -> String {
        output_of_success(line, &self.attempt(line))
    }

    /// The same for a program whose times or samples the test will judge. Such lines run one at a
    /// time, and all others give way. On a shared processor, a thread may miss the kernel's ticks,
    /// and so its samples, for tens of milliseconds.
    #[track_caller]
    pub fn run_undisturbed(&self, line: &str) -> String {
        static TURN: Mutex<()> = Mutex::new(());
        let turn = TURN.lock();
        let output = self.attempt_with_niceness(line, "0");
        drop(turn);
        output_of_success(line, &output)
    }

    /// The newest run of the newest experiment here.
    #[track_caller]
    pub fn report(&self) -> Report {
        self.report_of("")
    }

    /// The result of `rsinst report --json ARGUMENTS`.
    #[track_caller]
    pub fn report_of(&self, arguments: &str) -> Report {
        let json = self.run(&format!("rsinst report --json {arguments}"));
        Report(serde_json::from_str(&json).unwrap())
    }
}

#[track_caller]
fn output_of_success(line: &str, output: &Output) -> String {
    let (stdout, stderr) = (text(&output.stdout), text(&output.stderr));
    assert!(
        output.status.success(),
        "`{line}`: {}\n{stdout}{stderr}",
        output.status
    );
    stdout
}

pub fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}

/// The JSON report.
pub struct Report(pub Value);

impl Report {
    /// The regions with this short name.
    pub fn regions<'a>(&'a self, short_name: &'a str) -> impl Iterator<Item = &'a Value> {
        let regions = self.0["regions"].as_array().unwrap();
        regions
            .iter()
            .filter(move |region| region["short_name"] == short_name)
    }

    /// A field, summed over the regions with this short name.
    pub fn sum(&self, short_name: &str, field: &str) -> f64 {
        self.regions(short_name)
            .filter_map(|region| region[field].as_f64())
            .sum()
    }

    pub fn visits(&self, short_name: &str) -> u64 {
        self.sum(short_name, "visits") as u64
    }

    /// The visits of the call paths that end in `a > b > c`.
    pub fn path_visits(&self, tail: &str) -> u64 {
        let paths = self.0["call_paths"].as_array().unwrap();
        let ends_in_tail = |path: &&Value| {
            let mut at = Some(*path);
            tail.rsplit(" > ").all(|name| {
                let Some(node) = at else { return false };
                at = node["parent"]
                    .as_u64()
                    .map(|parent| &paths[parent as usize]);
                self.0["regions"][node["region"].as_u64().unwrap() as usize]["short_name"] == name
            })
        };
        paths
            .iter()
            .filter(ends_in_tail)
            .map(|path| path["visits"].as_u64().unwrap())
            .sum()
    }
}
