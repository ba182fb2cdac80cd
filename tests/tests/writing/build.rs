//! New files, read back.

use elfkit_core::abi::*;
use elfkit_core::lookup::Via;
use elfkit_core::read::{Place, RelocationEncoding};
use elfkit_core::write::*;
use elfkit_core::{Cursor, Elf, Format};

use crate::meaning::{FORMATS, edited, facts, section};

#[test]
fn the_encoder_writes_what_the_cursor_reads() {
    let numbers = [0, 1, -1, 63, 64, -64, -65, 127, 128, i64::MIN, i64::MAX];
    for format in FORMATS {
        let mut out = Encoder::new(format);
        out.word(0x0102_0304).unwrap();
        for number in numbers {
            out.sleb128(number);
            out.uleb128(number as u64);
        }
        let bytes = out.into_bytes();
        let mut cursor = Cursor::new(&bytes, "test").with_format(format);
        assert_eq!(cursor.word(), Ok(0x0102_0304));
        for number in numbers {
            assert_eq!((cursor.sleb128(), cursor.uleb128()), (Ok(number), Ok(number as u64)));
        }
        assert!(cursor.is_empty());
    }
}

#[test]
fn both_hash_tables_find_the_exports_alone() {
    let machines = [EM_386, EM_PPC, EM_X86_64, EM_S390];
    for ((format, machine), count) in
        FORMATS.into_iter().zip(machines).flat_map(|it| [(it, 0), (it, 300)])
    {
        let mut file = Builder::shared_object(format, machine);
        let data =
            file.add_section(NewSection::data(".data", Vec::from_iter((0..300).map(|n| n as u8))));
        for n in 0..count {
            file.add_symbol(NewSymbol::new(&format!("s{n}")).in_section(data, n).with_size(1));
        }
        file.add_symbol(NewSymbol::new("import"));
        file.add_symbol(NewSymbol::new("hidden").in_section(data, 0).with_visibility(STV_HIDDEN));
        let bytes = file.into_bytes().unwrap();
        for via in [Via::GnuHash, Via::SysvHash] {
            let table =
                Elf::parse(&bytes).unwrap().lookup_table_via(via).unwrap().unwrap().exported_only();
            for n in 0..count {
                let found = table.find(format!("s{n}")).unwrap().unwrap();
                assert_eq!(found.bytes().unwrap(), Some(&[n as u8][..]));
            }
            assert!(
                ["import", "hidden", "s300"].iter().all(|it| table.find(it).unwrap().is_none())
            );
        }
    }
}

#[test]
fn a_group_precedes_its_members_and_holds_their_relocations() {
    let mut file = Builder::relocatable(Format::Elf64Le, EM_X86_64);
    let text = file.add_section(NewSection::code(".text.f", &[0; 8]));
    let f = file.add_symbol(NewSymbol::new("f").in_section(text, 0));
    file.add_relocations(text, RelocationEncoding::Rela, [NewRelocation::new(0, R_X86_64_64, f)]);
    file.add_group(GRP_COMDAT, f, [text]);
    let bytes = file.into_bytes().unwrap();

    let elf = Elf::parse(&bytes).unwrap();
    let sections = elf.sections().unwrap();
    let group = sections.get(1).unwrap().group().unwrap().unwrap();
    assert_eq!(group.signature(&elf.symbols().unwrap()).unwrap(), "f");
    let members: Vec<_> = group.members().map(|index| sections.get(index).unwrap()).collect();
    assert_eq!(
        Vec::from_iter(members.iter().map(|it| it.name().unwrap())),
        [".text.f", ".rela.text.f"]
    );
    assert!(members.iter().all(|member| member.flags().contains(SHF_GROUP)));
}

#[test]
fn names_are_stored_once() {
    let mut file = Builder::new(Format::Elf64Le, ET_REL, EM_X86_64);
    let text = file.add_section(NewSection::code(".text", &[0]));
    file.add_relocations(text, RelocationEncoding::Rela, []);
    for _ in 0..3 {
        file.add_symbol(NewSymbol::new("$x").in_section(text, 0).with_binding(STB_LOCAL));
    }
    let bytes = file.into_bytes().unwrap();
    let sections = Elf::parse(&bytes).unwrap().sections().unwrap();
    assert_eq!(sections.by_name(".strtab").unwrap().data().unwrap(), b"\0$x\0");
    assert_eq!(bytes.windows(5).filter(|it| it == b".text").count(), 1);
}

fn with_sections(format: Format, count: u32) -> Vec<u8> {
    let mut file = Builder::new(format, ET_REL, EM_PPC);
    let sections = (1..=count).map(|n| NewSection::data(format!("s{n}"), n.to_le_bytes().to_vec()));
    let last = sections.map(|section| file.add_section(section)).last().unwrap();
    file.add_symbol(NewSymbol::new("last").in_section(last, 0).with_size(4));
    file.into_bytes().unwrap()
}

