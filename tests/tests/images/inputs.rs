use elfkit_core::ErrorKind;
use elfkit_gpu::{Input, InputKind};
use elfkit_tests::fixture;

#[test]
fn inputs_are_recognised_by_content() {
    for (name, kind) in [
        ("offload/hip-mixed.so", InputKind::Elf),
        ("offload/libdevice.a", InputKind::Archive),
        ("offload/hip-genco.hsaco", InputKind::Offload),
        ("offload/ccob-v1.bin", InputKind::Offload),
        ("offload/packaged-llvm15.bin", InputKind::Offload),
        ("rgp/capture-gfx1030.rgp", InputKind::RgpCapture),
        ("gen/calls-skl-17791.dbg", InputKind::ProgramDebugData),
        ("gen/calls-skl-17791.hash.visadbg", InputKind::VisaDebug),
    ] {
        assert_eq!(Input::parse(&fixture(name)).unwrap().kind(), kind, "{name}");
    }
}

#[test]
fn a_refusal_says_what_the_file_looks_like() {
    let script = b"/* GNU ld script */\r\nOUTPUT_FORMAT(elf64-x86-64)\r\nGROUP ( /lib/libc.so.6 )";
    for (data, word) in [
        (&b""[..], "empty"),
        (script, "linker script"),
        ("\u{feff}INPUT files are caf\u{e9}s\n".as_bytes(), "like text"),
        (b"MZ\x90\0", "PE"),
        (b"\xcf\xfa\xed\xfe\x07\0", "Mach-O"),
        (b"BC\xc0\xde5\x14", "bitcode"),
        (b"\x01\x02\x03", "not ELF"),
    ] {
        let error = Input::parse(data).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::WrongFormat);
        assert!(error.to_string().contains(word), "{error}");
    }
    assert_eq!(Input::parse(b"!<thin>\n").unwrap_err().kind(), ErrorKind::Unsupported);
    assert_eq!(Input::parse(b"\x7fELF\x02").unwrap_err().kind(), ErrorKind::Truncated);
}
