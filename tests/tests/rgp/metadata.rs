//! PAL metadata. The values are those that llvm-readobj shows, or those of the sources.

use std::process::Command;

use elfkit_amdgpu::msgpack::Document;
use elfkit_amdgpu::note::{NT_AMD_PAL_METADATA, NT_AMDGPU_METADATA};
use elfkit_amdgpu::pal::{ApiStage, HardwareStage, Metadata};
use elfkit_core::abi::{ELFOSABI_AMDGPU_PAL, EM_AMDGPU, ET_REL, NoteType};
use elfkit_core::edit::Editor;
use elfkit_core::plugin::Encode;
use elfkit_core::write::Builder;
use elfkit_core::{Elf, ErrorKind, Format};
use elfkit_tests::{fixture, fixtures, run};

use crate::{all, sample};

fn metadata_of(bytes: &[u8]) -> Metadata<'_> {
    Elf::parse(bytes).unwrap().decode().unwrap().expect("PAL metadata")
}

fn pal_builder() -> Builder<'static> {
    let file = Builder::new(Format::Elf64Le, ET_REL, EM_AMDGPU);
    file.with_os_abi(ELFOSABI_AMDGPU_PAL, 0).with_flags(0x2c)
}

fn file_with_note(owner: &str, note_type: NoteType, descriptor: &[u8]) -> Vec<u8> {
    let mut file = pal_builder();
    file.add_note(".note", owner, note_type, descriptor);
    file.into_bytes().unwrap()
}

fn pairs(pairs: impl IntoIterator<Item = [u32; 2]>) -> Vec<u8> {
    pairs.into_iter().flatten().flat_map(u32::to_le_bytes).collect()
}

#[test]
fn version_2_pipeline() {
    let bytes = sample("pal-v2-mc11.o");
    let metadata = metadata_of(&bytes);
    let pipeline = metadata.pipeline().unwrap();
    assert_eq!(metadata.version(), Some([2, 6]));
    assert_eq!(pipeline.name().unwrap(), "a pipeline name longer than thirty-one bytes");
    assert_eq!(
        (pipeline.api(), pipeline.pipeline_type()),
        (Some("Vulkan".into()), Some("Ngg".into()))
    );
    assert_eq!(
        pipeline.internal_pipeline_hash(),
        Some([0xfedc_ba98_7654_3210, 0x1122_3344_5566_7788])
    );
    assert_eq!(
        (pipeline.user_data_limit(), pipeline.spill_threshold()),
        (Some(3), Some(0xffff_ffff))
    );

    let vertex = pipeline.shaders().next().unwrap();
    assert_eq!(
        (vertex.stage(), vertex.api_shader_hash()),
        (ApiStage::Vertex, Some([1 << 63 | 1, 2]))
    );
    assert_eq!(Vec::from_iter(vertex.hardware_mapping()), [HardwareStage::Gs]);

    let [gs, ps] = Vec::from_iter(pipeline.hardware_stages())[..] else { panic!("two stages") };
    assert_eq!((gs.sgpr_count(), gs.vgpr_count(), gs.lds_size()), (Some(10), Some(4), Some(2048)));
    assert_eq!((ps.wavefront_size(), ps.scratch_memory_size()), (Some(64), None));
    assert_eq!(ps.get(".writes_depth").unwrap().as_bool(), Some(true));

    let register = pipeline.registers().find(|register| register.number() == 0x2c0c).unwrap();
    assert_eq!(register.name().as_deref(), Some("SPI_SHADER_USER_DATA_PS_0"));
    assert_eq!(register.value(), 0x1000_0000);
}

#[test]
fn version_3_stage_and_functions() {
    let bytes = sample("pal-v3.0-llvm22.o");
    let stage = metadata_of(&bytes).hardware_stages().next().unwrap();
    assert_eq!(stage.threadgroup_dimensions(), Some([64, 2, 1]));
    assert_eq!((stage.lds_size(), stage.scratch_memory_size()), (Some(1024), Some(336)));

    let bytes = sample("pal-functions-llvm22.o");
    let functions = metadata_of(&bytes).functions();
    let found = functions.map(|it| (it.name().to_string(), it.stack_frame_size(), it.sgpr_count()));
    let expected = [("shade".into(), Some(164), Some(33)), ("sky".into(), Some(0), Some(32))];
    assert_eq!(Vec::from_iter(found), expected);
}

#[test]
fn legacy_pairs_give_the_same_views() {
    let bytes = sample("pal-legacy-llvm11.o");
    let stages = metadata_of(&bytes).hardware_stages();
    let found = stages.map(|it| (it.entry_symbol().to_string(), it.sgpr_count(), it.vgpr_count()));
    let expected = [
        ("_amdgpu_vs_main".into(), Some(2), Some(4)),
        ("_amdgpu_ps_main".into(), Some(4), Some(7)),
    ];
    assert_eq!(Vec::from_iter(found), expected);

    let hashes = [[0x19, 2], [0x18, 1], [0x14, 3], [0x15, 4], [0x16, 5], [0x17, 6], [0x1a, 9]];
    let note = pairs(hashes.map(|[key, value]| [0x1000_0000 + key, value]));
    let bytes = file_with_note("AMDGPU", NT_AMD_PAL_METADATA, &note);
    let pipeline = metadata_of(&bytes).pipeline().unwrap();
    assert_eq!(pipeline.internal_pipeline_hash(), Some([2 << 32 | 1, 0]));
    assert_eq!(pipeline.user_data_limit(), Some(9));
    let shaders = pipeline.shaders().map(|shader| (shader.stage(), shader.api_shader_hash()));
    assert_eq!(Vec::from_iter(shaders), [(ApiStage::Pixel, Some([4 << 32 | 3, 6 << 32 | 5]))]);
}

