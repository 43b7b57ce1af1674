//! Examples, properties and seeded fuzzing of the command-line parser.

use std::os::unix::ffi::OsStringExt;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;
use crate::driver::SourceLanguage;

fn parse(line: &str) -> CommandLine {
    CommandLine::parse(&Vec::from_iter(line.split(' ').map(OsString::from)))
}

fn operands(line: &CommandLine) -> Vec<(&OsStr, Option<Kind>)> {
    let operands = line.with_role(Role::Operand);
    operands
        .map(|operand| (&*operand.value, operand.kind()))
        .collect()
}

fn names(line: &str) -> Vec<String> {
    let line = parse(line);
    Vec::from_iter(
        operands(&line)
            .iter()
            .map(|operand| operand.0.display().to_string()),
    )
}

#[test]
fn values_are_not_operands() {
    assert_eq!(
        names("-o x.c -MF y.c -include z.c -Xlinker w.c -I v.c a.c"),
        ["a.c"]
    );
    assert_eq!(
        names("--include-directory x/y --define-macro X=1.5 a.c"),
        ["a.c"]
    );
    assert_eq!(names("-Xclang -include -Xclang p.h a.c"), ["a.c"]);
    assert_eq!(names("-check bounds -pipe main a.f90"), ["main", "a.f90"]);
    assert_eq!(names("-fconfig site/my.cfg -Xtool b.c a.c"), ["a.c"]);
    let known = parse_in(Dialect::Gnu, "-O2 main -Wall my.ld");
    assert_eq!(operands(&known).len(), 2);
}

#[test]
fn an_input_after_an_unknown_flag_leaves_a_doubt_unless_it_is_the_only_one() {
    let doubts = |dialect, line| parse_in(dialect, line).doubt(dialect).is_some();
    assert!(doubts(Dialect::Common, "-qheader b.c -c a.c"));
    assert!(doubts(Dialect::Common, "a.c -qwhole libb.a"));
    assert!(!doubts(Dialect::Common, "-c -qstrict a.c"));
    assert!(!doubts(Dialect::Common, "-O2 a.c -fPIC b.c -r8 c.f -w d.o"));
    assert!(!doubts(Dialect::IntelFortran, "-zero a.f b.f"));
    assert!(doubts(Dialect::Llvm, "@/dev/null a.c"));
}

#[test]
fn the_last_assumption_counts() {
    let line = "-assume nobscc,source_include -assume byterecl,bscc,nosource_include";
    let line = parse_in(Dialect::IntelFortran, line);
    assert_eq!(
        ["bscc", "source_include", "cc_omp"].map(|keyword| line.assumes(keyword)),
        [Some(true), Some(false), None]
    );
}

#[test]
fn a_language_holds_until_the_next() {
    let line = parse("a.c -x c++ b.c -xHost c.txt -xnone d.f e.o -x f95-cpp-input f.f");
    let language = |operand: &(_, Option<Kind>)| match operand.1 {
        Some(Kind::Source(kind)) => Some((kind.language, kind.preprocess, kind.fixed_form)),
        _ => None,
    };
    assert_eq!(
        Vec::from_iter(operands(&line).iter().map(language)),
        [
            Some((SourceLanguage::C, true, false)),
            Some((SourceLanguage::Cxx, true, false)),
            Some((SourceLanguage::Cxx, true, false)),
            Some((SourceLanguage::Fortran, false, true)),
            None,
            Some((SourceLanguage::Fortran, true, true)),
        ]
    );
}

#[test]
fn every_vendors_openmp_flag_is_known_and_the_last_wins() {
    for flags in [
        "-fopenmp",
        "-fopenmp=libomp",
        "-qopenmp",
        "-fiopenmp",
        "-mp=multicore",
        "-h omp",
    ] {
        assert_eq!(parse(flags).switch(Role::OpenMp), Some(true), "{flags}");
    }
    assert_eq!(
        parse("-fopenmp -fno-openmp").switch(Role::OpenMp),
        Some(false)
    );
    assert_eq!(parse("-fopenmp-simd").switch(Role::OpenMp), None);
}

fn parse_in(dialect: Dialect, line: &str) -> CommandLine {
    CommandLine::parse_in(
        dialect,
        &Vec::from_iter(line.split(' ').map(OsString::from)),
    )
}

