//! The one table of adapters. The wrapper, `run`, `preload`, `doctor` and the manual all follow it.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use rsinst_filter::Subject;

use crate::libwrap::Folder;
use crate::method::{Insertion, Launch, Link, Method, Preload};
use crate::{cuda, kokkos, layers, mpi, nvtx, offload, opencl};

pub struct Adapter {
    /// The kind of its regions. The wrapper takes `-NAME` and `-noNAME`.
    pub name: &'static str,
    pub title: &'static str,
    /// The events that name it to `rsinst run -e`.
    pub events: &'static [&'static str],
    pub help: &'static str,
    pub tested_on: &'static str,
    /// Whether it is a choice of `-mpp`. Choosing one of these turns off the search for the others.
    pub is_layer: bool,
    pub method: &'static dyn Method,
}

/// Libraries are preloaded in this order, and a link that fails gives up the last first.
pub static ADAPTERS: &[Adapter] = &[
    Adapter {
        name: "mpi",
        title: "MPI",
        events: &["MPI"],
        help: "MPI calls, which are otherwise measured wherever an MPI is found",
        tested_on: "Open MPI 4 and 5, MPICH 4 and 5, MVAPICH, Intel MPI",
        is_layer: false,
        method: &mpi::Mpi,
    },
    Adapter {
        name: "cuda",
        title: "CUDA",
        events: &["gpu=nvidia", "gpu=cuda"],
        help: "CUDA calls, kernels' time on the device, and copies",
        tested_on: "records made with the headers of CUDA 12.4 and 13.2; it has never run on a GPU",
        is_layer: false,
        method: &cuda::Cuda,
    },
    Adapter {
        name: "opencl",
        title: "OpenCL",
        events: &["gpu=opencl"],
        help: "OpenCL calls, kernels' time on the device, and transfers",
        tested_on: "PoCL 3.1 on the processor; no GPU",
        is_layer: false,
        method: &opencl::OpenCl,
    },
    Adapter {
        name: "offload",
        title: "OpenMP target",
        events: &["gpu=openmp"],
        help: "OpenMP's target regions, kernels and copies, which are measured anyway",
        tested_on: "Clang 14, 19 and 22, with devices on the processor; GCC 12 without a device; no GPU",
        is_layer: false,
        method: &offload::OpenMp,
    },
    Adapter {
        name: "openacc",
        title: "OpenACC",
        events: &["gpu=openacc"],
        help: "OpenACC's constructs, kernels and copies; with GCC they are measured anyway",
        tested_on: "GCC 12 and 16 on the processor; no GPU, and no other vendor's library",
        is_layer: false,
        method: &offload::OpenAcc,
    },
    Adapter {
        name: "shmem",
        title: "OpenSHMEM",
        events: &["SHMEM"],
        help: "OpenSHMEM calls and bytes; detected otherwise",
        tested_on: "Open MPI 4.1",
        is_layer: true,
        method: &layers::SHMEM,
    },
    Adapter {
        name: "armci",
        title: "ARMCI",
        events: &["ARMCI"],
        help: "ARMCI calls and bytes; detected otherwise",
        tested_on: "ARMCI-MPI 0.3.1, static",
        is_layer: true,
        method: &layers::ARMCI,
    },
    Adapter {
        name: "ga",
        title: "Global Arrays",
        events: &["GA"],
        help: "Global Arrays calls and bytes; detected otherwise",
        tested_on: "Global Arrays 5.8, static",
        is_layer: true,
        method: &layers::GLOBAL_ARRAYS,
    },
    Adapter {
        name: "kokkos",
        title: "Kokkos",
        events: &["KOKKOS"],
        help: "Kokkos kernels and regions; detected otherwise",
        tested_on: "Kokkos 3.4, serial back end",
        is_layer: false,
        method: &kokkos::Kokkos,
    },
    Adapter {
        name: "nvtx",
        title: "NVTX",
        events: &["NVTX"],
        help: "NVTX ranges and marks; detected otherwise, but not in Python",
        tested_on: "NVIDIA's headers and libraries of CUDA 11.8 and 13, and Python's nvtx 0.2",
        is_layer: false,
        method: &nvtx::Nvtx,
    },
];