#[test]
fn other_files_have_none_and_bad_notes_are_errors() {
    for name in ["elf/amdgpu.so", "elf/notes.o"] {
        assert!(Elf::parse(&fixture(name)).unwrap().decode::<Metadata>().unwrap().is_none());
    }
    let not_a_list = Document::map([("amdpal.pipelines", 7_u32)]).to_bytes().unwrap();
    for (bytes, kind) in [
        (file_with_note("AMD", NT_AMD_PAL_METADATA, &[0; 12]), ErrorKind::Malformed),
        (file_with_note("AMDGPU", NT_AMDGPU_METADATA, &not_a_list), ErrorKind::Malformed),
        (file_with_note("AMDGPU", NT_AMDGPU_METADATA, &not_a_list[..9]), ErrorKind::Truncated),
    ] {
        let error = Elf::parse(&bytes).unwrap().decode::<Metadata>().unwrap_err();
        assert_eq!((error.kind(), error.offset().is_some()), (kind, true), "{error}");
    }
}

#[test]
fn every_note_survives_encoding() {
    let objects = fixtures("rgp").into_iter().filter(|(name, _)| name.ends_with(".o"));
    for (name, bytes) in objects {
        let (original, mut file) = (metadata_of(&bytes), pal_builder());
        original.encode(&mut file).unwrap();
        let written = file.into_bytes().unwrap();
        assert_eq!(metadata_of(&written).to_document(), original.to_document(), "{name}");
    }
}

/// `pal-legacy-llvm11.o`, whose pairs have become a document with a key that no one knows.
fn edited_object() -> Vec<u8> {
    let bytes = sample("pal-legacy-llvm11.o");
    let mut document = metadata_of(&bytes).to_document();
    let Document::Map(entries) = &mut document else { panic!("a map") };
    entries.push(("vendor.extra".into(), Document::array([7_u32])));
    let document = document.to_bytes().unwrap();

    let mut editor = Editor::new(&Elf::parse(&bytes).unwrap());
    Metadata::parse(&document).unwrap().encode(&mut editor).unwrap();
    editor.into_bytes().unwrap()
}

#[test]
fn encoding_into_an_edited_file_replaces_only_the_metadata() {
    let (before, after) = (sample("pal-legacy-llvm11.o"), edited_object());
    let types = |bytes: &[u8]| {
        let notes = all(Elf::parse(bytes).unwrap().notes().unwrap());
        Vec::from_iter(notes.iter().map(|note| note.note_type().0))
    };
    assert_eq!((types(&before), types(&after)), (vec![3, 11, 12], vec![3, 11, 32]));
    let metadata = metadata_of(&after);
    assert_eq!(metadata.to_document().get("vendor.extra"), Some(&Document::array([7_u32])));
    assert_eq!(metadata.pipeline().unwrap().registers().count(), 11);
}

#[test]
#[ignore = "needs llvm-readobj-22"]
fn llvm_decodes_our_notes() {
    let folder = tempfile::tempdir().unwrap();
    let notes = |bytes: &[u8]| {
        let path = folder.path().join("object.o");
        std::fs::write(&path, bytes).unwrap();
        run(Command::new("llvm-readobj-22").arg("--notes").arg(path))
    };
    let text = notes(&edited_object());
    assert!(text.contains("vendor.extra:\n  - 7") && text.contains("41395: "), "{text}");

    let mut legacy = pal_builder();
    metadata_of(&sample("pal-legacy-mc22.o")).encode(&mut legacy).unwrap();
    let text = notes(&legacy.into_bytes().unwrap());
    assert!(text.contains("[11794: 2883649]"), "{text}");
}

#[test]
#[ignore = "needs llvm-mc-22"]
fn register_names_agree_with_llvm() {
    let numbers = (0x2c00..0x2f00).chain(0xa000..0xa300);
    let bytes =
        file_with_note("AMD", NT_AMD_PAL_METADATA, &pairs(numbers.map(|number| [number, 0])));
    let registers = metadata_of(&bytes).pipeline().unwrap().registers();
    let named = Vec::from_iter(registers.filter_map(|it| Some((it.number(), it.name()?))));
    assert_eq!(named.len(), 5 * (3 + 32) + 2 * (3 + 16) + 32 + 15);

    let lines: String = named.iter().map(|(number, _)| format!("      {number:#x}: 0\n")).collect();
    let source = tempfile::NamedTempFile::new().unwrap();
    let document = format!("---\namdpal.pipelines:\n  - .registers:\n{lines}...\n");
    std::fs::write(&source, format!(".amdgpu_pal_metadata\n{document}.end_amdgpu_pal_metadata\n"))
        .unwrap();
    let mut assemble = Command::new("llvm-mc-22");
    let text = run(assemble.args(["-triple=amdgcn--amdpal", "-mcpu=gfx900"]).arg(source.path()));
    let unknown =
        named.iter().filter(|(number, name)| !text.contains(&format!("{number:#x} ({name})")));
    assert_eq!(Vec::from_iter(unknown), Vec::<&(u32, String)>::new());
}
