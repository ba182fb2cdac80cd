//! Real linkers, loaders and linters judge what we write.

#![cfg(all(target_os = "linux", target_arch = "x86_64"))]

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use elfkit_core::abi::*;
use elfkit_core::read::RelocationEncoding::{Rel, Rela};
use elfkit_core::write::*;
use elfkit_core::{Elf, Format};
use elfkit_tests::{fixture_path, run};
use tempfile::TempDir;

use crate::edit::add_local;
use crate::meaning::{FORMATS, edited, section};

struct Folder(TempDir);

impl Folder {
    fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        let path = self.0.path().join(name);
        fs::write(&path, bytes).unwrap();
        fs::set_permissions(&path, fs::Permissions::from_mode(0o755)).unwrap();
    }

    fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.0.path().join(name)).unwrap()
    }

    /// Runs a shell command that must succeed. `$SRC` is a folder of C++ sources.
    fn run(&self, line: &str) -> String {
        run(Command::new("sh")
            .args(["-c", line])
            .env("SRC", fixture_path("llvm/src"))
            .current_dir(&self.0))
    }

    /// Runs a copy, since another test's child may still hold our file open for writing.
    fn execute(&self, program: &[u8]) -> String {
        self.write("written", program);
        self.run("cp written program && ./program; echo status $?")
    }
}

/// `int main() { puts("hello"); return 0; }`, in a COMDAT group.
fn hello() -> Vec<u8> {
    // push rax; lea rdi, [rip + message]; call puts; xor eax, eax; pop rcx; ret
    let code = b"\x50\x48\x8d\x3d\0\0\0\0\xe8\0\0\0\0\x31\xc0\x59\xc3";
    let mut file = Builder::relocatable(Format::Elf64Le, EM_X86_64);
    let text = file.add_section(NewSection::code(".text.main", code));
    let strings = file.add_section(NewSection::read_only(".rodata", b"hello\0"));
    let main = file.add_symbol(NewSymbol::new("main").in_section(text, 0).with_type(STT_FUNC));
    let (puts, message) = (file.add_symbol(NewSymbol::new("puts")), file.section_symbol(strings));
    let entries = [
        NewRelocation::new(4, R_X86_64_PC32, message),
        NewRelocation::new(9, R_X86_64_PLT32, puts),
    ];
    file.add_relocations(text, Rela, entries.map(|entry| entry.with_addend(-4)));
    file.add_group(GRP_COMDAT, main, [text]);
    file.into_bytes().unwrap()
}

fn links_twice_over_and_runs(linker: &str) {
    let folder = Folder::new();
    folder.write("a.o", hello());
    assert_eq!(folder.run(&format!("{linker} -Wl,--fatal-warnings a.o a.o && ./a.out")), "hello\n");
}

#[test]
fn a_built_object_links_with_gnu_ld() {
    links_twice_over_and_runs("cc");
}

#[test]
#[ignore = "needs clang-22 and lld-22"]
fn a_built_object_links_with_lld() {
    links_twice_over_and_runs("clang-22 -fuse-ld=lld");
}

/// Exports 100 bytes under their own names, zeros, a thread-local and a relocated pointer.
fn library(
    format: Format,
    machine: Machine,
    pointer_type: RelocationType,
    style: HashStyle,
) -> Vec<u8> {
    let mut file = Builder::shared_object(format, machine).with_hash_style(style);
    let bss = file.add_section(NewSection::zeroed(".bss", 8192));
    let data = file.add_section(NewSection::data(".data", &[0; 8]).with_alignment(8));
    let table = file.add_section(NewSection::read_only(".rodata", Vec::from_iter(0..100)));
    let tls = file.add_section(
        NewSection::data(".tdata", &[8, 9]).with_flags(SHF_ALLOC | SHF_WRITE | SHF_TLS),
    );
    let object = |name, home, at| {
        NewSymbol::new(name).in_section(home, at).with_size(1).with_type(STT_OBJECT)
    };
    let names = Vec::from_iter((0..100).map(|n| format!("byte{n}")));
    for (at, name) in (0..).zip(&names) {
        file.add_symbol(object(name.as_str(), table, at));
    }
    file.add_symbol(object("zero", bss, 8191));
    file.add_symbol(object("pointer", data, 0));
    file.add_symbol(object("thread_local", tls, 1).with_type(STT_TLS));
    let private = file.add_symbol(object("private", table, 42).with_binding(STB_LOCAL));
    let encoding = if machine == EM_386 { Rel } else { Rela };
    file.add_relocations(data, encoding, [NewRelocation::new(0, pointer_type, private)]);
    file.add_note(".note.gnu.build-id", "GNU", NT_GNU_BUILD_ID, &[7; 20]);
    file.add_dynamic_entry(DT_SONAME, DynamicValue::String("libbuilt.so".into()));
    file.into_bytes().unwrap()
}

