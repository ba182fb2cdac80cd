//! Every field of an object, for programs.

use elfkit_core::Result;
use elfkit_core::sink::{Describe, Sink, Value};

use super::object_map::ObjectMap;
use super::text;
use crate::blob::records::{Frame, Interval, Location, MapEntry, SavePoint};

impl Describe for ObjectMap<'_, '_> {
    fn describe(&self, out: &mut dyn Sink) -> Result<()> {
        if out.is_brief() {
            return text::describe(*self, out);
        }
        let object = self.stored();
        let stored = |entry: &MapEntry| (entry.visa, entry.offset);
        out.field("name", Value::Symbol(object.name));
        out.field("reloc_offset", object.reloc_offset);
        pairs("offset_map", object.offset_map.iter().map(stored), out)?;
        pairs("index_map", object.index_map.iter().map(stored), out)?;
        each("variables", &object.variables, out, |variable, out| {
            out.field("name", variable.name);
            intervals("intervals", &variable.intervals, out)
        })?;
        each("subroutines", object.subroutines.iter().enumerate(), out, |(n, subroutine), out| {
            out.field("name", Value::Symbol(subroutine.name));
            out.field("start_index", subroutine.start_index);
            out.field("end_index", subroutine.end_index);
            out.field("gen_start", self.subroutine_start(n));
            intervals("retval", &subroutine.retval, out)
        })?;
        out.map("frame", |out| frame(&object.frame, out))?;
        pairs("gen_to_visa", self.gen_to_visa(), out)?;
        out.list("visa_to_gen", |out| {
            self.visa_to_gen().try_for_each(|(index, offsets)| {
                out.list("", |out| {
                    out.item(index);
                    out.items("", offsets);
                    Ok(())
                })
            })
        })?;
        pairs("gen_to_size", self.gen_to_size(), out)
    }
}

fn frame(frame: &Frame, out: &mut dyn Sink) -> Result<()> {
    out.field("size", frame.size);
    for (key, value) in [
        ("be_fp", &frame.be_fp),
        ("caller_be_fp", &frame.caller_be_fp),
        ("return_address", &frame.return_address),
    ] {
        match value {
            Some(value) => intervals(key, value, out)?,
            None => out.field(key, Value::Null),
        }
    }
    out.field("ce_offset", frame.channel_enable.map(|save| save.frame_offset));
    out.field("ce_store_ip", frame.channel_enable.map(|save| save.store_offset));
    each("callee_saves", &frame.callee_saves, out, save_point)?;
    each("caller_saves", &frame.caller_saves, out, save_point)
}

fn save_point(point: &SavePoint, out: &mut dyn Sink) -> Result<()> {
    out.field("gen_offset", point.offset);
    each("saves", &point.saves, out, |save, out| {
        out.field("src_offset", save.src_offset);
        out.field("size", save.size);
        location(save.location, out);
        Ok(())
    })
}

fn intervals(key: &str, intervals: &[Interval], out: &mut dyn Sink) -> Result<()> {
    each(key, intervals, out, |interval, out| {
        out.field("start", interval.start);
        out.field("end", interval.end);
        out.field("virtual_type", interval.virtual_type as u8);
        out.field("physical_type", interval.location.physical_type());
        location(interval.location, out);
        Ok(())
    })
}

fn location(location: Location, out: &mut dyn Sink) {
    match location {
        Location::Register { reg, subreg, .. } => {
            out.field("reg", reg);
            out.field("subreg", subreg);
        }
        Location::Frame(offset) | Location::Scratch(offset) => {
            out.field("offset", offset);
            out.field("absolute", matches!(location, Location::Scratch(_)));
        }
    }
}

fn pairs(key: &str, pairs: impl Iterator<Item = (u32, u32)>, out: &mut dyn Sink) -> Result<()> {
    out.list(key, |out| {
        pairs.for_each(|(first, second)| out.items("", [first, second]));
        Ok(())
    })
}

fn each<T>(
    key: &str,
    items: impl IntoIterator<Item = T>,
    out: &mut dyn Sink,
    describe: impl Fn(T, &mut dyn Sink) -> Result<()>,
) -> Result<()> {
    out.list(key, |out| items.into_iter().try_for_each(|item| out.row(|out| describe(item, out))))
}
