//! Turns the frames of recorded stacks into call paths of functions.
//!
//! A frame gives a path for its function and one for each call inlined there. What the reader has no
//! use for gives none, and its figures go to the caller: the start of a process or thread, the
//! function that holds the open region, the inside of a measured library call, and rsinst itself.

mod constructs;
pub mod cuda;
mod place;
mod resolved;

use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashMap;
use rsinst_model::owner::Owner;
use rsinst_model::{
    Fidelity, Frame, HotLine, Kind, Module, PathId, Profile, Region, RegionId, Role,
};

use crate::symbols::{Call, Purpose, Symbols};
use place::Hiding;
pub use place::{FrameId, TreePlace};
use resolved::ResolvedFrame;

const C_LIBRARIES: &[&str] = &["libc.so", "libc-2", "libpthread"];

#[derive(Default)]
pub struct Frames {
    pub symbols: Symbols,
    pub keeps_recursion: bool,
    frames: Vec<ResolvedFrame>,
    regions: HashMap<(String, String, u32), RegionId>,
    /// The functions that have probes, by short name.
    probed: HashMap<String, Vec<RegionId>>,
    /// The paths that frames have led to.
    paths: BTreeSet<PathId>,
    lines: BTreeMap<(String, u32, RegionId), (f64, u64)>,
}

fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// Whether a function with a probe is the one that a frame names.
fn is_same(region: &Region, call: &Call) -> bool {
    if call.line == 0 {
        return region.name.split('(').next() == call.name.split('(').next();
    }
    // A declaration may take a few lines.
    let lines = region.line.saturating_sub(2)..=region.end_line.max(region.line);
    file_name(&region.file) == file_name(&call.file) && lines.contains(&call.line)
}

impl Frames {
    pub fn new(symbols: Symbols) -> Self {
        Self {
            symbols,
            ..Self::default()
        }
    }

    pub fn note_probe(&mut self, id: RegionId, region: &Region) {
        if region.kind == Kind::Function {
            let namesakes = self.probed.entry(region.short_name.clone());
            namesakes.or_default().push(id);
        }
    }

    /// The image's modules must have been defined.
    pub fn define(&mut self, frame: Frame) -> FrameId {
        let named = |name: &str| Call {
            name: name.into(),
            short_name: name.into(),
            identity: name.into(),
            ..Call::default()
        };
        let is_incomplete = frame == Frame::Incomplete;
        let (mut calls, library) = match frame {
            Frame::Code(address) => {
                let calls = self.symbols.resolve(address);
                let library = self.symbols.module(address.module).map(Module::file_name);
                (calls, library.unwrap_or_default())
            }
            Frame::Python {
                function,
                file,
                first_line,
                line,
            } => {
                let call = Call {
                    short_name: function.rsplit('.').next().unwrap_or_default().into(),
                    file: file.clone(),
                    line: first_line,
                    at_file: file,
                    at_line: line,
                    ..named(&function)
                };
                (vec![call], "")
            }
            Frame::Incomplete => (vec![named("(incomplete stack)")], ""),
            Frame::Unknown => (vec![named("(code without a file)")], ""),
        };
        cuda::drop_inlined(&mut calls);
        let is_in_c_library = C_LIBRARIES.iter().any(|name| library.starts_with(name));
        let purpose = calls.first().map(|call| call.purpose);
        self.frames.push(ResolvedFrame {
            is_start_up: purpose == Some(Purpose::StartUp)
                || purpose == Some(Purpose::Unnamed) && is_in_c_library,
            is_incomplete,
            is_of_cuda: cuda::is_library(library),
            owner: Owner::of_library(library),
            calls: calls.into_iter().map(|call| (call, None)).collect(),
        });
        FrameId(self.frames.len() - 1)
    }

    fn region(&mut self, profile: &mut Profile, frame: FrameId, index: usize) -> RegionId {
        let (call, region) = &mut self.frames[frame.0].calls[index];
        *region.get_or_insert_with(|| {
            let key = (call.identity.clone(), call.file.clone(), call.line);
            *self.regions.entry(key).or_insert_with(|| {
                let mut namesakes = self.probed.get(&call.short_name).into_iter().flatten();
                let probed = namesakes.find(|&&id| is_same(profile.region(id), call));
                probed.copied().unwrap_or_else(|| {
                    profile.regions.push(Region {
                        name: call.name.clone(),
                        short_name: call.short_name.clone(),
                        kind: Kind::Function,
                        role: Role::Function,
                        file: call.file.clone(),
                        line: call.line,
                        ..Region::default()
                    });
                    RegionId::new(profile.regions.len() - 1)
                })
            })
        })
    }

    /// How many of a frame's calls lead to what is open already.
    fn leading_calls(
        profile: &Profile,
        above: TreePlace,
        frame: &ResolvedFrame,
        is_anchor: bool,
    ) -> usize {
        let open = above.function.map(|id| &profile.region(id).short_name);
        let leads = |call: &Call| {
            is_anchor && Some(&call.short_name) == open
                || above.in_construct && call.purpose == Purpose::Outlined
        };
        let last = frame.calls.iter().rposition(|(call, _)| leads(call));
        last.map_or(usize::from(is_anchor), |last| last + 1)
    }

