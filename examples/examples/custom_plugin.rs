//! Teaches elfkit a section of our own, and gets text and JSON from one description.
//!
//! `cargo run --example custom_plugin`

use elfkit_core::abi::{EM_X86_64, Machine, SectionType};
use elfkit_core::plugin::{Decode, Plugin};
use elfkit_core::report::Report;
use elfkit_core::sink::{Describe, JsonSink, Sink, TextSink, Value};
use elfkit_core::write::{Builder, Encoder, NewSection};
use elfkit_core::{Elf, Format, Name, Result};

const SHT_PROBES: SectionType = SectionType(0x8000_0001);

/// The section is a run of these: an address, then a label that ends with a NUL.
struct Probe<'a> {
    address: u64,
    label: Name<'a>,
}

struct Probes<'a>(Vec<Probe<'a>>);

impl<'a> Decode<'a> for Probes<'a> {
    fn decode(elf: &Elf<'a>) -> Result<Option<Self>> {
        let Some(section) = elf.sections()?.by_type(SHT_PROBES) else { return Ok(None) };
        let mut cursor = section.cursor("probe table")?;
        let mut probes = Vec::new();
        while !cursor.is_empty() {
            probes.push(Probe { address: cursor.word()?, label: cursor.string()? });
        }
        Ok(Some(Self(probes)))
    }
}

impl Describe for Probe<'_> {
    fn describe(&self, out: &mut dyn Sink) -> Result<()> {
        out.field("address", Value::Hex(self.address));
        out.field("label", self.label);
        Ok(())
    }
}

struct ProbesPlugin;

impl Plugin for ProbesPlugin {
    fn name(&self) -> &'static str {
        "probes"
    }

    fn is_present(&self, elf: &Elf<'_>) -> bool {
        elf.sections().is_ok_and(|sections| sections.by_type(SHT_PROBES).is_some())
    }

    fn describe(&self, elf: &Elf<'_>, out: &mut dyn Sink) -> Result<()> {
        out.rows(self.name(), elf.decode::<Probes<'_>>()?.iter().flat_map(|probes| &probes.0))
    }

    fn section_type_name(&self, _: Machine, section_type: SectionType) -> Option<&'static str> {
        (section_type == SHT_PROBES).then_some("SHT_PROBES")
    }
}

fn describe(elf: &Elf<'_>, out: &mut dyn Sink) -> Result<()> {
    out.map("", |out| {
        Report::new(elf, &[&ProbesPlugin]).sections(out)?;
        ProbesPlugin.describe(elf, out)
    })
}

/// An object with two probes, as an instrumenting compiler would write it.
fn sample() -> Result<Vec<u8>> {
    let mut probes = Encoder::new(Format::Elf64Le);
    for (address, label) in [(0x1000, "enter"), (0x1040, "leave")] {
        probes.word(address)?;
        probes.string(label)?;
    }
    let mut file = Builder::relocatable(Format::Elf64Le, EM_X86_64);
    file.add_section(NewSection::new(".probes", SHT_PROBES).with_contents(probes.into_bytes()));
    file.into_bytes()
}

fn main() -> Result<()> {
    let data = sample()?;
    let elf = Elf::parse(&data)?;

    let mut text = TextSink::new(std::io::stdout());
    describe(&elf, &mut text)?;
    text.finish()?;

    let mut json = JsonSink::new(std::io::stdout());
    describe(&elf, &mut json)?;
    json.finish()?;
    Ok(())
}
