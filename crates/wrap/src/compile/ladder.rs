//! Tries rewritten texts with fewer and fewer probes, until one compiles.

use std::collections::HashSet;
use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result, anyhow, ensure};
use rsinst_model::Record;
use rsinst_model::loops::Loop;
use rsinst_rewrite::{Effort, Language, Rewritten};

use super::compilation::Compilation;
use super::jobs::Jobs;
use super::original::Original;
use super::text::Text;
use super::{
    device, diagnostics, directives, fortran, line_tables, object_file, remarks, rewriting,
    unprobed,
};
use crate::compiler::Family;
use crate::line::{Dialect, Role};
use crate::message::say;
use crate::process::{Captured, Job, unwritable};
use crate::table::{self, Table};

/// One way to rewrite a text.
struct Rung {
    effort: Effort,
    has_functions: bool,
    /// Which regions lose their probes.
    loss: Option<&'static str>,
}

const fn rung(effort: Effort, has_functions: bool, loss: Option<&'static str>) -> Rung {
    Rung {
        effort,
        has_functions,
        loss,
    }
}

const RUNGS: &[Rung] = &[
    rung(Effort::Full, true, None),
    rung(Effort::Relaxed, true, None),
    rung(Effort::Cautious, true, Some("some OpenMP constructs")),
    rung(Effort::FunctionsOnly, true, Some("OpenMP constructs")),
    rung(Effort::Relaxed, false, Some("functions")),
];

const INVALID: &str = "the original does not compile";
const REFUSED: &str = "the compiler refused the source with probes in it";

pub struct Ladder<'a, 'b> {
    jobs: Jobs<'a>,
    original: &'b mut Original<'a>,
    /// The regions of the first rung.
    wanted: Vec<Record>,
    listed: Vec<Loop>,
    /// The same as their section holds them.
    loops: Vec<u8>,
}

impl<'a, 'b> Ladder<'a, 'b> {
    pub fn new(jobs: Jobs<'a>, original: &'b mut Original<'a>) -> Self {
        Self {
            jobs,
            original,
            wanted: Vec::new(),
            listed: Vec::new(),
            loops: Vec::new(),
        }
    }

    pub fn into_regions_and_loops(self) -> (Vec<Record>, Vec<u8>) {
        (self.wanted, self.loops)
    }

    /// Makes the unit's object, and returns what it lacks. An error is the reason for no probes.
    pub fn descend(&mut self) -> Result<Vec<String>> {
        rewriting::check_coverage(self.jobs)?;
        let text = Text::of(self.jobs)?;
        device::check_plan(self.jobs, Some(&text.bytes))?;
        let has_modules = self.jobs.session.line.has(Role::CxxModules);
        ensure!(
            !has_modules || !directives::is_module_unit(&text.bytes),
            "it is a C++ module unit"
        );
        let mut complaint = String::new();
        let mut refused = Vec::new();
        for (number, rung) in RUNGS.iter().enumerate() {
            let options = rewriting::options(self.jobs, rung.effort, rung.has_functions);
            let mut rewritten = text.rewrite(&options)?;
            self.list_unread_header(&text, &mut rewritten);
            let is_lenient = number > 0;
            if number == 0 {
                self.wanted.clone_from(&rewritten.regions);
                self.loops = table::packed(&rewritten.loops)?;
                self.listed = std::mem::take(&mut rewritten.loops);
                if self.needs_check(&text, &rewritten) {
                    if text.is_same_as(&rewritten.text) && self.can_take_original() {
                        self.take_original(&self.table(&text, &rewritten.regions))?;
                        return Ok(rewritten.shortfalls);
                    }
                    self.original.start_check()?;
                }
            } else if refused.contains(&rewritten.text) {
                continue;
            }
            if rung.loss.is_some() {
                if rewritten
                    .regions
                    .iter()
                    .all(|region| !region.omitted.is_empty())
                {
                    continue;
                }
                self.mark_losses(&mut rewritten.regions);
            }
            let table = self.table(&text, &rewritten.regions);
            self.write_source(&text, &rewritten.text, &table)?;
            let how = Compilation {
                object: &self.object(),
                is_raw: text.is_raw,
                is_lenient,
                relies_on_aliasing: rewritten.relies_on_aliasing,
            };
            let Some(failure) = self.attempt(&text, &table, how)? else {
                let loss = rung
                    .loss
                    .map(|loss| format!("{loss} have no probes, because {REFUSED} ({complaint})"));
                return Ok(loss.into_iter().chain(rewritten.shortfalls).collect());
            };
            if rung.loss.is_none() {
                complaint = diagnostics::without_colours(&failure.first_error());
            }
            if is_lenient || self.jobs.unit.is_fortran() {
                refused.push(rewritten.text);
            }
        }
        Err(anyhow!(complaint).context(REFUSED))
    }

