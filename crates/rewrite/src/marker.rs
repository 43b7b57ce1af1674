//! Line markers, by which preprocessed text of any language says where it came from.

/// `# 10 "f" 1 3`, `#line 10 "f"`, or Flang's `#line "f" 10`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Marker<'a> {
    /// The number of the next line.
    pub line: u32,
    /// The file's name with its escapes left in. Without one, the file stays the same.
    pub name: Option<&'a [u8]>,
    /// What follows the number and the name.
    pub flags: &'a [u8],
}

/// The name in quotes at the start of `text`, if there is one, and what follows it.
fn quoted(text: &[u8]) -> (Option<&[u8]>, &[u8]) {
    let inside = text.trim_ascii_start().strip_prefix(b"\"");
    match inside.zip(inside.and_then(|inside| memchr::memrchr(b'"', inside))) {
        Some((inside, close)) => (Some(&inside[..close]), &inside[close + 1..]),
        None => (None, text),
    }
}

impl<'a> Marker<'a> {
    /// Reads a line that starts with `#`.
    pub fn parse(text: &'a [u8]) -> Option<Self> {
        let text = text.strip_prefix(b"#")?.trim_ascii_start();
        let (leading_name, text) = quoted(text.strip_prefix(b"line").unwrap_or(text));
        let text = text.trim_ascii_start();
        let digits = text.iter().take_while(|byte| byte.is_ascii_digit()).count();
        let line = str::from_utf8(&text[..digits]).ok()?.parse().ok()?;
        let (name, flags) = quoted(&text[digits..]);
        Some(Self {
            line,
            name: name.or(leading_name),
            flags: flags.trim_ascii(),
        })
    }

    /// `1` enters a file, `2` returns to one, and `3` marks a system header.
    pub fn has_flag(&self, flag: u8) -> bool {
        self.flags.contains(&flag)
    }

    /// A marker for another line of the same file.
    pub fn moved_to(&self, number: u32) -> Vec<u8> {
        let flags = if self.has_flag(b'3') { "3" } else { "" };
        line(number, self.name.unwrap_or_default(), flags)
    }
}

/// The line `# LINE "NAME" FLAGS`, for a name that has its escapes.
pub fn line(number: u32, name: &[u8], flags: &str) -> Vec<u8> {
    let (start, end) = (format!("# {number} \""), format!("\" {flags}"));
    [start.as_bytes(), name, end.trim_end().as_bytes(), b"\n"].concat()
}

/// A path as a marker names it.
pub fn escape(path: &[u8]) -> Vec<u8> {
    let escaped = path.iter().flat_map(|&byte| match byte {
        b'"' | b'\\' => vec![b'\\', byte],
        b'\n' => b"\\n".to_vec(),
        _ => vec![byte],
    });
    escaped.collect()
}

/// The path that a marker's name stands for.
pub fn unescape(mut name: &[u8]) -> Vec<u8> {
    let mut path = Vec::with_capacity(name.len());
    loop {
        let (byte, rest) = match name {
            [
                b'\\',
                a @ b'0'..=b'3',
                b @ b'0'..=b'7',
                c @ b'0'..=b'7',
                rest @ ..,
            ] => ((a - b'0') << 6 | (b - b'0') << 3 | (c - b'0'), rest),
            [b'\\', b'n', rest @ ..] => (b'\n', rest),
            [b'\\', b't', rest @ ..] => (b'\t', rest),
            [b'\\', byte, rest @ ..] | [byte, rest @ ..] => (*byte, rest),
            [] => return path,
        };
        path.push(byte);
        name = rest;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_compilers_form_is_read() {
        for (text, name, flags) in [
            ("# 7 \"a b.c\" 1 3\r\n", Some("a b.c"), "1 3"),
            ("#line 7 \"a \\\"b\\\".c\"", Some("a \\\"b\\\".c"), ""),
            ("#line \"9.F\" 7\n", Some("9.F"), ""),
            ("#  line 7", None, ""),
        ] {
            let expected = Marker {
                line: 7,
                name: name.map(str::as_bytes),
                flags: flags.as_bytes(),
            };
            assert_eq!(Marker::parse(text.as_bytes()), Some(expected), "{text}");
        }
        for text in ["#pragma 7", "#include \"7\"", "#", "7 \"a\"", "# \""] {
            assert_eq!(Marker::parse(text.as_bytes()), None, "{text}");
        }
    }

    #[test]
    fn any_path_survives_a_marker() {
        let path = Vec::from_iter(0..=u8::MAX);
        let text = line(3, &escape(&path), "");
        assert_eq!(unescape(Marker::parse(&text).unwrap().name.unwrap()), path);
        assert_eq!(unescape(b"\\303\\251\\t"), "é\t".as_bytes());
    }
}
