//! Lines of text for a screen of known width, in which a program's names can only ever be text.

use std::io;

use anstyle::{AnsiColor, Style};
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use crate::words::harmless;

pub const PLAIN: Style = Style::new();
pub const STRONG: Style = Style::new().bold();
pub const FAINT: Style = Style::new().dimmed();
pub const ALARM: Style = AnsiColor::Red.on_default().bold();

/// Where a report will be shown.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Screen {
    pub width: usize,
    pub colour: bool,
}

impl Screen {
    /// A file or a pipe.
    pub const PLAIN: Self = Self {
        width: 100,
        colour: false,
    };

    /// Standard output. There is colour only on a terminal, and never under `NO_COLOR`.
    pub fn of_stdout() -> Self {
        let size = terminal_size::terminal_size_of(io::stdout());
        Self {
            width: size.map_or(Self::PLAIN.width, |(w, _)| usize::from(w.0).clamp(60, 160)),
            colour: anstream::AutoStream::choice(&io::stdout()) != anstream::ColorChoice::Never,
        }
    }
}

/// Cuts a text to `width` columns, with dots at the end.
pub fn clip(text: &str, width: usize) -> String {
    if text.width() <= width {
        return text.into();
    }
    let mut room = width.checked_sub(3);
    let kept = text.chars().take_while(|c| {
        room = room.and_then(|room| room.checked_sub(c.width().unwrap_or(0)));
        room.is_some()
    });
    kept.chain("...".chars().take(width)).collect()
}

/// A report as it is being written.
pub struct Printout {
    pub screen: Screen,
    text: String,
}

impl Printout {
    pub fn new(screen: Screen) -> Self {
        Self {
            screen,
            text: String::new(),
        }
    }

    /// Adds to the current line.
    pub fn put(&mut self, style: Style, text: &str) {
        let text = harmless(text);
        match self.screen.colour && !style.is_plain() {
            true => self.text += &format!("{style}{text}{style:#}"),
            false => self.text += &text,
        }
    }

    pub fn end_line(&mut self) {
        self.text.truncate(self.text.trim_end_matches(' ').len());
        self.text.push('\n');
    }

    /// A line that is cut at the screen's edge.
    pub fn line(&mut self, style: Style, text: &str) {
        self.put(style, &clip(&harmless(text), self.screen.width));
        self.end_line();
    }

    /// Text that is folded at the screen's edge, and indented by the width of `lead`.
    pub fn paragraph(&mut self, style: Style, lead: &str, text: &str) {
        let room = self.screen.width.saturating_sub(lead.len());
        let mut lines: Vec<String> = Vec::new();
        for word in harmless(text).split(' ') {
            match lines.last_mut() {
                Some(line) if line.width() + word.width() < room => *line += &format!(" {word}"),
                _ => lines.push(word.into()),
            }
        }
        for (index, line) in lines.iter().enumerate() {
            let start = if index == 0 { lead } else { "" };
            self.put(style, &format!("{start:0$}{line}", lead.len()));
            self.end_line();
        }
    }

    /// Separates two parts by one empty line.
    pub fn gap(&mut self) {
        if !self.text.is_empty() && !self.text.ends_with("\n\n") {
            self.text.push('\n');
        }
    }

    /// The lines so far.
    pub fn height(&self) -> usize {
        self.text.lines().count()
    }

    pub fn append(&mut self, other: Self) {
        self.text += &other.text;
    }

    /// Without an empty line at the end.
    pub fn finish(mut self) -> String {
        if self.text.ends_with("\n\n") {
            self.text.pop();
        }
        self.text
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn clipping_counts_columns() {
        assert_eq!(clip("abcdef", 6), "abcdef");
        assert_eq!(clip("abcdefg", 6), "abc...");
        assert_eq!(clip("計算計算計算", 8), "計算...");
        assert_eq!(clip("abcdefg", 2), "..");
    }

    #[test]
    fn paragraphs_fold_under_their_lead() {
        let mut out = Printout::new(Screen {
            width: 12,
            colour: false,
        });
        out.paragraph(PLAIN, "1. ", "one two\x1b three four");
        assert_eq!(out.finish(), "1. one two?\n   three\n   four\n");
    }
}
