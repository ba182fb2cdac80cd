//! `elfkit-write edit`.

mod pattern;
mod syntax;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use elfkit_core::Elf;
use elfkit_core::abi::{SHF_TLS, SHT_NOTE, SHT_PROGBITS};
use elfkit_core::edit::Editor;
use elfkit_core::read::Section;
use elfkit_core::write::{NewSection, SectionId, SymbolId};
use elfkit_tools::{Contents, read_file, write_file};

use crate::failure::{Failure, InFile};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

#[derive(Debug, clap::Args)]
#[command(after_help = "\
Names are those of IN. With no change asked for, OUT has the same bytes.

Examples:
  elfkit-write edit a.o -o a.o --remove-section '.debug*' --redefine-sym main=old_main
  elfkit-write edit a.o -o b.o --add-section .blob=blob.bin --add-symbol blob=.blob:0,local,object
  elfkit-write edit kernels.co -o traced.co --set-symbol debug_level=03000000")]
pub(crate) struct Edit {
    /// The ELF file to read, or - for standard input
    #[arg(value_name = "IN")]
    input: PathBuf,
    /// The file to write, which may be IN
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    /// Add an unloaded section; one named .note* must hold notes
    #[arg(long, value_name = "NAME=FILE")]
    add_section: Vec<String>,
    /// Replace a section's contents; a loaded section must keep its size
    #[arg(long, value_name = "NAME=FILE")]
    update_section: Vec<String>,
    /// Remove sections, with their relocations and symbols; takes *, ?, [...] and !EXCEPTION
    #[arg(short = 'R', long, value_name = "NAME")]
    remove_section: Vec<String>,
    /// Rename sections; flags: alloc, readonly, code, merge, strings, exclude
    #[arg(long, value_name = "OLD=NEW[,FLAG...]")]
    rename_section: Vec<String>,
    /// Add a symbol; flags: local, global, weak, function, object, file, hidden, protected
    #[arg(long, value_name = "NAME=[SECTION:]VALUE[,FLAG...]")]
    add_symbol: Vec<String>,
    /// Remove the symbols of this name from .symtab
    #[arg(short = 'N', long, value_name = "NAME")]
    strip_symbol: Vec<String>,
    /// Rename the symbols of this name in .symtab
    #[arg(long, value_name = "OLD=NEW")]
    redefine_sym: Vec<String>,
    /// Overwrite all of a symbol's bytes, given in file order
    #[arg(long, value_name = "NAME=HEX")]
    set_symbol: Vec<String>,
}

impl Edit {
    pub(crate) fn run(&self) -> std::result::Result<(), Failure> {
        let input = read_file(&self.input).in_file(&self.input)?;
        let added = each("add-section", &self.add_section, read_section).in_file(&self.input)?;
        let updated =
            each("update-section", &self.update_section, read_section).in_file(&self.input)?;
        let edited = self.edit(&input, &added, &updated).in_file(&self.input)?;
        if !self.set_symbol.is_empty() && elfkit_tools::holds_images(&input) {
            eprintln!(
                "elfkit-write: warning: --set-symbol changes the host's symbols alone: \
                 for a GPU's, extract its image and edit that"
            );
        }
        let source = std::fs::metadata(&self.input)
            .ok()
            .filter(|it| it.is_file() && self.input != Path::new("-"));
        let permissions = source.map(|source| source.permissions());
        write_file(&self.output, permissions, |out| Ok(out.write_all(&edited)?))
            .in_file(&self.output)
    }

    fn edit(
        &self,
        input: &[u8],
        added: &[(&str, Contents)],
        updated: &[(&str, Contents)],
    ) -> Result<Vec<u8>> {
        let elf = Elf::parse(input)?;
        let mut editor = Editor::new(&elf).with_plugins(elfkit_gpu::plugins());

        // All names are looked up before any changes, so that two can be swapped.
        let removed = removed_sections(&editor, elf, &self.remove_section)?;
        let mut old_names = BTreeSet::new();
        let renamed = each("rename-section", &self.rename_section, |argument| {
            let (old, rest) = only_rename(argument, &mut old_names)?;
            let (new, words) =
                rest.split_once(',').map_or((rest, None), |(new, words)| (new, Some(words)));
            let mut found = Vec::new();
            for (id, section) in originals(&editor, elf, |section| section.has_name(old))? {
                found.push((
                    id,
                    new,
                    words.map(|words| syntax::section_flags(words, &section)).transpose()?,
                ));
            }
            some(found, || format!("no section {old}"))
        })?;
        let mut old_names = BTreeSet::new();
        let stripped = each("strip-symbol", &self.strip_symbol, |name| symbols(&mut editor, name))?;
        let redefined = each("redefine-sym", &self.redefine_sym, |argument| {
            let (old, new) = only_rename(argument, &mut old_names)?;
            Ok((symbols(&mut editor, old)?, new))
        })?;
        each("set-symbol", &self.set_symbol, |argument| {
            let (name, hex) = syntax::pair(argument)?;
            Ok(editor.patch_symbol(
                name,
                &crate::hex::parse(hex)
                    .ok_or("expected two hex digits for each byte, in file order and without 0x")?,
            )?)
        })?;

        for section in removed {
            editor.remove_section(section)?;
        }
        for (name, contents) in updated {
            editor.update_section(only_section(&editor, name)?, &**contents)?;
        }
        for (section, name, flags) in renamed.into_iter().flatten() {
            editor.rename_section(section, name)?;
            flags.map_or(Ok(()), |flags| editor.set_section_flags(section, flags))?;
        }
        for (name, contents) in added {
            if !editor.sections_named(name)?.is_empty() {
                return Err(format!("section {name} exists already: use --update-section").into());
            }
            let section = match *name {
                ".note.GNU-stack" => NewSection::new(name, SHT_PROGBITS),
                ".note.gnu.property" if elf.format().is_64() => {
                    NewSection::new(name, SHT_NOTE).with_alignment(8)
                }
                _ if name.starts_with(".note") => NewSection::new(name, SHT_NOTE).with_alignment(4),
                _ => NewSection::new(name, SHT_PROGBITS),
            };
            editor.add_section(section.with_contents(&**contents));
        }

        for symbol in stripped.into_iter().flatten().collect::<BTreeSet<_>>() {
            editor.remove_symbol(symbol)?;
        }
        for (symbols, name) in redefined {
            symbols.into_iter().try_for_each(|symbol| editor.rename_symbol(symbol, name))?;
        }
        each("add-symbol", &self.add_symbol, |argument| {
            let symbol = syntax::symbol(argument, |name| -> Result<_> {
                let home = only_section(&editor, name)?;
                let thread_local = originals(&editor, elf, |it| it.flags().contains(SHF_TLS))?;
                Ok((home, thread_local.iter().any(|&(id, _)| id == home)))
            })?;
            Ok(editor.add_symbol(symbol))
        })?;

        let edited = editor.into_bytes()?;
        for (name, _) in added.iter().chain(updated) {
            check_notes(Elf::parse(&edited)?, name)?;
        }
        Ok(edited)
    }
}

