//! The words for badly placed ranks and threads, and the settings that cure it.

use rsinst_analysis::findings::{Misplacement, Parallelism};
use rsinst_analysis::units::count;
use rsinst_model::Profile;

const BIND_THREADS: &str = "OMP_PROC_BIND=spread OMP_PLACES=cores";
/// With these, the OpenMP library binds threads as the user says.
const PLACING: &[&str] = &["OMP_PLACES=", "GOMP_CPU_AFFINITY=", "KMP_AFFINITY="];

/// What continues "38% of thread time".
pub fn predicate(
    profile: &Profile,
    misplacement: &Misplacement,
    parallelism: Parallelism,
) -> String {
    let who = if parallelism.team > 1 {
        "threads"
    } else {
        "ranks"
    };
    match misplacement {
        Misplacement::Crowded { threads, cpus } => format!(
            "is lost because {threads} {who} take turns on the processors that they are bound to \
             ({cpus}), while the host has {}",
            profile.code.host_processors
        ),
        Misplacement::Moving { moves } => format!(
            "is lost by unbound {who} that wait for a processor while others are idle; they \
             changed processors at least {} times",
            count(*moves)
        ),
        Misplacement::Straddling { threads, factor } => format!(
            "is lost because {threads} {who} on another NUMA node than their process began on \
             compute {factor:.1} times as long as the rest, probably as their memory is far away"
        ),
        Misplacement::Unused { used, allocated } => format!(
            "is computing on only {used} of the job's {allocated} cores, while the others are idle"
        ),
    }
}

/// The launchers' settings that give each rank so many cores of its own.
fn cores_for_ranks(profile: &Profile, cores: usize) -> String {
    let library = &profile.run.mpi_library;
    let own = match cores {
        _ if library.starts_with("Intel") => match cores {
            1 => "I_MPI_PIN=on I_MPI_PIN_DOMAIN=core".into(),
            _ => "I_MPI_PIN=on I_MPI_PIN_DOMAIN=omp".into(),
        },
        1 => "mpirun --bind-to core".into(),
        _ if library.contains("PICH") => format!("mpirun --bind-to core:{cores}"),
        _ => format!("mpirun --map-by slot:PE={cores}"),
    };
    format!("{own}, or srun -c {cores} --cpu-bind=cores")
}

/// The user's own setting that puts threads together, if there may be one.
fn placing_setting(profile: &Profile) -> Option<&String> {
    let mut settings = profile.run.settings.iter();
    let gathers = |setting: &&String| {
        let setting = setting.to_ascii_uppercase();
        ["OMP_PROC_BIND=MASTER", "OMP_PROC_BIND=PRIMARY"].contains(&setting.as_str())
    };
    let names_processors = |setting: &&String| {
        PLACING.iter().any(|name| setting.starts_with(name))
            && setting.contains(|it: char| it.is_ascii_digit())
    };
    let gathering = settings.clone().find(gathers);
    gathering.or_else(|| settings.find(names_processors))
}

pub fn advice(profile: &Profile, misplacement: &Misplacement, parallelism: Parallelism) -> String {
    let Parallelism { has_ranks, team } = parallelism;
    let for_ranks = cores_for_ranks(profile, team);
    match (misplacement, has_ranks, team > 1) {
        (Misplacement::Crowded { .. }, _, true) if let Some(own) = placing_setting(profile) => {
            format!("Give each thread a processor: set {BIND_THREADS} in place of {own}.")
        }
        (Misplacement::Crowded { .. }, true, true) => {
            format!("Give each thread a processor: {for_ranks}.")
        }
        (Misplacement::Crowded { .. }, false, _) => format!(
            "Give each thread a processor: widen taskset, or start with {}.",
            match profile.run.mpi_library.is_empty() {
                true => format!("srun -c {team}"),
                false => for_ranks,
            }
        ),
        (Misplacement::Unused { .. }, ..) => format!(
            "Try more {}, or ask for fewer cores. Code that waits for memory may gain nothing.",
            match (has_ranks, team > 1) {
                (true, true) => "ranks (-n) or threads (OMP_NUM_THREADS)",
                (true, false) => "ranks (-n)",
                (false, _) => "threads (OMP_NUM_THREADS)",
            }
        ),
        (_, _, false) => format!("Bind each rank to a core of its own: {for_ranks}."),
        (Misplacement::Moving { .. }, true, _) => {
            format!("Bind ranks and threads: {for_ranks}; and set {BIND_THREADS}.")
        }
        (Misplacement::Moving { .. }, false, _) => format!("Bind the threads: {BIND_THREADS}."),
        (Misplacement::Straddling { .. }, true, _) => format!(
            "Keep each rank in one NUMA node, if need be with more ranks of fewer threads: {}.",
            match &profile.run.mpi_library {
                name if name.starts_with("Intel") => "I_MPI_PIN_DOMAIN=numa",
                name if name.contains("PICH") => "mpirun --bind-to numa, or srun --cpu-bind=ldoms",
                _ => "mpirun --map-by numa --bind-to numa, or srun --cpu-bind=ldoms",
            }
        ),
        (Misplacement::Straddling { .. }, false, _) => format!(
            "Set {BIND_THREADS}, and fill arrays first in parallel loops; or try numactl --interleave=all."
        ),
    }
}
