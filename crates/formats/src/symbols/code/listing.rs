//! Reads a binary's machine code, its calls of other modules, and the wrapper's lists.

use std::fs::File;
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::path::Path;

use foldhash::HashMap;
use object::{
    Architecture, Object, ObjectSection, ObjectSymbol, ObjectSymbolTable, RelocationTarget,
    SectionKind,
};

use super::function::{Flow, Function, Instruction, Target};
use super::sources::Sources;
use super::{Insight, Insights, Linkage, arm, x86};
use crate::symbols::call::Call;
use crate::symbols::elf::{Elf, with_elf};
use crate::symbols::names;

/// Only damage or a table in the code makes a symbol larger.
const LARGEST_FUNCTION: u64 = 4 << 20;
/// In bytes of code.
const SMALL_FUNCTION: u64 = 400;
const STUB_SIZE: u64 = 12;

pub struct Listing {
    file: File,
    architecture: Architecture,
    /// The addresses of each section of code, and where it starts in the file.
    sections: Vec<(Range<u64>, u64)>,
    /// The functions whose addresses the loader writes to these places.
    slots: HashMap<u64, String>,
    sources: Sources,
    functions: HashMap<u64, Option<Function>>,
}

fn slots(elf: &Elf) -> Option<HashMap<u64, String>> {
    let symbols = elf.dynamic_symbol_table()?;
    let named = elf.dynamic_relocations()?.filter_map(|(slot, relocation)| {
        let RelocationTarget::Symbol(index) = relocation.target() else {
            return None;
        };
        Some((
            slot,
            symbols.symbol_by_index(index).ok()?.name().ok()?.into(),
        ))
    });
    Some(named.collect())
}

impl Listing {
    pub fn load(path: &Path) -> Option<Self> {
        let read = |elf: &Elf| {
            let code = elf.sections().filter(|it| it.kind() == SectionKind::Text);
            let sections = code.filter_map(|section| {
                let (start, (offset, size)) = (section.address(), section.file_range()?);
                Some((start..start.checked_add(size)?, offset))
            });
            let regions = elf.section_by_name(".rsinst_regions");
            let regions = regions.and_then(|section| section.data().ok());
            let loops = crate::loops::read(path).unwrap_or_default();
            Some(Self {
                file: File::open(path).ok()?,
                architecture: elf.architecture(),
                sections: sections.collect(),
                slots: slots(elf).unwrap_or_default(),
                sources: Sources::new(loops, regions.unwrap_or_default()),
                functions: HashMap::default(),
            })
        };
        with_elf(path, read).ok()?
    }

    fn bytes(&self, code: Range<u64>) -> Option<Vec<u8>> {
        let mut sections = self.sections.iter();
        let (section, offset) = sections.find(|(it, _)| it.contains(&code.start))?;
        let size = (code.end.min(section.end) - code.start).min(LARGEST_FUNCTION);
        let mut bytes = vec![0; size as usize];
        let offset = offset.checked_add(code.start - section.start)?;
        self.file.read_exact_at(&mut bytes, offset).ok()?;
        Some(bytes)
    }

    fn decode(&self, code: Range<u64>) -> Option<Vec<Instruction>> {
        let decode = match self.architecture {
            Architecture::X86_64 => x86::decode,
            Architecture::Aarch64 => arm::decode,
            _ => return None,
        };
        Some(decode(&self.bytes(code.clone())?, code.start))
    }

    /// An atomic instruction takes long, and its samples arrive at the next one's address.
    pub fn atomic_before(&self, address: u64, code: &Range<u64>) -> Option<u64> {
        const LONGEST: u64 = 15;
        (self.architecture == Architecture::X86_64 && code.contains(&address)).then_some(())?;
        let bytes = self.bytes(address.saturating_sub(LONGEST).max(code.start)..address)?;
        Some(address - x86::last_atomic(&bytes)? as u64)
    }

    pub fn jumps_to(&self, address: u64, code: &Range<u64>) -> bool {
        let mut instructions = self.decode(code.clone()).into_iter().flatten();
        instructions.any(|it| it.flow == Flow::Jump(Some(address)))
    }

    /// Where a stretch of code is first left after an address in it.
    pub fn way_out(&self, code: Range<u64>, address: u64) -> Option<u64> {
        let instructions = self.decode(code.clone())?.into_iter();
        let mut ahead = instructions.filter(|it| it.address >= address);
        let jump = ahead.find_map(|it| match it.flow {
            Flow::Jump(target) => target.filter(|target| !code.contains(target)),
            _ => None,
        });
        Some(jump.unwrap_or(code.end))
    }

    /// A stripped library has no names for the versions of `memcpy` or `sin` that really run. A
    /// vector variant keeps its symbol, or it would pass for the scalar function.
    fn callee(&self, target: Target) -> Option<String> {
        let slot = match target {
            Target::Slot(slot) => slot,
            Target::Code(stub) => {
                let bytes = self.bytes(stub..stub.saturating_add(STUB_SIZE))?;
                match self.architecture {
                    Architecture::X86_64 => x86::slot_of_stub(&bytes, stub)?,
                    _ => arm::slot_of_stub(&bytes, stub)?,
                }
            }
            Target::Unknown => return None,
        };
        let symbol = self.slots.get(&slot)?;
        Some(match names::scalar_of(symbol) {
            Some(_) => symbol.clone(),
            None => names::of_symbol(symbol, false).name,
        })
    }

    /// What is at an address, which lies in the function whose `code` is given, and in these `calls`.
    pub fn examine(
        &mut self,
        address: u64,
        code: Range<u64>,
        calls: &[Call],
        known: &mut Insights,
    ) -> Insight {
        if !self.functions.contains_key(&code.start) {
            let function = self.decode(code.clone()).map(|code| Function::new(&code));
            self.functions.insert(code.start, function);
        }
        let function = self.functions[&code.start].as_ref();
        let block = function.map(|it| it.block_at(address)).unwrap_or_default();
        let target = function.and_then(|it| it.call_at(address));
        let callee = target.and_then(|target| self.callee(target));
        let linkage = Linkage {
            object: (calls.first()).and_then(|call| self.sources.find(&call.at_file)?.object()),
            is_small: code.end - code.start <= SMALL_FUNCTION,
            calls_directly: matches!(target, Some(Target::Code(_))) && callee.is_none(),
        };
        let mut lines = calls.iter().enumerate().rev().filter_map(|(index, call)| {
            Some((index, self.sources.find(&call.at_file)?, call.at_line))
        });
        let build = lines.clone().find_map(|(_, source, _)| source.build());
        let in_loop = lines.find_map(|(index, source, line)| {
            Some((
                known.add_loop(source, source.loop_at(line, block.repeats)?),
                index,
            ))
        });
        Insight {
            in_loop,
            build: build.map(|build| known.add_build(build)),
            block,
            callee: callee.unwrap_or_default(),
            linkage,
            atomic: self.atomic_before(address, &code),
        }
    }
}
