//! Program debug data: ocloc's `.dbg` file, and the debug section of a patch-token ELF.

use alloc::vec::Vec;

use elfkit_core::{Cursor, ErrorKind, Name, Result};

use super::kernel::{DebugParts, Kernel, padded_name};
use super::target::Target;

/// `CTNI`. The device binary of a patch-token ELF starts with it too.
pub(super) const MAGIC: u32 = 0x494e_5443;
const WHAT: &str = "program debug data";
const KERNEL_HEADER_SIZE: usize = 12;

/// One DWARF file for each kernel of a program, in a container that is not ELF.
#[derive(Clone, Copy, Debug)]
pub struct ProgramDebugData<'a> {
    gfx_core: u32,
    kernel_count: u32,
    kernels: Cursor<'a>,
}

impl<'a> ProgramDebugData<'a> {
    /// Reads the header. A bare device binary, which has the same magic number, is refused.
    pub fn parse(data: &'a [u8]) -> Result<Self> {
        Self::read(Cursor::new(data, WHAT))
    }

    pub(super) fn read(cursor: Cursor<'a>) -> Result<Self> {
        let start = cursor.named(WHAT);
        let mut cursor = after_magic(start)?;
        let [_version, size, gfx_core, _stepping, _pointer_size, kernel_count] =
            words(&mut cursor)?;
        // A device binary has its GPU and pointer size in these places. Cores begin at 11, Gen8.
        if size != 0 && matches!(gfx_core, 4 | 8) {
            let problem = "it is a bare device binary (.gen, .progbin): use the ELF file around it";
            return Err(start.error(ErrorKind::Unsupported, problem));
        }
        Ok(Self { gfx_core, kernel_count, kernels: cursor })
    }

    /// The GPU.
    pub fn target(&self) -> Target {
        Target::of_core(self.gfx_core)
    }

    /// The kernels in stored order. They have names and debug data, but no code.
    ///
    /// One that is cut short ends the list, with its [`error`](Kernel::error).
    pub fn kernels(&self) -> Result<Vec<Kernel<'a>>> {
        let mut cursor = self.kernels;
        let count = cursor.check_count(self.kernel_count.into(), KERNEL_HEADER_SIZE)?;
        let mut kernels = Vec::new();
        for _ in 0..count {
            let mut name = Name::default();
            let parts = read_kernel(&mut cursor, &mut name);
            let error = parts.as_ref().err().cloned();
            let is_last = error.is_some();
            kernels.push(Kernel { error, debug: parts.map(Some), ..Kernel::new(name) });
            if is_last {
                break;
            }
        }
        Ok(kernels)
    }
}

/// Sets `name` even if what follows it is damaged.
fn read_kernel<'a>(cursor: &mut Cursor<'a>, name: &mut Name<'a>) -> Result<DebugParts<'a>> {
    let [name_size, elf_size, blob_size] = words(cursor)?;
    *name = padded_name(cursor, u64::from(name_size).next_multiple_of(4))?;
    let elf = cursor.take(elf_size.into(), "kernel's debug ELF")?.rest();
    let blob = cursor.take(blob_size.into(), "kernel's vISA debug info")?;
    Ok(DebugParts { elf, blob })
}

pub(super) fn after_magic(start: Cursor<'_>) -> Result<Cursor<'_>> {
    let mut cursor = start;
    match cursor.u32() {
        Ok(MAGIC) => Ok(cursor),
        _ => Err(start.error(ErrorKind::WrongFormat, "the magic number is missing")),
    }
}

pub(super) fn words<const N: usize>(cursor: &mut Cursor<'_>) -> Result<[u32; N]> {
    let mut words = [0; N];
    for word in &mut words {
        *word = cursor.u32()?;
    }
    Ok(words)
}
