//! The full-screen form of `rsinst top`.

use std::fmt::Display;
use std::io;
use std::time::{Duration, Instant};

use ratatui::DefaultTerminal;
use ratatui::crossterm::event::{self, Event, KeyCode, KeyModifiers};
use ratatui::layout::{Constraint, Layout};
use ratatui::style::Stylize;
use ratatui::text::{Line, Text};
use ratatui::widgets::{Block, Borders, Paragraph};
use rsinst_analysis::Summary;
use rsinst_model::Profile;

use super::monitor::{Frame, Monitor};
use crate::words::harmless;

/// The pause between readings is at least this many times as long as a reading takes, so that
/// watching a large job does not load the file system.
const REST: u32 = 4;

/// Shows a run until the user leaves, and reads it anew with `reread` about every `interval`.
pub fn watch<E: Display>(
    first: Profile,
    interval: Duration,
    reread: impl Fn() -> Result<Profile, E>,
) -> io::Result<()> {
    let mut terminal = ratatui::try_init()?;
    let outcome = follow(&mut terminal, first, interval, reread);
    ratatui::try_restore().and(outcome)
}

fn follow<E: Display>(
    terminal: &mut DefaultTerminal,
    mut profile: Profile,
    interval: Duration,
    reread: impl Fn() -> Result<Profile, E>,
) -> io::Result<()> {
    let mut monitor = Monitor::default();
    let (mut pause, mut trouble) = (interval, String::new());
    loop {
        let summary = Summary::of(&profile);
        monitor.observe(&summary);
        let due = Instant::now() + pause;
        loop {
            terminal.draw(|screen| {
                let frame = monitor.live_frame(&summary, screen.area().width.into());
                draw(screen, &frame, &trouble);
            })?;
            let timeout = due.saturating_duration_since(Instant::now());
            if profile.is_running() && !event::poll(timeout)? {
                break;
            }
            if asks_to_leave(&event::read()?) {
                return Ok(());
            }
        }
        let started = Instant::now();
        match reread() {
            Ok(fresh) => (profile, trouble) = (fresh, String::new()),
            Err(error) => trouble = harmless(&error.to_string()),
        }
        pause = interval.max(started.elapsed() * REST);
    }
}

fn asks_to_leave(event: &Event) -> bool {
    event
        .as_key_press_event()
        .is_some_and(|key| match key.code {
            KeyCode::Char('q' | 'Q') | KeyCode::Esc => true,
            KeyCode::Char('c' | 'd') => key.modifiers.contains(KeyModifiers::CONTROL),
            _ => false,
        })
}

/// Text whose first line is a heading.
fn headed(text: &str) -> Text<'_> {
    let mut lines = text.lines().map(Line::from);
    lines
        .next()
        .map(Stylize::bold)
        .into_iter()
        .chain(lines)
        .collect()
}

fn draw(screen: &mut ratatui::Frame, frame: &Frame, trouble: &str) {
    let height = |text: &str| u16::try_from(text.lines().count() + 1).unwrap_or(u16::MAX);
    let [heading, standings, regions, foot] = screen.area().layout(&Layout::vertical([
        Constraint::Length(height(&frame.heading)),
        Constraint::Max(height(&frame.standings).saturating_add(1)),
        Constraint::Min(5),
        Constraint::Length(1),
    ]));
    let part = |title: &str| {
        Block::new()
            .borders(Borders::TOP)
            .title(format!("{title} "))
    };
    let threads = Paragraph::new(frame.standings.as_str()).block(part("Where the threads are"));
    let hot = Paragraph::new(headed(&frame.regions)).block(part(&frame.period));
    screen.render_widget(headed(&frame.heading), heading);
    screen.render_widget(threads, standings);
    screen.render_widget(hot, regions);
    screen.render_widget(Line::from_iter(["q quits  ".dim(), trouble.red()]), foot);
}
