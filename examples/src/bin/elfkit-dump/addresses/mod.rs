//! `--addr` and `--addr-file`.

mod query;
mod resolver;

use std::cell::OnceCell;
use std::collections::HashSet;
use std::io::{self, BufRead, BufReader};
use std::path::PathBuf;

use elfkit_core::sink::Shape;
use elfkit_tools::read_text;

use self::resolver::Resolver;
use crate::flags::{Flags, Input};
use crate::output::Output;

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

    fn resolver(&self, input: &Input<'_>, out: &mut Output) -> Option<Resolver> {
        Resolver::new(input, self.debug_file.as_deref(), self.at.as_deref(), out)
    }

    fn stream(&self, input: &Input<'_>, out: &mut Output) {
        let Some(resolver) = self.resolver(input, out) else { return out.record(None, |_| {}) };
        let answer = |text: &str, place: Option<usize>, out: &mut Output| {
            out.record(None, |out| {
                let result = resolver.answer(text, out);
                out.check(result.map_err(|error| error.located("standard input", place)));
            });
        };
        self.addr.iter().for_each(|text| answer(text, None, out));
        let (mut lines, mut line) = (BufReader::new(io::stdin()), Vec::new());
        for number in 1.. {
            // The other side may wait for an answer before it writes more.
            if !lines.buffer().contains(&b'\n') {
                out.flush();
            }
            line.clear();
            if out.check(lines.read_until(b'\n', &mut line)).is_none_or(|size| size == 0) {
                break;
            }
            if let Some(text) = query::content(&String::from_utf8_lossy(&line)) {
                answer(text, Some(number), out);
            }
        }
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
        let lines = text.unwrap_or_default().lines().zip(1..);
        let lines = lines.filter_map(|(line, number)| Some((query::content(line)?, Some(number))));
        let queries = self.addr.iter().map(|text| (text.as_str(), None)).chain(lines);
        // One damaged table would otherwise be reported for each of its addresses.
        let mut reported = HashSet::new();
        let mut answer = |text: &str, place: Option<usize>, out: &mut Output| {
            if let Err(error) = resolver.answer(text, out) {
                let message = error.located(&list, place);
                if reported.insert(message.clone()) {
                    out.fail(message);
                }
            }
        };
        if !out.is_json() && !resolver.answers_in_rows() {
            return queries.for_each(|(text, place)| answer(text, place, out));
        }
        out.nest("addresses", Shape::Table, |out| {
            for (text, place) in queries {
                out.nest("", Shape::Map, |out| answer(text, place, out));
            }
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
