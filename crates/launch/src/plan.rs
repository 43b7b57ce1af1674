//! The libraries and variables that a request comes to.

use std::collections::BTreeMap;
use std::env;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use anyhow::Result;
use rsinst_adapters::libwrap::Folder;
use rsinst_adapters::program::Program;
use rsinst_adapters::{ADAPTERS, Launch, Preload};
use rsinst_runtime::modules;

use crate::row::{Choice, Plan, Request};
use crate::store;

impl<'a> Plan<'a> {
    pub fn of(request: &'a Request, program: Option<&'a Program>) -> Result<Self> {
        let mut plan = Self {
            request,
            cache: store::open()?,
            libraries: Vec::new(),
            program,
            companions: Vec::new(),
            variables: BTreeMap::new(),
            warnings: Vec::new(),
        };
        for choice in &request.choices {
            plan.follow(choice)?;
        }
        if program.is_some_and(|program| program.is_static) {
            let warning = "the program is static: its probes measure it, but nothing can be preloaded, \
                           so there are no samples or other events";
            plan.warnings.push(warning.into());
            plan.libraries.clear();
            return Ok(plan);
        }
        if !request.has("-a") && program.is_some_and(|program| program.is_python(&request.command))
        {
            plan.add_module("python")?;
        }
        plan.add_adapters()?;
        // It needs no OpenMP library, and so also serves one that is loaded later, or by a child.
        if request.openmp != Some(false) {
            plan.add_module("omp")?;
        }
        plan.add_module("ending")?;
        if program
            .is_some_and(|program| program.loads("libasan.") || program.loads("libclang_rt.asan"))
        {
            plan.admit_before_sanitizer();
        }
        Ok(plan)
    }

    fn add_adapters(&mut self) -> Result<()> {
        let request = self.request;
        let mut wishes = request.wishes.clone();
        let layer = request.value_of("--mpp=");
        if wishes.is_off("mpi") || layer.is_some_and(|layer| layer.eq_ignore_ascii_case("mpi")) {
            wishes.close_layers();
        }
        for adapter in ADAPTERS
            .iter()
            .filter(|row| request.has(&format!("--no{}", row.name)))
        {
            wishes.set(adapter.name, Some(false));
        }
        for preload in wishes.for_launch(&self.launch())? {
            self.add(preload);
        }
        Ok(())
    }

    /// `--libwrap DIR`. Score-P puts the way of wrapping before the name.
    pub fn add_folder(&mut self, value: &OsStr) -> Result<()> {
        let stripped = value
            .to_str()
            .and_then(|text| text.strip_prefix("runtime:"));
        let folder = Folder::open(stripped.map_or(value, OsStr::new).as_ref())?;
        self.add(folder.preload(&self.launch(), value.as_ref())?);
        Ok(())
    }

    fn launch(&self) -> Launch<'_> {
        Launch {
            program: self.program,
            command: &self.request.command,
            is_for_later: self.request.is_for_later,
            cache: &self.cache,
        }
    }

    fn add(&mut self, preload: Preload) {
        preload
            .library
            .into_iter()
            .for_each(|library| self.add_library(library));
        self.companions.extend(preload.companion);
        for (name, value) in preload.variables {
            self.set(name, value);
        }
        self.warnings.extend(preload.warning);
    }

    /// AddressSanitizer ends a program in which any library precedes its own.
    fn admit_before_sanitizer(&mut self) {
        let mut options = OsString::from("verify_asan_link_order=0:");
        options.extend(env::var_os("ASAN_OPTIONS"));
        self.set("ASAN_OPTIONS", options);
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
        let library = modules::file(&self.cache, name)?;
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
        let existing = env::var_os("LD_PRELOAD").unwrap_or_default();
        let existing = existing.as_bytes().split(|byte| b" :".contains(byte));
        let existing = existing
            .filter(|path| !path.is_empty())
            .map(OsStr::from_bytes);
        let kept = existing.filter(|path| !self.replaces(path.as_ref()));
        let ours = self.libraries.iter().map(|path| path.as_os_str());
        Vec::from_iter(ours.chain(kept)).join(OsStr::new(":"))
    }

    /// A module that an outer `rsinst run` has preloaded must not see each call a second time.
    fn replaces(&self, inherited: &Path) -> bool {
        let module = |path: &Path| {
            let name = path.file_name()?.to_str()?.strip_prefix("librsinst-")?;
            Some(name.replace("mpi-gate", "mpi"))
        };
        let inherited = module(inherited);
        inherited.is_some() && self.libraries.iter().any(|own| module(own) == inherited)
    }

    /// The variables, with `LD_PRELOAD`.
    pub fn environment(&self) -> Vec<(String, OsString)> {
        let preload =
            (!self.libraries.is_empty()).then(|| ("LD_PRELOAD".into(), self.preload_value()));
        preload.into_iter().chain(self.variables.clone()).collect()
    }
}
