//! Places the OpenMP constructs of code without probes, whose records name no line.

use rsinst_model::{Kind, Origin, Profile, Region, RegionId, Role};

use super::Frames;
use super::place::{Caller, OwnLine, TreePlace};

impl Frames {
    /// The place of a region below `above`. Such a construct becomes a region of the line that met it.
    pub fn enter(&mut self, profile: &mut Profile, above: TreePlace, id: RegionId) -> TreePlace {
        let region = profile.region(id);
        if region.kind != Kind::Omp || !region.file.is_empty() {
            let is_call = region.traits().origin != Origin::Program;
            let is_of_script = |own: &OwnLine| is_call && self.frames[own.frame.0].is_of_script;
            return TreePlace {
                called_from: above.own_line.filter(is_of_script),
                ..above.of_region(profile, id)
            };
        }
        let caller = above.caller_of_openmp();
        let Some((file, line)) = self.place_of(profile, region, caller) else {
            return above.of_region(profile, id);
        };
        let placed = Region {
            file: file.clone(),
            line,
            ..region.clone()
        };
        let known = self.regions.entry((placed.name.clone(), file, line));
        let id = *known.or_insert_with(|| {
            profile.regions.push(placed);
            RegionId::new(profile.regions.len() - 1)
        });
        above.of_region(profile, id)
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
