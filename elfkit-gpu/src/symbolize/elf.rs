//! AMDGPU code objects, PAL objects and host files.

use std::sync::Arc;

use elfkit_core::abi::{
    ELFOSABI_AMDGPU_PAL, EM_AMDGPU, ET_REL, STB_LOCAL, STT_FUNC, STT_GNU_IFUNC, STT_NOTYPE,
};
use elfkit_core::read::{Place, Symbol, SymbolTable};
use elfkit_core::{Elf, Limits, Result};

use super::dwarf::{DebugInfo, Sections, relocate};
use super::image::{Entry, Image, Space};
use super::layout::Layout;
use super::names::Names;

pub(super) fn read(elf: &Elf<'_>, limits: Limits) -> Result<Image> {
    let layout = Layout::new(elf)?;
    let mut image = Image { names: Names::for_file(elf.data()), ..Image::default() };
    let [full, dynamic] = [elf.symbols(), elf.dynamic_symbols()].map(|table| match table {
        Ok(table) => functions_in(&table, elf, &layout),
        Err(error) => {
            image.damage.get_or_insert(error);
            Vec::new()
        }
    });
    let added = add_functions(&mut image, &merged(full, dynamic), elf, &layout);
    image.damage = image.damage.or(added.err());

    let functions = image.index_functions(0..image.entries.len());
    let is_pal = elf.machine() == EM_AMDGPU && elf.header().os_abi() == ELFOSABI_AMDGPU_PAL;
    // Another pipeline can be loaded between the shaders of a PAL object.
    let code = if is_pal && !image.entries.is_empty() {
        functions.ranges().map(|range| (range, ())).collect()
    } else {
        layout.code.clone()
    };
    let debug_info = load_dwarf(elf, &layout, limits)
        .map(|sections| Some(Arc::new(DebugInfo::by_unit(sections?, layout.code.clone()))));
    let debug_info = debug_info.transpose();
    image.spaces.push(Space { code, functions, debug_info, ..Space::default() });
    let window = layout.window;
    image.addresses = [(0..window.end - window.start, (0, window.start))].into_iter().collect();
    Ok(image)
}

fn load_dwarf(elf: &Elf<'_>, layout: &Layout, limits: Limits) -> Result<Option<Sections>> {
    let Some(mut sections) = Sections::load(elf, limits)? else { return Ok(None) };
    if elf.file_type() == ET_REL {
        relocate(&mut sections, elf, |_, symbol| {
            symbol.value().wrapping_add(layout.base_of(symbol))
        })?;
    }
    Ok(Some(sections))
}

fn is_function(symbol: &Symbol<'_>, elf: &Elf<'_>) -> bool {
    matches!(symbol.place(), Place::Section(_))
        && match symbol.symbol_type() {
            // The second is also the type of a kernel in AMD's code object V2.
            STT_FUNC | STT_GNU_IFUNC => true,
            // Assembly often leaves its entry points without a type.
            STT_NOTYPE => elf.machine() != EM_AMDGPU && symbol.binding() != STB_LOCAL,
            _ => false,
        }
}

/// A function's address and symbol.
type Function<'a> = (u64, Symbol<'a>);

fn functions_in<'a>(table: &SymbolTable<'a>, elf: &Elf<'_>, layout: &Layout) -> Vec<Function<'a>> {
    (table.iter())
        .filter(|symbol| is_function(symbol, elf))
        .map(|symbol| (symbol.address().wrapping_add(layout.base_of(&symbol)), symbol))
        .filter(|&(start, _)| layout.code.find(start).is_some())
        .collect()
}

/// Both in order of address, since `strip -K` leaves a partial `.symtab`. Its aliases come last,
/// and so win.
fn merged<'a>(full: Vec<Function<'a>>, mut dynamic: Vec<Function<'a>>) -> Vec<Function<'a>> {
    dynamic.extend(full);
    dynamic.sort_by_key(|&(start, _)| start);
    dynamic
}

fn add_functions(
    image: &mut Image,
    functions: &[Function<'_>],
    elf: &Elf<'_>,
    layout: &Layout,
) -> Result<()> {
    let mut aliases = functions.chunk_by(|a, b| a.0 == b.0).peekable();
    while let Some(together) = aliases.next() {
        let next_start = aliases.peek().map_or(u64::MAX, |next| next[0].0);
        let known_size = together.iter().map(|(_, symbol)| symbol.size()).max().unwrap_or(0);
        for &(start, symbol) in together {
            let section = layout.section_of(&symbol).filter(|section| section.contains(&start));
            let section_end = section.map_or(u64::MAX, |section| section.end);
            // Start-up code and other assembly often has no size, and runs to the next function.
            let end = match known_size {
                0 if elf.machine() != EM_AMDGPU => next_start.min(section_end),
                _ => start.saturating_add(symbol.size()),
            };
            let limit = if elf.file_type() == ET_REL { section_end } else { u64::MAX };
            let name = match symbol.name() {
                Ok(name) => image.names.add(name)?,
                Err(error) => {
                    image.damage.get_or_insert(error);
                    continue;
                }
            };
            image.entries.push(Entry { name, space: 0, addresses: start..end.min(limit), limit });
        }
    }
    Ok(())
}
