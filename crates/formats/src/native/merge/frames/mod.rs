//! Turns the frames of recorded stacks into call paths of functions.
//!
//! A frame gives a path for its function and one for each call inlined there. What the reader has no
//! use for gives none, and its figures go to the caller: the start of a process or thread, the
//! function that holds the open region, the inside of a measured library call, and rsinst itself.

mod code;
mod constructs;
pub mod cuda;
mod identity;
mod lines;
mod place;
mod resolved;

use std::collections::BTreeSet;

use foldhash::HashMap;
use rsinst_model::files::is_programs_own;
use rsinst_model::owner::Owner;
use rsinst_model::{Fidelity, Frame, Kind, Module, PathId, Profile, Region, RegionId};

use crate::symbols::{Call, Purpose, Symbols};
use identity::{is_same, runs_in};
use lines::Lines;
pub use lines::Portion;
pub use place::{FrameId, Step, TreePlace};
use place::{Hiding, OwnLine};
use resolved::ResolvedFrame;

const C_LIBRARIES: &[&str] = &["libc.so", "libc-2", "libpthread"];
/// A function with probes is an estimate once frames without visits have this share of its time.
const NOTABLE_UNVISITED: f64 = 0.05;

#[derive(Default)]
pub struct Frames {
    pub symbols: Symbols,
    pub keeps_recursion: bool,
    collector: code::Collector,
    frames: Vec<ResolvedFrame>,
    regions: HashMap<(String, String, u32), RegionId>,
    /// The functions that have probes, by short name.
    probed: HashMap<String, Vec<RegionId>>,
    /// The constructs whose probes may be stopped, by their last line.
    statements: BTreeSet<(u32, RegionId)>,
    /// The paths that frames have led to.
    paths: BTreeSet<PathId>,
    lines: Lines,
}

