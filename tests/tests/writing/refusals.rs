//! Inconsistent requests are errors that name their cause.

use elfkit_core::abi::*;
use elfkit_core::edit::Editor;
use elfkit_core::read::RelocationEncoding::{Rel, Rela};
use elfkit_core::write::*;
use elfkit_core::{Elf, Format, Result};
use elfkit_tests::fixture;

use crate::edit::add_local;
use crate::meaning::{ALIGNMENT, OFFSET, edited, poke, section, symbol};

#[track_caller]
fn assert_refused(result: Result<Vec<u8>>, words: &[&str]) {
    let message = result.map(drop).unwrap_err().to_string();
    assert!(words.iter().all(|word| message.contains(word)), "{message}");
}

fn built<T>(
    file_type: FileType,
    add: impl FnOnce(&mut Builder, SectionId) -> T,
) -> Result<Vec<u8>> {
    let mut file = Builder::new(Format::Elf32Le, file_type, EM_386);
    let data = file.add_section(NewSection::data(".data", &[0; 16]));
    add(&mut file, data);
    file.into_bytes()
}

#[test]
fn dangling_handles() {
    let mut other = Builder::relocatable(Format::Elf32Le, EM_386);
    let foreign = other.add_section(NewSection::data(".data", &[0; 16]));
    let file = built(ET_REL, |file, _| file.add_symbol(NewSymbol::new("x").in_section(foreign, 0)));
    assert_refused(file, &["another file", "x"]);

    let file = built(ET_REL, |file, data| {
        let gone = file.add_symbol(NewSymbol::new("gone"));
        file.add_relocations(data, Rel, [NewRelocation::new(0, R_386_32, gone)]);
        file.remove_symbol(gone)
    });
    assert_refused(file, &["gone", ".rel.data"]);
}

#[test]
fn values_too_large_for_elf32() {
    let relocation = |entry: NewRelocation| {
        built(ET_REL, |file, data| file.add_relocations(data, Rela, [entry]))
    };
    for file in [
        built(ET_REL, |file, _| file.add_symbol(NewSymbol::new("x").absolute(1 << 32))),
        built(ET_REL, |file, _| file.add_section(NewSection::zeroed(".bss", 1 << 32))),
        built(ET_DYN, |file, _| file.add_section(NewSection::zeroed(".bss", u32::MAX.into()))),
        built(ET_DYN, |file, _| file.add_dynamic_entry(DT_FLAGS, DynamicValue::Number(1 << 32))),
        relocation(NewRelocation::new(0, R_386_32, None).with_addend(1 << 31)),
        relocation(NewRelocation::new(0, RelocationType(256), None)),
    ] {
        assert_refused(file, &["ELF32"]);
    }
}

#[test]
fn inconsistent_sections_and_segments() {
    let entry = NewRelocation::new(0, R_386_32, None);
    let load = |section, at| NewSegment::new(PT_LOAD, PF_R, [section]).with_address(at);
    let overlapping = built(ET_EXEC, |file, data| {
        let text = file.add_section(NewSection::code(".text", &[0; 4]));
        file.add_segment(load(data, 0x1000));
        file.add_segment(load(text, 0x100f));
    });
    let nobits = NewSection::new(".bss", SHT_NOBITS).with_contents(b"x");
    for (file, word) in [
        (overlapping, "overlaps"),
        (
            built(ET_EXEC, |file, data| [0, 1 << 20].map(|at| file.add_segment(load(data, at)))),
            ".data",
        ),
        (built(ET_REL, |file, _| file.add_section(nobits)), "SHT_NOBITS"),
        (
            built(ET_REL, |file, _| file.add_section(NewSection::zeroed("z", 1).with_alignment(3))),
            "power of two",
        ),
        (built(ET_REL, |file, _| file.add_section(NewSection::zeroed("a\0b", 1))), "NUL"),
        (built(ET_REL, |file, _| file.add_symbol(NewSymbol::new("a\0b"))), "NUL"),
        (
            built(ET_REL, |file, data| file.add_relocations(data, Rel, [entry.with_addend(1)])),
            "addend",
        ),
        (
            built(ET_REL, |file, data| {
                [Rel, Rela].map(|it| file.add_relocations(data, it, [entry]))
            }),
            "already",
        ),
        (
            built(ET_REL, |file, data| {
                file.add_relocations(data, Rel, [NewRelocation::new(16, R_386_32, None)])
            }),
            "past the end",
        ),
        (
            built(ET_DYN, |file, _| file.add_dynamic_entry(DT_STRTAB, DynamicValue::Number(0))),
            "itself",
        ),
        (
            Builder::shared_object(Format::Elf32Be, EM_MIPS)
                .with_hash_style(HashStyle::Gnu)
                .into_bytes(),
            "MIPS",
        ),
    ] {
        assert_refused(file, &[word]);
    }
}

