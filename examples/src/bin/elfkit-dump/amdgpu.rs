//! AMD code objects.

use elfkit_amdgpu::MetadataPlugin;
use elfkit_core::Elf;
use elfkit_core::plugin::Plugin;

use crate::flags::{Flags, Shared};
use crate::output::Output;

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "AMD code objects")]
pub(crate) struct AmdgpuFlags {
    /// The whole HSA or PAL metadata document, with all notes merged
    #[arg(long)]
    amdgpu_metadata: bool,
}

impl Flags for AmdgpuFlags {
    fn reads_elf(&self) -> bool {
        self.amdgpu_metadata
    }

    fn dump_elf(&self, elf: &Elf<'_>, _shared: &Shared, out: &mut Output) {
        if self.amdgpu_metadata || MetadataPlugin.is_present(elf) {
            out.plugin(MetadataPlugin.name(), elf);
        }
    }
}
