//! The ranks that a launcher has started, and the MPI through which they talk.

use std::ffi::c_int;
use std::io;
use std::path::Path;

use anyhow::{Context, anyhow};
use libloading::os::unix::{Library, RTLD_GLOBAL, RTLD_NOW};
use rsinst_adapters::mpi::{CURE, transport_library};
use rsinst_replay::Transport;
use rsinst_toolchain::launchers::own_rank;

type Start = unsafe extern "C" fn(*mut c_int, *mut c_int);
type Sizes = unsafe extern "C" fn(*const c_int, *mut c_int);
type Move = unsafe extern "C" fn(*const *const u8, *const c_int, *const *mut u8, *const c_int);
type End = unsafe extern "C" fn();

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
    pub fn join() -> anyhow::Result<Option<Self>> {
        let Some(rank) = own_rank().filter(|rank| rank.size != Some(1)) else {
            return Ok(None);
        };
        let private = tempfile::tempdir().context("cannot make a temporary folder; set TMPDIR")?;
        let (transport, mpi) = transport_library(&rsinst_runtime::open_cache(private.path()))?;
        let mpi = mpi.display();
        let world =
            Self::start(&transport).map_err(|cause| anyhow!("cannot load {mpi}: {cause}"))?;
        if world.size == 1 && (rank.size.is_some() || rank.number > 0) {
            world.finish();
            anyhow::bail!("the MPI of {mpi} does not work with this launcher. {CURE}");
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
