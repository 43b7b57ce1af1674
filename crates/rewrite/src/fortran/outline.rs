//! How statements nest: program units, procedures and DO loops.

use std::collections::HashMap;
use std::ops::Range;

use super::classify::{self, Action, Heading, Kind, after_group, is_name};
use super::unit::Unit;
use crate::Refusal;

/// Valid programs nest procedures and interfaces a few deep. Names are looked up through all levels.
const DEEPEST_SCOPE: usize = 64;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ScopeKind {
    Program,
    Module,
    BlockData,
    Procedure,
    /// `MODULE PROCEDURE name`, whose attributes stand in its interface.
    SeparateProcedure,
    Interface,
    InterfaceBody,
}

/// A program unit, procedure or interface. Numbers are indexes of statements or scopes.
#[derive(Clone, Debug)]
pub struct Scope {
    pub kind: ScopeKind,
    pub host: Option<usize>,
    /// As the source spells it.
    pub name: String,
    pub heading: Heading,
    pub first: usize,
    /// Its own statements between the heading and CONTAINS or END, without those of derived types.
    pub body: Vec<usize>,
    pub contains: Option<usize>,
    pub end: usize,
}

impl Scope {
    pub fn is_executable(&self) -> bool {
        use ScopeKind::{Procedure, Program, SeparateProcedure};
        matches!(self.kind, Program | Procedure | SeparateProcedure)
    }

    pub fn short_name(&self) -> String {
        self.name.to_ascii_lowercase()
    }

    /// The statement before which control leaves the scope.
    pub fn exit(&self) -> usize {
        self.contains.unwrap_or(self.end)
    }
}

pub struct Outline {
    /// The kind of each statement.
    pub kinds: Vec<Kind>,
    /// A host comes before what it holds.
    pub scopes: Vec<Scope>,
    /// The last statement of each DO and BLOCK construct, by its first.
    pub ends: HashMap<usize, usize>,
    /// The DO statements of the loops that a statement ends, innermost first.
    pub loops_ending: HashMap<usize, Vec<usize>>,
}

impl Outline {
    pub fn of(unit: &Unit) -> Result<Self, Refusal> {
        let mut outline = Self {
            kinds: unit.statements.iter().map(classify::classify).collect(),
            scopes: Vec::new(),
            ends: HashMap::new(),
            loops_ending: HashMap::new(),
        };
        outline.find_type_as_print(unit);
        outline.find_scopes(unit)?;
        for scope in 0..outline.scopes.len() {
            outline.match_constructs(unit, scope);
        }
        Ok(outline)
    }

