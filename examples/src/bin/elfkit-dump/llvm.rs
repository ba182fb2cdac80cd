//! LLVM's sections.

use std::path::PathBuf;

use elfkit_core::sink::{Key, Value};
use elfkit_core::{Elf, Result};
use elfkit_gpu::Archive;
use elfkit_llvm::cg_profile::{CallGraphProfile, EdgeList, Program, TextFormat};
use elfkit_tools::read_file;

use crate::flags::{Flags, Input, Shared};
use crate::output::Output;

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "LLVM's sections")]
pub(crate) struct LlvmFlags {
    /// The call-graph profile, in either encoding
    #[arg(long)]
    cg_profile: bool,
    /// The profiles of all inputs, summed
    #[arg(long)]
    cg_merge: bool,
    /// The order that lld's hfsort gives the functions of all inputs, one name a line
    #[arg(long)]
    cg_order: bool,
    /// Take the edges for --cg-order from FILE, with lines of CALLER CALLEE COUNT
    #[arg(long, value_name = "FILE")]
    call_graph_ordering_file: Option<PathBuf>,
    /// How --cg-profile and --cg-merge print edges as text [default: table]
    #[arg(long, value_name = "FORMAT", ignore_case = true)]
    cg_format: Option<EdgeFormat>,
    /// The symbols whose address matters
    #[arg(long)]
    addrsig: bool,
    /// The basic blocks of each function
    #[arg(long)]
    bb_addr_map: bool,
    /// The stack frame size of each function
    #[arg(long)]
    stack_sizes: bool,
    /// The libraries that the object asks the linker for
    #[arg(long)]
    dependent_libraries: bool,
    /// The options that the object passes to the linker
    #[arg(long)]
    linker_options: bool,
}

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
enum EdgeFormat {
    Table,
    Edges,
    Asm,
    Dot,
}

impl LlvmFlags {
    fn text_format(&self) -> Option<TextFormat> {
        match self.cg_format? {
            EdgeFormat::Table => None,
            EdgeFormat::Edges => Some(TextFormat::OrderingFile),
            EdgeFormat::Asm => Some(TextFormat::Directives),
            EdgeFormat::Dot => Some(TextFormat::Dot),
        }
    }

    fn asks_for_profiles(&self) -> bool {
        self.cg_profile || (self.cg_format.is_some() && !self.cg_merge && !self.asks_for_order())
    }

    fn asks_for_order(&self) -> bool {
        self.cg_order || self.call_graph_ordering_file.is_some()
    }

    /// The form of each profile, if it is for another tool and so must be free of file headings.
    fn exported_profiles(&self) -> Option<TextFormat> {
        self.text_format().filter(|_| self.asks_for_profiles())
    }

    fn plugins(&self) -> [(&'static str, bool); 6] {
        [
            ("cg_profile", self.asks_for_profiles() && self.text_format().is_none()),
            ("addrsig", self.addrsig),
            ("bb_addr_map", self.bb_addr_map),
            ("stack_sizes", self.stack_sizes),
            ("dependent_libraries", self.dependent_libraries),
            ("linker_options", self.linker_options),
        ]
    }

    fn dump_merged(&self, inputs: &[Input<'_>], out: &mut Output) {
        let mut program = Program::new();
        for input in inputs {
            for_each_object(input, out, |elf, _| {
                // Checking each profile here keeps a damaged one from sinking the others.
                let Some(profile) = elf.decode::<CallGraphProfile<'_>>()? else { return Ok(()) };
                profile.check_fresh()?;
                program.add(input.path.display(), elf)
            });
        }
        let Some(edges) = out.check(program.merged_edges()) else { return };
        match self.text_format().filter(|_| !out.is_json()) {
            Some(format) => print_text(format.print(edges), out),
            None => {
                out.part(|out| out.rows(Key::titled("cg_profile", "merged profile"), &edges));
            }
        }
    }

    fn dump_order<'a>(&self, inputs: &[Input<'a>], out: &mut Output) -> Option<()> {
        let mut program = Program::new();
        let mut add = |input: &Input<'a>, out: &mut Output| {
            if Archive::parse(input.data).is_ok() {
                out.fail("a linker takes only some members of an archive: pass those objects");
                return None;
            }
            out.check(
                Elf::parse(input.data).and_then(|elf| program.add(input.path.display(), &elf)),
            )
        };
        let added = inputs.iter().filter_map(|input| out.about(input.path, |out| add(input, out)));
        // The order of some of the objects would only mislead.
        if added.count() < inputs.first()?.shared.file_count {
            return None;
        }
        let (text, edges);
        let order = match &self.call_graph_ordering_file {
            Some(path) => {
                text = out.about(path, |out| out.check(read_file(path)))?;
                edges = out.about(path, |out| out.check(EdgeList::parse_ordering_file(&text)))?;
                program.order_by(&edges)
            }
            None => out.check(program.order())?,
        };
        for name in &order.unknown_names {
            eprintln!("elfkit-dump: warning: no object has the symbol {name}");
        }
        if order.symbols.is_empty() {
            eprintln!("elfkit-dump: warning: no edge joins two functions of these objects");
        }
        if out.is_json() {
            out.part(|out| {
                out.items("cg_order", order.symbols.iter().copied().map(Value::Symbol));
                Ok(())
            });
        } else {
            let lines: String = order.symbols.iter().map(|name| format!("{name}\n")).collect();
            out.verbatim(lines);
        }
        Some(())
    }
}

