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

    fn dump_elf(&self, elf: &Elf<'_>, shared: &Shared, out: &mut Output) {
        let is_present = MetadataPlugin.is_present(elf);
        if self.amdgpu_metadata || is_present {
            out.plugin(MetadataPlugin.name(), elf);
        }
        if self.amdgpu_metadata && !is_present && !out.is_json() {
            out.part(|out| {
                let file = elfkit_gpu::Input::parse(elf.data())?.with_limits(shared.limits);
                if file.images().next().is_some_and(|image| image.is_ok()) {
                    out.remark(format_args!("this is the host; choose an image with --image N"));
                }
                Ok(())
            });
        }
    }
}
