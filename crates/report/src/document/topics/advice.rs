//! What to try against each finding, in a sentence that fits a line of the first screen.

use rsinst_analysis::findings::{DeviceLoss, Evidence, Finding, Trend};
use rsinst_analysis::ratio;
use rsinst_model::{Kind, Profile, Role, Setting};

/// From this share of thread time on, waiting for a processor distorts other waiting.
const CROWDED: f64 = 0.2;

pub fn advice(profile: &Profile, finding: &Finding) -> String {
    let is_of_waiting = !matches!(
        finding.evidence,
        Evidence::Slow(_)
            | Evidence::SerialCode { .. }
            | Evidence::SingleBlock
            | Evidence::SmallTeam { .. }
            | Evidence::InputOutput(_)
            | Evidence::Device(_)
            | Evidence::Trend(Trend::MemoryGrowth { .. })
    );
    let (queued, cure) = (profile.queued(), cure(profile, finding));
    let share = ratio(queued * finding.share, finding.seconds).min(1.0);
    match is_of_waiting && share >= CROWDED && queued >= finding.seconds / 2.0 {
        true => format!(
            "Threads waited {:.0}% of their time for a processor, which may be the cause: measure \
             again with enough free ones. Otherwise: {cure}",
            share * 100.0
        ),
        false => cure,
    }
}

fn cure(profile: &Profile, finding: &Finding) -> String {
    let role = profile.region_at(finding.place.path).role;
    match finding.evidence {
        Evidence::Slow(ref slowness) => super::causes::advice(profile, slowness),
        Evidence::SlowRank {
            sharers: Some(_), ..
        } => {
            "Let all ranks share that work. One that only hands it out costs less among more ranks."
                .into()
        }
        Evidence::Delay { .. } | Evidence::SlowRank { .. } => {
            "Spread that work evenly over the ranks, or give the others work meanwhile.".into()
        }
        Evidence::UnevenWork(_) | Evidence::UnevenConstructs { .. } => {
            "Share the work evenly; for a loop, try schedule(dynamic) or schedule(guided).".into()
        }
        Evidence::MovingImbalance => {
            "Give each thread a processor of its own (OMP_PROC_BIND), or try schedule(dynamic)."
                .into()
        }
        Evidence::ManyBarriers { .. } => {
            "Join neighbouring loops, or add nowait where the next one needs no result.".into()
        }
        Evidence::SerialCode { .. } => {
            "Make that code parallel, or run fewer threads and more processes.".into()
        }
        Evidence::SingleBlock => {
            "Share the block's work, or add nowait if the others do not need its result.".into()
        }
        Evidence::SmallTeam { .. } => {
            "Check the region's num_threads and if clauses, or run fewer threads.".into()
        }
        Evidence::Contention { .. } if role == Role::Ordered => {
            "Keep the results in an array, and use them in order after the loop.".into()
        }
        Evidence::Contention { .. } => {
            "Let each thread work on a copy and combine them once, as a reduction does.".into()
        }
        Evidence::TinyRegions { .. } => {
            "Move the parallel region to an outer loop, or add an if clause for small cases.".into()
        }
        Evidence::TinyStretches { .. } => {
            "Share an outer loop instead, or add nowait where no thread needs the result.".into()
        }
        Evidence::TinyChunks => {
            "Hand out more at once, as with schedule(dynamic, 1000), or use schedule(static)."
                .into()
        }
        Evidence::TinyTasks(_) => {
            "Make fewer, larger tasks: stop creating them below some size, or raise grainsize."
                .into()
        }
        Evidence::TinyMessages { .. } => "Pack what goes to the same rank into one message.".into(),
        Evidence::PointToPoint(..)
            if profile.region_at(finding.place.path).completes_requests() =>
        {
            "Compute more between the start and the wait, or give each rank more work.".into()
        }
        Evidence::PointToPoint(..) => {
            "Compute while messages travel (MPI_Isend, MPI_Irecv), or give each rank more work."
                .into()
        }
        Evidence::Collectives(..) => {
            "Call them less often, combine several in one, or use their non-blocking forms.".into()
        }
        Evidence::InputOutput(_) => "Read and write less often, and in larger pieces.".into(),
        Evidence::Device(DeviceLoss::Idle { .. }) => {
            "Move that work to the device, or start the device's next work before it.".into()
        }
        Evidence::Device(DeviceLoss::Transfers { .. }) => {
            let how = match profile.region_at(finding.place.path).kind {
                Kind::Offload => "put `omp target data` around the loop",
                Kind::Openacc => "put `acc data` around the loop",
                _ => "copy it once, outside the loop",
            };
            format!("Keep the data on the device: {how}.")
        }
        Evidence::Trend(Trend::SlowingDown { .. }) => {
            "Look for data that grows from step to step; compare `--to` early with `--from` late."
                .into()
        }
        Evidence::Trend(Trend::Spike { .. }) => {
            "See what else happens then, such as a checkpoint: `--time`, `--from` and `--to`."
                .into()
        }
        Evidence::Trend(Trend::MemoryGrowth { .. })
            if profile.run.setting(Setting::Heap).is_some() =>
        {
            "Free or reuse what each step allocates; `rsinst report --heap` shows the lines.".into()
        }
        Evidence::Trend(Trend::MemoryGrowth { .. }) => {
            "Free or reuse what each step allocates; `rsinst run -e MEMLEAK` finds the lines."
                .into()
        }
    }
}
