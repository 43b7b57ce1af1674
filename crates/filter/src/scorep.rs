//! Reads Score-P's syntax.

use crate::rule::{Entry, Rule, RuleSet, SyntaxError, Target};

const BLOCKS: [(&str, &str, Target); 2] = [
    (
        "SCOREP_FILE_NAMES_BEGIN",
        "SCOREP_FILE_NAMES_END",
        Target::File,
    ),
    (
        "SCOREP_REGION_NAMES_BEGIN",
        "SCOREP_REGION_NAMES_END",
        Target::Name,
    ),
];

/// The block that is being read.
struct Block {
    target: Target,
    end: &'static str,
    /// `include` may be a function's name, unless the block's own keyword is spelled like that.
    any_case: bool,
    excludes: Option<bool>,
    is_mangled: bool,
}

pub fn parse<'a>(lines: impl Iterator<Item = (usize, &'a str)>) -> Result<RuleSet, SyntaxError> {
    let mut filter = RuleSet::default();
    let mut block = None;
    for (line, text) in lines {
        let at_line = |cause| SyntaxError::at(line, cause);
        for word in words(text).map_err(at_line)? {
            let entry = Entry { line, text: word };
            filter
                .rules
                .extend(take(&mut block, entry).map_err(at_line)?);
        }
    }
    Ok(filter)
}

/// The words before the comment. A backslash protects the next character, and stays.
fn words(line: &str) -> Result<Vec<String>, String> {
    let mut words = vec![String::new()];
    let mut characters = line.chars();
    while let (Some(c), Some(word)) = (characters.next(), words.last_mut()) {
        match c {
            '#' => break,
            ' ' | '\t' => words.push(String::new()),
            '\\' if characters.as_str().trim_ascii().is_empty() => {
                return Err("a backslash ends the line; remove it, as lists need none".into());
            }
            '\\' => word.extend([c].into_iter().chain(characters.next())),
            _ => word.push(c),
        }
    }
    words.retain(|word| !word.is_empty());
    Ok(words)
}

/// Takes one word, which is a rule if it is no keyword.
fn take(state: &mut Option<Block>, entry: Entry) -> Result<Option<Rule>, String> {
    let word = entry.text.as_str();
    let upper = word.to_ascii_uppercase();
    let Some(block) = state else {
        let Some(&(_, end, target)) = BLOCKS.iter().find(|block| block.0 == upper) else {
            return Err(format!(
                "`{word:.80}` stands outside a block; start one with SCOREP_REGION_NAMES_BEGIN, \
                 SCOREP_FILE_NAMES_BEGIN or TAU's BEGIN_EXCLUDE_LIST"
            ));
        };
        *state = Some(Block {
            target,
            end,
            any_case: word != upper,
            excludes: None,
            is_mangled: false,
        });
        return Ok(None);
    };
    match if block.any_case { &upper } else { word } {
        _ if upper == block.end => *state = None,
        _ if BLOCKS
            .iter()
            .any(|block| upper == block.0 || upper == block.1) =>
        {
            return Err(format!(
                "`{word}` stands in an open block; close that with {}",
                block.end
            ));
        }
        keyword @ ("INCLUDE" | "EXCLUDE") => {
            block.excludes = Some(keyword == "EXCLUDE");
            block.is_mangled = false;
        }
        _ if block.excludes.is_none() => {
            return Err(format!(
                "`{word:.80}` belongs to no rule; put INCLUDE or EXCLUDE before it"
            ));
        }
        "MANGLED" | "DEMANGLED" if block.target == Target::File => {
            return Err(format!("`{word}` does not apply to files; remove it"));
        }
        keyword @ ("MANGLED" | "DEMANGLED") => block.is_mangled = keyword == "MANGLED",
        _ => {
            let mut rule = Rule::new(
                block.target,
                block.excludes == Some(true),
                word.into(),
                entry,
            );
            rule.is_mangled = Some(block.is_mangled);
            return Ok(Some(rule));
        }
    }
    Ok(None)
}
