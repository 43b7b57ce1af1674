//! One command from start to end: its sources in turn, then its link.

use std::env;
use std::path::Path;
use std::process::ExitStatus;
use std::sync::Arc;

use anyhow::{Context, Result};
use rsinst_runtime::{Flavour, Library};
use rsinst_toolchain::launchers::is_launcher;
use rsinst_toolchain::line::Kind;

use crate::compile::{self, Unit, Unprobed, device, line_tables};
use crate::compiler::{Compiler, Family};
use crate::driver::DriverName;
use crate::filters::Filters;
use crate::invocation::Invocation;
use crate::line::{self, Argument, CommandLine, Dialect, Role, likely_dialect, response_file};
use crate::message::say;
use crate::options::Mode;
use crate::plan::{Goal, Plan};
use crate::process::{NESTED_VARIABLE, Runner};
use crate::session::{Outcome, Session, private_folder};
use crate::{f2py, interrupt, link, table};

const NO_COMPILER: &str = "it does not seem to run a compiler";

pub fn run(invocation: &Invocation) -> Result<Outcome> {
    let options = &invocation.options;
    let working_folder = env::current_dir().unwrap_or_default();
    let likely = likely_dialect(&invocation.compiler);
    let (mut line, mut plan) = match read(invocation, likely, &working_folder) {
        Ok(read) => read,
        Err(reason) => return Ok(Outcome::PassThrough(reason)),
    };
    interrupt::watch().context("cannot set up signal handling")?;
    let folder = private_folder().context("cannot make a temporary folder; set TMPDIR")?;
    let cache = rsinst_runtime::open_cache(folder.path());
    let compiler = if options.dry_run {
        Compiler::guess(&invocation.compiler, &line)
    } else {
        Compiler::identify(&invocation.compiler, &line, &cache)
    };
    if compiler.dialect != likely {
        (line, plan) = match read(invocation, compiler.dialect, &working_folder) {
            Ok(read) => read,
            Err(reason) => return Ok(Outcome::PassThrough(reason)),
        };
    }
    plan.leave_sources_if_in_doubt(&line, compiler.dialect);
    if !compiler.has_syntax_check() {
        line.take_missing_inputs_as_values();
    }
    if matches!(compiler.family, Family::Clang | Family::Flang) {
        line.drop_end_of_flags();
    }
    let runner = Runner {
        folder: folder.path().to_owned(),
        verbose: options.verbose,
    };
    Session {
        invocation,
        options,
        line,
        plan,
        compiler,
        cache,
        filters: Arc::new(Filters::read(&options.filters)?),
        runner,
        working_folder,
        unprobed_records: Vec::new(),
        flags_for_host: Vec::new(),
    }
    .execute()
}

fn read(
    invocation: &Invocation,
    dialect: Dialect,
    folder: &Path,
) -> Result<(CommandLine, Plan), &'static str> {
    if invocation.options.mode == Mode::None {
        return Err("the mode is none");
    }
    if env::var_os(NESTED_VARIABLE).is_some() {
        return Err("another rsinst wraps this command");
    }
    let words = response_file::expand(&invocation.words).ok_or("its response files never end")?;
    let line = CommandLine::parse_in(dialect, &words);
    let plan = Plan::of(&line, folder)?;
    // What may be the user's own program must not be asked for its version.
    let is_object = |operand: &Argument| {
        let suffix = Path::new(&operand.value).extension().unwrap_or_default();
        suffix == "o" || suffix == "a"
    };
    let has_inputs = !plan.sources.is_empty() || line.with_role(Role::Operand).any(is_object);
    if !has_inputs && plan.goal != Goal::TestLink && DriverName::of(&invocation.compiler).is_none()
    {
        if plan.goal == Goal::Objects && !is_launcher(&invocation.compiler) {
            let program = invocation.compiler.display();
            say(format_args!(
                "note: {program} runs unchanged, because no file on its line is a known kind of source; \
                 if it is no compiler, `rsinst run` measures it"
            ));
        }
        return Err(NO_COMPILER);
    }
    Ok((line, plan))
}

