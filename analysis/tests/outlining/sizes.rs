//! What outlining does to the size of firmware, by `llc`.

use analysis::{Action, Cancel, Command, Extent, Snapshot};
use testkit::{Clang, Language, Level, Tool};

const CORTEX_M4: &str = "--target=thumbv7em-none-eabi -mcpu=cortex-m4";
const TARGETS: [&str; 4] = [
    CORTEX_M4,
    "--target=riscv32-unknown-elf -march=rv32imac",
    "--target=aarch64-none-elf",
    "--target=x86_64-unknown-elf",
];

/// The bytes of code before and after `apply outline`.
fn sizes(source: &str, target: &str) -> Option<[usize; 2]> {
    let (clang, llc, size) = (Clang::find()?, Tool::find("llc-22")?, Tool::find("llvm-size-22")?);
    let flags: Vec<&str> = target.split(' ').chain(["-Oz", "-ffreestanding"]).collect();
    let before = clang.compile(Language::C, source, Level::O1, &flags);
    let snapshot = Snapshot::new(&before);
    let edits =
        snapshot.apply(&Command::new(vec![Action::Outline], Extent::File), &Cancel::default());
    let after = snapshot.text_after(&edits.unwrap());
    let object = tempfile::NamedTempFile::new().unwrap();
    let path = object.path().to_str().unwrap();
    Some([before, after].map(|text| {
        llc.run(&["-O2", "-filetype=obj", "-o", path], &text).unwrap();
        let table = size.run(&["-A", path], "").unwrap().stdout;
        let code = table.lines().filter(|row| row.starts_with(".text"));
        code.map(|row| row.split_whitespace().nth(1).unwrap().parse::<usize>().unwrap()).sum()
    }))
}

#[test]
fn no_case_grows() {
    let cases = [
        include_str!("cases/drivers.c"),
        include_str!("cases/grows-encode.c"),
        include_str!("cases/grows-i2c.c"),
    ];
    for (source, target) in cases.iter().flat_map(|source| TARGETS.map(|target| (source, target))) {
        let Some([before, after]) = sizes(source, target) else { return };
        assert!(after <= before, "{before} to {after} with {target}: {source:.60}");
    }
}

#[test]
fn the_fields_of_a_global_take_one_parameter() {
    let Some([before, after]) = sizes(include_str!("cases/base-offset.c"), CORTEX_M4) else {
        return;
    };
    assert!(before > 200 && after <= 160, "{before} to {after}");
}