    /// The place of a frame below `above`. With `is_needed`, it has a path.
    pub fn hang(
        &mut self,
        profile: &mut Profile,
        above: TreePlace,
        id: FrameId,
        is_anchor: bool,
        is_needed: bool,
    ) -> TreePlace {
        let frame = &self.frames[id.0];
        let has = |purpose| frame.calls.iter().any(|(call, _)| call.purpose == purpose);
        let above = match has(Purpose::Outlined) {
            true => above.without_openmp_frames(),
            false => above,
        };
        let mut place = TreePlace {
            line_of: None,
            is_incomplete: above.is_incomplete || frame.is_incomplete,
            ..above
        };
        if has(Purpose::Own) {
            place.hiding = Hiding::All;
        }
        let is_of_openmp = frame.owner == Owner::OpenMp;
        let is_hidden = match place.hiding {
            Hiding::StartUp => frame.is_start_up,
            Hiding::Team => frame.is_start_up || is_of_openmp,
            Hiding::Nothing => false,
            Hiding::All => true,
        };
        if is_hidden && (place.path.is_some() || !is_needed) {
            return place;
        }
        // A nameless part of an OpenMP library says less than the entry point that has led to it.
        if is_of_openmp && has(Purpose::Unnamed) && above.openmp_caller.is_some() {
            return place;
        }
        place.is_hidden = is_hidden;
        place.line_of = Some(id);
        place.openmp_caller = is_of_openmp.then(|| above.caller_of_openmp());
        if !is_hidden && (!is_anchor || has(Purpose::Outlined)) {
            place.hiding = Hiding::Nothing;
        }
        for index in Self::leading_calls(profile, above, frame, is_anchor)..frame.calls.len() {
            let region = self.region(profile, id, index);
            let name = |id| &profile.region(id).name;
            let last = place.function.filter(|_| place.ends_in_frame);
            // A Fortran program without a name is called `main` too.
            let is_main_again = last.is_some_and(|last| [name(last), name(region)] == ["main"; 2]);
            if is_main_again || last == Some(region) && !self.keeps_recursion {
                continue;
            }
            let path = profile.tree.child(place.path, region);
            self.paths.insert(path);
            (place.path, place.function, place.ends_in_frame) = (Some(path), Some(region), true);
        }
        place
    }

    /// How many of the frames above a call of CUDA, the innermost first, are not the program's.
    pub fn count_cudas(&self, frames: &[FrameId], call: &Region, kernels: &[&Region]) -> usize {
        cuda::count(frames.iter().map(|id| &self.frames[id.0]), call, kernels)
    }

    pub fn owner(&self, id: FrameId) -> Owner {
        self.frames[id.0].owner
    }

    /// The lines that run in a frame, the innermost first.
    pub fn lines_of(&self, id: FrameId) -> impl Iterator<Item = (&str, u32)> {
        let calls = self.frames[id.0].calls.iter().rev();
        let lines = calls.map(|(call, _)| (call.at_file.as_str(), call.at_line));
        lines.filter(|&(_, line)| line > 0)
    }

    /// Notes a path that an interpreter's frame has led to.
    pub fn note_path(&mut self, path: PathId) {
        self.paths.insert(path);
    }

    /// Adds the samples that found a thread at a place to the line that runs there.
    pub fn add_to_line(&mut self, profile: &Profile, place: TreePlace, time: f64, hits: u64) {
        let innermost = place.line_of.and_then(|id| self.frames[id.0].calls.last());
        if let (Some((call, _)), Some(path)) = (innermost, place.path)
            && call.at_line > 0
        {
            let region = place.function.unwrap_or(profile.tree[path].region);
            let key = (call.at_file.clone(), call.at_line, region);
            let sums = self.lines.entry(key).or_default();
            *sums = (sums.0 + time, sums.1.saturating_add(hits));
        }
    }

    /// Gives the profile its lines, and marks the paths whose visits no probe has counted.
    pub fn finish(mut self, profile: &mut Profile) {
        if !self.paths.is_empty() {
            let cells = profile.locations().flat_map(|location| &location.cells);
            for cell in cells.filter(|cell| cell.visits > 0) {
                self.paths.remove(&cell.path);
            }
        }
        for path in self.paths {
            profile.sampled_paths.get_or_insert_default().insert(path);
            let fidelity = &mut profile.regions[profile.tree[path].region.index()].fidelity;
            *fidelity = Fidelity::Sampled.max(*fidelity);
        }
        let lines = self.lines.into_iter();
        let lines = lines.map(|((file, line, region), (time, hits))| HotLine {
            file,
            line,
            region,
            time,
            hits,
        });
        profile.lines = lines.collect();
        profile.lines.sort_by(|a, b| b.time.total_cmp(&a.time));
        // A process that could not be read this time may have addresses of its own.
        let has_ended = !profile.is_running() && profile.run.damaged.is_empty();
        profile.run.warnings.extend(self.symbols.finish(has_ended));
    }
}

#[cfg(test)]
mod tests;
