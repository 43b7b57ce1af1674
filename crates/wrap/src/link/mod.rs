//! Links a program or a shared library with its own copy of the runtime.

mod adapters;
mod dependency_file;
mod objects;
mod stubs;

use std::cmp::Reverse;
use std::ffi::{OsStr, OsString};
use std::fs;
use std::path::Path;
use std::process::ExitStatus;

use anyhow::{Context, Result, ensure};
use memchr::memmem;
use rsinst_adapters::Addition;
use rsinst_runtime::{Flavour, Library};
use rsinst_toolchain::link::{Inputs, Line, as_chosen, driver_line};

use crate::compile::{Unit, device, drop_unused_flag_warnings, line_tables};
use crate::compiler::Family;
use crate::interrupt;
use crate::line::{self, Argument, CommandLine, Role};
use crate::message::say;
use crate::options::{Mode, Variant};
use crate::plan::is_special_file;
use crate::process::{Captured, Job, removing_on_error, unwritable};
use crate::session::{Outcome, Session};
use crate::table::{self, Table};
use objects::Objects;

/// Before glibc 2.34 the runtime needs these; since then they are empty.
const SYSTEM_LIBRARIES: &[&str] = &["-lpthread", "-ldl"];

/// GCC's libraries refer to these weakly, and call them all once a program has `pthread_key_create`,
/// as the runtime makes it have. In a static link those that nothing asks for would be null.
const WEAK_THREAD_FUNCTIONS: &str = "cond_broadcast cond_destroy cond_init cond_signal \
    cond_timedwait cond_wait create detach equal getspecific join key_delete mutex_destroy \
    mutex_init mutex_lock mutex_trylock mutex_unlock mutexattr_destroy mutexattr_init \
    mutexattr_settype once self setspecific";

/// The sampler needs the index of the unwind tables, which GCC leaves out of a static program; and
/// the C library's `pthread_create` beside its own, which `thrd_create` brings in.
const FOR_STATIC_SAMPLES: &str = "-Wl,--eh-frame-hdr,-u,thrd_create";

/// Whether a program that is no known compiler, nor the linker itself, links instrumented objects.
pub fn needs_runtime(session: &Session) -> bool {
    let makes_file = session.line.has(Role::Output) || session.plan.doubt.is_some();
    let is_link = makes_file && !session.line.has(Role::CompileOnly);
    let name = session.invocation.compiler.to_string_lossy();
    let is_linker = name
        .rsplit(['/', '-'])
        .next()
        .is_some_and(|name| name.starts_with("ld"));
    let inputs = || {
        Inputs::of(
            Line::parse(&line::render(&session.line.arguments)),
            Line::default(),
        )
    };
    is_link && !is_linker && Objects::read(&inputs()).has_probes
}

/// Runs a build system's test link as it is. Should it use a library that rsinst has built, stubs
/// give it the answer that it would get without rsinst.
pub fn test_link(session: &Session) -> Result<Outcome> {
    let is_piped = |operand: &Argument| is_special_file(&operand.value);
    if session.options.dry_run || session.line.with_role(Role::Operand).any(is_piped) {
        return Ok(Outcome::PassThrough("it is a build system's test"));
    }
    let mut job = session.users_job(session.invocation.words.clone());
    let mut ran = session.runner.capture(&job)?;
    let complaints = ran.stderr.to_ascii_lowercase();
    if !ran.status.success() && memmem::find(&complaints, stubs::ENTRY_PREFIX.as_bytes()).is_some()
    {
        job.arguments
            .extend(Link::new(session, &[]).files([stubs::object(session)?.into()]));
        ran = session.runner.capture(&job)?;
    }
    Ok(Outcome::Ended(session.runner.replay(&job, &ran)?))
}

/// Links with the units' objects in place of their sources.
pub fn link(session: &Session, units: &[Unit]) -> Result<ExitStatus> {
    let link = Link::new(session, units);
    let line = &session.line;
    if line.has(Role::Relocatable) || line.tells_linker(&["-r", "-i", "--relocatable", "-Ur"]) {
        return session.show_or_print(&link.job(&Addition::default(), Vec::new()));
    }
    if session.options.dry_run {
        let runtime = ["rsinst-start.o", "sampler.o", "librsinst.a"]
            .map(|name| session.runner.folder.join(name).into());
        return session.show_or_print(&link.job(&Addition::default(), link.runtime_words(runtime)));
    }
    let output = line.value(Role::Output).unwrap_or("a.out".as_ref());
    let status = removing_on_error(output.as_ref(), || link.step_down());
    dependency_file::forget(line, &session.runner.folder);
    status
}

struct Link<'a> {
    session: &'a Session<'a>,
    arguments: Vec<Argument>,
    /// `arguments` as the driver gets them.
    words: Vec<OsString>,
    /// Whether sources were compiled on the way here.
    has_units: bool,
}