    fn list_unread_header(&self, text: &Text, rewritten: &mut Rewritten) {
        const REASON: &str = "it exists in precompiled form only";
        if let Some(header) = &text.notes.unread_header {
            let record = unprobed::file_record(self.jobs.session, header.as_ref(), REASON);
            let shortfall = format!(
                "the functions of {} have no probes, because {REASON}",
                record.name
            );
            rewritten.shortfalls.push(shortfall);
            rewritten.regions.push(record);
        }
    }

    /// Whether the original must be checked even if the rewritten text compiles in silence.
    fn needs_check(&self, text: &Text, rewritten: &Rewritten) -> bool {
        let by_text = || match self.jobs.unit.is_fortran() {
            // Probes change what a module's file says of its procedures.
            true => fortran::modules_not_used_within(&text.bytes) != Some(Vec::new()),
            false => directives::makes_errors(&text.bytes),
        };
        self.original.is_compiled()
            || Original::needs_check(self.jobs)
            || text.notes.needs_check
            || rewritten.may_hide_errors
            || by_text()
    }

    fn can_take_original(&self) -> bool {
        let has_lines = || {
            line_tables::flags(self.jobs).is_empty()
                || !self.original.is_compiled() && Original::can_get_lines(self.jobs)
        };
        !self.jobs.session.options.keep && !self.is_bitcode() && has_lines()
    }

    /// A text without probes needs no compilation beside the original's.
    fn take_original(&mut self, table: &Table) -> Result<()> {
        ensure!(self.original.compile_with_lines()?.success(), INVALID);
        device::check_object(self.jobs, &self.jobs.unit.object)?;
        object_file::add_table(&self.jobs.unit.object, table)
    }

    /// Where the rewritten text is compiled to. Side files are named after it.
    fn object(&self) -> PathBuf {
        let Jobs { session, unit } = self.jobs;
        match session.line.has(Role::PairedFile) {
            true => unit.object.clone(),
            false => unit.folder.join("rewritten.obj"),
        }
    }

    /// Lists what the first rung would have probed and this one does not, with the true reason.
    fn mark_losses(&self, regions: &mut Vec<Record>) {
        regions.retain(|region| region.omitted.is_empty());
        let probed: HashSet<Record> = regions.iter().cloned().collect();
        for region in self.wanted.iter().filter(|region| !probed.contains(region)) {
            let omitted = if region.omitted.is_empty() {
                REFUSED
            } else {
                &region.omitted
            };
            regions.push(Record {
                omitted: omitted.into(),
                ..region.clone()
            });
        }
    }

    fn table(&self, text: &Text, regions: &[Record]) -> Table {
        let session = self.jobs.session;
        let header_folder = if self.jobs.unit.is_fortran() {
            let mut folders = session.compiler.include_folders(&session.line).into_iter();
            folders.find(|folder| folder.join("mpi.h").is_file())
        } else {
            directives::mpi_header_folder(&text.bytes)
        };
        Table {
            mpi_header_folder: header_folder.map(|folder| session.working_folder.join(folder)),
            loops: self.loops.clone(),
            ..super::table_of(session, regions)
        }
    }

    /// Compiles the rewritten text to the unit's object, or returns the compiler's refusal. Fails
    /// if the original does.
    fn attempt(
        &mut self,
        text: &Text,
        table: &Table,
        how: Compilation,
    ) -> Result<Option<Captured>> {
        let Jobs { session, unit } = self.jobs;
        let is_in_place = session.line.has(Role::PairedFile);
        let mut job = self.jobs.rewritten(how);
        let question = remarks::flags(self.jobs, &self.listed);
        job.arguments.extend_from_slice(&question);
        let mut ran = self.run_with_current_modules(text, &job)?;
        if !ran.status.success() && !question.is_empty() && remarks::may_crash(self.jobs) {
            job = self.jobs.rewritten(how);
            ran = self.run_with_current_modules(text, &job)?;
        }
        let was_compiled = self.original.is_compiled();
        self.settle(Some((&ran, how)))?;
        if !ran.status.success() {
            if is_in_place && was_compiled {
                self.original.restore()?;
            }
            return Ok(Some(ran));
        }
        if is_in_place && !was_compiled && self.original.is_compiled() {
            // The original has overwritten the object and the files that go with it.
            ran = session.runner.capture(&job)?;
            ensure!(ran.status.success(), ran.first_error());
        }
        device::check_object(self.jobs, how.object)?;
        let mut table = table.clone();
        if let Some(loops) = remarks::annotated(self.jobs, &self.listed) {
            table.loops = table::packed(&loops)?;
        }
        object_file::publish(unit, how.object, &table)?;
        self.keep_source()?;
        Ok(None)
    }

