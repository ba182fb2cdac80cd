//! Profiles through the builder and the editor.

use elfkit_core::abi::{RelocationType, SHF_EXCLUDE, STB_LOCAL, STB_WEAK, STT_FILE};
use elfkit_core::edit::Editor;
use elfkit_core::plugin::Encode;
use elfkit_core::read::RelocationEncoding;
use elfkit_core::write::{Builder, NewRelocation, NewSection, NewSymbol};
use elfkit_core::{Elf, ErrorKind, Result};
use elfkit_llvm::PLUGINS;
use elfkit_llvm::abi::{SHT_LLVM_CALL_GRAPH_PROFILE, SHT_LLVM_CALL_GRAPH_PROFILE_V0};
use elfkit_llvm::cg_profile::{EdgeList, Encoding, NewProfile};

use crate::common::{DIRECTIVES, edges, profile, sample};

/// Builds what `src/directives.s` describes. `globals` fixes the order of those symbols.
fn build(like: &Elf<'_>, encoding: Encoding, globals: &[&str]) -> Vec<u8> {
    let mut file = Builder::relocatable(like.format(), like.machine());
    let [a, b, q, late] = [".text.a", ".text.b", ".text.q", ".text.late"]
        .map(|name| file.add_section(NewSection::code(name, &[0; 4])));
    file.add_symbol(NewSymbol::new("b").in_section(b, 0).with_binding(STB_LOCAL));
    file.add_symbol(NewSymbol::new("q s,x").in_section(q, 0).with_binding(STB_LOCAL));
    for &name in globals {
        file.add_symbol(match name {
            "a" => NewSymbol::new(name).in_section(a, 0),
            "late" => NewSymbol::new(name).in_section(late, 0),
            _ => NewSymbol::new(name).with_binding(STB_WEAK),
        });
    }
    let source = sample("src/directives.s");
    let (list, mut profile) =
        (EdgeList::parse_assembly(&source).unwrap(), NewProfile::new(encoding));
    profile.add_named(&mut file, &list, |name| (name == ".Linside").then_some(a)).unwrap();
    profile.encode(&mut file).unwrap();
    file.into_bytes().unwrap()
}

#[test]
fn tuples_equal_those_of_llvm_11() {
    for target in ["x86-64", "powerpc", "mips64el"] {
        let theirs = sample(&format!("directives-llvm11-{target}.o"));
        let theirs = Elf::parse(&theirs).unwrap();
        let ours = build(&theirs, Encoding::Tuples, &["a", "freq", "late"]);
        let [ours, theirs] = [Elf::parse(&ours).unwrap(), theirs].map(|elf| {
            let section = elf.sections().unwrap().by_name(".llvm.call-graph-profile").unwrap();
            let header = (section.section_type(), section.flags(), section.entry_size());
            (header, section.alignment(), section.data().unwrap())
        });
        assert_eq!(ours, theirs, "{target}");
    }
}

#[test]
fn an_unknown_name_becomes_weak_and_undefined() {
    for target in ["x86-64", "powerpc", "mips64el"] {
        let like = sample(&format!("directives-llvm11-{target}.o"));
        let built = build(&Elf::parse(&like).unwrap(), Encoding::Relocations, &["a", "late"]);
        assert_eq!(edges(&built), DIRECTIVES);
        let profile = profile(&built);
        let freq = profile.symbol(profile.iter().nth(1).unwrap().from).unwrap();
        assert_eq!((freq.binding(), freq.is_defined()), (STB_WEAK, false));
    }
}

