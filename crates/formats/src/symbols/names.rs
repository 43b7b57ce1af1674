//! Spells the names of the linker and of debug information as the source does.

use cpp_demangle::{DemangleOptions, ParseOptions, Symbol};
use rsinst_model::Module;

use super::call::{Call, Purpose};

const START_UP: &[&str] = &[
    "_start",
    "__libc_start_main",
    "__libc_start_main_impl",
    "__libc_start_call_main",
    "clone",
    "clone3",
    "__clone",
    "__clone3",
    "thread_start",
    "start_thread",
];

/// The runtime's functions that a program can reach without passing through one of its own names.
const OWN_NAMES: &[&str] = &["enter_sibling", "enter_elsewhere", "unwind_to", "fork_team"];
/// In a module with the runtime, the last two are its wrappers.
const OWN_PREFIXES: &[&str] = &[
    "link_with_rsinst_",
    "LINK_WITH_RSINST_",
    "rsinst_",
    "MPI_",
    "PMPI_",
];
/// The linker leads calls of these libraries through the runtime.
const WRAPPERS: &[&str] = &[
    "__wrap_GOMP_",
    "__wrap_GOACC_",
    "__wrap___tgt_",
    "__wrap__ZN6Kokkos",
];

const OUTLINED_MARKS: &[&str] = &[
    "._omp_fn.",
    ".omp_outlined",
    ".omp_task_entry.",
    "..omp_par",
];
const MAIN_PROGRAMS: &[&str] = &["MAIN__", "MAIN_", "_QQmain"];

/// Of the names of one function, that with the lowest value is the one that programs use.
pub fn obscurity(symbol: &str) -> (usize, usize) {
    let underscores = symbol.len() - symbol.trim_start_matches('_').len();
    let is_obsolete = symbol == "cfree";
    (underscores + usize::from(is_obsolete), symbol.len())
}

/// Whether a module that has or needs this symbol holds Fortran.
pub fn shows_fortran(symbol: &str) -> bool {
    symbol.starts_with("_gfortran_")
        || symbol.starts_with("_FortranA")
        || MAIN_PROGRAMS.contains(&symbol)
}

fn is_outlined(symbol: &str) -> bool {
    OUTLINED_MARKS.iter().any(|mark| symbol.contains(mark))
}

/// Without what the compiler adds for a copy or a part, such as `.isra.0` or `.cold`.
fn stem(symbol: &str) -> &str {
    let stem = symbol.split('.').next().unwrap_or_default();
    if stem.is_empty() { symbol } else { stem }
}

pub fn purpose(symbol: &str, has_runtime: bool) -> Purpose {
    let is_own = || {
        OWN_NAMES.contains(&stem(symbol)) || OWN_PREFIXES.iter().any(|own| symbol.starts_with(own))
    };
    match symbol {
        _ if is_outlined(symbol) => Purpose::Outlined,
        _ if START_UP.contains(&symbol) => Purpose::StartUp,
        _ if has_runtime && is_own() => Purpose::Own,
        _ if has_runtime && WRAPPERS.iter().any(|it| symbol.starts_with(it)) => Purpose::OwnHelper,
        _ => Purpose::Program,
    }
}

fn named(name: String, short_name: &str) -> Call {
    Call {
        short_name: short_name.into(),
        identity: name.clone(),
        name,
        ..Call::default()
    }
}

/// A function of which only the address is known.
pub fn unnamed(module: &Module, function: u64) -> Call {
    let name = match module.file_name() {
        "[vdso]" => "[vdso]".into(),
        file => format!("{file}+{function:#x}"),
    };
    Call {
        purpose: Purpose::Unnamed,
        file: module.path.clone(),
        ..named(name.clone(), &name)
    }
}

/// The last part of a C++ name, without template arguments.
fn bare_name(qualified: &str) -> &str {
    let (mut start, mut end, mut depth) = (0, None, 0_usize);
    for (at, letter) in qualified.char_indices() {
        let after_keyword = qualified[at..].strip_prefix("operator");
        let is_word_end = |rest: &str| !rest.starts_with(|c: char| c.is_alphanumeric() || c == '_');
        if at == start && after_keyword.is_some_and(is_word_end) {
            // A lambda may be defined inside an operator.
            return match qualified[at..].rfind("::operator") {
                Some(inner) => bare_name(&qualified[at + inner + 2..]),
                None => operator_name(&qualified[at..]),
            };
        }
        match letter {
            '<' | '(' | '[' | '{' => {
                end = end.or((depth == 0 && at > start).then_some(at));
                depth += 1;
            }
            '>' | ')' | ']' | '}' => depth = depth.saturating_sub(1),
            ':' if depth == 0 => (start, end) = (at + 1, None),
            _ => {}
        }
    }
    &qualified[start..end.unwrap_or(qualified.len())]
}

