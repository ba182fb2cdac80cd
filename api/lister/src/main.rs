//! Prints the public items of a crate, one a line, from its rustdoc JSON.

/// Of the automatic traits, only `Send` and `Sync` are promised.
const UNPROMISED: [&str; 5] = [
    "::Freeze for",
    "::Unpin for",
    "::UnsafeUnpin for",
    "UnwindSafe for",
    "::StructuralPartialEq for",
];

/// The line of each derived trait stands for its method.
const DERIVED_METHODS: [&str; 6] = [
    "::clone(&self)",
    "::fmt(&self",
    "::eq(&self",
    "::cmp(&self",
    "::partial_cmp(&self",
    "::hash<",
];

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let json = std::env::args_os().nth(1).ok_or("usage: elfkit-api-lister CRATE.json")?;
    let api = public_api::Builder::from_rustdoc_json(json).omit_blanket_impls(true).build()?;
    for item in api.items().map(ToString::to_string) {
        if !UNPROMISED.iter().chain(&DERIVED_METHODS).any(|text| item.contains(text)) {
            println!("{item}");
        }
    }
    Ok(())
}
