//! Which probes a directive gets, and the records of their regions.

use rsinst_model::{Kind, Record, Role};

use super::directive::{Clause, Directive};
use super::table::Construct::*;
use crate::Changes;

/// Why a directive that `needs_other_than` the compiler's changes has no regions for its parts.
pub const TIMED_WHOLE: &str =
    "timed as a whole, as this compiler is not known to take a changed directive";

/// Where the probes of a directive stand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Treatment {
    /// It has none.
    Untouched,
    /// A combined directive: `split` it, and treat the halves.
    Split,
    /// `fork`, `begin`, `arrive` and `join`.
    Parallel,
    /// A region around it, which ends with a timed barrier if it `accepts_nowait`. A `single` also
    /// has a body region.
    Worksharing,
    /// A region around the directive and its block, if it has one.
    Around,
    /// A region inside the block.
    Inside,
    /// A region around it, and a body region inside the block.
    AroundAndInside,
    /// `task` and `task_end` inside the block.
    Task,
    /// A region around it, and a body region for each iteration that is worth one.
    Taskloop,
}

/// The lines of a construct.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Place {
    pub file: String,
    pub line: u32,
    pub end_line: u32,
}

impl Place {
    fn record(&self, role: Role, name: String) -> Record {
        Record {
            kind: Kind::Omp,
            role,
            short_name: name.clone(),
            name,
            file: self.file.clone(),
            line: self.line,
            end_line: self.end_line,
            omitted: String::new(),
        }
    }

    /// The record of the barrier that ends the construct at this place.
    pub fn implicit_barrier(&self) -> Record {
        self.record(Role::ImplicitBarrier, "omp implicit barrier".into())
    }

    /// The record of a call of a lock routine at this place.
    pub fn lock_call(&self, routine: &str) -> Record {
        self.record(Role::Wrapper, routine.to_ascii_lowercase())
    }
}

/// Whether a name in lower case is that of an OpenMP lock routine.
pub fn is_lock_routine(name: &str) -> bool {
    let Some((verb, object)) = name
        .strip_prefix("omp_")
        .and_then(|rest| rest.split_once('_'))
    else {
        return false;
    };
    match object {
        "lock" | "nest_lock" => matches!(verb, "init" | "destroy" | "set" | "unset" | "test"),
        "lock_with_hint" | "nest_lock_with_hint" => verb == "init",
        _ => false,
    }
}

/// What a lock routine does to the ownership of its lock.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LockEffect {
    Acquires,
    /// If it returns other than 0.
    MayAcquire,
    Releases,
}

pub fn lock_effect(routine: &str) -> Option<LockEffect> {
    match routine.split('_').nth(1)? {
        "set" => Some(LockEffect::Acquires),
        "test" => Some(LockEffect::MayAcquire),
        "unset" => Some(LockEffect::Releases),
        _ => None,
    }
}

impl Directive {
    pub fn treatment(&self) -> Treatment {
        if self.has_unknown_word() {
            return Treatment::Untouched;
        }
        match self.construct() {
            Parallel | Master | Masked if self.leaves.len() > 1 => Treatment::Split,
            Parallel => Treatment::Parallel,
            For | Sections | Single | Workshare | Scope => Treatment::Worksharing,
            Master | Masked | Section => Treatment::Inside,
            Ordered if self.has_clause("simd") => Treatment::Untouched,
            Ordered if !self.has_block() => Treatment::Around,
            Critical | Ordered | Taskgroup => Treatment::AroundAndInside,
            Task => Treatment::Task,
            Taskloop => Treatment::Taskloop,
            Atomic | Barrier | Flush | Taskwait | Taskyield | Loop | Teams => Treatment::Around,
            Target | TargetData | TargetEnterData | TargetExitData | TargetUpdate => {
                Treatment::Around
            }
            _ => Treatment::Untouched,
        }
    }

    /// Whether the directive applies to a statement, loop or block that follows it.
    pub fn has_block(&self) -> bool {
        match self.construct() {
            _ if self.is_end => false,
            Ordered => !self.has_clause("depend") && !self.has_clause("doacross"),
            Barrier | Cancel | CancellationPoint | Depobj | Flush | Interop | Scan | Taskwait
            | Taskyield | TargetEnterData | TargetExitData | TargetUpdate => false,
            _ => !self.is_declarative(),
        }
    }

    /// Whether that block is a loop nest.
    pub fn has_loop(&self) -> bool {
        let last = self.leaves.last();
        matches!(
            last,
            Some(For | Simd | Loop | Distribute | Taskloop | Transform)
        )
    }