    /// A scope and its hosts, innermost first.
    pub fn chain(&self, scope: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(scope), |&scope| self.scopes[scope].host)
    }

    /// The name with its hosts, as in `solver::relax`.
    pub fn qualified(&self, host: Option<usize>, name: &str) -> String {
        let hosts = host.into_iter().flat_map(|host| self.chain(host));
        hosts.fold(name.to_owned(), |name, host| {
            format!("{}::{name}", self.scopes[host].name)
        })
    }

    /// DEC's `TYPE name` prints. It starts a derived type only if a part of one follows.
    fn find_type_as_print(&mut self, unit: &Unit) {
        for next in 1..self.kinds.len() {
            let is_component = match self.kinds[next] {
                Kind::Action { .. } => unit.statements[next].text == "sequence",
                Kind::Do { .. } | Kind::EndDo | Kind::End | Kind::Anywhere | Kind::Type => false,
                _ => true,
            };
            let is_type = unit.statements[next - 1].text.starts_with("type");
            if self.kinds[next - 1] == Kind::Type && is_type && !is_component {
                self.kinds[next - 1] = Kind::Action {
                    action: Action::Other,
                    at: 0,
                };
            }
        }
    }

    fn find_scopes(&mut self, unit: &Unit) -> Result<(), Refusal> {
        let mut open: Option<usize> = None;
        let mut open_types = 0_usize;
        for index in 0..self.kinds.len() {
            let kind = self.kinds[index].clone();
            if open_types > 0 || (kind == Kind::Type && open.is_some()) {
                open_types += usize::from(kind == Kind::Type);
                open_types -= usize::from(kind == Kind::EndType);
                if let (0, Some(scope)) = (open_types, open) {
                    self.scopes[scope].body.push(index);
                }
                continue;
            }
            if let Some((kind, heading)) = self.opening(unit, index, open) {
                let name = unit.spelling(index, heading.name.clone());
                open = Some(self.open(kind, name, heading, index, open)?);
                continue;
            }
            let scope = match open {
                Some(scope) => scope,
                None if matches!(kind, Kind::Directive | Kind::Include) => continue,
                None => {
                    open_types = usize::from(kind == Kind::Type);
                    self.open_unnamed_program(index)?
                }
            };
            open = self.add(unit, index, scope)?;
        }
        match open {
            None => Ok(()),
            Some(scope) => {
                let line = unit.place(self.scopes[scope].first).line;
                Err(Refusal(format!("no END was found for line {line}")))
            }
        }
    }

    /// Directives before its first statement belong to it.
    fn open_unnamed_program(&mut self, index: usize) -> Result<usize, Refusal> {
        let before = self.kinds[..index].iter().rev();
        let first = index - before.take_while(|&kind| *kind == Kind::Directive).count();
        let scope = self.open(
            ScopeKind::Program,
            "main".into(),
            Heading::default(),
            first,
            None,
        )?;
        self.scopes[scope].body.extend(first..index);
        Ok(scope)
    }

    /// Adds a statement to a scope, and returns the scope that is open after it.
    fn add(&mut self, unit: &Unit, index: usize, open: usize) -> Result<Option<usize>, Refusal> {
        let scope = &mut self.scopes[open];
        let ends = match (scope.kind, &self.kinds[index]) {
            (ScopeKind::Interface, kind) => *kind == Kind::EndInterface,
            (ScopeKind::BlockData, Kind::EndBlock) | (_, Kind::End) => true,
            _ => false,
        };
        if ends {
            scope.end = index;
            return Ok(scope.host);
        }
        if self.kinds[index] == Kind::Contains {
            scope.contains.get_or_insert(index);
        } else if scope.contains.is_none() {
            scope.body.push(index);
        }
        if self.kinds[index] != Kind::Interface {
            return Ok(Some(open));
        }
        let generic = unit.statements[index].text.strip_prefix("interface");
        let name = generic.unwrap_or_default().to_owned();
        self.open(
            ScopeKind::Interface,
            name,
            Heading::default(),
            index,
            Some(open),
        )
        .map(Some)
    }

    fn open(
        &mut self,
        kind: ScopeKind,
        name: String,
        heading: Heading,
        first: usize,
        host: Option<usize>,
    ) -> Result<usize, Refusal> {
        if host.is_some_and(|host| self.chain(host).count() >= DEEPEST_SCOPE) {
            let reason = format!("its procedures are nested more than {DEEPEST_SCOPE} deep");
            return Err(Refusal(reason));
        }
        self.scopes.push(Scope {
            kind,
            host,
            name,
            heading,
            first,
            body: Vec::new(),
            contains: None,
            end: first,
        });
        Ok(self.scopes.len() - 1)
    }

    /// The scope that a statement starts.
    fn opening(&self, unit: &Unit, index: usize, open: Option<usize>) -> Option<Opening> {
        let statement = &unit.statements[index];
        if let Kind::Directive
        | Kind::Action {
            action: Action::Assignment,
            ..
        } = self.kinds[index]
        {
            return None;
        }
        let text = statement.text.as_str();
        let is_fixed = unit.place(index).form.fixed;
        let procedure = |kind| Some((kind, classify::heading(statement, is_fixed)?));
        let Some(host) = open.map(|open| &self.scopes[open]) else {
            return program_unit(text).or_else(|| procedure(ScopeKind::Procedure));
        };
        if host.kind == ScopeKind::Interface {
            return procedure(ScopeKind::InterfaceBody);
        }
        host.contains?;
        match text.strip_prefix("moduleprocedure") {
            Some(name) => Some(named(ScopeKind::SeparateProcedure, text, name)),
            None => procedure(ScopeKind::Procedure),
        }
    }

    fn match_constructs(&mut self, unit: &Unit, scope: usize) {
        let mut loops: Vec<(usize, Option<u32>)> = Vec::new();
        let mut blocks = Vec::new();
        for &index in &self.scopes[scope].body {
            let label = unit.statements[index].label;
            let mut ended = Vec::new();
            while let Some((start, _)) = loops.pop_if(|open| label.is_some() && open.1 == label) {
                ended.push(start);
            }
            match &self.kinds[index] {
                Kind::Do { label, .. } => loops.push((index, label.as_ref().map(|label| label.0))),
                Kind::EndDo if ended.is_empty() => ended.extend(loops.pop().map(|open| open.0)),
                Kind::Block => blocks.push(index),
                Kind::EndBlock => self.ends.extend(blocks.pop().map(|start| (start, index))),
                _ => {}
            }
            if !ended.is_empty() {
                self.ends.extend(ended.iter().map(|&start| (start, index)));
                self.loops_ending.insert(index, ended);
            }
        }
    }
}

type Opening = (ScopeKind, Heading);

/// `name` is the tail of `text`.
fn named(kind: ScopeKind, text: &str, name: &str) -> Opening {
    let name: Range<usize> = text.len() - name.len()..text.len();
    let heading = Heading {
        name,
        ..Heading::default()
    };
    (kind, heading)
}

fn program_unit(text: &str) -> Option<Opening> {
    let forms = [
        (ScopeKind::Program, text.strip_prefix("program")),
        (ScopeKind::Module, text.strip_prefix("module")),
        (
            ScopeKind::Module,
            text.strip_prefix("submodule").and_then(after_group),
        ),
        (ScopeKind::BlockData, text.strip_prefix("blockdata")),
    ];
    forms.into_iter().find_map(|(kind, name)| {
        let name = name.filter(|name| name.is_empty() || is_name(name))?;
        Some(named(kind, text, name))
    })
}
