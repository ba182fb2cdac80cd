//! Line tables, and the images that a profiler loads.

use std::sync::Arc;

use elfkit_core::Format;
use elfkit_core::abi::{EM_X86_64, RelocationType, SHT_PROGBITS};
use elfkit_core::read::RelocationEncoding;
use elfkit_core::write::{Builder, Encoder, NewRelocation, NewSection, SymbolId};
use elfkit_gpu::symbolize::{Answer, LoadedImages, Symbolizer};

use super::intel::zebin;
use super::job::{Job, Outcome, Work, ask_each, name, work};
use super::objects::{FUNCTION_SIZE, add_functions};

pub(super) const JOBS: &[Job] = &[
    Job::new("line tables: frames of each function, one table", 5_000, |size| frames(size, size)),
    Job::new("line tables: frames of each function, a table each", 1_000, |size| frames(size, 1)),
    Job::new("line tables: frames of each Intel kernel", 500, kernel_frames),
    Job::new("loader events: load, resolve and unload images", 10_000, loaded_images),
];

const FORMAT: Format = Format::Elf64Le;
/// On x86-64 and on Intel's GPUs.
const ABSOLUTE_64: RelocationType = RelocationType(1);

/// A unit with a line table, low and high PC, and a function with a name, low and high PC.
const ABBREVIATIONS: &[u8] = &[
    1, 0x11, 1, 0x10, 0x17, 0x11, 0x01, 0x12, 0x06, 0, 0, //
    2, 0x2e, 0, 0x03, 0x08, 0x11, 0x01, 0x12, 0x06, 0, 0, 0,
];
/// From `minimum_instruction_length` on: the usual opcodes, no directories and one file.
const LINE_HEADER: &[u8] =
    b"\x01\x01\x01\xfb\x0e\x0d\0\x01\x01\x01\x01\0\0\0\x01\0\0\x01\0a.c\0\0\0\0\0";
const SET_ADDRESS: &[u8] = &[0, 9, 2];
const ADVANCE_LINE: u8 = 3;
const ROW_THEN_END: &[u8] = &[1, 2, FUNCTION_SIZE as u8, 0, 1, 1];

/// A DWARF 4 section that is being written.
struct DebugSection {
    out: Encoder,
    relocations: Vec<NewRelocation>,
    /// Where each unit or table starts.
    starts: Vec<usize>,
}

impl DebugSection {
    fn new() -> Self {
        Self { out: Encoder::new(FORMAT), relocations: Vec::new(), starts: Vec::new() }
    }

    fn start_unit(&mut self) {
        self.starts.push(self.out.position() as usize);
        self.out.u32(0);
        self.out.u16(4);
    }

    fn address(&mut self, symbol: SymbolId) {
        self.relocations.push(NewRelocation::new(self.out.position(), ABSOLUTE_64, symbol));
        self.out.u64(0);
    }

    fn add_to(mut self, file: &mut Builder<'_>, name: &str) {
        let mut bytes = self.out.into_bytes();
        self.starts.push(bytes.len());
        for unit in self.starts.windows(2) {
            let length = (unit[1] - unit[0] - 4) as u32;
            bytes[unit[0]..][..4].copy_from_slice(&length.to_le_bytes());
        }
        let section = file.add_section(NewSection::new(name, SHT_PROGBITS).with_contents(bytes));
        file.add_relocations(section, RelocationEncoding::Rela, self.relocations);
    }
}

/// Finishes `file` with debug info that puts function `n` on line `n + 1`.
fn with_dwarf(mut file: Builder<'_>, functions: &[SymbolId], per_unit: usize) -> Outcome<Vec<u8>> {
    let (mut info, mut lines) = (DebugSection::new(), DebugSection::new());
    for (unit, first) in functions.chunks(per_unit).zip((0..).step_by(per_unit)) {
        info.start_unit();
        info.out.bytes(&[0, 0, 0, 0, 8, 1]);
        info.out.u32(lines.out.position() as u32);
        info.address(unit[0]);
        info.out.u32((unit.len() * FUNCTION_SIZE) as u32);
        lines.start_unit();
        lines.out.u32(LINE_HEADER.len() as u32);
        lines.out.bytes(LINE_HEADER);
        for (&function, number) in unit.iter().zip(first..) {
            info.out.u8(2);
            info.out.string(name(number))?;
            info.address(function);
            info.out.u32(FUNCTION_SIZE as u32);
            lines.out.bytes(SET_ADDRESS);
            lines.address(function);
            lines.out.u8(ADVANCE_LINE);
            lines.out.sleb128(number as i64);
            lines.out.bytes(ROW_THEN_END);
        }
        info.out.u8(0);
    }
    file.add_section(NewSection::new(".debug_abbrev", SHT_PROGBITS).with_contents(ABBREVIATIONS));
    info.add_to(&mut file, ".debug_info");
    lines.add_to(&mut file, ".debug_line");
    Ok(file.into_bytes()?)
}

fn object(functions: usize, per_unit: usize) -> Outcome<Vec<u8>> {
    let mut file = Builder::relocatable(FORMAT, EM_X86_64);
    let symbols = add_functions(&mut file, functions);
    with_dwarf(file, &symbols, per_unit)
}

fn is_in_function(answer: Answer<'_>, number: usize) -> Outcome<bool> {
    let frames = answer.frames()?;
    let frame = frames.first().ok_or("no frame")?;
    Ok(frame.function().is_some_and(|function| function == name(number).as_str())
        && frame.source().is_some_and(|source| source.line() as usize == number + 1))
}

fn frames(size: usize, per_unit: usize) -> Outcome<Work> {
    let file = object(size, per_unit)?;
    work(move || {
        let symbolizer = Symbolizer::parse(&file)?;
        ask_each(size, |n| is_in_function(symbolizer.resolve((n * FUNCTION_SIZE) as u64), n))
    })
}

fn kernel_frames(size: usize) -> Outcome<Work> {
    let (file, kernels) = zebin(size, FUNCTION_SIZE);
    let file = with_dwarf(file, &kernels, 1)?;
    work(move || {
        let symbolizer = Symbolizer::parse(&file)?;
        ask_each(size, |number| is_in_function(symbolizer.symbol(name(number))?.resolve(0), number))
    })
}

fn loaded_images(size: usize) -> Outcome<Work> {
    let image = Arc::new(Symbolizer::parse(&object(1, 1)?)?);
    let base = |number: usize| (number as u64 + 1) << 16;
    work(move || {
        let mut images = LoadedImages::new();
        let ids = (0..size).map(|number| images.load(base(number), Arc::clone(&image)));
        let ids = ids.collect::<Result<Vec<_>, _>>()?;
        ask_each(size, |number| {
            let found = images.resolve(base(number)).map(|(id, _)| id);
            Ok(found == Some(ids[number]) && images.unload(ids[number]))
        })
    })
}
