//! From a record to the bytes that Mesa's packer writes for it.

use alloc::vec;
use alloc::vec::Vec;

use elfkit_core::abi::{ELFOSABI_AMDGPU_PAL, EM_AMDGPU, ET_REL, SHT_STRTAB, STB_LOCAL, STT_FUNC};
use elfkit_core::write::{Builder, Contents, NewSection, NewSymbol};
use elfkit_core::{Format, Result};

use super::check::{Checked, Mapping, Owner, TEXT_ALIGNMENT, Warning, by_offset};
use super::record::Record;
use crate::msgpack::Document;
use crate::note::{NT_AMDGPU_METADATA, OWNER_AMDGPU};
use crate::pal::{ApiStage, PIPELINES, VERSION};

/// Every file has all of these names, used or not. A ray-tracing symbol follows them.
const STRINGS: &[u8; RAY_SYMBOL_OFFSET as usize] = b"\0.strtab\0.text\0.symtab\0.note\0\
    _amdgpu_vs_main\0_amdgpu_ls_main\0_amdgpu_hs_main\0_amdgpu_es_main\0\
    _amdgpu_gs_main\0_amdgpu_ps_main\0_amdgpu_cs_main\0";
const RAY_SYMBOL_OFFSET: u32 = 141;

impl Record<'_> {
    /// Checks that it can be written. An error names the shader and the field at fault.
    pub fn check(&self) -> Result<Vec<Warning>> {
        Ok(Checked::new(self)?.warnings)
    }

    /// The code object, gaps included. [`check`](Self::check) tells of large ones beforehand.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        Checked::new(self)?.build(|file| file.into_bytes())
    }

    /// Writes the code object without seeking, and without holding its gaps in memory.
    ///
    /// A record that is refused writes nothing.
    #[cfg(feature = "std")]
    pub fn write_to(&self, out: impl std::io::Write) -> Result<Vec<Warning>> {
        let checked = Checked::new(self)?;
        checked.build(|file| file.write_to(out))?;
        Ok(checked.warnings)
    }
}

impl<'a> Checked<'a> {
    fn build<T>(&self, finish: impl FnOnce(Builder<'_>) -> Result<T>) -> Result<T> {
        let mut strings = STRINGS.to_vec();
        for owner in self.owners.iter().filter(|owner| owner.function.is_some()) {
            strings.extend(owner.symbol.as_bytes().iter().chain(&[0]));
        }
        // Mesa counts the padding as part of the descriptor.
        let mut document = self.document().to_bytes()?;
        document.resize(document.len().next_multiple_of(4), 0);

        let mut file = Builder::new(Format::Elf64Le, ET_REL, EM_AMDGPU)
            .with_os_abi(ELFOSABI_AMDGPU_PAL, 0)
            .with_flags(self.flags)
            .with_packed_layout();
        file.set_string_table(NewSection::new(".strtab", SHT_STRTAB).with_alignment(0), &strings)?;
        let text = NewSection::code(".text", self.text()).with_alignment(TEXT_ALIGNMENT);
        let text = file.add_section(text);
        let symbols = file.symbol_table();
        file.set_info(symbols, 0)?;
        file.add_note(".note", OWNER_AMDGPU, NT_AMDGPU_METADATA, &document);
        for owner in &self.owners {
            let symbol = NewSymbol::new(&owner.symbol)
                .in_section(text, owner.offset)
                .with_size(owner.code.len() as u64)
                .with_type(STT_FUNC)
                .with_binding(STB_LOCAL);
            file.add_symbol(match owner.function {
                Some(_) => symbol.with_name_offset(RAY_SYMBOL_OFFSET),
                None => symbol,
            });
        }
        finish(file)
    }

    fn text(&self) -> Contents<'a> {
        let (mut text, mut end) = (Contents::new(), 0);
        for owner in by_offset(&self.owners) {
            text.push_zeros(owner.offset.saturating_sub(end));
            text.push(owner.code);
            end = owner.end();
        }
        text.push_zeros(end.wrapping_neg() % TEXT_ALIGNMENT);
        text
    }

    /// The keys are in Mesa's order.
    fn document(&self) -> Document<'a> {
        let mut pipeline = vec![
            (".spill_threshold", 0xffff_u32.into()),
            (".user_data_limit", 32_u32.into()),
            (".shaders", Document::map(self.mappings.iter().map(api_shader))),
            (".hardware_stages", Document::map(self.owners.iter().map(hardware_stage))),
            (".internal_pipeline_hash", Document::array(self.pipeline_hash)),
            (".api", "Vulkan".into()),
        ];
        if let [owner @ Owner { function: Some(function), .. }] = self.owners.as_slice() {
            let fields = Document::map([
                (".stack_frame_size_in_bytes", function.stack_size.into()),
                (".shader_subtype", function.subtype.into()),
                (".api_shader_hash", Document::array(self.pipeline_hash)),
                (".sgpr_count", owner.sgpr_count.into()),
                (".vgpr_count", owner.vgpr_count.into()),
                (".lds_size", function.lds_size.into()),
                (".scratch_memory_size", owner.scratch_memory_size.into()),
            ]);
            pipeline.push((".shader_functions", Document::map([(owner.symbol, fields)])));
        }
        Document::map([
            (VERSION, Document::array([2_u32, 1])),
            (PIPELINES, Document::array([Document::map(pipeline)])),
        ])
    }
}

fn api_shader<'a>(mapping: &Mapping) -> (&'a str, Document<'a>) {
    let stage = if mapping.stage.is_ray_tracing() { ApiStage::Compute } else { mapping.stage };
    let fields = [
        (".api_shader_hash", Document::array([mapping.hash, 0])),
        (".hardware_mapping", Document::array([mapping.hw_stage.key()])),
    ];
    (stage.key(), Document::map(fields))
}

fn hardware_stage<'a>(owner: &Owner<'a>) -> (&'a str, Document<'a>) {
    let fields: [(_, Document<'a>); _] = [
        (".entry_point", owner.symbol.into()),
        (".sgpr_count", owner.sgpr_count.into()),
        (".vgpr_count", owner.vgpr_count.into()),
        (".scratch_memory_size", owner.scratch_memory_size.into()),
        (".wavefront_size", owner.wavefront_size.into()),
    ];
    let lds_size = owner.lds_size.map(|size| (".lds_size", size.into()));
    (owner.hw_stage.key(), Document::map(fields.into_iter().chain(lds_size)))
}
