//! Reading and merging profiles. Expected edges are those that llvm-readobj prints.

use elfkit_core::{Elf, ErrorKind};
use elfkit_llvm::cg_profile::{CallGraphProfile, Edge, Encoding};

use crate::common::{DIRECTIVES, edges, profile, program, sample, samples, shown};

#[test]
fn both_encodings_give_the_edges_of_the_source() {
    for (name, encoding) in [
        ("llvm11-x86-64", Encoding::Tuples),
        ("llvm11-powerpc", Encoding::Tuples),
        ("llvm11-mips64el", Encoding::Tuples),
        ("llvm13-x86-64", Encoding::Relocations),
        ("llvm22-x86-64", Encoding::Relocations),
        ("llvm22-amdgcn", Encoding::Relocations),
    ] {
        let data = sample(&format!("directives-{name}.o"));
        assert_eq!(edges(&data), DIRECTIVES, "{name}");
        assert_eq!((profile(&data).encoding(), profile(&data).len()), (encoding, 8), "{name}");
    }
}

#[test]
fn every_target_and_relocation_form_gives_the_same_calls() {
    let expected = edges(&sample("calc22-parse.o"));
    assert_eq!(expected[..2], ["parse_expr > term 9380", "parse_expr > step 4379"]);
    for name in ["i386", "thumb", "aarch64", "ppc32", "s390x", "mips64el", "crel", "gnu-strip"] {
        assert_eq!(edges(&sample(&format!("parse-{name}.o"))), expected, "{name}");
    }
}

#[test]
fn partial_links_keep_the_edges_of_their_inputs() {
    let parts = samples(&["calc22-lex.o", "calc22-parse.o", "calc22-eval.o"]);
    let expected: Vec<_> = parts.iter().flat_map(|data| edges(data)).collect();
    for name in ["calc-lld-r.o", "calc-gnu-ld-r.o", "calc-gnu-ld-r-mixed.o"] {
        assert_eq!(edges(&sample(name)), expected, "{name}");
    }
}

#[test]
fn lost_ends_have_no_name() {
    assert_eq!(edges(&sample("parse-mips64el-gnu-strip.o"))[0], "? > ? 9380");
}

#[test]
fn stale_indices_are_never_resolved() {
    let objects = samples(&["directives-llvm11-stale.o"]);
    let stale = profile(&objects[0]);
    assert!(stale.is_stale());
    assert_eq!(stale.iter().next(), Some(Edge::new(4, 1, 32)));
    let program = program(&objects);
    for error in [
        stale.symbol(1).unwrap_err(),
        stale.named_edges().unwrap_err(),
        program.merged_edges().unwrap_err(),
        program.order().unwrap_err(),
    ] {
        assert!(error.to_string().contains("stale"), "{error}");
    }
}

#[test]
fn damaged_profiles_are_refused_with_their_section() {
    for (name, cause) in [
        ("bad-cg-count.o", "two relocations"),
        ("bad-cg-size.o", "inside an entry"),
        ("bad-cg-symbol.o", "no symbol (200)"),
        ("calc-mold-r.o", "are gone"),
    ] {
        let data = sample(name);
        let error = Elf::parse(&data).unwrap().decode::<CallGraphProfile<'_>>().unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Malformed, "{name}");
        assert!(error.section().is_some() && error.to_string().contains(cause), "{error}");
    }
}

#[test]
fn merging_joins_globals_keeps_statics_apart_and_saturates() {
    let objects = samples(&["directives-llvm11-x86-64.o", "directives-llvm22-x86-64.o"]);
    let merged = shown(&program(&objects).merged_edges().unwrap());
    let count = |edge: &str| merged.iter().filter(|other| *other == edge).count();
    assert_eq!(count("a > b 35"), 2, "each object has its own b");
    assert_eq!(count("freq > a 22"), 1);
    assert_eq!(count("freq > late 18446744073709551615"), 1);
    assert_eq!(merged.len(), 11);
}
