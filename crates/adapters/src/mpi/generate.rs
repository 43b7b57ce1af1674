//! Writes the C source of the wrappers.

use super::binding::Binding;
use super::table::{Action, Call, Function, Parameter};

/// A symbol to wrap.
#[derive(Clone, Debug)]
pub struct Wrapper {
    pub function: &'static Function,
    pub symbol: String,
    /// The library's profiling entry point.
    pub profiling: String,
    pub route: Route,
    /// Whether its integers have 8 bytes. They are little-endian, so only arrays of them differ.
    pub is_ilp64: bool,
}

/// How a wrapper is reached, and how it reaches the library.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Route {
    /// It defines the symbol, and calls the next definition in the process.
    Dynamic,
    /// It defines the symbol, and calls the profiling entry point of a static library.
    Static,
    /// The program defines the symbol; `--wrap` puts the wrapper before the profiling entry point.
    Beneath,
}

/// A variadic function's further arguments are passed on as far as registers hold them.
const VARIADIC_EXTRAS: usize = 5;

/// What keeps Intel's layer for 8-byte integers in a link. It has no profiling entry points.
const ILP64_FUNCTION: &str = "ilp64_mpirinitf_";

/// The source of one binding's object.
pub fn source(binding: Binding, wrappers: &[Wrapper]) -> String {
    let mut text = format!(
        "#include \"adapters/mpi/wrappers.h\"\n\
         extern const void *const {c};\n\
         const void *const {own} = &{c};\n",
        c = Binding::C.anchor(),
        own = binding.anchor(),
    );
    // One function that every version of the library has stands for all, so that the program
    // still loads with an older library of the same binary interface.
    let oldest = wrappers.iter().find(|wrapper| {
        wrapper.route == Route::Dynamic && wrapper.function.name == "MPI_Get_version"
    });
    for wrapper in wrappers {
        let linked = match wrapper.route {
            Route::Dynamic if wrapper.is_ilp64 => ILP64_FUNCTION.into(),
            Route::Dynamic => oldest.unwrap_or(wrapper).profiling.clone(),
            Route::Static => wrapper.profiling.clone(),
            Route::Beneath => format!("__real_{}", wrapper.profiling),
        };
        text += &Writer { wrapper, binding }.definition(&linked);
    }
    text
}

/// The statements around the forwarded call.
#[derive(Default)]
struct Steps {
    before: Vec<String>,
    after: Vec<String>,
}

struct Writer<'a> {
    wrapper: &'a Wrapper,
    binding: Binding,
}

