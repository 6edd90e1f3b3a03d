//! Changing a file in place loses nothing.

use std::fs::{self, File};
use std::os::unix::fs::{MetadataExt, PermissionsExt, chown, symlink};
use std::path::PathBuf;
use std::process::Command;

use tempfile::TempDir;

use crate::apply::{CLEAN, DEAD};
use crate::{command, run_in};

const WRITE: &str = "apply remove-dead a.ll --write";

fn folder_with(text: &str) -> (TempDir, PathBuf) {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("a.ll");
    fs::write(&file, text).unwrap();
    (folder, file)
}

fn entries(folder: &TempDir) -> usize {
    fs::read_dir(folder).unwrap().count()
}

#[test]
fn the_owner_permissions_attributes_and_symbolic_links_are_kept() {
    let (folder, file) = folder_with(DEAD);
    let link = folder.path().join("link.ll");
    symlink("a.ll", &link).unwrap();
    fs::set_permissions(&file, fs::Permissions::from_mode(0o664)).unwrap();
    // Only root can give a file away, and some file systems have no attributes.
    _ = chown(&file, Some(1234), Some(5678));
    _ = xattr::set(&file, "user.origin", b"clang");
    let properties = || {
        let metadata = fs::metadata(&file).unwrap();
        (metadata.mode(), metadata.uid(), metadata.gid(), xattr::get(&file, "user.origin").ok())
    };
    let before = properties();
    assert_eq!(run_in(folder.path(), "apply remove-dead link.ll --write", b"").status, 0);
    assert_eq!(fs::read_to_string(&file).unwrap(), CLEAN);
    assert_eq!((properties(), link.is_symlink(), entries(&folder)), (before, true, 2));
}

#[test]
fn a_file_with_hard_links_or_a_lock_is_refused() {
    let (folder, file) = folder_with(DEAD);
    let assert_refused = |cause: &str| {
        let before = entries(&folder);
        let outcome = run_in(folder.path(), WRITE, b"");
        assert!(outcome.status == 2 && outcome.stderr.contains(cause), "{}", outcome.stderr);
        assert_eq!((&*fs::read_to_string(&file).unwrap(), entries(&folder)), (DEAD, before));
    };
    let locked = File::open(&file).unwrap();
    locked.lock().unwrap();
    assert_refused("locked");
    locked.unlock().unwrap();
    fs::hard_link(&file, folder.path().join("b.ll")).unwrap();
    assert_refused("2 hard links");
}

#[test]
fn a_file_that_needs_no_edit_is_not_touched() {
    let (folder, file) = folder_with(CLEAN);
    let identity = || fs::metadata(&file).map(|it| (it.ino(), it.modified().unwrap())).unwrap();
    let before = identity();
    assert_eq!((run_in(folder.path(), WRITE, b"").status, identity()), (0, before));
}

#[test]
fn what_was_saved_meanwhile_stays() {
    // The command reads a named pipe, which ends only after the save.
    let folder = tempfile::tempdir().unwrap();
    let (file, saved) = (folder.path().join("a.ll"), folder.path().join("saved"));
    assert!(Command::new("mkfifo").arg(&file).status().unwrap().success());
    let child = command(folder.path(), WRITE).spawn().unwrap();
    let mut pipe = File::options().write(true).open(&file).unwrap();
    std::io::Write::write_all(&mut pipe, DEAD.as_bytes()).unwrap();
    let newer = DEAD.replace("add", "mul");
    fs::write(&saved, &newer).unwrap();
    fs::rename(&saved, &file).unwrap();
    drop(pipe);

    let output = child.wait_with_output().unwrap();
    assert_eq!(output.status.code(), Some(2));
    assert!(String::from_utf8_lossy(&output.stderr).contains("has changed since it was read"));
    assert_eq!((fs::read_to_string(&file).unwrap(), entries(&folder)), (newer, 1));
}

#[test]
fn running_out_of_space_changes_nothing() {
    let text = DEAD.to_owned() + &"; padding\n".repeat(1000);
    let (folder, file) = folder_with(&text);
    let script = format!(r#"ulimit -f 1 && exec "$0" {WRITE}"#);
    let output = Command::new("sh")
        .args(["-c", &script, env!("CARGO_BIN_EXE_ll-analyzer")])
        .current_dir(&folder)
        .output()
        .unwrap();
    assert_eq!(output.status.code(), Some(2), "{output:?}");
    assert_eq!((fs::read_to_string(&file).unwrap(), entries(&folder)), (text, 1));
}

#[test]
fn an_interruption_leaves_a_whole_file_and_no_draft() {
    let padding = format!("; {}\n", "-".repeat(1000)).repeat(20_000);
    for signal in ["INT", "TERM", "HUP"] {
        let (folder, file) = folder_with(&(DEAD.to_owned() + &padding));
        let mut child = command(folder.path(), WRITE).spawn().unwrap();
        while child.try_wait().unwrap().is_none() {
            if entries(&folder) > 1 {
                let script = format!("kill -{signal} {}", child.id());
                Command::new("sh").args(["-c", &script]).status().unwrap();
                break;
            }
            std::thread::yield_now();
        }
        child.wait().unwrap();
        let text = fs::read_to_string(&file).unwrap();
        assert!(matches!(text.strip_suffix(&padding), Some(DEAD | CLEAN)));
        assert_eq!(entries(&folder), 1);
    }
}
