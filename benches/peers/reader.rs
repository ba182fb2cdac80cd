//! Opening, lookup by name and by address, and dumping tables.

use std::collections::HashSet;
use std::hint::black_box;
use std::process::Command;

use elfkit_core::Elf;
use elfkit_core::lookup::{AddressIndex, Definition, LookupTable, Via};
use object::LittleEndian as Le;
use object::read::SymbolMapEntry;
use object::read::elf::{Sym, VersionTable};

use crate::harness::{Row, Table};
use crate::inputs::{self, LIBC, LIBLLVM_15, LIBLLVM_22, Random};
use crate::process;
use crate::readers::{self, ObjectReader};

const QUERIES: usize = 32_768;

pub(crate) fn rows(table: &mut Table) {
    let (llvm, libc) = (inputs::map(LIBLLVM_22), inputs::map(LIBC));
    let (code_object, kernels) = inputs::code_object();
    let descriptors: Vec<String> = kernels.iter().map(|name| format!("{name}_kern_desc")).collect();
    let llvm_hits = sample(&exported_names(&llvm), QUERIES);
    let libc_hits = sample(&exported_names(&libc), QUERIES);

    open_and_find(
        table,
        "1 open and one lookup, code object",
        &code_object,
        &sample(&descriptors, QUERIES),
    );
    open_and_find(table, "1 open and one lookup, libLLVM", &llvm, &llvm_hits);
    gnu_hash(table, row("2 GNU hash hit, libLLVM", 1.7), &llvm, &llvm_hits, singly);
    gnu_hash(table, row("3 GNU hash hit in a batch, libLLVM", 3.0), &llvm, &llvm_hits, batched);
    gnu_hash(table, row("4 GNU hash miss, libLLVM", 2.5), &llvm, &misspelled(&llvm_hits), singly);
    gnu_hash(table, row("5 GNU hash hit, libc", 1.1), &libc, &libc_hits, singly);
    gnu_hash(table, row("5 GNU hash miss, libc", 1.1), &libc, &misspelled(&libc_hits), singly);
    suffixes(table, &code_object, &sample(&kernels, QUERIES));
    sysv_hash(table, &inputs::map(LIBLLVM_15));
    symtab_batch(table, &inputs::map(inputs::rust_libllvm()));
    walk(table, &llvm);
    addresses(table, &llvm);
    dump(table);
}

fn row(name: &str, goal: f64) -> Row<'_> {
    Row { name, goal, operations: QUERIES }
}

/// The defined dynamic symbols that have one version, on which all contenders agree.
fn exported_names(data: &[u8]) -> Vec<String> {
    let symbols = Elf::parse(data).unwrap().dynamic_symbols().unwrap();
    let retired: HashSet<_> = symbols
        .iter()
        .filter(|symbol| symbol.has_hidden_version())
        .map(|symbol| symbol.name().unwrap())
        .collect();
    let names = symbols
        .iter()
        .filter(|symbol| symbol.section().is_some())
        .map(|symbol| symbol.name().unwrap());
    names.filter(|name| !retired.contains(name)).map(|name| name.to_string()).collect()
}

fn sample(names: &[String], count: usize) -> Vec<String> {
    let mut random = Random::new();
    (0..count).map(|_| random.choose(names).clone()).collect()
}

fn misspelled(names: &[String]) -> Vec<String> {
    names.iter().map(|name| format!("{}#", &name[..name.len() - 1])).collect()
}

fn sum(names: &[String], answer: impl Fn(&str) -> Option<u64>) -> u64 {
    names.iter().filter_map(|name| answer(name)).sum()
}

fn value(found: elfkit_core::Result<Option<Definition<'_>>>) -> Option<u64> {
    found.unwrap().map(|definition| definition.symbol().value())
}

fn singly(lookup: &LookupTable<'_>, names: &[String]) -> u64 {
    sum(names, |name| value(lookup.find(name)))
}

fn batched(lookup: &LookupTable<'_>, names: &[String]) -> u64 {
    let mut total = 0;
    lookup.find_batch(names, |_, definition| total += definition.symbol().value()).unwrap();
    total
}

