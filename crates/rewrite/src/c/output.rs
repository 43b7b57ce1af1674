//! Collects the insertions and their sites, and writes the prelude that they rely on.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::fmt::Write;
use std::ops::Range;

use rsinst_model::Record;

use super::code::Code;
use super::layout::{self, WIDEST_COLUMN, marker};
use super::lex::Position;
use crate::openmp::Place;
use crate::{Edits, Host, Refusal, Rewritten};

/// Declares the entry points and the helpers that probes call. It has no macro, and is valid from
/// C89 and C++98 on. `ENTRY` and `HELPER` stand for the specifiers of each.
///
/// The compiler is told to expect a stopped region, since only those are hot. Otherwise it keeps
/// what lives across the calls, such as a loop's sum, in memory.
const PRELUDE: &str = include_str!("prelude.in");
/// The helpers for calls that may have to be jumps; see `tail_calls`.
const TAIL_CALL_PRELUDE: &str = include_str!("tail_calls.in");

/// The pragmas that no declaration may precede in their block.
const FIRST_IN_BLOCK: &[&str] = &[
    "STDC",
    "clang fp",
    "float_control",
    "fenv_access",
    "fp_contract",
    "OPENCL",
];

/// Text before and after a stretch of the source.
struct Wrap {
    bytes: Range<usize>,
    /// How many of those bytes `before` replaces.
    replaced: usize,
    before: String,
    after: String,
}

pub struct Output<'a> {
    code: &'a Code<'a>,
    host: &'a dyn Host,
    file_names: HashMap<&'a [u8], String>,
    wraps: Vec<Wrap>,
    sites: String,
    names: usize,
    pub has_tail_calls: bool,
    pub result: Rewritten,
}

impl<'a> Output<'a> {
    pub fn new(code: &'a Code, host: &'a dyn Host) -> Self {
        Self {
            code,
            host,
            file_names: HashMap::new(),
            wraps: Vec::new(),
            sites: String::new(),
            names: 0,
            has_tail_calls: false,
            result: Rewritten::default(),
        }
    }

    pub fn place(&mut self, first: Position, last: Position) -> Place {
        let name = &self.code.files[first.file].name;
        let file = self
            .file_names
            .entry(name)
            .or_insert_with(|| self.host.file_name(name));
        Place {
            file: file.clone(),
            line: first.line,
            end_line: last.line.max(first.line),
        }
    }

    /// An identifier that nothing else has.
    pub fn fresh(&mut self, what: &str) -> String {
        self.names += 1;
        format!("rsinst_{what}_{}", self.names)
    }

    /// Lists a region that has no probe.
    pub fn omit(&mut self, record: Record, reason: &str) {
        self.result.regions.push(Record {
            omitted: reason.into(),
            ..record
        });
    }

    /// Lists a region, and returns an expression for the address of its site.
    ///
    /// Sites have file scope. A static variable inside a C++ inline function would be a unique
    /// symbol, which keeps `dlclose` from unloading a library.
    pub fn site(&mut self, record: Record) -> String {
        let name = self.fresh("site");
        let _ = writeln!(
            self.sites,
            "static const char *{name} = \"{}\";",
            record.encode()
        );
        self.result.regions.push(record);
        format!("&{name}")
    }

    /// As `site`, but names no variable, which a `default` clause around it would apply to.
    pub fn hidden_site(&mut self, record: Record) -> String {
        let (address, name) = (self.site(record), self.fresh("at"));
        let _ = writeln!(
            self.sites,
            "HELPER const char **{name}(void) {{ return {address}; }}"
        );
        format!("{name}()")
    }

    /// Declares a variable whose `cleanup` helper runs when its block is left.
    pub fn guard(&mut self, cleanup: &str, value: &str) -> String {
        Self::named_guard(&self.fresh("guard"), cleanup, value)
    }

    pub fn named_guard(name: &str, cleanup: &str, value: &str) -> String {
        format!(
            "void *{name} __attribute__((__cleanup__(rsinst_{cleanup}), __unused__)) = {value};"
        )
    }

    /// Opens a block that is a region until it is left.
    pub fn open_region(&mut self, record: Record) -> String {
        let site = self.hidden_site(record);
        format!(
            "{{ {} ",
            self.guard("leave", &format!("rsinst_enter({site})"))
        )
    }

    pub fn marker(&self, position: Position) -> String {
        marker(&self.code.files, position)
    }

    /// The text of some tokens once more, in its own lines and columns.
    pub fn copy(&self, tokens: &Range<usize>) -> String {
        let (code, bytes) = (self.code, self.code.span(tokens));
        let line = code.text.as_bytes()[..bytes.start]
            .iter()
            .rev()
            .take(WIDEST_COLUMN);
        let indent = " ".repeat(line.take_while(|&&byte| byte != b'\n').count());
        self.marker(code.tokens[tokens.start].position) + &indent + &code.text[bytes]
    }

    /// An OpenMP directive on a line of its own, which leaves the text at `position`.
    pub fn pragma(&self, directive: &dyn std::fmt::Display, position: Position) -> String {
        let marker = self.marker(position);
        format!("{marker}#pragma omp {directive}{marker}")
    }

    /// Puts text around some bytes. Of two wraps of the same bytes, the earlier is the outer.
    pub fn wrap(&mut self, bytes: Range<usize>, before: String, after: impl Into<String>) {
        self.replace_and_wrap(bytes, 0, before, after.into());
    }

    /// As `wrap`, but `before` takes the place of the first `replaced` bytes.
    pub fn replace_and_wrap(
        &mut self,
        bytes: Range<usize>,
        replaced: usize,
        before: String,
        after: String,
    ) {
        self.wraps.push(Wrap {
            bytes,
            replaced,
            before,
            after,
        });
    }

