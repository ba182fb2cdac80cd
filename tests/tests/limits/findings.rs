//! Replays inputs through the bodies of the fuzz targets.

use elfkit_tests::{fixture_path, fixtures};

use crate::memory::{MIB, within};
use crate::targets;

type Target = fn(&[u8]);

/// Each with a folder of fixtures that it reads.
const TARGETS: [(&str, Target, &str); 12] = [
    ("assembly", targets::assembly, "llvm/src"),
    ("capture", targets::capture, "rgp"),
    ("edge_list", targets::edge_list, "llvm/src"),
    ("editor", targets::editor, "elf"),
    ("elf", targets::elf, "elf"),
    ("intel", targets::intel, "gen"),
    ("llvm_sections", targets::llvm_sections, "llvm"),
    ("metadata", targets::metadata, "offload"),
    ("offload", targets::offload, "offload"),
    ("symbolizer", targets::symbolizer, "symbolize"),
    ("visa", targets::visa, "gen"),
    ("yaml", targets::yaml, "elf/src"),
];

#[test]
fn the_fixtures_and_kept_findings_pass_their_targets() {
    let folder = std::fs::read_dir(fixture_path("fuzz")).unwrap();
    let mut kept = Vec::from_iter(folder.map(|entry| entry.unwrap().path()));
    kept.retain(|path| !path.ends_with("README.md"));

    for (name, target, folder) in TARGETS {
        let replay = |file: &str, data: &[u8]| {
            println!("{name}: {file}");
            within(64 * MIB, || target(data));
        };
        // Removes a section and a symbol, renames a symbol and adds one.
        let changes =
            if name == "editor" { &[1, 6, 0, 2, 0, 1, 4, 0, 2, 8, 2, 0][..] } else { &[] };
        for (file, data) in fixtures(folder) {
            replay(&file, &[changes, &data].concat());
        }
        let prefix = format!("{name}-");
        let is_its = |path: &mut std::path::PathBuf| {
            path.file_name().unwrap().to_string_lossy().starts_with(&prefix)
        };
        for path in kept.extract_if(.., is_its) {
            replay(&path.to_string_lossy(), &std::fs::read(&path).unwrap());
        }
    }
    assert!(kept.is_empty(), "not named after a target: {kept:?}");
}
