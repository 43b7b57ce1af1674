//! The file in a run's folder that keeps what is known of its code (`spec/profile-format.md`).

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::Path;

use rsinst_model::loops::Loop;
use rsinst_model::{Address, Build};
use serde::{Deserialize, Serialize};

use super::Insight;
use super::sources::Source;
use crate::symbols::store;

const NAME: &str = "code.json";

#[derive(Serialize, Deserialize)]
pub struct KnownLoop {
    pub source: Loop,
    /// It comes earlier in the list.
    pub outer: Option<usize>,
    pub is_innermost: bool,
}

/// What is known of the addresses of one run.
#[derive(Default, Serialize, Deserialize)]
pub struct Insights {
    pub loops: Vec<KnownLoop>,
    pub builds: Vec<Build>,
    addresses: BTreeMap<String, Insight>,
    #[serde(skip)]
    has_news: bool,
}

fn key(place: Address) -> String {
    format!("{:x}:{:x}", place.module, place.address)
}

impl Insights {
    /// A damaged file counts as none, since the binaries may still be there.
    pub fn read(folder: &Path) -> Self {
        let bytes = store::bytes_of(folder, NAME);
        let read = bytes.and_then(|bytes| serde_json::from_slice(&bytes).ok());
        read.filter(Self::is_sound).unwrap_or_default()
    }

    fn is_sound(&self) -> bool {
        let mut loops = self.loops.iter().enumerate();
        loops.all(|(index, known)| known.outer.is_none_or(|outer| outer < index))
            && self.addresses.values().all(|insight| {
                insight.in_loop.is_none_or(|(at, _)| at < self.loops.len())
                    && insight.build.is_none_or(|at| at < self.builds.len())
            })
    }

    /// Does nothing if nothing is new.
    pub fn write(&self, folder: &Path) -> io::Result<()> {
        match self.has_news {
            true => store::replace(folder, NAME, |mut file| {
                file.write_all(&serde_json::to_vec(self)?)
            }),
            false => Ok(()),
        }
    }

    pub fn get(&self, place: Address) -> Option<&Insight> {
        self.addresses.get(&key(place))
    }

    pub fn insert(&mut self, place: Address, insight: Insight) {
        self.addresses.insert(key(place), insight);
        self.has_news = true;
    }

    /// Adds a loop of this file with those around it, as far as they are new.
    pub(super) fn add_loop(&mut self, file: &Source, innermost: &Loop) -> usize {
        let nest = Vec::from_iter(std::iter::successors(Some(innermost), |it| file.outer(it)));
        let mut outer = None;
        for source in nest.into_iter().rev() {
            let known = self.loops.iter().position(|known| {
                (known.source.line, known.source.depth) == (source.line, source.depth)
                    && known.source.file == source.file
            });
            outer = known.or_else(|| {
                self.loops.push(KnownLoop {
                    source: source.clone(),
                    outer,
                    is_innermost: file.is_innermost(source),
                });
                Some(self.loops.len() - 1)
            });
        }
        outer.unwrap_or_default()
    }

    pub(super) fn add_build(&mut self, build: &Build) -> usize {
        let known = self.builds.iter().position(|known| known == build);
        known.unwrap_or_else(|| {
            self.builds.push(build.clone());
            self.builds.len() - 1
        })
    }
}
