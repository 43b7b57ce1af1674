//! Adds sections to a relocatable ELF file of any class and byte order.
//!
//! Nothing moves: the new contents, a longer name table and a longer section header table go at
//! the end, and the file header is pointed at them. So what refers to a section stays valid.

use object::elf::{
    ELFCLASS64, ELFDATA2MSB, ELFMAG, ET_REL, SHN_LORESERVE, SHN_XINDEX, SHT_PROGBITS,
};

pub struct Section<'a> {
    pub name: &'a str,
    pub flags: u32,
    pub content: &'a [u8],
}

/// A field's offset and width.
type Field = (usize, usize);

/// Where the fields of the file header (`e_`) and of a section header (`sh_`) are.
struct Layout {
    e_shoff: Field,
    e_shnum: Field,
    e_shstrndx: Field,
    sh_flags: Field,
    sh_offset: Field,
    sh_size: Field,
    sh_link: Field,
    sh_addralign: Field,
    header_size: usize,
}

const E_TYPE: Field = (16, 2);
const SH_NAME: Field = (0, 4);
const SH_TYPE: Field = (4, 4);

const ELF32: Layout = Layout {
    e_shoff: (32, 4),
    e_shnum: (48, 2),
    e_shstrndx: (50, 2),
    sh_flags: (8, 4),
    sh_offset: (16, 4),
    sh_size: (20, 4),
    sh_link: (24, 4),
    sh_addralign: (32, 4),
    header_size: 40,
};

const ELF64: Layout = Layout {
    e_shoff: (40, 8),
    e_shnum: (60, 2),
    e_shstrndx: (62, 2),
    sh_flags: (8, 8),
    sh_offset: (24, 8),
    sh_size: (32, 8),
    sh_link: (40, 4),
    sh_addralign: (48, 8),
    header_size: 64,
};

#[derive(Clone, Copy)]
struct ByteOrder {
    is_big: bool,
}

impl ByteOrder {
    fn read(self, bytes: &[u8], (offset, width): Field) -> Option<usize> {
        let mut field = bytes.get(offset..offset + width)?.to_vec();
        if self.is_big {
            field.reverse();
        }
        field.resize(8, 0);
        u64::from_le_bytes(field.try_into().ok()?).try_into().ok()
    }

    fn write(self, bytes: &mut [u8], (offset, width): Field, value: usize) {
        let field = &mut bytes[offset..offset + width];
        field.copy_from_slice(&(value as u64).to_le_bytes()[..width]);
        if self.is_big {
            field.reverse();
        }
    }
}

/// The object with these sections added; `None` if it is not a relocatable ELF file.
pub fn with_sections(object: &[u8], sections: &[Section]) -> Option<Vec<u8>> {
    let &[class, data, ..] = object.strip_prefix(&ELFMAG)? else {
        return None;
    };
    let layout = if class == ELFCLASS64 { &ELF64 } else { &ELF32 };
    let order = ByteOrder {
        is_big: data == ELFDATA2MSB,
    };
    if order.read(object, E_TYPE)? != usize::from(ET_REL) {
        return None;
    }
    let (mut headers, names_index) = section_headers(object, layout, order)?;
    let names_header = headers.get(names_index)?;
    let names = object.get(order.read(names_header, layout.sh_offset)?..)?;
    let mut names = names
        .get(..order.read(names_header, layout.sh_size)?)?
        .to_vec();

    let mut file = object.to_vec();
    let mut place = |header: &mut [u8], content: &[u8]| {
        order.write(header, layout.sh_offset, file.len());
        order.write(header, layout.sh_size, content.len());
        file.extend(content);
    };
    for section in sections {
        let mut header = vec![0; layout.header_size];
        order.write(&mut header, SH_NAME, names.len());
        order.write(&mut header, SH_TYPE, SHT_PROGBITS as usize);
        order.write(&mut header, layout.sh_flags, section.flags as usize);
        order.write(&mut header, layout.sh_addralign, 1);
        place(&mut header, section.content);
        names.extend(section.name.bytes().chain([0]));
        headers.push(header);
    }
    place(&mut headers[names_index], &names);

    let count = headers.len();
    if count < SHN_LORESERVE.into() {
        order.write(&mut file, layout.e_shnum, count);
    } else {
        order.write(&mut file, layout.e_shnum, 0);
        order.write(&mut headers[0], layout.sh_size, count);
    }
    let table_offset = file.len().next_multiple_of(8);
    order.write(&mut file, layout.e_shoff, table_offset);
    file.resize(table_offset, 0);
    file.extend(headers.concat());
    Some(file)
}

/// The section headers, and the index of the one for their names. Numbers that are too large for
/// the file header stand in the first section header.
fn section_headers(
    object: &[u8],
    layout: &Layout,
    order: ByteOrder,
) -> Option<(Vec<Vec<u8>>, usize)> {
    let table = object.get(order.read(object, layout.e_shoff)?..)?;
    let count = match order.read(object, layout.e_shnum)? {
        0 => order.read(table, layout.sh_size)?,
        count => count,
    };
    let names_index = match order.read(object, layout.e_shstrndx)? {
        index if index == usize::from(SHN_XINDEX) => order.read(table, layout.sh_link)?,
        index => index,
    };
    let table = table.get(..count.checked_mul(layout.header_size)?)?;
    let headers = table.chunks(layout.header_size).map(<[u8]>::to_vec);
    Some((headers.collect(), names_index))
}

#[cfg(test)]
mod tests {
    use std::process::Command;

    use object::{Object, ObjectSection, ObjectSymbol};

    use super::*;

    fn assembled(target: &str, section_count: usize) -> Vec<u8> {
        let folder = tempfile::tempdir().unwrap();
        let sections = (0..section_count).map(|number| format!(".section s{number}\n"));
        let text = String::from_iter(sections) + ".globl last\nlast: .byte 7\n";
        std::fs::write(folder.path().join("a.s"), text).unwrap();
        let mut clang = Command::new("clang");
        clang.args(["-target", target, "-c", "a.s"]);
        assert!(clang.current_dir(&folder).status().unwrap().success());
        std::fs::read(folder.path().join("a.o")).unwrap()
    }

    const ADDED: Section = Section {
        name: "added",
        flags: 0,
        content: b"text",
    };

    #[test]
    fn any_class_byte_order_and_number_of_sections_is_extended() {
        let just_below_the_limit = usize::from(SHN_LORESERVE) - 5;
        for (target, section_count) in [
            ("i386-linux-gnu", 1),
            ("powerpc64-linux-gnu", 1),
            ("x86_64-linux-gnu", just_below_the_limit),
            ("x86_64-linux-gnu", 70_000),
        ] {
            let bytes = with_sections(&assembled(target, section_count), &[ADDED, ADDED]).unwrap();
            let file = object::File::parse(&*bytes).unwrap();
            assert_eq!(
                file.section_by_name("added").unwrap().data(),
                Ok(ADDED.content)
            );
            let home = file
                .symbol_by_name("last")
                .unwrap()
                .section_index()
                .unwrap();
            assert_eq!(file.section_by_index(home).unwrap().data(), Ok(&[7][..]));
        }
    }

    #[test]
    fn a_cut_object_is_refused() {
        let bytes = assembled("x86_64-linux-gnu", 1);
        for length in 0..bytes.len() {
            assert_eq!(with_sections(&bytes[..length], &[ADDED]), None);
        }
    }
}
