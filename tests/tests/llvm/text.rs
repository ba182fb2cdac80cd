//! The ordering file, the directive and DOT.

use elfkit_core::{Name, Result};
use elfkit_llvm::cg_profile::{Edge, EdgeList, TextFormat};
use elfkit_tests::seeded;
use proptest::prelude::*;

use crate::common::{DIRECTIVES, assemble, edges, profile, program, sample, samples};

fn listed(list: Result<EdgeList<'_>>) -> Vec<String> {
    list.unwrap().iter().map(|e| format!("{} > {} {}", e.from, e.to, e.weight)).collect()
}

/// Directives that llvm-mc takes, among statements that only look like them.
const ASSEMBLY: &str = r#"
f: .cg_profile a,b,0X1f; .cg_profile "x\"y", "p\\q\r" , 0b101 # .cg_profile no, no, 1
.ascii "; .cg_profile no, no, 2"
.byte '"'; .cg_profile a.b$c, /* ; */ _d@v1, 'A' // a comment
/* .cg_profile no, no, 3
*/ .cg_profile a, "9x", 017ULL
"#;
const ASSEMBLED: [&str; 4] = ["a > b 31", r#"x"y > p\q\r 5"#, "a.b$c > _d@v1 65", "a > 9x 15"];

#[test]
fn directives_are_found_among_other_statements() {
    assert_eq!(listed(EdgeList::parse_assembly(ASSEMBLY.as_bytes())), ASSEMBLED);
    let mut expected = DIRECTIVES;
    expected[3] = ".Linside > q s,x 32";
    assert_eq!(listed(EdgeList::parse_assembly(&sample("src/directives.s"))), expected);
}

#[test]
fn an_operand_hides_no_directive_on_its_line() {
    let text = b".type f,@function; f: call g@PLT; .cg_profile f, g, 1
        mov r0, #1; .cg_profile g, h, 2
        bx lr @ back; .cg_profile no, no, 3
        @APP; .cg_profile no, no, 4";
    assert_eq!(listed(EdgeList::parse_assembly(text)), ["f > g 1", "g > h 2"]);
}

#[test]
fn both_grammars_mix_in_one_list() {
    let text =
        "\u{feff}# head\r\n\ta\tb  0o17 # c\r\n\r\n.CG_PROFILE b , c,2\rc d 3#e\n.cg_profiler f 4";
    let expected = ["a > b 15", "b > c 2", "c > d 3", ".cg_profiler > f 4"];
    assert_eq!(listed(EdgeList::parse(text.as_bytes())), expected);
}

#[test]
fn a_bad_line_is_refused_with_its_number_and_cause() {
    for (line, cause) in [
        ("a b", "CALLER CALLEE COUNT"),
        ("a b # 1", "CALLER CALLEE COUNT"),
        ("a b c 1", "more than"),
        ("a b -1", "without sign"),
        ("a b +1", "without sign"),
        ("a b 1,000", "separators"),
        ("a b 0x", "whole number"),
        ("a b 09", "octal"),
        ("a b 18446744073709551616", "exceeds"),
        ("a\0b", "NUL"),
        (".cg_profile a b 1", "comma"),
        (".cg_profile a, , 1", "symbol name"),
        (".cg_profile 1f, b, 1", "digit"),
        (".cg_profile \"a, b, 1", "not closed"),
        (".cg_profile a, b, 1+2", "single number"),
        (".cg_profile a, b, 1.5", "whole number"),
        (".cg_profile a, b,", "whole number"),
        ("/* a b 1", "never ends"),
    ] {
        let text = format!("a b 1\r\n\n{line}\nb c 2\n");
        let message = EdgeList::parse(text.as_bytes()).unwrap_err().to_string();
        assert!(message.contains("line 3:") && message.contains(cause), "{line}: {message}");
    }
}

#[test]
fn names_that_a_format_cannot_hold_are_refused() {
    let print =
        |format: TextFormat, name| format.print([Edge::new(Name::from(name), "b".into(), 1)]);
    for name in ["a b", "#a", "", "a\nb c 1"] {
        assert!(print(TextFormat::OrderingFile, name).is_err(), "{name}");
    }
    assert!(print(TextFormat::Directives, "\x1b[2J").is_err());
    assert!(print(TextFormat::Dot, "\"];\x1b").unwrap().contains(r#"[label="\"];\\x1b"];"#));
}

#[test]
fn dot_keeps_statics_of_one_name_apart() {
    let objects = samples(&["calc22-lex.o", "calc22-parse.o"]);
    let dot = TextFormat::Dot.print(program(&objects).merged_edges().unwrap()).unwrap();
    assert_eq!(dot.matches("[label=\"step\"]").count(), 2);
    assert_eq!(dot.matches("[label=\"lex_next\"]").count(), 1);
}

#[test]
#[ignore = "needs llvm-mc-22"]
fn llvm_mc_assembles_printed_directives_to_the_same_edges() {
    let folder = tempfile::tempdir().unwrap();
    let assembled = |text: &str| std::fs::read(assemble(folder.path(), "edges", text)).unwrap();
    let odd = assembled(ASSEMBLY);
    assert_eq!(edges(&odd), ASSEMBLED);
    let names = ["$", ".", ".5", "$1", "a-b", "é", "a;b#c", "t\tab", "end\\", "rax", "a?b"];
    let text = TextFormat::Directives.print(names.map(|n| Edge::new(Name::from(n), "b".into(), 1)));
    assert_eq!(
        edges(&assembled(&text.unwrap())),
        names.map(|n| format!("{} > b 1", Name::from(n)))
    );

    let mut objects = samples(&["directives-llvm11-x86-64.o", "calc-gnu-ld-r.o", "shapes-b.o"]);
    objects.push(odd);
    for object in &objects {
        let text = TextFormat::Directives.print(profile(object).named_edges().unwrap()).unwrap();
        assert_eq!(edges(&assembled(&text)), edges(object));
    }
}

proptest! {
    #![proptest_config(seeded(512))]

    #[test]
    fn printed_edges_parse_back(from in "[ -~é]{1,8}", to in "[!$-~][!-~]{0,7}", weight: u64) {
        let edge = Edge::new(Name::from(&*from), Name::from(&*to), weight);
        let text = TextFormat::Directives.print([edge]).unwrap();
        let list = EdgeList::parse(text.as_bytes()).unwrap();
        prop_assert_eq!(list.iter().collect::<Vec<_>>(), [edge]);

        let edge = Edge::new(edge.to, edge.to, weight);
        let text = TextFormat::OrderingFile.print([edge]).unwrap();
        let list = EdgeList::parse_ordering_file(text.as_bytes()).unwrap();
        prop_assert_eq!(list.iter().collect::<Vec<_>>(), [edge]);
    }

    #[test]
    fn any_text_is_parsed_or_refused(text in r#"(\.cg_profile|[ a1,"'\\;:#/*@\n\r]){0,30}"#) {
        for parse in [EdgeList::parse, EdgeList::parse_assembly, EdgeList::parse_ordering_file] {
            if let Err(error) = parse(text.as_bytes()) {
                prop_assert!(error.to_string().contains("line "));
            }
        }
    }
}
