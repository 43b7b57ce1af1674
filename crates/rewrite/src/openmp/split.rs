//! Splits a combined directive into its outermost leaf and the rest, so that probes fit between.
//! Clauses go where section 17.2 of OpenMP 5.2 sends them, or where that means the same.

use std::collections::HashSet;

use super::directive::{Clause, Dialect, Directive, list_items};
use super::table::Construct::*;

/// The clauses that only ever concern the inner leaves.
const INNER_CLAUSES: &[&str] = &[
    "aligned",
    "bind",
    "collapse",
    "final",
    "grainsize",
    "mergeable",
    "nogroup",
    "nontemporal",
    "nowait",
    "num_tasks",
    "order",
    "ordered",
    "priority",
    "safelen",
    "schedule",
    "simdlen",
    "untied",
];

/// The variables of a data clause, without modifiers, steps or array sections.
fn variables(clause: &Clause) -> impl Iterator<Item = &str> {
    let list = match (&*clause.name, clause.at_colon()) {
        ("linear", Some((list, _step))) => list,
        (_, Some((_modifiers, list))) => list,
        (_, None) => clause.text(),
    };
    let modified = list.split_once('(').filter(|_| clause.name == "linear");
    let list = modified.map_or(list, |(_, list)| list.trim_end_matches(')'));
    list_items(list).filter_map(|item| item.split(['[', '(']).next().map(str::trim))
}

/// Whether evaluating an expression once more could be noticed.
fn may_have_effects(expression: &str) -> bool {
    let plain = ["==", "!=", "<=", ">=", "/="]
        .iter()
        .fold(expression.to_owned(), |text, operator| {
            text.replace(operator, " ")
        });
    ["(", "=", "++", "--"]
        .iter()
        .any(|sign| plain.contains(sign))
}

struct Halves<'a> {
    whole: &'a Directive,
    outer: Directive,
    inner: Directive,
    /// The keys of the variables that are `lastprivate`.
    last: HashSet<String>,
    /// The variables whose originals the inner half reads or writes.
    shared: Vec<&'a str>,
}

impl Directive {
    /// The outermost leaf and the rest, for a combined directive that starts with `parallel`,
    /// `master` or `masked`; also for its `end` form. `None` if there is no equivalent pair.
    pub fn split(&self) -> Option<(Directive, Directive)> {
        if self.leaves.len() < 2 || !matches!(self.construct(), Parallel | Master | Masked) {
            return None;
        }
        let part = |range: std::ops::Range<usize>| Directive {
            leaves: self.leaves[range.clone()].to_vec(),
            names: self.names[range].to_vec(),
            clauses: Vec::new(),
            argument: None,
            ..*self
        };
        let mut halves = Halves {
            whole: self,
            outer: part(0..1),
            inner: part(1..self.leaves.len()),
            last: self.keys_in(&["lastprivate"]),
            shared: Vec::new(),
        };
        let (allocations, others): (Vec<_>, Vec<_>) = self
            .clauses
            .iter()
            .partition(|clause| clause.name == "allocate");
        for clause in others {
            halves.place(clause)?;
        }
        let private = ["private", "firstprivate", "reduction"];
        let outer_private = halves.outer.keys_in(&private);
        for clause in allocations {
            halves.divide(clause, |key| outer_private.contains(key));
        }
        halves.share();
        Some((halves.outer, halves.inner))
    }

    /// Whether an `if` clause belongs to the outer and to the inner half.
    fn sides_of_if(&self, clause: &Clause) -> (bool, bool) {
        if clause.has_modifier("parallel") {
            return (true, false);
        }
        if clause.has_modifier("simd") || clause.has_modifier("taskloop") {
            return (false, true);
        }
        let takes_condition = |leaf: &_| matches!(leaf, Simd | Taskloop);
        (
            self.construct() == Parallel,
            self.leaves.iter().any(takes_condition),
        )
    }

    /// Where in one of its clauses an expression starts that may have effects, and that each thread
    /// would evaluate after a split.
    pub fn repeated_expression(&self, clause: &Clause) -> Option<usize> {
        let text = clause.text();
        let start = match &*clause.name {
            "if" if self.sides_of_if(clause) == (true, true) => 0,
            "schedule" => {
                let kinds = ["static", "dynamic", "guided"];
                let kind = kinds.iter().filter_map(|kind| text.find(kind)).min()?;
                kind + text[kind..].find(',')? + 1
            }
            _ => return None,
        };
        may_have_effects(&text[start..]).then_some(start)
    }

    /// A variable's name in the form in which names are compared.
    fn key(&self, variable: &str) -> String {
        match self.dialect {
            // A member may be named with or without its class.
            Dialect::C => variable
                .rsplit([':', '>'])
                .next()
                .unwrap_or(variable)
                .trim()
                .into(),
            _ => variable.to_ascii_lowercase(),
        }
    }

    fn keys_in(&self, clause_names: &[&str]) -> HashSet<String> {
        self.clauses
            .iter()
            .filter(|clause| clause_names.contains(&&*clause.name))
            .flat_map(variables)
            .map(|variable| self.key(variable))
            .collect()
    }
}

