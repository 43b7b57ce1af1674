//! Small experiments with chosen figures.

pub use super::image::Image;
use crate::support::Scratch;

impl Image {
    /// Stores the image as `RUN/NAME.profile`.
    pub fn save(&self, scratch: &Scratch, run: &str, name: impl std::fmt::Display) {
        scratch.write(format!("{run}/{name}.profile"), &self.bytes);
    }
}

pub const RUN: &str = "app.rsinst/run-a";
pub const TEAM: &str = "main@1 > solve@10 > omp parallel@12";

/// One of two ranks with two threads each, which runs for 10 s.
///
/// Its master computes alone for 2 s, then for 6 s (rank 0) or 4 s (rank 1) in a loop, of which the
/// worker waits half; the rest is MPI.
pub fn hybrid_rank(rank: i32) -> Image {
    let work = [6.0, 4.0][rank as usize];
    let (body, end) = (
        format!("{TEAM} > omp for@12"),
        format!("{TEAM} > omp implicit barrier@12"),
    );
    let mut image = Image::of_rank(rank, 2);
    image
        .lasting(10.0)
        .spend("main@1", 1, 0.5)
        .spend("main@1 > solve@10", 5, 1.5);
    image
        .spend("main@1 > MPI_Send", 4, 0.5)
        .sending(4096, 1 - rank);
    image.spend("main@1 > MPI_Allreduce", 5, 7.5 - work);
    image
        .spend(TEAM, 5, 0.0)
        .spend(&body, 5, work)
        .spend(&end, 5, 0.0);
    image.thread().spend(TEAM, 5, 0.0);
    image.spend(&body, 5, work / 2.0).spend(&end, 5, work / 2.0);
    image
}

/// A folder whose `app.rsinst` holds both [`hybrid_rank`]s.
pub fn hybrid() -> Scratch {
    let scratch = Scratch::new();
    (0..2).for_each(|rank| hybrid_rank(rank).save(&scratch, RUN, rank));
    scratch
}

/// A folder whose `app.rsinst` holds one process.
pub fn single(build: impl FnOnce(&mut Image) -> &mut Image) -> Scratch {
    let scratch = Scratch::new();
    build(&mut Image::new()).save(&scratch, RUN, "only");
    scratch
}

/// A process that copies 8 MiB to a device, and launches a kernel there 20 times.
pub fn on_device() -> Scratch {
    single(|image| {
        image
            .spend("main@1", 1, 0.25)
            .spend("main@1 > cudaMemcpy", 2, 0.5);
        image
            .spend("main@1 > cudaMemcpy > copy to device", 2, 0.0)
            .value("device_time", "double", 0.125_f64.to_le_bytes())
            .value("bytes_to_device", "uint64", (8_u64 << 20).to_le_bytes());
        image.spend("main@1 > step@5 > cudaLaunchKernel", 20, 0.25);
        image
            .spend("main@1 > step@5 > cudaLaunchKernel > saxpy", 20, 0.0)
            .value("device_time", "double", 0.375_f64.to_le_bytes())
    })
}
