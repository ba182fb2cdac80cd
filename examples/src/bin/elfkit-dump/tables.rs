//! readelf's flags, and `--lookup`.

use std::ffi::OsString;

use elfkit_core::plugin::Plugin;
use elfkit_core::report::Report;
use elfkit_core::sink::Sink;
use elfkit_core::{Elf, Result};
use elfkit_tools::holds_images;

use crate::flags::{Flags, Shared};
use crate::images::{Compatibility, check_image_is_chosen};
use crate::output::Output;

#[derive(Debug, Default, PartialEq, clap::Args)]
#[command(next_help_heading = "ELF tables, as in readelf")]
pub(crate) struct TableFlags {
    /// The file header
    #[arg(short = 'h', long)]
    file_header: bool,
    /// The program headers
    #[arg(short = 'l', long, visible_alias = "segments")]
    program_headers: bool,
    /// The section headers
    #[arg(short = 'S', long, visible_alias = "sections")]
    section_headers: bool,
    /// The same as -h -l -S
    #[arg(short = 'e', long)]
    headers: bool,
    /// The section groups
    #[arg(short = 'g', long)]
    section_groups: bool,
    /// Both symbol tables
    #[arg(short = 's', long, visible_alias = "symbols")]
    syms: bool,
    /// The dynamic symbols
    #[arg(long)]
    dyn_syms: bool,
    /// The dynamic entries
    #[arg(short = 'd', long)]
    dynamic: bool,
    /// The relocations, with packed forms expanded
    #[arg(short = 'r', long)]
    relocs: bool,
    /// The notes, decoded where their format is known
    #[arg(short = 'n', long)]
    notes: bool,
    /// The symbol versions that are defined and needed
    #[arg(short = 'V', long)]
    version_info: bool,
    /// The bytes of the sections with this name or index
    #[arg(short = 'x', long, value_name = "SECTION")]
    hex_dump: Vec<OsString>,
    /// The strings of the sections with this name or index
    #[arg(short = 'p', long, value_name = "SECTION")]
    string_dump: Vec<OsString>,
    /// Inflate compressed sections for -x and -p
    #[arg(short = 'z', long)]
    decompress: bool,
    /// Find NAME or NAME@VERSION and print its bytes, without loading
    #[arg(long, value_name = "NAME", help_heading = "Symbols")]
    lookup: Vec<OsString>,
}

fn as_bytes(names: &[OsString]) -> Vec<&[u8]> {
    names.iter().map(|name| name.as_encoded_bytes()).collect()
}

impl Flags for TableFlags {
    fn reads_elf(&self) -> bool {
        *self != Self { decompress: self.decompress, ..Self::default() }
    }

    fn dump_elf(&self, elf: &Elf<'_>, shared: &Shared, out: &mut Output) {
        let compatibility = Compatibility::of(shared);
        let mut plugins = elfkit_gpu::plugins().to_vec();
        plugins.extend(compatibility.as_ref().map(|plugin| plugin as &dyn Plugin));
        let report = Report::new(elf, &plugins);
        let inflate = self.decompress.then_some(shared.limits);
        let all = shared.all;
        let mut part = |wanted: bool, describe: &dyn Fn(&mut dyn Sink) -> Result<()>| {
            if wanted {
                out.part(describe);
            }
        };
        part(all || self.headers || self.file_header, &|out| report.header(out));
        part(all || self.headers || self.section_headers, &|out| report.sections(out));
        part(all || self.section_groups, &|out| report.groups(out));
        part(all || self.headers || self.program_headers, &|out| report.segments(out));
        part(all || self.dynamic, &|out| report.dynamic(out));
        part(all || self.relocs, &|out| report.relocations(out));
        part(all || self.syms || self.dyn_syms, &|out| report.dynamic_symbols(out));
        part(all || self.syms, &|out| report.symbols(out));
        part(all || self.version_info, &|out| report.versions(out));
        part(all || self.notes, &|out| report.notes(out));
        part(!self.hex_dump.is_empty(), &|out| {
            report.hex_dumps(&as_bytes(&self.hex_dump), inflate, out)
        });
        part(!self.string_dump.is_empty(), &|out| {
            report.string_dumps(&as_bytes(&self.string_dump), inflate, out)
        });
        if !self.lookup.is_empty()
            && out.check(check_image_is_chosen("--lookup", elf.data(), shared)).is_some()
        {
            out.part(|out| {
                let found = report.lookups(&as_bytes(&self.lookup), out);
                if out.is_brief() && holds_images(elf.data()) {
                    out.remark(format_args!(
                        "These are the host's symbols. For a GPU's, add --image N."
                    ));
                }
                found
            });
        }
        if all && elf.decode::<elfkit_core::plugin::BuildId<'_>>().is_ok_and(|id| id.is_some()) {
            out.plugin("build_id", elf);
        }
    }
}
