//! Recognises the test compilations of build systems, which must see the plain compiler.

use std::ffi::OsString;
use std::path::Path;

use rsinst_model::files::file_name;

use crate::line::{CommandLine, Role};

/// Parts of the paths where CMake and Meson make their tests.
const FOLDERS: &[&str] = &[
    "/CMakeFiles/CMakeTmp/",
    "/CMakeFiles/CMakeScratch/",
    "/CMakeFiles/FortranCInterface/",
    "/CMakeFiles/_CMakeLTOTest",
    "/meson-private/",
];

/// Whether this command, run in `folder`, tests the compiler rather than builds the project.
pub fn is_feature_probe(line: &CommandLine, folder: &Path) -> bool {
    let files = line
        .with_role(Role::Operand)
        .chain(line.with_role(Role::Output));
    files.map(|file| folder.join(&file.value)).any(|path| {
        let path = path.to_string_lossy();
        FOLDERS.iter().any(|part| path.contains(part))
            || is_autoconf_test(&path)
            || is_cmake_test(&path)
            || is_cmake_identification(&path)
    })
}

/// CMake asks two questions of a compiler's first word alone, which is `rsinst`. Returns the
/// variables that may hold the other words, if this is one of them.
pub fn variables_for_question(words: &[OsString]) -> Option<&'static [&'static str]> {
    match words {
        [flag] if flag == "-print-sysroot" => Some(&["CC", "CXX", "FC"]),
        [.., flag, file] if flag == "-E" && Path::new(file).ends_with("CMakeTestGNU.c") => words[0]
            .as_encoded_bytes()
            .starts_with(b"-")
            .then_some(&["FC"]),
        _ => None,
    }
}

/// The words of the first of these variables that starts with rsinst.
pub fn command_in(variables: &[&str]) -> Option<Vec<OsString>> {
    variables.iter().find_map(|name| {
        let words = shell_words::split(&std::env::var(name).ok()?).ok()?;
        let is_ours = Path::new(words.first()?).ends_with("rsinst");
        is_ours.then(|| words.into_iter().map(Into::into).collect())
    })
}

/// `conftest.c`, `conftest1.o`, `libconftest.so`, `conftest_f`.
fn is_autoconf_test(path: &str) -> bool {
    let rest = file_name(path)
        .trim_start_matches("lib")
        .strip_prefix("conftest");
    rest.is_some_and(|rest| !rest.starts_with(char::is_alphabetic))
}

/// `try_compile` names its target `cmTC_` and five hexadecimal digits, wherever it builds.
fn is_cmake_test(path: &str) -> bool {
    path.split("/cmTC_")
        .skip(1)
        .any(|rest| rest.bytes().take_while(u8::is_ascii_hexdigit).count() == 5)
}

/// `CMakeFiles/3.25.1/CompilerIdC/CMakeCCompilerId.c`.
fn is_cmake_identification(path: &str) -> bool {
    path.contains("/CMakeFiles/") && path.contains("/CompilerId") && path.contains("CompilerId.")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn is_probe(folder: &str, words: &str) -> bool {
        let words: Vec<_> = words.split(' ').map(Into::into).collect();
        is_feature_probe(&CommandLine::parse(&words), Path::new(folder))
    }

    #[test]
    fn probes_are_told_from_the_projects_files() {
        assert!(is_probe("/b", "-o conftest conftest.c"));
        assert!(is_probe(
            "/b",
            "-c /src/x.c -o CMakeFiles/cmTC_0a1b2.dir/x.c.o"
        ));
        assert!(is_probe(
            "/b/CMakeFiles/3.25.1/CompilerIdC",
            "CMakeCCompilerId.c"
        ));
        assert!(is_probe(
            "/b/meson-private/tmp1",
            "testfile.c -o output.exe"
        ));
        assert!(!is_probe("/b", "-c /src/x.c -o CMakeFiles/app.dir/x.c.o"));
        assert!(!is_probe(
            "/conftest",
            "-c conftester.c -I/b/meson-private/"
        ));
    }
}
