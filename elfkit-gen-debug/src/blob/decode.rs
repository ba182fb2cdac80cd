//! Reading a blob, in whichever layout fits.

use alloc::vec::Vec;

use elfkit_core::{Cursor, Error, ErrorKind, Name, Result};

use super::layout::{Layout, MAGIC, Width};
use super::records::{
    ChannelEnable, DebugInfo, Frame, Interval, Location, MapEntry, Object, RegisterFile, Save,
    SavePoint, Subroutine, Variable,
};

const WHAT: &str = "vISA debug info";

// The fewest bytes that each record takes in any layout.
const OBJECT_SIZE: usize = 28;
const MAP_ENTRY_SIZE: usize = 8;
const VARIABLE_SIZE: usize = 3;
const SUBROUTINE_SIZE: usize = 11;
const INTERVAL_SIZE: usize = 10;
const SAVE_POINT_SIZE: usize = 6;
const SAVE_SIZE: usize = 9;

impl<'a> DebugInfo<'a> {
    /// Reads a whole blob, in the newest layout that ends at its last byte.
    ///
    /// If none does, the error is that of the layout that got furthest.
    pub fn parse(data: &'a [u8]) -> Result<Self> {
        Self::read(Cursor::new(data, WHAT), 0)
    }

    /// Reads a blob that up to `max_padding` zero bytes may follow.
    pub(crate) fn read(input: Cursor<'a>, max_padding: usize) -> Result<Self> {
        let start = input.named(WHAT);
        let mut cursor = start;
        if cursor.u32() != Ok(MAGIC) {
            return Err(start.error(ErrorKind::WrongFormat, "the magic number is missing"));
        }
        let mut furthest = (0, start.malformed("no layout fits"));
        let mut closest = Vec::new();
        for layout in Layout::NEWEST_FIRST {
            let mut reader = Reader { cursor, layout, unchecked: 0 };
            let failure = match reader.blob(max_padding) {
                Ok(info) => return Ok(info),
                Err(error) => (reader.cursor.position().saturating_sub(reader.unchecked), error),
            };
            if failure.0 > furthest.0 {
                (furthest, closest) = (failure, alloc::vec![layout]);
            } else if failure == furthest {
                closest.push(layout);
            }
        }
        Err(name_layouts(furthest.1, &closest))
    }
}

fn name_layouts(error: Error, closest: &[Layout]) -> Error {
    let numbers: Vec<_> =
        closest.iter().rev().map(|layout| alloc::format!("{}", layout.number())).collect();
    error.with_detail(format_args!("no layout fits; layout {} came closest", numbers.join(" or ")))
}

struct Reader<'a> {
    cursor: Cursor<'a>,
    layout: Layout,
    /// The bytes read in which any value would do. A wrong layout can misread a length and pass
    /// over many of them, so they do not count as progress.
    unchecked: u64,
}

