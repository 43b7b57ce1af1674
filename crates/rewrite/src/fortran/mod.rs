//! The rewriter for Fortran, in free and fixed form.
//!
//! `unit` reads the text into normalised statements and `outline` finds how they nest. `symbols`
//! and `weight` ask the grammar what declarations and expressions mean. `procedures`, `constructs`
//! and `locks` choose the probes, and `splice` writes them into the original text.

mod analysis;
mod annotations;
mod barred;
mod blocks;
mod bounds;
mod classify;
mod constructs;
mod grammar;
mod includes;
mod intrinsics;
mod lines;
mod locks;
mod loop_constructs;
mod loops;
mod mpi_calls;
mod normalise;
mod openacc;
mod outline;
mod pomp;
mod probes;
mod procedures;
mod prologue;
mod recursion;
mod rewriter;
mod splice;
mod symbols;
#[cfg(test)]
mod tests;
mod unit;
mod weight;

use std::cell::RefCell;
use std::collections::HashSet;

use self::analysis::Analysis;
use self::blocks::{Block, Unmatched};
use self::classify::Kind;
pub use self::includes::with_included_files;
use self::outline::{Outline, ScopeKind};
use self::pomp::Annotations;
use self::probes::{Probes, Style};
use self::prologue::Prologue;
use self::rewriter::Rewriter;
use self::splice::Splicer;
use self::symbols::Symbols;
use self::unit::Unit;
use crate::mpi_layer::{MEASURED_AS_MPI, profiling_names};
use crate::openmp::{Directive, Treatment};
use crate::{Effort, FortranForm, Functions, Host, Options, Refusal, Rewritten, Source, selection};

pub fn rewrite(
    source: Source,
    form: FortranForm,
    options: &Options,
    host: &dyn Host,
) -> Result<Rewritten, Refusal> {
    let unit = Unit::read(source, form, options.openmp, &mut |name, _| {
        host.include(name)
    })?;
    let outline = Outline::of(&unit)?;
    let analysis = Analysis {
        unit: &unit,
        outline: &outline,
        symbols: Symbols::new(&unit, &outline),
        annotations: Annotations::find(&unit, options),
        options,
        host,
        file_names: RefCell::default(),
    };
    if analysis.reads_its_flags() {
        return Err(Refusal(
            "they would change what compiler_options() returns; move that call to a file of its \
             own"
            .into(),
        ));
    }
    let scopes = 0..outline.scopes.len();
    let blocks: Vec<_> = scopes.clone().map(|scope| analysis.blocks(scope)).collect();
    let barred = analysis.barred(&blocks);
    let procedures: Vec<(usize, Prologue)> = scopes
        .filter(|&scope| outline.scopes[scope].is_executable())
        .map(|scope| (scope, analysis.prologue(scope)))
        .collect();
    let mut rewriter = Rewriter {
        analysis: &analysis,
        splicer: Splicer::new(&unit, &outline),
        scope: 0,
        probes: Probes::default(),
        saves_all: false,
        region_variables: Vec::new(),
    };
    let styles = analysis.declaration_styles();
    let layers = analysis.mpi_layers();
    let mut result = Rewritten {
        loops: loops::list(&analysis),
        ..Rewritten::default()
    };
    for (&(scope, prologue), omission) in procedures.iter().zip(analysis.omissions(&procedures)) {
        rewriter.scope = scope;
        let layer = layers[scope].then_some(MEASURED_AS_MPI);
        rewriter.probe_procedure(prologue, barred[scope].or(layer).or(omission));
        rewriter.probe_annotations(prologue.execution, barred[scope].is_none());
        if barred[scope].is_none() && options.effort < Effort::FunctionsOnly {
            rewriter.keep_lines_of_mpi_calls();
        }
        if options.openmp && options.effort < Effort::FunctionsOnly && barred[scope].is_none() {
            rewriter.probe_openmp(&blocks[scope]);
        }
        if options.openacc && barred[scope].is_none() {
            rewriter.probe_openacc();
        }
        let mut probes = std::mem::take(&mut rewriter.probes);
        let declarations = probes.declarations(styles[scope]);
        rewriter
            .splicer
            .first_before(prologue.declarations, declarations);
        probes.regions.sort_by_key(|record| record.line);
        result.regions.append(&mut probes.regions);
        result.shortfalls.append(&mut probes.shortfalls);
    }
    result.may_hide_errors = rewriter.splicer.has_moved_any();
    let text = rewriter.splicer.finish();
    result.text = text.ok_or_else(|| Refusal("its statements overlap".into()))?;
    Ok(result)
}

