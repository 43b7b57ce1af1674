//! Reads `spec/mpi-functions.txt`.

use std::sync::LazyLock;

const TEXT: &str = include_str!("../../../../spec/mpi-functions.txt");

/// Every function of the table, with its large-count and its pre-standard form.
pub static FUNCTIONS: LazyLock<Vec<Function>> =
    LazyLock::new(|| parse(TEXT).expect("a unit test has read the table"));

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Function {
    /// The C spelling, such as `MPI_Send_c`.
    pub name: String,
    pub role: &'static str,
    pub parameters: Vec<Parameter>,
    pub is_variadic: bool,
    pub actions: Vec<Action>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Parameter {
    pub name: &'static str,
    /// The type without `const` and `*`.
    pub base: &'static str,
    pub is_pointer: bool,
}

/// What a wrapper does besides timing; the table's head explains each.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Action {
    Frequent,
    Moves(Call),
    Prepares(Call),
    Meets,
    Starts,
    Completes,
    Controls,
    Handler(&'static str),
    Before(Call),
    After(Call),
}

/// A rule or a hook, with its arguments as the table spells them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Call {
    pub name: &'static str,
    pub arguments: Vec<&'static str>,
}

impl Function {
    /// The first parameter that has one of these names.
    pub fn parameter(&self, names: &[&str]) -> Option<&Parameter> {
        self.parameters.iter().find(|p| names.contains(&p.name))
    }
}

/// The error is the line that could not be read.
fn parse(text: &'static str) -> Result<Vec<Function>, &'static str> {
    let mut functions: Vec<Function> = Vec::new();
    let mut role = "";
    let mut first_of_row = 0;
    for line in text.lines() {
        if line.is_empty() || line.starts_with('#') {
            continue;
        }
        if let Some(section) = line.strip_prefix('[') {
            role = section.strip_suffix(']').ok_or(line)?;
        } else if line.starts_with(' ') {
            let action = parse_action(line.trim()).ok_or(line)?;
            for function in &mut functions[first_of_row..] {
                function.actions.push(action.clone());
            }
        } else {
            first_of_row = functions.len();
            functions.extend(parse_row(line, role).ok_or(line)?);
        }
    }
    Ok(functions)
}

/// The functions that one prototype stands for.
fn parse_row(line: &'static str, role: &'static str) -> Option<Vec<Function>> {
    let Call { name, arguments } = parse_call(line)?;
    let form = |name: String, large: bool| {
        let named = arguments.iter().filter(|text| **text != "...");
        Some(Function {
            name,
            role,
            parameters: named
                .map(|text| parse_parameter(text, large))
                .collect::<Option<_>>()?,
            is_variadic: arguments.contains(&"..."),
            actions: Vec::new(),
        })
    };
    let mut forms = vec![form(name.into(), false)?];
    if line.contains('|') {
        forms.push(form(format!("{name}_c"), true)?);
    }
    // Open MPI 4 has the persistent collectives under the prefix for extensions.
    if name.ends_with("_init") && !matches!(role, "point2point" | "function") {
        forms.push(form(name.replacen("MPI_", "MPIX_", 1), false)?);
    }
    Some(forms)
}

fn parse_parameter(text: &'static str, large: bool) -> Option<Parameter> {
    let (types, name) = text.trim_start_matches("const ").split_once(' ')?;
    let (small_type, large_type) = types.split_once('|').unwrap_or((types, types));
    Some(Parameter {
        name: name.trim_start_matches('*'),
        base: if large { large_type } else { small_type },
        is_pointer: name.starts_with('*'),
    })
}

fn parse_action(text: &'static str) -> Option<Action> {
    match text.split_once(' ').unwrap_or((text, "")) {
        ("moves", call) => parse_call(call).map(Action::Moves),
        ("prepares", call) => parse_call(call).map(Action::Prepares),
        ("before", call) => parse_call(call).map(Action::Before),
        ("after", call) => parse_call(call).map(Action::After),
        ("handler", parameter) => Some(Action::Handler(parameter)),
        ("frequent", "") => Some(Action::Frequent),
        ("meets", "") => Some(Action::Meets),
        ("starts", "") => Some(Action::Starts),
        ("completes", "") => Some(Action::Completes),
        ("controls", "") => Some(Action::Controls),
        _ => None,
    }
}

fn parse_call(text: &'static str) -> Option<Call> {
    let (name, list) = text.strip_suffix(')')?.split_once('(')?;
    let arguments = list.split_terminator(", ").collect();
    Some(Call { name, arguments })
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    #[test]
    fn each_function_is_listed_once_with_well_formed_parameters() {
        let mut names = HashSet::new();
        for function in parse(TEXT).unwrap() {
            for Parameter { name, base, .. } in &function.parameters {
                let is_word = |text: &str| text.chars().all(|c| c.is_alphanumeric() || c == '_');
                assert!(is_word(name) && is_word(base), "{function:?}");
            }
            assert!(names.insert(function.name.clone()), "{}", function.name);
        }
    }

    #[test]
    fn a_row_with_two_types_gives_a_large_count_form() {
        let forms = parse("[rma]\nMPI_X(const int|MPI_Count *counts)\n    starts\n").unwrap();
        let summary = |f: &Function| (f.name.clone(), f.parameters[0].base, f.actions.len());
        assert_eq!(
            Vec::from_iter(forms.iter().map(summary)),
            [
                ("MPI_X".into(), "int", 1),
                ("MPI_X_c".into(), "MPI_Count", 1)
            ]
        );
    }

    /// A request's handle may have been another request's before, whose bytes must not be counted again.
    #[test]
    fn every_function_that_makes_a_request_has_an_action() {
        for function in FUNCTIONS.iter().filter(|f| f.name != "MPI_Cancel") {
            let request = function.parameter(&["request"]);
            if request.is_some_and(|request| request.is_pointer) {
                assert!(!function.actions.is_empty(), "{}", function.name);
            }
        }
    }
}