impl Session<'_> {
    fn execute(mut self) -> Result<Outcome> {
        if self.plan.goal == Goal::TestLink {
            return link::test_link(&self);
        }
        let doubt = self.plan.doubt.clone();
        if let Some(doubt) = &doubt
            && self.plan.goal == Goal::Link
            && !link::needs_runtime(&self)
        {
            self.fall_short(&self.subject(), &format!("built without probes: {doubt}"))?;
            return Ok(Outcome::PassThrough("it is not known what it does"));
        }
        let has_sources = doubt.is_some() || !self.plan.sources.is_empty();
        if !self.compiler.is_known() && !has_sources && !link::needs_runtime(&self) {
            return Ok(Outcome::PassThrough(NO_COMPILER));
        }
        self.give_notes();
        let obstacle = self.obstacle()?;
        if let Some(obstacle) = obstacle.as_ref().filter(|_| self.plan.goal == Goal::Link) {
            let what = format!("built without probes: {obstacle}");
            self.fall_short(&self.subject(), &what)?;
            return Ok(Outcome::PassThrough("the runtime cannot be linked"));
        }
        let device_pass = device::asked_for(&self).filter(|_| obstacle.is_none());
        let has_device_pass = device_pass.is_some();
        let obstacle = obstacle.or(device_pass).or(doubt);
        let unprobed = Unprobed::among(&self, obstacle.as_deref());
        let records = unprobed.iter().map(|source| source.record(&self));
        self.unprobed_records = table::lines(records);
        if has_device_pass && !self.plan.sources.is_empty() {
            self.flags_for_host = line_tables::for_host_alone(&self);
        }
        if obstacle.is_some() {
            self.plan.sources.clear();
        }
        if self.plan.goal == Goal::Objects && self.plan.sources.is_empty() && unprobed.is_empty() {
            return Ok(Outcome::PassThrough("it has no source to instrument"));
        }
        let announce = || match &self.plan.doubt {
            Some(doubt) if unprobed.len() > 1 => {
                self.fall_short(&self.subject(), &format!("built without probes: {doubt}"))
            }
            _ => unprobed
                .iter()
                .try_for_each(|source| source.announce(&self)),
        };
        // An error must come before any output is made, and a warning only with the output.
        if self.options.strict {
            announce()?;
        }
        let outcome = self.build(&unprobed)?;
        if matches!(outcome, Outcome::Ended(status) if status.success()) {
            announce()?;
        }
        Ok(outcome)
    }

    fn build(&self, unprobed: &[Unprobed]) -> Result<Outcome> {
        let units = self
            .plan
            .sources
            .iter()
            .map(|&index| Unit::new(self, index));
        let units = units.collect::<Result<Vec<_>>>()?;
        if self.driver_refuses(&units)? {
            return Ok(Outcome::PassThrough("the compiler refuses it"));
        }
        // Like the driver, go on to the other sources after one has failed.
        let mut statuses = Vec::new();
        for unit in &units {
            statuses.push(compile::compile(self, unit)?);
        }
        let failure = statuses.into_iter().find(|status| !status.success());
        Ok(Outcome::Ended(match (self.plan.goal, failure) {
            (Goal::Objects, _) => {
                let status = self.compile_rest(unprobed)?;
                failure.unwrap_or(status)
            }
            (_, Some(failure)) => failure,
            (_, None) => {
                let status = link::link(self, &units)?;
                if status.success() && !self.options.dry_run {
                    self.filters.note_unmatched(self.subject().as_ref());
                }
                status
            }
        }))
    }

    fn give_notes(&self) {
        for note in &self.options.notes {
            say(format_args!("note: {note}"));
        }
        self.filters.note_ignored();
        let wants_openmp = matches!(self.options.mode, Mode::Chosen(variant) if variant.openmp);
        if wants_openmp && !self.has_openmp() && !self.plan.sources.is_empty() {
            say(
                "note: the mode includes OpenMP, but directives stay off without the compiler's \
                 OpenMP flag, such as -fopenmp",
            );
        }
    }

    /// Why nothing that this command builds could be linked with the runtime.
    fn obstacle(&self) -> Result<Option<String>> {
        if self.plan.goal == Goal::Objects && self.line.has(Role::Freestanding) {
            return Ok(Some(
                "freestanding code has no C library, which rsinst's runtime needs".into(),
            ));
        }
        if f2py::will_link_plainly(&self.line) {
            return Ok(Some(f2py::OBSTACLE.into()));
        }
        let has_nothing_to_probe = self.plan.goal == Goal::Objects && self.plan.sources.is_empty();
        if has_nothing_to_probe || self.compiler.targets_host() || self.options.dry_run {
            return Ok(None);
        }
        let built = Library::compiled(
            &self.compiler.c_toolchain(),
            Flavour::Executable,
            &self.cache,
        );
        interrupt::check()?;
        let target = self.compiler.target_name();
        Ok(built
            .err()
            .map(|cause| format!("the runtime cannot be built for {target} ({cause})")))
    }

    /// A wrong flag is reported once for the command, not once for each of its parts.
    fn driver_refuses(&self, units: &[Unit]) -> Result<bool> {
        let compiles_only = self.plan.goal == Goal::Objects;
        let has_rest = compiles_only && self.line.with_role(Role::Operand).count() > units.len();
        if units.len() + usize::from(has_rest) < 2
            || self.options.dry_run
            || !self.compiler.has_syntax_check()
            || units.iter().any(Unit::is_piped)
        {
            return Ok(false);
        }
        // With `-c`, GCC compiles the sources even if it refuses an input of the linker.
        let is_asked = |it: &&Argument| !compiles_only || it.kind() != Some(Kind::LinkerInput);
        let mut job = self.job(line::render(self.line.arguments.iter().filter(is_asked)));
        job.arguments.insert(0, "-###".into());
        Ok(!self.runner.capture(&job)?.status.success())
    }

    /// Gives the compiler those operands of a `-c` line that are no sources of ours.
    fn compile_rest(&self, unprobed: &[Unprobed]) -> Result<ExitStatus> {
        let is_rest =
            |(index, _): &(usize, &Argument)| self.plan.sources.binary_search(index).is_err();
        let rest = self.line.arguments.iter().enumerate().filter(is_rest);
        let rest: Vec<&Argument> = rest.map(|(_, argument)| argument).collect();
        if rest.iter().all(|argument| argument.role != Role::Operand) {
            return Ok(ExitStatus::default());
        }
        let words = match self.plan.sources[..] {
            [] => [&self.invocation.words[..], &self.flags_for_host].concat(),
            _ => line::render(rest),
        };
        let status = self.show_or_print(&self.users_job(words))?;
        if status.success() && !self.options.dry_run {
            for source in unprobed {
                source.list_in_object(self);
            }
        }
        Ok(status)
    }
}
