//! A scratch repository with a home folder, a store and a git configuration of its own.

pub mod imports;
mod listing;
mod outcome;
#[cfg(unix)]
pub mod terminal;

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

pub use listing::Listing;
pub use outcome::Outcome;

pub const BINARY: &str = env!("CARGO_BIN_EXE_trustcheck");

pub struct Repo {
    scratch: tempfile::TempDir,
    pub home: PathBuf,
    /// `~/widget`.
    pub root: PathBuf,
    /// What `TRUSTCHECK_HOME` names.
    pub store: PathBuf,
}

/// Gemini CLI settings with one hook.
pub fn hook(event: &str, command: &str) -> String {
    serde_json::json!({"hooks": {event: [{"hooks": [{"type": "command", "command": command}]}]}})
        .to_string()
}

/// A server file with one server, whose command line is split at its spaces.
pub fn server(name: &str, command: &str) -> String {
    let words: Vec<&str> = command.split(' ').collect();
    serde_json::json!({"mcpServers": {name: {"command": words[0], "args": words[1..]}}}).to_string()
}

impl Repo {
    /// A git repository with these files, none of them committed.
    pub fn new(files: &[(&str, &str)]) -> Self {
        let repo = Self::plain(files);
        repo.git(&["init", "-q", "-b", "main"]);
        repo
    }

    /// A folder that is no git repository.
    pub fn plain(files: &[(&str, &str)]) -> Self {
        let scratch = tempfile::tempdir().unwrap();
        let home = scratch.path().canonicalize().unwrap().join("home");
        let repo = Self {
            scratch,
            root: home.join("widget"),
            store: home.join("store"),
            home,
        };
        fs::create_dir_all(&repo.root).unwrap();
        // Maintenance outlives the commit that starts it, and its lock file would come and go during a test.
        let config =
            "[user]\nname = Test\nemail = test@example.invalid\n[maintenance]\nauto = false\n";
        fs::write(repo.home.join(".gitconfig"), config).unwrap();
        for (path, text) in files {
            repo.write(path, text);
        }
        repo
    }

    pub fn write(&self, path: impl AsRef<Path>, content: impl AsRef<[u8]>) -> &Self {
        let file = self.root.join(path);
        fs::create_dir_all(file.parent().unwrap()).unwrap();
        fs::write(file, content).unwrap();
        self
    }

    pub fn read(&self, path: impl AsRef<Path>) -> String {
        fs::read_to_string(self.root.join(path)).unwrap()
    }

    pub fn replace(&self, path: &str, old: &str, new: &str) -> &Self {
        let text = self.read(path);
        assert!(text.contains(old), "{path} does not hold {old}");
        self.write(path, text.replace(old, new))
    }

    #[cfg(unix)]
    pub fn link(&self, path: &str, target: &str) -> &Self {
        let link = self.root.join(path);
        fs::create_dir_all(link.parent().unwrap()).unwrap();
        let _ = fs::remove_file(&link);
        std::os::unix::fs::symlink(target, link).unwrap();
        self
    }

    #[cfg(unix)]
    pub fn set_mode(&self, path: impl AsRef<Path>, mode: u32) -> &Self {
        fs::set_permissions(
            self.root.join(path),
            std::os::unix::fs::PermissionsExt::from_mode(mode),
        )
        .unwrap();
        self
    }

    /// Any program, started in the root with the scratch environment and no input.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command
            .current_dir(&self.root)
            .stdin(Stdio::null())
            .env_clear();
        command.envs(
            ["PATH", "SYSTEMROOT"]
                .iter()
                .filter_map(|name| Some((name, std::env::var_os(name)?))),
        );
        command
            .env("HOME", &self.home)
            .env("USERPROFILE", &self.home)
            .env("TRUSTCHECK_HOME", &self.store);
        command
            .env("TMPDIR", self.scratch.path())
            .env("GIT_CONFIG_NOSYSTEM", "1")
            .env("TZ", "UTC");
        command
    }

    pub fn git(&self, arguments: &[&str]) -> String {
        Outcome::of(self.command("git").args(arguments))
            .exits(0)
            .stdout
            .trim_end()
            .to_owned()
    }

    pub fn commit(&self) -> &Self {
        self.git(&["add", "-A"]);
        self.git(&["commit", "-q", "--allow-empty", "-m", "Change"]);
        self
    }

    pub fn run(&self, arguments: &[&str]) -> Outcome {
        Outcome::of(self.command(BINARY).args(arguments))
    }

    pub fn check(&self) -> Outcome {
        self.run(&["."])
    }

    pub fn list(&self) -> Listing {
        Listing(self.run(&["list", "--format", "json"]).exits(0).json())
    }

    pub fn approve(&self) -> &Self {
        self.run(&["approve", "--digest", self.list().digest()])
            .exits(0);
        self
    }

    /// Asserts that adding to each of `pinned` changes the digest, and adding to each of `ignored` does not.
    #[track_caller]
    pub fn pins(&self, pinned: &[&str], ignored: &[&str]) -> &Self {
        let before = self.list();
        for path in pinned.iter().chain(ignored) {
            let content = fs::read(self.root.join(path)).unwrap();
            let changed = self
                .write(path, [content.as_slice(), b"\nmore\n"].concat())
                .list()
                .digest()
                != before.digest();
            self.write(path, content);
            assert_eq!(
                changed,
                pinned.contains(path),
                "an edit to {path}; pinned are {:?}",
                before.paths()
            );
        }
        self
    }

    /// The content of every file in the store.
    pub fn stored(&self) -> String {
        files_under(&self.store)
            .iter()
            .map(|file| String::from_utf8_lossy(&fs::read(file).unwrap()).into_owned())
            .collect()
    }
}

pub fn files_under(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder)
        .into_iter()
        .flatten()
        .map(|entry| entry.unwrap().path());
    let mut files: Vec<PathBuf> = entries
        .flat_map(|path| {
            if path.is_dir() {
                files_under(&path)
            } else {
                vec![path]
            }
        })
        .collect();
    files.sort();
    files
}
