//! The directives and clauses of OpenMP 5.2.

/// A directive that is not combined from others, or one leaf of a combined directive.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Construct {
    Atomic,
    Barrier,
    Cancel,
    CancellationPoint,
    Critical,
    DeclareSimd,
    DeclareTarget,
    DeclareVariant,
    /// Any other directive that declares something and is not executed.
    Declaration,
    Depobj,
    Dispatch,
    Distribute,
    Flush,
    /// `for` in C and C++, `do` in Fortran.
    For,
    /// `assume`, `allocators` and their kin, which only qualify the statement that follows.
    Hint,
    Interop,
    Loop,
    Masked,
    Master,
    Metadirective,
    Ordered,
    Parallel,
    Scan,
    Scope,
    Section,
    Sections,
    Simd,
    Single,
    Target,
    TargetData,
    TargetEnterData,
    TargetExitData,
    TargetUpdate,
    Task,
    Taskgroup,
    Taskloop,
    Taskwait,
    Taskyield,
    Teams,
    Threadprivate,
    /// `tile`, `unroll` and the other loop transformations.
    Transform,
    Workshare,
}

use Construct::*;

/// The name of every leaf.
pub(super) const NAMES: &[(&str, Construct)] = &[
    ("allocate", Declaration),
    ("allocators", Hint),
    ("assume", Hint),
    ("assumes", Declaration),
    ("atomic", Atomic),
    ("barrier", Barrier),
    ("cancel", Cancel),
    ("cancellation point", CancellationPoint),
    ("critical", Critical),
    ("declare mapper", Declaration),
    ("declare reduction", Declaration),
    ("declare simd", DeclareSimd),
    ("declare target", DeclareTarget),
    ("declare variant", DeclareVariant),
    ("depobj", Depobj),
    ("dispatch", Dispatch),
    ("distribute", Distribute),
    ("do", For),
    ("error", Declaration),
    ("flush", Flush),
    ("for", For),
    ("interchange", Transform),
    ("interop", Interop),
    ("loop", Loop),
    ("masked", Masked),
    ("master", Master),
    ("metadirective", Metadirective),
    ("nothing", Declaration),
    ("ordered", Ordered),
    ("parallel", Parallel),
    ("requires", Declaration),
    ("reverse", Transform),
    ("scan", Scan),
    ("scope", Scope),
    ("section", Section),
    ("sections", Sections),
    ("simd", Simd),
    ("single", Single),
    ("target", Target),
    ("target data", TargetData),
    ("target enter data", TargetEnterData),
    ("target exit data", TargetExitData),
    ("target update", TargetUpdate),
    ("task", Task),
    ("taskgroup", Taskgroup),
    ("taskloop", Taskloop),
    ("taskwait", Taskwait),
    ("taskyield", Taskyield),
    ("teams", Teams),
    ("threadprivate", Threadprivate),
    ("tile", Transform),
    ("unroll", Transform),
    ("workshare", Workshare),
];

impl Construct {
    /// The leaves that may come next in a combined directive.
    pub(super) fn successors(self) -> &'static [Construct] {
        match self {
            Target => &[Teams, Parallel, Simd],
            Teams => &[Distribute, Loop],
            Distribute => &[Parallel, Simd],
            Parallel => &[For, Loop, Sections, Workshare, Master, Masked],
            Master | Masked => &[Taskloop],
            For | Taskloop => &[Simd],
            _ => &[],
        }
    }
}

/// The clauses that may stand without parentheses. Where blanks do not count, only this list tells
/// where such a clause ends.
pub(super) const BARE_CLAUSES: &[&str] = &[
    "acq_rel",
    "acquire",
    "capture",
    "compare",
    "destroy",
    "do",
    "for",
    "full",
    "inbranch",
    "indirect",
    "mergeable",
    "nogroup",
    "notinbranch",
    "nowait",
    "ordered",
    "parallel",
    "partial",
    "read",
    "relaxed",
    "release",
    "sections",
    "seq_cst",
    "simd",
    "taskgroup",
    "threads",
    "untied",
    "update",
    "weak",
    "write",
];

/// The clauses with parentheses whose names start like one of `BARE_CLAUSES`.
pub(super) const LOOKALIKE_CLAUSES: &[&str] = &["doacross", "simdlen", "threadset"];
