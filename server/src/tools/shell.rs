//! Runs the `RUN:` lines of a test that the user has asked for, in Bash and with the user's LLVM.

use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use analysis::{Features, Version, shell_word};
use anyhow::{Context, ensure};
use wait_timeout::ChildExt;

use super::llvm::LlvmTools;
use super::program::Program;

const QUESTION_LIMIT: Duration = Duration::from_secs(30);
const MOST_OUTPUT_KEPT: u64 = 1 << 20;

/// The shell leads a process group, and ends it when its standard input closes. So nothing that a test
/// starts outlives the test, its time limit or this program.
const PROLOGUE: &str = "\
set -o pipefail
exec 3<&0 </dev/null
{ read -r _ <&3; kill -KILL 0; } &
disown
exec 3<&-
";

pub struct Shell {
    bash: PathBuf,
    /// The folder of `opt`, which comes first on the `PATH`.
    llvm_folder: PathBuf,
    pub features: Features,
}

pub enum Ending {
    Passed,
    /// Nothing ran, since a program is not installed.
    Missing(String),
    Failed {
        step: usize,
        cause: String,
        output: String,
    },
}

impl Shell {
    pub fn find(tools: &LlvmTools, chosen: Option<Version>) -> anyhow::Result<Shell> {
        ensure!(cfg!(unix), "tests run only on Linux, macOS and other Unix systems");
        let bash = which::which_global("bash").context("tests need `bash` on the PATH")?;
        let opt = tools.find("opt", chosen)?;
        // Debian's `opt-22` is a link into a folder where the tools have their plain names.
        let is_plain = opt.path.ends_with("opt") && tools.folder.is_some();
        let real = if is_plain { opt.path.clone() } else { opt.path.canonicalize()? };
        let llvm_folder = real.parent().context("`opt` is in no folder")?.to_owned();
        Ok(Shell { bash, features: features(&opt, &llvm_folder)?, llvm_folder })
    }

    /// Runs commands in one shell, in the folder `work`, up to the first that fails.
    pub fn run(
        &self,
        commands: &[String],
        programs: &[String],
        work: &Path,
        limit: Duration,
    ) -> anyhow::Result<Ending> {
        let folder = tempfile::tempdir()?;
        let [script, step, output, missing] =
            ["script", "step", "output", "missing"].map(|it| folder.path().join(it));
        let word = |path: &Path| shell_word(&path.to_string_lossy());
        let mut text = PROLOGUE.to_owned();
        for program in programs.iter().map(|name| shell_word(name)) {
            text += &format!(
                "command -v {program} || {{ printf %s {program} >{}; exit 1; }}\n",
                word(&missing)
            );
        }
        for (index, command) in commands.iter().enumerate() {
            text += &format!("printf {index} >{}; exec >{} 2>&1\n", word(&step), word(&output));
            text += &format!("eval {} || exit\n", shell_word(command));
        }
        fs::write(&script, text)?;

        let inherited = std::env::var_os("PATH").unwrap_or_default();
        // A relative folder would let a test's own files stand in for programs.
        let inherited = std::env::split_paths(&inherited).filter(|folder| folder.is_absolute());
        let mut command = Command::new(&self.bash);
        command.arg(&script).current_dir(work).env_remove("FILECHECK_OPTS");
        command.env(
            "PATH",
            std::env::join_paths([self.llvm_folder.clone()].into_iter().chain(inherited))?,
        );
        command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut command, 0);
        let mut child =
            command.spawn().with_context(|| format!("cannot start {}", self.bash.display()))?;
        let lifeline = child.stdin.take();
        let status = child.wait_timeout(limit)?;
        drop(lifeline);
        child.kill()?;
        child.wait()?;

        if let Ok(program) = fs::read_to_string(missing) {
            return Ok(Ending::Missing(program));
        }
        let cause = match status {
            Some(status) if status.success() => return Ok(Ending::Passed),
            Some(status) => format!("the command failed ({status})"),
            None => format!("the test did not finish within {} seconds", limit.as_secs()),
        };
        let step = fs::read_to_string(step).ok().and_then(|text| text.parse().ok()).unwrap_or(0);
        let mut bytes = Vec::new();
        if let Ok(file) = File::open(output) {
            file.take(MOST_OUTPUT_KEPT).read_to_end(&mut bytes)?;
        }
        Ok(Ending::Failed { step, cause, output: String::from_utf8_lossy(&bytes).into_owned() })
    }
}

fn features(opt: &Program, folder: &Path) -> anyhow::Result<Features> {
    let ask = |program: &Program, flag: &str| {
        program
            .output(&[flag], b"", QUESTION_LIMIT)
            .map(|it| String::from_utf8_lossy(&it).into_owned())
    };
    let version = ask(opt, "--version")?;
    let triple = version.lines().find_map(|line| line.trim().strip_prefix("Default target:"));
    let build = version.lines().find(|line| line.contains(" build"));
    let targets = ask(&Program { path: folder.join("llvm-config") }, "--targets-built").ok();
    Ok(Features {
        triple: triple.map(|triple| triple.trim().to_owned()),
        has_assertions: build.map(|line| line.contains("with assertions")),
        targets: targets.map(|list| list.split_whitespace().map(str::to_owned).collect()),
        system: std::env::consts::OS.replace("macos", "darwin"),
    })
}
