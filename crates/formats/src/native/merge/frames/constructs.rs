//! Places the constructs of code without probes, whose records name no line, and their devices' work;
//! and those whose probes were stopped.

use rsinst_model::StandardMetric::AcceleratorTime;
use rsinst_model::files::file_name;
use rsinst_model::{Address, Fidelity, Kind, Origin, PathId, Profile, Region, RegionId, Role};

use super::Frames;
use super::identity::runs_in;
use super::place::{Caller, FrameId, OwnLine, TreePlace};
use crate::symbols::Call;

/// Whether it is a construct of one statement. No function's frame stands for that, only its lines.
pub fn is_statement(region: &Region) -> bool {
    region.kind == Kind::Omp && matches!(region.role, Role::Atomic | Role::Flush)
}

impl Frames {
    /// The path of the stopped construct on whose lines a call runs.
    fn stopped_statement(
        &mut self,
        profile: &mut Profile,
        above: Option<PathId>,
        call: &Call,
    ) -> Option<PathId> {
        const MOST_LINES: u32 = 20;
        let ends =
            [0, MOST_LINES].map(|more| (call.at_line.saturating_add(more), RegionId::new(0)));
        let near = self.statements.range(ends[0]..ends[1]).map(|&(_, id)| id);
        let mut stopped = near.filter(|&id| profile.region(id).fidelity == Fidelity::Stopped);
        let id = stopped.find(|&id| runs_in(profile.region(id), call))?;
        let path = profile.tree.child(above, id);
        self.paths.insert(path);
        Some(path)
    }

    /// The stopped construct whose atomic instruction a frame waits for. Its lines may hold other
    /// work as well, such as its right side or the rest of a macro.
    pub(super) fn awaited_statement(
        &mut self,
        profile: &mut Profile,
        above: Option<PathId>,
        id: FrameId,
    ) -> Option<PathId> {
        let frame = &self.frames[id.0];
        let is_open = above.is_some_and(|it| is_statement(profile.region_at(it)));
        let may_wait = !self.statements.is_empty() && frame.own_call.is_some() && !is_open;
        let place = frame.address.filter(|_| may_wait)?;
        let calls = Vec::from_iter(frame.calls.iter().map(|(call, _)| call.clone()));
        let address = self.symbols.examine(place, &calls).atomic?;
        let calls = self.symbols.resolve(Address { address, ..place });
        self.stopped_statement(profile, above, calls.last()?)
    }

    /// The construct, open or stopped, that has called the OpenMP library from `above`.
    pub(super) fn calling_statement(
        &mut self,
        profile: &mut Profile,
        above: TreePlace,
    ) -> Option<PathId> {
        let open = above.path.filter(|&it| is_statement(profile.region_at(it)));
        open.or_else(|| {
            let own = above.own_line.filter(|own| Some(own.path) == above.path)?;
            let call = self.frames[own.frame.0].calls[own.call].0.clone();
            self.stopped_statement(profile, above.path, &call)
        })
    }

    /// The place of a region below `above`. Such a construct becomes a region of the line that met it.
    #[inline(always)]
    pub fn enter(&mut self, profile: &mut Profile, above: TreePlace, id: RegionId) -> TreePlace {
        let region = profile.region(id);
        let placed = (region.is_of_directive()).then(|| self.placed(profile, above, region));
        let Some(Some(placed)) = placed else {
            let is_named = |own: &OwnLine| {
                let is_of_device = || region.time_metric().is_within(AcceleratorTime);
                region.traits().origin != Origin::Program
                    && (self.frames[own.frame.0].is_of_script
                        || !region.is_of_directive() && is_of_device())
            };
            return TreePlace {
                called_from: above.own_line.filter(is_named),
                ..above.of_region(profile, id)
            };
        };
        let key = (placed.name.clone(), placed.file.clone(), placed.line);
        let known = self.regions.entry(key);
        let id = *known.or_insert_with(|| profile.add_region(placed));
        above.of_region(profile, id)
    }

    /// A directive's region at its line, if its record does not say all of that.
    fn placed(&self, profile: &Profile, above: TreePlace, region: &Region) -> Option<Region> {
        if region.file.starts_with('/') {
            return None;
        }
        if region.is_device_work() {
            let construct = profile.region_at(above.path?);
            // One that has no file is named with its function.
            let rest = construct.name.strip_prefix(&construct.short_name);
            return Some(Region {
                name: region.name.clone() + rest.unwrap_or_default(),
                file: construct.file.clone(),
                line: construct.line,
                ..region.clone()
            });
        }
        let caller = above.caller_of_openmp();
        let (file, line) = match &*region.file {
            "" => self.place_of(profile, region, caller)?,
            _ if region.kind == Kind::Omp => return None,
            // A library knows a file only as the compiler's command has named it.
            given => {
                let callers = caller
                    .path
                    .into_iter()
                    .flat_map(|path| profile.tree.ancestry(path));
                let mut files = callers.map(|path| &profile.region_at(path).file);
                let whole = files.find(|file| file_name(file) == file_name(given))?;
                (whole.clone(), region.line)
            }
        };
        Some(Region {
            file,
            line,
            ..region.clone()
        })
    }

    /// A construct's body and its closing barrier have the line of the construct.
    fn place_of(
        &self,
        profile: &Profile,
        region: &Region,
        caller: Caller,
    ) -> Option<(String, u32)> {
        let is_part = region.role == Role::ImplicitBarrier || region.role.is_body();
        let (file, line) = match caller.line_of {
            Some(frame) => {
                let (call, _) = self.frames[frame.0].calls.last()?;
                (&call.at_file, call.at_line)
            }
            None => {
                let whole = profile.region_at(caller.path.filter(|_| is_part)?);
                (&whole.file, whole.line)
            }
        };
        (line > 0).then(|| (file.clone(), line))
    }
}
