//! The compiler wrapper: command line, plan, execution.
