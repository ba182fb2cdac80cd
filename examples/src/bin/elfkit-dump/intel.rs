//! Intel GPU binaries.

use std::sync::OnceLock;
use std::{fmt, io};

use elfkit_core::sink::{Key, Shape, Sink, Value};
use elfkit_core::{Elf, Result};
use elfkit_gen_debug::{Binary, BinaryKind, KernelMaps, ObjectMap, VisaMap};
use elfkit_tools::{Contents, read_file};

use crate::flags::{Flags, Input, Shared};
use crate::output::Output;

const KEY: &str = "gen_debug";

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Intel GPU binaries")]
pub(crate) struct IntelFlags {
    /// The vISA maps, variables and frames of a blob, or what a container holds
    #[arg(long)]
    gen_debug: bool,
    /// The code of vISA instruction N of a kernel, function or subroutine
    #[arg(long, value_name = "NAME:N")]
    visa_index: Vec<String>,
}

impl Flags for IntelFlags {
    fn reads_elf(&self) -> bool {
        self.gen_debug
    }

    fn also_reads(&self, data: &[u8]) -> bool {
        BinaryKind::of(data).is_some()
    }

    fn dump_elf(&self, elf: &Elf<'_>, shared: &Shared, out: &mut Output) {
        let is_wanted = self.gen_debug || (shared.all && self.also_reads(elf.data()));
        if is_wanted && !self.shows_attached(shared) {
            out.plugin(KEY, elf);
        }
    }

    fn reads_input(&self) -> bool {
        self.gen_debug || !self.visa_index.is_empty()
    }

    fn dump_input(&self, input: &Input<'_>, out: &mut Output) {
        let is_raw = self.also_reads(input.data) && !input.data.starts_with(&Elf::MAGIC);
        let is_wanted = self.gen_debug || input.shared.all;
        let describes = (is_wanted && is_raw) || self.shows_attached(input.shared);
        if describes || !self.visa_index.is_empty() {
            self.dump_binary(input, describes, out);
        }
    }
}

impl IntelFlags {
    fn shows_attached(&self, shared: &Shared) -> bool {
        (self.gen_debug || shared.all) && !shared.visa_debug.is_empty()
    }

    fn dump_binary(&self, input: &Input<'_>, describes: bool, out: &mut Output) {
        let Some(binary) = out.check(Binary::parse(input.data)) else { return };
        if input.shared.visa_debug.is_empty() && self.visa_index.is_empty() {
            return out.part(|out| out.record(KEY, Some(&binary)));
        }
        let Some(mut maps) = out.check(KernelMaps::new(&binary)) else { return };
        maps.errors().iter().for_each(|error| out.fail(error));
        attach_blobs(input.shared, out, |blob| maps.attach(VisaMap::parse(blob)?));
        if describes {
            out.part(|out| out.map(KEY, |out| binary.describe_with(&maps, out)));
        }
        if !self.visa_index.is_empty() {
            self.dump_indices(&maps, out);
        }
    }

    fn dump_indices(&self, maps: &KernelMaps<'_>, out: &mut Output) {
        if maps.is_empty() {
            return out.fail("--visa-index needs a vISA debug blob: attach one with --visa-debug");
        }
        let answers: Vec<_> = (self.visa_index.iter())
            .filter_map(|query| {
                let (name, index) = out.check(parse_query(query))?;
                Some((name, out.check(maps.object_of(name))?, index))
            })
            .collect();
        out.nest("visa_indices", Shape::Table, |out| {
            for (name, object, index) in answers {
                out.part(|out| out.row(|out| describe_answer(name, object, index, out)));
            }
        });
    }
}

/// Gives `attach` each file of `--visa-debug`, and reports those that fail.
pub(crate) fn attach_blobs(
    shared: &Shared,
    out: &mut Output,
    mut attach: impl FnMut(&'static [u8]) -> Result<()>,
) {
    // Read once for all flags and inputs, since a blob may come through a pipe.
    static BLOBS: OnceLock<Vec<io::Result<Contents>>> = OnceLock::new();
    let paths = &shared.visa_debug;
    let blobs = BLOBS.get_or_init(|| paths.iter().map(|path| read_file(path)).collect());
    for (path, blob) in paths.iter().zip(blobs) {
        let blob = blob.as_deref().map_err(|error| error.to_string());
        let attached = blob.and_then(|blob| attach(blob).map_err(|error| error.to_string()));
        out.check(attached.map_err(|error| format!("{}: {error}", path.display())));
    }
}

fn parse_query(query: &str) -> Result<(&str, u32), String> {
    let parts = query.rsplit_once(':');
    parts.and_then(|(name, index)| Some((name.trim(), index.trim().parse().ok()?))).ok_or_else(
        || format!("--visa-index {query}: expected NAME:N, where N is a decimal number of 32 bits"),
    )
}

fn describe_answer(
    name: &str,
    object: ObjectMap<'_, '_>,
    index: u32,
    out: &mut dyn Sink,
) -> Result<()> {
    out.field("name", name);
    out.field("object", Value::Symbol(object.name()));
    out.field(Key::titled("visa_index", "vISA"), index);
    if out.is_brief() {
        let ranges = fmt::from_fn(|f| {
            let mut ranges = object.ranges(index);
            let Some(first) = ranges.next() else { return f.write_str("no code") };
            write!(f, "{first:#x?}")?;
            ranges.try_for_each(|range| write!(f, " {range:#x?}"))
        });
        out.field("offsets", Value::Display(&ranges));
        return Ok(());
    }
    out.table("ranges", |out| {
        object.ranges(index).try_for_each(|range| {
            out.row(|out| {
                out.field("offset", range.start);
                out.field("size", range.len());
                Ok(())
            })
        })
    })
}