impl<'a> Link<'a> {
    fn new(session: &'a Session, units: &[Unit]) -> Self {
        let mut arguments = session.line.arguments.clone();
        for unit in units {
            arguments[unit.index] = Argument::operand(&unit.object, None);
        }
        let has_units = !units.is_empty();
        if has_units && session.compiler.family == Family::Flang {
            // Flang cannot be told that the flags for compiling have been used.
            arguments.retain(|argument| argument.role != Role::WarningsAreErrors);
        }
        let mut words = line::render(&arguments);
        words.extend(session.flags_for_host.iter().cloned());
        words.extend(line_tables::link_flag(
            session.compiler.family,
            &session.line,
        ));
        if has_units && session.compiler.family == Family::Clang {
            words.insert(0, "-Qunused-arguments".into());
        }
        Self {
            session,
            arguments,
            words,
            has_units,
        }
    }

    /// Links with the runtime and the adapters, or else with as much as works.
    fn step_down(&self) -> Result<ExitStatus> {
        let session = self.session;
        let added = driver_line(
            &as_chosen(&session.compiler.toolchain, &self.words),
            &session.cache,
        );
        let unasked = added
            .as_ref()
            .err()
            .map(|cause| format!("MPI calls may not be measured: {cause}"));
        let inputs = Inputs::of(Line::parse(&self.words), added.unwrap_or_default());
        let table = Objects::read(&inputs).table;
        let runtime = match self.runtime(&table) {
            Ok(runtime) => runtime,
            Err(cause) => return self.with_stubs(&format!("{cause:#}")),
        };
        let mut addition =
            adapters::addition(session, &inputs, table.mpi_header_folder.as_deref())?;
        addition.shortfalls.extend(unasked);
        self.announce(&inputs, &addition);
        let mut job = self.job(&addition, runtime.clone());
        let mut ran = self.run(&job)?;
        while !ran.status.success() && !addition.insertions.is_empty() {
            let insertions = &addition.insertions;
            let blamed = insertions
                .iter()
                .position(|(_, added)| blames(&ran, &added.arguments));
            addition.give_up(blamed.unwrap_or(insertions.len() - 1), &first_line(&ran));
            job = self.job(&addition, runtime.clone());
            ran = self.run(&job)?;
        }
        // What the runtime draws from the C library can fail without its own files being named.
        if !ran.status.success() && (blames(&ran, &runtime) || self.links_with_stubs()?) {
            return self.with_stubs(&first_line(&ran));
        }
        let shortfalls = addition.shortfalls;
        let shortfall = (!shortfalls.is_empty()).then(|| shortfalls.join("; "));
        self.finish(&job, &ran, shortfall)
    }

    fn job_with_stubs(&self) -> Result<Job> {
        interrupt::check()?;
        let stubs = stubs::object(self.session).ok().map(Into::into);
        Ok(self.job(&Addition::default(), self.files(stubs)))
    }

    fn links_with_stubs(&self) -> Result<bool> {
        Ok(self.run(&self.job_with_stubs()?)?.status.success())
    }

    fn with_stubs(&self, cause: &str) -> Result<ExitStatus> {
        let job = self.job_with_stubs()?;
        let shortfall = format!("linked without the runtime, so nothing will be measured: {cause}");
        self.finish(&job, &self.run(&job)?, Some(shortfall))
    }

    fn finish(&self, job: &Job, ran: &Captured, shortfall: Option<String>) -> Result<ExitStatus> {
        // A link can take minutes, and is not repeated just to colour a warning.
        let status = if ran.status.success() {
            ran.show()
        } else {
            self.session.runner.replay(job, ran)?
        };
        if let Some(what) = shortfall.filter(|_| status.success()) {
            self.session.fall_short(&self.session.subject(), &what)?;
        }
        Ok(status)
    }

    fn run(&self, job: &Job) -> Result<Captured> {
        let mut ran = self.session.runner.capture(job)?;
        if self.has_units && self.session.compiler.family == Family::Flang {
            drop_unused_flag_warnings(&mut ran.stderr);
        }
        Ok(ran)
    }

    fn announce(&self, inputs: &Inputs, addition: &Addition) {
        let session = self.session;
        if !session.options.verbose {
            return;
        }
        let variant = Variant {
            mpi: addition.insertions.iter().any(|(title, _)| title == "MPI"),
            openmp: match session.options.mode {
                Mode::Chosen(chosen) => chosen.openmp,
                _ => session.has_openmp() || objects::have_openmp(inputs),
            },
        };
        say(format_args!("linking the {} runtime", variant.name()));
    }

    /// The words that add the runtime, whose first object also carries the link's own records.
    fn runtime(&self, gathered: &Table) -> Result<Vec<OsString>> {
        let session = self.session;
        let has_libc =
            |argument: &Argument| argument.role == Role::Library && argument.value == "c";
        ensure!(
            !session.line.has(Role::NoDefaultLibraries) || self.arguments.iter().any(has_libc),
            "the link leaves out the C library"
        );
        let library = self.library()?;
        let build = table::build_record("link", &session.invocation.compiler, &session.line);
        let table = Table {
            regions: [gathered.regions.clone(), session.unprobed_records.clone()].concat(),
            builds: [gathered.builds.clone(), table::lines([&build])].concat(),
            loops: gathered.loops.clone(),
            mpi_header_folder: None,
        };
        let start = table.added_to(&fs::read(&library.start)?);
        let start = start.context("the target's objects are not in ELF")?;
        let path = session.runner.folder.join("rsinst-start.o");
        fs::write(&path, start).with_context(|| unwritable(&path))?;
        Ok(self.runtime_words([path, library.sampler, library.archive].map(Into::into)))
    }

