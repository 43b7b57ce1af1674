//! Embeds the files of `runtime-c`, and compiles for the host those that do not need MPI.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, io};

#[path = "src/recipe.rs"]
mod recipe;

use recipe::Flavour;

/// Names a program that links the modules instead of the C compiler, as for an older C library.
const LINKER_VARIABLE: &str = "RSINST_MODULE_LINKER";

fn main() -> io::Result<()> {
    let variable = |name| env::var_os(name).expect("cargo sets this for build scripts");
    let root = Path::new(&variable("CARGO_MANIFEST_DIR"))
        .join("../../runtime-c")
        .canonicalize()?;
    let out = PathBuf::from(variable("OUT_DIR"));
    println!("cargo::rerun-if-changed={}", root.display());
    println!("cargo::rerun-if-env-changed={LINKER_VARIABLE}");
    println!(
        "cargo::rustc-env=HOST_TARGET={}",
        variable("TARGET").display()
    );

    let mut files = Vec::new();
    list_files(&root, "", &mut files)?;
    files.sort();
    fs::write(out.join("embedded.rs"), embedding(&root, &files, &out)?)?;
    for flavour in [Flavour::Executable, Flavour::SharedLibrary] {
        precompile(&root, &files, flavour, &out.join(flavour.name()))?;
    }
    fs::write(out.join("modules.rs"), link_modules(&root, &files, &out)?)
}

/// Collects the paths below `root`, less the tests.
fn list_files(root: &Path, prefix: &str, files: &mut Vec<String>) -> io::Result<()> {
    for entry in fs::read_dir(root.join(prefix))? {
        let entry = entry?;
        let path = format!("{prefix}{}", entry.file_name().display());
        if !entry.path().is_dir() {
            files.push(path);
        } else if path != "tests" {
            list_files(root, &format!("{path}/"), files)?;
        }
    }
    Ok(())
}

/// The Rust text that holds the files and their hash. Leaves the hash for C in `out`.
fn embedding(root: &Path, files: &[String], out: &Path) -> io::Result<String> {
    let mut hasher = DefaultHasher::new();
    recipe::FLAGS.hash(&mut hasher);
    let mut rows = String::new();
    for file in files {
        let path = root.join(file);
        (file, fs::read(&path)?).hash(&mut hasher);
        let _ = writeln!(rows, "({file:?}, include_bytes!({path:?})),");
    }
    let (hash, header) = (hasher.finish(), out.join("fingerprint.h"));
    fs::write(&header, format!("#define FINGERPRINT \"{hash:x}\"\n"))?;
    let _ = writeln!(rows, "(\"src/fingerprint.h\", include_bytes!({header:?})),");
    Ok(format!(
        "const FILES: &[(&str, &[u8])] = &[\n{rows}];\nconst HASH: u64 = {hash};\n"
    ))
}

fn compiler(root: &Path, flavour: Flavour, out: &Path) -> cc::Build {
    let mut build = cc::Build::new();
    build
        .out_dir(out)
        .cargo_metadata(false)
        .inherit_rustflags(false)
        .warnings(false)
        .debug(false)
        .force_frame_pointer(false)
        .opt_level(2)
        .includes(recipe::INCLUDE_FOLDERS.iter().map(|name| root.join(name)))
        .include(env::var_os("OUT_DIR").expect("cargo sets this for build scripts"))
        .flags(recipe::FLAGS)
        .flags(flavour.flags());
    build
}

/// Makes a shared library of each module, and returns the Rust text that holds them. They are loaded
/// with the program, and so may use the fast thread-local storage of executables.
fn link_modules(root: &Path, files: &[String], out: &Path) -> io::Result<String> {
    let names: BTreeSet<_> = files.iter().filter_map(|f| recipe::module_of(f)).collect();
    let runtime = out.join(Flavour::Executable.name());
    let mut rows = String::new();
    for name in names {
        let mut build = compiler(root, Flavour::Executable, &runtime);
        let is_source =
            |file: &&String| recipe::module_of(file) == Some(name) && file.ends_with(".c");
        let sources = files.iter().filter(is_source).map(|file| root.join(file));
        let objects = build.files(sources).compile_intermediates();
        let library = out.join(format!("{name}.so"));
        let mut link = env::var_os(LINKER_VARIABLE)
            .map_or_else(|| build.get_compiler().to_command(), Command::new);
        let is_map =
            |file: &&String| recipe::module_of(file) == Some(name) && file.ends_with(".map");
        if let Some(versions) = files.iter().find(is_map) {
            link.args(["-Xlinker", "--version-script", "-Xlinker"])
                .arg(root.join(versions));
        }
        link.arg(runtime.join("start.o"))
            .args((name == "sample").then(|| runtime.join("sampler.o")))
            .args(objects)
            .arg(runtime.join("librsinst.a"))
            .args(recipe::MODULE_LINK_FLAGS)
            .arg("-o")
            .arg(&library);
        if !link.status()?.success() {
            return Err(io::Error::other(format!("{link:?} failed")));
        }
        let _ = writeln!(rows, "({name:?}, include_bytes!({library:?})),");
    }
    Ok(format!("const MODULES: &[(&str, &[u8])] = &[\n{rows}];\n"))
}

/// Leaves `start.o`, `sampler.o` and `librsinst.a` in `out`.
fn precompile(root: &Path, files: &[String], flavour: Flavour, out: &Path) -> io::Result<()> {
    fs::create_dir_all(out)?;
    let mut build = compiler(root, flavour, out);
    for (source, object) in [
        (recipe::START_SOURCE, "start.o"),
        (recipe::SAMPLER_SOURCE, "sampler.o"),
    ] {
        let compiled = build
            .clone()
            .file(root.join(source))
            .compile_intermediates();
        fs::rename(&compiled[0], out.join(object))?;
    }
    let archived = files.iter().filter(|file| recipe::is_archived(file));
    build
        .files(archived.map(|file| root.join(file)))
        .compile("rsinst");
    Ok(())
}
