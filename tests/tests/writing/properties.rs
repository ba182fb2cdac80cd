//! Random files and random edits.

use std::collections::BTreeSet;

use elfkit_core::abi::*;
use elfkit_core::edit::Editor;
use elfkit_core::read::RelocationEncoding;
use elfkit_core::write::*;
use elfkit_core::{Elf, Format, Result};
use elfkit_tests::{fixture, mutated_fixtures, seeded};
use object::{Object, ObjectSection, ObjectSymbol, RelocationTarget};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};

use crate::meaning::{RENAMED, edited, facts};

const TARGETS: &[(Format, Machine)] = &[
    (Format::Elf32Le, EM_386),
    (Format::Elf32Be, EM_PPC),
    (Format::Elf64Le, EM_X86_64),
    (Format::Elf64Le, EM_MIPS),
    (Format::Elf64Be, EM_S390),
];
const ENCODINGS: &[RelocationEncoding] =
    &[RelocationEncoding::Rel, RelocationEncoding::Rela, RelocationEncoding::Crel];

/// Contents, the logarithm of the alignment, and relocations: place, symbol and addend.
type SectionPlan = (Vec<u8>, u32, Vec<(Index, Index, i32)>);
/// Name, section, value and whether it is local.
type SymbolPlan = (String, Index, u32, bool);

fn sections() -> impl Strategy<Value = Vec<SectionPlan>> {
    vec((vec(any::<u8>(), 1..40), 0..8_u32, vec(any::<(Index, Index, i32)>(), 0..6)), 1..6)
}

fn symbols() -> impl Strategy<Value = Vec<SymbolPlan>> {
    vec(("[ab]{1,4}", any::<Index>(), any::<u32>(), any::<bool>()), 1..20)
}

/// A section's name and contents, a symbol's name, section and value, or a relocation.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Item {
    Section(String, Vec<u8>, u64),
    Symbol(String, String, u64, bool),
    Relocation(String, u64, (String, u64), i64),
}

fn build(
    (format, machine): (Format, Machine),
    encoding: RelocationEncoding,
    sections: &[SectionPlan],
    symbols: &[SymbolPlan],
) -> (Vec<u8>, BTreeSet<Item>) {
    let mut file = Builder::new(format, ET_REL, machine);
    let mut items = BTreeSet::new();
    let mut homes = Vec::new();
    for (n, (contents, log, _)) in sections.iter().enumerate() {
        let name = format!(".s{n}");
        homes.push((
            file.add_section(NewSection::data(&name, &contents[..]).with_alignment(1 << log)),
            name.clone(),
        ));
        items.insert(Item::Section(name, contents.clone(), 1 << log));
    }
    let mut targets = Vec::new();
    for (name, home, value, is_local) in symbols {
        let ((home, home_name), value) = (home.get(&homes), u64::from(*value));
        let binding = if *is_local { STB_LOCAL } else { STB_GLOBAL };
        let id =
            file.add_symbol(NewSymbol::new(name).in_section(*home, value).with_binding(binding));
        targets.push((id, (name.clone(), value)));
        items.insert(Item::Symbol(name.clone(), home_name.clone(), value, *is_local));
    }
    for ((contents, _, relocations), (home, name)) in sections.iter().zip(homes) {
        let entries = relocations.iter().map(|(place, target, addend)| {
            let (offset, (id, target)) = (place.index(contents.len()) as u64, target.get(&targets));
            let addend = if encoding == RelocationEncoding::Rel { 0 } else { i64::from(*addend) };
            items.insert(Item::Relocation(name.clone(), offset, target.clone(), addend));
            NewRelocation::new(offset, RelocationType(2), *id).with_addend(addend)
        });
        file.add_relocations(home, encoding, entries);
    }
    (file.into_bytes().unwrap(), items)
}

fn read_with_elfkit(file: &[u8]) -> Result<BTreeSet<Item>> {
    let elf = Elf::parse(file)?;
    let (sections, symbols) = (elf.sections()?, elf.symbols()?);
    let mut items = BTreeSet::new();
    for section in sections {
        if section.section_type() == SHT_PROGBITS {
            assert_eq!(section.offset() % section.alignment(), 0);
            items.insert(Item::Section(
                section.name()?.to_string(),
                section.data()?.into(),
                section.alignment(),
            ));
        }
        for entry in section.relocations()?.into_iter().flatten() {
            let (entry, home) = (entry?, sections.get(section.info()).unwrap().name()?);
            assert_eq!(entry.relocation_type, RelocationType(2));
            let symbol = symbols.get(entry.symbol).unwrap();
            let target = (symbol.name()?.to_string(), symbol.value());
            items.insert(Item::Relocation(
                home.to_string(),
                entry.offset,
                target,
                entry.addend.unwrap_or(0),
            ));
        }
    }
    for symbol in symbols.iter().skip(1) {
        let home = symbol.section().unwrap().name()?.to_string();
        items.insert(Item::Symbol(
            symbol.name()?.to_string(),
            home,
            symbol.value(),
            symbol.binding() == STB_LOCAL,
        ));
    }
    Ok(items)
}

