//! A GNU hash lookup in each peer, at its lowest level. None is asked to check versions.

use object::LittleEndian as Le;
use object::elf::FileHeader64;
use object::read::elf::{FileHeader, GnuHashTable, SectionTable, Sym, SymbolTable, VersionTable};

type Header = FileHeader64<Le>;

#[inline]
pub(crate) fn object_sections(data: &[u8]) -> SectionTable<'_, Header> {
    Header::parse(data).unwrap().sections(Le, data).unwrap()
}

pub(crate) struct ObjectReader<'a> {
    pub(crate) symbols: SymbolTable<'a, Header>,
    hash: GnuHashTable<'a, Header>,
    versions: VersionTable<'a, Header>,
}

impl<'a> ObjectReader<'a> {
    #[inline]
    pub(crate) fn new(data: &'a [u8]) -> Self {
        let sections = object_sections(data);
        let (hash, link) = sections.gnu_hash(Le, data).unwrap().unwrap();
        let symbols = sections.symbol_table_by_index(Le, data, link).unwrap();
        Self { symbols, hash, versions: VersionTable::default() }
    }

    #[inline]
    pub(crate) fn symbol(&self, name: &str) -> Option<&'a object::elf::Sym64<Le>> {
        let name = name.as_bytes();
        Some(
            self.hash
                .find(Le, name, object::elf::gnu_hash(name), None, &self.symbols, &self.versions)?
                .1,
        )
    }

    #[inline]
    pub(crate) fn find(&self, name: &str) -> Option<u64> {
        Some(self.symbol(name)?.st_value(Le))
    }
}

#[inline]
pub(crate) fn rust_elf(data: &[u8]) -> impl Fn(&str) -> Option<u64> {
    let common = elf::ElfBytes::<elf::endian::LittleEndian>::minimal_parse(data)
        .unwrap()
        .find_common_data()
        .unwrap();
    let (hash, symbols, strings) =
        (common.gnu_hash.unwrap(), common.dynsyms.unwrap(), common.dynsyms_strs.unwrap());
    move |name| Some(hash.find(name.as_bytes(), &symbols, &strings).unwrap()?.1.st_value)
}

#[expect(unsafe_code, reason = "goblin's hash table has no safe constructor")]
pub(crate) fn goblin(data: &[u8]) -> impl Fn(&str) -> Option<u64> {
    let file = goblin::elf::Elf::parse(data).unwrap();
    let section = file
        .section_headers
        .iter()
        .find(|section| section.sh_type == goblin::elf::section_header::SHT_GNU_HASH);
    let table = &data[section.unwrap().file_range().unwrap()];
    // SAFETY: the table is a linker's, for these symbols.
    let hash = unsafe {
        goblin::elf64::gnu_hash::GnuHash::from_raw_table(table, file.dynsyms.to_vec().leak())
    }
    .unwrap();
    move |name| Some(hash.find(name, &file.dynstrtab)?.st_value)
}