fn operator_name(name: &str) -> &str {
    let signs = ["<=>", "<<=", "<<", "<=", "<"].into_iter();
    let mut names = signs.map(|sign| format!("operator{sign}"));
    let skipped = names.find(|known| name.starts_with(known));
    let skipped = skipped.map_or(0, |known| known.len());
    let end = name[skipped..]
        .find('<')
        .map_or(name.len(), |at| skipped + at);
    name[..end].trim_end()
}

/// The whole name, and the name without parameters.
fn demangle(symbol: &str) -> Option<(String, String)> {
    // Expression templates nest deeper than the demangler allows by default.
    const DEEPEST: u32 = 400;
    let options = ParseOptions::default().recursion_limit(DEEPEST);
    let parsed = Symbol::new_with_options(symbol, &options).ok()?;
    let options = DemangleOptions::new()
        .no_return_type()
        .recursion_limit(DEEPEST);
    let [whole, qualified] =
        [options, options.no_params()].map(|o| parsed.demangle_with_options(&o));
    whole.ok().zip(qualified.ok())
}

/// The scopes and name that lead a mangled name, up to its first template argument.
fn leading_names(symbol: &str) -> Option<String> {
    let mut rest = symbol.trim_start_matches(['_', 'Z', 'N', 'K', 'V', 'R', 'O', 'L']);
    let mut names = Vec::new();
    if let Some(after) = rest.strip_prefix("St") {
        (names, rest) = (vec!["std"], after);
    }
    while let Some(digits @ 1..) = rest.find(|c: char| !c.is_ascii_digit()) {
        let (name, after) = rest[digits..].split_at_checked(rest[..digits].parse().ok()?)?;
        names.push(name);
        rest = after;
    }
    (!names.is_empty()).then(|| names.join("::"))
}

/// The demangler rejects some valid names, such as those with concepts, or with GCC's `enable_if` as
/// the result. The function's name comes before its types, so a start of the symbol still gives it.
fn without_parameters(symbol: &str) -> Option<Call> {
    const MOST_TRIES: usize = 256;
    let ends = symbol.match_indices('E').take(MOST_TRIES);
    let mut starts = ends.filter_map(|(at, _)| Some(demangle(&symbol[..=at])?.1));
    let name = starts.next().or_else(|| leading_names(symbol))?;
    Some(Call {
        identity: symbol.into(),
        ..named(format!("{name}(...)"), bare_name(&name))
    })
}

/// A vector variant, as in `_ZGVdN4v_sin`, ends with the function's own symbol.
pub fn scalar_of(symbol: &str) -> Option<&str> {
    let variant = symbol.strip_prefix("_ZGV");
    let variant = variant.filter(|rest| rest.starts_with(char::is_lowercase))?;
    Some(variant.split_once('_')?.1)
}

fn cxx(symbol: &str) -> Option<Call> {
    if let Some(first) = symbol.strip_prefix("_GLOBAL__sub_I_") {
        let name = format!("global constructors keyed to {}", demangled(first).name);
        return Some(named(name, "global constructors"));
    }
    if let Some(scalar) = scalar_of(symbol) {
        return Some(of_symbol(scalar, false));
    }
    let Some((name, qualified)) = demangle(symbol.strip_prefix("_Z").and(Some(symbol))?) else {
        return without_parameters(symbol);
    };
    // Rust uses the same scheme, with a hash as the last part.
    let is_hash = |part: &str| part.len() == 16 && part.bytes().all(|b| b.is_ascii_hexdigit());
    Some(match qualified.rsplit_once("::h") {
        Some((path, hash)) if is_hash(hash) => named(path.into(), bare_name(path)),
        // Inside a function, a member keeps this word even without its parameters.
        _ => named(name, bare_name(qualified.trim_end_matches(" const"))),
    })
}

/// The scopes and the name of a procedure, as gfortran, Intel's compilers and flang spell them.
fn fortran_parts(symbol: &str, is_fortran: bool) -> Option<Vec<&str>> {
    if MAIN_PROGRAMS.contains(&symbol) {
        return Some(vec!["main"]);
    }
    if let Some((module, name)) = symbol
        .strip_prefix("__")
        .and_then(|s| s.split_once("_MOD_"))
    {
        return Some(vec![module, name]);
    }
    let is_flang = |rest: &&str| rest.starts_with(['M', 'F', 'P']);
    if let Some(rest) = symbol.strip_prefix("_Q").filter(is_flang) {
        let parts = rest.split(|c: char| c.is_ascii_uppercase());
        return Some(parts.filter(|part| !part.is_empty()).collect());
    }
    let name = symbol.strip_suffix('_').filter(|_| is_fortran)?;
    name.starts_with(|c: char| c.is_ascii_lowercase())
        .then(|| name.split("_mp_").collect())
}

