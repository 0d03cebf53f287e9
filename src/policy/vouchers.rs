//! The tables by which a policy trusts: `[[trust]]` and `[[signer]]`.

use ssh_key::{Algorithm, EcdsaCurve, HashAlg, PublicKey};

use super::fields::{Checked, Fields, Mistake, digest, text};
use crate::error::Result;

pub struct TrustedItem {
    pub digest: String,
    /// It holds even if the item may run code that its digest does not cover.
    pub with_gaps: bool,
    pub reason: Option<String>,
}

#[derive(Clone)]
pub struct Signer {
    pub who: String,
    pub key: PublicKey,
    pub with_gaps: bool,
}

impl Signer {
    pub fn fingerprint(&self) -> String {
        self.key.fingerprint(HashAlg::Sha256).to_string()
    }
}

/// The digests of whole checkouts, and the items.
pub fn trust(fields: &Fields<'_>, settings: &[&str]) -> Result<(Vec<String>, Vec<TrustedItem>)> {
    fields.allow_only(&["digest", "item", "with-gaps", "reason"], settings)?;
    let (reason, with_gaps) = (fields.one("reason", text)?, fields.switch("with-gaps")?);
    let (checkouts, items) = (fields.many("digest", digest)?, fields.many("item", digest)?);
    if checkouts.is_empty() && items.is_empty() {
        let remedy =
            "`trustcheck list` prints a checkout's last, and with `--format json` each item's.";
        return Err(fields.error("", "this trust has no `digest` and no `item`", remedy));
    }
    if items.is_empty() && with_gaps.is_some() {
        return Err(fields.error(
            "with-gaps",
            "`with-gaps` is about an `item`",
            "Remove it: a `digest` covers the whole checkout.",
        ));
    }
    let item = |digest| TrustedItem {
        digest,
        with_gaps: with_gaps == Some(true),
        reason: reason.clone(),
    };
    Ok((checkouts, items.into_iter().map(item).collect()))
}

pub fn signer(fields: &Fields<'_>, settings: &[&str]) -> Result<Signer> {
    fields.allow_only(&["who", "key", "with-gaps"], settings)?;
    let missing = |key: &str| {
        fields.error(
            key,
            format!("this signer has no `{key}`"),
            "Give a name as `who`, and the line of their .pub file as `key`.",
        )
    };
    Ok(Signer {
        who: fields.one("who", text)?.ok_or_else(|| missing("who"))?,
        key: fields
            .one("key", public_key)?
            .ok_or_else(|| missing("key"))?,
        with_gaps: fields.switch("with-gaps")? == Some(true),
    })
}

/// The text is never quoted, since it may be a private key.
fn public_key(line: &str) -> Checked<PublicKey> {
    let remedy = "Give the line of a .pub file, for an Ed25519, RSA or P-256 key.";
    let mistake = |problem: String| Mistake(problem, remedy.to_owned());
    let key = PublicKey::from_openssh(line.trim())
        .map_err(|cause| mistake(format!("this is not an SSH public key ({cause})")))?;
    match key.algorithm() {
        Algorithm::Ed25519
        | Algorithm::SkEd25519
        | Algorithm::Rsa { .. }
        | Algorithm::SkEcdsaSha2NistP256
        | Algorithm::Ecdsa {
            curve: EcdsaCurve::NistP256,
        } => Ok(key),
        other => Err(mistake(format!(
            "no signature of the type {other} can be verified"
        ))),
    }
}