const STYLES: [HashStyle; 3] = [HashStyle::Gnu, HashStyle::Sysv, HashStyle::Both];

const LOADER: &str = r#"
#include <dlfcn.h>
#include <stdio.h>
int main(void) {
    void *library = dlopen("./libbuilt.so", RTLD_NOW);
    if (!library) return fputs(dlerror(), stderr), 1;
    for (int n = 0; n < 100; n++) {
        char name[16];
        sprintf(name, "byte%d", n);
        if (*(char *)dlsym(library, name) != n) return 2;
    }
    printf("%d %d %d %d", *(char *)dlsym(library, "zero"), **(char **)dlsym(library, "pointer"),
           *(char *)dlsym(library, "thread_local"), !dlsym(library, "private"));
}
"#;

#[test]
fn glibc_loads_a_built_library_with_each_hash_style_and_ld_links_against_it() {
    let folder = Folder::new();
    folder.write("load.c", LOADER);
    folder.write("use.c", "extern const char byte7; int main(void) { return byte7 - 7; }");
    folder.run("cc load.c -o load -ldl");
    for style in STYLES {
        folder.write("libbuilt.so", library(Format::Elf64Le, EM_X86_64, R_X86_64_64, style));
        assert_eq!(folder.run("./load"), "0 42 9 1");
    }
    folder.run("cc -Wl,--fatal-warnings use.c -L. -lbuilt && LD_LIBRARY_PATH=. ./a.out");
}

#[test]
#[ignore = "needs elfutils"]
fn built_files_pass_elflint() {
    let folder = Folder::new();
    let targets =
        [(EM_386, R_386_32), (EM_PPC, R_PPC_ADDR32), (EM_X86_64, R_X86_64_64), (EM_S390, R_390_64)];
    let libraries = FORMATS.into_iter().zip(targets).flat_map(|(format, (machine, pointer))| {
        STYLES.map(|style| library(format, machine, pointer, style))
    });
    for file in libraries.chain([hello(), edited(&hello(), add_local).unwrap()]) {
        folder.write("file", file);
        assert_eq!(folder.run("eu-elflint --gnu-ld file || true"), "No errors\n");
    }
}

#[test]
fn a_built_executable_runs() {
    for is_dynamic in [false, true] {
        let mut file = Builder::new(Format::Elf64Le, ET_EXEC, EM_X86_64);
        // mov edi, 42; mov eax, SYS_exit; syscall
        let text =
            file.add_section(NewSection::code(".text", b"\xbf\x2a\0\0\0\xb8\x3c\0\0\0\x0f\x05"));
        let start = file.add_symbol(NewSymbol::new("_start").in_section(text, 0));
        file.set_entry(start);
        if is_dynamic {
            file.add_section(NewSection::read_only(".interp", b"/lib64/ld-linux-x86-64.so.2\0"));
            file.add_dynamic_entry(DT_NEEDED, DynamicValue::String("libc.so.6".into()));
        }
        assert_eq!(Folder::new().execute(&file.into_bytes().unwrap()), "status 42\n");
    }
}

