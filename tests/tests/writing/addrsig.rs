//! `.llvm_addrsig`.

use elfkit_core::Elf;
use elfkit_core::abi::STB_LOCAL;
use elfkit_core::plugin::Encode;
use elfkit_core::write::NewSymbol;
use elfkit_llvm::addrsig::{Addrsig, NewAddrsig};
use elfkit_tests::fixture;

use crate::edit::add_local;
use crate::meaning::{edited, symbol};

fn entries(file: &[u8]) -> Vec<(u64, Option<String>)> {
    let table: Addrsig = Elf::parse(file).unwrap().decode().unwrap().unwrap();
    table
        .iter()
        .map(Result::unwrap)
        .map(|it| (it.index, it.name.map(|name| name.to_string())))
        .collect()
}

fn names(file: &[u8]) -> Vec<String> {
    entries(file).into_iter().map(|(_, name)| name.unwrap()).collect()
}

#[test]
fn indices_grow_a_byte_and_name_the_same_symbols() {
    let old = fixture("llvm/many.o");
    let new = edited(&old, |editor| {
        for _ in 0..200 {
            editor.add_symbol(NewSymbol::new("filler").absolute(0).with_binding(STB_LOCAL));
        }
        Ok(())
    });
    let new = new.unwrap();
    assert!(entries(&new).iter().any(|(index, _)| *index > 200));
    assert_eq!(names(&new), names(&old));
}

#[test]
fn a_new_table_replaces_the_old_and_an_entry_goes_with_its_symbol() {
    let file = edited(&fixture("llvm/calc22-main.o"), |editor| {
        let listed = [editor.add_symbol(NewSymbol::new("extra")), symbol(editor, "main")];
        NewAddrsig::new(listed).encode(editor)
    });
    let file = file.unwrap();
    assert_eq!(names(&file), ["extra", "main"]);
    let file = edited(&file, |editor| {
        let extra = symbol(editor, "extra");
        editor.remove_symbol(extra)
    });
    assert_eq!(names(&file.unwrap()), ["main"]);
}

#[test]
fn a_stale_table_is_neither_resolved_nor_revived() {
    let old = fixture("llvm/parse-gnu-strip.o");
    let new = edited(&old, add_local).unwrap();
    assert!(Elf::parse(&new).unwrap().decode::<Addrsig>().unwrap().unwrap().is_stale());
    assert_eq!(entries(&new), entries(&old));
    assert!(entries(&new).iter().all(|(_, name)| name.is_none()));
}

#[test]
fn a_damaged_table_is_an_error_and_prevents_renumbering() {
    let file = fixture("llvm/bad-addrsig.o");
    let table: Addrsig = Elf::parse(&file).unwrap().decode().unwrap().unwrap();
    assert!(table.iter().last().unwrap().is_err());
    assert!(edited(&file, add_local).unwrap_err().to_string().contains(".llvm_addrsig"));
}
