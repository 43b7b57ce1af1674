//! The adapters for the directives that give devices work: OpenMP's and OpenACC's. The module for
//! OpenMP, which `rsinst run` always preloads, serves both.

use std::env;
use std::ffi::OsString;

use anyhow::Result;
use rsinst_runtime::modules;
use rsinst_toolchain::link::{Kind, Symbols};

use crate::method::{Insertion, Launch, Link, Method, Preload};

/// What the runtime wraps (`src/adapters/offload/entries.h`). The linker takes a wrapper only if the
/// program calls one of its library's entry points.
const ENTRY_POINTS: &str = "__tgt_target_data_begin_mapper __tgt_target_data_begin_nowait_mapper \
    __tgt_target_data_end_mapper __tgt_target_data_end_nowait_mapper \
    __tgt_target_data_update_mapper __tgt_target_data_update_nowait_mapper \
    __tgt_target_mapper __tgt_target_nowait_mapper \
    __tgt_target_teams_mapper __tgt_target_teams_nowait_mapper \
    __tgt_target_kernel __tgt_target_kernel_nowait \
    __tgt_register_lib __tgt_unregister_lib __tgt_register_requires";
/// LLVM's library has only some of these, and lld takes a wrapper for whatever a library has.
const GCCS_ENTRY_POINTS: &str = "GOMP_target_ext GOMP_target_data_ext GOMP_target_end_data \
    GOMP_target_update_ext GOMP_target_enter_exit_data";

/// What the names of the entry points have in them.
const LLVM_TARGET: &str = "__tgt_target";
const GCC_TARGET: &str = "GOMP_target";
const GCC_OPENACC: &str = "GOACC_";
const FAMILIES: &[&str] = &[LLVM_TARGET, GCC_TARGET, GCC_OPENACC];

/// The tools that an OpenACC library loads, with semicolons between them.
const TOOLS_VARIABLE: &str = "ACC_PROFLIB";

pub struct OpenMp;

impl Method for OpenMp {
    fn link(&self, link: &Link, is_named: bool) -> Result<Insertion> {
        if !is_named && !calls_any(link, &[LLVM_TARGET, GCC_TARGET]) {
            return Ok(Insertion::default());
        }
        let may_call_gccs = link.is_gcc || calls_any(link, &[GCC_TARGET]);
        let options = ENTRY_POINTS
            .split(' ')
            .chain(GCCS_ENTRY_POINTS.split(' ').filter(|_| may_call_gccs))
            .map(|name| format!(",--wrap={name}"));
        Ok(linker_options(&String::from_iter(options)))
    }

    fn preload(&self, launch: &Launch, is_named: bool) -> Result<Preload> {
        Ok(match is_named {
            true => Preload::of(modules::file(launch.cache, "omp")?),
            false => Preload::default(),
        })
    }
}

/// Only GCC's library is joined without being asked for, since no other has been tested.
pub struct OpenAcc;

impl Method for OpenAcc {
    fn link(&self, link: &Link, is_named: bool) -> Result<Insertion> {
        let calls_gccs = calls_any(link, &[GCC_OPENACC]);
        let mut options = String::from(",-u,rsinst_openacc_linked");
        if calls_gccs || link.inputs.given.is_static {
            // The runtime refers to it weakly, which takes nothing from an archive.
            options += ",-u,GOMP_PLUGIN_goacc_thread";
        }
        Ok(match is_named || calls_gccs {
            true => linker_options(&options),
            false => Insertion::default(),
        })
    }

    fn preload(&self, launch: &Launch, is_named: bool) -> Result<Preload> {
        if !is_named {
            return Ok(Preload::default());
        }
        let module = modules::file(launch.cache, "openacc")?;
        let mut tools = env::var_os(TOOLS_VARIABLE).unwrap_or_default();
        tools.extend((!tools.is_empty()).then(|| OsString::from(";")));
        tools.push(&module);
        Ok(Preload {
            variables: vec![(TOOLS_VARIABLE, tools)],
            ..Preload::of(module)
        })
    }
}

fn linker_options(list: &str) -> Insertion {
    Insertion {
        arguments: vec![format!("-Wl{list}").into()],
        ..Insertion::default()
    }
}

/// Whether the user's objects or archives call a function with one of these words in its name. They
/// are read once, and only for [`FAMILIES`], since all symbols of a large archive would take long.
fn calls_any(link: &Link, words: &[&str]) -> bool {
    let called = link.device_calls.get_or_init(|| {
        let files = link.inputs.given_or(|_| false);
        let symbols = files.filter_map(|file| Symbols::read_some(&file.path, FAMILIES));
        let own = symbols.filter(|file| file.kind != Kind::Shared);
        own.flat_map(|file| file.used).collect()
    });
    called
        .iter()
        .any(|name| words.iter().any(|word| name.contains(word)))
}
