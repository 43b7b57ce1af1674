//! Places the OpenMP constructs of code without probes, whose records name no line.

use rsinst_model::{Kind, PathId, Profile, Region, RegionId, Role};

use super::{FrameId, Frames, Spot};

/// The code that has called into an OpenMP library.
#[derive(Clone, Copy)]
pub struct Caller {
    pub path: Option<PathId>,
    pub function: Option<RegionId>,
    ends_in_frame: bool,
    line_of: Option<FrameId>,
}

impl Spot {
    /// Who has called the library, if the next frame is the library's.
    pub(super) fn caller_of_openmp(self) -> Caller {
        self.openmp_caller.unwrap_or(Caller {
            path: self.path,
            function: self.function,
            ends_in_frame: self.ends_in_frame,
            line_of: self.line_of,
        })
    }

    /// Where a body hangs that the library runs inside a construct, as it does with nested tasks.
    pub(super) fn without_openmp_frames(self) -> Self {
        match self.openmp_caller {
            Some(caller) if self.in_construct => Self {
                path: caller.path,
                function: caller.function,
                ends_in_frame: caller.ends_in_frame,
                openmp_caller: None,
                ..self
            },
            _ => self,
        }
    }
}

impl Frames {
    /// The spot of a region below `above`. Such a construct becomes a region of the line that met it.
    pub fn enter(&mut self, profile: &mut Profile, above: Spot, id: RegionId) -> Spot {
        let region = profile.region(id);
        if region.kind != Kind::Omp || !region.file.is_empty() {
            return above.of_region(profile, id);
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
