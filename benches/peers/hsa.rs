//! The OpenMP globals and the metadata of AMD code objects.

use std::hint::black_box;

use elfkit_amdgpu::hsa::Metadata;
use elfkit_amdgpu::note::{NT_AMDGPU_METADATA, OWNER_AMDGPU};
use elfkit_amdgpu::openmp::Settings;
use elfkit_core::{Elf, Name};
use elfkit_gpu::Input;
use object::LittleEndian as Le;
use object::read::elf::{SectionHeader, Sym};
use serde::Deserialize;

use crate::harness::{Row, Table};
use crate::inputs::{self, Random};
use crate::readers::{ObjectReader, object_sections};

const LIBROCRAND: &str = "/usr/lib/x86_64-linux-gnu/librocrand.so.1.1";

pub(crate) fn rows(table: &mut Table) {
    openmp(table);
    metadata(table);
}

/// Both read the values. Only ours also seeks `_kernel_environment`, which these kernels lack.
fn openmp(table: &mut Table) {
    let (data, kernels) = inputs::code_object();
    let mut random = Random::new();
    let kernels: Vec<String> = (0..32_768).map(|_| random.choose(&kernels).clone()).collect();
    let lookup = Elf::parse(&data).unwrap().lookup_table().unwrap();
    let (object, sections) = (ObjectReader::new(&data), object_sections(&data));
    let mut name = String::new();
    let mut peer = |kernel: &String| {
        name.clone_from(kernel);
        let [kern_desc, wg_size, exec_mode] = ["_kern_desc", "_wg_size", "_exec_mode"].map(|end| {
            name.truncate(kernel.len());
            name.push_str(end);
            let symbol = object.symbol(&name).unwrap();
            let index = object::SectionIndex(symbol.st_shndx(Le).0.into());
            let section = sections.section(index).unwrap();
            let start = (symbol.st_value(Le) - section.sh_addr(Le)) as usize;
            &section.data(Le, &*data).unwrap()[start..][..symbol.st_size(Le) as usize]
        });
        u64::from(u16::from_le_bytes([kern_desc[4], kern_desc[5]]))
            + u64::from(u16::from_le_bytes([wg_size[0], wg_size[1]]))
            + u64::from(exec_mode[0])
    };
    let ours = |kernel: &String| {
        let settings = Settings::find(&lookup, kernel).unwrap().unwrap();
        u64::from(settings.workgroup_size())
            + settings.wg_size().unwrap() as u64
            + u64::from(settings.exec_mode().unwrap())
    };
    table.compare(
        Row { name: "6 typed OpenMP settings of one kernel", goal: 3.0, operations: kernels.len() },
        &mut [("object", &mut || kernels.iter().map(&mut peer).sum())],
        || kernels.iter().map(ours).sum(),
    );
}

#[derive(Deserialize)]
struct PeerMetadata<'a> {
    #[serde(rename = "amdhsa.kernels", borrow)]
    kernels: Vec<PeerKernel<'a>>,
    #[serde(rename = "amdhsa.target")]
    target: &'a str,
    #[serde(rename = "amdhsa.version")]
    version: [u64; 2],
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct PeerKernel<'a> {
    #[serde(rename = ".agpr_count")]
    agpr_count: Option<u64>,
    #[serde(rename = ".args", borrow)]
    args: Vec<PeerArgument<'a>>,
    #[serde(rename = ".group_segment_fixed_size")]
    lds_size: Option<u64>,
    #[serde(rename = ".kernarg_segment_align")]
    kernarg_align: Option<u64>,
    #[serde(rename = ".kernarg_segment_size")]
    kernarg_size: Option<u64>,
    #[serde(rename = ".language")]
    language: Option<&'a str>,
    #[serde(rename = ".language_version")]
    language_version: Option<[u64; 2]>,
    #[serde(rename = ".max_flat_workgroup_size")]
    max_workgroup_size: Option<u64>,
    #[serde(rename = ".name")]
    name: &'a str,
    #[serde(rename = ".private_segment_fixed_size")]
    scratch_size: Option<u64>,
    #[serde(rename = ".sgpr_count")]
    sgpr_count: Option<u64>,
    #[serde(rename = ".sgpr_spill_count")]
    sgpr_spill_count: Option<u64>,
    #[serde(rename = ".symbol")]
    symbol: Option<&'a str>,
    #[serde(rename = ".uses_dynamic_stack")]
    dynamic_stack: Option<bool>,
    #[serde(rename = ".vgpr_count")]
    vgpr_count: Option<u64>,
    #[serde(rename = ".vgpr_spill_count")]
    vgpr_spill_count: Option<u64>,
    #[serde(rename = ".wavefront_size")]
    wavefront_size: Option<u64>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct PeerArgument<'a> {
    #[serde(rename = ".address_space")]
    address_space: Option<&'a str>,
    #[serde(rename = ".offset")]
    offset: u64,
    #[serde(rename = ".size")]
    size: u64,
    #[serde(rename = ".value_kind")]
    kind: &'a str,
}

