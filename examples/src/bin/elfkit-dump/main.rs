//! Prints what is in ELF files and GPU binaries.

mod addresses;
mod amdgpu;
mod demangling;
mod flags;
mod images;
mod intel;
mod llvm;
mod output;
mod rgp;
mod stdout;
mod summary;
mod tables;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::{ArgAction, ArgGroup, CommandFactory, Parser};
use elfkit_core::sink::Shape;
use elfkit_core::{Elf, ErrorKind};
use elfkit_gpu::Archive;
use elfkit_tools::{LimitFlags, parse_arguments, read_file};

use crate::flags::{Flags, Input, Shared};
use crate::output::{FormFlags, Output};

const EXAMPLES: &str = "\
Examples:
  elfkit-dump librocrand.so.1                           an overview
  elfkit-dump -hSW a.out                                readelf's tables
  elfkit-dump --lookup add_kern_desc add.co             a symbol's bytes
  elfkit-dump --kernels -C --device gfx90a:xnack- app   the kernels for one GPU
  elfkit-dump --addr 0x1604 add.co                      an address's source line
  elfkit-dump --json --images app                       the same for programs";

/// Print what is in ELF files and GPU binaries. Without flags, print an overview.
#[derive(Parser)]
#[command(name = "elfkit-dump", version, disable_help_flag = true, disable_version_flag = true)]
#[command(args_override_self = true, after_help = EXAMPLES)]
#[command(group = ArgGroup::new("reads_blobs").multiple(true).args(["addr", "addr_file", "visa_index", "gen_debug", "all"]))]
struct Arguments {
    /// ELF files, archives, offload containers, RGP captures or Intel debug data; - is standard input
    #[arg(value_name = "FILE", required_unless_present = "completions")]
    files: Vec<PathBuf>,
    /// All tables, and everything that a plugin decodes
    #[arg(short, long)]
    all: bool,
    #[command(flatten)]
    limits: LimitFlags,
    /// Print a completion script
    #[arg(long, value_name = "SHELL")]
    completions: Option<clap_complete::Shell>,
    /// Print this help
    #[arg(long, action = ArgAction::Help)]
    help: Option<bool>,
    /// Print the version
    #[arg(long, action = ArgAction::Version)]
    version: Option<bool>,
    #[command(flatten)]
    form: FormFlags,
    #[command(flatten)]
    tables: tables::TableFlags,
    #[command(flatten)]
    images: images::ImageFlags,
    #[command(flatten)]
    addresses: addresses::AddressFlags,
    #[command(flatten)]
    amdgpu: amdgpu::AmdgpuFlags,
    #[command(flatten)]
    rgp: rgp::RgpFlags,
    #[command(flatten)]
    llvm: llvm::LlvmFlags,
    #[command(flatten)]
    intel: intel::IntelFlags,
    /// Attach a raw vISA debug blob to the kernel that it names
    #[arg(
        long,
        value_name = "BLOB",
        requires = "reads_blobs",
        help_heading = "Intel GPU binaries"
    )]
    visa_debug: Vec<PathBuf>,
}

impl Arguments {
    fn groups(&self) -> [&dyn Flags; 7] {
        [
            &self.tables,
            &self.images,
            &self.amdgpu,
            &self.rgp,
            &self.llvm,
            &self.intel,
            &self.addresses,
        ]
    }

    fn any(&self, asks: impl Fn(&dyn Flags) -> bool) -> bool {
        self.groups().into_iter().any(asks)
    }

    fn asks_for_each_input(&self) -> bool {
        self.all || self.any(|group| group.reads_elf() || group.reads_input())
    }

    fn dump(&self, input: &Input<'_>, out: &mut Output) {
        if !self.asks_for_each_input() || (self.all && !summary::is_known(input.data)) {
            return summary::dump(input, out);
        }
        if self.all || self.any(|group| group.reads_elf()) {
            match Archive::parse(input.data) {
                Ok(archive) => self.dump_members(&archive, input.shared, out),
                Err(error) if error.kind() != ErrorKind::WrongFormat => return out.fail(error),
                Err(_) if input.data.starts_with(&Elf::MAGIC) => {
                    self.dump_elf(input.data, input.shared, out)
                }
                Err(_) if self.any(|group| group.reads_elf() && !group.also_reads(input.data)) => {
                    out.fail(summary::not_elf(input.data))
                }
                Err(_) => {}
            }
        }
        for group in self.groups().into_iter().filter(|group| self.all || group.reads_input()) {
            group.dump_input(input, out);
        }
    }

    fn dump_members(&self, archive: &Archive<'_>, shared: &Shared, out: &mut Output) {
        out.nest("members", Shape::List, |out| {
            for member in archive.members() {
                let Some(member) = out.check(member) else { break };
                out.member(member.name(), member.offset(), |out| {
                    if member.data().starts_with(&Elf::MAGIC) {
                        return self.dump_elf(member.data(), shared, out);
                    }
                    out.part(|out| {
                        out.remark(format_args!("skipped: {}", summary::not_elf(member.data())));
                        Ok(())
                    });
                });
            }
        });
    }

    fn dump_elf(&self, data: &[u8], shared: &Shared, out: &mut Output) {
        let Some(elf) = out.check(Elf::parse(data)) else { return };
        for group in self.groups().into_iter().filter(|group| self.all || group.reads_elf()) {
            group.dump_elf(&elf, shared, out);
        }
    }
}

fn main() -> ExitCode {
    let arguments: Arguments = parse_arguments();
    if let Some(shell) = arguments.completions {
        clap_complete::generate(
            shell,
            &mut Arguments::command(),
            "elfkit-dump",
            &mut stdout::Stdout::new(),
        );
        return ExitCode::SUCCESS;
    }
    let shared = Shared {
        limits: arguments.limits.limits(),
        device: arguments.images.device().ok().flatten(),
        chosen_fit: None,
        visa_debug: arguments.visa_debug.clone(),
        file_count: arguments.files.len(),
        all: arguments.all,
    };
    let reads_all_inputs = arguments.any(|group| group.reads_all_inputs());
    let dumps_each = arguments.asks_for_each_input() || !reads_all_inputs;
    let mut out = Output::new(&arguments.form, dumps_each && arguments.files.len() > 1);

    let mut kept = Vec::new();
    for path in &arguments.files {
        let contents = match read_file(path) {
            Ok(contents) => contents,
            Err(error) => {
                out.record(Some(path), |out| out.fail(error));
                continue;
            }
        };
        if dumps_each {
            let input = Input { path, data: &contents, image: None, shared: &shared };
            out.record(Some(path), |out| {
                arguments
                    .images
                    .with_chosen_image(&input, out, |input, out| arguments.dump(input, out));
            });
        }
        if reads_all_inputs {
            kept.push((path, contents));
        }
    }
    let inputs: Vec<_> = kept
        .iter()
        .map(|(path, data)| Input { path, data, image: None, shared: &shared })
        .collect();
    for group in arguments.groups().into_iter().filter(|group| group.reads_all_inputs()) {
        match &inputs[..] {
            [only] => out.about(only.path, |out| {
                arguments.images.with_chosen_image(only, out, |input, out| {
                    group.dump_all_inputs(&[*input], out)
                });
            }),
            several => group.dump_all_inputs(several, &mut out),
        }
    }
    out.finish()
}