fn is_installed_library(module: &Module) -> bool {
    let mut folders = module.path.rsplit('/').skip(1);
    module.file_name().contains(".so") && folders.any(|name| matches!(name, "lib" | "lib64"))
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
        } else if constructs::is_statement(region) {
            self.statements.insert((region.end_line, id));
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
        let is_of_script = matches!(frame, Frame::Python { .. });
        let mut installed = None;
        let address = match frame {
            Frame::Code(address) => Some(address),
            _ => None,
        };
        let (mut calls, library) = match frame {
            Frame::Code(address) => {
                let calls = self.symbols.resolve(address);
                let module = self.symbols.module(address.module);
                installed = module
                    .is_some_and(is_installed_library)
                    .then_some(address.module);
                (calls, module.map(Module::file_name).unwrap_or_default())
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
        let is_own = |call: &Call| call.at_line > 0 && is_programs_own(&call.at_file);
        let own_call = calls.iter().rposition(is_own);
        // What a library has inlined into its own functions means nothing to its user.
        if installed.is_some() && own_call.is_none() {
            calls.truncate(1);
        }
        self.frames.push(ResolvedFrame {
            own_call,
            library: installed,
            is_of_script,
            is_start_up: purpose == Some(Purpose::StartUp)
                || purpose == Some(Purpose::Unnamed) && is_in_c_library,
            is_incomplete,
            address,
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
            let id = *self.regions.entry(key).or_insert_with(|| {
                let mut namesakes = self.probed.get(&call.short_name).into_iter().flatten();
                let probed = namesakes.find(|&&id| is_same(profile.region(id), call));
                probed.copied().unwrap_or_else(|| {
                    profile.add_region(Region {
                        name: call.name.clone(),
                        short_name: call.short_name.clone(),

                        file: call.file.clone(),
                        line: call.line,
                        ..Region::default()
                    })
                })
            });
            // GCC gives a lambda no line, so it gets the first on which it was found.
            let line = &mut profile.regions[id.index()].line;
            let is_earlier = call.at_line > 0 && (*line == 0 || call.at_line < *line);
            if call.may_be_lambda() && call.line == 0 && call.at_file == call.file && is_earlier {
                *line = call.at_line;
            }
            id
        })
    }

    /// How many of a frame's calls lead to what is open already. `holder` is the open function's call.
    fn leading_calls(
        profile: &Profile,
        above: TreePlace,
        frame: &ResolvedFrame,
        is_anchor: bool,
        holder: Option<usize>,
    ) -> usize {
        let is_body =
            |(call, _): &(Call, _)| above.in_construct && call.purpose == Purpose::Outlined;
        let holds_caller = |path| frame.holds_caller(profile, path);
        let statement = above.path.map(|path| profile.region_at(path));
        let statement = statement.filter(|it| is_anchor && constructs::is_statement(it));
        let has_statement = |(call, _): &(Call, _)| statement.is_some_and(|it| runs_in(it, call));
        let holder = holder.max(frame.calls.iter().position(has_statement));
        match holder.max(frame.calls.iter().rposition(is_body)) {
            Some(last) => last + 1,
            // The open function has jumped to its exit probe, and so left the stack.
            None if is_anchor && above.path.is_some_and(holds_caller) => frame.calls.len(),
            None => usize::from(is_anchor),
        }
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
        if self.owner(id) == Owner::OpenMp
            && let Some(path) = self.calling_statement(profile, above)
        {
            return above.inside_statement(path);
        }
        let frame = &self.frames[id.0];
        let has = |purpose| frame.calls.iter().any(|(call, _)| call.purpose == purpose);
        let above = match has(Purpose::Outlined) {
            true => above.without_openmp_frames(),
            false => above,
        };
        let holder = match above.function.map(|id| profile.region(id)) {
            Some(open) if is_anchor => frame.likely_call_of(open),
            Some(open) if above.lacks_holder => frame.call_of(open),
            _ => None,
        };
        let is_open = |path| above.lacks_holder && frame.holds_caller(profile, path);
        let is_anchor = is_anchor || holder.is_some() || above.path.is_some_and(is_open);
        let mut place = TreePlace {
            line_of: None,
            called_from: None,
            lacks_holder: is_anchor && holder.is_none() && !has(Purpose::Outlined),
            is_incomplete: above.is_incomplete || frame.is_incomplete,
            is_in_probe: above.is_in_probe || frame.is_fortran_probe(),
            ..above
        };
        if has(Purpose::Own) {
            place.hiding = Hiding::All;
        }
        let is_of_openmp = frame.owner == Owner::OpenMp;
        let is_hidden = match place.hiding {
            _ if has(Purpose::OwnHelper) => true,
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
        if matches!(frame.owner, Owner::OpenMp | Owner::Mpi) && !self.is_below_script(above) {
            place.own_line = None;
        }
        // So does one of any other library.
        if has(Purpose::Unnamed) && frame.library.is_some() && frame.library == above.library {
            return TreePlace {
                line_of: Some(id),
                called_from: place.own_line,
                ..place
            };
        }
        place.library = frame.library.filter(|_| !has(Purpose::Unnamed));
        place.is_hidden = is_hidden;
        place.line_of = Some(id);
        place.openmp_caller = is_of_openmp.then(|| above.caller_of_openmp());
        if !is_hidden && (!is_anchor || has(Purpose::Outlined)) {
            place.hiding = Hiding::Nothing;
        }
        let (own_call, count) = (frame.own_call, frame.calls.len());
        let first = Self::leading_calls(profile, above, frame, is_anchor, holder);
        let own_line = |profile: &Profile, place: &TreePlace, call| {
            let path = place.path?;
            Some(OwnLine {
                frame: id,
                call,
                function: place.function.unwrap_or(profile.tree[path].region),
                path,
            })
        };
        if let Some(call) = own_call.filter(|&call| call < first) {
            place.own_line = own_line(profile, &place, call);
        }
        for index in first..count {
            let region = self.region(profile, id, index);
            let name = |id| &profile.region(id).name;
            let last = place.function.filter(|_| place.ends_in_frame);
            // A Fortran program without a name is called `main` too.
            let is_main_again = last.is_some_and(|last| [name(last), name(region)] == ["main"; 2]);
            if !is_main_again && (last != Some(region) || self.keeps_recursion) {
                let path = profile.tree.child(place.path, region);
                self.paths.insert(path);
                (place.path, place.function) = (Some(path), Some(region));
                place.ends_in_frame = true;
            }
            if own_call == Some(index) {
                place.own_line = own_line(profile, &place, index);
            }
        }
        if own_call.is_none_or(|call| call + 1 < count) {
            place.called_from = place.own_line;
        }
        place.path = self
            .awaited_statement(profile, place.path, id)
            .or(place.path);
        place
    }

    fn is_below_script(&self, place: TreePlace) -> bool {
        (place.own_line).is_some_and(|own| self.frames[own.frame.0].is_of_script)
    }

    /// The call path of the time for which an initial thread was blocked outside all regions.
    pub fn off_the_processor(&mut self, profile: &mut Profile) -> PathId {
        let name = rsinst_model::OFF_THE_PROCESSOR;
        let known = self.regions.entry((name.into(), String::new(), 0));
        let region = *known.or_insert_with(|| {
            profile.add_region(Region {
                name: name.into(),
                short_name: name.into(),

                ..Region::default()
            })
        });
        let path = profile.tree.child(None, region);
        self.paths.insert(path);
        path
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

    /// Marks the paths whose visits no probe has counted, and the regions that they make estimates.
    fn mark_unvisited(&mut self, profile: &mut Profile) {
        if self.paths.is_empty() {
            return;
        }
        let mut totals = vec![(false, 0.0); profile.tree.len()];
        for cell in profile.locations().flat_map(|location| &location.cells) {
            let (is_visited, time) = &mut totals[cell.path.index()];
            (*is_visited, *time) = (*is_visited || cell.visits > 0, *time + cell.time);
        }
        self.paths.retain(|path| !totals[path.index()].0);
        // For each region, whether it has visits, and its time on paths with and without them.
        let mut regions = vec![(false, [0.0; 2]); profile.regions.len()];
        for ((_, path), (is_visited, time)) in profile.tree.iter().zip(totals) {
            let sums = &mut regions[path.region.index()];
            sums.0 |= is_visited;
            sums.1[usize::from(!is_visited)] += time;
        }
        for &path in &self.paths {
            profile.sampled_paths.get_or_insert_default().insert(path);
            let region = profile.tree[path].region.index();
            let (has_visits, [visited, unvisited]) = regions[region];
            if !has_visits || unvisited > NOTABLE_UNVISITED * (visited + unvisited) {
                let fidelity = &mut profile.regions[region].fidelity;
                *fidelity = Fidelity::Sampled.max(*fidelity);
            }
        }
    }

    /// Gives the profile its lines and marks.
    pub fn finish(mut self, profile: &mut Profile) {
        self.mark_unvisited(profile);
        self.finish_lines(profile);
        profile.code = self.collector.finish(&self.symbols);
        // A process that could not be read this time may have addresses of its own.
        let has_ended = !profile.is_running() && profile.run.damaged.is_empty();
        profile.run.warnings.extend(self.symbols.finish(has_ended));
    }
}

#[cfg(test)]
mod tests;