fn edit(data: &[u8], change: impl FnOnce(&mut Editor<'_>) -> Result<()>) -> Result<Vec<u8>> {
    let mut file = Editor::new(&Elf::parse(data)?).with_plugins(PLUGINS);
    change(&mut file)?;
    file.into_bytes()
}

fn add_local(file: &mut Editor<'_>) -> Result<()> {
    let symbol = NewSymbol::new("extra.c").absolute(0).with_type(STT_FILE);
    file.add_symbol(symbol.with_binding(STB_LOCAL));
    Ok(())
}

fn remove(name: &str) -> impl FnOnce(&mut Editor<'_>) -> Result<()> {
    move |file| {
        let symbol = file.find_symbol(name)?.expect("the symbol");
        file.remove_symbol(symbol)
    }
}

#[test]
fn edges_stay_on_their_functions_when_locals_come_and_go() {
    for name in ["llvm11-x86-64", "llvm11-powerpc", "llvm22-x86-64", "llvm22-amdgcn"] {
        let original = sample(&format!("directives-{name}.o"));
        let indices = |data| profile(data).iter().collect::<Vec<_>>();
        let grown = edit(&original, add_local).unwrap();
        assert_ne!(indices(&grown), indices(&original), "{name}");
        assert_eq!(edges(&grown), DIRECTIVES, "{name}");
        let shrunk = edit(&grown, remove("extra.c")).unwrap();
        assert_eq!(indices(&shrunk), indices(&original), "{name}");
        assert_eq!(edges(&shrunk), DIRECTIVES, "{name}");
        assert_eq!(edit(&original, remove("b")).unwrap_err().kind(), ErrorKind::InvalidRequest);
    }
    // The file symbol comes first, so the static functions move too.
    for name in ["calc22-parse.o", "parse-crel.o", "parse-mips64el.o"] {
        let original = sample(name);
        let tuples = edit(&original, |file| NewProfile::new(Encoding::Tuples).encode(file));
        for before in [&original, &tuples.unwrap()] {
            assert_eq!(edges(&edit(before, remove("parse.c")).unwrap()), edges(&original));
        }
    }
}

#[test]
fn several_sections_are_read_in_order_and_rewritten_as_one() {
    // After the tuples come an empty section and one whose relocations are out of order.
    let several = edit(&sample("directives-llvm11-x86-64.o"), |file| {
        let section = || {
            NewSection::new(".llvm.call-graph-profile", SHT_LLVM_CALL_GRAPH_PROFILE)
                .with_flags(SHF_EXCLUDE)
                .with_entry_size(8)
        };
        file.add_section(section());
        let weights = [5_u64, 6].map(u64::to_le_bytes).concat();
        let weights = file.add_section(section().with_contents(weights));
        let ends = [(8, "b"), (0, "a"), (8, "a"), (0, "late")].map(|(offset, name)| {
            NewRelocation::new(offset, RelocationType(0), file.find_symbol(name).unwrap().unwrap())
        });
        file.add_relocations(weights, RelocationEncoding::Rela, ends);
        Ok(())
    })
    .unwrap();
    let expected = [&DIRECTIVES[..], &["a > late 5", "b > a 6"]].concat();
    assert_eq!(edges(&several), expected);
    assert_eq!(edges(&edit(&several, add_local).unwrap()), expected);

    let joined = edit(&several, |file| NewProfile::default().encode(file)).unwrap();
    assert_eq!(edges(&joined), expected);
    let sections = Elf::parse(&joined).unwrap().sections().unwrap();
    let count = |wanted| sections.iter().filter(|s| s.section_type() == wanted).count();
    assert_eq!([SHT_LLVM_CALL_GRAPH_PROFILE, SHT_LLVM_CALL_GRAPH_PROFILE_V0].map(count), [1, 0]);
}

#[test]
fn stale_tuples_stay_stale_through_an_edit() {
    let original = sample("directives-llvm11-stale.o");
    let edited = edit(&original, add_local).unwrap();
    assert!(profile(&edited).is_stale());
    assert!(profile(&edited).iter().eq(profile(&original).iter()));
}

#[test]
fn unsound_requests_are_refused() {
    let refusal = |name: &str, text: &str, times: usize| {
        let list = EdgeList::parse(text.as_bytes()).unwrap();
        let outcome = edit(&sample(name), |file| {
            let mut profile = NewProfile::default();
            profile.add_named(file, &list, |_| None)?;
            (0..times).try_for_each(|_| profile.encode(file))
        });
        outcome.unwrap_err().to_string()
    };
    assert!(refusal("many.o", ".Lgone a 1", 1).contains("undefined temporary"));
    assert!(refusal("calc22-lex.o", "step number 1", 2).contains("already"));
    assert!(refusal("calc-lld-r.o", "step number 1", 1).contains("several local"));
    assert!(refusal("frames-linked.elf", "leaf small 1", 1).contains("relocatable"));
}
