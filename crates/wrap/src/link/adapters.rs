//! Asks the adapters, and the user's own wrappers, what they add to a link.

use std::path::Path;

use anyhow::Result;
use rsinst_adapters::libwrap::Folder;
use rsinst_adapters::{Addition, Link};
use rsinst_toolchain::link::Inputs;

use crate::compiler::Family;
use crate::line::Role;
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
        is_gcc: session.compiler.family == Family::Gnu,
        targets_host: session.compiler.shares_host_libc(),
        is_shared: super::is_shared(&session.line),
        mpi_header_folder,
        scratch: &session.runner.folder,
        cache: &session.cache,
        device_calls: Default::default(),
    };
    let mut wishes = options.wishes.clone();
    if let Mode::Chosen(variant) = options.mode {
        wishes.set("mpi", Some(variant.mpi));
        wishes.close_layers();
    }
    if options.annotations && !wishes.is_off("nvtx") {
        wishes.set("nvtx", Some(true));
    }
    // A source that is compiled in the link has no object to look into, and one for link-time
    // optimisation does not show the calls that directives make.
    let hides_calls = !session.unprobed_records.is_empty()
        || session.line.switch(Role::LinkTimeOptimisation) == Some(true);
    let has_openacc = session.line.switch(Role::OpenAcc) == Some(true);
    if !options.measures_directives() {
        wishes.suggest("offload", false);
        wishes.suggest("openacc", false);
    }
    if hides_calls && session.has_openmp() {
        wishes.suggest("offload", true);
    }
    if hides_calls && has_openacc && link.is_gcc {
        wishes.suggest("openacc", true);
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