impl Writer<'_> {
    /// The wrapper has a private name and gets the real one as an alias, so that it need not agree
    /// with `mpi.h` on `const`, nor be declared there at all.
    fn definition(&self, linked: &str) -> String {
        let Wrapper {
            function,
            symbol,
            profiling,
            route,
            ..
        } = self.wrapper;
        let (exported, lookup) = match route {
            Route::Dynamic => (symbol.clone(), format!("\"{symbol}\"")),
            Route::Static => (symbol.clone(), "0".into()),
            Route::Beneath => (format!("__wrap_{profiling}"), "0".into()),
        };
        let Function { name, role, .. } = function;
        let role = role.replace(' ', "%20");
        // Large counts mean long transfers.
        let is_frequent = function.actions.contains(&Action::Frequent) && !name.ends_with("_c");
        let speed = if is_frequent {
            "RSINST_MPI_FREQUENT"
        } else {
            "RSINST_MPI_RARE"
        };
        let returned = if self.is_fortran() { "void" } else { "int" };
        let parameters = self.parameters();
        let declared = list(
            parameters
                .iter()
                .map(|(kind, name)| format!("{kind} {name}")),
        );
        let declared = if parameters.is_empty() {
            "void"
        } else {
            &declared
        };
        let body = self.body(&list(parameters.iter().map(|(_, name)| name.clone())));
        format!(
            r#"
extern void linked_{linked}(void) __asm__("{linked}");
{speed} static {returned} wrap_{symbol}({declared})
{{
    static struct rsinst_mpi_entry entry = {{RSINST_RECORD("mpi", "{role}", "{name}", ""), {lookup},
        (rsinst_mpi_function)wrap_{symbol}, linked_{linked}}};
    RSINST_MPI_SCOPED struct rsinst_node *node = rsinst_mpi_enter(&entry, __builtin_return_address(0));
    {body}
}}
extern __typeof__(wrap_{symbol}) export_{symbol} __asm__("{exported}")
    __attribute__((weak, alias("wrap_{symbol}"), visibility("default")));
"#
        )
    }

    /// The type and name of each parameter.
    fn parameters(&self) -> Vec<(&'static str, String)> {
        let function = self.wrapper.function;
        let has_command_line = function.parameter(&["argc"]).is_some();
        let is_passed = |p: &&Parameter| {
            !(self.is_fortran() && has_command_line && matches!(p.name, "argc" | "argv"))
        };
        let passed = function.parameters.iter().filter(is_passed);
        let mut parameters = Vec::from_iter(passed.clone().map(|p| {
            let is_pointer = self.is_fortran() || p.is_pointer;
            (if is_pointer { "void *" } else { p.base }, p.name.into())
        }));
        if function.is_variadic {
            parameters.extend((0..VARIADIC_EXTRAS).map(|n| ("void *", format!("extra_{n}"))));
        } else if self.is_fortran() {
            parameters.push(("MPI_Fint *", "ierror".into()));
            let strings = passed.filter(|p| p.base == "char");
            parameters.extend(strings.map(|p| ("size_t", format!("length_of_{}", p.name))));
        }
        parameters
    }

    fn body(&self, arguments: &str) -> String {
        let Wrapper {
            function, symbol, ..
        } = self.wrapper;
        let mut steps = Steps::default();
        for action in &function.actions {
            self.add_steps(action, &mut steps);
        }
        let next = if function.is_variadic && !self.is_fortran() {
            "((int (*)(int, ...))entry.next)".into()
        } else {
            format!("((__typeof__(wrap_{symbol}) *)entry.next)")
        };
        let needs_outcome = !steps.after.is_empty();
        let mut lines = steps.before;
        if needs_outcome {
            lines.push("unsigned long errors = rsinst_mpi_errors_so_far();".into());
        }
        if !self.is_fortran() {
            lines.push(format!("int code = {next}({arguments});"));
        } else if steps.after.is_empty() {
            lines.push(format!("{next}({arguments});"));
        } else {
            // mpi_f08 makes ierror optional.
            lines.push("MPI_Fint own_error = MPI_SUCCESS;".into());
            lines.push("if (!ierror) ierror = &own_error;".into());
            lines.push(format!("{next}({arguments});"));
            lines.push("int code = *ierror;".into());
        }
        if needs_outcome {
            lines.push("int outcome = rsinst_mpi_outcome(code, errors);".into());
        }
        lines.extend(steps.after);
        if !self.is_fortran() {
            lines.push("return code;".into());
        }
        lines.join("\n    ")
    }

    fn add_steps(&self, action: &Action, steps: &mut Steps) {
        const RECORDED: &str = "if (node && outcome == MPI_SUCCESS)";
        const MEASURED: &str = "if (rsinst_mpi_process && outcome == MPI_SUCCESS)";
        const TRUNCATED: &str =
            "if (node && outcome != MPI_SUCCESS && rsinst_mpi_is_traced_truncation(outcome))";
        let function = self.wrapper.function;
        let binding = self.binding();
        let has = |name| function.parameter(&[name]).is_some();
        let name_or = |names: &[&str], absent| function.parameter(names).map_or(absent, |p| p.name);
        let watch = || {
            let count = if has("count") {
                self.argument("count")
            } else {
                "1".into()
            };
            let requests = name_or(&["request", "requests"], "0");
            format!(
                "struct rsinst_mpi_room room; \
                 struct rsinst_mpi_watch watch = {{&{binding}, &room, {count}, {requests}}};"
            )
        };
        let counted = |condition: &str, rule, use_of_it: String| {
            format!(
                "{condition} {{ rsinst_transfer moved = {}; {use_of_it}; }}",
                self.call(rule)
            )
        };
        if has("message") && matches!(action, Action::Moves(_)) {
            let message = self.argument("message");
            let step = format!("uint64_t probed = message ? rsinst_mpi_probed_in({message}) : 0;");
            steps.before.push(step);
        }
        let meet = |moved| {
            let operation = function.name.trim_end_matches("_c").to_uppercase();
            let root = self.argument(name_or(&["root"], "MPI_PROC_NULL"));
            let comm = self.argument("comm");
            format!("rsinst_mpi_meet(RSINST_{operation}, {root}, {comm}, {moved})")
        };
        let step = match action {
            Action::Frequent => return,
            Action::Moves(rule) if has("request") => {
                let request = self.argument("request");
                counted(
                    MEASURED,
                    rule,
                    format!("rsinst_mpi_posted(node, &moved, {request})"),
                )
            }
            Action::Moves(rule) if has("status") => {
                steps.before.extend([
                    "union rsinst_mpi_status own_status = {0};".into(),
                    format!("if (node && {binding}.is_ignored(status)) status = &own_status;"),
                ]);
                let book = format!("rsinst_mpi_book_blocking(node, &moved, &{binding}, status)");
                // MPI_Sendrecv_replace leaves its status unset after an error.
                let receives =
                    has("message") || has("source") && !function.name.contains("replace");
                if receives && !self.is_fortran() {
                    let trace = "rsinst_mpi_trace_truncated(&moved, status)".into();
                    steps.after.push(counted(TRUNCATED, rule, trace));
                }
                counted(RECORDED, rule, book)
            }
            Action::Moves(rule) if function.actions.contains(&Action::Meets) => {
                let book = format!("rsinst_mpi_book(node, &moved); {}", meet("&moved"));
                counted(RECORDED, rule, book)
            }
            Action::Meets if !steps.after.is_empty() => return,
            Action::Meets => format!("{RECORDED} {};", meet("0")),
            Action::Moves(rule) => counted(RECORDED, rule, "rsinst_mpi_book(node, &moved)".into()),
            Action::Prepares(rule) => {
                let request = self.argument("request");
                counted(
                    MEASURED,
                    rule,
                    format!("rsinst_mpi_prepared(&moved, {request})"),
                )
            }
            Action::Starts => {
                steps.before.extend([
                    watch(),
                    "bool is_watched = rsinst_mpi_process;".into(),
                    "if (is_watched) rsinst_mpi_watch_starts(&watch);".into(),
                ]);
                "if (is_watched) rsinst_mpi_book_starts(node, &watch, outcome);".into()
            }
            Action::Completes => {
                let statuses = name_or(&["status", "statuses"], "0");
                steps.before.extend([
                    watch(),
                    format!("if (node) {statuses} = rsinst_mpi_watch(&watch, {statuses});"),
                ]);
                let outputs = [&["flag"][..], &["outcount"], &["index", "indices"]];
                let outputs = outputs.map(|names| name_or(names, "0")).join(", ");
                format!("if (node) rsinst_mpi_completed(node, &watch, outcome, {outputs});")
            }
            Action::Controls => {
                let level = self.argument("level");
                return steps.before.push(format!(
                    "if (rsinst_mpi_process) \
                     rsinst_mpi_control(&node, &entry, __builtin_return_address(0), {level});"
                ));
            }
            Action::Handler(name) => {
                let step = format!("if (rsinst_mpi_process) {name} = rsinst_mpi_stand_in({name});");
                return steps.before.push(step);
            }
            // MPI ends even if a call fails in one of the callbacks that run at its end.
            Action::After(hook) if hook.arguments.is_empty() => {
                let hook = self.call(hook);
                format!("if (rsinst_mpi_process && code == MPI_SUCCESS) {hook};")
            }
            Action::After(hook) if has("flag") => {
                let found = format!("{binding}.integer_at(flag, 0)");
                format!("{MEASURED} if ({found}) {};", self.call(hook))
            }
            Action::After(hook) => format!("{MEASURED} {};", self.call(hook)),
            Action::Before(hook) => {
                // The library has not yet checked these pointers.
                let conditions = [&["rsinst_mpi_process"], &hook.arguments[..]].concat();
                let step = format!("if ({}) {};", conditions.join(" && "), self.call(hook));
                return steps.before.push(step);
            }
        };
        steps.after.push(step);
    }

    fn is_fortran(&self) -> bool {
        self.binding != Binding::C
    }

    /// The C variable that describes the binding.
    fn binding(&self) -> &'static str {
        match self.binding {
            Binding::C => "rsinst_mpi_c",
            Binding::F08 => "rsinst_mpi_f08",
            _ if self.wrapper.is_ilp64 => "rsinst_mpi_ilp64",
            _ => "rsinst_mpi_fortran",
        }
    }

    fn call(&self, call: &Call) -> String {
        let arguments = list(call.arguments.iter().map(|text| self.argument(text)));
        format!("rsinst_mpi_{}({arguments})", call.name)
    }

    /// The C value of an argument of the table.
    fn argument(&self, text: &str) -> String {
        if let Some((count, datatype)) = text.split_once('*') {
            return self.blocks(count, datatype);
        }
        let Some(parameter) = self.wrapper.function.parameter(&[text]) else {
            return text.into();
        };
        let stored = format!("*({} *){text}", self.stored_type(parameter));
        match (self.is_fortran(), parameter.base) {
            (false, "void") => format!("{text} == MPI_IN_PLACE"),
            (false, _) if parameter.is_pointer => stored,
            (false, _) => text.into(),
            // These take a descriptor, which in every compiler starts with the address.
            (true, "void") if self.wrapper.symbol.contains("_f08ts") => {
                format!("rsinst_mpi_fortran_in_place(*(void **){text})")
            }
            (true, "void") => format!("rsinst_mpi_fortran_in_place({text})"),
            (true, "int" | "MPI_Count") => stored,
            (true, "MPI_Datatype") => format!("{}.type_at({text}, 0)", self.binding()),
            (true, handle) => format!("RSINST_MPI_F2C({handle}, {stored})"),
        }
    }

    fn blocks(&self, count: &str, datatype: &str) -> String {
        let array = |name| {
            self.wrapper
                .function
                .parameter(&[name])
                .filter(|p| p.is_pointer)
        };
        let counts = match array(count) {
            Some(counts) => {
                format!(
                    ".counts = {count}, .count_width = sizeof({})",
                    self.stored_type(counts)
                )
            }
            None => format!(".count = {}", self.argument(count)),
        };
        let types = match array(datatype) {
            Some(_) => format!(".types = {datatype}, .binding = &{}", self.binding()),
            None => format!(".type = {}", self.argument(datatype)),
        };
        format!("&(struct rsinst_mpi_blocks){{{counts}, {types}}}")
    }

    /// The type that a parameter points to.
    fn stored_type(&self, parameter: &Parameter) -> &'static str {
        match (self.binding, parameter.base) {
            (Binding::C, _) | (Binding::F08, "MPI_Count") => parameter.base,
            _ if self.wrapper.is_ilp64 => "int64_t",
            (_, "MPI_Count") => "rsinst_mpi_fortran_count",
            _ => "MPI_Fint",
        }
    }
}

fn list(items: impl Iterator<Item = String>) -> String {
    Vec::from_iter(items).join(", ")
}