impl Adapter {
    /// The adapter of this name or event, in any letter case.
    pub fn named(name: &str) -> Option<&'static Self> {
        let is_it = |known: &&str| known.eq_ignore_ascii_case(name);
        ADAPTERS
            .iter()
            .find(|row| is_it(&row.name) || row.events.iter().any(is_it))
    }
}

/// What the adapters add to a link.
#[derive(Debug, Default)]
pub struct Addition {
    /// Each with the title of what it measures. None is without arguments.
    pub insertions: Vec<(String, Insertion)>,
    /// A sentence for each thing that will not be measured.
    pub shortfalls: Vec<String>,
    pub notes: Vec<String>,
}

impl Addition {
    /// Adds the user's own wrappers, for the functions that are wanted and not yet wrapped.
    pub fn add_folder(
        &mut self,
        folder: &Folder,
        link: &Link,
        is_wanted: &dyn Fn(Subject) -> bool,
    ) {
        let earlier = Vec::from_iter(self.insertions.iter().map(|(_, insertion)| insertion));
        self.add(folder.name(), folder.link(link, &earlier, is_wanted));
    }

    /// Does without an insertion that the linker has refused.
    pub fn give_up(&mut self, index: usize, fault: &str) {
        let (title, _) = self.insertions.remove(index);
        self.add(&title, Err(anyhow::anyhow!("{fault}")));
    }

    fn add(&mut self, title: &str, outcome: Result<Insertion>) {
        match outcome {
            Ok(mut insertion) => {
                self.notes.append(&mut insertion.notes);
                if !insertion.arguments.is_empty() {
                    self.insertions.push((title.to_owned(), insertion));
                }
            }
            Err(cause) => self
                .shortfalls
                .push(format!("{title} calls will not be measured: {cause:#}")),
        }
    }
}

/// The adapters that the user has turned on or off, by name. The others look for their libraries.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Wishes(BTreeMap<&'static str, bool>);

impl Wishes {
    pub fn set(&mut self, name: &'static str, wish: Option<bool>) {
        match wish {
            Some(is_on) => self.0.insert(name, is_on),
            None => self.0.remove(name),
        };
    }

    pub fn is_off(&self, name: &str) -> bool {
        self.0.get(name) == Some(&false)
    }

    /// Decides for the user, unless they have.
    pub fn suggest(&mut self, name: &'static str, is_on: bool) {
        self.0.entry(name).or_insert(is_on);
    }

    /// Turns off the layers that are not turned on.
    pub fn close_layers(&mut self) {
        for layer in ADAPTERS.iter().filter(|row| row.is_layer) {
            self.suggest(layer.name, false);
        }
    }

    pub fn for_link(&self, link: &Link) -> Addition {
        let mut addition = Addition::default();
        for (adapter, is_named) in self.active() {
            addition.add(adapter.title, adapter.method.link(link, is_named));
        }
        addition
    }

    pub fn for_launch(&self, launch: &Launch) -> Result<Vec<Preload>> {
        let ask = |(Adapter { title, method, .. }, is_named): (&Adapter, bool)| match method
            .preload(launch, is_named)
        {
            Err(cause) if !is_named => Ok(Preload::warning(format!(
                "{title} calls are not measured: {cause:#}"
            ))),
            outcome => outcome.with_context(|| format!("cannot measure {title}")),
        };
        self.active().map(ask).collect()
    }

    /// The adapters that are not off, and whether each is named.
    fn active(&self) -> impl Iterator<Item = (&'static Adapter, bool)> {
        let is_named = |row: &Adapter| self.0.get(row.name) == Some(&true);
        let has_layer = ADAPTERS.iter().any(|row| row.is_layer && is_named(row));
        let rows = ADAPTERS.iter().map(move |row| (row, is_named(row)));
        rows.filter(move |(row, is_named)| {
            *is_named || !(self.is_off(row.name) || row.is_layer && has_layer)
        })
    }
}