#[test]
fn vendors_flags_have_their_own_meaning_and_take_their_values() {
    use Dialect::{CrayFortran, Gnu, IntelFortran, IntelOrNvidia, Llvm};
    for (dialect, flag, role) in [
        (CrayFortran, "-Oomp", Role::OpenMp(true)),
        (CrayFortran, "-h omp,acc", Role::OpenMp(true)),
        (CrayFortran, "-O 3,noomp", Role::OpenMp(false)),
        (CrayFortran, "-emZ", Role::Preprocess(true)),
        (CrayFortran, "-e P", Role::NoBuild),
        (CrayFortran, "-r m", Role::Report),
        (CrayFortran, "-f free", Role::FixedForm(false)),
        (CrayFortran, "-M 1058,7212", Role::Other),
        (CrayFortran, "-p ../modules", Role::Other),
        (CrayFortran, "-x ivdep", Role::Other),
        (CrayFortran, "-s real64", Role::Other),
        (IntelOrNvidia, "-P", Role::NoBuild),
        (IntelOrNvidia, "-Mnofreeform", Role::FixedForm(true)),
        (
            IntelOrNvidia,
            "-Werror all-warnings",
            Role::WarningsAreErrors,
        ),
        (IntelFortran, "-assume byterecl,bscc", Role::Assumptions),
        (IntelFortran, "-onetrip", Role::Other),
        (IntelFortran, "-u", Role::Other),
        (IntelFortran, "-C", Role::Other),
        (IntelFortran, "-Jmodules", Role::Other),
        (IntelFortran, "-ffixed-form", Role::Other),
        (IntelFortran, "-warn", Role::Other),
        (IntelFortran, "-arch SSE4.2", Role::Other),
        (IntelFortran, "-extend_source", Role::FixedLineLength),
        (IntelFortran, "-show nomap", Role::Report),
        (Gnu, "-free", Role::Other),
        (Gnu, "-u b.c", Role::LinkOnly),
        (Llvm, "-Xopenmp-target=nvptx64 -c", Role::Other),
        (IntelOrNvidia, "-rc site/my.rc", Role::Other),
    ] {
        let line = parse_in(dialect, &format!("{flag} a.f90"));
        let roles = Vec::from_iter(line.arguments.iter().map(|argument| argument.role));
        assert_eq!(roles, [role, Role::Operand], "{flag}");
    }
    for (dialect, flag) in [
        (CrayFortran, "-N80"),
        (CrayFortran, "-N 80"),
        (IntelFortran, "-80"),
        (IntelFortran, "-extend_source 80"),
    ] {
        let line = parse_in(dialect, flag);
        assert_eq!(
            line.value(Role::FixedLineLength),
            Some("80".as_ref()),
            "{flag}"
        );
    }
    assert!(!parse("-M 1058 -c a.f90").has(Role::NoBuild));
}

#[test]
fn a_missing_value_is_noticed() {
    assert!(parse("-c a.c -o").is_cut_short);
    assert!(!parse("-c a.c -o a.o").is_cut_short);
}

#[test]
fn response_files_nest_and_cannot_loop() {
    let folder = tempfile::tempdir().unwrap();
    let at = |name: &str| format!("@{}", folder.path().join(name).display());
    let write = |name: &str, text: String| std::fs::write(folder.path().join(name), text).unwrap();
    write("outer", format!("-c\r\n'a b.c'\t{} \"\"", at("inner")));
    write("inner", r#"-DS=\"x\ y\""#.into());
    write("loop", format!("{0} {0}", at("loop")));
    let expanded = response_file::expand(&[at("outer").into(), "@missing".into()]);
    assert_eq!(
        expanded.unwrap(),
        ["-c", "a b.c", "-DS=\"x y\"", "", "@missing"]
    );
    assert_eq!(response_file::expand(&[at("loop").into()]), None);
}

/// Known flags, whole, cut or extended, among file names and arbitrary bytes.
fn word() -> impl Strategy<Value = OsString> {
    let bytes = || prop::collection::vec(1..=u8::MAX, 0..8);
    let own = Dialect::ALL
        .into_iter()
        .flat_map(|dialect| flags::rows(dialect.table()));
    let spellings = Vec::from_iter(own.map(|flag| flag.spelling).chain(flags::spellings()));
    let flag = || prop::sample::select(spellings.clone());
    let others = vec![
        "a.c",
        "b.F90",
        "c.o",
        "-",
        "--",
        "c",
        "none",
        "f95",
        "omp",
        "132",
        "-xc++",
        "-mode=mpi",
        "-disable",
        "-functions",
        "-optX",
    ];
    prop_oneof![
        flag().prop_map(Vec::from),
        (flag(), bytes()).prop_map(|(flag, tail)| [flag.as_bytes(), &tail].concat()),
        (flag(), 0..6_usize).prop_map(|(flag, length)| flag.bytes().take(length).collect()),
        prop::sample::select(others).prop_map(Vec::from),
        bytes(),
    ]
    .prop_map(OsString::from_vec)
}

fn words() -> impl Strategy<Value = Vec<OsString>> {
    prop::collection::vec(word(), 0..12)
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 3000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn any_line_survives_parsing_and_printing(words in words()) {
        for dialect in Dialect::ALL {
            let line = CommandLine::parse_in(dialect, &words);
            let printed = line.arguments.iter().flat_map(|argument| argument.words.clone());
            prop_assert_eq!(&Vec::from_iter(printed), &words);
        }
    }

    #[test]
    fn rendering_keeps_each_operands_kind(words in words()) {
        let line = CommandLine::parse(&words);
        let operands_only = CommandLine::parse(&render(line.with_role(Role::Operand)));
        prop_assert_eq!(operands(&operands_only), operands(&line));
    }

    #[test]
    fn any_words_survive_a_response_file(words in words()) {
        prop_assert_eq!(response_file::split(&response_file::join(&words)), words);
    }

    #[test]
    fn any_response_file_splits_into_words_that_can_be_passed(text in any::<Vec<u8>>()) {
        let words = response_file::split(&text);
        prop_assert!(words.iter().all(|word| !word.as_bytes().contains(&0)));
    }
}