#[test]
fn extended_numbering() {
    // The last section's index is that of SHN_ABS.
    let bytes = with_sections(Format::Elf32Be, 0xfff1);
    let elf = Elf::parse(&bytes).unwrap();
    assert_eq!(elf.symbols().unwrap().get(1).unwrap().place(), Place::Section(0xfff1));

    use object::{Object, ObjectSection, ObjectSymbol};
    let home = |bytes: &[u8], name| {
        let other = object::File::parse(bytes).unwrap();
        let index = other.symbol_by_name(name).unwrap().section_index().unwrap();
        other.section_by_index(index).unwrap().name().unwrap().to_owned()
    };
    assert_eq!(home(&bytes, "last"), "s65521");
    let fewer =
        edited(&bytes, |it| (1..999).try_for_each(|n| it.remove_section(it.section_at(n)?)));
    assert_eq!(home(&fewer.unwrap(), "last"), "s65521");

    let more = edited(&with_sections(Format::Elf64Le, 0xfef0), |editor| {
        let last =
            (0..32).map(|n| editor.add_section(NewSection::zeroed(format!("n{n}"), 1))).last();
        editor.add_symbol(NewSymbol::new("new").in_section(last.unwrap(), 0));
        Ok(())
    });
    assert_eq!(home(&more.unwrap(), "new"), "n31");
}

#[test]
fn segments_follow_the_callers_addresses() {
    let mut file = Builder::new(Format::Elf32Le, ET_EXEC, EM_ARM);
    let text = file.add_section(NewSection::code(".text", &[1; 6]));
    let data = file.add_section(NewSection::data(".data", &[2; 3]));
    let bss = file.add_section(NewSection::zeroed(".bss", 100).with_alignment(16));
    file.add_segment(NewSegment::new(PT_LOAD, PF_R | PF_W, [data, bss]).with_address(0x2000_0000));
    file.add_segment(
        NewSegment::new(PT_LOAD, PF_R | PF_X, [text]).with_address(0x8004).with_alignment(4),
    );
    let start = file.add_symbol(NewSymbol::new("start").in_section(text, 2));
    file.set_entry(start);
    let bytes = file.into_bytes().unwrap();

    let elf = Elf::parse(&bytes).unwrap();
    assert_eq!(elf.header().entry(), 0x8006);
    let loads = elf.segments().unwrap().iter().filter(|it| it.segment_type() == PT_LOAD);
    let loads: Vec<_> =
        loads.map(|it| (it.address(), it.data().unwrap(), it.memory_size())).collect();
    assert_eq!(loads, [(0x8004, &[1; 6][..], 6), (0x2000_0000, &[2; 3], 116)]);
}

#[test]
fn zeros_are_streamed() {
    let with_gap = |size| {
        let mut contents = Contents::from(b"a");
        contents.push_zeros(size);
        contents.push(b"z");
        let mut file = Builder::relocatable(Format::Elf64Le, EM_X86_64);
        file.add_section(NewSection::data(".data", contents));
        file
    };
    let mut streamed = Vec::new();
    with_gap(100_000).write_to(&mut streamed).unwrap();
    assert_eq!(streamed, with_gap(100_000).into_bytes().unwrap());

    // No memory could hold this gap, yet writing starts, and stops when the device is full.
    let mut device = [1; 1000];
    let error = with_gap(1 << 60).write_to(&mut device[..]).unwrap_err();
    assert_eq!((error.kind(), &device[64..67]), (elfkit_core::ErrorKind::Io, &b"a\0\0"[..]));
    assert_eq!(
        with_gap(1 << 60).into_bytes().unwrap_err().kind(),
        elfkit_core::ErrorKind::LimitExceeded
    );
}

#[test]
fn a_packed_layout_with_a_given_string_table() {
    let mut file = Builder::new(Format::Elf64Le, ET_REL, EM_AMDGPU).with_packed_layout();
    file.set_string_table(NewSection::new(".strtab", SHT_STRTAB), b"\0.strtab\0f\0.text\0f\0")
        .unwrap();
    let text = file.add_section(NewSection::code(".text", &[7; 3]).with_alignment(256));
    let table = file.symbol_table();
    file.set_info(table, 0).unwrap();
    file.add_symbol(NewSymbol::new("f").in_section(text, 0).with_name_offset(17));
    let bytes = file.into_bytes().unwrap();

    let sections = Elf::parse(&bytes).unwrap().sections().unwrap();
    let headers: Vec<_> = sections.iter().map(|it| (it.offset(), it.info())).collect();
    assert_eq!(headers, [(0, 0), (64, 0), (91, 0), (94, 0)]);
    assert_eq!(&bytes[64..91], b"\0.strtab\0f\0.text\0f\0.symtab\0");
    assert_eq!(bytes[94 + 24], 17);
}

#[test]
fn a_built_file_can_be_edited() {
    let mut file = Builder::relocatable(Format::Elf32Be, EM_PPC);
    file.add_note(".note.a", "me", NoteType(1), b"abcde");
    let bytes = file.into_bytes().unwrap();
    let note = Elf::parse(&bytes).unwrap().find_note("me", NoteType(1)).unwrap().unwrap();
    assert_eq!(note.descriptor(), b"abcde");

    let bytes = edited(&bytes, |editor| {
        let note = section(editor, ".note.a");
        editor.add_symbol(NewSymbol::new("first").in_section(note, 4));
        Ok(())
    });
    assert!(facts(&bytes.unwrap()).contains("symbol `first` .note.a+4+0 (1, 0, 0)"));
}
