use elfkit_amdgpu::hsa::{CodeObject, Kernel};
use elfkit_amdgpu::msgpack::Document;
use elfkit_amdgpu::note::NT_AMDGPU_METADATA;
use elfkit_core::Elf;

pub(crate) fn sample(name: &str) -> Vec<u8> {
    elfkit_tests::fixture(&format!("offload/{name}"))
}

pub(crate) fn kernels(data: &[u8]) -> Vec<Kernel<'_>> {
    CodeObject::parse(data).unwrap().kernels().unwrap()
}

pub(crate) fn kernel<'a>(data: &'a [u8], name: &str) -> Kernel<'a> {
    let found = kernels(data).into_iter().find(|kernel| kernel.name() == name);
    found.unwrap_or_else(|| panic!("no kernel {name}"))
}

/// The contents of the first MessagePack note.
pub(crate) fn note(data: &[u8]) -> &[u8] {
    Elf::parse(data).unwrap().find_note("AMDGPU", NT_AMDGPU_METADATA).unwrap().unwrap().descriptor()
}

/// Overwrites the first `old` with `new`, of the same length, and returns where.
pub(crate) fn replace(data: &mut [u8], old: &[u8], new: &[u8]) -> u64 {
    let start = data.windows(old.len()).position(|window| window == old).expect("the old bytes");
    data[start..start + old.len()].copy_from_slice(new);
    start as u64
}

/// A copy of a linked code object whose note section holds `documents` instead.
pub(crate) fn with_notes(original: &[u8], documents: &[Document<'_>]) -> Vec<u8> {
    let elf = Elf::parse(original).unwrap();
    let index = elf.sections().unwrap().by_name(".note").unwrap().index() as usize;
    let header = elf.header().section_table_offset() as usize + 64 * index;
    let mut data = original.to_vec();
    data.resize(data.len().next_multiple_of(4), 0);
    let start = data.len();
    for document in documents {
        let bytes = document.to_bytes().unwrap();
        data.extend([7, bytes.len() as u32, 32].map(u32::to_le_bytes).concat());
        data.extend(b"AMDGPU\0\0".iter().chain(&bytes));
        data.resize(data.len().next_multiple_of(4), 0);
    }
    let place = [start, data.len() - start].map(|number| (number as u64).to_le_bytes()).concat();
    data[header + 24..header + 40].copy_from_slice(&place);
    data
}