/// A function of C or C++.
pub fn demangled(symbol: &str) -> Call {
    cxx(symbol).unwrap_or_else(|| named(symbol.into(), symbol))
}

pub fn of_symbol(symbol: &str, is_fortran: bool) -> Call {
    let host = stem(symbol);
    let parts = fortran_parts(host, is_fortran);
    let fortran = parts.and_then(|parts| Some(named(parts.join("::"), parts.last()?)));
    let call = fortran.unwrap_or_else(|| demangled(host));
    if !is_outlined(symbol) {
        return call;
    }
    let name = format!("{}{}", call.short_name, &symbol[host.len()..]);
    Call {
        purpose: Purpose::Outlined,
        ..named(name.clone(), &name)
    }
}

/// A function of the debug information, with its linker's name or else its own, and its own.
/// `symbol` is what the symbol table says, unless the function is inlined.
pub fn of_entry(
    linked: &str,
    declared: Option<&str>,
    is_fortran: bool,
    symbol: Option<Call>,
) -> Call {
    let mut call = of_symbol(linked, is_fortran && Some(linked) != declared);
    let declared = declared.filter(|name| !MAIN_PROGRAMS.contains(name));
    match (declared, symbol) {
        _ if call.purpose == Purpose::Outlined => call,
        (_, Some(symbol)) if symbol.purpose == Purpose::Outlined => symbol,
        (Some(declared), _) if is_fortran => {
            let name = declared.to_ascii_lowercase();
            match call.short_name == name {
                true => call,
                false => named(name.clone(), &name),
            }
        }
        _ if linked.starts_with("_Z") || is_fortran => call,
        // In C the symbol has the public name, and in C++ the scope and parameters of a local one.
        (_, Some(symbol)) if symbol.purpose == Purpose::Program => Call {
            identity: call.identity,
            ..symbol
        },
        _ => {
            call.short_name = bare_name(linked).into();
            call
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn symbols_are_spelt_as_in_the_source() {
        for (symbol, name, short_name) in [
            ("solve.constprop.0", "solve", "solve"),
            (
                "_ZN4heat5relaxEPdi.cold",
                "heat::relax(double*, int)",
                "relax",
            ),
            ("_Z3sumIdET_S0_", "sum<double>(double)", "sum"),
            ("_ZN12_GLOBAL__N_11fEv", "(anonymous namespace)::f()", "f"),
            ("_ZNK1AIiEclEv", "A<int>::operator()() const", "operator()"),
            (
                "_ZZ4mainENK3$_0clEi",
                "main::$_0::operator()(int) const",
                "operator()",
            ),
            ("_ZN1AlsEi", "A::operator<<(int)", "operator<<"),
            ("_ZN1AD2Ev", "A::~A()", "~A"),
            (
                "_ZSt9__fill_a1IPddEN9__gnu_cxx11__enable_ifIXsrSt11__is_scalarIT0_E7__valueEvE6__typeET_S8_RKS4_",
                "std::__fill_a1<double*, double>(...)",
                "__fill_a1",
            ),
            (
                "_ZN4math2sqITkSt14floating_pointdEET_S1_",
                "math::sq(...)",
                "sq",
            ),
            ("_ZGVdN4v__Z3vecd", "vec(double)", "vec"),
            ("_ZGVdN4vv_pow", "pow", "pow"),
            (
                "_GLOBAL__sub_I__Z3vecd",
                "global constructors keyed to vec(double)",
                "global constructors",
            ),
            ("__grid_MOD_sweep", "grid::sweep", "sweep"),
            ("_QMgridPsweep", "grid::sweep", "sweep"),
            ("grid_mp_sweep_", "grid::sweep", "sweep"),
            ("dgemm_", "dgemm", "dgemm"),
            ("MAIN__", "main", "main"),
            ("step_._omp_fn.0", "step._omp_fn.0", "step._omp_fn.0"),
            ("_Znot mangled", "_Znot mangled", "_Znot mangled"),
        ] {
            let call = of_symbol(symbol, true);
            assert_eq!((&*call.name, &*call.short_name), (name, short_name));
        }
        assert_eq!(of_symbol("begin_", false).name, "begin_");
    }

    #[test]
    fn fortrans_probes_are_the_runtimes_in_either_case() {
        for symbol in ["link_with_rsinst_fenter_", "LINK_WITH_RSINST_FENTER"] {
            assert!(matches!(purpose(symbol, true), Purpose::Own), "{symbol}");
        }
    }
}
