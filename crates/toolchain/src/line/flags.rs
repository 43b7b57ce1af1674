//! The compiler flags that matter to the wrapper, as a table. All others pass as they are.
//!
//! The spellings are GCC's and LLVM's, then Intel's, NVIDIA's and Cray's. Those that would mean
//! something else to another compiler are in `dialect`.

/// What an argument means to the wrapper.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// An input file.
    Operand,
    /// Goes to every step.
    Other,
    Output,
    CompileOnly,
    /// The command makes no object and no program.
    NoBuild,
    /// `-x`.
    Language,
    Dependencies,
    /// Has done its work once the source is preprocessed.
    Preprocessor,
    /// Also serves Fortran's `INCLUDE` and `USE`, and the assembler.
    IncludeFolder,
    /// Changes how the preprocessor writes its output, and nothing else.
    PreprocessedShape,
    /// Whether Fortran goes through the preprocessor.
    Preprocess(bool),
    Preprocessed,
    OpenMp(bool),
    OpenAcc(bool),
    /// Whether `inline` has its meaning from before C99.
    GnuInline(bool),
    FixedForm(bool),
    FixedLineLength,
    FreeLineLength,
    DebugLines(bool),
    Backslash(bool),
    ModuleFolder,
    /// A folder of the compiler's own modules.
    IntrinsicFolder,
    /// Neither the compiler's folders are searched, nor those of `CPATH`.
    NoStandardFolders,
    /// Source files are named relative to this folder.
    WorkingFolder,
    /// Intel's `-assume`, with a list of keywords.
    Assumptions,
    /// Whether the length of a Fortran text is passed right after it.
    MixedLengths(bool),
    OpenMpSimd(bool),
    WarningsAreErrors,
    /// `-Werror=NAME`, which also turns that warning on.
    WarningIsError,
    /// Asks about the compilation; only a full one of the original gives the true answer.
    Report,
    /// Reads or writes a file that is named after the object and must match it.
    PairedFile,
    /// Describes the source by line and column, which the rewritten text does not keep.
    SourceCoverage,
    CxxModules,
    Freestanding,
    /// Chooses the machine or the C library.
    Target,
    PrefixMap,
    LinkTimeOptimisation(bool),
    Library,
    LibraryFolder,
    /// Words for the linker itself.
    Linker,
    /// Matters to the driver's link step only.
    LinkOnly,
    /// The C library is linked statically.
    Static,
    Shared,
    Relocatable,
    NoDefaultLibraries,
}

/// How a flag takes its value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// It has none.
    Bare,
    /// In the same word; it may be empty.
    Joined,
    /// In the next word.
    Separate,
    Either,
    /// In the next word, unless that is a flag or names an input.
    Keyword,
}

use Form::{Bare, Either, Joined, Keyword, Separate};

/// Roles and forms, each with its spellings between blanks.
pub type Table = &'static [(Role, Form, &'static str)];