impl<'a> Reader<'a> {
    fn blob(&mut self, max_padding: usize) -> Result<DebugInfo<'a>> {
        let objects = self.list("vISA object list", Width::U16, OBJECT_SIZE, Self::object)?;
        let rest = self.cursor.rest();
        if rest.len() > max_padding || rest.iter().any(|&byte| byte != 0) {
            let error = self.cursor.named(WHAT).malformed("bytes are left after the last object");
            return Err(error.with_value(rest.len() as u64));
        }
        Ok(DebugInfo { layout: self.layout, objects })
    }

    fn object(&mut self) -> Result<Object<'a>> {
        self.enter("vISA object");
        let name = self.name()?;
        let reloc_offset = self.cursor.u32()?;
        Ok(Object {
            name,
            reloc_offset,
            offset_map: self.offset_map()?,
            index_map: self.index_map(reloc_offset)?,
            variables: self.list("vISA variables", Width::U32, VARIABLE_SIZE, Self::variable)?,
            subroutines: self.list(
                "vISA subroutines",
                Width::U16,
                SUBROUTINE_SIZE,
                Self::subroutine,
            )?,
            frame: self.frame()?,
        })
    }

    fn entry(&mut self) -> Result<MapEntry> {
        Ok(MapEntry { visa: self.cursor.u32()?, offset: self.cursor.u32()? })
    }

    fn offset_map(&mut self) -> Result<Vec<MapEntry>> {
        self.list("vISA offset map", Width::U32, MAP_ENTRY_SIZE, |reader| {
            reader.unchecked = reader.unchecked.saturating_add(MAP_ENTRY_SIZE as u64);
            reader.entry()
        })
    }

    fn index_map(&mut self, reloc_offset: u32) -> Result<Vec<MapEntry>> {
        let mut previous = 0;
        self.list("vISA index map", Width::U32, MAP_ENTRY_SIZE, |reader| {
            let place = reader.cursor;
            let entry = reader.entry()?;
            if let Some(problem) = entry.problem(previous, reloc_offset) {
                return Err(place.malformed(problem).with_value(entry.offset.into()));
            }
            previous = entry.offset;
            Ok(entry)
        })
    }

    fn variable(&mut self) -> Result<Variable<'a>> {
        Ok(Variable { name: self.name()?, intervals: self.intervals(Width::U16)? })
    }

    fn subroutine(&mut self) -> Result<Subroutine<'a>> {
        Ok(Subroutine {
            name: self.name()?,
            start_index: self.cursor.u32()?,
            end_index: self.cursor.u32()?,
            retval: self.intervals(Width::U16)?,
        })
    }

    fn frame(&mut self) -> Result<Frame> {
        self.enter("vISA call frame");
        Ok(Frame {
            size: self.cursor.u16()?,
            be_fp: self.frame_intervals()?,
            caller_be_fp: self.frame_intervals()?,
            return_address: self.frame_intervals()?,
            channel_enable: match self.layout.has_channel_enable() {
                true => Some(ChannelEnable::new(self.cursor.u16()?, self.cursor.u16()?)),
                false => None,
            },
            callee_saves: self.save_points("vISA callee saves", Width::U16)?,
            caller_saves: self.save_points("vISA caller saves", self.layout.caller_save_count())?,
        })
    }

    fn frame_intervals(&mut self) -> Result<Option<Vec<Interval>>> {
        let is_present = self.cursor.u8()? != 0;
        is_present.then(|| self.intervals(Width::U32)).transpose()
    }

    fn save_points(&mut self, structure: &'static str, count: Width) -> Result<Vec<SavePoint>> {
        self.list(structure, count, SAVE_POINT_SIZE, |reader| {
            let offset = reader.cursor.u32()?;
            Ok(SavePoint { offset, saves: reader.items(Width::U16, SAVE_SIZE, Self::save)? })
        })
    }

    fn save(&mut self) -> Result<Save> {
        let (src_offset, size) = (self.cursor.u16()?, self.cursor.u16()?);
        let location = match self.cursor.u8()? {
            0 => self.memory()?,
            _ => self.register(RegisterFile::General)?,
        };
        Ok(Save { src_offset, size, location })
    }

    fn intervals(&mut self, bounds: Width) -> Result<Vec<Interval>> {
        self.items(Width::U16, INTERVAL_SIZE, |reader| {
            let (start, end) = (reader.number(bounds)?, reader.number(bounds)?);
            let virtual_type = reader.register_file("unknown virtual type")?;
            let location = if reader.cursor.rest().first() == Some(&Location::MEMORY_TYPE) {
                reader.cursor.u8()?;
                reader.memory()?
            } else {
                let file = reader.register_file("unknown physical type")?;
                reader.register(file)?
            };
            Ok(Interval { start, end, virtual_type, location })
        })
    }

    fn register_file(&mut self, problem: &'static str) -> Result<RegisterFile> {
        let place = self.cursor;
        match self.cursor.u8()? {
            0 => Ok(RegisterFile::Address),
            1 => Ok(RegisterFile::Flag),
            2 => Ok(RegisterFile::General),
            other => Err(place.malformed(problem).with_value(other.into())),
        }
    }

    fn register(&mut self, file: RegisterFile) -> Result<Location> {
        Ok(Location::Register { file, reg: self.cursor.u16()?, subreg: self.cursor.u16()? })
    }

    fn memory(&mut self) -> Result<Location> {
        let word = self.cursor.i32()?;
        // The offset is signed, and its sign is bit 30.
        let offset = word << 1 >> 1;
        Ok(match word & Location::ABSOLUTE_BIT {
            0 => Location::Frame(offset),
            _ => Location::Scratch(offset),
        })
    }

    fn name(&mut self) -> Result<Name<'a>> {
        let length = self.number(self.layout.name_length())?;
        let name = self.cursor.bytes(length.into())?;
        self.unchecked = self.unchecked.saturating_add(length.into());
        Ok(Name::new(name))
    }

    fn number(&mut self, width: Width) -> Result<u32> {
        match width {
            Width::U8 => self.cursor.u8().map(u32::from),
            Width::U16 => self.cursor.u16().map(u32::from),
            Width::U32 => self.cursor.u32(),
        }
    }

    fn enter(&mut self, structure: &'static str) {
        self.cursor = self.cursor.named(structure);
    }

    fn list<T>(
        &mut self,
        structure: &'static str,
        count: Width,
        item_size: usize,
        read: impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<Vec<T>> {
        self.enter(structure);
        self.items(count, item_size, read)
    }

    fn items<T>(
        &mut self,
        count: Width,
        item_size: usize,
        mut read: impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<Vec<T>> {
        let place = self.cursor.offset();
        let count = self.number(count)?;
        let count = self.cursor.check_count(count.into(), item_size).map_err(|e| e.at(place))?;
        let mut items = Vec::with_capacity(count);
        for _ in 0..count {
            items.push(read(self)?);
        }
        Ok(items)
    }
}
