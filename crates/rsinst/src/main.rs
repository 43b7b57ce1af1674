//! The `rsinst` command: command line and dispatch only.

fn main() {}
