//! The records of a blob, the same for reading and for writing.

use alloc::vec::Vec;

use elfkit_core::{Error, ErrorKind, Name, Result};

use super::layout::Layout;

/// The vISA debug info of one kernel, field for field. Names borrow the input.
///
/// For queries, make a [`VisaMap`](crate::VisaMap) of it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct DebugInfo<'a> {
    /// The layout that it was read in, and will be written in.
    pub layout: Layout,
    /// The kernel, and then its stack-call functions in no particular order.
    pub objects: Vec<Object<'a>>,
}

impl<'a> DebugInfo<'a> {
    /// A blob of these objects. The first is the kernel.
    pub fn new(layout: Layout, objects: Vec<Object<'a>>) -> Self {
        Self { layout, objects }
    }
}

/// A compiled object: a kernel or a stack-call function. Each has its own vISA numbering.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Object<'a> {
    /// The compiler's name for it.
    pub name: Name<'a>,
    /// The GEN offset at which it starts. The offsets in its other fields count from here.
    pub reloc_offset: u32,
    /// From byte offsets in the vISA binary to code. Current compilers leave it empty.
    pub offset_map: Vec<MapEntry>,
    /// From vISA indices to runs of code, in code order. The last entry only marks the end.
    pub index_map: Vec<MapEntry>,
    /// Its virtual registers.
    pub variables: Vec<Variable<'a>>,
    /// The subroutines inside it, which share its numbering.
    pub subroutines: Vec<Subroutine<'a>>,
    /// Its call-frame info.
    pub frame: Frame,
}

impl<'a> Object<'a> {
    /// An object with empty tables.
    pub fn new(name: impl Into<Name<'a>>, reloc_offset: u32) -> Self {
        Self { name: name.into(), reloc_offset, ..Self::default() }
    }

    /// Holds an object that the caller made to the rules that reading enforces.
    pub(crate) fn check_index_map(&self) -> Result<()> {
        let mut previous = 0;
        for entry in &self.index_map {
            if let Some(problem) = entry.problem(previous, self.reloc_offset) {
                let error = Error::new(ErrorKind::InvalidRequest, "vISA index map", problem);
                return Err(error.with_value(entry.offset.into()).with_detail(self.name));
            }
            previous = entry.offset;
        }
        Ok(())
    }
}

/// An entry of an object's index map or offset map.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct MapEntry {
    /// The vISA index, or in the offset map a byte offset in the vISA binary.
    pub visa: u32,
    /// The offset of the code from the start of the object.
    pub offset: u32,
}

impl MapEntry {
    /// The code for `visa` starts `offset` bytes into the object.
    pub fn new(visa: u32, offset: u32) -> Self {
        Self { visa, offset }
    }

    /// Why the entry cannot follow one at `previous` in an index map, if it cannot.
    pub(super) fn problem(self, previous: u32, reloc_offset: u32) -> Option<&'static str> {
        if self.offset < previous {
            return Some("a GEN offset is lower than the one before it");
        }
        reloc_offset.checked_add(self.offset).is_none().then_some("a GEN offset exceeds 32 bits")
    }
}

/// A virtual register, such as `V33` or `P1`. It is not a variable of the source program.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Variable<'a> {
    /// Its name in the vISA assembly.
    pub name: Name<'a>,
    /// Where it lives, by vISA index.
    pub intervals: Vec<Interval>,
}

impl<'a> Variable<'a> {
    /// A variable that lives in `intervals`.
    pub fn new(name: impl Into<Name<'a>>, intervals: Vec<Interval>) -> Self {
        Self { name: name.into(), intervals }
    }
}

/// A function that is called without a stack frame, and lies inside its caller's object.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Subroutine<'a> {
    /// The compiler's name for it.
    pub name: Name<'a>,
    /// Its first vISA index.
    pub start_index: u32,
    /// Its last vISA index.
    pub end_index: u32,
    /// Where its return address is kept, by vISA index.
    pub retval: Vec<Interval>,
}

impl<'a> Subroutine<'a> {
    /// A subroutine with these vISA indices, both included.
    pub fn new(name: impl Into<Name<'a>>, start_index: u32, end_index: u32) -> Self {
        Self { name: name.into(), start_index, end_index, retval: Vec::new() }
    }
}

/// Where a value lives for a while.
///
/// The bounds are vISA indices cut to 16 bits, or in a [`Frame`] offsets in the object.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Interval {
    /// The first index or offset.
    pub start: u32,
    /// The last index or offset.
    pub end: u32,
    /// The kind of register that the value has in vISA.
    pub virtual_type: RegisterFile,
    /// Where the hardware keeps it.
    pub location: Location,
}

