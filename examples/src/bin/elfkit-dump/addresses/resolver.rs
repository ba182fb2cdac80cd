//! Answers addresses for one input, as text or JSON.

use std::fmt::Write;
use std::path::Path;

use elfkit_core::sink::{Describe, Sink, Value};
use elfkit_core::{ErrorKind, Name, Result};
use elfkit_gpu::symbolize::{Answer, SourceLine, Symbolizer};
use elfkit_tools::read_file;

use super::query::{Failure, Query};
use crate::flags::Input;
use crate::output::Output;
use crate::summary;

pub(super) enum Resolver {
    Image(Box<Symbolizer>),
}

impl Resolver {
    pub(super) fn new(
        input: &Input<'_>,
        debug_file: Option<&Path>,
        at: Option<&str>,
        out: &mut Output,
    ) -> Option<Self> {
        if at.is_some() {
            out.fail("--at applies only to an RGP capture");
        }
        let parsed = Symbolizer::parse_with_limits(input.data, input.shared.limits);
        let mut symbolizer = out.check(parsed.map_err(|error| match error.kind() {
            ErrorKind::WrongFormat => summary::not_elf(input.data),
            _ => error,
        }))?;
        if let Some(path) = debug_file {
            attach(path, out, |data| symbolizer.attach_debug_file(data));
        }
        for path in &input.shared.visa_debug {
            attach(path, out, |data| symbolizer.attach_visa_debug(data));
        }
        if let Some(error) = symbolizer.symbol_table_error() {
            out.fail(error);
        }
        Some(Self::Image(Box::new(symbolizer)))
    }

    /// Fills the open map. A refused query gets an empty answer, so that the rest stay in step.
    pub(super) fn answer(&self, text: &str, out: &mut Output) -> Result<(), Failure> {
        let query = Query::parse(text);
        let address = query.as_ref().ok().filter(|query| query.symbol.is_none());
        let address = address.map(|query| query.offset);
        let mut result = Ok(());
        match self {
            Self::Image(symbolizer) => {
                let answer = query.and_then(|query| look_up(symbolizer, query));
                let shown = *answer.as_ref().unwrap_or(&symbolizer.resolve(u64::MAX));
                let demangles = out.demangles();
                out.part(|out| {
                    result = if out.is_brief() {
                        print(text, &shown, demangles, out)
                    } else {
                        out.field("address", address.map(Value::Hex));
                        shown.describe(out)
                    };
                    Ok(())
                });
                answer?;
            }
        }
        result.map_err(Failure::Image)
    }
}

fn attach(path: &Path, out: &mut Output, attach: impl FnOnce(&[u8]) -> Result<()>) {
    let result = read_file(path).map_err(|error| error.to_string());
    let result = result.and_then(|data| attach(&data).map_err(|error| error.to_string()));
    out.check(result.map_err(|error| format!("{}: {error}", path.display())));
}

fn look_up<'a>(symbolizer: &'a Symbolizer, query: Query<'_>) -> Result<Answer<'a>, Failure> {
    match query.symbol {
        Some(name) => Ok(symbolizer.symbol(name).map_err(Failure::query)?.resolve(query.offset)),
        None if symbolizer.needs_kernel_name() => Err(Failure::query(format_args!(
            "the file has several kernels (see --kernels), so write KERNEL+{:#x}",
            query.offset
        ))),
        None => Ok(symbolizer.resolve(query.offset)),
    }
}

/// One line for the address, and one more for each frame if it has more to say.
fn print(query: &str, answer: &Answer<'_>, demangles: bool, out: &mut dyn Sink) -> Result<()> {
    let name = |name: Name<'_>| {
        let readable = demangles.then(|| elfkit_gpu::demangle(name)).flatten();
        readable.unwrap_or_else(|| name.to_string())
    };
    let mut line = match (answer.symbol(), answer.offset()) {
        (Some(symbol), Some(offset)) => format!("{}+{offset:#x}", name(symbol.name())),
        _ => "??".to_owned(),
    };
    if line != query {
        line = format!("{query:.200}  {line}");
    }
    if let Ok(Some(source)) = answer.source() {
        line += "  ";
        line += &place(source);
    }
    if let Some(visa) = answer.visa() {
        let index = visa.index().map_or("prologue".to_owned(), |index| index.to_string());
        _ = write!(line, "  vISA {index} of {}", name(visa.object()));
        if let Some(subroutine) = visa.subroutine() {
            _ = write!(line, ", subroutine {}", name(subroutine));
        }
    }
    out.remark(format_args!("{line}"));
    let frames = answer.frames()?;
    let symbol = answer.symbol().map(|symbol| symbol.name());
    if frames.len() == 1 && frames[0].function() == symbol {
        return Ok(());
    }
    for (depth, frame) in frames.iter().enumerate() {
        let function = frame.function().map_or("??".to_owned(), name);
        let source = frame.source().map_or("??".to_owned(), place);
        let relation = if depth == 0 { "in" } else { "inlined into" };
        out.remark(format_args!("    {relation} {function} at {source}"));
    }
    Ok(())
}

fn place(source: SourceLine<'_>) -> String {
    format!("{}:{}:{}", source.file().unwrap_or("??".into()), source.line(), source.column())
}
