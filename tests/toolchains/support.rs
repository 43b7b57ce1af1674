//! Scratch folders whose commands see the toolchains of `.ci/install-toolchains`.

use std::process::Command;

#[path = "../e2e/support.rs"]
#[allow(dead_code, reason = "the end-to-end tests use the rest")]
mod shared;

pub use shared::*;

impl Scratch {
    /// A scratch folder whose commands see these toolchains, the first before the others.
    #[track_caller]
    pub fn with(toolchains: &[&str]) -> Self {
        let mut with = Command::new(repository("tests/toolchains/with"));
        let output = with.args([&toolchains.join(","), "env", "-0"]).output();
        let output = output.unwrap();
        assert!(output.status.success(), "{}", text(&output.stderr));
        let mut scratch = Self::new();
        scratch.environment = text(&output.stdout)
            .split('\0')
            .filter_map(|entry| entry.split_once('='))
            .map(|(name, value)| (name.to_owned(), value.to_owned()))
            .collect();
        scratch
    }
}

#[test]
#[should_panic(expected = "there is no toolchain pascal")]
fn a_missing_toolchain_fails_the_test() {
    Scratch::with(&["pascal"]);
}
