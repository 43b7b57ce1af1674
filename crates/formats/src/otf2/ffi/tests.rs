//! rsinst is built without OTF2's headers, so its declarations are compared with them here.

use std::fmt::Write;
use std::process::Command;

use super::{definitions, library, records};

/// `sizes` gives those of a function's arguments, and refuses any that travels as a real number.
const PRELUDE: &str = r#"
#include <otf2/otf2.h>
#include <cstdio>
#include <type_traits>
template <class R, class... A> void sizes(const char *name, R (*)(A...)) {
    static_assert(!(std::is_floating_point_v<A> || ...));
    std::printf("%s", name);
    (std::printf(" %zu", std::is_same_v<A, va_list> ? sizeof(void *) : sizeof(A)), ...);
    std::printf("\n");
}
int main() {
"#;

#[test]
fn every_declaration_has_the_arguments_of_the_installed_headers() {
    let functions = library::SIGNATURES
        .iter()
        .map(|row| (row, format!("decltype(&{})", row.0)));
    let callbacks = definitions::SIGNATURES.iter().chain(records::SIGNATURES);
    let (mut source, mut expected) = (PRELUDE.to_owned(), String::new());
    for ((name, sizes), pointer) in functions.chain(callbacks.map(|row| (row, row.0.to_owned()))) {
        writeln!(source, "sizes(\"{name}\", ({pointer})nullptr);").unwrap();
        let sizes: String = sizes.iter().map(|size| format!(" {size}")).collect();
        writeln!(expected, "{name}{sizes}").unwrap();
    }
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("sizes.cpp"), source + "}\n").unwrap();
    let output = Command::new("sh")
        .args(["-c", "g++ -std=c++17 -w sizes.cpp && ./a.out"])
        .current_dir(folder.path())
        .output()
        .unwrap();
    assert_eq!(String::from_utf8_lossy(&output.stderr), "");
    assert_eq!(String::from_utf8_lossy(&output.stdout), expected);
}