#[rustfmt::skip]
const TABLE: Table = &[
    (Role::Output, Either, "-o"),
    (Role::Output, Separate, "--output"),
    (Role::Output, Joined, "--output="),
    (Role::CompileOnly, Bare, "-c --compile"),
    (Role::NoBuild, Bare, "-E -S -M -MM -EP -### -fsyntax-only -syntax-only -emit-llvm -emit-ast \
        --preprocess --assemble --precompile --analyze --version -dumpversion -dumpfullversion \
        -dumpmachine -dumpspecs -help -dryrun -show -compile_info -compile-info -link_info \
        -link-info -fmodule-only"),
    (Role::NoBuild, Joined, "--help -print-file-name -print-prog-name -print-search-dirs \
        -print-libgcc-file-name -print-multi -print-sysroot -showme --showme -fmodule-header"),
    (Role::Language, Either, "-x"),
    (Role::Dependencies, Bare, "-MD -MMD -MP -MG -MV --write-dependencies \
        --write-user-dependencies"),
    (Role::Dependencies, Either, "-MF -MT -MQ"),
    (Role::Dependencies, Joined, "-Wp,-M -fdeps- -gen-dep"),
    (Role::Preprocessor, Either, "-D -U -include -imacros -isystem -iquote -idirafter -iprefix \
        -iwithprefix -iwithprefixbefore -imultilib"),
    (Role::Preprocessor, Separate, "-Xpreprocessor -include-pch --include -A --define-macro \
        --undefine-macro --imacros -cxx-isystem -iwithsysroot -ivfsoverlay"),
    (Role::Preprocessor, Joined, "-Wp, --include= -finput-charset="),
    (Role::Preprocessor, Bare, "-nostdinc++ -undef -Winvalid-pch -traditional-cpp"),
    (Role::IncludeFolder, Either, "-I"),
    (Role::IncludeFolder, Separate, "--include-directory"),
    (Role::IncludeFolder, Joined, "--include-directory="),
    (Role::PreprocessedShape, Bare, "-P -C -CC -dD -dM -dN -dI -dU -Wp,-P -fdirectives-only \
        -fpch-preprocess -frewrite-includes -fdebug-cpp"),
    (Role::Preprocess(true), Bare, "-cpp -fpp -Mpreprocess -eZ -eT"),
    (Role::Preprocess(false), Bare, "-nocpp -nofpp -dT"),
    (Role::Preprocessed, Bare, "-fpreprocessed"),
    (Role::OpenMp(true), Bare, "-fopenmp -qopenmp -fiopenmp -openmp -mp -homp"),
    (Role::OpenMp(true), Joined, "-fopenmp= -qopenmp= -mp="),
    (Role::OpenMp(false), Bare, "-fno-openmp -qno-openmp -nomp -hnoomp"),
    (Role::OpenAcc(true), Bare, "-fopenacc -acc -hacc"),
    (Role::OpenAcc(true), Joined, "-acc="),
    (Role::OpenAcc(false), Bare, "-fno-openacc -noacc -hnoacc"),
    (Role::GnuInline(true), Bare, "-fgnu89-inline -ansi -std=c89 -std=c90 -std=gnu89 -std=gnu90"),
    (Role::GnuInline(false), Bare, "-fno-gnu89-inline"),
    (Role::FixedForm(true), Bare, "-ffixed-form -fixed -nofree -Mfixed -Mnofree -Mnofreeform \
        -ffixed"),
    (Role::FixedForm(false), Bare, "-ffree-form -free -nofixed -Mfree -Mfreeform -ffree"),
    (Role::FixedLineLength, Joined, "-ffixed-line-length- -ffixed-line-length="),
    (Role::FixedLineLength, Bare, "-extend-source -Mextend -132"),
    (Role::FreeLineLength, Joined, "-ffree-line-length-"),
    (Role::DebugLines(true), Bare, "-fd-lines-as-code -d-lines -Mdlines"),
    (Role::DebugLines(false), Bare, "-fd-lines-as-comments -nod-lines -Mnodlines"),
    (Role::Backslash(true), Bare, "-fbackslash -Mnobackslash"),
    (Role::Backslash(false), Bare, "-fno-backslash -Mbackslash"),
    (Role::ModuleFolder, Either, "-J"),
    (Role::ModuleFolder, Separate, "-module-dir -module"),
    (Role::IntrinsicFolder, Separate, "-fintrinsic-modules-path"),
    (Role::IntrinsicFolder, Joined, "-fintrinsic-modules-path="),
    (Role::NoStandardFolders, Bare, "-nostdinc"),
    (Role::OpenMpSimd(true), Bare, "-fopenmp-simd"),
    (Role::OpenMpSimd(false), Bare, "-fno-openmp-simd"),
    (Role::WarningsAreErrors, Bare, "-Werror"),
    (Role::WarningIsError, Joined, "-Werror="),
    (Role::Report, Bare, "-v --verbose -H -Q -time -fstack-usage -fanalyzer -fmem-report -Winline \
        -Wstack-protector -Wunsafe-loop-optimizations -Wa,-a -Wa,-al"),
    (Role::Report, Joined, "-save-temps --save-temps -fopt-info -fdump- -ftime-report \
        -ftime-trace -fcallgraph-info -fsave-optimization-record -foptimization-record- -Rpass \
        -Wsuggest-attribute= -Wsuggest-final- -Wstack-usage= -Wframe-larger-than -Wa,-ad -Wa,-ah \
        -fdiagnostics-format= -fdiagnostics-add-output= -fdiagnostics-set-output= -fc-prototypes \
        -qopt-report -opt-report -Minfo -Mneginfo -Mlist -hlist"),
    (Role::Report, Either, "-MJ"),
    (Role::Report, Separate, "-aux-info --serialize-diagnostics -serialize-diagnostics"),
    (Role::PairedFile, Bare, "--coverage -coverage -ftest-coverage -fprofile-arcs \
        -fbranch-probabilities"),
    (Role::PairedFile, Joined, "-gsplit-dwarf -fprofile-generate -fprofile-use -fauto-profile"),
    (Role::SourceCoverage, Bare, "-fcoverage-mapping"),
    (Role::CxxModules, Bare, "-fmodules -fmodules-ts -fcxx-modules"),
    (Role::CxxModules, Joined, "-fmodule-file= -fmodule-output -fmodule-mapper= \
        -fprebuilt-module-path="),
    (Role::Freestanding, Bare, "-ffreestanding"),
    (Role::Target, Bare, "-m16 -m31 -m32 -m64 -mx32 -mbig-endian -mlittle-endian"),
    (Role::Target, Joined, "--target= --sysroot= --gcc-toolchain= -mabi= -mfloat-abi= -specs= \
        --specs="),
    (Role::Target, Separate, "-target --sysroot -isysroot -specs"),
    (Role::PrefixMap, Joined, "-ffile-prefix-map= -fdebug-prefix-map="),
    (Role::LinkTimeOptimisation(true), Bare, "-flto"),
    (Role::LinkTimeOptimisation(true), Joined, "-flto="),
    (Role::LinkTimeOptimisation(false), Bare, "-fno-lto"),
    (Role::Library, Either, "-l"),
    (Role::LibraryFolder, Either, "-L"),
    (Role::LibraryFolder, Separate, "--library-directory"),
    (Role::Linker, Joined, "-Wl,"),
    (Role::Linker, Separate, "-Xlinker"),
    (Role::Static, Bare, "-static --static -static-pie --static-pie"),
    (Role::LinkOnly, Bare, "-pie -no-pie -rdynamic -s -nostartfiles"),
    (Role::LinkOnly, Joined, "-static-lib -fuse-ld= --ld-path="),
    (Role::LinkOnly, Separate, "-z -T -rpath"),
    (Role::Shared, Bare, "-shared --shared"),
    (Role::Relocatable, Bare, "-r"),
    (Role::NoDefaultLibraries, Bare, "-nostdlib -nodefaultlibs -nolibc"),
    (Role::Other, Separate, "-Xclang -Xflang -Xassembler -Xopenmp-target -mllvm -mmlir --param \
        -B -h -dumpbase -dumpbase-ext -dumpdir -wrapper -fp-model --config \
        -resource-dir"),
];

