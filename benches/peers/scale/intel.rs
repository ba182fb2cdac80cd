//! Intel's kernels and vISA entries.

use elfkit_core::Format;
use elfkit_core::abi::{EM_INTELGT, STT_FUNC};
use elfkit_core::sink::Describe;
use elfkit_core::write::{Builder, NewSection, NewSymbol, SymbolId};
use elfkit_gen_debug::abi::SHT_ZEBIN_ZEINFO;
use elfkit_gen_debug::{
    Binary, DebugInfo, KernelMaps, Layout, MapEntry, Object, Subroutine, VisaMap,
};
use elfkit_gpu::Kernel;
use elfkit_gpu::symbolize::Symbolizer;

use super::job::{Job, Outcome, Work, ask_each, name, names, printed_names, scattered, work};

pub(super) const JOBS: &[Job] = &[
    Job::new("kernels: describe, Intel", 1_000, describe_kernels),
    Job::new("kernels: attach a vISA blob to each, find a callee", 1_000, find_callees),
    Job::new("vISA entries: encode and decode", 20_000, round_trip),
    Job::new("vISA entries: describe", 10_000, describe_entries),
    Job::new("vISA entries: offset to index and back", 20_000, both_ways),
    Job::new("vISA entries: symbolize each offset", 20_000, symbolize),
];

const INSTRUCTION_SIZE: u32 = 16;
const ENTRIES_PER_SUBROUTINE: usize = 20;

/// A zebin without debug info, and its kernels.
pub(super) fn zebin(kernels: usize, code_size: usize) -> (Builder<'static>, Vec<SymbolId>) {
    let mut file = Builder::relocatable(Format::Elf64Le, EM_INTELGT);
    let (mut info, mut symbols) = (String::from("version: '1.8'\nkernels:\n"), Vec::new());
    for name in names(kernels) {
        let text = file.add_section(NewSection::code(format!(".text.{name}"), vec![0; code_size]));
        let kernel = NewSymbol::new(&name).in_section(text, 0).with_type(STT_FUNC);
        symbols.push(file.add_symbol(kernel.with_size(code_size as u64)));
        info += &format!("  - name: {name}\n    execution_env:\n      simd_size: 16\n");
    }
    let info = NewSection::new(".ze_info", SHT_ZEBIN_ZEINFO).with_contents(info.into_bytes());
    file.add_section(info);
    (file, symbols)
}

/// The blob of a kernel with an instruction an entry, whose indices the scheduler has shuffled.
fn blob(kernel: &str, entries: usize, subroutines: &[String]) -> Outcome<Vec<u8>> {
    let mut object = Object::new(kernel, 0);
    let indices = scattered(entries).chain([entries]);
    let runs = indices.zip((0..).step_by(INSTRUCTION_SIZE as usize));
    object.index_map.extend(runs.map(|(index, offset)| MapEntry::new(index as u32, offset)));
    for (name, start) in subroutines.iter().zip((0..).step_by(ENTRIES_PER_SUBROUTINE)) {
        let end = start + ENTRIES_PER_SUBROUTINE as u32 - 1;
        object.subroutines.push(Subroutine::new(name.as_str(), start, end));
    }
    Ok(DebugInfo::new(Layout::V4, vec![object]).to_bytes()?)
}

fn large_blob(entries: usize) -> Outcome<Vec<u8>> {
    blob(&name(0), entries, &Vec::from_iter((0..entries / ENTRIES_PER_SUBROUTINE).map(callee)))
}

fn callee(number: usize) -> String {
    format!("callee_{number}")
}

fn offset_of(entry: usize) -> u32 {
    entry as u32 * INSTRUCTION_SIZE
}

fn describe_kernels(size: usize) -> Outcome<Work> {
    let file = zebin(size, 64).0.into_bytes()?;
    work(move || printed_names(|out| out.rows("kernels", &Kernel::all_in(&file)?)))
}

fn find_callees(size: usize) -> Outcome<Work> {
    let file = zebin(size, 64).0.into_bytes()?;
    let blobs = (0..size).map(|number| blob(&name(number), 4, &[callee(number)]));
    let blobs = blobs.collect::<Outcome<Vec<_>>>()?;
    work(move || {
        let mut maps = KernelMaps::new(&Binary::parse(&file)?)?;
        blobs.iter().try_for_each(|blob| maps.attach(VisaMap::parse(blob)?))?;
        ask_each(size, |number| Ok(maps.object_of(callee(number))?.name() == name(number).as_str()))
    })
}

fn round_trip(size: usize) -> Outcome<Work> {
    work(move || Ok(DebugInfo::parse(&large_blob(size)?)?.objects[0].index_map.len() - 1))
}

fn describe_entries(size: usize) -> Outcome<Work> {
    let blob = large_blob(size)?;
    work(move || {
        let map = VisaMap::parse(&blob)?;
        let kernel = map.object_of(name(0))?;
        Ok(printed_names(|out| kernel.describe(out))? * (kernel.gen_to_visa().count() - 1))
    })
}

fn both_ways(size: usize) -> Outcome<Work> {
    let blob = large_blob(size)?;
    work(move || {
        let map = VisaMap::parse(&blob)?;
        ask_each(size, |entry| {
            let position = map.locate(offset_of(entry).into()).ok_or("no position")?;
            let mut ranges = position.object().ranges(position.visa_index().ok_or("no index")?);
            Ok(ranges.any(|range| range.start == offset_of(entry)))
        })
    })
}

fn symbolize(size: usize) -> Outcome<Work> {
    let (file, blob) = (zebin(1, offset_of(size) as usize).0.into_bytes()?, large_blob(size)?);
    work(move || {
        let mut symbolizer = Symbolizer::parse(&file)?;
        symbolizer.attach_visa_debug(&blob)?;
        ask_each(size, |entry| {
            let visa = symbolizer.resolve(offset_of(entry).into()).visa();
            Ok(visa.is_some_and(|visa| visa.index().is_some()))
        })
    })
}