    /// Whether text is put around just these bytes.
    pub fn encloses(&self, bytes: Range<usize>) -> bool {
        self.wraps.iter().any(|wrap| wrap.bytes == bytes)
    }

    /// Whether a block is put around these bytes that lies within `outer`.
    pub fn puts_in_block(&self, bytes: Range<usize>, outer: &Range<usize>) -> bool {
        self.wraps.iter().any(|wrap| {
            (outer.start..=bytes.start).contains(&wrap.bytes.start)
                && (bytes.end..=outer.end).contains(&wrap.bytes.end)
                && wrap.before.contains('{')
        })
    }

    /// Puts a declaration first in a function's body.
    ///
    /// It shares the body's own block, because GCC elides the copy of a returned variable only if
    /// that is declared in the outermost one. So it must follow what has to come first in a block.
    pub fn declare_in(&mut self, body: &Range<usize>, declaration: &str) {
        let code = self.code;
        let bytes = code.span(body);
        if code.text(body.start) == "try" {
            return self.wrap(bytes, format!("{{ {declaration} "), " }");
        }
        let mut first = body.start + 1;
        while let Some(labels) = code
            .statement(first)
            .filter(|_| code.text(first) == "__label__")
        {
            first = labels.end;
        }
        let start = code.tokens[first - 1].end;
        let later = &code.pragmas[code
            .pragmas
            .partition_point(|pragma| pragma.range.start < start)..];
        let leading = later
            .iter()
            .take_while(|pragma| pragma.range.start < code.tokens[first].start);
        match leading
            .filter(|pragma| {
                FIRST_IN_BLOCK
                    .iter()
                    .any(|name| pragma.text.starts_with(name))
            })
            .last()
        {
            Some(pragma) => {
                let marker = self.marker(pragma.position);
                self.wrap(
                    pragma.range.end..bytes.end,
                    format!("{marker}{declaration}"),
                    "",
                );
            }
            None => self.wrap(start..bytes.end, format!(" {declaration}"), ""),
        }
    }

    /// Whether some function is compiled for another processor than the file. The compiler may
    /// then be unable to inline a helper, which is an error if it has been told to.
    fn has_own_targets(&self) -> bool {
        let is_target = |word: &str| matches!(word, "target" | "target_clones");
        let mut attributes = self
            .code
            .attributes
            .iter()
            .filter(|attribute| attribute.words().all(|word| word != "omp"));
        attributes.any(|attribute| attribute.words().any(is_target))
            || self
                .code
                .pragmas
                .iter()
                .any(|pragma| pragma.text.starts_with("GCC") && pragma.text.contains("target"))
    }

    fn prelude(&self) -> String {
        let linkage = if self.code.is_cxx {
            "extern \"C\""
        } else {
            "extern"
        };
        let entry = format!("{linkage} __attribute__((__nothrow__, __visibility__(\"default\")))");
        let inlining = if self.has_own_targets() {
            ""
        } else {
            ", __always_inline__, __artificial__"
        };
        let helper = format!(
            "static __inline__ __attribute__((__unused__, __nothrow__, __no_instrument_function__{inlining}))"
        );
        let tail_calls = if self.has_tail_calls {
            TAIL_CALL_PRELUDE
        } else {
            ""
        };
        // As a system header, it draws no warnings.
        let mut text = format!("\n# 1 \"{}\" 3\n", rsinst_model::PROBES_FILE);
        for line in [PRELUDE, tail_calls, &self.sites]
            .into_iter()
            .flat_map(str::lines)
        {
            let _ = match line.split_once(' ') {
                Some(("ENTRY", rest)) => writeln!(text, "{entry} {rest}"),
                Some(("HELPER", rest)) => writeln!(text, "{helper} {rest}"),
                _ => writeln!(text, "{line}"),
            };
        }
        text + &self.marker(self.code.beginning.1)
    }

    /// What takes the text at a byte back to its own column after an insertion.
    fn realignment(&self, original: &[u8], byte: usize) -> Option<String> {
        let next = self.code.tokens.get(self.code.token_at(byte))?;
        let line = &original[next.start.saturating_sub(WIDEST_COLUMN)..next.start];
        let next_column = line.iter().rev().position(|&byte| byte == b'\n')?;
        let column = next_column.checked_sub(next.start - byte)?;
        Some(self.marker(next.position) + &" ".repeat(column))
    }

    pub fn finish(mut self, original: &[u8]) -> Result<Rewritten, Refusal> {
        let mut edits = Edits::default();
        if !self.wraps.is_empty() {
            edits.insert(self.code.beginning.0, self.prelude());
        }
        self.wraps
            .sort_by_key(|wrap| (wrap.bytes.start, Reverse(wrap.bytes.end)));
        let reads_columns = layout::reads_columns(&self.code.tokens);
        let afters =
            (self.wraps.iter().rev()).map(|wrap| (wrap.bytes.end..wrap.bytes.end, &wrap.after));
        let befores = (self.wraps.iter()).map(|wrap| {
            (
                wrap.bytes.start..wrap.bytes.start + wrap.replaced,
                &wrap.before,
            )
        });
        for (bytes, text) in afters.chain(befores) {
            let realignment = reads_columns
                .then(|| self.realignment(original, bytes.end))
                .flatten();
            edits.replace(bytes, text.clone() + &realignment.unwrap_or_default());
        }
        let text = edits
            .apply(original)
            .ok_or_else(|| Refusal("its constructs overlap".into()))?;
        Ok(Rewritten {
            text,
            ..self.result
        })
    }
}