impl Analysis<'_> {
    /// For each procedure, the reason why the options leave it out.
    fn omissions(&self, procedures: &[(usize, Prologue)]) -> Vec<Option<&'static str>> {
        match self.options.functions {
            Functions::All => vec![None; procedures.len()],
            Functions::None => vec![Some("-functions=none"); procedures.len()],
            Functions::Auto => {
                let name = |&(scope, _): &(usize, _)| self.outline.scopes[scope].short_name();
                let names = procedures.iter().map(name).collect();
                let mut facts: Vec<_> = (procedures.iter())
                    .map(|(scope, prologue)| self.facts(*scope, prologue.declarations, &names))
                    .collect();
                let scopes = Vec::from_iter(procedures.iter().map(|procedure| procedure.0));
                self.mark_recursion(&scopes, &mut facts);
                selection::select(&facts)
            }
        }
    }

    /// For each scope, how it declares the entry points.
    fn declaration_styles(&self) -> Vec<Style> {
        let names_variant = |&index: &usize| {
            self.outline.kinds[index] == Kind::Directive
                && self.unit.statements[index]
                    .text
                    .starts_with("declarevariant")
        };
        let mut styles: Vec<Style> = Vec::new();
        for scope in &self.outline.scopes {
            let inherits = scope
                .host
                .is_some_and(|host| styles[host] == Style::External);
            styles.push(match scope.kind {
                ScopeKind::SeparateProcedure => Style::Pure,
                _ if inherits || scope.body.iter().any(names_variant) => Style::External,
                _ => Style::Interface,
            });
        }
        styles
    }

    /// For each scope, whether it takes the place of an MPI procedure that the file calls in turn.
    fn mpi_layers(&self) -> Vec<bool> {
        let statements = self.unit.statements.iter().enumerate();
        let called: HashSet<&str> = statements
            .filter(|(_, statement)| statement.text.contains("pmpi_"))
            .flat_map(|(index, _)| self.mentions(index))
            .collect();
        let is_layer = |scope: &outline::Scope| {
            let names = profiling_names(&scope.short_name());
            scope.kind == ScopeKind::Procedure
                && scope.host.is_none()
                && names.iter().any(|name| called.contains(&**name))
        };
        self.outline.scopes.iter().map(is_layer).collect()
    }
}

impl Rewriter<'_> {
    fn probe_openmp(&mut self, blocks: &Result<Vec<Block>, Unmatched>) {
        let unit = self.analysis.unit;
        let scope = &self.analysis.outline.scopes[self.scope];
        match blocks {
            Ok(blocks) => {
                let is_save = |&index: &usize| unit.statements[index].text == "save";
                self.saves_all = scope.kind != ScopeKind::Program && scope.body.iter().any(is_save);
                self.probe_locks(blocks);
                self.probe_constructs(blocks);
            }
            Err(Unmatched(index)) => {
                self.probes.shortfalls.push(format!(
                    "the OpenMP constructs of {}: no match for the directive at line {}",
                    scope.name,
                    unit.place(*index).line
                ));
                for &at in &scope.body {
                    let has_region = |found: &Directive| {
                        !found.is_end && found.treatment() != Treatment::Untouched
                    };
                    if let Some(directive) = self.analysis.directive(at).filter(has_region) {
                        let record = directive.record(&self.analysis.place(at, at));
                        self.probes
                            .omit(record, "the procedure's directives do not match");
                    }
                }
            }
        }
    }
}
