//! The calls into the runtime, and the declarations that they need in a procedure.

use std::collections::BTreeSet;

use rsinst_model::Record;

use super::splice::Inserted;

const PREFIX: &str = "link_with_rsinst_";

/// The Fortran entry points of `spec/probes.md`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Routine {
    Enter,
    Exit,
    Fork,
    Begin,
    Arrive,
    Join,
    Task,
    TaskEnd,
    TaskResume,
    Spot,
    Pomp,
}

impl Routine {
    /// Its name, its integer arguments, its character arguments, and all of them in order.
    fn signature(self) -> [&'static str; 4] {
        match self {
            Self::Enter => ["fenter", "k", "r", "k, r"],
            Self::Exit => ["fexit", "k", "", "k"],
            Self::Fork => ["ffork", "k, kb, kw", "r, rb, rw", "t, k, r, kb, rb, kw, rw"],
            Self::Begin => ["fbegin", "t", "", "t"],
            Self::Arrive => ["farrive", "t", "", "t"],
            Self::Join => ["fjoin", "t", "", "t"],
            Self::Task => ["ftask", "k", "r", "k, r"],
            Self::TaskEnd => ["ftask_end", "k", "", "k"],
            Self::TaskResume => ["ftask_resume", "k", "", "k"],
            Self::Spot => ["fspot", "l", "f", "f, l"],
            Self::Pomp => ["fpomp", "a", "n", "a, n"],
        }
    }

    fn interface(self, prefix: &str) -> Vec<String> {
        let [name, integers, texts, arguments] = self.signature();
        let mut lines = vec![
            format!("{prefix}subroutine {PREFIX}{name}({arguments})"),
            format!("integer(8), intent(in) :: {integers}"),
        ];
        if !texts.is_empty() {
            lines.push(format!("character(len=*), intent(in) :: {texts}"));
        }
        if self == Self::Fork {
            lines.push("integer(8), intent(out) :: t".into());
        }
        lines.push("end subroutine".into());
        lines
    }
}

pub fn key(record: &Record) -> String {
    format!("{}_8", record.key())
}

/// How a procedure declares the entry points.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Style {
    /// By explicit interfaces, which draw no warning and allow no mismatch.
    Interface,
    /// By interfaces that claim to be `pure`, for a procedure that may be, for all that its text says.
    Pure,
    /// By name alone. gfortran applies a `declare variant` to the interfaces that its scope holds.
    External,
}

/// The probes of one procedure.
#[derive(Default)]
pub struct Probes {
    routines: BTreeSet<Routine>,
    externals: BTreeSet<String>,
    variables: BTreeSet<String>,
    has_last_calls: bool,
    pub regions: Vec<Record>,
    pub shortfalls: Vec<String>,
}

impl Probes {
    pub fn call(&mut self, routine: Routine, arguments: &str) -> Inserted {
        Inserted::Code(self.call_text(routine, arguments))
    }

    pub fn call_text(&mut self, routine: Routine, arguments: &str) -> String {
        self.routines.insert(routine);
        format!("call {PREFIX}{}({arguments})", routine.signature()[0])
    }

    /// Calls an entry point that has no interface, because the kind of its argument is the program's.
    pub fn call_external(&mut self, name: &str, argument: &str) -> Inserted {
        self.externals.insert(format!("external {PREFIX}{name}"));
        Inserted::Code(format!("call {PREFIX}{name}({argument})"))
    }

    /// An expression that is positive if the procedure has been left before its last call.
    pub fn leaves_early(&mut self, key: &str) -> String {
        self.has_last_calls = true;
        format!("{PREFIX}fleaves({key})")
    }

    /// Lists a region, and returns the two arguments that name it.
    pub fn region(&mut self, record: &Record) -> String {
        self.regions.push(record.clone());
        format!("{}, '{}'", key(record), record.encode())
    }

    pub fn enter(&mut self, record: &Record) -> Inserted {
        let region = self.region(record);
        self.call(Routine::Enter, &region)
    }

    pub fn exit(&mut self, record: &Record) -> Inserted {
        self.call(Routine::Exit, &key(record))
    }

    pub fn declare(&mut self, variable: &str) {
        self.variables.insert(variable.into());
    }

    /// Lists a region that has no probe.
    pub fn omit(&mut self, mut record: Record, reason: &str) {
        record.omitted = reason.into();
        self.regions.push(record);
    }

    /// Lists a region that should have had a probe.
    pub fn fall_short(&mut self, record: Record, reason: &str) {
        let Record {
            short_name, line, ..
        } = &record;
        self.shortfalls
            .push(format!("{short_name} at line {line}: {reason}"));
        self.omit(record, reason);
    }

    pub fn declarations(&self, style: Style) -> Vec<Inserted> {
        if self.routines.is_empty() {
            return Vec::new();
        }
        let routines = self.routines.iter();
        let mut lines = Vec::new();
        if style == Style::External {
            let external =
                |routine: &Routine| format!("external {PREFIX}{}", routine.signature()[0]);
            lines.extend(routines.map(external));
            lines.extend(
                self.has_last_calls
                    .then(|| format!("integer(8), external :: {PREFIX}fleaves")),
            );
        } else {
            let prefix = if style == Style::Pure { "pure " } else { "" };
            lines.push("interface".into());
            lines.extend(routines.flat_map(|routine| routine.interface(prefix)));
            if self.has_last_calls {
                lines.push(format!("integer(8) function {PREFIX}fleaves(k)"));
                lines.extend(["integer(8), intent(in) :: k", "end function"].map(String::from));
            }
            lines.push("end interface".into());
        }
        lines.extend(self.externals.iter().cloned());
        lines.extend(
            self.variables
                .iter()
                .map(|name| format!("integer(8) {name}")),
        );
        lines.into_iter().map(Inserted::Code).collect()
    }
}
