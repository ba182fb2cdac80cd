use elfkit_core::abi::{SHT_HASH, STB_LOCAL, STT_FILE, STT_SECTION};
use elfkit_core::lookup::{Definition, Via};
use elfkit_core::read::Symbol;
use elfkit_core::{Elf, Name};
use elfkit_tests::{fixture, fixtures, seeded};
use proptest::prelude::*;
use proptest::sample::Index;

fn bytes(file: &str, name: impl AsRef<[u8]>) -> Option<Vec<u8>> {
    Elf::parse(&fixture(&format!("elf/{file}"))).unwrap().symbol_bytes(name).unwrap().map(Vec::from)
}

#[test]
fn bytes_are_those_of_the_source() {
    for file in
        ["amdgpu.so", "x86_64.o", "x86_64-based-nosections.so", "thumb-sysv.so", "hash-removed.so"]
    {
        assert_eq!(bytes(file, "vec_add_kern_desc").unwrap(), [2, 0, 8, 0, 0, 1, 1, 0], "{file}");
        assert_eq!(bytes(file, "counter").unwrap(), 0x11223344_u32.to_le_bytes(), "{file}");
        assert_eq!(bytes(file, "marker").unwrap(), b"", "{file}");
        for without_bytes in ["zeroed", "abs_limit", "imported", "pair_c8"] {
            assert_eq!(bytes(file, without_bytes), None, "{file} {without_bytes}");
        }
    }
    assert_eq!(bytes("s390x-sysv8.so", "counter").unwrap(), 0x11223344_u32.to_be_bytes());
    assert_eq!(bytes("x86_64-gnu.so", "tls_second").unwrap(), [0xb2, 0xb1]);
    assert_eq!(bytes("latin1-names.so", b"caf\xe9").unwrap(), [0xe9]);
}

#[test]
fn a_nul_in_the_query_does_not_join_two_names() {
    let data = fixture("elf/x86_64.o");
    let elf = Elf::parse(&data).unwrap();
    let start = elf
        .offset_of(elf.symbol("counter").unwrap().unwrap().symbol().name().unwrap().as_bytes())
        .unwrap();
    let mut parts = data[start as usize..].split(|&byte| byte == 0);
    let query = [parts.next().unwrap(), parts.next().unwrap()].join(&0);
    assert!(elf.symbol(query).unwrap().is_none());
}

#[test]
fn exported_only_leaves_out_symtab_unless_it_is_all_there_is() {
    for (file, found) in [("elf/amdgpu.so", false), ("elf/x86_64.o", true)] {
        let data = fixture(file);
        let table = Elf::parse(&data).unwrap().lookup_table().unwrap();
        assert!(table.find("local_tag").unwrap().is_some());
        assert_eq!(table.exported_only().find("local_tag").unwrap().is_some(), found);
    }
}

#[test]
fn a_looping_sysv_chain_falls_back_to_a_scan() {
    let mut data = fixture("elf/x86_64-sysv.so");
    let section = Elf::parse(&data).unwrap().sections().unwrap().by_type(SHT_HASH).unwrap();
    let (start, size) = (section.offset() as usize, section.size() as usize);
    data[start + 8..start + size]
        .chunks_mut(4)
        .for_each(|entry| entry.copy_from_slice(&1_u32.to_le_bytes()));
    assert_eq!(Elf::parse(&data).unwrap().symbol("pair_az").unwrap().unwrap().via(), Via::Scan);
}

/// The documented rule, by a plain scan.
fn scan<'a>(elf: &Elf<'a>, query: &[u8]) -> Option<Symbol<'a>> {
    let mut parts = query.splitn(2, |&byte| byte == b'@');
    let (name, version) = (parts.next().unwrap(), parts.next());
    let named = |symbol: &Symbol<'_>, name| {
        symbol.name() == Ok(Name::new(name))
            && symbol.is_defined()
            && ![STT_SECTION, STT_FILE].contains(&symbol.symbol_type())
    };
    let exported: Vec<_> = elf
        .dynamic_symbols()
        .unwrap()
        .iter()
        .filter(|s| named(s, name) && s.binding() != STB_LOCAL)
        .collect();
    if exported.is_empty() {
        return elf
            .symbols()
            .unwrap()
            .iter()
            .filter(|s| named(s, query))
            .min_by_key(|s| s.binding() == STB_LOCAL);
    }
    exported.into_iter().find(|symbol| match (version, symbol.version().unwrap()) {
        (None, _) => !symbol.has_hidden_version(),
        (Some([b'@', wanted @ ..]), Some(has)) => {
            has.name().unwrap().as_bytes() == wanted
                && has.is_definition()
                && !symbol.has_hidden_version()
        }
        (Some(wanted), has) => has.is_some_and(|has| has.name().unwrap().as_bytes() == wanted),
    })
}

fn sound_files() -> Vec<Vec<u8>> {
    let files = fixtures("elf")
        .into_iter()
        .filter(|(name, _)| !name.contains("/bad-") && !name.contains("/cut-"));
    files
        .map(|(_, data)| data)
        .filter(|data| Elf::parse(data).is_ok())
        .chain([fixture("offload/omp-llvm22.co")])
        .collect()
}

#[test]
fn hashed_batched_and_suffix_lookups_equal_a_plain_scan() {
    let files = sound_files();
    let ending = prop::sample::select(vec![
        "",
        "",
        "",
        "",
        "x",
        "\0",
        "@",
        "@@",
        "@V1",
        "@@V1",
        "@V2",
        "@@V2",
        "@GLIBC_2.2.5",
    ]);
    let queries = prop::collection::vec((any::<Index>(), ending, any::<Index>()), 0..300);
    proptest!(seeded(100), |(file: Index, queries in queries)| {
        let elf = Elf::parse(file.get::<Vec<u8>>(&files)).unwrap();
        let symbols = elf.dynamic_symbols().unwrap().iter().chain(elf.symbols().unwrap());
        let known: Vec<&[u8]> = symbols.map(|symbol| symbol.name().unwrap().as_bytes()).chain([&b"none"[..]]).collect();
        let names: Vec<_> = queries.iter().map(|(name, ending, _)| [name.get(&known), ending.as_bytes()].concat()).collect();
        let identity = |symbol: Symbol<'_>| (symbol.index(), symbol.value());
        let answer = |found: Option<Definition<'_>>| found.map(|found| identity(found.symbol()));
        let expected: Vec<_> = names.iter().map(|name| scan(&elf, name).map(identity)).collect();

        for table in [Via::GnuHash, Via::SysvHash, Via::Scan].into_iter().filter_map(|via| elf.lookup_table_via(via).unwrap()) {
            let mut batch = vec![None; names.len()];
            table.find_batch(&names, |position, found| assert!(batch[position].replace(identity(found.symbol())).is_none())).unwrap();
            prop_assert_eq!(&batch, &expected);
            for ((name, expected), (.., split)) in names.iter().zip(&expected).zip(&queries) {
                let (prefix, suffix) = name.split_at(split.index(name.len() + 1));
                prop_assert_eq!(answer(elf.symbol(name).unwrap()), *expected);
                prop_assert_eq!(answer(table.find(name).unwrap()), *expected);
                prop_assert_eq!(answer(table.prefix(prefix).find(suffix).unwrap()), *expected);
            }
        }
    });
}