/// Adds and removes a section and a local symbol, so that every index moves.
fn shuffled(file: &[u8]) -> Vec<u8> {
    let file = edited(file, |editor| {
        let symbols = editor.original().unwrap().symbols()?;
        let source = symbols.iter().find(|it| it.symbol_type() == STT_FILE).unwrap();
        let source = editor.symbol_at(source.index())?;
        editor.remove_symbol(source)?;
        editor.remove_section(section(editor, ".comment"))
    });
    edited(&edited(&file.unwrap(), add_local).unwrap(), add_local).unwrap()
}

#[test]
fn edited_c_objects_and_programs_run() {
    let folder = Folder::new();
    folder.write(
        "a.c",
        "#include <stdio.h>\nint level = 1; int main(void) { printf(\"%d \", level); }",
    );
    folder.run("cc -g -c a.c");
    folder.write("a.o", shuffled(&folder.read("a.o")));
    for flags in ["", "-no-pie", "-s"] {
        folder.run(&format!("cc -Wl,--fatal-warnings -rdynamic {flags} a.o"));
        let program = edited(&folder.read("a.out"), |editor| {
            editor.remove_section(section(editor, ".comment"))?;
            editor.remove_section(section(editor, ".note.ABI-tag"))?;
            editor.patch_symbol("level", &77_i32.to_le_bytes())?;
            add_local(editor)
        });
        assert_eq!(folder.execute(&program.unwrap()), "77 status 0\n");
    }
}

#[test]
#[ignore = "needs g++, clang-22, lld-22 and llvm-22"]
fn edited_cpp_objects_link_to_the_same_code() {
    let folder = Folder::new();
    let (gnu, lld) = ("g++", "clang++-22 -fuse-ld=lld -Wl,--icf=safe");
    for (compiler, linkers) in [
        ("g++", &[gnu, lld][..]),
        ("clang++-22", &[gnu, lld]),
        ("clang++-22 -Wa,--crel,--allow-experimental-crel", &[lld]),
    ] {
        for unit in ["a", "b"] {
            folder.run(&format!(
                "{compiler} -g -O1 -ffunction-sections -c $SRC/shapes-{unit}.cpp -o {unit}.o"
            ));
            folder.write(&format!("new-{unit}.o"), shuffled(&folder.read(&format!("{unit}.o"))));
            let significant = |file| {
                folder.run(&format!(
                    "llvm-readobj-22 --addrsig {file}{unit}.o | awk '/Sym:/ {{print $2}}'"
                ))
            };
            assert_eq!(significant("new-"), significant(""));
            assert!(compiler == gnu || unit == "a" || !significant("").is_empty());
        }
        for linker in linkers {
            let link = format!("{linker} -Wl,--fatal-warnings");
            folder.run(&format!("{link} a.o b.o -o old && {link} new-a.o new-b.o -o new && ./new"));
            let contents = |file, name| {
                let file = folder.read(file);
                Elf::parse(&file)
                    .unwrap()
                    .sections()
                    .unwrap()
                    .by_name(name)
                    .unwrap()
                    .data()
                    .unwrap()
                    .to_vec()
            };
            for name in [".text", ".eh_frame", ".debug_info", ".debug_line"] {
                assert!(
                    contents("old", name) == contents("new", name),
                    "{compiler}, {linker}: {name}"
                );
            }
        }
    }
}

#[test]
#[ignore = "needs a Debian system, and reads gigabytes"]
fn no_change_to_any_system_file_gives_the_same_bytes() {
    let mut folders =
        vec!["/usr/bin".into(), std::path::PathBuf::from("/usr/lib/x86_64-linux-gnu")];
    let mut count = 0;
    while let Some(folder) = folders.pop() {
        for entry in fs::read_dir(folder).into_iter().flatten().map(Result::unwrap) {
            let kind = entry.file_type().unwrap();
            folders.extend(kind.is_dir().then(|| entry.path()));
            let file = kind.is_file().then(|| fs::read(entry.path()).ok()).flatten();
            if let Some(file) = file.filter(|file| Elf::parse(file).is_ok()) {
                assert!(edited(&file, |_| Ok(())).unwrap() == file, "{entry:?}");
                count += 1;
            }
        }
    }
    println!("{count} files");
    assert!(count > 100);
}
