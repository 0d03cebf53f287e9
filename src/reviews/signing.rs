//! Has `ssh-keygen` sign a statement, so that agents and hardware keys work, and writes the review.

use std::fs;
use std::io::{self, Seek, Write};
use std::path::Path;
use std::process::{Command, Stdio};

use ssh_key::PublicKey;

use super::statement::Statement;
use super::{FOLDER, NAMESPACE, folder};
use crate::error::{Error, Result};
use crate::platform;
use crate::tree::path;

pub struct Written {
    /// From the checkout's root.
    pub file: String,
    pub key: PublicKey,
}

pub fn sign(
    statement: &Statement,
    ssh_keygen: &Path,
    key_file: &Path,
    root: &Path,
) -> Result<Written> {
    let text = statement.render();
    let content = text.clone() + &signature(&text, ssh_keygen, key_file)?;
    let unusable = |problem: &str| {
        Error::new(
            format!("the review {problem}"),
            "Nothing was written. Sign fewer items at once, with an Ed25519, RSA or P-256 key.",
        )
    };
    if content.len() as u64 > folder::MOST_BYTES {
        return Err(unusable("would be too large to be read"));
    }
    let (_, signature) = folder::parse(content.as_bytes()).map_err(unusable)?;
    let key = PublicKey::from(signature.public_key().clone());
    key.verify(NAMESPACE, text.as_bytes(), &signature)
        .map_err(|cause| unusable(&format!("cannot be verified ({cause})")))?;

    let file = folder::file_name(statement, &content);
    let target = root.join(path::to_native(&file));
    write(&root.join(FOLDER), &target, &content).map_err(|cause| {
        Error::io(
            "write",
            &target,
            cause,
            "Make that a plain, writable folder.",
        )
    })?;
    Ok(Written { file, key })
}

fn signature(text: &str, ssh_keygen: &Path, key_file: &Path) -> Result<String> {
    let run = || {
        let mut message = tempfile::tempfile()?;
        message.write_all(text.as_bytes())?;
        message.rewind()?;
        // It asks for a passphrase or a touch by itself, and says there what went wrong.
        let mut command = Command::new(ssh_keygen);
        command
            .args(["-q", "-Y", "sign", "-n", NAMESPACE, "-f"])
            .arg(key_file);
        command.stdin(message).stderr(Stdio::inherit()).output()
    };
    let remedy = "Nothing was written. Give a private key, or the .pub file of a key in your SSH agent. It takes OpenSSH 8.2 or later.";
    let output = run().map_err(|cause| Error::io("start", ssh_keygen, cause, remedy))?;
    if !output.status.success() {
        return Err(Error::io(
            "sign with",
            key_file,
            "ssh-keygen failed",
            remedy,
        ));
    }
    Ok(String::from_utf8_lossy(&output.stdout).replace("\r\n", "\n"))
}

/// The repository may have put a link in the place of the folder or the file. Neither is followed.
fn write(folder: &Path, target: &Path, content: &str) -> io::Result<()> {
    match folder.symlink_metadata() {
        Ok(found) if found.is_dir() => {}
        Ok(_) => return Err(io::Error::other(format!("{FOLDER} is a link or a file"))),
        Err(_) => fs::create_dir(folder)?,
    }
    platform::replace_file(target, content)
}
