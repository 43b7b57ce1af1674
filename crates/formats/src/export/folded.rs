//! Folded stacks, as flame graph tools read them: a line for each call path, with its exclusive
//! time over all threads in nanoseconds.

use std::io::{self, Write};

use rsinst_model::Profile;

use super::{check_frames, label, whole};

pub fn write(profile: &Profile, out: &mut dyn Write) -> io::Result<()> {
    let mut times = vec![0.0; profile.tree.len()];
    for cell in profile.locations().flat_map(|location| &location.cells) {
        times[cell.path.index()] += cell.time;
    }
    let times: Vec<_> = times.into_iter().map(|time| whole(time, 1e9)).collect();
    check_frames(profile, (0..times.len()).filter(|&path| times[path] > 0))?;
    let frames: Vec<_> = profile.regions.iter().map(|r| frame(&label(r))).collect();
    let mut stack = Vec::new();
    for (path, depth) in profile.tree.children().preorder() {
        stack.truncate(depth);
        stack.push(frames[profile.tree[path].region.index()].as_str());
        if times[path.index()] > 0 {
            writeln!(out, "{} {}", stack.join(";"), times[path.index()])?;
        }
    }
    Ok(())
}

/// A semicolon would end the frame, a leading `#` make the line a comment, and a last word that is
/// a number pass for the first count of a differential graph.
fn frame(label: &str) -> String {
    let mut frame = label.replace(';', ",");
    if frame.starts_with('#') {
        frame.insert(0, '_');
    }
    let is_number = |word: &str| word.chars().all(|c| c.is_ascii_digit() || c == '.');
    if let Some(blank) = frame.rfind(' ').filter(|&at| is_number(&frame[at + 1..])) {
        frame.replace_range(blank..=blank, "_");
    }
    frame
}
