//! An answer as lines of text.

use std::fmt::{self, Display, Write};

use elfkit_core::Name;
use elfkit_core::sink::Sink;
use elfkit_gpu::symbolize::{Resolution, SourceLine};

/// One line for the address, and one for each frame unless the symbol is the only one.
pub(super) fn print(query: &str, found: &Resolution<'_>, demangles: bool, out: &mut dyn Sink) {
    let symbol = found.symbol().map(|symbol| symbol.name());
    let mut line = String::with_capacity(256);
    _ = match (symbol, found.offset()) {
        (Some(_), Some(offset)) => write!(line, "{}+{offset:#x}", name(symbol, demangles)),
        _ => line.write_str("??"),
    };
    if line != query {
        line.insert_str(0, "  ");
        line.insert_str(0, &query[..query.floor_char_boundary(200)]);
    }
    let listed = match found.frames() {
        [only] if only.function() == symbol => &[],
        all => all,
    };
    if listed.is_empty() && found.source().is_some() {
        _ = write!(line, "  {}", place(found.source()));
    }
    if let Some(visa) = found.answer().visa() {
        let index = visa.index().map_or("prologue".to_owned(), |index| index.to_string());
        _ = write!(line, "  vISA {index} of {}", name(Some(visa.object()), demangles));
        if visa.subroutine().is_some() {
            _ = write!(line, ", subroutine {}", name(visa.subroutine(), demangles));
        }
    }
    out.remark(format_args!("{line}"));
    for (depth, frame) in listed.iter().enumerate() {
        let relation = if depth == 0 { "in" } else { "inlined into" };
        let (function, source) = (name(frame.function(), demangles), place(frame.source()));
        line.clear();
        _ = write!(line, "    {relation} {function} at {source}");
        out.remark(format_args!("{line}"));
    }
}

fn name(name: Option<Name<'_>>, demangles: bool) -> impl Display {
    fmt::from_fn(move |f| match name.filter(|_| demangles).and_then(elfkit_gpu::demangle) {
        Some(readable) => f.write_str(&readable),
        None => name.unwrap_or("??".into()).fmt(f),
    })
}

fn place(source: Option<SourceLine<'_>>) -> impl Display {
    fmt::from_fn(move |f| match source {
        Some(at) => write!(f, "{}:{}:{}", name(at.file(), false), at.line(), at.column()),
        None => f.write_str("??"),
    })
}
