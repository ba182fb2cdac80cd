//! Symbol tables and lookups.

use alloc::vec::Vec;

use super::reporter::{Report, constant, each_alone};
use crate::abi::{SHN_ABS, SHN_COMMON, SHN_UNDEF, STT_SECTION, STV_DEFAULT};
use crate::error::Result;
use crate::lookup::{Definition, Via};
use crate::name::Name;
use crate::read::{Place, Symbol, SymbolTable, Version};
use crate::sink::{Key, Sink, Value};

static BRIEF_SYMBOL_KEYS: [Key<'_>; 8] = [
    Key::titled("index", "#"),
    Key::new("value"),
    Key::new("size"),
    Key::new("type"),
    Key::new("bind"),
    Key::new("visibility"),
    Key::new("section"),
    Key::new("name"),
];

impl<'a> Report<'a> {
    /// Adds `symbols`, those of `.symtab`.
    pub fn symbols(&self, out: &mut dyn Sink) -> Result<()> {
        self.symbol_table("symbols", self.elf.symbols()?, None, out)
    }

    /// Adds `dynamic_symbols`, with their versions.
    pub fn dynamic_symbols(&self, out: &mut dyn Sink) -> Result<()> {
        let symbols = self.elf.dynamic_symbols()?;
        let mut versions = Vec::new();
        let damage = self
            .elf
            .versions()
            .and_then(|all| all.iter().try_for_each(|one| one.map(|one| versions.push(one))));
        versions.sort_by_key(Version::index);
        damage.and(self.symbol_table("dynamic_symbols", symbols, Some(&versions), out))
    }

    fn symbol_table(
        &self,
        key: &str,
        symbols: SymbolTable<'a>,
        versions: Option<&[Version<'a>]>,
        out: &mut dyn Sink,
    ) -> Result<()> {
        let sections = self.elf.readable_sections();
        let names = sections.names().unwrap_or_default().without_unterminated_tail();
        let mut unknown_version = None;
        let mut versioned_name = Vec::new();
        let brief = out.is_brief();
        let mut describe = |symbol: Symbol<'a>, out: &mut dyn Sink| {
            let section = match symbol.place() {
                Place::Section(index) => {
                    sections.get(index).and_then(|section| names.find(section.record.name.into()))
                }
                _ => None,
            };
            let version = symbol.version_index().zip(versions).and_then(|(index, versions)| {
                versions
                    .get(versions.partition_point(|version| version.index() < index))
                    .filter(|version| version.index() == index)
            });
            if version.is_none() && versions.is_some() && symbol.version_index().is_some() {
                unknown_version.get_or_insert(symbol);
            }
            let is_default = version.is_some_and(Version::is_definition)
                && symbol.is_defined()
                && !symbol.has_hidden_version();
            let version = version.and_then(|version| version.name().ok());
            let mut name = symbol.name().ok();
            if brief {
                if symbol.symbol_type() == STT_SECTION && symbol.has_name("") {
                    name = section;
                }
                if let Some((plain, version)) = name.zip(version) {
                    versioned_name.clear();
                    versioned_name.extend_from_slice(plain.as_bytes());
                    versioned_name.extend_from_slice(if is_default { b"@@" } else { b"@" });
                    versioned_name.extend_from_slice(version.as_bytes());
                }
                let name = name.map(|plain| version.map_or(plain, |_| Name::new(&versioned_name)));
                self.brief_symbol(&symbol, section, name, out);
                return Ok(());
            }
            out.row(|out| {
                out.field("index", symbol.index());
                self.symbol_fields(&symbol, out);
                out.field("other", symbol.other());
                out.field("shndx", section_index(&symbol));
                out.field("section", section);
                if versions.is_some() {
                    out.field("version", version);
                    out.field("default_version", is_default);
                }
                out.field("name", name.map(Value::Symbol));
                Ok(())
            })
        };
        out.table(key, |out| symbols.iter().try_for_each(|symbol| describe(symbol, out)))?;
        unknown_version.map_or(Ok(()), |symbol| Err(symbol.unknown_version()))
    }