    fn library(&self) -> Result<Library> {
        let session = self.session;
        let (line, compiler) = (&session.line, &session.compiler);
        let flavour = if is_shared(line) {
            Flavour::SharedLibrary
        } else {
            Flavour::Executable
        };
        if !compiler.shares_host_libc() {
            match Library::compiled(&compiler.c_toolchain(), flavour, &session.cache) {
                // A driver without a C compiler may still take the host's runtime.
                Err(_) if compiler.targets_host() => {}
                built => return Ok(built?),
            }
        }
        Ok(Library::precompiled(flavour, &session.runner.folder)?)
    }

    fn runtime_words(&self, files: [OsString; 3]) -> Vec<OsString> {
        let mut words = self.files(files);
        if self.session.options.traces {
            words.insert(0, "-Wl,-u,rsinst_traces_by_default".into());
        }
        if self.session.line.has(Role::Static) {
            let requests = WEAK_THREAD_FUNCTIONS.split(' ');
            let requests = requests.map(|name| format!(",-u,pthread_{name}"));
            words.push(format!("-Wl{}", String::from_iter(requests)).into());
            words.push(FOR_STATIC_SAMPLES.into());
        }
        words.extend(SYSTEM_LIBRARIES.iter().map(Into::into));
        if self.session.line.has(Role::NoDefaultLibraries) {
            // As libtool links C++: the libraries that the driver would add stand before ours.
            let libraries = self.session.line.with_role(Role::Library);
            let repeated = libraries
                .filter(|library| ["c", "m", "gcc"].iter().any(|name| library.value == *name));
            words.extend(line::render(repeated));
        }
        words
    }

    /// Words for these inputs that no `-x` on the line can turn into sources.
    fn files(&self, inputs: impl IntoIterator<Item = OsString>) -> Vec<OsString> {
        let has_language = self.session.line.has(Role::Language);
        let protected = |word: OsString| {
            let is_file = !word.as_encoded_bytes().starts_with(b"-");
            (has_language && is_file)
                .then(|| "-Xlinker".into())
                .into_iter()
                .chain([word])
        };
        let inputs = inputs.into_iter();
        let inputs = inputs.map(|word| self.for_host_only(&word).unwrap_or(word));
        inputs.flat_map(protected).collect()
    }

    /// Clang takes a device's part out of each `.o` file, and gold refuses one that is empty. A file
    /// with another ending goes to the host's link alone, unlike one after `-Xlinker`.
    fn for_host_only(&self, word: &OsStr) -> Option<OsString> {
        let session = self.session;
        let chooses_gold = |word: &OsString| {
            let word = word.to_string_lossy();
            word.ends_with("=gold") || word.ends_with("ld.gold")
        };
        let object = Path::new(word).strip_prefix("/").ok()?;
        let is_refused = object.extension()? == "o"
            && session.compiler.family == Family::Clang
            && self.words.iter().any(chooses_gold)
            && device::asked_for(session).is_some();
        // With the whole path in it, the linker's complaints still name the object.
        let alias = is_refused.then(|| session.runner.folder.join(object))?;
        let alias = alias.with_extension("o.host");
        fs::create_dir_all(alias.parent()?).ok()?;
        fs::copy(word, &alias).ok().map(|_| alias.into())
    }

    fn job(&self, addition: &Addition, tail: Vec<OsString>) -> Job {
        let mut insertions = Vec::from_iter(addition.insertions.iter().map(|(_, added)| added));
        insertions.sort_by_key(|added| Reverse(added.position));
        let mut words = self.words.clone();
        for added in insertions {
            let at = added.position.min(self.words.len());
            words.splice(at..at, self.files(added.arguments.iter().cloned()));
        }
        self.session.users_job([words, tail].concat())
    }
}

fn is_shared(line: &CommandLine) -> bool {
    line.has(Role::Shared) || line.tells_linker(&["-shared", "--shared", "-Bshareable"])
}

/// Whether the linker names one of the files that the wrapper added.
fn blames(ran: &Captured, added: &[OsString]) -> bool {
    let mut files = added
        .iter()
        .map(|word| word.as_encoded_bytes())
        .filter(|word| word.starts_with(b"/"));
    files.any(|file| memmem::find(&ran.stderr, file).is_some())
}

/// A linker gives the place on one line, ending in a colon, and the fault on the next.
fn first_line(ran: &Captured) -> String {
    let text = String::from_utf8_lossy(&ran.stderr);
    let fault = text.lines().find(|line| !line.ends_with(':'));
    fault.map_or_else(|| ran.status.to_string(), str::to_owned)
}
