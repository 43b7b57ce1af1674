//! Adds wrappers to a link, by the linker's `--wrap`. They are compiled for just the functions that
//! the program calls, so that a static library gives no more of its members than before.

use std::ffi::OsString;
use std::path::Path;

use anyhow::Result;
use rsinst_toolchain::link::{Kind, Symbols};

use super::generate::Route;
use super::recipe::{Generator, Selection};
use crate::method::{Insertion, Link};

/// The inputs of a link that may call a library, or be it, in their order.
pub struct Callers<'a>(Vec<(&'a Path, &'a Symbols)>);

impl<'a> Callers<'a> {
    /// Of the files that the driver adds, only those count for which `is_library` holds.
    pub fn of(link: &Link<'a>, is_library: impl Fn(&Path) -> bool) -> Self {
        let files = link.inputs.given_or(is_library);
        Self(Vec::from_iter(
            files.filter_map(|file| Some((&*file.path, file.symbols()?))),
        ))
    }

    pub fn library_with(&self, symbol: &str) -> Option<(&'a Path, &'a Symbols)> {
        let mut files = self.0.iter().copied();
        files.find(|(_, file)| file.kind != Kind::Object && file.defines(symbol))
    }

    fn any(&self, kind: Kind, test: impl Fn(&Symbols) -> bool) -> bool {
        self.0
            .iter()
            .any(|(_, file)| file.kind == kind && test(file))
    }

    /// Whether the program calls a library's function, and the linker can safely divert that.
    pub fn may_wrap(&self, symbol: &str) -> bool {
        let library = self.library_with(symbol).map(|(_, file)| file.kind);
        let uses = |file: &Symbols| file.may_use(symbol) && !file.defines(symbol);
        let is_called = self.any(Kind::Object, |file| file.used.contains(symbol))
            || library.is_some() && (self.any(Kind::Object, uses) || self.any(Kind::Archive, uses));
        let own_wrapper = format!("__wrap_{symbol}");
        let has_own = self.any(Kind::Object, |file| file.defines(symbol))
            || self
                .0
                .iter()
                .any(|(_, file)| file.kind != Kind::Shared && file.defines(&own_wrapper));
        // GNU ld would no longer export the function to the shared library.
        let serves_shared = library == Some(Kind::Archive) && self.any(Kind::Shared, uses);
        is_called && !has_own && !serves_shared
    }
}

pub fn wrap_option(symbol: &str) -> OsString {
    format!("-Wl,--wrap={symbol}").into()
}

/// Compiles the selected wrappers into an object whose name has `label` in it.
pub fn insertion(
    link: &Link,
    generator: &Generator,
    selection: &Selection,
    label: &str,
) -> Result<Insertion> {
    let object = link.scratch.join(format!("rsinst-wrappers-{label}.o"));
    let listing = generator.object(selection, Route::Linked, &object)?;
    let options = listing.wrapped.values().map(|symbol| wrap_option(symbol));
    let note = |(name, reason)| format!("{name} is not measured: {reason}");
    Ok(Insertion {
        position: 0,
        arguments: [object.into()].into_iter().chain(options).collect(),
        notes: listing.left_out.iter().map(note).collect(),
    })
}
