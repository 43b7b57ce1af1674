//! Places the constructs of code without probes, whose records name no line, and their devices' work.

use rsinst_model::StandardMetric::AcceleratorTime;
use rsinst_model::files::file_name;
use rsinst_model::{Kind, Origin, Profile, Region, RegionId, Role};

use super::Frames;
use super::place::{Caller, OwnLine, TreePlace};

impl Frames {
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