fn open_and_find(table: &mut Table, name: &str, data: &[u8], names: &[String]) {
    table.compare(
        row(name, 1.5),
        &mut [
            ("object", &mut || sum(names, |name| ObjectReader::new(black_box(data)).find(name))),
            ("elf", &mut || sum(names, |name| readers::rust_elf(black_box(data))(name))),
        ],
        || sum(names, |name| value(Elf::parse(black_box(data)).unwrap().symbol(name))),
    );
}

fn gnu_hash(
    table: &mut Table,
    row: Row<'_>,
    data: &[u8],
    names: &[String],
    ours: fn(&LookupTable<'_>, &[String]) -> u64,
) {
    let lookup = Elf::parse(data).unwrap().lookup_table().unwrap();
    let (object, goblin, rust_elf) =
        (ObjectReader::new(data), readers::goblin(data), readers::rust_elf(data));
    table.compare(
        row,
        &mut [
            ("object", &mut || sum(names, |name| object.find(name))),
            ("goblin", &mut || sum(names, &goblin)),
            ("elf", &mut || sum(names, &rust_elf)),
        ],
        || ours(black_box(&lookup), names),
    );
}

fn suffixes(table: &mut Table, data: &[u8], kernels: &[String]) {
    let lookup = Elf::parse(data).unwrap().lookup_table().unwrap();
    let object = ObjectReader::new(data);
    let mut name = String::new();
    let mut peer = |kernel: &String| -> u64 {
        name.clone_from(kernel);
        let find = |suffix| {
            name.truncate(kernel.len());
            name.push_str(suffix);
            object.find(&name).unwrap()
        };
        ["_kern_desc", "_wg_size", "_exec_mode"].map(find).iter().sum()
    };
    table.compare(
        row("6 three suffixes of one kernel", 3.0),
        &mut [("object", &mut || kernels.iter().map(&mut peer).sum())],
        || {
            sum(kernels, |kernel| {
                let kernel = lookup.prefix(kernel);
                Some(
                    value(kernel.find("_kern_desc"))?
                        + value(kernel.find("_wg_size"))?
                        + value(kernel.find("_exec_mode"))?,
                )
            })
        },
    );
}

fn sysv_hash(table: &mut Table, data: &[u8]) {
    let names = sample(&exported_names(data), QUERIES);
    let lookup = Elf::parse(data).unwrap().lookup_table_via(Via::SysvHash).unwrap().unwrap();
    let (hash, _) = readers::object_sections(data).hash(Le, data).unwrap().unwrap();
    let (symbols, versions) = (ObjectReader::new(data).symbols, VersionTable::default());
    let mut peer = || {
        sum(&names, |name| {
            let name = name.as_bytes();
            Some(
                hash.find(Le, name, object::elf::hash(name), None, &symbols, &versions)?
                    .1
                    .st_value(Le),
            )
        })
    };
    table.compare(row("7 SysV hash hit, libLLVM-15", 1.0), &mut [("object", &mut peer)], || {
        singly(&lookup, &names)
    });
    table.compare(
        row("7 SysV hash hit in a batch, libLLVM-15", 1.8),
        &mut [("object", &mut peer)],
        || batched(&lookup, &names),
    );
}

fn symtab_batch(table: &mut Table, data: &[u8]) {
    let symbols = Elf::parse(data).unwrap().symbols().unwrap();
    let mut all: Vec<_> =
        symbols.iter().map(|symbol| (symbol.name().unwrap(), symbol.section().is_some())).collect();
    all.sort_unstable();
    let exported: HashSet<String> = exported_names(data).into_iter().collect();
    let unique = all
        .chunk_by(|a, b| a.0 == b.0)
        .filter(|same| matches!(same, [(_, true)]))
        .map(|same| same[0].0.to_string());
    let names = sample(
        &unique.filter(|name| !exported.contains(name) && !name.contains('@')).collect::<Vec<_>>(),
        1000,
    );
    let mut peer = || {
        let symbols =
            readers::object_sections(data).symbols(Le, data, object::elf::SHT_SYMTAB).unwrap();
        let by_name: hashbrown::HashMap<_, _> = symbols
            .iter()
            .map(|symbol| (symbol.name(Le, symbols.strings()).unwrap(), symbol.st_value(Le)))
            .collect();
        sum(&names, |name| by_name.get(name.as_bytes()).copied())
    };
    let name = format!("8 open and find 1,000 in a .symtab of {}", symbols.len());
    table.compare(
        Row { name: &name, goal: 4.0, operations: 1 },
        &mut [("object and hashbrown", &mut peer)],
        || batched(&Elf::parse(data).unwrap().lookup_table().unwrap(), &names),
    );
}

fn walk(table: &mut Table, data: &[u8]) {
    let ours = Elf::parse(data).unwrap().dynamic_symbols().unwrap();
    let theirs = ObjectReader::new(data).symbols;
    let mut peer = || {
        theirs
            .iter()
            .map(|symbol| {
                symbol.name(Le, theirs.strings()).unwrap().len() as u64 + symbol.st_value(Le)
            })
            .sum()
    };
    table.compare(
        Row { name: "9 walk symbols with names, libLLVM", goal: 1.3, operations: ours.len() },
        &mut [("object", &mut peer)],
        || {
            ours.iter()
                .map(|symbol| symbol.name().unwrap().as_bytes().len() as u64 + symbol.value())
                .sum()
        },
    );
}

struct MapEntry {
    address: u64,
    size: u32,
    index: u32,
}

impl SymbolMapEntry for MapEntry {
    fn address(&self) -> u64 {
        self.address
    }

    fn size(&self) -> u64 {
        self.size.into()
    }
}

/// Both answer with the index of the symbol.
fn addresses(table: &mut Table, data: &[u8]) {
    let elf = Elf::parse(data).unwrap();
    let theirs = ObjectReader::new(data).symbols;
    let build_map = || {
        theirs.map(Le, |symbol| {
            let index = theirs.symbols().element_offset(symbol)? as u32;
            Some(MapEntry { address: symbol.st_value(Le), size: symbol.st_size(Le) as u32, index })
        })
    };
    let (map, index) = (build_map(), AddressIndex::new(&elf).unwrap());
    // The peer has no rule for aliases, so only symbols without one are asked for.
    let by_address = map.symbols().chunk_by(|a, b| a.address == b.address);
    let unique: Vec<_> =
        by_address.filter(|same| matches!(same, [only] if only.size != 0)).flatten().collect();
    let mut random = Random::new();
    let queries: Vec<u64> = (0..QUERIES)
        .map(|_| {
            let entry = random.choose(&unique);
            entry.address + random.below(entry.size())
        })
        .collect();
    table.compare(
        Row { name: "10 address index, libLLVM: build", goal: 2.5, operations: 1 },
        &mut [("object", &mut || build_map().containing(queries[0]).unwrap().index.into())],
        || AddressIndex::new(&elf).unwrap().find(queries[0]).unwrap().index().into(),
    );
    table.compare(
        row("10 address index, libLLVM: query", 3.0),
        &mut [("object", &mut || {
            queries.iter().map(|&address| u64::from(map.containing(address).unwrap().index)).sum()
        })],
        || queries.iter().map(|&address| u64::from(index.find(address).unwrap().index())).sum(),
    );
}

fn dump(table: &mut Table) {
    let (mut peer, mut ours) = (Command::new("eu-readelf"), Command::new(process::elfkit_dump()));
    for command in [&mut peer, &mut ours] {
        command.args(["--dyn-syms", "-r", LIBLLVM_22]);
    }
    // The layouts differ, so the checksum is the number of rows that both must print.
    let rows = |command: &mut Command| {
        let text = process::output(command.stdout(std::process::Stdio::piped()));
        text.lines().filter(|line| line.contains("X86_64_") || line.contains(" FUNC ")).count()
            as u64
    };
    let (peer_rows, our_rows) = (rows(&mut peer), rows(&mut ours));
    table.compare_rounds(
        Row { name: "13 elfkit-dump --dyn-syms -r, libLLVM: CPU", goal: 3.0, operations: 1 },
        "eu-readelf",
        || (process::cpu_time(&mut peer), peer_rows),
        || (process::cpu_time(&mut ours), our_rows),
    );
    table.at_most(
        "13 elfkit-dump --dyn-syms -r, libLLVM: memory",
        process::peak_memory(&ours),
        20.0,
        "MiB",
    );
}