/// A row of the table.
#[derive(Clone, Copy, Debug)]
pub struct Flag {
    pub role: Role,
    pub form: Form,
    pub spelling: &'static str,
}

impl Flag {
    /// Whether this word is the flag, with its value if that may be joined.
    pub fn fits(&self, word: &[u8]) -> bool {
        match self.form {
            Bare | Separate | Keyword => word == self.spelling.as_bytes(),
            Joined | Either => word.starts_with(self.spelling.as_bytes()),
        }
    }
}

pub fn rows(table: Table) -> impl Iterator<Item = Flag> {
    table.iter().flat_map(|&(role, form, spellings)| {
        spellings.split(' ').map(move |spelling| Flag {
            role,
            form,
            spelling,
        })
    })
}

/// Every flag, the longest spelling first.
static FLAGS: std::sync::LazyLock<Vec<Flag>> = std::sync::LazyLock::new(|| {
    let mut flags: Vec<Flag> = rows(TABLE).collect();
    flags.sort_by_key(|flag| std::cmp::Reverse(flag.spelling.len()));
    flags
});

/// The flag that this word is, or starts with.
pub fn find(word: &[u8]) -> Option<Flag> {
    FLAGS.iter().find(|flag| flag.fits(word)).copied()
}

#[cfg(test)]
pub fn spellings() -> Vec<&'static str> {
    FLAGS.iter().map(|flag| flag.spelling).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_spelling_is_a_flag_and_has_one_row() {
        let mut seen = std::collections::HashSet::new();
        for spelling in spellings() {
            assert!(
                spelling.len() > 1 && spelling.starts_with('-'),
                "{spelling:?}"
            );
            assert!(seen.insert(spelling), "{spelling} is listed twice");
        }
    }

    #[test]
    fn the_longest_spelling_wins() {
        let role = |word: &str| find(word.as_bytes()).map(|flag| flag.role);
        assert_eq!(role("-Wp,-MD,a.d"), Some(Role::Dependencies));
        assert_eq!(role("-Wp,-DX"), Some(Role::Preprocessor));
        assert_eq!(role("-openmp"), Some(Role::OpenMp(true)));
        assert_eq!(role("-oa.out"), Some(Role::Output));
        assert_eq!(role("-fopenmp-extensions"), None);
    }
}
