//! Answers addresses for one input, as text or JSON.

use std::fmt::Write;
use std::path::Path;

use elfkit_amdgpu::capture::{AddressIndex, Capture, Rdf};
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
    /// With the time of `--at`.
    Capture(AddressIndex, Option<u64>),
}

impl Resolver {
    pub(super) fn new(
        input: &Input<'_>,
        debug_file: Option<&Path>,
        at: Option<&str>,
        out: &mut Output,
    ) -> Option<Self> {
        if Capture::matches(input.data) || Rdf::matches(input.data) {
            if debug_file.is_some() || !input.shared.visa_debug.is_empty() {
                out.fail("--debug-file and --visa-debug do not apply to an RGP capture");
            }
            return Self::for_capture(input, at, out);
        }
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

    fn for_capture(input: &Input<'_>, at: Option<&str>, out: &mut Output) -> Option<Self> {
        let time = at.map(|text| {
            text.trim().parse().map_err(|_| format!("--at: `{text}` is not a decimal CPU time"))
        });
        let time = out.check(time.transpose())?;
        let index = out.check(AddressIndex::parse(input.data, input.shared.limits))?;
        index.errors().iter().for_each(|error| out.fail(error));
        Some(Self::Capture(index, time))
    }

    /// Whether each answer is a map in text too, and not a few lines.
    pub(super) fn answers_in_rows(&self) -> bool {
        matches!(self, Self::Capture(..))
    }

    /// Fills the open map. A refused query gets an empty answer, so that the rest stay in step.
    pub(super) fn answer(&self, text: &str, out: &mut Output) -> Result<(), Failure> {
        let query = Query::parse(text);
        match self {
            Self::Image(symbolizer) => answer_in_image(symbolizer, text, query, out),
            Self::Capture(index, time) => {
                let address = query.and_then(|query| match query.symbol {
                    None => Ok(query.offset),
                    Some(_) => Err(Failure::query("a capture takes GPU addresses, without a name")),
                });
                out.part(|out| match &address {
                    Ok(address) => index.resolve(*address, *time).describe(out),
                    Err(_) => {
                        out.field("address", Value::Null);
                        Ok(())
                    }
                });
                address.map(drop)
            }
        }
    }
}

fn answer_in_image(
    symbolizer: &Symbolizer,
    text: &str,
    query: Result<Query<'_>, Failure>,
    out: &mut Output,
) -> Result<(), Failure> {
    let address = query.as_ref().ok().filter(|query| query.symbol.is_none());
    let address = address.map(|query| Value::Hex(query.offset));
    let answer = query.and_then(|query| look_up(symbolizer, query));
    // No code lies at the last address.
    let shown = answer.as_ref().map_or_else(|_| symbolizer.resolve(u64::MAX), |answer| *answer);
    let (demangles, mut result) = (out.demangles(), Ok(()));
    out.part(|out| {
        result = if out.is_brief() {
            print(text, &shown, demangles, out)
        } else {
            out.field("address", address);
            shown.describe(out)
        };
        Ok(())
    });
    answer.and(result.map_err(Failure::Image))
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

/// One line for the address, and one for each frame unless the symbol is the only one.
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
    let frames = answer.frames();
    let symbol = answer.symbol().map(|symbol| symbol.name());
    let listed = match frames.as_deref().unwrap_or_default() {
        [only] if only.function() == symbol => &[],
        all => all,
    };
    if let ([], Ok(Some(source))) = (listed, answer.source()) {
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
    for (depth, frame) in listed.iter().enumerate() {
        let function = frame.function().map_or("??".to_owned(), name);
        let source = frame.source().map_or("??".to_owned(), place);
        let relation = if depth == 0 { "in" } else { "inlined into" };
        out.remark(format_args!("    {relation} {function} at {source}"));
    }
    frames.map(drop)
}

fn place(source: SourceLine<'_>) -> String {
    format!("{}:{}:{}", source.file().unwrap_or("??".into()), source.line(), source.column())
}
