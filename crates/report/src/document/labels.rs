//! What regions and their figures are called in a table.

use rsinst_analysis::{source_of, units};
use rsinst_model::{Fidelity, Kind, Region, RegionId, Role, StandardMetric};

use super::context::{Context, Fidelities};

/// A longer signature is shown without its arguments and, if that is not enough, without its scope.
const LONGEST_SIGNATURE: usize = 36;

/// The name as in the source; long argument lists and scopes are left out.
pub fn name(region: &Region) -> String {
    if region.kind == Kind::Omp {
        return region.short_name.clone();
    }
    let scoped = &region.name[..arguments_start(&region.name).unwrap_or(region.name.len())];
    let mut forms = [&region.name, scoped].into_iter();
    let fitting = forms.find(|form| form.len() <= LONGEST_SIGNATURE);
    fitting.unwrap_or(&region.short_name).to_owned() + &parameters(region)
}

/// ` [level=2]` for each value by which Score-P tells the region from others of its name.
pub fn parameters(region: &Region) -> String {
    let all = region.parameters.iter();
    all.map(|p| format!(" [{}={}]", p.key, p.value)).collect()
}

/// Where the last argument list of a signature opens.
fn arguments_start(signature: &str) -> Option<usize> {
    let close = signature.rfind(')')?;
    let qualifiers = &signature[close + 1..];
    if qualifiers.contains("::") {
        return None;
    }
    let mut depth = 0_usize;
    let open = signature[..=close].rfind(|c| {
        depth = depth + usize::from(c == ')') - usize::from(c == '(');
        depth == 0
    });
    open.filter(|&open| open > 0)
}

/// For a list without a tree around it: an OpenMP construct is named with its function.
pub fn name_in_list(context: &Context, id: RegionId) -> String {
    let (profile, places) = (context.profile, &context.places);
    let name = name(profile.region(id));
    match places.owner(id) {
        Some(function) if profile.region(id).role == Role::ImplicitBarrier => {
            format!("{}: implicit barrier", function.short_name)
        }
        Some(function) => format!("{}: {name}", function.short_name),
        None => name,
    }
}

/// File and line; for a library call, the function that spends most in it.
pub fn source_in_list(context: &Context, id: RegionId) -> String {
    let (profile, places) = (context.profile, &context.places);
    let source = source_of(profile.region(id));
    match places.hottest_path(id).and_then(|path| places.caller(path)) {
        Some(caller) if source.is_empty() && profile.region(id).kind != Kind::Function => {
            format!("in {}", profile.region(caller).short_name)
        }
        _ => source,
    }
}

/// A metric's title within a sentence: `idle threads`, but `MPI`.
pub fn in_sentence(title: &str) -> String {
    let (first, rest) = title.split_at_checked(1).unwrap_or(("", title));
    match rest
        .chars()
        .take_while(|&c| c != ' ')
        .any(char::is_uppercase)
    {
        true => title.into(),
        false => first.to_lowercase() + rest,
    }
}

/// What a part of thread time is called.
pub fn part_of_time(part: StandardMetric) -> String {
    match part {
        StandardMetric::OmpTime => "OpenMP waiting".into(),
        _ => in_sentence(part.title()),
    }
}

/// The sign before a time: `~` for an estimate, `>` for a lower bound.
pub fn time_mark(fidelity: Fidelity) -> &'static str {
    match fidelity {
        Fidelity::Timed => "",
        Fidelity::Sampled => "~",
        Fidelity::Stopped => ">",
    }
}

/// The same before an own time, which may also be an upper bound: `<`.
pub fn own_time_mark(fidelities: Fidelities) -> &'static str {
    match fidelities.is_upper_bound {
        true => "<",
        false => time_mark(fidelities.own),
    }
}

/// A value of a region or call path with its callees.
pub fn marked_total(fidelities: Fidelities, value: f64, unit: &str, integral: bool) -> String {
    match fidelities.is_stopped && unit != "sec" {
        true => marked(Fidelity::Stopped, value, unit, integral),
        // A fiber's visits are all counted.
        false if unit != "sec" => marked(Fidelity::Timed, value, unit, integral),
        false => marked(fidelities.total, value, unit, integral),
    }
}

/// The same without them.
pub fn marked_own(fidelities: Fidelities, value: f64, unit: &str, integral: bool) -> String {
    let total = fidelities.own;
    match fidelities.is_upper_bound && unit == "sec" && value > 0.0 {
        true => format!("<{}", units::amount(value, unit, integral)),
        false => marked_total(
            Fidelities {
                total,
                ..fidelities
            },
            value,
            unit,
            integral,
        ),
    }
}

/// A value with its unit and its mark. Sampling leaves counts exact, and an estimate or a bound of
/// zero says nothing.
fn marked(fidelity: Fidelity, value: f64, unit: &str, integral: bool) -> String {
    let amount = units::amount(value, unit, integral);
    match fidelity {
        Fidelity::Timed => amount,
        Fidelity::Sampled if unit != "sec" => amount,
        _ if value == 0.0 => "-".into(),
        _ => format!("{}{amount}", time_mark(fidelity)),
    }
}

/// A time that samples give.
pub fn estimate(time: f64) -> String {
    marked(Fidelity::Sampled, time, "sec", false)
}

/// A number of visits, with `>` if it is a lower bound. Nothing for a function that only stacks show.
pub fn visits(region: &Region, visits: u64) -> String {
    if visits == 0 && region.fidelity == Fidelity::Sampled {
        return String::new();
    }
    let stopped = region.fidelity == Fidelity::Stopped;
    format!("{}{}", if stopped { ">" } else { "" }, units::count(visits))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_last_argument_list_is_dropped() {
        let cut = |text: &'static str| arguments_start(text).map(|start| &text[..start]);
        assert_eq!(cut("a::f(void (*)(int)) const"), Some("a::f"));
        assert_eq!(cut("A::operator()(int)"), Some("A::operator()"));
        assert_eq!(cut("(anonymous)::g"), None);
        assert_eq!(cut("unbalanced))"), None);
    }
}