    #[inline(always)]
    fn brief_symbol(
        &self,
        symbol: &Symbol<'_>,
        section: Option<Name<'_>>,
        name: Option<Name<'_>>,
        out: &mut dyn Sink,
    ) {
        let (kind, binding) = (symbol.symbol_type(), symbol.binding());
        // Sections with long names mostly repeat their symbol's, and would push it out of sight.
        let section = section.filter(|name| name.as_bytes().len() <= 20);
        let row = [
            symbol.index().into(),
            Value::Hex(symbol.value()),
            symbol.size().into(),
            constant(kind.0, kind.name(self.elf.machine())),
            constant(binding.0, binding.name()),
            match symbol.visibility() {
                STV_DEFAULT => Value::Null,
                other => constant(other.0, other.name()),
            },
            section.map_or_else(|| section_index(symbol), Value::Text),
            name.map_or(Value::Null, Value::Symbol),
        ];
        out.whole_row(&BRIEF_SYMBOL_KEYS, &row);
    }

    fn symbol_fields(&self, symbol: &Symbol<'_>, out: &mut dyn Sink) {
        out.field("value", Value::Hex(symbol.value()));
        out.field("size", symbol.size());
        out.field(
            "type",
            constant(symbol.symbol_type().0, symbol.symbol_type().name(self.elf.machine())),
        );
        out.field("bind", constant(symbol.binding().0, symbol.binding().name()));
    }

    /// Adds `lookups`: for each of `names`, its definition and bytes.
    pub fn lookups(&self, names: &[impl AsRef<[u8]>], out: &mut dyn Sink) -> Result<()> {
        let table = self.elf.lookup_table()?;
        let mut batch = alloc::vec![None; names.len()];
        let is_whole = table
            .find_batch(names, |position, found| {
                batch.get_mut(position).into_iter().for_each(|slot| *slot = Some(found))
            })
            .is_ok();
        out.list("lookups", |out| {
            each_alone(names.iter().zip(batch), |(name, batched)| {
                // After damage, each name gets its own answer or error.
                let found = if is_whole { Ok(batched) } else { table.find(name) };
                out.row(|out| {
                    out.field("name", Name::new(name.as_ref()));
                    out.field("found", found.as_ref().ok().map(Option::is_some));
                    found?.map_or(Ok(()), |definition| self.definition(&definition, out))
                })
            })
        })
    }

    fn definition(&self, definition: &Definition<'_>, out: &mut dyn Sink) -> Result<()> {
        let symbol = definition.symbol();
        out.field(
            "via",
            match definition.via() {
                Via::GnuHash => "gnu-hash",
                Via::SysvHash => "sysv-hash",
                Via::Scan => "symtab",
            },
        );
        self.symbol_fields(&symbol, out);
        let section =
            symbol.section().and_then(|section| section.name().ok()).filter(|_| out.is_brief());
        out.field(
            Key::titled("shndx", "section"),
            section.map_or_else(|| section_index(&symbol), Value::Text),
        );
        let version = symbol.version();
        out.field(
            "version",
            version.clone().ok().flatten().and_then(|version| version.name().ok()),
        );
        match definition.bytes()? {
            None if out.is_brief() => out.field("bytes", "none in the file"),
            bytes => out.field("bytes", bytes.map(Value::Bytes)),
        }
        version.map(drop)
    }
}

fn section_index(symbol: &Symbol<'_>) -> Value<'static> {
    match symbol.place() {
        Place::Section(index) => index.into(),
        Place::Undefined => Value::Named(SHN_UNDEF.into(), Some("UND")),
        Place::Absolute => Value::Named(SHN_ABS.into(), Some("ABS")),
        Place::Common => Value::Named(SHN_COMMON.into(), Some("COMMON")),
        Place::Reserved(index) => Value::Hex(index.into()),
    }
}
