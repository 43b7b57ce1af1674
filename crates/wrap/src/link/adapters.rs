//! Asks the adapters, and the user's own wrappers, what they add to a link.

use std::path::Path;

use anyhow::Result;
use rsinst_adapters::libwrap::Folder;
use rsinst_adapters::{Addition, Link};
use rsinst_toolchain::link::Inputs;

use crate::message::say;
use crate::options::Mode;
use crate::session::Session;

pub fn addition(
    session: &Session,
    inputs: &Inputs,
    mpi_header_folder: Option<&Path>,
) -> Result<Addition> {
    let options = session.options;
    let link = Link {
        inputs,
        compiler: &session.compiler.c_toolchain(),
        targets_host: session.compiler.shares_host_libc(),
        is_shared: super::is_shared(&session.line),
        mpi_header_folder,
        scratch: &session.runner.folder,
        cache: &session.cache,
    };
    let mut wishes = options.wishes.clone();
    if let Mode::Chosen(variant) = options.mode {
        wishes.set("mpi", Some(variant.mpi));
        wishes.close_layers();
    }
    if options.annotations && !wishes.is_off("nvtx") {
        wishes.set("nvtx", Some(true));
    }
    let mut addition = wishes.for_link(&link);
    for path in &options.libwrap {
        addition.add_folder(&Folder::open(path)?, &link, &|function| {
            session.filters.select(function)
        });
    }
    for note in &addition.notes {
        say(format_args!("note: {note}"));
    }
    Ok(addition)
}
