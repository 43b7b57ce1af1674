//! What the text of a function shows, whatever the language. The choice of probes rests on it.

/// One call in a function's text.
#[derive(Clone, Debug, Default)]
pub struct Call {
    /// The callee's bare name, spelled like `Facts::name`.
    pub name: String,
    /// How many loops enclose the call.
    pub loop_depth: u32,
}

/// What a function's text shows.
#[derive(Clone, Debug, Default)]
pub struct Facts {
    /// The bare name; in lower case in Fortran.
    pub name: String,
    /// Whether it is the main program, or marked `noinline` or `noipa`.
    pub always: bool,
    /// Whether it may lead back to itself.
    pub is_recursive: bool,
    /// Whether it holds an OpenMP construct or lock call. MPI shows in `calls`.
    pub has_openmp: bool,
    /// Whether one of those is more than an `atomic`, which is as brief as any other statement.
    pub is_parallel: bool,
    /// Whether all its callers can inline it: `static`, `inline`, or an internal procedure.
    pub is_local: bool,
    /// The number of its executable statements.
    pub statements: u64,
    /// The same, with each multiplied by the trip counts of the small loops around it.
    pub work: u64,
    /// How deeply its loops over data nest; 0 without any. These are all but the small loops, and
    /// in Fortran array operations too.
    pub loop_depth: u32,
    /// Its calls, except those of intrinsics and builtins.
    pub calls: Vec<Call>,
}
