//! Reads a location's events, on a thread of its own where a processor is free for that.

use std::sync::mpsc;

use rsinst_model::trace::{Event, Events};

/// So many events are handed over at once, which takes two system calls.
const HANDED_OVER: usize = 8192;
const BUFFERS: usize = 3;

/// Calls `visit` with each batch in turn.
pub fn for_each(reader: &mut dyn Events, reads_ahead: bool, mut visit: impl FnMut(&[Event])) {
    if reads_ahead && for_each_read_ahead(reader, &mut visit) {
        return;
    }
    let mut batch = Vec::new();
    while fill(reader, &mut batch, 1) {
        visit(&batch);
    }
}

/// Returns whether there were any more events.
fn fill(reader: &mut dyn Events, batch: &mut Vec<Event>, least: usize) -> bool {
    batch.clear();
    loop {
        let before = batch.len();
        reader.read(batch);
        if batch.len() >= least || batch.len() == before {
            return !batch.is_empty();
        }
    }
}

/// Returns false, having read nothing, if the system grants no thread.
fn for_each_read_ahead(reader: &mut dyn Events, visit: &mut dyn FnMut(&[Event])) -> bool {
    std::thread::scope(|scope| {
        let ((give_back, emptied), (hand_over, filled)) = (mpsc::channel(), mpsc::channel());
        let read = move || {
            for mut batch in vec![Vec::new(); BUFFERS].into_iter().chain(emptied) {
                let is_last = !fill(reader, &mut batch, HANDED_OVER) || batch.len() < HANDED_OVER;
                if hand_over.send(batch).is_err() || is_last {
                    break;
                }
            }
        };
        let thread = std::thread::Builder::new().spawn_scoped(scope, read);
        for batch in filled {
            visit(&batch);
            // The reader has left if this was among the last.
            let _ = give_back.send(batch);
        }
        thread.is_ok()
    })
}
