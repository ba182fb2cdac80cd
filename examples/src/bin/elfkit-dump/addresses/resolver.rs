//! Answers addresses for one input, as text or JSON.

use std::cell::OnceCell;
use std::path::Path;

use elfkit_amdgpu::capture::{AddressIndex, Capture, Rdf};
use elfkit_core::sink::{Describe, Value};
use elfkit_core::{ErrorKind, Result};
use elfkit_gpu::symbolize::{Answer, Resolution, Symbolizer};
use elfkit_tools::{holds_images, read_file};

use super::query::{Failure, Query};
use super::text::print;
use crate::flags::Input;
use crate::images::check_image_is_chosen;
use crate::intel::attach_blobs;
use crate::output::Output;
use crate::summary;

/// Prints one answer.
pub(super) type Fill<'a> = &'a dyn Fn(&mut Output) -> Result<(), Failure>;

pub(super) enum Resolver<'a> {
    Image {
        symbolizer: Box<Symbolizer>,
        data: &'a [u8],
        /// Asked only about an unknown name, since finding out can read the whole file.
        is_host: OnceCell<bool>,
    },
    /// With the time of `--at`.
    Capture(Box<AddressIndex>, Option<u64>),
}

impl<'a> Resolver<'a> {
    pub(super) fn new(
        input: &Input<'a>,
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
        out.check(check_image_is_chosen("--addr", input.data, input.shared))?;
        let parsed = Symbolizer::parse_with_limits(input.data, input.shared.limits);
        let mut symbolizer = out.check(parsed.map_err(|error| match error.kind() {
            ErrorKind::WrongFormat => summary::not_elf(input.data),
            _ => error,
        }))?;
        if let Some(path) = debug_file {
            attach(path, out, |data| symbolizer.attach_debug_file(data));
        }
        attach_blobs(input.shared, out, |blob| symbolizer.attach_visa_debug(blob));
        if let Some(error) = symbolizer.symbols_error() {
            out.fail(error);
        }
        Some(Self::Image {
            symbolizer: Box::new(symbolizer),
            data: input.data,
            is_host: OnceCell::new(),
        })
    }

    fn for_capture(input: &Input<'_>, at: Option<&str>, out: &mut Output) -> Option<Self> {
        let time = at.map(|text| {
            text.trim().parse().map_err(|_| format!("--at: `{text}` is not a decimal CPU time"))
        });
        let time = out.check(time.transpose())?;
        let index = out.check(AddressIndex::parse_with_limits(input.data, input.shared.limits))?;
        index.errors().iter().for_each(|error| out.fail(error));
        Some(Self::Capture(Box::new(index), time))
    }

    /// Whether each answer is a map in text too, and not a few lines.
    pub(super) fn answers_in_rows(&self) -> bool {
        matches!(self, Self::Capture(..))
    }

    /// Passes `each` the position of each query, and what fills the open map with its answer.
    ///
    /// A refused query gets an empty answer, so that the rest stay in step.
    pub(super) fn answer(&self, texts: &[&str], mut each: impl FnMut(usize, Fill<'_>)) {
        match self {
            Self::Image { symbolizer, data, is_host } => {
                let is_host = || *is_host.get_or_init(|| holds_images(data));
                let (mut outcomes, mut answers) = (Vec::new(), Vec::new());
                // No code lies at the last address.
                let nowhere = symbolizer.resolve(u64::MAX);
                for text in texts {
                    let found = Query::parse(text)
                        .and_then(|query| Ok((query, look_up(symbolizer, query, is_host)?)));
                    answers.push(found.as_ref().map_or(nowhere, |found| found.1));
                    outcomes.push(
                        found.map(|(query, _)| query.symbol.is_none().then_some(query.offset)),
                    );
                }
                for (index, found) in Resolution::batch(&answers).iter().enumerate() {
                    each(index, &|out| {
                        let (outcome, demangles) = (outcomes[index].clone(), out.demangles());
                        out.part(|out| {
                            if out.is_brief() {
                                print(texts[index], found, demangles, out);
                                return Ok(());
                            }
                            out.field("address", outcome.clone().ok().flatten().map(Value::Hex));
                            found.describe(out)
                        });
                        outcome.and(found.error().cloned().map(Failure::Image).map_or(Ok(()), Err))
                    });
                }
            }
            Self::Capture(capture, time) => {
                for (index, text) in texts.iter().enumerate() {
                    each(index, &|out| answer_in_capture(capture, *time, text, out));
                }
            }
        }
    }
}

fn answer_in_capture(
    capture: &AddressIndex,
    time: Option<u64>,
    text: &str,
    out: &mut Output,
) -> Result<(), Failure> {
    let address = Query::parse(text).and_then(|query| match query.symbol {
        None => Ok(query.offset),
        Some(_) => Err(Failure::query("a capture takes GPU addresses, without a name")),
    });
    out.part(|out| match &address {
        Ok(address) => capture.resolve(*address, time).describe(out),
        Err(_) => {
            out.field("address", Value::Null);
            Ok(())
        }
    });
    address.map(drop)
}

fn attach(path: &Path, out: &mut Output, attach: impl FnOnce(&[u8]) -> Result<()>) {
    let result = read_file(path).map_err(|error| error.to_string());
    let result = result.and_then(|data| attach(&data).map_err(|error| error.to_string()));
    out.check(result.map_err(|error| format!("{}: {error}", path.display())));
}

fn look_up<'a>(
    symbolizer: &'a Symbolizer,
    query: Query<'_>,
    is_host: impl Fn() -> bool,
) -> Result<Answer<'a>, Failure> {
    match query.symbol {
        Some(name) => match symbolizer.symbol(name) {
            Ok(symbol) => Ok(symbol.resolve(query.offset)),
            Err(error) if is_host() => {
                Err(Failure::query(error.with_detail("for a GPU's kernel add --image N")))
            }
            Err(error) => Err(Failure::query(error)),
        },
        None if symbolizer.needs_kernel_name() => Err(Failure::query(format_args!(
            "the file has several kernels (see --kernels), so write KERNEL+{:#x}",
            query.offset
        ))),
        None => Ok(symbolizer.resolve(query.offset)),
    }
}
