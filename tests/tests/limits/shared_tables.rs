//! Many entries that share one huge table or image.

use elfkit_core::abi::{self, EM_X86_64, Machine, SectionType};
use elfkit_core::edit::Editor;
use elfkit_core::report::Report;
use elfkit_core::sink::{JsonSink, Sink};
use elfkit_core::write::NewSymbol;
use elfkit_core::{Elf, Result};
use elfkit_gen_debug::abi::{ET_OPENCL_EXECUTABLE, SHT_OPENCL_DEV_BINARY, SHT_OPENCL_DEV_DEBUG};
use elfkit_gpu::Input;
use elfkit_gpu::symbolize::Symbolizer;
use elfkit_llvm::abi as llvm;
use elfkit_llvm::offload::{Bundle, OffloadBinary};

use crate::memory::{MIB, within};
use crate::raw::{RawElf, half_words, words};
use crate::sizes::android_table;

const ENTRIES: usize = 2000;

/// `count` sections of one type over the same bytes, which link to a symbol table and to the code.
fn sharing(kind: SectionType, contents: &[u8], count: usize) -> Vec<u8> {
    let mut file = RawElf::new(EM_X86_64, b"\0");
    let symbols = file.add_functions(b"\0f\0", 2);
    let section = file.add(kind, contents);
    (section.link, section.info) = (symbols, 2);
    section.entry_size = if kind == abi::SHT_RELA { 24 } else { 0 };
    file.share_last(count);
    file.finish()
}

fn tables() -> [(SectionType, Vec<u8>); 9] {
    const SIZE: usize = 48 << 10;
    [
        (abi::SHT_RELA, words(&[0, 1 << 32 | 1, 0]).repeat(SIZE / 24)),
        (abi::SHT_ANDROID_RELA, android_table(&[0x80, 3])),
        (abi::SHT_NOTE, vec![0; SIZE]),
        (abi::SHT_GROUP, half_words(&[1, 2]).repeat(SIZE / 8)),
        (llvm::SHT_LLVM_CALL_GRAPH_PROFILE_V0, words(&[1 | 2 << 32, 7]).repeat(SIZE / 16)),
        (llvm::SHT_LLVM_ADDRSIG, vec![1; SIZE]),
        (llvm::SHT_LLVM_DEPENDENT_LIBRARIES, b"library\0".repeat(SIZE / 8)),
        (llvm::SHT_LLVM_LINKER_OPTIONS, b"key\0val\0".repeat(SIZE / 8)),
        (llvm::SHT_LLVM_BB_ADDR_MAP, [&[2][..], &[0; 10]].concat().repeat(SIZE / 11)),
    ]
}

/// The size of the JSON for a file's tables, up to any error.
fn listing_size(data: &[u8]) -> usize {
    let elf = Elf::parse(data).unwrap();
    let report = Report::new(&elf, elfkit_gpu::plugins());
    let mut json = JsonSink::new(Vec::new());
    _ = (&mut json as &mut dyn Sink).map("", |out| {
        _ = (report.relocations(out), report.notes(out), report.groups(out));
        let present = elfkit_gpu::plugins().iter().filter(|it| it.is_present(&elf));
        present.for_each(|plugin| _ = plugin.describe(&elf, out));
        Ok(())
    });
    json.finish().unwrap().len()
}

#[test]
fn a_shared_table_is_not_listed_for_each_section() {
    for (kind, contents) in tables() {
        let once = listing_size(&sharing(kind, &contents, 1));
        assert!(once > 10_000, "{kind:?} was not listed");
        let data = sharing(kind, &contents, ENTRIES);
        assert!(within(64 * MIB, || listing_size(&data)) < ENTRIES / 4 * once, "{kind:?}");
    }
}

#[test]
fn a_shared_table_is_not_rewritten_for_each_section() {
    for (kind, contents) in tables() {
        let data = sharing(kind, &contents, ENTRIES);
        for removes in [false, true] {
            let written = within(8 * MIB, || {
                let mut editor =
                    Editor::new(&Elf::parse(&data)?).with_plugins(elfkit_gpu::plugins());
                editor.add_symbol(NewSymbol::new("new").absolute(0).with_binding(abi::STB_LOCAL));
                if removes {
                    editor.remove_section(editor.section_at(5)?)?;
                }
                editor.into_bytes()
            });
            assert!(written.unwrap_or_default().len() < 3 * data.len(), "{kind:?}");
        }
    }
}

#[track_caller]
fn assert_overlaps<T>(job: impl FnOnce() -> Result<T>) {
    let error = within(MIB, job).err().expect("a refusal");
    assert!(error.to_string().contains("overlap"), "{error}");
}

#[test]
fn images_that_share_their_bytes_are_refused() {
    let (count, image) = (ENTRIES as u64, vec![0; MIB]);
    let entries = words(&[32 + 24 * count, MIB as u64, 0]).repeat(ENTRIES);
    let bundle = [&Bundle::MAGIC[..], &words(&[count]), &entries, &image].concat();
    assert_overlaps(|| Bundle::parse(&bundle));

    let start = 32 + 40 * count;
    let header = [half_words(&[2]), words(&[start + MIB as u64, 32, count])].concat();
    let entries = words(&[1, 0, 0, start, MIB as u64]).repeat(ENTRIES);
    let binary = [&OffloadBinary::MAGIC[..], &header, &entries, &image].concat();
    assert_overlaps(|| OffloadBinary::parse(&binary));

    let host = sharing(llvm::SHT_LLVM_OFFLOADING, &binary, ENTRIES);
    assert_overlaps(|| Input::parse(&host)?.images().next().unwrap());
}

#[test]
fn kernels_of_one_name_do_not_each_load_its_debug_data() {
    let mut debug_elf = RawElf::new(Machine(0), b"\0.debug_line\0");
    debug_elf.add(abi::SHT_PROGBITS, &vec![0; 128 << 10]).name = 1;
    let debug_elf = debug_elf.finish();
    let debug_header = half_words(&[0, 0, 18, 0, 8, 1, 4, debug_elf.len() as u32, 0]);
    let kernel = [&half_words(&[0, 0, 0, 4, 0, 0, 0, 0, 0, 0])[..], b"k\0\0\0"].concat();
    let header = half_words(&[0, 18, 8, ENTRIES as u32, 0, 0]);

    let mut file = RawElf::new(Machine(0), b"\0");
    file.bytes[16..18].copy_from_slice(&ET_OPENCL_EXECUTABLE.0.to_le_bytes());
    file.add(SHT_OPENCL_DEV_BINARY, &[b"CTNI", &header[..], &kernel.repeat(ENTRIES)].concat());
    file.add(SHT_OPENCL_DEV_DEBUG, &[b"CTNI", &debug_header[..], b"k\0\0\0", &debug_elf].concat());
    let data = file.finish();
    let kernels = elfkit_gen_debug::Binary::parse(&data).unwrap().kernels().unwrap();
    assert_eq!(kernels[0].debug_elf(), Ok(Some(&debug_elf[..])));
    assert!(within(8 * MIB, || Symbolizer::parse(&data)).unwrap().symbol("k").is_ok());
}
