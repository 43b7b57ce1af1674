//! Reads TAU's syntax.

use crate::glob;
use crate::rule::{Entry, Rule, RuleSet, SyntaxError, Target};

/// A section's name, and for a list its target and whether it excludes.
type Section = (&'static str, Option<(Target, bool)>);

const SECTIONS: [Section; 6] = [
    ("EXCLUDE_LIST", Some((Target::Name, true))),
    ("INCLUDE_LIST", Some((Target::Name, false))),
    ("FILE_EXCLUDE_LIST", Some((Target::File, true))),
    ("FILE_INCLUDE_LIST", Some((Target::File, false))),
    ("INSTRUMENT_SECTION", None),
    ("LOOPS_LIST", None),
];

fn section_after(prefix: &str, keyword: &str) -> Option<Section> {
    let name = keyword.strip_prefix(prefix)?;
    SECTIONS.into_iter().find(|section| section.0 == name)
}

pub fn parse<'a>(lines: impl Iterator<Item = (usize, &'a str)>) -> Result<RuleSet, SyntaxError> {
    let mut filter = RuleSet::default();
    let mut open: Option<Section> = None;
    for (line, text) in lines {
        let text = text.trim_ascii();
        if text.is_empty() || text.starts_with('#') {
            continue;
        }
        let upper = text.to_ascii_uppercase();
        let (begun, ended) = (
            section_after("BEGIN_", &upper),
            section_after("END_", &upper),
        );
        let fail = |cause: &str| Err(SyntaxError::at(line, format!("`{text:.80}` {cause}")));
        match open {
            None if begun.is_some() => open = begun,
            None if ended.is_some() => return fail("closes no section; add its BEGIN line"),
            None if upper.starts_with("BEGIN_") => {
                return fail("is no section of TAU's; check its spelling");
            }
            None => {}
            Some(_) if ended == open => open = None,
            Some((name, _)) if begun.or(ended).is_some() => {
                return fail(&format!(
                    "stands in an open section; close that with END_{name}"
                ));
            }
            Some((name, None)) if filter.ignored.iter().any(|known| known.text == name) => {}
            Some((name, None)) => {
                let text = name.into();
                filter.ignored.push(Entry { line, text });
            }
            Some((_, Some((target, excludes)))) => {
                let entry = Entry {
                    line,
                    text: text.into(),
                };
                let Some(text) = unquoted(text) else {
                    return fail("lacks its closing quote; add it");
                };
                let any_run = if target == Target::File { '*' } else { '#' };
                let pattern = glob::from_wildcards(text, any_run);
                filter
                    .rules
                    .push(Rule::new(target, excludes, pattern, entry));
                if !excludes && !filter.required.contains(&target) {
                    filter.required.push(target);
                }
            }
        }
    }
    // Exclusion wins, so it comes last.
    filter.rules.sort_by_key(|rule| rule.excludes);
    Ok(filter)
}

fn unquoted(text: &str) -> Option<&str> {
    text.strip_prefix('"')
        .map_or(Some(text), |rest| rest.strip_suffix('"'))
}
