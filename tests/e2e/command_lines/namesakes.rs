//! A real Fortran compiler finds the same files with rsinst as without, whatever its flags' order.
//!
//! Each pair of folders shares one module, one included file and one header, which say where they
//! are. So a program that prints them all shows the compiler's whole order of search.

use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::{RngSeed, TestRunner};

use crate::support::Scratch;

/// `mpi` is added by a wrapper, `path` is on `CPATH`, and `a` holds a file that includes others.
const FOLDERS: [&str; 8] = [".", "src", "a", "b", "out", "own", "mpi", "path"];

pub struct Fortran {
    pub command: &'static str,
    /// The flag that names the folder for new modules.
    pub output_flag: &'static str,
    /// The flag of a folder that is searched after those of `-I`.
    pub late_flag: &'static str,
    /// The folders that `USE`, `INCLUDE` and `#include` do not search.
    pub unsearched: [&'static str; 3],
    /// Whether its order is certain for an `INCLUDE` line in an included file.
    pub nests: bool,
}

pub const GFORTRAN: Fortran = Fortran {
    command: "gfortran",
    output_flag: "-J",
    late_flag: "-fintrinsic-modules-path",
    unsearched: ["path", ". path", "."],
    nests: true,
};

fn pairs() -> impl Iterator<Item = (String, [&'static str; 2])> {
    let indexes = (0..FOLDERS.len()).flat_map(|high| (0..high).map(move |low| (low, high)));
    indexes.map(|(low, high)| (format!("p{low}{high}"), [FOLDERS[low], FOLDERS[high]]))
}

impl Fortran {
    pub fn finds_the_same_files(&self, scratch: &Scratch) {
        self.plant(scratch);
        let flags = vec![
            "-Ia".to_owned(),
            "-I b".into(),
            "-DSIZE=1".into(),
            "-USIZE -DSIZE=2".into(),
        ];
        let optional = [
            format!("{} own", self.late_flag),
            format!("{} out", self.output_flag),
        ];
        let config = ProptestConfig {
            rng_seed: RngSeed::Fixed(1),
            ..ProptestConfig::default()
        };
        let mut random = TestRunner::new(config);
        let cases = [
            ("a.f90", &optional[..]),
            ("a.F90", &optional[..]),
            ("a.f90", &optional[1..]),
            ("a.F90", &optional[..0]),
        ];
        for (number, (file, given)) in cases.into_iter().enumerate() {
            let shuffled = Just([&flags, given].concat()).prop_shuffle();
            let flags = shuffled.new_tree(&mut random).unwrap().current().join(" ");
            scratch.write(format!("src/{file}"), self.program(file, &flags, number));
            let run = |wrapper: &str| {
                scratch.run(&format!(
                    "rm -f fresh.mod && cp b/fresh.mod out && \
                     CPATH=path {wrapper} ./mpif90 {flags} src/{file} -o app && ./app"
                ))
            };
            assert_eq!(
                run("rsinst -strict -functions=all"),
                run(""),
                "{flags} {file}"
            );
        }
    }

    /// Writes every folder's files, and an MPI wrapper.
    fn plant(&self, scratch: &Scratch) {
        let compiler = self.command;
        for folder in FOLDERS {
            let mut modules = String::new();
            for (index, (name, _)) in pairs()
                .enumerate()
                .filter(|pair| pair.1.1.contains(&folder))
            {
                modules += &format!(
                    "module {name}\ncharacter(*), parameter :: {name}_at = '{folder}'\ninterface\n\
                     module subroutine {name}_show\nend subroutine\nend interface\nend module\n"
                );
                // A file with a RETURN gets a probe, and one without does not.
                let exit = ["", "if (n < 0) return\n"][index % 2];
                let text = format!("print *, '{name} in {folder}'\n{exit}");
                for suffix in ["inc", "h"] {
                    scratch.write(format!("{folder}/{name}.{suffix}"), &text);
                }
            }
            scratch.write(format!("{folder}/modules.f90"), modules);
            scratch.run(&format!("cd {folder} && {compiler} -c modules.f90"));
        }
        scratch.write(
            "b/fresh.f90",
            "module fresh\ninteger, parameter :: age = -1\nend\n",
        );
        let show = format!("[ \"$1\" = -show ] && echo {compiler} -Impi && exit");
        scratch.write(
            "mpif90",
            format!("#!/bin/sh\n{show}\nexec {compiler} \"$@\" -Impi\n"),
        );
        scratch.run(&format!(
            "chmod +x mpif90 && cd b && {compiler} -c fresh.f90"
        ));
        let nested = pairs().filter(|pair| pair.1.contains(&"a") || pair.1.contains(&"b"));
        let nested = nested
            .filter(|_| self.nests)
            .map(|(name, _)| format!("include '{name}.inc'\n"));
        scratch.write("a/nested.inc", String::from_iter(nested));
    }

    /// It also defines and uses a module, of which `b` and `out` have older files.
    fn program(&self, file: &str, flags: &str, number: usize) -> String {
        let found = |kind: usize| {
            let is_searched = move |folder: &&str| {
                let is_given = !["own", "out"].contains(folder) || flags.contains(folder);
                is_given && !self.unsearched[kind].split(' ').any(|name| name == *folder)
            };
            pairs().filter(move |pair| pair.1.iter().any(is_searched))
        };
        let mut text = format!("module fresh\ninteger, parameter :: age = {number}\nend\n");
        let (mut uses, mut body) = (String::new(), String::new());
        for (name, folders) in found(0) {
            uses += &format!("use {name}\n");
            body += &format!("print *, '{name} ', {name}_at\n");
            if folders.contains(&"src") && folders.iter().any(|at| ["out", "b", "."].contains(at)) {
                text += &format!(
                    "submodule ({name}) {name}_part\ncontains\nmodule procedure {name}_show\n\
                     print *, {name}_at\nend procedure\nend submodule\n"
                );
                body += &format!("call {name}_show\n");
            }
        }
        body.extend(found(1).map(|(name, _)| format!("include '{name}.inc'\n")));
        if file.ends_with("F90") {
            body.extend(found(2).map(|(name, _)| format!("#include \"{name}.h\"\n")));
            // With ifx, `-U` wins wherever it stands.
            body += "#ifdef SIZE\nprint *, SIZE\n#endif\n";
        }
        text + &format!(
            "subroutine show(n)\nuse fresh\n{uses}print *, age\n{body}include 'nested.inc'\nend\n\
             call show(1)\nend\n"
        )
    }
}
