//! The loops and Fortran array statements of a program, as its source text shows them.
//! `spec/loops.md` defines each field.

use serde::{Deserialize, Serialize};

/// The section of an ELF file that lists its loops.
pub const SECTION: &str = ".rsinst_loops";

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Loop {
    /// As in the regions' records.
    pub file: String,
    pub line: u32,
    pub end_line: u32,
    /// 1 for a loop that no other of its function holds.
    pub depth: u32,
    /// The `name` of the function's region.
    pub function: String,
    pub kind: LoopKind,
    /// The first line of the loop around this one.
    pub outer_line: Option<u32>,
    /// Whether this loop is the only statement of that one.
    pub fills_outer: bool,
    /// Several only for DO CONCURRENT and FORALL. That of an array statement or WHERE is `:`.
    pub indices: Vec<String>,
    /// The indices of outer loops on which this loop's bounds or condition may depend.
    pub bounded_by: Vec<String>,
    /// Those of the body, without those of inner loops.
    pub accesses: Vec<Access>,
    pub carried: Vec<CarriedRead>,
    pub temporaries: Vec<Temporary>,
    /// Whether its body has a statement that may end it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub may_leave: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub remark: Option<Remark>,
}

/// What the compiler has said about vectorising a loop. Of several, the first here says most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Remark {
    Vectorised,
    /// A mathematical function may have to set `errno`.
    Errno,
    Call,
    /// The number of steps is not known when the loop starts.
    UnknownCount,
    Branch,
    /// Addresses do not change evenly from step to step.
    IrregularAccess,
    Dependence,
    /// Floating-point numbers would be added in another order.
    Sum,
    /// Arrays may overlap.
    Overlap,
    /// It would need extra code, which this level of optimisation does not allow.
    Level,
    Cost,
    Other,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum LoopKind {
    For,
    RangeFor,
    While,
    /// C's `do … while` and Fortran's DO WHILE.
    DoWhile,
    Do,
    DoConcurrent,
    Forall,
    Where,
    ArrayStatement,
    /// An assignment to a variable that another file declares, which may or may not be an array.
    PossibleArrayStatement,
}

impl LoopKind {
    /// DO WHILE passes for C's.
    pub fn is_fortran(self) -> bool {
        !matches!(
            self,
            Self::For | Self::RangeFor | Self::While | Self::DoWhile
        )
    }

    pub fn is_counted(self) -> bool {
        !matches!(self, Self::While | Self::DoWhile)
    }
}

/// An element or section of an array.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Access {
    /// `u`, `grid->u` or `cells%u`, without subscripts.
    pub array: String,
    /// `u[j][i]`.
    pub text: String,
    pub line: u32,
    pub is_read: bool,
    pub is_written: bool,
    /// Whether the name comes from another file's module, and may be a function's.
    pub may_be_call: bool,
    /// From the one that varies fastest in memory to the slowest, whatever the language.
    pub subscripts: Vec<String>,
    /// One for each index of this loop and of those around it, from the inside out.
    pub steps: Vec<Step>,
}

/// How an access moves when one index takes a step, and those of the other loops stay.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Step {
    pub index: String,
    /// The first line of the index's loop.
    pub line: u32,
    pub pattern: Pattern,
    /// The distance in elements, such as `3000` or `nx*ny`.
    pub elements: Option<String>,
    pub bytes: Option<i64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Pattern {
    /// It stays on one element.
    Same,
    /// To the next element or the one before.
    Contiguous,
    /// By another distance, which a variable may give.
    Strided,
    /// To where the element of another array says.
    Indirect,
    Unknown,
}

/// A read of what an earlier step of the same loop has written.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct CarriedRead {
    /// `a(i-1)`.
    pub read: String,
    /// `a(i)`.
    pub written: String,
    /// That of the read.
    pub line: u32,
    /// How many steps earlier.
    pub distance: u64,
}

/// A Fortran expression for which compilers usually make a temporary array.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Temporary {
    pub text: String,
    pub line: u32,
    pub cause: TemporaryCause,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TemporaryCause {
    /// It reads the array that is assigned, and no order of the elements is safe.
    Overlap,
    /// A function's result is an array, and is used within a larger expression.
    FunctionResult,
    /// An array constructor holds arrays.
    Constructor,
    /// An array expression is passed to a procedure.
    ExpressionArgument,
    /// A section with gaps is passed to a procedure that needs it without.
    SectionArgument,
}