    /// A Fortran text that uses its own module reads the file that the original's check writes.
    fn run_with_current_modules(&mut self, text: &Text, job: &Job) -> Result<Captured> {
        let Jobs { session, unit } = self.jobs;
        if !unit.is_fortran() || self.original.is_compiled() {
            return session.runner.capture(job);
        }
        if let Some(expected) = fortran::modules_not_used_within(&text.bytes) {
            let ran = session.runner.capture(job)?;
            if !fortran::wrote_other_modules(&unit.module_folder(), &expected) {
                return Ok(ran);
            }
        }
        self.settle(None)?;
        session.runner.capture(job)
    }

    /// Checks the original, and compiles it, as far as an attempt at the rewritten text and that
    /// check leave a doubt.
    fn settle(&mut self, attempt: Option<(&Captured, Compilation)>) -> Result<()> {
        let jobs = self.jobs;
        if attempt.is_some_and(|(ran, _)| ran.is_silent()) && self.original.trust() {
            return Ok(());
        }
        let is_settled = match (self.original.checked()?, attempt) {
            (Some(check), Some((ran, how))) => agrees(jobs, check, ran, how)?,
            (check, _) => check.is_some(),
        };
        if is_settled {
            return Ok(());
        }
        let status = self.original.compile()?;
        if let Some((_, how)) = attempt.filter(|_| !status.success()) {
            let _ = fs::remove_file(how.object);
        }
        ensure!(status.success(), INVALID);
        Ok(())
    }

    fn write_source(&self, text: &Text, rewritten: &[u8], table: &Table) -> Result<()> {
        let Jobs { session, unit } = self.jobs;
        let mut bytes = match unit.language {
            _ if session.options.no_line_markers => directives::without_markers(rewritten),
            // Only a whole preprocessor's output is known to start with the two that gfortran wants.
            Language::Fortran(_) if !session.line.has(Role::Preprocessed) => {
                fortran::named(rewritten, &text.name)
            }
            _ if directives::starts_with_marker(rewritten) => rewritten.to_vec(),
            Language::Fortran(_) => fortran::named(rewritten, &text.name),
            _ => [&directives::marker(1, &text.name), rewritten].concat(),
        };
        let is_fixed_form = matches!(unit.language, Language::Fortran(form) if form.fixed);
        if is_fixed_form && session.compiler.family == Family::Flang && session.has_openmp() {
            bytes = fortran::with_indented_markers(&bytes);
        }
        if session.compiler.dialect == Dialect::IntelFortran && unit.is_fortran() {
            fortran::drop_repeated_first_marker(&mut bytes);
        }
        if self.is_bitcode() {
            bytes.extend(table.as_assembly().bytes());
        }
        let path = self.source_path();
        fs::write(&path, bytes).with_context(|| unwritable(&path))
    }

    /// Whether the object takes no section, so that the text must bring its table along.
    fn is_bitcode(&self) -> bool {
        let session = self.jobs.session;
        session.compiler.family == Family::Clang
            && session.line.switch(Role::LinkTimeOptimisation) == Some(true)
    }

    fn source_path(&self) -> PathBuf {
        self.jobs
            .unit
            .rewritten_path(self.jobs.session.compiler.family)
    }

    /// Beside the sources, the next `*.f90` would pick the copy up.
    fn keep_source(&self) -> Result<()> {
        if self.jobs.session.options.keep {
            let source = self.source_path();
            let place = self.jobs.session.runner.folder.with_file_name("");
            let folder = tempfile::TempDir::with_prefix_in("rsinst-kept-", place)?.keep();
            let copy = folder.join(source.file_name().unwrap_or_default());
            fs::copy(&source, &copy).with_context(|| unwritable(&copy))?;
            say(format_args!(
                "{}: the rewritten source is kept as {}",
                self.jobs.unit.name,
                copy.display()
            ));
        }
        Ok(())
    }
}

/// Whether the original's check has said all that its full compilation would. A new message for the
/// rewritten text leaves no doubt if it is the front end's, which has judged the original already.
fn agrees(jobs: Jobs, check: &Captured, ran: &Captured, how: Compilation) -> Result<bool> {
    let said = match jobs.session.compiler.family {
        Family::Clang => diagnostics::without_macro_warnings(&ran.stderr),
        _ => ran.stderr.clone(),
    };
    if !ran.status.success() || !diagnostics::adds_messages(&check.stderr, &said) {
        return Ok(ran.status.success());
    }
    if diagnostics::has_back_end_message(&said) {
        return Ok(false);
    }
    let front_end = jobs.session.runner.capture(&jobs.check_rewritten(how))?;
    Ok(front_end.status.success() && !diagnostics::adds_messages(&front_end.stderr, &ran.stderr))
}
