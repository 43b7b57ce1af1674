//! The libraries and variables that a request comes to.

use std::collections::BTreeMap;
use std::env;
use std::ffi::{OsStr, OsString};
use std::path::PathBuf;

use anyhow::Result;
use rsinst_runtime::Cache;

use crate::request::{Choice, Request};
use crate::store;

/// What the program's environment gains.
#[derive(Debug)]
pub struct Plan<'a> {
    pub request: &'a Request,
    /// Where prepared libraries belong.
    pub cache: Cache,
    /// What is preloaded, in order.
    pub libraries: Vec<PathBuf>,
    pub variables: BTreeMap<String, OsString>,
}

impl<'a> Plan<'a> {
    pub fn of(request: &'a Request) -> Result<Self> {
        let mut plan = Self {
            request,
            cache: store::open()?,
            libraries: Vec::new(),
            variables: BTreeMap::new(),
        };
        for choice in &request.choices {
            plan.follow(choice)?;
        }
        Ok(plan)
    }

    fn follow(&mut self, Choice { row, value }: &Choice) -> Result<()> {
        for module in row.modules {
            self.add_module(module)?;
        }
        for (name, setting) in row.variables {
            self.set(name, setting.replace("{}", &value.to_string_lossy()));
        }
        if let Some(name) = row.list {
            let list = self.variables.entry(name.to_owned()).or_default();
            list.extend((!list.is_empty()).then_some(OsStr::new(",")));
            list.push(value);
        }
        row.prepare.map_or(Ok(()), |prepare| prepare(self, value))
    }

    pub fn set(&mut self, variable: &str, value: impl Into<OsString>) {
        self.variables.insert(variable.to_owned(), value.into());
    }

    /// Preloads one of the runtime's modules, and returns its file.
    pub fn add_module(&mut self, name: &str) -> Result<PathBuf> {
        let library = store::module(&self.cache, name)?;
        self.add_library(library.clone());
        Ok(library)
    }

    /// Preloads a library, given by its full path.
    pub fn add_library(&mut self, library: PathBuf) {
        if !self.libraries.contains(&library) {
            self.libraries.push(library);
        }
    }

    /// The value for `LD_PRELOAD`. Ours come first, since they forward to the next definition.
    pub fn preload_value(&self) -> OsString {
        let existing = env::var_os("LD_PRELOAD").filter(|value| !value.is_empty());
        let ours = self.libraries.iter().map(|path| path.as_os_str());
        Vec::from_iter(ours.chain(existing.as_deref())).join(OsStr::new(":"))
    }
}