#[test]
fn removing_what_is_in_use() {
    let remove =
        |file: &str, name| edited(&fixture(file), |it| it.remove_section(section(it, name)));
    assert_refused(remove("llvm/calc22-main.o", ".strtab"), &[".strtab"]);
    assert_refused(remove("llvm/calc22-main.o", ".symtab"), &[".symtab"]);
    assert_refused(remove("elf/x86_64-gnu.so", ".dynstr"), &[".dynstr", "in section"]);
    assert_refused(remove("elf/x86_64-gnu.so", ".text"), &[".text", ".dynsym"]);
    let strip = |name| {
        edited(&fixture("llvm/shapes-a.o"), |editor| {
            let symbol = symbol(editor, name);
            editor.remove_symbol(symbol)
        })
    };
    assert_refused(strip("_Z4hooki"), &["_Z4hooki", ".rel"]);
    assert_refused(strip("_Z6squareIiET_S0_"), &["_Z6squareIiET_S0_", ".group"]);
}

#[test]
fn renumbering_under_a_section_that_no_plugin_knows() {
    let file = fixture("llvm/shapes-b.o");
    let mut editor = Editor::new(&Elf::parse(&file).unwrap());
    add_local(&mut editor).unwrap();
    assert_refused(editor.into_bytes(), &["no plugin", ".llvm"]);

    let mut editor = Editor::new(&Elf::parse(&file).unwrap())
        .with_plugins(elfkit_llvm::PLUGINS)
        .with_plugins(elfkit_amdgpu::PLUGINS);
    add_local(&mut editor).unwrap();
    assert!(editor.into_bytes().is_ok(), "the earlier plugins stay");

    // A global goes last, and renumbers nothing.
    let mut editor = Editor::new(&Elf::parse(&file).unwrap());
    editor.add_symbol(NewSymbol::new("last"));
    assert!(editor.into_bytes().is_ok());
}

#[test]
fn bad_patches() {
    let file = built(ET_DYN, |file, data| {
        let bss = file.add_section(NewSection::zeroed(".bss", 4));
        file.add_symbol(NewSymbol::new("zeroed").in_section(bss, 0).with_size(4));
        file.add_symbol(NewSymbol::new("import"));
        for (name, at, binding) in [
            ("a", 0, STB_GLOBAL),
            ("b", 2, STB_GLOBAL),
            ("twin", 8, STB_LOCAL),
            ("twin", 12, STB_LOCAL),
        ] {
            file.add_symbol(
                NewSymbol::new(name).in_section(data, at).with_size(4).with_binding(binding),
            );
        }
    });
    let file = file.unwrap();
    let patch = |names: &[&str], size| {
        edited(&file, |it| names.iter().try_for_each(|name| it.patch_symbol(name, &vec![1; size])))
    };
    assert_refused(patch(&["a"], 3), &["a has 4 bytes, not 3"]);
    assert_refused(patch(&["zeroed"], 4), &["no bytes", "zeroed"]);
    assert_refused(patch(&["import"], 4), &["not defined", "import"]);
    assert_refused(patch(&["twin"], 4), &["several", "twin"]);
    assert_refused(patch(&["a", "b"], 4), &["overlaps"]);
    let both = edited(&file, |editor| {
        editor.patch_symbol("a", &[1; 4])?;
        editor.update_section(section(editor, ".data"), &[2; 16])
    });
    assert_refused(both, &["also changed"]);
}

#[test]
fn changes_that_would_not_link_or_load() {
    let update =
        |file: &str, name| edited(&fixture(file), |it| it.update_section(section(it, name), b"x"));
    assert_refused(update("elf/x86_64-gnu.so", ".eh_frame"), &["loaded", ".eh_frame"]);
    assert_refused(update("elf/x86_64.o", ".text"), &["too short", ".text"]);
    assert_refused(update("llvm/calc22-main.o", ".eh_frame"), &["relocation", ".eh_frame"]);
    assert_refused(update("elf/x86_64.o", ".symtab"), &["maintains"]);
    assert_refused(
        edited(&fixture("elf/x86_64-gnu-nosections.so"), add_local),
        &["no section headers"],
    );
    let loaded = edited(&fixture("elf/x86_64-gnu.so"), |editor| {
        editor.add_section(NewSection::data(".more", b"x"));
        Ok(())
    });
    assert_refused(loaded, &[".more"]);
    let twice = edited(&fixture("llvm/calc22-main.o"), |editor| {
        editor.add_symbol(NewSymbol::new("main").absolute(1));
        Ok(())
    });
    assert_refused(twice, &["twice", "main"]);
}

#[test]
fn hostile_headers() {
    let sound = fixture("llvm/calc22-main.o");
    let mut file = sound.clone();
    for name in [".symtab", ".strtab", ".comment"] {
        poke(&mut file, name, ALIGNMENT, 1 << 40);
    }
    assert!(edited(&file, add_local).unwrap().len() < file.len() + 256);

    let symbols = Elf::parse(&sound).unwrap().sections().unwrap().by_name(".symtab").unwrap();
    poke(&mut file, ".comment", OFFSET, symbols.offset());
    assert_refused(edited(&file, add_local), &["overlap"]);
    poke(&mut file, ".comment", OFFSET, sound.len() as u64);
    assert_refused(edited(&file, add_local), &["past the end"]);
}
