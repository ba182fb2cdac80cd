//! Writing a blob.

use alloc::vec::Vec;

use elfkit_core::write::Encoder;
use elfkit_core::{Error, ErrorKind, Format, Name, Result};

use super::layout::{Layout, MAGIC, Width};
use super::records::{
    ChannelEnable, DebugInfo, Frame, Interval, Location, MapEntry, Object, RegisterFile, Save,
    SavePoint,
};

impl DebugInfo<'_> {
    /// Writes the blob in its [`layout`](Self::layout).
    ///
    /// A value that the layout cannot hold is an error that names the object; nothing is cut short.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        let mut writer = Writer { out: Encoder::new(Format::Elf64Le), layout: self.layout };
        writer.out.u32(MAGIC);
        writer.list("number of objects", Width::U16, &self.objects, |writer, object| {
            object.check_index_map()?;
            writer.object(object).map_err(|error| error.with_detail(object.name))
        })?;
        Ok(writer.out.into_bytes())
    }
}

struct Writer {
    out: Encoder,
    layout: Layout,
}

impl Writer {
    fn object(&mut self, object: &Object<'_>) -> Result<()> {
        self.name(object.name)?;
        self.out.u32(object.reloc_offset);
        self.map(&object.offset_map)?;
        self.map(&object.index_map)?;
        self.list("number of variables", Width::U32, &object.variables, |writer, variable| {
            writer.name(variable.name)?;
            let written = writer.intervals(Width::U16, &variable.intervals);
            written.map_err(|error| error.with_detail(variable.name))
        })?;
        self.list(
            "number of subroutines",
            Width::U16,
            &object.subroutines,
            |writer, subroutine| {
                writer.name(subroutine.name)?;
                writer.out.u32(subroutine.start_index);
                writer.out.u32(subroutine.end_index);
                let written = writer.intervals(Width::U16, &subroutine.retval);
                written.map_err(|error| error.with_detail(subroutine.name))
            },
        )?;
        self.frame(&object.frame)
    }

    fn map(&mut self, entries: &[MapEntry]) -> Result<()> {
        self.list("number of map entries", Width::U32, entries, |writer, entry| {
            writer.out.u32(entry.visa);
            writer.out.u32(entry.offset);
            Ok(())
        })
    }

    fn frame(&mut self, frame: &Frame) -> Result<()> {
        self.out.u16(frame.size);
        for intervals in [&frame.be_fp, &frame.caller_be_fp, &frame.return_address] {
            self.out.u8(intervals.is_some().into());
            if let Some(intervals) = intervals {
                self.intervals(Width::U32, intervals)?;
            }
        }
        let channel_enable = frame.channel_enable.unwrap_or(ChannelEnable::NOT_SAVED);
        if self.layout.has_channel_enable() {
            self.out.u16(channel_enable.frame_offset);
            self.out.u16(channel_enable.store_offset);
        } else if channel_enable.is_saved() {
            return Err(refused("channel-enable save", "needs layout 4"));
        }
        self.save_points(Width::U16, &frame.callee_saves)?;
        self.save_points(self.layout.caller_save_count(), &frame.caller_saves)
    }

    fn save_points(&mut self, count: Width, points: &[SavePoint]) -> Result<()> {
        self.list("number of save points", count, points, |writer, point| {
            writer.out.u32(point.offset);
            writer.list("number of saves", Width::U16, &point.saves, Self::save)
        })
    }

    fn save(&mut self, save: &Save) -> Result<()> {
        self.out.u16(save.src_offset);
        self.out.u16(save.size);
        let is_in_register = match save.location {
            Location::Register { file: RegisterFile::General, .. } => true,
            Location::Register { .. } => {
                return Err(refused("register save", "must be in memory or a general register"));
            }
            Location::Frame(_) | Location::Scratch(_) => false,
        };
        self.out.u8(is_in_register.into());
        self.location(save.location)
    }

    fn intervals(&mut self, bounds: Width, intervals: &[Interval]) -> Result<()> {
        self.list("number of live intervals", Width::U16, intervals, |writer, interval| {
            writer.number("start of a live interval", bounds, interval.start.into())?;
            writer.number("end of a live interval", bounds, interval.end.into())?;
            writer.out.u8(interval.virtual_type as u8);
            writer.out.u8(interval.location.physical_type());
            writer.location(interval.location)
        })
    }

    fn location(&mut self, location: Location) -> Result<()> {
        match location {
            Location::Register { reg, subreg, .. } => {
                self.out.u16(reg);
                self.out.u16(subreg);
            }
            Location::Frame(offset) | Location::Scratch(offset) if offset << 1 >> 1 != offset => {
                return Err(refused("memory location", "exceeds 31 bits").with_detail(location));
            }
            Location::Frame(offset) => self.out.i32(offset & !Location::ABSOLUTE_BIT),
            Location::Scratch(offset) => self.out.i32(offset | Location::ABSOLUTE_BIT),
        }
        Ok(())
    }

    fn name(&mut self, name: Name<'_>) -> Result<()> {
        self.number("length of a name", self.layout.name_length(), name.as_bytes().len() as u64)?;
        self.out.bytes(name.as_bytes());
        Ok(())
    }

    fn list<T>(
        &mut self,
        what: &'static str,
        count: Width,
        items: &[T],
        mut write: impl FnMut(&mut Self, &T) -> Result<()>,
    ) -> Result<()> {
        self.number(what, count, items.len() as u64)?;
        items.iter().try_for_each(|item| write(self, item))
    }

    fn number(&mut self, what: &'static str, width: Width, value: u64) -> Result<()> {
        let written = match width {
            Width::U8 => value.try_into().map(|value| self.out.u8(value)),
            Width::U16 => value.try_into().map(|value| self.out.u16(value)),
            Width::U32 => value.try_into().map(|value| self.out.u32(value)),
        };
        written.map_err(|_| refused(what, "too large for this layout").with_value(value))
    }
}

fn refused(what: &'static str, problem: &'static str) -> Error {
    Error::new(ErrorKind::InvalidRequest, what, problem)
}
