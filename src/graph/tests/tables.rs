//! Tests that hold for every row of every detector. Each row is exercised with a sample made from the row itself.

use std::fs;

use super::samples;
use crate::detect::schema::{Detector, Format, Row};
use crate::detect::{Catalog, Detail, expand_braces};
use crate::graph::{Inventory, scan};
use crate::tree::Searched;
use crate::tree::{Disk, Tree};

/// The built-in detectors, and one that applies each of their readers and layouts to a path named after it.
fn catalog() -> Catalog {
    let mut text = "id = 'probe'\nname = 'Probe'\nversion = 'any'\nevidence = 'docs'\n".to_owned();
    for detector in &Catalog::load(None).unwrap().detectors {
        let readers = detector.readers.keys().map(|name| ("read", name));
        for (verb, name) in readers.chain(
            detector
                .rows
                .iter()
                .filter_map(|row| Some(("opens", row.within.as_ref()?))),
        ) {
            let id = &detector.id;
            text += &format!(
                "[[file]]\npaths = ['/{verb}-{id}-{name}']\n{verb} = '{id}.{name}'\nsource = 'test'\n"
            );
        }
    }
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("probe.toml"), text).unwrap();
    Catalog::load(Some(folder.path())).unwrap()
}

fn built_in(catalog: &Catalog) -> impl Iterator<Item = (usize, &Detector)> {
    catalog
        .detectors
        .iter()
        .enumerate()
        .filter(|(_, detector)| detector.id != "probe")
}

fn scan_files(catalog: &Catalog, files: &[(&str, &str)]) -> Inventory {
    let root = tempfile::tempdir().unwrap();
    for (path, text) in files {
        let file = root.path().join(path);
        fs::create_dir_all(file.parent().unwrap()).unwrap();
        fs::write(file, text).unwrap();
    }
    scan(
        &Tree::survey(&Disk::new(root.path(), Searched::from_root())).unwrap(),
        catalog,
        &crate::detect::Start::default(),
    )
    .unwrap()
}

/// Whether the row makes its detector pin a file, and show what its reader finds there.
fn takes_effect(catalog: &Catalog, agent: usize, row: &Row, pattern: &str) -> bool {
    let id = catalog.detectors[agent].id.as_str();
    let (start, by) = row.within.as_ref().map_or((String::new(), id), |name| {
        (format!("opens-{id}-{name}/"), "probe")
    });
    let path = format!("{start}{}", samples::path(pattern));
    let is_pinned = |found: &Inventory, path: &str| {
        // The fallback gives way to any agent that is known.
        found
            .files
            .get(path)
            .is_some_and(|file| catalog.is_fallback(agent) || file.agents.iter().any(|id| id == by))
    };
    let reader = catalog.reader_named(agent, row.read.as_deref());
    if reader.is_some_and(|reader| catalog.reader(reader).format == Format::GitFolder) {
        return marks_git_folder(catalog, &path);
    }
    let Some(layout) = catalog
        .layout_named(agent, row.opens.as_deref())
        .filter(|_| reader.is_none())
    else {
        let text = reader.map_or("text".to_owned(), |reader| {
            samples::file(catalog, reader, &path)
        });
        let found = scan_files(
            catalog,
            &[
                (&path, &text),
                (&format!("{start}{}", samples::TARGET), "true"),
            ],
        );
        return is_pinned(&found, &path)
            && (reader.is_none() || found.capabilities.iter().any(|shown| shown.file == path));
    };
    let inner = samples::path_within(catalog, layout);
    let (below, beside) = (format!("{path}/{inner}"), format!("{start}{inner}"));
    is_pinned(&scan_files(catalog, &[(&below, "{}")]), &below)
        || is_pinned(
            &scan_files(catalog, &[(&path, "{}"), (&beside, "{}")]),
            &beside,
        )
}

