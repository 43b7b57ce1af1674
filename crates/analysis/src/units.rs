//! Numbers as people read them: about three digits and a unit.

/// Three digits, or all those before the point.
fn three_digits(value: f64) -> String {
    match value.abs() {
        99.95.. => format!("{value:.0}"),
        9.995.. => format!("{value:.1}"),
        _ => format!("{value:.2}"),
    }
}

/// `41.2 s`, `3.10 ms`, `250 ns`.
pub fn seconds(value: f64) -> String {
    let (scale, unit) = match value.abs() {
        // Less than this is the rounding of sums.
        ..0.5e-9 => return "0 s".into(),
        3600.0.. => (1.0 / 3600.0, "h"),
        0.9995.. => (1.0, "s"),
        0.9995e-3.. => (1e3, "ms"),
        0.9995e-6.. => (1e6, "us"),
        _ => return format!("{:.0} ns", value * 1e9),
    };
    format!("{} {unit}", three_digits(value * scale))
}

/// `1,234,567`.
pub fn count(value: u64) -> String {
    let digits = value.to_string();
    let groups = digits.as_bytes().rchunks(3).rev();
    let groups: Vec<_> = groups.map(String::from_utf8_lossy).collect();
    groups.join(",")
}

/// `1 rank`, `1,024 ranks`, `2 processes`.
pub fn counted(value: u64, noun: &str) -> String {
    let ending = match value {
        1 => "",
        _ if noun.ends_with('s') => "es",
        _ => "s",
    };
    format!("{} {noun}{ending}", count(value))
}

/// `8 B`, `1.50 MiB`.
pub fn bytes(value: f64) -> String {
    let mut scaled = value;
    let mut unit = None;
    for larger in ["KiB", "MiB", "GiB", "TiB", "PiB"] {
        if scaled.abs() >= 1024.0 {
            (scaled, unit) = (scaled / 1024.0, Some(larger));
        }
    }
    match unit {
        None => format!("{value:.0} B"),
        Some(unit) => format!("{} {unit}", three_digits(scaled)),
    }
}

/// `38.2%` for 0.382.
pub fn percent(share: f64) -> String {
    let share = if share.abs() < 0.0005 { 0.0 } else { share };
    format!("{:.1}%", share * 100.0)
}

/// `38%` for 0.382.
pub fn whole_percent(share: f64) -> String {
    format!("{:.0}%", share * 100.0)
}

/// A value in a metric's unit.
pub fn amount(value: f64, unit: &str, integral: bool) -> String {
    let number = match value.abs() {
        _ if unit == "sec" => return seconds(value),
        _ if unit == "bytes" => return bytes(value),
        size if integral && size < 1e19 => {
            let sign = if value < 0.0 { "-" } else { "" };
            format!("{sign}{}", count(size.round() as u64))
        }
        0.0 | 0.1..1e9 => three_digits(value),
        _ => format!("{value:.2e}"),
    };
    match unit {
        "" | "occ" => number,
        _ => format!("{number} {unit}"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_keep_three_digits_across_units() {
        let shown = [0.0, 2.5e-7, 0.99996e-3, 0.0412, 9.999, 1234.5, 7.2e4].map(seconds);
        let expected = [
            "0 s", "250 ns", "1.00 ms", "41.2 ms", "10.0 s", "1234 s", "20.0 h",
        ];
        assert_eq!(shown, expected);
        assert_eq!([seconds(-1e-15), percent(-1e-15)], ["0 s", "0.0%"]);
        assert_eq!([7, 1000, 1_234_567].map(count), ["7", "1,000", "1,234,567"]);
        assert_eq!([8.0, 1536.0 * 1024.0].map(bytes), ["8 B", "1.50 MiB"]);
        assert_eq!(amount(-1200.0, "cells", true), "-1,200 cells");
        assert_eq!(amount(1.5e-9, "", false), "1.50e-9");
    }
}
