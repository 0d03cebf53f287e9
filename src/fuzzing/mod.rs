//! What must hold for any bytes. `fuzz/` calls these under libFuzzer, and a test calls them on its seeds.

#![allow(clippy::expect_used)]

mod memory;

use std::sync::LazyLock;

use self::memory::Memory;
use crate::detect::Catalog;
use crate::formats::prose::{self, Syntax};
use crate::formats::unicode::is_invisible;
use crate::formats::{self, secrets, text};
use crate::manifest::{self, Changes, Snapshot};
use crate::report::review::{self, Screen};
use crate::report::{self, Line};
use crate::script::code::{self, Dialect};
use crate::script::other;
use crate::tree::Tree;

pub fn shell(bytes: &[u8]) {
    let text = text::script(bytes);
    let script = formats::shell::parse(&text);
    assert_lines_exist(
        &text,
        script
            .statements()
            .iter()
            .map(|(statement, _)| statement.line),
    );
    formats::shell::parse_lines(&text);
}

pub fn dotenv(bytes: &[u8]) {
    let text = text::config(bytes).text;
    let assignments = formats::dotenv::parse(&text);
    let with_lf = text::crlf_as_lf(&text).replace('\r', "\n");
    assert_lines_exist(&with_lf, assignments.iter().map(|found| found.last_line));
    assert!(
        assignments
            .iter()
            .all(|found| with_lf.contains(&found.name) && found.value.len() <= with_lf.len())
    );
    assert_eq!(
        secrets::redact(&text).matches('\n').count(),
        text.matches('\n').count()
    );
}

/// Its language tag leads on to the JSON, TOML and YAML readers.
pub fn front_matter(bytes: &[u8]) {
    let text = text::config(bytes).text;
    if let Some(front) = formats::frontmatter::parse(&text) {
        assert!(text.contains(front.source));
        assert!(front.document.root.to_string().len() < crate::limits::TOTAL_TEXT_BYTES);
    }
}

pub fn git_config(bytes: &[u8]) {
    let text = text::script(bytes);
    assert_lines_exist(
        &text,
        formats::gitconfig::parse(&text)
            .settings
            .iter()
            .map(|setting| setting.line),
    );
}

pub fn imports(bytes: &[u8]) {
    use Syntax::*;
    let text = text::config(bytes).text;
    for syntax in [
        AtImport,
        BraceImport,
        HashImport,
        LinkImport,
        TemplateImport,
        FileToken,
        BraceShell,
        BacktickShell,
        DollarShell,
        BangShell,
        SlashCommands,
    ] {
        assert_lines_exist(
            &text,
            prose::marks(&text, syntax).iter().map(|(line, _)| *line),
        );
    }
    for summary in [
        code::analyse_python(&text, None),
        code::analyse_javascript(&text, None, Dialect::Tsx),
        other::skim(&text, None, "Ruby"),
    ] {
        assert!(
            summary
                .uses
                .iter()
                .all(|used| used.line as usize <= text.len() + 1)
        );
    }
}

pub fn manifest(bytes: &[u8]) {
    if let Ok(parsed) = manifest::text::parse(&text::config(bytes).text) {
        assert_round_trip(&parsed);
    }
}

/// A whole check, on files that each begin with a line `=== path`, or `=== path -> target` for a link.
pub fn repository(bytes: &[u8]) {
    static CATALOG: LazyLock<Catalog> =
        LazyLock::new(|| Catalog::load(None).expect("the built-in detectors"));
    let source = Memory::new(bytes);
    let Ok(inventory) = Tree::survey(&source)
        .and_then(|tree| crate::graph::scan(&tree, &CATALOG, &crate::detect::Start::default()))
    else {
        return;
    };
    let (nothing, snapshot) = (Snapshot::default(), Snapshot::new(&inventory));
    assert_round_trip(&snapshot.manifest);
    for changes in [
        Changes::between(&nothing, &snapshot),
        Changes::between(&snapshot, &nothing),
    ] {
        review::render(
            &changes,
            Screen {
                width: 40,
                height: Some(20),
            },
        )
        .lines
        .iter()
        .for_each(assert_harmless);
        assert!(
            !report::json::render(&report::json::changes(&changes))
                .contains(|c| c != '\n' && is_invisible(c))
        );
    }
    for file in &snapshot.manifest.files {
        report::file::render(&snapshot, file, 40).for_each(|line| assert_harmless(&line));
    }
}

fn assert_lines_exist(text: &str, lines: impl Iterator<Item = u32>) {
    assert!(lines.max().unwrap_or(0) as usize <= text.split('\n').count());
}

fn assert_round_trip(manifest: &manifest::Manifest) {
    let text = manifest::text::render(manifest);
    let again = manifest::text::parse(&text)
        .ok()
        .map(|parsed| manifest::text::render(&parsed));
    assert_eq!(again.as_ref(), Some(&text));
}

fn assert_harmless(line: &Line) {
    assert!(
        !line
            .render(false)
            .contains(|c| c != '\u{fe0f}' && is_invisible(c)),
        "{line:?}"
    );
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    type Target = fn(&[u8]);
    const TARGETS: [(&str, Target); 7] = [
        ("shell", super::shell),
        ("dotenv", super::dotenv),
        ("front_matter", super::front_matter),
        ("git_config", super::git_config),
        ("imports", super::imports),
        ("manifest", super::manifest),
        ("repository", super::repository),
    ];

    /// The seeds include every input that once made a target fail.
    #[test]
    fn seeds_and_splices_of_them_pass() {
        let mut rng = fastrand::Rng::with_seed(1);
        for (name, target) in TARGETS {
            let folder = Path::new(env!("CARGO_MANIFEST_DIR"))
                .join("fuzz/seeds")
                .join(name);
            for seed in folder
                .read_dir()
                .unwrap()
                .map(|entry| std::fs::read(entry.unwrap().path()).unwrap())
            {
                target(&seed);
                for _ in 0..50 {
                    let [cut, resume] = [(); 2].map(|()| rng.usize(..seed.len()));
                    target(&[&seed[..cut], &seed[resume..]].concat());
                }
            }
        }
    }
}
