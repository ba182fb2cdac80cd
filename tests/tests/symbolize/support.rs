use std::process::Command;

use elfkit_core::Elf;
use elfkit_gpu::symbolize::{Answer, SourceLine, Symbolizer};
use elfkit_tests::{fixture, run};

pub(crate) fn open(name: &str) -> Symbolizer {
    Symbolizer::parse(&fixture(name)).unwrap()
}

/// An unlinked file for the host.
pub(crate) fn assemble(source: &str) -> Vec<u8> {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("f.s"), source).unwrap();
    run(Command::new("cc").args(["-c", "f.s"]).current_dir(&folder));
    std::fs::read(folder.path().join("f.o")).unwrap()
}

/// `file:line:column`, as llvm-symbolizer prints it.
pub(crate) fn place(source: Option<SourceLine<'_>>) -> String {
    source.map_or("??:0:0".to_owned(), |source| {
        format!("{}:{}:{}", source.file().unwrap_or("??".into()), source.line(), source.column())
    })
}

/// `function at file:line:column` for each frame.
pub(crate) fn frames(answer: Answer<'_>) -> Vec<String> {
    let frames = answer.frames().unwrap();
    assert_eq!(frames.first().and_then(|frame| frame.source()), answer.source().unwrap());
    (frames.iter())
        .map(|frame| {
            format!("{} at {}", frame.function().unwrap_or("??".into()), place(frame.source()))
        })
        .collect()
}

/// `symbol+offset`.
pub(crate) fn position(answer: Answer<'_>) -> Option<String> {
    Some(format!("{}+{:#x}", answer.symbol()?.name(), answer.offset()?))
}

pub(crate) fn section_offset(data: &[u8], name: &str) -> usize {
    Elf::parse(data).unwrap().sections().unwrap().by_name(name).unwrap().offset() as usize
}
