//! Where in the call tree a node has ended up, and what that means for the frames below it.

use rsinst_model::owner::Owner;
use rsinst_model::{FramesBelow, Kind, PathId, Profile, Region, RegionId};

/// An index into the frames of the run.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct FrameId(pub(super) usize);

/// What a node stands for.
#[derive(Clone, Copy)]
pub enum Step {
    Region(RegionId),
    Frame(FrameId),
}

/// Which of the next frames are left out.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Hiding {
    /// Those that start a thread.
    #[default]
    StartUp,
    /// Those that lead from an OpenMP construct to its body.
    Team,
    Nothing,
    All,
}

/// A line of the program's own source on a stack.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct OwnLine {
    pub frame: FrameId,
    /// An index into the frame's calls.
    pub call: usize,
    /// The function that holds it, and its call path.
    pub function: RegionId,
    pub path: PathId,
}

/// Where a node of an image has ended up.
#[derive(Clone, Copy, Default)]
pub struct TreePlace {
    /// `None` while all frames have been left out.
    pub path: Option<PathId>,
    pub(super) hiding: Hiding,
    /// The frame is one to leave out, and has a path only for the sake of its own figures.
    pub(super) is_hidden: bool,
    /// The innermost function on the path, and whether it is the path's end and came from a frame.
    pub(super) function: Option<RegionId>,
    pub(super) ends_in_frame: bool,
    /// The frame is an anchor without the open function. That may come later: the runtime takes a part
    /// that GCC has moved away, or a second instance of a template, for another function.
    pub(super) lacks_holder: bool,
    pub(super) in_construct: bool,
    /// Who has called the OpenMP library in whose frames the path ends.
    pub(super) openmp_caller: Option<Caller>,
    /// The frame whose line runs here.
    pub(super) line_of: Option<FrameId>,
    /// The innermost such line since the last region.
    pub(super) own_line: Option<OwnLine>,
    /// The line that has led here, if this is a library or a measured call of a script.
    pub(super) called_from: Option<OwnLine>,
    /// The system library in whose frames the path ends, if it was entered by a name.
    pub(super) library: Option<u64>,
    /// The stack did not reach the start of its thread.
    pub is_incomplete: bool,
    /// Inside a Fortran probe, which is called even when it is stopped.
    pub is_in_probe: bool,
}

/// The code that has called into an OpenMP library.
#[derive(Clone, Copy)]
pub(super) struct Caller {
    pub path: Option<PathId>,
    pub function: Option<RegionId>,
    pub ends_in_frame: bool,
    pub line_of: Option<FrameId>,
}

impl TreePlace {
    /// What the nodes below hang on.
    #[inline(always)]
    pub fn for_callees(self) -> Self {
        match self.is_hidden {
            true => Self {
                hiding: self.hiding,
                is_incomplete: self.is_incomplete,
                ..Self::default()
            },
            false => self,
        }
    }

    /// The place of a region that was entered by a probe or wrapper, or that an interpreter named.
    #[inline(always)]
    pub fn of_region(self, profile: &mut Profile, id: RegionId) -> Self {
        let region = profile.region(id);
        let in_construct = region.is_of_directive();
        let (above, function) = match self.openmp_caller {
            Some(caller) if in_construct => (caller.path, caller.function),
            _ => (self.path, self.function),
        };
        let above = match region.kind {
            Kind::Offload => without_helpers(profile, above),
            _ => above,
        };
        Self {
            openmp_caller: None,
            is_hidden: false,
            hiding: match region.traits().frames {
                FramesBelow::Body => Hiding::Team,
                FramesBelow::Shown => Hiding::Nothing,
                FramesBelow::Hidden => Hiding::All,
            },
            function: (region.kind == Kind::Function).then_some(id).or(function),
            ends_in_frame: false,
            lacks_holder: false,
            in_construct,
            line_of: None,
            own_line: None,
            called_from: None,
            library: None,
            path: Some(profile.tree.child(above, id)),
            is_incomplete: self.is_incomplete,
            is_in_probe: false,
        }
    }

    /// The place of the library's frames below a construct of one statement.
    pub(super) fn inside_statement(self, path: PathId) -> Self {
        Self {
            path: Some(path),
            hiding: Hiding::All,
            line_of: None,
            called_from: None,
            own_line: None,
            ..self
        }
    }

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

/// Drops from a path's end the functions that the compiler and the library put between the program
/// and a construct for a device.
fn without_helpers(profile: &Profile, path: Option<PathId>) -> Option<PathId> {
    profile.tree.ancestry(path?).find(|&path| {
        let Region { name, file, .. } = profile.region_at(path);
        let is_generated = name.starts_with(".omp_") || name.starts_with("__omp_offloading_");
        !is_generated && Owner::of_library(file) != Owner::OpenMp
    })
}