/// Adds up the fields of a kernel, which `$read` makes of a field's name.
macro_rules! kernel_sum {
    ($read:ident) => {
        [
            $read!(agpr_count),
            $read!(lds_size),
            $read!(kernarg_align),
            $read!(kernarg_size),
            $read!(max_workgroup_size),
            $read!(scratch_size),
            $read!(sgpr_count),
            $read!(sgpr_spill_count),
            $read!(vgpr_count),
            $read!(vgpr_spill_count),
            $read!(wavefront_size),
            $read!(dynamic_stack).map(u64::from),
            $read!(language_version).map(|[major, minor]| major + minor),
        ]
        .iter()
        .map(|value| value.unwrap_or(0))
        .sum::<u64>()
    };
}

fn peer_checksum(note: &[u8]) -> u64 {
    let length = |text: Option<&str>| text.map_or(0, str::len) as u64;
    let all: PeerMetadata = rmp_serde::from_slice(note).unwrap();
    let mut sum = length(Some(all.target)) + all.version[1];
    for kernel in &all.kernels {
        macro_rules! field {
            ($name:ident) => {
                kernel.$name
            };
        }
        sum += kernel_sum!(field);
        sum += length(Some(kernel.name)) + length(kernel.symbol) + length(kernel.language);
        for arg in &kernel.args {
            sum += arg.offset + arg.size + length(Some(arg.kind)) + length(arg.address_space);
        }
    }
    sum
}

fn our_checksum(note: &[u8]) -> u64 {
    let length = |text: Option<Name>| text.map_or(0, |text| text.as_bytes().len()) as u64;
    let all = Metadata::parse(note).unwrap();
    let mut sum = length(all.target()) + all.version().unwrap()[1];
    for kernel in all.kernels() {
        macro_rules! accessor {
            ($name:ident) => {
                kernel.$name()
            };
        }
        sum += kernel_sum!(accessor);
        sum += length(Some(kernel.name())) + length(kernel.symbol()) + length(kernel.language());
        for arg in kernel.arguments() {
            sum +=
                arg.offset() + arg.size() + length(Some(arg.kind())) + length(arg.address_space());
        }
    }
    sum
}

fn metadata(table: &mut Table) {
    const PARSES: usize = 20;
    let library = inputs::map(LIBROCRAND);
    let mut images = Input::parse(&library).unwrap().images().map(Result::unwrap);
    let image =
        images.find(|image| image.target().is_some_and(|id| id == "gfx90a:xnack-")).unwrap();
    let note = image.elf().unwrap().find_note(OWNER_AMDGPU, NT_AMDGPU_METADATA).unwrap().unwrap();
    let repeat = |checksum: fn(&[u8]) -> u64| -> u64 {
        (0..PARSES).map(|_| checksum(black_box(note.descriptor()))).sum()
    };
    table.compare(
        Row {
            name: "11 all fields of librocrand's gfx90a metadata",
            goal: 4.0,
            operations: PARSES,
        },
        &mut [("rmp-serde", &mut || repeat(peer_checksum))],
        || repeat(our_checksum),
    );
}
