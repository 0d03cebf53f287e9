//! Makes a path, a value or a whole file that a detector's row should match.

use serde_json::{Value, json};

use crate::detect::expand_braces;
use crate::detect::schema::{Format, Key, Reader, Shape};
use crate::detect::{Catalog, Detail, Kind};
use crate::detect::{LayoutId, ReaderId};
use crate::graph::Inventory;

/// The file that every sample command and path names.
pub const TARGET: &str = "target.sh";
const COMMAND: &str = "sh ./target.sh";

pub fn path(pattern: &str) -> String {
    pattern
        .trim_start_matches('/')
        .replace("**", "deep/er")
        .replace('*', "x")
}

pub fn path_within(catalog: &Catalog, layout: LayoutId) -> String {
    let rows = catalog
        .detectors
        .iter()
        .enumerate()
        .flat_map(|(agent, detector)| {
            detector.rows.iter().filter(move |row| {
                catalog.layout_named(agent, row.within.as_deref()) == Some(layout)
            })
        });
    let row = rows.min_by_key(|row| row.opens.is_some()).unwrap();
    let first = path(&expand_braces(&row.paths[0])[0]);
    if row.opens.is_some() {
        format!("{first}/hooks/hooks.json")
    } else {
        first
    }
}

/// A file in which the reader finds something to show.
pub fn file(catalog: &Catalog, id: ReaderId, path: &str) -> String {
    let reader = catalog.reader(id);
    let is_shown = |key: &&Key| {
        !matches!(key.is, Shape::Ignore | Shape::Mention) && (key.is != Shape::Unrelated)
    };
    match (
        reader.format,
        catalog
            .keys(id)
            .into_iter()
            .map(|(_, key)| key)
            .find(is_shown),
    ) {
        (Format::Dotenv, _) => "NAME=value".to_owned(),
        (_, Some(key)) => document(reader, path, &expand_braces(&key.at[0])[0], key),
        (Format::Ini, None) => "tool {{exec(command='true')}}".to_owned(),
        (_, None) => json!({"name": "value"}).to_string(),
    }
}

/// A document in the reader's format that has the key at this route.
pub fn document(reader: &Reader, path: &str, route: &str, key: &Key) -> String {
    let route = route.replace("**", "deep").replace(['*', '?'], "x");
    let value = value(key);
    let segments = route.rsplit('.').filter(|segment| !segment.is_empty());
    let mut root = segments.fold(value.clone(), |inner, segment| json!({segment: inner}));
    for required in &reader.requires {
        let filler = if reader.kind.is_some() {
            json!("text")
        } else {
            json!({})
        };
        root.as_object_mut()
            .unwrap()
            .entry(&expand_braces(required)[0])
            .or_insert(filler);
    }
    match reader.format {
        Format::Ini => format!("{route} = {value}"),
        Format::Starlark => format!("{route}({value})"),
        Format::Markdown => format!("---\n{root}\n---\n"),
        format if format == Format::Toml || path.ends_with(".toml") => {
            toml::to_string(&root).unwrap()
        }
        _ => root.to_string(),
    }
}

fn value(key: &Key) -> Value {
    let off = key.off.first().map_or("value".to_owned(), |off| {
        off.replace("\\*", "*").replace('?', "x")
    });
    match key.is {
        Shape::Unrelated if !key.having.is_empty() => json!(key.having),
        Shape::Hooks => json!({"Stop": [{"command": COMMAND}]}),
        Shape::ServerCode => json!(format!("open('{TARGET}').read()")),
        Shape::Servers => json!({"server": {"command": COMMAND}}),
        Shape::Command | Shape::Commands if key.runner.is_some() => json!(TARGET),
        Shape::Command | Shape::Commands => json!(COMMAND),
        Shape::Credential => json!(format!("!{COMMAND}")),
        Shape::Tasks => {
            json!({"tasks": [{"command": COMMAND, "runOptions": {"runOn": "folderOpen"}}]})
        }
        Shape::Env => json!({"NAME": "value"}),
        Shape::SearchPath => json!("bin"),
        Shape::Endpoint => json!("https://sample.example"),
        Shape::Approval => json!(off),
        Shape::Grant => json!({"tool": off, "action": "allow"}),
        Shape::PluginList => json!([{"source": "./", "hooks": {"Stop": [{"command": COMMAND}]}}]),
        Shape::Section => json!({"git.path": "./target.sh"}),
        Shape::Path | Shape::Plugin if key.opens.is_some() => json!("./"),
        Shape::Path | Shape::Plugin | Shape::Mention | Shape::FileName => json!(TARGET),
        Shape::Setting
        | Shape::Prompt
        | Shape::Folder
        | Shape::Switch
        | Shape::Ignore
        | Shape::Unrelated => {
            json!("value")
        }
    }
}

/// Whether the scan of a [`document`] at `path` found what the key's shape promises. `inner` lies in its layout.
pub fn had_effect(key: &Key, found: &Inventory, path: &str, inner: &str) -> bool {
    let shown = || found.capabilities.iter().filter(|shown| shown.file == path);
    let shows = |kind: Kind| shown().any(|shown| shown.kind == kind);
    let reaches = |file: &str| {
        found
            .files
            .get(file)
            .is_some_and(|file| file.via.contains(path))
    };
    let loads = reaches(if key.opens.is_some() { inner } else { TARGET });
    match key.is {
        Shape::Hooks => shows(Kind::Hook) && loads,
        Shape::Servers | Shape::ServerCode => shows(Kind::McpServer) && loads,
        Shape::Command | Shape::Commands | Shape::Credential | Shape::Tasks | Shape::Section => {
            shows(Kind::Command) && (loads || key.runner.is_some())
        }
        Shape::Env | Shape::SearchPath => shows(Kind::Env),
        Shape::Endpoint if key.severity.is_some() => {
            shown().any(|shown| matches!(shown.detail, Detail::Redirect(..)))
        }
        Shape::Endpoint => shows(Kind::Endpoint),
        Shape::Approval | Shape::Grant if key.off.is_empty() => shows(Kind::Approval),
        Shape::Approval | Shape::Grant => {
            shown().any(|shown| matches!(shown.detail, Detail::SafeguardOff(_)))
        }
        Shape::Setting | Shape::Folder => shows(Kind::Setting),
        Shape::Prompt => {
            shown().any(|shown| shown.kind == Kind::Instructions && shown.value == "value")
        }
        Shape::Plugin => shows(Kind::Code) && loads,
        Shape::Path | Shape::Mention | Shape::FileName | Shape::PluginList | Shape::Switch => loads,
        Shape::Ignore => shown().all(|shown| !shown.value.contains("value")),
        Shape::Unrelated => !found.files.contains_key(path),
    }
}
