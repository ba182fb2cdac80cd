use elfkit_core::sink::{JsonSink, Key, Sink, TextSink, Value};
use elfkit_core::{Error, Name, Result};
use elfkit_tests::seeded;
use proptest::prelude::*;
use serde_json::json;

fn text_with(
    mut sink: TextSink<Vec<u8>>,
    describe: impl FnOnce(&mut dyn Sink) -> Result<()>,
) -> String {
    let _ = (&mut sink as &mut dyn Sink).map("", |out| describe(out));
    String::from_utf8(sink.finish().unwrap()).unwrap()
}

fn text(describe: impl FnOnce(&mut dyn Sink) -> Result<()>) -> String {
    text_with(TextSink::new(Vec::new()), describe)
}

fn json(describe: impl FnOnce(&mut dyn Sink) -> Result<()>) -> serde_json::Value {
    let mut sink = JsonSink::new(Vec::new());
    let _ = (&mut sink as &mut dyn Sink).map("", |out| describe(out));
    serde_json::from_slice(&sink.finish().unwrap()).unwrap()
}

fn table(rows: &[(u64, &str)], out: &mut dyn Sink) -> Result<()> {
    out.table("t", |out| {
        rows.iter().try_for_each(|&(address, name)| {
            out.row(|out| {
                out.field("at", Value::Hex(address));
                out.field("never", Value::Null);
                out.field("name", name);
                Ok(())
            })
        })
    })
}

#[test]
fn tables_are_aligned_and_hide_empty_columns() {
    assert_eq!(
        text(|out| table(&[(1, "a"), (0x1000, "bc")], out)),
        "t\n      at  name\n     0x1  a\n  0x1000  bc\n"
    );
}

#[test]
fn a_long_table_repeats_its_titles_when_a_column_widens() {
    let rows: Vec<_> = (0..5000).map(|n| (n, "x")).collect();
    let text = text(|out| table(&rows, out));
    let mut name_column = 0;
    for line in text.lines().skip(1) {
        name_column = line.find("name").unwrap_or(name_column);
        assert!(line.ends_with("name") || line.len() == name_column + 1, "{line}");
    }
    assert_eq!(text.lines().filter(|line| line.ends_with('x')).count(), 5000);
}

/// The same rows under the same keys, whole or field by field, and a remark after them.
fn long_table(rows: &[[Value<'_>; 3]], whole: bool) -> String {
    static KEYS: [Key<'_>; 3] = [Key::new("n"), Key::new("kind"), Key::titled("symbol", "name")];
    text(|out| {
        out.table("t", |out| {
            for row in rows {
                if whole {
                    out.whole_row(&KEYS, row);
                } else {
                    out.row(|out| {
                        KEYS.iter().zip(row).for_each(|(key, value)| out.field(*key, *value));
                        Ok(())
                    })?;
                }
            }
            out.remark(format_args!("the end"));
            Ok(())
        })
    })
}

#[test]
fn whole_rows_print_as_their_fields_do() {
    let long = "k".repeat(70);
    let numbers = [
        Value::SignedHex(i64::MIN),
        Value::Hex(0),
        Value::Hex(0x10),
        Value::Unsigned(0),
        Value::Unsigned(9),
        Value::Unsigned(10),
        Value::Unsigned(1000),
        Value::SignedHex(-1),
        Value::Null,
    ];
    let texts = [long.as_str().into(), "größe".into(), "\x1b[2J".into(), "".into(), Value::Null];
    let rows: Vec<_> =
        (0..3000).map(|n| [numbers[n % 9], texts[n % 5], texts[n / 5 % 5]]).collect();
    assert_eq!(long_table(&rows, true), long_table(&rows, false));
}

#[test]
fn a_whole_row_that_does_not_fit_gets_new_titles() {
    let usual = [Value::Unsigned(1), Value::Null, "x".into()];
    for (odd, expected) in [
        ([Value::Unsigned(100), Value::Null, "x".into()], ["    n  name", "  100  x", "    1  x"]),
        (
            [Value::Unsigned(1), "a".into(), "x".into()],
            ["  n  kind  name", "  1  a     x", "  1        x"],
        ),
    ] {
        let rows = [vec![usual; 1500], vec![odd, usual]].concat();
        let text = long_table(&rows, true);
        let lines: Vec<_> = text.lines().collect();
        assert_eq!(lines[2..1502], ["  1  x"; 1500]);
        assert_eq!(lines[1502..], [&expected[..], &["", "  the end"]].concat());
    }
}

#[test]
fn the_last_column_is_cut_to_the_line_width() {
    let text = text_with(TextSink::new(Vec::new()).with_line_width(40), |out| {
        table(&[(1, &"é".repeat(90))], out)
    });
    assert_eq!(text.lines().last().unwrap(), format!("  0x1  {0}…{0}", "é".repeat(16)));
}

#[test]
fn json_is_closed_after_an_error() {
    let value = json(|out| {
        out.list("a", |out| out.row(|out| out.map("b", |_| Err(Error::truncated("b")))))
    });
    assert_eq!(value, json!({"a": [{"b": {}}]}));
}

#[test]
fn text_from_files_stays_text() {
    let describe = |out: &mut dyn Sink| {
        out.field("name", Name::new(b"\x1b[2J\"\\\xe9\xe2\x80\xae"));
        out.field("big", u64::MAX);
        Ok(())
    };
    assert_eq!(text(describe), "name  \\x1b[2J\"\\\\xe9\\u{202e}\nbig   18446744073709551615\n");
    assert_eq!(
        json(describe),
        json!({"name": "\x1b[2J\"\\\u{fffd}\u{202e}", "name_hex": "1b5b324a225ce9e280ae", "big": u64::MAX})
    );
}

proptest! {
    #![proptest_config(seeded(1000))]

    #[test]
    fn text_shows_every_value_of_any_nesting(steps in prop::collection::vec((0..8_u8, "[ab]?"), 0..40)) {
        use elfkit_core::sink::Shape;
        let is_value = |step: u8| matches!(step, 5 | 6);
        let text = text(|out| {
            let mut depth = 0;
            for (number, (step, key)) in (1000_u32..).zip(&steps) {
                match step {
                    0..3 => (out.open(key.as_str().into(), [Shape::Map, Shape::List, Shape::Table][*step as usize]), depth += 1).0,
                    3 | 4 if depth > 0 => (out.close(), depth -= 1).0,
                    5 => out.field(key.as_str(), number),
                    6 => out.field(key.as_str(), Value::Display(&number)),
                    _ => out.remark(format_args!("remark")),
                }
            }
            (0..depth).for_each(|_| out.close());
            Ok(())
        });
        for (number, _) in (1000..).zip(&steps).filter(|(_, (step, _))| is_value(*step)) {
            prop_assert_eq!(text.matches(&number.to_string()).count(), 1, "{}", text);
        }
    }
}