/// Such a file is not pinned itself, but the config of the git folder that it belongs to is.
fn marks_git_folder(catalog: &Catalog, path: &str) -> bool {
    let folder = path.strip_suffix("HEAD").unwrap_or("store/");
    let [head, objects, refs, config] =
        ["HEAD", "objects/x", "refs/x", "config"].map(|name| format!("sub/{folder}{name}"));
    let marker = format!("sub/{path}");
    let files = [
        (&*marker, "gitdir: store"),
        (&head, "ref: refs/heads/main"),
        (&objects, ""),
        (&refs, ""),
        (&config, "[core]\nfsmonitor = x"),
    ];
    scan_files(catalog, &files).files.contains_key(&config)
}

#[test]
fn every_path_pins_a_file_and_shows_what_its_reader_finds() {
    let catalog = catalog();
    let mut idle = Vec::new();
    for (agent, detector) in built_in(&catalog) {
        for row in &detector.rows {
            let patterns = row.paths.iter().flat_map(|pattern| expand_braces(pattern));
            let failed = patterns.filter(|pattern| !takes_effect(&catalog, agent, row, pattern));
            idle.extend(failed.map(|pattern| format!("{}: {pattern}", detector.id)));
        }
    }
    assert_eq!(idle, [""; 0]);
}

#[test]
fn every_key_has_the_effect_of_its_shape() {
    let catalog = catalog();
    let mut idle = Vec::new();
    for (agent, detector) in built_in(&catalog) {
        for (name, reader) in &detector.readers {
            let path = format!("read-{}-{name}", detector.id);
            for key in &reader.keys {
                for route in key.at.iter().flat_map(|route| expand_braces(route)) {
                    let text = samples::document(reader, &path, &route, key);
                    let inner = catalog
                        .layout_named(agent, key.opens.as_deref())
                        .map(|id| samples::path_within(&catalog, id));
                    let inner = inner.unwrap_or_else(|| "unused".to_owned());
                    let found = scan_files(
                        &catalog,
                        &[
                            (&path, &text),
                            (samples::TARGET, "registry=x"),
                            (&inner, "{}"),
                        ],
                    );
                    if !samples::had_effect(key, &found, &path, &inner) {
                        idle.push(format!("{}.{name}: {route}", detector.id));
                    }
                }
            }
        }
    }
    assert_eq!(idle, [""; 0]);
}

#[test]
fn every_variable_has_its_own_effect_and_severity() {
    let catalog = catalog();
    let mut idle = Vec::new();
    for row in built_in(&catalog).flat_map(|(_, detector)| &detector.variables) {
        for name in row.names.iter().map(|name| name.replace('*', "X")) {
            let value = row
                .values
                .first()
                .map_or("value".to_owned(), |value| value.replace('*', "x"));
            let found = scan_files(&catalog, &[(".env", &format!("{name}={value}"))]);
            let expected = Some((row.effect, row.severity));
            if !found.capabilities.iter().any(
                |shown| matches!(shown.detail, Detail::Variable { known, .. } if known == expected),
            ) {
                idle.push(name);
            }
        }
    }
    assert_eq!(idle, [""; 0]);
}

#[test]
fn every_row_has_a_source_and_every_reader_and_layout_is_used() {
    let catalog = Catalog::load(None).unwrap();
    let (mut readers, mut layouts) = (Vec::new(), Vec::new());
    for (agent, detector) in built_in(&catalog) {
        assert!(
            detector
                .rows
                .iter()
                .all(|row| row.source.len() >= "observed".len()),
            "{}",
            detector.id
        );
        for (read, opens) in detector.references() {
            readers.extend(catalog.reader_named(agent, read));
            layouts.extend(catalog.layout_named(agent, opens));
        }
    }
    // The code names these itself.
    readers.extend(
        ["imported", "template", "git.config", "git.hook"]
            .map(|name| catalog.reader_named(0, Some(name)).unwrap()),
    );
    for (agent, detector) in built_in(&catalog) {
        for name in detector.readers.keys() {
            assert!(
                readers.contains(&catalog.reader_named(agent, Some(name)).unwrap()),
                "{}.{name}",
                detector.id
            );
        }
        for name in detector.rows.iter().filter_map(|row| row.within.as_deref()) {
            assert!(
                layouts.contains(&catalog.layout_named(agent, Some(name)).unwrap()),
                "{}.{name}",
                detector.id
            );
        }
    }
}