/// Handles each value of a flag. An error quotes the flag.
fn each<'v, T>(
    flag: &str,
    values: &'v [String],
    mut handle: impl FnMut(&'v str) -> Result<T>,
) -> Result<Vec<T>> {
    let quoted = |value: &'v String| {
        handle(value).map_err(|error| format!("--{flag} {value}: {error}").into())
    };
    values.iter().map(quoted).collect()
}

fn read_section(argument: &str) -> Result<(&str, Contents)> {
    let (name, path) = syntax::pair(argument)?;
    Ok((name, read_file(Path::new(path))?))
}

fn some<T>(found: Vec<T>, complaint: impl FnOnce() -> String) -> Result<Vec<T>> {
    if found.is_empty() { Err(complaint().into()) } else { Ok(found) }
}

fn symbols(editor: &mut Editor<'_>, name: &str) -> Result<Vec<SymbolId>> {
    some(editor.symbols_named(name)?, || format!("no symbol {name} in .symtab"))
}

/// Splits `OLD=NEW`, unless OLD is among `earlier`.
fn only_rename<'v>(
    argument: &'v str,
    earlier: &mut BTreeSet<&'v str>,
) -> Result<(&'v str, &'v str)> {
    let (old, new) = syntax::pair(argument)?;
    if earlier.insert(old) { Ok((old, new)) } else { Err(format!("{old} is renamed twice").into()) }
}

fn only_section(editor: &Editor<'_>, name: &str) -> Result<SectionId> {
    match editor.sections_named(name)?[..] {
        [] => Err(format!("no section {name}").into()),
        [section] => Ok(section),
        _ => Err(format!("several sections are named {name}").into()),
    }
}

/// The wanted sections of IN, with their handles.
fn originals<'a>(
    editor: &Editor<'_>,
    elf: Elf<'a>,
    wanted: impl FnMut(&Section<'a>) -> bool,
) -> Result<Vec<(SectionId, Section<'a>)>> {
    let found = elf.sections()?.iter().skip(1).filter(wanted);
    found.map(|section| Ok((editor.section_at(section.index())?, section))).collect()
}

/// The sections that a pattern matches, but for those that a `!PATTERN` matches.
fn removed_sections(
    editor: &Editor<'_>,
    elf: Elf<'_>,
    patterns: &[String],
) -> Result<Vec<SectionId>> {
    let (mut removed, mut spared) = (BTreeSet::new(), BTreeSet::new());
    each("remove-section", patterns, |argument| {
        let exception = argument.strip_prefix('!');
        let text = exception.unwrap_or(argument);
        let found = originals(editor, elf, |section| {
            section.name().is_ok_and(|name| pattern::matches(text.as_bytes(), name.as_bytes()))
        })?;
        let found = some(found, || format!("no section {text}"))?;
        let list = if exception.is_some() { &mut spared } else { &mut removed };
        list.extend(found.into_iter().map(|(id, _)| id));
        Ok(())
    })?;
    Ok(removed.difference(&spared).copied().collect())
}

/// A note section with other contents would fail every reader of the file's notes.
fn check_notes(elf: Elf<'_>, name: &str) -> Result<()> {
    if let Some(section) = elf.sections()?.by_name(name)
        && section.section_type() == SHT_NOTE
        && !elfkit_gpu::plugins().iter().any(|plugin| plugin.claims_note_section(&section))
        && section.size() != 0
    {
        let notes: elfkit_core::Result<Vec<_>> = section.notes()?.collect();
        let problem = match notes {
            Ok(notes) if !notes.is_empty() => return Ok(()),
            Ok(_) => "too short".to_owned(),
            Err(error) => error.to_string(),
        };
        return Err(format!("the contents for {name} are not ELF notes: {problem}").into());
    }
    Ok(())
}
