//! Chooses the wrappers of libraries that a link gets: the user's own, and the adapters'.

use std::ffi::OsString;

use anyhow::Result;
use rsinst_adapters::libwrap::Folder;
use rsinst_adapters::libwrap::link::{Addition, Link};

use crate::message::say;
use crate::options::Mode;
use crate::session::Session;

pub fn addition(session: &Session, arguments: &[OsString]) -> Result<Addition> {
    let options = session.options;
    let folders = options.libwrap.iter().map(|path| Folder::open(path));
    let detected = (options.mode != Mode::Auto).then_some(&[][..]);
    let link = Link {
        driver: &session.compiler.toolchain,
        compiler: &session.compiler.c_toolchain(),
        targets_host: session.compiler.shares_host_libc(),
        arguments,
        folders: &folders.collect::<Result<Vec<_>>>()?,
        is_wanted: &|function| session.filters.select(function),
        adapters: options.adapters.as_deref().or(detected),
        scratch: &session.runner.folder,
        cache: &session.cache,
    };
    let mut addition = link.addition();
    super::cuda::add(session, &mut addition);
    for note in &addition.notes {
        say(format_args!("note: {note}"));
    }
    Ok(addition)
}
