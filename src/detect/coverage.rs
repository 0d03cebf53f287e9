//! Generates `docs/coverage.md` from the detectors, and fails if the page differs.

use std::fs;

use crate::detect::launching::UserPath;
use crate::detect::schema::{Detector, Evidence, Row};
use crate::detect::{Catalog, label};

const PAGE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/coverage.md");
const UPDATE: &str = "TRUSTCHECK_UPDATE_DOCS";
const INTRODUCTION: &str = "# Coverage

The paths that each detector pins. This page is generated from `detectors/*.toml`, which also name the keys that
matter in each file: run `TRUSTCHECK_UPDATE_DOCS=1 cargo test --lib coverage` after changing one.

A path matches at any depth and in any letter case, unless it starts with `/`. A path after `in NAME:` is relative to
a folder that another row or a setting names. One that starts with `~` or a variable is the user's own, for
[`trustcheck home`](home.md). A row may list more spellings than its source does.
Whatever these files reach is pinned too; see
[what is pinned](what-is-pinned.md). The [conformance suite](conformance.md) runs six of the agents again on demand.

| Evidence | Means |
|---|---|
| observed | The agent was run on sample files. The sources below say which rows were seen to take effect |
| source | Read from the agent's source code |
| docs | Read from its documentation, or from the path tables of a tool that writes its config, mostly rulesync |
| unverified | Not checked against the agent, its source or its docs |
| shape | No agent in particular: a file is recognised by its name and place |

| Agent | `--agent` | Evidence | Version |
|---|---|---|---|
";

fn row(row: &Row) -> String {
    let quoted = |paths: &[String]| {
        paths
            .iter()
            .map(|path| format!("`{path}`"))
            .collect::<Vec<_>>()
            .join(", ")
    };
    let mut paths = row
        .within
        .as_ref()
        .map_or(String::new(), |layout| format!("in {layout}: "))
        + &quoted(&row.paths);
    if !row.except.is_empty() {
        paths += &format!(", but not {}", quoted(&row.except));
    }
    let uses = [
        row.read.clone(),
        row.opens.as_ref().map(|layout| format!("opens {layout}")),
    ];
    let uses = uses
        .into_iter()
        .flatten()
        .reduce(|one, other| format!("{one}; {other}"));
    format!(
        "| {paths} | {} | {} |\n",
        uses.as_deref().unwrap_or("pinned only"),
        row.source
    )
}

fn user_path(row: &UserPath) -> Option<String> {
    let usual = row.path.iter().map(|it| format!("`~/{it}`"));
    let places: Vec<String> = usual
        .chain(row.moved_by.iter().map(|it| format!("`${it}`")))
        .collect();
    let uses = row
        .read
        .clone()
        .or(row.opens.as_ref().map(|layout| format!("opens {layout}")))?;
    Some(format!(
        "| {} | {uses} | {} |\n",
        places.join(", "),
        row.source
    ))
}

fn page(catalog: &Catalog) -> String {
    let mut detectors: Vec<&Detector> = catalog.detectors.iter().collect();
    detectors.sort_by_key(|detector| {
        (
            detector.evidence == Evidence::Shape,
            detector.name.to_lowercase(),
        )
    });
    let mut page = INTRODUCTION.to_owned();
    for Detector {
        id,
        name,
        evidence,
        version,
        ..
    } in detectors.iter().filter(|detector| detector.id != "common")
    {
        page += &format!("| {name} | `{id}` | {} | {version} |\n", label(evidence));
    }
    for detector in detectors {
        page += &format!(
            "\n## {}\n\n| Paths | Read as | Source |\n|---|---|---|\n",
            detector.name
        );
        page.extend(detector.user_paths.iter().filter_map(user_path));
        page.extend(detector.rows.iter().map(row));
    }
    page
}

#[test]
fn the_coverage_page_is_current() {
    let current = page(&Catalog::load(None).unwrap());
    if std::env::var_os(UPDATE).is_some() {
        fs::write(PAGE, &current).unwrap();
    }
    let written = fs::read_to_string(PAGE).unwrap().replace("\r\n", "\n");
    assert!(
        written == current,
        "docs/coverage.md is out of date. Run `{UPDATE}=1 cargo test --lib coverage`."
    );
}
