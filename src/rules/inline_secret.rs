use super::support::wording::{Tally, framed};
use super::{Finding, Rule};
use crate::detect::{Capability, Detail, Kind, Severity};
use crate::formats::secrets;
use crate::graph::Inventory;

pub const RULE: Rule = Rule {
    id: "inline-secret",
    summary: "A credential is written in an agent's config",
    in_a_few_words: "credentials in config",
    explanation: "Everyone who can read the repository can use it, and your agent would act under it. It is redacted in \
        every output and in the store, and still hashed, so a change asks again. Placeholders, references to \
        variables and env files, where credentials belong, are no finding.",
    severities: &[(Severity::Medium, "always")],
    remedy: "Revoke the credential if the file was ever shared, and refer to a variable instead.",
    check,
};

fn check(inventory: &Inventory) -> Vec<Finding> {
    let mut tally = Tally::new();
    for same_file in inventory
        .capabilities
        .chunk_by(|one, other| one.file == other.file)
    {
        if inventory
            .files
            .get(&same_file[0].file)
            .is_some_and(|file| file.is_env)
        {
            continue;
        }
        // A request's headers are usually settings of their own, which name the place better.
        let mut holders: Vec<&Capability> = same_file
            .iter()
            .filter(|found| holds_credential(found))
            .collect();
        if holders.is_empty() {
            holders.extend(same_file.iter().filter(|found| sends_credential(found)));
        }
        for found in holders {
            let frame = (
                "holds a credential in",
                ", which anyone who can read the file can use",
            );
            tally.add(
                &found.file,
                found.line,
                Severity::Medium,
                frame,
                &found.name,
            );
        }
    }
    tally.findings(framed)
}

fn holds_credential(found: &Capability) -> bool {
    match found.hidden_value() {
        Some(value) => secrets::is_random(value),
        None => found.kind != Kind::Instructions && has_plausible(&found.value),
    }
}

fn sends_credential(found: &Capability) -> bool {
    matches!(&found.detail, Detail::Request { sends } if sends.iter().any(|text| has_plausible(text)))
}

fn has_plausible(text: &str) -> bool {
    secrets::find(text).iter().any(|secret| secret.is_plausible)
}
