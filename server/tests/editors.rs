//! Runs the tests of the editors' plugins in real Neovim and real VS Code, against this build.

use std::path::Path;
use std::process::Command;

use testkit::{Llvm, Tool, root};

const SERVER: &str = env!("CARGO_BIN_EXE_ll-analyzer");

fn run(command: &mut Command) {
    let output = command.output().unwrap();
    let report = [output.stdout, output.stderr].concat();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&report));
}

/// The `PATH` with the folder of `program` in front.
fn path_with(program: &Path) -> std::ffi::OsString {
    let rest = std::env::var_os("PATH").unwrap();
    std::env::join_paths(
        program.parent().map(Into::into).into_iter().chain(std::env::split_paths(&rest)),
    )
    .unwrap()
}

#[test]
fn neovim() {
    let (Some(nvim), Some(_)) = (Tool::find("nvim"), Llvm::find()) else { return };
    let home = tempfile::tempdir().unwrap();
    run(Command::new(nvim.path())
        .args([
            "--headless",
            "-n",
            "--clean",
            "--cmd",
            "let &runtimepath = getcwd() .. ',' .. &runtimepath",
        ])
        .args(["-c", "luafile editors/nvim/test/editor.lua"])
        .envs(["XDG_DATA_HOME", "XDG_STATE_HOME", "XDG_CACHE_HOME"].map(|name| (name, home.path())))
        .env("PATH", path_with(Path::new(SERVER)))
        .current_dir(root()));
}

#[test]
fn vs_code() {
    let (Some(code), Some(chromium)) = (Tool::find("code-server"), Tool::find("chromium")) else {
        return;
    };
    let folder = tempfile::tempdir().unwrap();
    let package = folder.path().join("ll-analyzer.vsix");
    // Here, since two packagings cannot run at once.
    check_package_for_windows(&package);
    run(Command::new(root().join("scripts/package-vscode")).arg(&package).arg(SERVER));
    run(Command::new("npm")
        .args(["test", "--silent"])
        .env("PATH", path_with(code.path()))
        .env("LL_ANALYZER_VSIX", &package)
        .env("CHROMIUM", chromium.path())
        .current_dir(root().join("editors/vscode")));
}

/// Any file can stand in for the server, which cannot be run here.
fn check_package_for_windows(package: &Path) {
    let Some(unzip) = Tool::find("unzip") else { return };
    let mut script = Command::new(root().join("scripts/package-vscode"));
    run(script.args(["--target", "win32-x64"]).arg(package).arg(root().join("LICENSE")));
    let package = package.to_str().unwrap();
    let servers = unzip.run(&["-Z1", package, "extension/server/*"], "").unwrap().stdout;
    assert_eq!(servers, "extension/server/ll-analyzer.exe\n");
    let manifest = unzip.run(&["-p", package, "extension.vsixmanifest"], "").unwrap().stdout;
    assert!(manifest.contains(r#"TargetPlatform="win32-x64""#));
}
