//! Radeon GPU Profiler.

use elfkit_amdgpu::capture::{Capture, Rdf};
use elfkit_amdgpu::rgp::RgpPlugin;
use elfkit_core::plugin::Plugin;
use elfkit_core::sink::{Describe, Value};
use elfkit_core::{Elf, Result};

use crate::flags::{Flags, Input, Shared};
use crate::output::Output;

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Radeon GPU Profiler")]
pub(crate) struct RgpFlags {
    /// The shaders of a PAL code object, or the chunks, system info and pipelines of a capture
    #[arg(long)]
    rgp: bool,
}

impl Flags for RgpFlags {
    fn reads_elf(&self) -> bool {
        self.rgp
    }

    fn also_reads(&self, data: &[u8]) -> bool {
        Capture::matches(data) || Rdf::matches(data)
    }

    fn dump_elf(&self, elf: &Elf<'_>, _shared: &Shared, out: &mut Output) {
        if self.rgp || RgpPlugin.is_present(elf) {
            out.plugin(RgpPlugin.name(), elf);
        }
    }

    fn reads_input(&self) -> bool {
        self.rgp
    }

    fn dump_input(&self, input: &Input<'_>, out: &mut Output) {
        if Capture::matches(input.data) {
            dump(Capture::parse(input.data), out);
        } else if Rdf::matches(input.data) {
            dump(Rdf::parse(input.data).map(|rdf| rdf.with_limits(input.shared.limits)), out);
        }
    }
}

fn dump(file: Result<impl Describe>, out: &mut Output) {
    out.part(|out| {
        let file = file.inspect_err(|_| out.field(RgpPlugin.name(), Value::Null))?;
        out.map(RgpPlugin.name(), |out| file.describe(out))
    });
}
