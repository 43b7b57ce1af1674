//! Writes the wrappers. They follow a preprocessed header, and so use no macro.

use rsinst_model::Record;

use crate::building::c_literal;
use crate::libwrap::header::{Function, Signature};
use crate::libwrap::table::{RESULT, Row};

/// What the compiler's messages call the file of a wrapper; the function's name follows.
pub const FILE_PREFIX: &str = "rsinst-wrapper-of-";

/// How calls come to a wrapper.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Route {
    /// By the linker's `--wrap`.
    Linked,
    /// By the loader, since the wrapper has the function's own symbol.
    Preloaded,
}

pub struct Wrapper<'a> {
    pub function: &'a Function,
    pub signature: &'a Signature,
    pub kind: &'a str,
    pub row: &'a Row,
    /// The symbol's default version, if the library has others too.
    pub version: Option<&'a str>,
}

/// The list of libraries in which preloaded wrappers look last.
pub fn library_list(libraries: &[String]) -> String {
    let items: String = libraries
        .iter()
        .map(|name| c_literal(name.as_bytes()) + ", ")
        .collect();
    format!("static const char *const rsinst_libraries[] = {{{items}0}};\n")
}

impl Wrapper<'_> {
    pub fn source(&self, route: Route) -> String {
        let Function { name, symbol, .. } = self.function;
        let wrapper = format!("rsinst_wrapper_{name}");
        let head = self.signature.named(&wrapper);
        let (label, preparation) = match route {
            Route::Linked => (
                format!("__wrap_{symbol}"),
                format!(
                    "rsinst_take_linked(&rsinst_function, (rsinst_any_function)rsinst_real_{name})"
                ),
            ),
            Route::Preloaded => (
                symbol.clone(),
                "rsinst_find_next(&rsinst_function, rsinst_libraries, __builtin_return_address(0))"
                    .to_owned(),
            ),
        };
        let version = self
            .version
            .map_or("0".to_owned(), |it| c_literal(it.as_bytes()));
        let (record, enter, call) = (self.record(), self.entry_point(), self.call(&wrapper));
        format!(
            r#"
# 1 "{FILE_PREFIX}{name}"
{head} __asm__("{label}");
extern __typeof__({wrapper}) rsinst_real_{name} __asm__("__real_{symbol}");
_Static_assert(__builtin_types_compatible_p(__typeof__({name}), __typeof__({wrapper})), "the types differ");
{head}
{{
    static struct rsinst_wrapped rsinst_function = {{"{record}", 0, "{symbol}", {version}}};
    if (__builtin_expect(!rsinst_function.next, 0))
        {preparation};
    struct rsinst_node *const rsinst_visit __attribute__((cleanup(rsinst_leave_library))) =
        {enter}(&rsinst_function, __builtin_dwarf_cfa());
    {call}
}}
"#
        )
    }

    fn record(&self) -> String {
        let name = &self.function.name;
        let record = Record {
            kind: self.kind.into(),
            role: self.row.role.into(),
            short_name: name.clone(),
            name: name.clone(),
            ..Record::default()
        };
        record.encode()
    }

    fn entry_point(&self) -> &'static str {
        match (self.kind, self.row.role) {
            ("library", _) => "rsinst_enter_library",
            (_, "rma" | "atomic") => "rsinst_enter_transfer",
            _ => "rsinst_enter_layer",
        }
    }

    /// GNU C lets a function return a `void` expression, which covers a typedef of `void` too.
    fn call(&self, wrapper: &str) -> String {
        let names = self.signature.parameters.iter().map(|p| p.name.as_str());
        let arguments = Vec::from_iter(names).join(", ");
        let call = format!("((__typeof__(&{wrapper}))rsinst_function.next)({arguments})");
        let Some(hook) = self.row.hook(&self.function.name, self.signature) else {
            return format!("return {call};");
        };
        let hook = format!("if (rsinst_visit) {{ {hook}; }}");
        if self.signature.returns_nothing() {
            format!("{call};\n    {hook}")
        } else {
            format!("__auto_type {RESULT} = {call};\n    {hook}\n    return {RESULT};")
        }
    }
}
