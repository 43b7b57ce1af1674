//! JSON laid out so that a change is a few short lines of a snapshot.

use serde_json::Value;

const WIDTH: usize = 400;

/// Keys are sorted, lists end after `longest` items, and fractions keep six digits, which the order
/// of a sum does not change.
pub fn of(value: &Value, longest: usize) -> String {
    laid_out(value, longest, "")
}

fn laid_out(value: &Value, longest: usize, indent: &str) -> String {
    let inner = format!("{indent} ");
    let part = |value| laid_out(value, longest, &inner);
    let (open, parts, close) = match value {
        Value::Array(items) => {
            let rest = items.len().saturating_sub(longest);
            let rest = (rest > 0).then(|| format!("and {rest} more"));
            let parts = items.iter().take(longest).map(part).chain(rest);
            ('[', Vec::from_iter(parts), ']')
        }
        Value::Object(fields) => {
            let parts = fields.iter().map(|(k, v)| format!("{k}: {}", part(v)));
            let mut parts = Vec::from_iter(parts);
            parts.sort();
            ('{', parts, '}')
        }
        Value::Number(number) if number.is_f64() => {
            let rounded = format!("{:.5e}", number.as_f64().unwrap());
            return format!("{:?}", rounded.parse::<f64>().unwrap());
        }
        _ => return value.to_string(),
    };
    let line = parts.join(", ");
    let is_numbers = value
        .as_array()
        .is_some_and(|items| items.iter().all(Value::is_number));
    if is_numbers && line.len() > WIDTH {
        // Nobody reads a timeline's columns, so a checksum stands for them.
        let mix = |sum: u32, byte| sum.wrapping_mul(31).wrapping_add(u32::from(byte));
        let sum = line.bytes().fold(0, mix);
        return format!("[{} numbers, checksum {sum:08x}]", parts.len());
    }
    match line.len() <= WIDTH && !line.contains('\n') {
        true => format!("{open}{line}{close}"),
        false => {
            let lines = parts.join(&format!("\n{inner}"));
            format!("{open}\n{inner}{lines}\n{indent}{close}")
        }
    }
}
