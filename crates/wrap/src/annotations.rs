//! Lets the compiler find the annotation headers and the Fortran module, and turns the macros on.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::{env, fs};

use memchr::memmem;
use rsinst_runtime::sources;
use rsinst_toolchain::{Cache, Error, Toolchain, output_of};

use crate::driver::SourceLanguage;
use crate::invocation::Invocation;
use crate::line::{Argument, CommandLine, Kind, Role, response_file};
use crate::options::Mode;
use crate::process::NESTED_VARIABLE;

const DEFINITIONS: [&str; 3] = ["-DRSINST_USER", "-DSCOREP_USER_ENABLE", "-DEPIK"];

/// Makes `rsinst.F90`, also a project's own copy, declare the runtime's routines instead of empty ones.
const FORTRAN_MACRO: &str = "RSINST_LINKED";

/// These name system folders that come after all those of the command line. So the user's own
/// copies win, ours stay out of `-MMD` files, and no compiler can call a flag unused.
const SEARCH_VARIABLES: [&str; 2] = ["C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH"];

/// Prepares a command, even one that is passed through, such as `-E` or `-M`. It must be called
/// before any thread starts. What cannot be provided shows as the compiler's own error.
pub fn provide(invocation: &mut Invocation, cache: &Cache) {
    let words = response_file::expand(&invocation.words).unwrap_or_default();
    let line = CommandLine::parse(&words);
    let reads_text = line.has(Role::NoBuild) && line.has(Role::Operand)
        || line.arguments.iter().any(is_preprocessed);
    if !reads_text || line.is_cut_short || env::var_os(NESTED_VARIABLE).is_some() {
        return;
    }
    let options = &invocation.options;
    let is_on = options.annotations && options.mode != Mode::None;
    if is_on && line.arguments.iter().any(is_preprocessed) {
        invocation
            .words
            .splice(..0, DEFINITIONS.map(OsString::from));
    }
    let Some(Ok(sources)) = (!options.dry_run).then(|| sources::unpacked(cache)) else {
        return;
    };
    let headers = sources.join("include/user");
    search_last(&headers);
    if options.annotations {
        // A program that finds one of these with `__has_include` compiles other code.
        search_last(&sources.join("include/user_if_asked"));
    }

    // Not every Fortran compiler reads the variables, so a source that needs us gets flags.
    let texts: Vec<_> = line.arguments.iter().filter_map(fortran_text).collect();
    let mentions = |word: &str| {
        texts
            .iter()
            .any(|text| memmem::find(text, word.as_bytes()).is_some())
    };
    let toolchain = crate::compiler::toolchain(&invocation.compiler, &line);
    if mentions(&FORTRAN_MACRO.to_lowercase()) && options.mode != Mode::None {
        invocation
            .words
            .insert(0, format!("-D{FORTRAN_MACRO}").into());
    }
    let needs_module = mentions("rsinst") || is_on && !texts.is_empty();
    let module = needs_module.then(|| module_folder(&toolchain, &headers, cache));
    let needs_headers = mentions("scorep_") || mentions("epik_");
    let folders = needs_headers.then_some(headers).into_iter();
    for folder in folders.chain(module.and_then(Result::ok)) {
        invocation
            .words
            .push(OsString::from_iter(["-I".as_ref(), folder.as_os_str()]));
    }
}

/// Whether an operand may go through the preprocessor; for Fortran that is up to flags.
fn is_preprocessed(argument: &Argument) -> bool {
    match argument.kind() {
        Some(Kind::Source(source)) => {
            source.preprocess || source.language == SourceLanguage::Fortran
        }
        kind => matches!(kind, Some(Kind::Header | Kind::Foreign)),
    }
}

/// The text of a Fortran source, in lower case. A pipe is not touched.
fn fortran_text(argument: &Argument) -> Option<Vec<u8>> {
    let path = Path::new(&argument.value);
    let is_fortran = matches!(argument.kind()?, Kind::Source(source) if source.language == SourceLanguage::Fortran);
    let mut text = (is_fortran && path.is_file())
        .then(|| fs::read(path))?
        .ok()?;
    text.make_ascii_lowercase();
    Some(text)
}

fn search_last(folder: &Path) {
    for variable in SEARCH_VARIABLES {
        let own = env::var_os(variable).filter(|value| !value.is_empty());
        let folders = own.iter().flat_map(env::split_paths);
        if let Ok(value) = env::join_paths(folders.chain([folder.to_owned()])) {
            // SAFETY: the process has one thread yet.
            unsafe { env::set_var(variable, value) };
        }
    }
}

/// The folder of `rsinst.mod`, whose format is the compiler's own.
fn module_folder(toolchain: &Toolchain, headers: &Path, cache: &Cache) -> Result<PathBuf, Error> {
    cache.entry("module", &toolchain.fingerprint(), |folder| {
        let absolute = Toolchain {
            compiler: rsinst_toolchain::find_program(&toolchain.compiler)
                .and_then(|path| std::path::absolute(path).ok())
                .map_or_else(|| toolchain.compiler.clone(), PathBuf::into_os_string),
            flags: toolchain.flags.clone(),
        };
        let mut command = absolute.command();
        command.args([&format!("-D{FORTRAN_MACRO}"), "-c"]);
        command.arg(headers.join("rsinst.F90"));
        output_of(command.current_dir(folder).env(NESTED_VARIABLE, "1")).map(drop)
    })
}