impl Flags for LlvmFlags {
    fn reads_elf(&self) -> bool {
        self.plugins().iter().any(|&(_, is_asked)| is_asked)
    }

    fn dump_elf(&self, elf: &Elf<'_>, shared: &Shared, out: &mut Output) {
        for (name, is_asked) in self.plugins() {
            let mut named = elfkit_gpu::plugins().iter().filter(|plugin| plugin.name() == name);
            if is_asked || (shared.all && named.any(|plugin| plugin.is_present(elf))) {
                out.plugin(name, elf);
            }
        }
    }

    fn reads_all_inputs(&self) -> bool {
        self.cg_merge || self.asks_for_order() || self.exported_profiles().is_some()
    }

    fn dump_all_inputs(&self, inputs: &[Input<'_>], out: &mut Output) {
        if let Some(format) = self.exported_profiles() {
            inputs.iter().for_each(|input| export_profiles(input, format, out));
        }
        if self.cg_merge || self.asks_for_order() {
            out.record(None, |out| {
                if self.cg_merge {
                    self.dump_merged(inputs, out);
                }
                if self.asks_for_order() {
                    self.dump_order(inputs, out);
                }
            });
        }
    }
}

fn export_profiles(input: &Input<'_>, format: TextFormat, out: &mut Output) {
    out.record(Some(input.path).filter(|_| out.is_json()), |out| {
        if out.is_json() {
            if let Some(elf) = out.check(Elf::parse(input.data)) {
                out.plugin("cg_profile", &elf);
            }
            return;
        }
        for_each_object(input, out, |elf, out| {
            let profile = elf.decode::<CallGraphProfile<'_>>()?;
            let edges = profile.map(|profile| profile.named_edges()).transpose()?;
            out.verbatim(format.print(edges.unwrap_or_default())?);
            Ok(())
        });
    });
}

fn print_text(text: Result<String>, out: &mut Output) {
    if let Some(text) = out.check(text) {
        out.verbatim(text);
    }
}

/// Visits the input, or each ELF member if it is an archive, and reports what fails.
fn for_each_object<'a>(
    input: &Input<'a>,
    out: &mut Output,
    mut visit: impl FnMut(&Elf<'a>, &mut Output) -> Result<()>,
) {
    out.about(input.path, |out| {
        let mut open = |data, out: &mut Output| visit(&Elf::parse(data)?, out);
        let Ok(archive) = Archive::parse(input.data) else {
            let visited = open(input.data, out);
            out.check(visited);
            return;
        };
        for member in archive.members() {
            let Some(member) = out.check(member) else { break };
            if member.data().starts_with(&Elf::MAGIC) {
                let visited = open(member.data(), out);
                out.check(visited.map_err(|error| format!("{}: {error}", member.name())));
            }
        }
    });
}
