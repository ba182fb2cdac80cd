//! `--addr` and `--addr-file`.

mod query;
mod resolver;
mod text;

use std::cell::OnceCell;
use std::collections::HashSet;
use std::io::{self, BufRead, BufReader};
use std::path::PathBuf;

use elfkit_core::sink::Shape;
use elfkit_tools::read_text;

use self::resolver::{Fill, Resolver};
use crate::flags::{Flags, Input};
use crate::output::Output;

/// Larger batches make better use of the cache, and hold more answers in memory.
const BATCH_SIZE: usize = 1 << 15;
const STREAM_BUFFER_SIZE: usize = 1 << 18;

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Addresses")]
#[command(group = clap::ArgGroup::new("addresses").multiple(true))]
pub(crate) struct AddressFlags {
    /// The symbol, source line and inlined frames of a hexadecimal address
    #[arg(long, value_name = "[NAME+]0xOFFSET", group = "addresses")]
    addr: Vec<String>,
    /// The same for each line of FILE; with -, answer each line of standard input as it arrives
    #[arg(long, value_name = "FILE", group = "addresses")]
    addr_file: Option<PathBuf>,
    /// Take symbols and lines from a separate debug file
    #[arg(long, value_name = "FILE", requires = "addresses")]
    debug_file: Option<PathBuf>,
    /// In an RGP capture, replay loads and unloads only up to this CPU time
    #[arg(long, value_name = "TIME", requires = "addresses")]
    at: Option<String>,
    /// Read once for all inputs, since it may be a pipe.
    #[arg(skip)]
    addr_file_text: OnceCell<io::Result<String>>,
}

impl AddressFlags {
    fn streams(&self) -> bool {
        self.addr_file.as_ref().is_some_and(|path| path == "-")
    }

    fn resolver<'a>(&self, input: &Input<'a>, out: &mut Output) -> Option<Resolver<'a>> {
        Resolver::new(input, self.debug_file.as_deref(), self.at.as_deref(), out)
    }

    fn stream(&self, input: &Input<'_>, out: &mut Output) {
        let Some(resolver) = self.resolver(input, out) else { return out.record(None, |_| {}) };
        let answer = |queries: &[Line<'_>], out: &mut Output| {
            answer_in_batches(&resolver, queries, |place, fill| {
                out.record(None, |out| {
                    let result = fill(out);
                    out.check(result.map_err(|error| error.located("standard input", place)));
                });
            });
            // The other side may wait for these answers before it writes more.
            out.flush();
        };
        answer(&self.typed(), out);
        let mut input = BufReader::with_capacity(STREAM_BUFFER_SIZE, io::stdin());
        let (mut bytes, mut first_line) = (Vec::new(), 1);
        while out.check(input.read_until(b'\n', &mut bytes)).is_some_and(|size| size != 0) {
            // Take the other whole lines that have arrived too.
            let whole =
                input.buffer().iter().rposition(|&byte| byte == b'\n').map_or(0, |end| end + 1);
            bytes.extend_from_slice(&input.buffer()[..whole]);
            input.consume(whole);
            let text = String::from_utf8_lossy(&bytes);
            answer(&numbered_lines(&text, first_line).collect::<Vec<_>>(), out);
            first_line += text.lines().count();
            bytes.clear();
        }
    }

    fn typed(&self) -> Vec<Line<'_>> {
        self.addr.iter().map(|text| (text.as_str(), None)).collect()
    }
}

/// A query, and its line number if it is from a list.
type Line<'a> = (&'a str, Option<usize>);

fn numbered_lines(text: &str, first: usize) -> impl Iterator<Item = Line<'_>> {
    let lines = text.lines().zip(first..);
    lines.filter_map(|(line, number)| Some((query::content(line)?, Some(number))))
}

fn answer_in_batches(
    resolver: &Resolver<'_>,
    queries: &[Line<'_>],
    mut each: impl FnMut(Option<usize>, Fill<'_>),
) {
    for batch in queries.chunks(BATCH_SIZE) {
        let texts: Vec<&str> = batch.iter().map(|&(text, _)| text).collect();
        resolver.answer(&texts, |index, fill| each(batch[index].1, fill));
    }
}

impl Flags for AddressFlags {
    fn reads_input(&self) -> bool {
        !self.streams() && (!self.addr.is_empty() || self.addr_file.is_some())
    }

    fn dump_input(&self, input: &Input<'_>, out: &mut Output) {
        if !self.reads_input() {
            return;
        }
        let list = self.addr_file.as_deref().map(|path| path.display().to_string());
        let list = list.unwrap_or_default();
        let text = self.addr_file.as_deref().and_then(|path| {
            let text = self.addr_file_text.get_or_init(|| read_text(path)).as_deref();
            out.check(text.map_err(|error| format!("{list}: {error}")))
        });
        let Some(resolver) = self.resolver(input, out) else { return };
        let mut queries = self.typed();
        queries.extend(numbered_lines(text.unwrap_or_default(), 1));
        // One damaged table would otherwise be reported for each of its addresses.
        let mut reported = HashSet::new();
        let mut answer = |place: Option<usize>, fill: Fill<'_>, out: &mut Output| {
            if let Err(error) = fill(out) {
                let message = error.located(&list, place);
                if reported.insert(message.clone()) {
                    out.fail(message);
                }
            }
        };
        if !out.is_json() && !resolver.answers_in_rows() {
            return answer_in_batches(&resolver, &queries, |place, fill| answer(place, fill, out));
        }
        out.nest("addresses", Shape::Table, |out| {
            answer_in_batches(&resolver, &queries, |place, fill| {
                out.nest("", Shape::Map, |out| answer(place, fill, out));
            });
        });
    }

    fn reads_all_inputs(&self) -> bool {
        self.streams()
    }

    fn dump_all_inputs(&self, inputs: &[Input<'_>], out: &mut Output) {
        match inputs {
            [] => {}
            [input] if input.path != "-" => out.about(input.path, |out| self.stream(input, out)),
            _ => out.record(None, |out| {
                out.fail("--addr-file - needs exactly one FILE, which cannot be standard input");
            }),
        }
    }
}
