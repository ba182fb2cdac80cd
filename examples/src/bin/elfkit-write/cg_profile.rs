//! `elfkit-write cg-profile`.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};

use elfkit_core::{Elf, Error, ErrorKind};
use elfkit_gpu::Archive;
use elfkit_llvm::cg_profile::{EdgeList, Encoding, LeftOut, Program};
use elfkit_tools::{read_file, write_file};

use crate::failure::{Failure, InFile};

#[derive(Debug, clap::Args)]
#[command(after_help = "\
Examples:
  elfkit-write cg-profile *.o --edges calls.txt -o profiled   add measured edges to a program
  elfkit-write cg-profile old.o -o new.o                      repair or convert a profile")]
pub(crate) struct CgProfile {
    /// The relocatable objects of one program, in link order
    #[arg(value_name = "IN", required = true)]
    inputs: Vec<PathBuf>,
    /// The output; with several inputs, a folder
    #[arg(short, long, value_name = "OUT", required_unless_present = "in_place")]
    output: Option<PathBuf>,
    /// Replace the inputs
    #[arg(long, conflicts_with = "output")]
    in_place: bool,
    /// Add these edges: lines of CALLER CALLEE COUNT or .cg_profile directives, or a whole .s file
    #[arg(long, value_name = "FILE")]
    edges: Option<PathBuf>,
    /// Drop the profiles that the objects have
    #[arg(long)]
    replace: bool,
    /// Write the tuples of LLVM 12 and earlier, which later linkers ignore
    #[arg(long)]
    tuples: bool,
}

impl CgProfile {
    pub(crate) fn run(&self) -> Result<(), Failure> {
        let outputs = self.output_paths()?;
        let written = self.rewrite()?;
        if let Some(folder) = self.output_folder() {
            fs::create_dir_all(folder).in_file(folder)?;
        }
        for ((input, output), bytes) in self.inputs.iter().zip(&outputs).zip(written) {
            let original = fs::metadata(input).ok().filter(fs::Metadata::is_file);
            let permissions = original.map(|original| original.permissions());
            write_file(output, permissions, |out| Ok(out.write_all(&bytes)?)).in_file(output)?;
        }
        Ok(())
    }

    /// The new bytes of all objects, so that a failure in one leaves every file as it was.
    fn rewrite(&self) -> Result<Vec<Vec<u8>>, Failure> {
        let contents = self.inputs.iter().map(|path| read_file(path).in_file(path));
        let contents: Vec<_> = contents.collect::<Result<_, _>>()?;
        let (text, mut edges) = (self.edges.as_deref().map(read_edges), EdgeList::default());
        let text = text.transpose()?;
        if let Some((path, text)) = &text {
            let is_assembly = path.extension().is_some_and(|end| end.eq_ignore_ascii_case("s"));
            let parse = if is_assembly { EdgeList::parse_assembly } else { EdgeList::parse };
            edges = parse(text).in_file(path)?;
        }
        let mut program = Program::new();
        for (path, data) in self.inputs.iter().zip(&contents) {
            if Archive::parse(data).is_ok() {
                return Err("is an archive: unpack it with `ar x`, and pass its objects")
                    .in_file(path);
            }
            Elf::parse(data).and_then(|elf| program.add(path.display(), &elf)).in_file(path)?;
        }
        let encoding = if self.tuples { Encoding::Tuples } else { Encoding::Relocations };
        let injection = program.inject(&edges).with_encoding(encoding).with_replace(self.replace);
        let written = injection.write(elfkit_gpu::plugins()).map_err(with_remedy)?;
        if let Some((path, _)) = &text {
            report(path, edges.len(), injection.left_out());
        }
        Ok(written)
    }

    fn output_folder(&self) -> Option<&Path> {
        let is_folder = |path: &Path| path.is_dir() || path.to_string_lossy().ends_with('/');
        self.output.as_deref().filter(|output| self.inputs.len() > 1 || is_folder(output))
    }

    fn output_paths(&self) -> Result<Vec<PathBuf>, Failure> {
        let (mut outputs, mut sources) = (Vec::new(), HashMap::new());
        for input in &self.inputs {
            let output = match (self.output_folder(), &self.output) {
                (None, Some(output)) => output.clone(),
                _ if input == "-" => return Err("needs -o FILE").in_file(input),
                (Some(folder), _) => folder.join(input.file_name().unwrap_or_default()),
                (None, None) => fs::canonicalize(input).in_file(input)?,
            };
            if let Some(earlier) = sources.insert(output.clone(), input) {
                let (earlier, output) = (earlier.display(), output.display());
                let hint = if self.in_place { "" } else { "; copy them and use --in-place" };
                return Err(format!("both this and {earlier} would be written to {output}{hint}"))
                    .in_file(input);
            }
            outputs.push(output);
        }
        Ok(outputs)
    }
}

fn with_remedy(error: Error) -> Failure {
    let is_lost = error.kind() == ErrorKind::Malformed && error.structure() == "call-graph profile";
    let remedy = if is_lost { "; it cannot be repaired, but --replace drops it" } else { "" };
    Failure(format!("{error}{remedy}"))
}

fn read_edges(path: &Path) -> Result<(&Path, elfkit_tools::Contents), Failure> {
    Ok((path, read_file(path).in_file(path)?))
}

fn report(path: &Path, total: usize, left_out: &[LeftOut<'_>]) {
    for LeftOut { edge, obstacle, .. } in left_out {
        eprintln!("elfkit-write: left out {} -> {}: {obstacle}", edge.from, edge.to);
    }
    if total == 0 || !left_out.is_empty() {
        let added = total - left_out.len();
        eprintln!("elfkit-write: {}: added {added} of {total} edges", path.display());
    }
}