fn read_with_object(file: &[u8]) -> object::Result<BTreeSet<Item>> {
    let file = object::File::parse(file)?;
    let mut items = BTreeSet::new();
    for section in file.sections().filter(|it| it.kind() == object::SectionKind::Data) {
        items.insert(Item::Section(
            section.name()?.into(),
            section.data()?.into(),
            section.align(),
        ));
        for (offset, entry) in section.relocations() {
            let RelocationTarget::Symbol(index) = entry.target() else { panic!("no symbol") };
            let symbol = file.symbol_by_index(index)?;
            let target = (symbol.name()?.into(), symbol.address());
            items.insert(Item::Relocation(section.name()?.into(), offset, target, entry.addend()));
        }
    }
    for symbol in file.symbols() {
        let home = file.section_by_index(symbol.section_index().unwrap())?.name()?.into();
        items.insert(Item::Symbol(
            symbol.name()?.into(),
            home,
            symbol.address(),
            symbol.is_local(),
        ));
    }
    Ok(items)
}

const OBJECTS: &[&str] = &[
    "llvm/shapes-a.o",
    "llvm/shapes-b.o",
    "llvm/parse-crel.o",
    "llvm/parse-mips64el.o",
    "llvm/parse-ppc32.o",
    "llvm/frames-sections.o",
    "llvm/calc-gnu-ld-r.o",
    "elf/crel32.o",
    "elf/zlib32be.o",
    "elf/x86_64-gnu.so",
];

/// One of seven kinds of change, to the section or symbol that `pick` chooses.
fn change(editor: &mut Editor, kind: u8, pick: Index) -> Result<()> {
    let elf = editor.original().unwrap();
    let section = pick.index(elf.sections()?.len().max(1)) as u32;
    let symbol = pick.index(elf.symbols()?.len().max(1)) as u32;
    match kind {
        0 => editor.remove_section(editor.section_at(section)?),
        1 => editor.remove_symbol(editor.symbol_at(symbol)?),
        2 => {
            let id = editor.section_at(section)?;
            let name = elf.sections()?.get(section).unwrap().name()?;
            editor.rename_section(id, format!("{name}{RENAMED}"))
        }
        3 => {
            let id = editor.symbol_at(symbol)?;
            let name = elf.symbols()?.get(symbol).map_or(Ok("".into()), |it| it.name())?;
            editor.rename_symbol(id, format!("{name}{RENAMED}"))
        }
        4 => {
            editor.add_section(
                NewSection::new(".added", SHT_PROGBITS).with_contents(vec![1; section as usize]),
            );
            Ok(())
        }
        _ => {
            let binding = if kind == 5 { STB_LOCAL } else { STB_WEAK };
            editor.add_symbol(
                NewSymbol::new(&format!("added{symbol}")).absolute(7).with_binding(binding),
            );
            Ok(())
        }
    }
}

fn changes() -> impl Strategy<Value = Vec<(u8, Index)>> {
    vec((0..7_u8, any::<Index>()), 1..4)
}

fn apply(file: &[u8], changes: &[(u8, Index)]) -> Result<Vec<u8>> {
    edited(file, |editor| changes.iter().try_for_each(|&(kind, pick)| change(editor, kind, pick)))
}

/// The number of sections whose header, name, contents, symbols or relocations do not read.
fn damage(file: &[u8]) -> usize {
    let sections = Elf::parse(file).unwrap().sections().unwrap();
    let read = |section: elfkit_core::read::Section| {
        section.name()?;
        section.data()?;
        section.group()?;
        section.relocations()?.into_iter().flatten().try_for_each(|entry| entry.map(drop))?;
        if section.section_type() == SHT_SYMTAB { section.symbols().map(drop) } else { Ok(()) }
    };
    sections.iter().filter(|&section| read(section).is_err()).count()
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn what_is_built_reads_back(target in select(TARGETS), encoding in select(ENCODINGS), sections in sections(), symbols in symbols()) {
        let (file, items) = build(target, encoding, &sections, &symbols);
        prop_assert_eq!(&read_with_elfkit(&file).unwrap(), &items);
        // object knows little-endian MIPS64's `r_info` in RELA alone, and never wraps CREL at 32 bits.
        let object_misreads = match encoding {
            RelocationEncoding::Rel => target.1 == EM_MIPS,
            RelocationEncoding::Crel => !target.0.is_64(),
            _ => false,
        };
        if !object_misreads {
            prop_assert_eq!(&read_with_object(&file).unwrap(), &items);
        }
    }

    #[test]
    fn edits_keep_every_relocation_on_its_symbol(name in select(OBJECTS), rounds in vec(changes(), 1..4)) {
        let mut file = fixture(name);
        for changes in rounds {
            let Ok(new) = apply(&file, &changes) else {
                prop_assert!(changes.iter().any(|(kind, _)| !matches!(kind, 4 | 5)), "adding is never refused");
                continue;
            };
            let (old_facts, new_facts) = (facts(&file), facts(&new));
            for gained in new_facts.difference(&old_facts) {
                let is_table = [".symtab", ".strtab"].iter().any(|it| gained.starts_with(&format!("section {it}")));
                prop_assert!(gained.contains("added") || is_table, "{gained}");
            }
            for lost in old_facts.difference(&new_facts) {
                let removes = |wanted| changes.iter().any(|(kind, _)| *kind == wanted);
                let is_symbol = lost.starts_with("symbol") || lost.starts_with("addrsig");
                prop_assert!(removes(0) || removes(1) && is_symbol, "{lost}");
            }
            file = new;
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig { max_shrink_iters: 50, ..seeded(3000) })]

    #[test]
    fn a_damaged_file_is_refused_or_edited_without_more_damage(
        file in prop_oneof![mutated_fixtures("elf"), mutated_fixtures("llvm")],
        changes in changes(),
    ) {
        if let Ok(new) = apply(&file, &changes) {
            prop_assert!(new.len() < 2 * file.len() + 1024);
            prop_assert!(damage(&new) <= damage(&file));
        }
    }
}
