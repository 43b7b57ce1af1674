//! What is known of the code at an address.

use std::collections::BTreeMap;

use rsinst_model::Address;

/// What a function is to the reader of a call tree.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Purpose {
    #[default]
    Program,
    /// It leads to `main` or to a thread's first function.
    StartUp,
    /// The body of an OpenMP construct.
    Outlined,
    /// It is part of rsinst's runtime.
    Own,
    /// A static function of the runtime, or its way into a library. What it calls may be the program's.
    OwnHelper,
    /// Nothing is known but its address.
    Unnamed,
}

/// One function at an address, inlined or not.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Call {
    pub purpose: Purpose,
    pub name: String,
    pub short_name: String,
    /// Tells functions apart that have one place in the source, but is the same for all copies of one.
    pub identity: String,
    /// Where it is defined; without debug information, the module and 0.
    pub file: String,
    pub line: u32,
    /// The statement that runs, or an empty file and 0.
    pub at_file: String,
    pub at_line: u32,
}

impl Call {
    pub fn may_be_lambda(&self) -> bool {
        self.short_name == "operator()"
    }
}

/// The calls at each address, outermost first. A linkage stub has none.
pub type Table = BTreeMap<Address, Vec<Call>>;
