//! Reads inlined calls, lines and the places of definitions from debug information.

use std::cell::OnceCell;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

use gimli::{AttributeValue, Reader as _};
use object::{Object, ObjectSection};

use super::call::{Call, Purpose};
use super::elf::{Elf, by_build_id, hexadecimal, with_elf};
use super::names;

type Reader = gimli::EndianRcSlice<gimli::LittleEndian>;
type Unit = gimli::Unit<Reader>;

/// Damaged references may lead in a circle.
const MOST_REFERENCES: usize = 8;

pub struct DebugInfo {
    context: addr2line::Context<Reader>,
    dwarf: Arc<gimli::Dwarf<Reader>>,
    /// In the order of the file. They are parsed when another unit refers to them.
    units: Vec<(gimli::UnitHeader<Reader>, OnceCell<Option<Unit>>)>,
}

/// What the entries of one function say; the first to say a thing is right.
#[derive(Default)]
struct Definition {
    name: Option<String>,
    file: Option<String>,
    line: Option<u32>,
    /// The last of the entries, which all copies of the function share.
    origin: usize,
}

fn sections(elf: &Elf) -> Option<gimli::Dwarf<Reader>> {
    let load = |id: gimli::SectionId| {
        use gimli::SectionId::{DebugLoc, DebugLocLists, DebugMacinfo, DebugMacro};
        let is_needed = !matches!(id, DebugLoc | DebugLocLists | DebugMacinfo | DebugMacro);
        let section = elf.section_by_name(id.name()).filter(|_| is_needed);
        let bytes = section.map(|section| section.uncompressed_data());
        let bytes = Rc::from(&*bytes.transpose()?.unwrap_or_default());
        Ok::<_, object::Error>(Reader::new(bytes, gimli::LittleEndian))
    };
    gimli::Dwarf::load(load).ok()
}

/// The file in which `dwz` has put what several have in common.
fn supplement(elf: &Elf, path: &Path) -> Option<gimli::Dwarf<Reader>> {
    let (name, id) = elf.gnu_debugaltlink().ok()??;
    let named = path.parent()?.join(str::from_utf8(name).ok()?);
    let file = by_build_id(&hexadecimal(id)).unwrap_or(named);
    let read = |other: &Elf| (other.build_id().ok()? == Some(id)).then(|| sections(other))?;
    with_elf(&file, read).ok()?
}

fn text(reader: Reader) -> Option<String> {
    Some(reader.to_string_lossy().ok()?.into_owned())
}

/// Without the `.` components that compilers leave in.
fn tidy(path: impl AsRef<Path>) -> String {
    let path = PathBuf::from_iter(path.as_ref().components());
    path.to_string_lossy().into_owned()
}

impl DebugInfo {
    pub fn load(path: &Path) -> Option<Self> {
        let read = |elf: &Elf| {
            let mut dwarf = sections(elf)?;
            if let Some(supplement) = supplement(elf, path) {
                dwarf.set_sup(supplement);
            }
            Some(dwarf)
        };
        #[expect(clippy::arc_with_non_send_sync, reason = "addr2line asks for an Arc")]
        let dwarf = Arc::new(with_elf(path, read).ok()??);
        let mut headers = dwarf.units();
        let units = std::iter::from_fn(|| Some((headers.next().ok()??, OnceCell::new())));
        Some(Self {
            units: units.collect(),
            context: addr2line::Context::from_arc_dwarf(dwarf.clone()).ok()?,
            dwarf,
        })
    }