impl Interval {
    /// A value of `virtual_type` that is in `location` from `start` to `end`.
    pub fn new(start: u32, end: u32, virtual_type: RegisterFile, location: Location) -> Self {
        Self { start, end, virtual_type, location }
    }
}

/// A kind of register.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum RegisterFile {
    /// Address registers.
    Address = 0,
    /// Flag registers.
    Flag = 1,
    /// General registers (GRF).
    General = 2,
}

/// A register or a place in memory. It displays as `r12.4`, `f0.1`, `[fp+0x20]` or `[scratch+0x40]`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Location {
    /// In a register.
    Register {
        /// Its kind.
        file: RegisterFile,
        /// Its number.
        reg: u16,
        /// The place inside it: bytes, for a general register.
        subreg: u16,
    },
    /// At this offset from the frame pointer. It must fit 31 bits.
    Frame(i32),
    /// At this absolute offset in scratch memory. It must fit 31 bits.
    Scratch(i32),
}

impl Location {
    pub(crate) const MEMORY_TYPE: u8 = 3;
    pub(super) const ABSOLUTE_BIT: i32 = i32::MIN;

    pub(crate) fn physical_type(self) -> u8 {
        match self {
            Self::Register { file, .. } => file as u8,
            Self::Frame(_) | Self::Scratch(_) => Self::MEMORY_TYPE,
        }
    }
}

impl core::fmt::Display for Location {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        let (base, offset) = match *self {
            Self::Register { file, reg, subreg } => {
                let letter = match file {
                    RegisterFile::Address => 'a',
                    RegisterFile::Flag => 'f',
                    RegisterFile::General => 'r',
                };
                return write!(f, "{letter}{reg}.{subreg}");
            }
            Self::Frame(offset) => ("fp", offset),
            Self::Scratch(offset) => ("scratch", offset),
        };
        write!(f, "[{base}{}{:#x}]", if offset < 0 { '-' } else { '+' }, offset.unsigned_abs())
    }
}

/// The call-frame info of an object. Its offsets count from the start of the object.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Frame {
    /// The size of the frame in bytes.
    pub size: u16,
    /// Where the frame pointer is.
    pub be_fp: Option<Vec<Interval>>,
    /// Where the caller's frame pointer is.
    pub caller_be_fp: Option<Vec<Interval>>,
    /// Where the return address is.
    pub return_address: Option<Vec<Interval>>,
    /// The save of the channel-enable register, from [`Layout::V4`] on.
    pub channel_enable: Option<ChannelEnable>,
    /// The registers that it saves for its caller.
    pub callee_saves: Vec<SavePoint>,
    /// The registers that it saves around its own calls.
    pub caller_saves: Vec<SavePoint>,
}

/// Where and when the channel-enable register is saved.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ChannelEnable {
    /// The offset in the frame, or 0xffff if it is not saved.
    pub frame_offset: u16,
    /// The offset in the object just after the store.
    pub store_offset: u16,
}

impl ChannelEnable {
    /// What a frame that does not save the register stores.
    pub const NOT_SAVED: Self = Self::new(0xffff, 0);

    /// The register is at `frame_offset` once the code has reached `store_offset`.
    pub const fn new(frame_offset: u16, store_offset: u16) -> Self {
        Self { frame_offset, store_offset }
    }

    pub(crate) fn is_saved(self) -> bool {
        self.frame_offset != Self::NOT_SAVED.frame_offset
    }
}

/// All that is saved from one place in the code on.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct SavePoint {
    /// The offset in the object just after the saving or restoring instruction.
    pub offset: u32,
    /// What is saved. Empty once all is restored.
    pub saves: Vec<Save>,
}

impl SavePoint {
    /// From `offset` on, `saves` are saved.
    pub fn new(offset: u32, saves: Vec<Save>) -> Self {
        Self { offset, saves }
    }
}

/// A saved part of the general registers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Save {
    /// The register's number times the register size, which is 32 or 64 bytes and not stored.
    pub src_offset: u16,
    /// The number of bytes.
    pub size: u16,
    /// Where they are: in memory or in a general register.
    pub location: Location,
}

impl Save {
    /// `size` bytes from `src_offset` in the general registers are in `location`.
    pub fn new(src_offset: u16, size: u16, location: Location) -> Self {
        Self { src_offset, size, location }
    }
}