    /// Whether the directive is not executed.
    pub fn is_declarative(&self) -> bool {
        matches!(
            self.construct(),
            Declaration | DeclareSimd | DeclareTarget | DeclareVariant | Threadprivate
        )
    }

    /// Whether the block may run on a device.
    pub fn offloads(&self) -> bool {
        let may_choose_target = || self.to_string().to_ascii_lowercase().contains("target");
        self.construct() == Target || self.construct() == Metadirective && may_choose_target()
    }

    /// Whether nothing may be inserted anywhere in the block.
    pub fn seals_block(&self) -> bool {
        let seals = |leaf: &_| {
            matches!(
                leaf,
                Target | Simd | Loop | Atomic | Workshare | Metadirective | Dispatch
            )
        };
        self.leaves.iter().any(seals) || self.has_clause("order") || self.has_unknown_word()
    }

    /// Whether its block runs as other tasks than the one that meets it.
    pub fn starts_tasks(&self) -> bool {
        let starts = |leaf: &_| matches!(leaf, Parallel | Task | Taskloop | Teams);
        self.leaves.iter().any(starts)
    }

    /// Whether the task that meets it may leave its thread there, or end.
    pub fn may_suspend_task(&self) -> bool {
        !self.is_begin
            && !self.is_end
            && matches!(
                self.construct(),
                Task | Taskloop
                    | Taskgroup
                    | Taskwait
                    | Taskyield
                    | Cancel
                    | CancellationPoint
                    | Target
                    | TargetData
                    | TargetEnterData
                    | TargetExitData
                    | TargetUpdate
                    | Interop
                    | Dispatch
                    | Metadirective
            )
    }

    /// Whether the probes of each thread need a change to the directive that is not among `changes`.
    pub fn needs_other_than(&self, changes: Changes) -> bool {
        let hides_variables =
            |clause: &Clause| ["none", "private"].contains(&&*clause.text().to_ascii_lowercase());
        let scans = self
            .clauses
            .iter()
            .any(|clause| clause.has_modifier("inscan"));
        let is_inner_condition =
            |clause: &Clause| clause.name == "if" && !clause.has_modifier("parallel");
        let may_vectorise =
            self.leaves.ends_with(&[For, Simd]) && self.clauses.iter().any(is_inner_condition);
        match self.treatment() {
            Treatment::Split => {
                !changes.split
                    || scans && self.leaves.contains(&For) && !changes.split_scan
                    || may_vectorise && !changes.split_simd_condition
            }
            Treatment::Parallel => {
                !changes.data_clauses && self.clause("default").is_some_and(hides_variables)
            }
            _ => false,
        }
    }

    /// Whether `nowait` and a barrier of our own may stand for the construct's implicit barrier.
    /// They may not if the block cancels the construct, which only the caller can see. In Fortran,
    /// ask this of the `end` directive too.
    pub fn accepts_nowait(&self, changes: Changes) -> bool {
        let is_taken = match self.construct() {
            For | Sections | Single | Scope => changes.nowait,
            Workshare => changes.workshare_nowait,
            _ => false,
        };
        is_taken
            && !self.clauses.iter().any(|clause| match &*clause.name {
                "nowait" | "copyprivate" => true,
                "reduction" => clause.has_modifier("task"),
                _ => false,
            })
    }

    /// The record of the outermost leaf's region.
    pub fn record(&self, place: &Place) -> Record {
        place.record(self.role(), format!("omp {}", self.names[0]))
    }

    /// The record of all its leaves together, on the thread that meets them.
    pub fn whole_record(&self, place: &Place) -> Record {
        place.record(self.role(), format!("omp {} (whole)", self.name()))
    }

    /// The record of the work inside the block.
    pub fn body_record(&self, place: &Place) -> Record {
        let name = self.names[0];
        let role = Role::from(&*format!("{name} sblock"));
        let mut record = place.record(role, format!("omp {name} body"));
        // A trace tells the locks of critical constructs apart by this.
        if let (Critical, Some(lock)) = (self.construct(), &self.argument) {
            record.name = format!("omp critical({}) body", lock.trim());
        }
        record
    }

    fn role(&self) -> Role {
        match self.construct() {
            For | Loop => Role::Loop,
            Masked => Role::Master,
            TargetData | TargetEnterData | TargetExitData | TargetUpdate => Role::Target,
            _ => self.names[0].into(),
        }
    }
}