impl<'a> Halves<'a> {
    fn place(&mut self, clause: &'a Clause) -> Option<()> {
        let has = |leaf| self.whole.leaves.contains(&leaf);
        let parallel = self.outer.construct() == Parallel;
        let (taskloop, simd) = (has(Taskloop), has(Simd));
        let inner_has_data = taskloop || has(For) || has(Sections) || has(Loop);
        let (outer, inner) = match &*clause.name {
            "copyin" | "num_threads" | "proc_bind" => (true, false),
            "filter" => (!parallel, parallel),
            "default" | "shared" => (parallel, taskloop),
            "private" => (!inner_has_data, inner_has_data),
            "if" => self.whole.sides_of_if(clause),
            "firstprivate" if !taskloop => {
                let last = std::mem::take(&mut self.last);
                self.divide(clause, |key| !last.contains(key));
                self.last = last;
                return Some(());
            }
            // On the region, the threads combine their results after they have arrived, so the
            // wait for one another is not booked as work.
            "reduction" if !(taskloop || simd || has(Loop) || clause.has_modifier("inscan")) => {
                (true, false)
            }
            "firstprivate" | "lastprivate" | "linear" | "reduction" | "in_reduction" => {
                self.shared.extend(variables(clause));
                (false, true)
            }
            name if INNER_CLAUSES.contains(&name) => (false, true),
            _ => return None,
        };
        self.outer.clauses.extend(outer.then(|| clause.clone()));
        self.inner.clauses.extend(inner.then(|| clause.clone()));
        Some(())
    }

    /// Gives each half the clause with its share of the variables.
    fn divide(&mut self, clause: &Clause, is_outer: impl Fn(&str) -> bool) {
        let prefix = clause
            .at_colon()
            .map(|(modifiers, _)| format!("{modifiers}: "));
        let (outer, inner): (Vec<_>, Vec<_>) =
            variables(clause).partition(|variable| is_outer(&self.whole.key(variable)));
        for (half, list) in [(&mut self.outer, outer), (&mut self.inner, inner)] {
            if !list.is_empty() {
                let argument = prefix.clone().unwrap_or_default() + &list.join(", ");
                half.add_clause(&clause.name, Some(&argument));
            }
        }
    }

    fn share(&mut self) {
        // Fortran makes the variable of any loop in the region private unless told otherwise.
        let implied = self.whole.dialect == Dialect::C && !self.whole.has_clause("default");
        if implied || self.outer.construct() != Parallel {
            return;
        }
        let mut named = self.outer.keys_in(&["shared"]);
        self.shared
            .retain(|variable| named.insert(self.whole.key(variable)));
        if !self.shared.is_empty() {
            self.outer
                .add_clause("shared", Some(&self.shared.join(", ")));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn split(text: &str, dialect: Dialect) -> Option<String> {
        let (outer, inner) = Directive::parse(text, dialect)?.split()?;
        Some(format!("{outer} / {inner}"))
    }

    #[test]
    fn clauses_go_to_their_half() {
        for (text, expected) in [
            (
                "parallel for if(n) private(t) reduction(+:s) schedule(static)",
                "parallel if(n) reduction(+:s) / for private(t) schedule(static)",
            ),
            (
                "parallel for default(none) firstprivate(a,b) lastprivate(conditional: b)",
                "parallel default(none) firstprivate(a) shared(b) / for firstprivate(b) lastprivate(conditional: b)",
            ),
            (
                "parallel for simd default(none) reduction(+: h[0:n]) linear(k:2) if(simd: v)",
                "parallel default(none) shared(h, k) / for simd reduction(+: h[0:n]) linear(k:2) if(simd: v)",
            ),
            (
                "parallel masked taskloop filter(1) shared(a) if(n > 1)",
                "parallel shared(a) if(n > 1) / masked taskloop filter(1) shared(a) if(n > 1)",
            ),
            (
                "parallel for firstprivate(T::t) lastprivate(t)",
                "parallel / for firstprivate(T::t) lastprivate(t)",
            ),
            (
                "parallel for simd if(next())",
                "parallel if(next()) / for simd if(next())",
            ),
            (
                "masked taskloop filter(1) shared(a)",
                "masked filter(1) / taskloop shared(a)",
            ),
            (
                "parallel sections allocate(h: a, b) private(a) firstprivate(b)",
                "parallel firstprivate(b) allocate(h: b) / sections private(a) allocate(h: a)",
            ),
        ] {
            assert_eq!(split(text, Dialect::C).as_deref(), Some(expected));
        }
    }

    #[test]
    fn fortran_names_match_in_any_case() {
        assert_eq!(
            split(
                "parallel do firstprivate(X) lastprivate(x)",
                Dialect::FreeFortran
            )
            .unwrap(),
            "parallel shared(x) / do firstprivate(X) lastprivate(x)"
        );
    }

    #[test]
    fn what_has_no_equivalent_pair_stays_whole() {
        for text in ["for simd", "parallel for novel(1)"] {
            assert_eq!(split(text, Dialect::C), None, "{text}");
        }
    }
}
