//! The ranks that a launcher has started, and the MPI through which they talk.

use std::ffi::{OsStr, c_int};
use std::path::{Path, PathBuf};
use std::{env, fs, io};

use anyhow::{Context, anyhow};
use libloading::os::unix::{Library, RTLD_GLOBAL, RTLD_NOW};
use rsinst_adapters::mpi::preload::Installation;
use rsinst_adapters::transport;
use rsinst_replay::Transport;
use rsinst_toolchain::{Cache, find_program};

/// MPI's launchers come first, because under a scheduler they inherit its variables.
const SIZE_VARIABLES: &[&str] = &[
    "OMPI_COMM_WORLD_SIZE",
    "JSM_NAMESPACE_SIZE",
    "PMI_SIZE",
    "FLUX_JOB_SIZE",
    "SLURM_STEP_NUM_TASKS",
];

/// On a Cray, `cc` is MPI's.
const DRIVERS: &[&str] = &["mpicc", "mpicc.openmpi", "mpicc.mpich", "cc"];

const CURE: &str = "Load the module of the launcher's MPI, or set MPICC to its compiler";

type Start = unsafe extern "C" fn(*mut c_int, *mut c_int);
type Sizes = unsafe extern "C" fn(*const c_int, *mut c_int);
type Move = unsafe extern "C" fn(*const *const u8, *const c_int, *const *mut u8, *const c_int);
type End = unsafe extern "C" fn();

/// What a launcher has told this process.
#[derive(Clone, Copy)]
pub struct Launched {
    pub rank: u64,
    pub is_open_mpi: Option<bool>,
}

/// The functions are those of `runtime-c/transport/transport.c`, which is never unloaded.
pub struct World {
    rank: usize,
    size: usize,
    sizes: Sizes,
    move_parcels: Move,
    finish: End,
    abort: End,
}

impl World {
    /// `None` unless this process is one of several ranks.
    pub fn join(launched: Option<Launched>) -> anyhow::Result<Option<Self>> {
        let size_in = |name: &&str| env::var(name).ok()?.parse::<usize>().ok();
        let size = SIZE_VARIABLES.iter().find_map(size_in);
        let Some(launched) = launched.filter(|_| size != Some(1)) else {
            return Ok(None);
        };
        let private = tempfile::tempdir().context("cannot make a temporary folder")?;
        let cache = rsinst_runtime::open_cache(private.path());
        let driver = find_driver(launched.is_open_mpi, &cache)?;
        let library = transport::library(&driver, &cache)
            .map_err(|cause| anyhow!("cannot build the analysis for MPI: {cause}. {CURE}"))?;
        let world = Self::start(&library)
            .map_err(|cause| anyhow!("cannot load the MPI of {}: {cause}", driver.display()))?;
        if world.size == 1 && (size.is_some() || launched.rank > 0) {
            world.finish();
            let driver = driver.display();
            anyhow::bail!("the MPI of {driver} does not work with this launcher. {CURE}");
        }
        Ok(Some(world))
    }

    fn start(path: &Path) -> Result<Self, libloading::Error> {
        let (mut rank, mut size) = (0, 0);
        // SAFETY: the library is built from our own source, which has these signatures, and stays
        // loaded. MPI's plug-ins need its symbols to be global.
        unsafe {
            let library = Library::open(Some(path), RTLD_NOW | RTLD_GLOBAL)?;
            let library = std::mem::ManuallyDrop::new(library);
            library.get::<Start>(b"rsinst_transport_start")?(&mut rank, &mut size);
            Ok(Self {
                rank: rank as usize,
                size: size as usize,
                sizes: *library.get(b"rsinst_transport_sizes")?,
                move_parcels: *library.get(b"rsinst_transport_move")?,
                finish: *library.get(b"rsinst_transport_finish")?,
                abort: *library.get(b"rsinst_transport_abort")?,
            })
        }
    }

    pub fn finish(self) {
        // SAFETY: MPI has been started, and is not used again.
        unsafe { (self.finish)() }
    }

    /// Ends all ranks.
    pub fn abort(self) {
        // SAFETY: as for `finish`.
        unsafe { (self.abort)() }
    }
}

impl Transport for World {
    fn rank(&self) -> usize {
        self.rank
    }

    fn size(&self) -> usize {
        self.size
    }

    fn exchange(&mut self, parcels: Vec<Vec<u8>>) -> io::Result<Vec<Vec<u8>>> {
        assert_eq!(parcels.len(), self.size);
        let sizes = parcels.iter().map(|parcel| c_int::try_from(parcel.len()));
        let sizes: Vec<_> = (sizes.collect::<Result<_, _>>())
            .map_err(|_| io::Error::other("one rank's sums exceed 2 GiB. Use more ranks"))?;
        let mut expected = vec![0; self.size];
        // SAFETY: both arrays have an entry for each rank.
        unsafe { (self.sizes)(sizes.as_ptr(), expected.as_mut_ptr()) };
        let mut received = Vec::from_iter(expected.iter().map(|&size| vec![0; size as usize]));
        let from = Vec::from_iter(parcels.iter().map(Vec::as_ptr));
        let to = Vec::from_iter(received.iter_mut().map(Vec::as_mut_ptr));
        // SAFETY: there is a buffer of the stated size for each rank, and the call is done with
        // them when it returns.
        unsafe {
            (self.move_parcels)(
                from.as_ptr(),
                sizes.as_ptr(),
                to.as_ptr(),
                expected.as_ptr(),
            )
        };
        Ok(received)
    }
}

/// The compiler that the user names, or else the first of the launcher's family. One that lies
/// beside the launcher, which is this process's parent, goes before those on the search path.
fn find_driver(is_open_mpi: Option<bool>, cache: &Cache) -> anyhow::Result<PathBuf> {
    if let Some(name) = env::var_os("MPICC").filter(|name| !name.is_empty()) {
        let missing = || anyhow!("MPICC names {}, which is no program", name.display());
        return find_program(&name).ok_or_else(missing);
    }
    let parent = format!("/proc/{}/exe", std::os::unix::process::parent_id());
    let launcher = fs::read_link(parent)
        .ok()
        .filter(|path| is_mpi_launcher(path));
    let beside = |name| launcher.as_ref().map(|path| path.with_file_name(name));
    let names = DRIVERS.iter().filter_map(beside);
    let names = names.chain(DRIVERS.iter().map(PathBuf::from));
    let suits = |driver: &PathBuf| {
        let mpi = Installation::of_driver(driver, cache);
        mpi.is_some_and(|mpi| is_open_mpi.is_none_or(|expected| mpi.is_open_mpi() == expected))
    };
    let mut drivers = names.filter_map(|name| find_program(name.as_os_str()));
    (drivers.find(suits)).with_context(|| format!("found no mpicc that suits the launcher. {CURE}"))
}

fn is_mpi_launcher(path: &Path) -> bool {
    let name = path.file_name().and_then(OsStr::to_str).unwrap_or_default();
    let starts = ["orte", "prte", "hydra", "mpiexec", "mpirun"];
    starts.iter().any(|start| name.starts_with(start))
}
