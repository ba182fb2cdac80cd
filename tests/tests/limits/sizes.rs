//! Counts and lengths.

use elfkit_amdgpu::capture::{AddressIndex, CaptureWriter, EVENT_LOAD, FileHeader, LoaderEvent};
use elfkit_amdgpu::msgpack::Document;
use elfkit_amdgpu::rgp::Record;
use elfkit_core::abi::{EM_X86_64, SHT_ANDROID_RELA, SHT_PROGBITS};
use elfkit_core::edit::Editor;
use elfkit_core::write::{Builder, Contents, NewSection};
use elfkit_core::yaml::Node;
use elfkit_core::{Cursor, Elf, Format};
use elfkit_gen_debug::DebugInfo;
use elfkit_gpu::{Archive, Input};
use elfkit_llvm::offload::{Bundle, OffloadBinary};
use elfkit_tests::fixture;

use crate::memory::{MIB, assert_limited, within};
use crate::raw::{RawElf, words};

/// An Android table of one group, whose `count` entries take no bytes. `count` is in LEB128.
pub(crate) fn android_table(count: &[u8]) -> Vec<u8> {
    [b"APS2", count, &[0], count, &[3, 8, 8]].concat()
}

#[test]
fn android_relocations_are_no_more_than_the_file_has_bytes() {
    let count = |stated: &[u8]| {
        let mut file = RawElf::new(EM_X86_64, b"\0");
        file.add(SHT_ANDROID_RELA, &android_table(stated));
        let data = file.finish();
        let table = Elf::parse(&data)?.relocation_tables()?.next().unwrap()?;
        table.iter().collect::<Result<Vec<_>, _>>().map(|entries| entries.len())
    };
    assert_eq!(count(&[0x80, 2]), Ok(256));
    assert_limited(MIB, "more entries than", || count(&[0x80, 0x80, 0x80, 0x80, 0x80, 1]));
}

#[test]
fn yaml_takes_64_mib() {
    let text = b"- 1\n".repeat(16 * MIB + 1);
    assert_limited(MIB, "64 MiB", || Node::parse(Cursor::new(&text, "YAML")));
}

#[test]
fn a_bundle_entry_id_takes_1024_bytes() {
    let bundle =
        |size| [&Bundle::MAGIC[..], &words(&[1, 0, 0, size]), &vec![b'x'; size as usize]].concat();
    assert!(Bundle::parse(&bundle(1024)).is_ok());
    assert_limited(MIB, "1024", || Bundle::parse(&bundle(1025)).map(drop));
}

#[test]
fn an_offload_binarys_target_takes_1024_bytes() {
    let binary = |size: u64| {
        let header = words(&[94 + size, 32, 40]);
        let entry_and_strings = words(&[1, 72, 1, 0, 0, 88, 93]);
        let target = vec![b'x'; size as usize];
        [
            &OffloadBinary::MAGIC[..],
            &[1, 0, 0, 0],
            &header,
            &entry_and_strings,
            b"arch\0",
            &target,
            b"\0",
        ]
        .concat()
    };
    assert!(OffloadBinary::parse(&binary(1024)).is_ok());
    assert_limited(MIB, "1024", || OffloadBinary::parse(&binary(1025)).map(drop));
}

#[test]
fn an_archive_members_name_takes_4096_bytes() {
    let header = |name: &str, size: usize| format!("{name:48}{size:<10}`\n");
    let members = |size: usize| {
        let names = format!("{}{}/\n", header("//", size + 2), "n".repeat(size));
        format!("!<arch>\n{names}{}", header("/0", 0).repeat(20_000))
    };
    let count = |data: &str| {
        Archive::parse(data.as_bytes())?.members().try_fold(0, |n, member| member.map(|_| n + 1))
    };
    assert_eq!(count(&members(4096)), Ok(20_000));
    let data = members(4098);
    assert_limited(MIB, "4096", || count(&data));
}

#[test]
fn an_index_takes_4_194_304_loads_of_shaders() {
    let object = fixture("rgp/five-stages-gfx801.elf");
    let record: Record = Elf::parse(&object).unwrap().decode().unwrap().unwrap();
    let load = LoaderEvent::new(EVENT_LOAD, 0x4000, record.pipeline_hash.unwrap(), 0);
    let mut writer = CaptureWriter::new(Vec::new(), &FileHeader::default()).unwrap();
    writer.write_code_objects(&[&object]).unwrap();
    writer.write_loader_events(&vec![load; (1 << 22) / 5 + 1]).unwrap();
    let data = writer.finish().unwrap();
    assert_limited(768 * MIB, "more shaders", || AddressIndex::parse(&data));
}

#[test]
fn a_written_capture_stays_below_2_gib() {
    let data = vec![0; 32 * MIB];
    let mut writer = CaptureWriter::new(std::io::sink(), &FileHeader::default()).unwrap();
    assert_limited(MIB, "2 GiB", || (0..65).try_for_each(|_| writer.write_trace_data(0, &data)));
}

#[test]
fn a_false_count_allocates_nothing() {
    let (blob, bundle) =
        (fixture("gen/calls-huge-count.visadbg"), fixture("offload/bad-count.bin"));
    assert!(within(MIB, || DebugInfo::parse(&blob)).is_err());
    assert!(within(MIB, || Input::parse(&bundle)?.image(0)).is_err());
    // Each level claims as many items as the rest of the input could hold.
    let arrays = [[0xdd, 0, 0x0f, 0, 0].repeat(60), vec![0xc1; MIB]].concat();
    assert!(within(MIB, || Document::parse(&arrays)).is_err());
}

#[test]
fn a_built_file_that_memory_cannot_hold_is_an_error() {
    let mut zeros = Contents::new();
    zeros.push_zeros(1 << 40);
    let mut builder = Builder::relocatable(Format::Elf64Le, EM_X86_64);
    builder.add_section(NewSection::data(".data", zeros));
    assert_limited(usize::MAX, "memory", || builder.into_bytes());
}

#[test]
fn a_huge_alignment_does_not_pad_an_edited_file() {
    let mut file = RawElf::new(EM_X86_64, b"\0");
    file.add(SHT_PROGBITS, b"old");
    file.add(SHT_PROGBITS, b"next");
    let mut data = file.finish();
    let alignment = data.len() - 64 - 16;
    data[alignment..][..8].copy_from_slice(&words(&[1 << 40]));
    let mut editor = Editor::new(&Elf::parse(&data).unwrap());
    editor.update_section(editor.section_at(3).unwrap(), vec![1; 100]).unwrap();
    assert!(within(MIB, || editor.into_bytes()).unwrap().len() < 2 * data.len() + 4096);
}
