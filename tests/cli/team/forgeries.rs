//! Files among the reviews that must grant nothing.

use std::fs;

use super::{project, signed_project};
use crate::support::{Outcome, Repo};

const SIGNATURE: &str = "-----BEGIN";

/// The statement of the only review, signed anew after an edit.
fn sign_by_hand(repo: &Repo, namespace: &str, edit: impl Fn(&str) -> String) {
    let review = &repo.reviews()[0];
    let statement = edit(repo.read(review).split(SIGNATURE).next().unwrap());
    repo.write("../statement", &statement);
    let _ = fs::remove_file(repo.home.join("statement.sig"));
    Outcome::of(repo.command("ssh-keygen").args([
        "-Y",
        "sign",
        "-n",
        namespace,
        "-f",
        &repo.key("key"),
        "../statement",
    ]))
    .exits(0);
    repo.write(review, statement + &repo.read("../statement.sig"));
}

#[track_caller]
fn is_named_for(repo: &Repo, problem: &str) {
    let name = repo.reviews()[0]
        .file_name()
        .unwrap()
        .to_str()
        .unwrap()
        .to_owned();
    repo.check().exits(1).says(&name);
    let rejected = &repo.verdict()["rejected_reviews"][0];
    assert!(
        rejected["problem"].as_str().unwrap().contains(problem),
        "{rejected}"
    );
    assert!(repo.asked().len() >= 3);
}

#[test]
fn a_strangers_review_is_named() {
    let repo = project();
    repo.machine_policy(&repo.signer("key"))
        .sign("stranger", &[])
        .exits(0)
        .says("[[signer]]");
    is_named_for(&repo, "no signer's");
    repo.run(&["policy", "check"]).says("no signer's");
}

#[test]
fn an_altered_review_is_named() {
    let repo = signed_project();
    let (review, old) = (&repo.reviews()[0], repo.digest_of("sh start.sh"));
    let new = repo
        .replace("start.sh", "one", "two")
        .digest_of("sh start.sh");
    let text = repo.read(review).replace(&old, &new);
    repo.write(review, &text);
    is_named_for(&repo, "altered");
    let mut items: Vec<&str> = text.lines().filter(|it| it.starts_with("item")).collect();
    let unsorted = items.join("\n");
    items.sort_unstable();
    repo.write(review, text.replace(&unsorted, &items.join("\n")));
    is_named_for(&repo, "forged");
}

#[test]
fn expiry_goes_by_our_clock() {
    let repo = signed_project();
    let until = |day: String| {
        move |text: &str| {
            let lines = text.lines().map(|it| {
                if it.starts_with("expires") {
                    format!("expires {day}\n")
                } else {
                    format!("{it}\n")
                }
            });
            lines.collect()
        }
    };
    sign_by_hand(&repo, "trustcheck-review", until("2999-01-01".to_owned()));
    repo.check().exits(0);
    sign_by_hand(&repo, "trustcheck-review", until("2020-01-01".to_owned()));
    is_named_for(&repo, "expired after 2020-01-01");
}

#[test]
fn a_signature_made_for_git_is_no_review() {
    let repo = signed_project();
    sign_by_hand(&repo, "git", str::to_owned);
    is_named_for(&repo, "forged");
}

#[test]
fn a_newer_format_and_a_cut_file_are_named() {
    let repo = signed_project();
    let (review, text) = (&repo.reviews()[0], repo.read(&repo.reviews()[0]));
    is_named_for(repo.write(review, &text[..text.len() - 60]), "no signature");
    is_named_for(
        repo.write(review, text.replace("review 1", "review 2")),
        "newer format",
    );
    is_named_for(repo.write(review, text.repeat(4000)), "too large");
}

#[test]
fn a_review_as_an_editor_saves_it_still_counts() {
    let repo = signed_project();
    let (review, text) = (&repo.reviews()[0], repo.read(&repo.reviews()[0]));
    for saved in [
        format!("\u{feff}{text}"),
        text.trim_end().to_owned(),
        format!("{text}\n\n"),
    ] {
        repo.write(review, saved).check().exits(0);
    }
}

#[test]
fn junk_hides_no_review_and_is_counted() {
    let repo = signed_project();
    let forged = repo
        .read(&repo.reviews()[0])
        .replacen("\nitem", "\nnote Forged\nitem", 1);
    for number in 0..10_000 {
        repo.write(
            format!("trustcheck.reviews/z{number}.review"),
            if number % 2 == 0 { &forged } else { "junk" },
        );
    }
    repo.check().exits(0).says_nothing();
    repo.write("AGENTS.md", "More.\n")
        .check()
        .exits(1)
        .says("4998 more files");
}

#[test]
fn links_and_pipes_among_the_reviews_are_not_opened() {
    let repo = signed_project();
    fs::rename(
        repo.root.join("trustcheck.reviews"),
        repo.home.join("outside"),
    )
    .unwrap();
    repo.link("trustcheck.reviews", "../outside")
        .check()
        .exits(1)
        .says("is no folder");
    repo.sign("key", &["--note", "Again"])
        .exits(2)
        .says("is a link");
    fs::remove_file(repo.root.join("trustcheck.reviews")).unwrap();
    repo.link("trustcheck.reviews/link.review", "/dev/zero");
    Outcome::of(repo.command("mkfifo").arg("trustcheck.reviews/pipe.review")).exits(0);
    repo.check()
        .exits(1)
        .says("link.review")
        .says("pipe.review");
}
