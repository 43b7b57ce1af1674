//! The source files of a binary, with the loops and the build that the wrapper has listed for each.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use foldhash::HashMap;
use rsinst_model::files::{file_name, is_programs_own};
use rsinst_model::loops::{Loop, LoopKind};
use rsinst_model::{Build, Definition};

#[derive(Default)]
pub struct Source {
    path: String,
    loops: Vec<Loop>,
    /// A header may have several.
    builds: BTreeSet<Build>,
    /// The numbers of the objects that have its functions.
    objects: BTreeSet<usize>,
}

#[derive(Default)]
pub struct Sources {
    by_name: HashMap<String, Vec<Source>>,
}

impl Sources {
    /// In the table of `regions`, each object's records follow that of its build.
    pub fn new(loops: Vec<Loop>, regions: &[u8]) -> Self {
        let mut sources = Self::default();
        for one in loops {
            let known = &mut sources.entry(&one.file).loops;
            // The objects that share a header may differ in their remarks alone.
            let place = |it: &Loop| (it.line, it.end_line, it.depth);
            if known.last().map(place) != Some(place(&one)) {
                known.push(one);
            }
        }
        let (mut build, mut object) = (None, 0);
        for line in regions.split(|&byte| byte == b'\n') {
            match Definition::decode(line) {
                Ok(Definition::Build(next)) => (build, object) = (Some(next), object + 1),
                Ok(Definition::Region(region)) => {
                    let Source {
                        builds, objects, ..
                    } = sources.entry(&region.file);
                    objects.insert(object);
                    let new = build.as_ref().filter(|&it| !builds.contains(it)).cloned();
                    builds.extend(new);
                }
                _ => {}
            }
        }
        sources
    }

    fn entry(&mut self, path: &str) -> &mut Source {
        let namesakes = self.by_name.entry(file_name(path).into()).or_default();
        let known = namesakes.iter().position(|source| source.path == path);
        let index = known.unwrap_or_else(|| {
            namesakes.push(Source {
                path: path.into(),
                ..Source::default()
            });
            namesakes.len() - 1
        });
        &mut namesakes[index]
    }

    /// The file that line tables call `path`. Links and `..` may make its start differ.
    pub fn find(&self, path: &str) -> Option<&Source> {
        let is_of_system = path.starts_with('/') && !is_programs_own(path);
        let namesakes = self.by_name.get(file_name(path)).filter(|_| !is_of_system);
        namesakes?.iter().max_by_key(|source| {
            let parts = source.path.rsplit('/').zip(path.rsplit('/'));
            parts.take_while(|(one, other)| one == other).count()
        })
    }
}

impl Source {
    /// The build, unless it has several.
    pub fn build(&self) -> Option<&Build> {
        self.builds.first().filter(|_| self.builds.len() == 1)
    }

    /// The number of its object, unless it has several.
    pub fn object(&self) -> Option<usize> {
        self.objects
            .first()
            .copied()
            .filter(|_| self.objects.len() == 1)
    }

    /// The innermost loop around a line. An assignment that may be to a scalar counts only where
    /// nothing else explains that its code `repeats`.
    pub fn loop_at(&self, line: u32, repeats: bool) -> Option<&Loop> {
        let around = self.loops.iter().filter(|one| {
            (one.line..=one.end_line).contains(&line)
                && (is_certain(one) || repeats && one.outer_line.is_none())
        });
        around.max_by_key(|one| (one.line, Reverse(one.end_line), one.depth))
    }

    pub fn outer(&self, inner: &Loop) -> Option<&Loop> {
        self.loops.iter().find(|outer| holds(outer, inner))
    }

    pub fn is_innermost(&self, outer: &Loop) -> bool {
        let mut loops = self.loops.iter();
        !loops.any(|inner| holds(outer, inner) && is_certain(inner))
    }
}

fn is_certain(one: &Loop) -> bool {
    one.kind != LoopKind::PossibleArrayStatement
}

fn holds(outer: &Loop, inner: &Loop) -> bool {
    inner.outer_line == Some(outer.line) && inner.depth.checked_sub(1) == Some(outer.depth)
}
