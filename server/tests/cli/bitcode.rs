use std::fs;
use std::path::Path;
use std::process::Command;

use testkit::Tool;

use crate::project::UNDEFINED;
use crate::{command, folder_with, json_lines, run_in};

fn assemble(release: u32, folder: &Path, text: &str) -> Option<Vec<u8>> {
    let (assembler, path) = (Tool::find(&format!("llvm-as-{release}"))?, folder.join("a.bc"));
    assembler.run(&["-o", path.to_str().unwrap()], text).unwrap();
    Some(fs::read(path).unwrap())
}

#[test]
fn commands_read_bitcode_and_never_write_it() {
    let folder = folder_with(&[("user.ll", "declare i8 @f()\n")]);
    let Some(bitcode) = assemble(19, folder.path(), UNDEFINED) else { return };
    let run = |arguments: &str| run_in(folder.path(), &format!("{arguments} --llvm 19"), &bitcode);
    let found = json_lines(&run("check --link --format json a.bc user.ll"));
    assert_eq!([&found[0]["code"], &found[1]["code"]], ["undefined-behavior", "link-mismatch"]);
    let text = run("disassemble a.bc").stdout;
    assert!(
        text.lines()
            .nth(found[0]["line"].as_u64().unwrap() as usize - 1)
            .unwrap()
            .contains("store i8 0")
    );
    assert_eq!(json_lines(&run("facts -"))[0]["function"], "f");
    assert!(run("apply add-attributes a.bc").stdout.contains("nounwind"));
    assert_eq!(["apply add-attributes a.bc --write", "fmt a.bc"].map(|it| run(it).status), [1, 2]);
    assert_eq!(fs::read(folder.path().join("a.bc")).unwrap(), bitcode);
}

#[test]
fn the_disassembler_of_the_projects_release_is_taken() {
    let folder = folder_with(&[("ll-analyzer.toml", "llvm = 14")]);
    let Some(_) = assemble(14, folder.path(), "declare void @f(i8*)") else { return };
    assert!(run_in(folder.path(), "disassemble a.bc", b"").stdout.contains("@f(i8*)"));
}

#[test]
#[cfg(unix)]
fn a_missing_disassembler_says_how_to_get_one_and_the_folders_own_is_not_run() {
    let folder = folder_with(&[("llvm-dis", "#!/bin/sh\necho '@planted = global i8 0'\n")]);
    let Some(_) = assemble(22, folder.path(), "") else { return };
    assert!(
        Command::new("chmod")
            .args(["+x", "llvm-dis"])
            .current_dir(&folder)
            .status()
            .unwrap()
            .success()
    );
    let output = command(folder.path(), "check a.bc").env("PATH", ".").output().unwrap();
    let message = String::from_utf8(output.stderr).unwrap();
    assert!(output.status.code() == Some(2) && message.contains("--llvm-bin"), "{message}");
    assert!(
        run_in(folder.path(), "disassemble a.bc --llvm-bin .", b"").stdout.contains("@planted")
    );
}

#[test]
#[cfg(unix)]
fn an_old_plain_disassembler_gives_way_to_a_newer_one() {
    let (Some(old), Some(new)) = (Tool::find("llvm-dis-14"), Tool::find("llvm-dis-22")) else {
        return;
    };
    let folder = folder_with(&[]);
    let Some(_) = assemble(22, folder.path(), UNDEFINED) else { return };
    let status = || run_in(folder.path(), "check a.bc --llvm-bin .", b"").status;
    std::os::unix::fs::symlink(old.path(), folder.path().join("llvm-dis")).unwrap();
    assert_eq!(status(), 1);
    std::os::unix::fs::symlink(new.path(), folder.path().join("llvm-dis-22")).unwrap();
    assert_eq!(status(), 0);
}