    /// The calls at an address, outermost first. `symbol` is what the symbol table says of it.
    /// `way_out` gives the address to which a stretch of code leads.
    pub fn calls_at(
        &self,
        address: u64,
        mut symbol: Call,
        way_out: impl Fn(Range<u64>) -> Option<u64>,
    ) -> Vec<Call> {
        let unit = self.context.find_dwarf_and_unit(address).skip_all_loads();
        let mut frames = self.context.find_frames(address).skip_all_loads().ok();
        let frames = std::iter::from_fn(|| frames.as_mut()?.next().ok()?);
        let frames: Vec<_> = frames.collect();
        let mut calls = Vec::new();
        for frame in frames.into_iter().rev() {
            let mut definition = Definition::default();
            if let (Some(unit), Some(offset)) = (&unit, frame.dw_die_offset) {
                self.define(unit.unit, offset, &mut definition, MOST_REFERENCES);
            }
            let function = frame.function.as_ref();
            let linked = function.and_then(|function| function.raw_name().ok());
            let is_fortran = function.is_some_and(|function| is_fortran(function.language));
            let outermost = calls.is_empty().then(|| std::mem::take(&mut symbol));
            let mut call = match (linked, outermost) {
                (Some(linked), outermost) => {
                    let declared = definition.name.as_deref();
                    names::of_entry(&linked, declared, is_fortran, outermost)
                }
                (None, Some(outermost)) => outermost,
                (None, None) => continue,
            };
            if let Some(addr2line::Location {
                file: Some(file),
                line,
                ..
            }) = frame.location
            {
                let line = line.filter(|&line| line > 0);
                let line = line.or_else(|| self.next_line(address, file, &way_out));
                (call.at_file, call.at_line) = (tidy(file), line.unwrap_or(0));
            }
            // A probe's code counts for the line into which it is inlined.
            if call.at_file.ends_with(rsinst_model::PROBES_FILE) && !calls.is_empty() {
                break;
            }
            if let Some(file) = definition.file {
                (call.file, call.line) = (file, definition.line.unwrap_or(0));
            } else if call.purpose == Purpose::Outlined || call.file.is_empty() {
                call.file = call.at_file.clone();
            }
            // GCC gives the lambdas of a file neither lines nor names to tell them apart.
            if call.may_be_lambda() && call.line == 0 && !call.identity.contains("{lambda") {
                call.identity = format!("operator() {}", definition.origin);
            }
            calls.push(call);
        }
        if calls.is_empty() {
            calls.push(symbol);
        }
        calls
    }

    /// LLVM gives no line to an instruction that several have been merged into, nor Flang to the
    /// loop of an intrinsic such as SUM. They count for the next line that runs.
    fn next_line(
        &self,
        address: u64,
        file: &str,
        way_out: impl Fn(Range<u64>) -> Option<u64>,
    ) -> Option<u32> {
        const NEARBY: u64 = 32;
        let rows_from = |start: u64| {
            let end = start.saturating_add(NEARBY);
            self.context.find_location_range(start, end).ok()
        };
        let (start, size, _) = rows_from(address)?.next()?;
        let beyond = (size > NEARBY).then(|| way_out(start..start.saturating_add(size)));
        let mut rows = rows_from(beyond.flatten().unwrap_or(address))?.map(|(_, _, row)| row);
        let next = rows.find(|row| row.line > Some(0))?;
        next.line.filter(|_| next.file == Some(file))
    }

    fn define(&self, unit: &Unit, at: gimli::UnitOffset, found: &mut Definition, depth: usize) {
        let Ok(entry) = unit.entry(at) else { return };
        found.origin = unit.header.offset().0 + at.0;
        let string = |value| text(self.dwarf.attr_string(unit, value).ok()?);
        let number = |name| entry.attr_value(name)?.udata_value();
        if found.name.is_none() {
            found.name = entry.attr_value(gimli::DW_AT_name).and_then(string);
        }
        if let (None, Some(AttributeValue::FileIndex(index))) =
            (&found.file, entry.attr_value(gimli::DW_AT_decl_file))
        {
            found.file = self.file(unit, index);
        }
        if found.line.is_none() {
            found.line = number(gimli::DW_AT_decl_line).and_then(|line| line.try_into().ok());
        }
        let mut references = [gimli::DW_AT_abstract_origin, gimli::DW_AT_specification].into_iter();
        let target = match references.find_map(|name| entry.attr_value(name)) {
            Some(AttributeValue::UnitRef(offset)) => Some((unit, offset)),
            Some(AttributeValue::DebugInfoRef(offset)) => self.entry_at(offset),
            _ => None,
        };
        if let (Some((unit, offset)), 1..) = (target, depth) {
            self.define(unit, offset, found, depth - 1);
        }
    }

    fn entry_at(&self, offset: gimli::DebugInfoOffset) -> Option<(&Unit, gimli::UnitOffset)> {
        let after = self
            .units
            .partition_point(|(header, _)| header.offset().0 <= offset.0);
        let (header, unit) = self.units[..after].last()?;
        let unit = unit.get_or_init(|| self.dwarf.unit(header.clone()).ok());
        Some((unit.as_ref()?, offset.to_unit_offset(header)?))
    }

    fn file(&self, unit: &Unit, index: u64) -> Option<String> {
        let string = |value| text(self.dwarf.attr_string(unit, value).ok()?);
        let header = unit.line_program.as_ref()?.header();
        let file = header.file(index)?;
        let mut path = PathBuf::from(unit.comp_dir.clone().and_then(text).unwrap_or_default());
        if file.directory_index() != 0 {
            path.push(string(file.directory(header)?)?);
        }
        Some(tidy(path.join(string(file.path_name())?)))
    }
}

fn is_fortran(language: Option<gimli::DwLang>) -> bool {
    let name = language.and_then(|language| language.static_string());
    name.is_some_and(|name| name.contains("Fortran"))
}
