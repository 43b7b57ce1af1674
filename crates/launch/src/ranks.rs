//! Whether this process is one of the ranks of a parallel launch.

use std::env;

/// MPI's launchers come first, because under a scheduler they inherit its variables.
const RANK_VARIABLES: &[(&str, Option<bool>)] = &[
    ("OMPI_COMM_WORLD_RANK", Some(true)),
    ("PALS_RANKID", Some(false)),
    ("JSM_NAMESPACE_RANK", Some(true)),
    ("PMI_RANK", Some(false)),
    ("FLUX_TASK_RANK", None),
    ("PMIX_RANK", None),
    ("SLURM_PROCID", None),
];

/// Slurm's steps from here on are batch scripts and interactive shells.
const FIRST_RESERVED_STEP: u64 = 0xffff_fff0;

#[derive(Clone, Copy, Debug)]
pub struct Rank {
    pub number: u64,
    /// Whether the launcher is of Open MPI's family, where it tells.
    pub is_open_mpi: Option<bool>,
}

pub fn own() -> Option<Rank> {
    let number_in = |name| env::var(name).ok()?.parse().ok();
    let is_step = number_in("SLURM_STEP_ID").is_some_and(|step| step < FIRST_RESERVED_STEP);
    RANK_VARIABLES.iter().find_map(|&(name, is_open_mpi)| {
        let number = number_in(name).filter(|_| is_step || name != "SLURM_PROCID")?;
        Some(Rank {
            number,
            is_open_mpi,
        })
    })
}
