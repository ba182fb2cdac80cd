use elfkit_core::abi::{self, NoteType, RelocationType, SectionFlags};
use elfkit_core::edit::Editor;
use elfkit_core::read::{RelocationEncoding, Section};
use elfkit_core::write::{NewRelocation, NewSection, NewSymbol};
use elfkit_core::{Elf, Result};

/// Four changes of three bytes each, then an ELF file. What the editor writes must read back.
pub fn editor(data: &[u8]) {
    let Some((changes, file)) = data.split_first_chunk::<12>() else { return };
    let Ok(elf) = Elf::parse(file) else { return };
    assert!(Editor::new(&elf).into_bytes().unwrap() == file, "no change, yet other bytes");

    let mut editor = Editor::new(&elf).with_plugins(elfkit_gpu::plugins());
    let mut patches = false;
    for &[kind, first, second] in changes.as_chunks().0 {
        // A refused change must leave the editor fit for the next.
        patches |= change(&mut editor, elf, kind, first, second).is_ok() && kind == PATCH;
    }
    let Ok(written) = editor.into_bytes() else { return };
    assert!(written.len() < 8 * file.len() + (64 << 10), "grew to {} bytes", written.len());
    let new = Elf::parse(&written).expect("the output is an ELF file");
    assert!(elf.sections().is_err() || new.sections().is_ok(), "the section table broke");
    assert!(elf.segments().is_err() || new.segments().is_ok(), "the segment table broke");
    // A patch overwrites whatever its symbol covers.
    if damage(elf).is_none() && !patches {
        assert_eq!(damage(new), None);
    }
}

const PATCH: u8 = 11;

fn change(editor: &mut Editor<'_>, elf: Elf<'_>, kind: u8, first: u8, second: u8) -> Result<()> {
    let (section, symbol) = (editor.section_at(first.into()), editor.symbol_at(second.into()));
    let bytes = vec![b'x'; second.into()];
    match kind {
        1 => editor.remove_section(section?)?,
        2 => editor.remove_symbol(symbol?)?,
        3 => editor.rename_section(section?, bytes)?,
        4 => editor.rename_symbol(symbol?, format!("name{first}"))?,
        5 => editor.update_section(section?, bytes)?,
        6 => editor.set_section_flags(section?, SectionFlags(second.into()))?,
        7 => {
            _ = editor.add_section(NewSection::new(".new", abi::SHT_PROGBITS).with_contents(bytes))
        }
        8 => {
            let binding = if second.is_multiple_of(2) { abi::STB_LOCAL } else { abi::STB_GLOBAL };
            editor.add_symbol(NewSymbol::new("new").in_section(section?, 0).with_binding(binding));
        }
        9 => {
            let entry = NewRelocation::new(0, RelocationType(1), symbol?);
            editor.add_relocations(section?, RelocationEncoding::Rela, [entry]);
        }
        10 => _ = editor.add_note(".note.new", "new", NoteType(1), &bytes),
        PATCH => {
            let Some(symbol) = elf.symbols()?.get(second.into()) else { return Ok(()) };
            editor.patch_symbol(symbol.name()?, &vec![1; symbol.size().min(4096) as usize])?;
        }
        12 => _ = editor.add_group(abi::GRP_COMDAT, symbol?, [section?]),
        _ => {}
    }
    Ok(())
}

/// The first thing in the sections that does not read.
fn damage(elf: Elf<'_>) -> Option<elfkit_core::Error> {
    elf.sections().and_then(|sections| sections.iter().try_for_each(read)).err()
}

fn read(section: Section<'_>) -> Result<()> {
    section.name()?;
    section.data()?;
    section.group()?;
    if let Some(table) = section.relocations()? {
        table.symbols()?;
        table.iter().try_for_each(|entry| entry.map(drop))?;
    }
    if matches!(section.section_type(), abi::SHT_SYMTAB | abi::SHT_DYNSYM) {
        section.symbols()?.iter().try_for_each(|symbol| symbol.name().map(drop))?;
    }
    Ok(())
}
