//! An object as tables to read beside a disassembly. All offsets count from the kernel's start.

use elfkit_core::Result;
use elfkit_core::sink::{Sink, Value};

use super::object_map::ObjectMap;
use crate::blob::records::{Location, Object};

pub(super) fn describe(map: ObjectMap<'_, '_>, out: &mut dyn Sink) -> Result<()> {
    let (object, extent) = (map.stored(), map.extent());
    out.field("name", Value::Symbol(object.name));
    out.field("offsets", Value::Display(&format_args!("{extent:#x?}")));
    out.field("frame size", object.frame.size);
    code(map, out)?;
    subroutines(map, out)?;
    offset_map(object, out)?;
    variables(object, out)?;
    frame(object, out)?;
    saves(object, out)
}

fn code(map: ObjectMap<'_, '_>, out: &mut dyn Sink) -> Result<()> {
    let (object, tables) = (map.stored(), map.tables);
    let start = object.reloc_offset;
    let prologue = tables.by_offset.first().filter(|first| first.offset > start);
    let prologue = prologue.map(|first| (start, Some(first.offset.saturating_sub(start)), None));
    let runs = tables.code().iter().map(|entry| (entry.offset, entry.size, Some(entry.index)));
    let mut current = None;
    table("code", prologue.into_iter().chain(runs), out, |(offset, size, index), out| {
        out.field("offset", Value::Hex(offset.into()));
        out.field("size", size);
        out.field("vISA", index);
        if !object.subroutines.is_empty() {
            // Like a label in a disassembly, the name stands only where the subroutine starts.
            let previous = core::mem::replace(&mut current, tables.subroutine_at(offset));
            let entered = current.filter(|_| current != previous);
            let name = entered.and_then(|n| object.subroutines.get(n)).map(|found| found.name);
            out.field("start of", Value::Symbol(name.unwrap_or_default()));
        }
    })
}

fn subroutines(map: ObjectMap<'_, '_>, out: &mut dyn Sink) -> Result<()> {
    table("subroutines", map.stored().subroutines.iter().enumerate(), out, |(n, found), out| {
        out.field("offset", map.subroutine_start(n).map(|start| Value::Hex(start.into())));
        out.field("first vISA", found.start_index);
        out.field("last vISA", found.end_index);
        let location = found.retval.first().map(|interval| &interval.location);
        out.field("return address", location.map(|location| Value::Display(location)));
        out.field("name", Value::Symbol(found.name));
    })
}

fn offset_map(object: &Object<'_>, out: &mut dyn Sink) -> Result<()> {
    table("vISA byte offsets", &object.offset_map, out, |entry, out| {
        out.field("offset", in_kernel(object, entry.offset));
        out.field("in vISA", Value::Hex(entry.visa.into()));
    })
}

fn variables(object: &Object<'_>, out: &mut dyn Sink) -> Result<()> {
    let rows = object.variables.iter().flat_map(|variable| {
        // Naming only the first row keeps the output as small as the input.
        let names = [variable.name].into_iter().chain(core::iter::repeat("".into()));
        names.zip(&variable.intervals)
    });
    table("variables", rows, out, |(name, interval), out| {
        out.field("name", name);
        out.field("first vISA", interval.start);
        out.field("last vISA", interval.end);
        out.field("location", Value::Display(&interval.location));
    })
}

fn frame(object: &Object<'_>, out: &mut dyn Sink) -> Result<()> {
    let frame = &object.frame;
    let values = [
        ("frame pointer", &frame.be_fp),
        ("caller's frame pointer", &frame.caller_be_fp),
        ("return address", &frame.return_address),
    ];
    let rows = values.into_iter().flat_map(|(what, intervals)| {
        intervals.iter().flatten().map(move |i| (what, i.start, Some(i.end), i.location))
    });
    let channel_enable = frame.channel_enable.filter(|save| save.is_saved()).map(|save| {
        let location = Location::Frame(save.frame_offset.into());
        ("channel enable", save.store_offset.into(), None, location)
    });
    table("frame", rows.chain(channel_enable), out, |(what, start, end, location), out| {
        out.field("value", what);
        out.field("from", in_kernel(object, start));
        out.field("to", end.map(|end| in_kernel(object, end)));
        out.field("location", Value::Display(&location));
    })
}

fn saves(object: &Object<'_>, out: &mut dyn Sink) -> Result<()> {
    let frame = &object.frame;
    for (key, points) in
        [("callee saves", &frame.callee_saves), ("caller saves", &frame.caller_saves)]
    {
        let rows = points.iter().flat_map(|point| {
            let restored = point.saves.is_empty().then_some(None);
            point.saves.iter().map(Some).chain(restored).map(|save| (point.offset, save))
        });
        table(key, rows, out, |(offset, save), out| {
            out.field("from", in_kernel(object, offset));
            out.field("GRF byte", save.map(|save| save.src_offset));
            out.field("size", save.map(|save| save.size));
            let location = save.map(|save| Value::Display(&save.location));
            out.field("location", location.unwrap_or("all restored".into()));
        })?;
    }
    Ok(())
}

fn in_kernel(object: &Object<'_>, offset: u32) -> Value<'static> {
    Value::Hex(u64::from(object.reloc_offset).saturating_add(offset.into()))
}

/// Adds a table, unless it would be empty.
fn table<T>(
    key: &str,
    rows: impl IntoIterator<Item = T>,
    out: &mut dyn Sink,
    mut describe: impl FnMut(T, &mut dyn Sink),
) -> Result<()> {
    let mut rows = rows.into_iter().peekable();
    if rows.peek().is_none() {
        return Ok(());
    }
    out.table(key, |out| {
        rows.try_for_each(|row| {
            out.row(|out| {
                describe(row, out);
                Ok(())
            })
        })
    })
}
