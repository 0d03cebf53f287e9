//! The variables that agents provide, and their use in the text of a setting.

use std::borrow::Cow;

use super::catalog::Catalog;
use super::schema::Detector;
use crate::formats::text::contains;
use crate::reference::{Input, Piece, Project, Template, Value, session_file};
use crate::tree::path;

/// How far above a file its plugin's root may lie, when no plugin is known.
const PLUGIN_LEVELS: usize = 4;

/// What the system or an agent sets a variable to. `own_file` is the file in which it is used.
pub fn provided(
    catalog: &Catalog,
    name: &str,
    project: &Project,
    own_file: &Value,
) -> Option<Value> {
    let is_among = |list: fn(&Detector) -> &Vec<String>| {
        catalog
            .detectors
            .iter()
            .any(|detector| list(detector).iter().any(|known| known == name))
    };
    let value = match name {
        "HOME" | "USERPROFILE" | "userHome" => Value::of(Piece::Home),
        "TMPDIR" | "TEMP" | "TMP" | "XDG_RUNTIME_DIR" => Value::of(Piece::Temporary),
        // What the user's own search path lists is not the repository's.
        "PATH" => Value::text("/usr/bin"),
        _ if is_among(|it| &it.project_variables) => [&project.folder, ""]
            .into_iter()
            .map(Template::in_root)
            .collect(),
        _ if is_among(|it| &it.plugin_variables) => match &project.plugin {
            Some(plugin) => Value::in_root(plugin),
            None => folders_above(own_file),
        },
        _ if is_among(|it| &it.folder_variables) => own_file.map(Template::parent),
        _ if is_among(|it| &it.session_file_variables) => session_file().into(),
        _ => return None,
    };
    Some(value)
}

fn folders_above(own_file: &Value) -> Value {
    let name = own_file
        .alternatives()
        .first()
        .map_or("", Template::trailing_text);
    let folders = path::ancestors(name.trim_start_matches('/')).skip(1);
    folders.take(PLUGIN_LEVELS).map(Template::in_root).collect()
}

/// Rewrites the spellings of variables that are not the shell's: `%NAME%`, `%~dp0`, `{{ name }}`
/// and `${/}`.
pub fn in_shell_spelling<'t>(catalog: &Catalog, text: &'t str) -> Cow<'t, str> {
    let mut plain = Cow::Borrowed(text);
    let mut replace = |spelling: &str, meaning: &str| {
        if contains(&plain, spelling) {
            plain = Cow::Owned(plain.replace(spelling, meaning));
        }
    };
    replace("${/}", "/");
    replace("${pathSeparator}", "/");
    replace("%~dp0", "${PSScriptRoot}/");
    if contains(text, "%") || contains(text, "{{") {
        for detector in &catalog.detectors {
            let lists = [
                &detector.project_variables,
                &detector.plugin_variables,
                &detector.folder_variables,
            ];
            for name in lists
                .into_iter()
                .flatten()
                .filter(|name| contains(text, name))
            {
                for spelling in [
                    format!("%{name}%"),
                    format!("{{{{{name}}}}}"),
                    format!("{{{{ {name} }}}}"),
                ] {
                    replace(&spelling, &format!("${{{name}}}"));
                }
            }
        }
    }
    plain
}

/// What becomes of a variable that no agent provides.
#[derive(Clone, Copy, PartialEq)]
pub enum Others {
    /// It is taken from the environment.
    AreInputs,
    /// It stays as it is written, for the shell that may be given this text.
    StayText,
}

/// Fills in `$NAME`, `${NAME}`, `${env:NAME}` and `${NAME:-fallback}`, as agents do in settings.
pub fn expand(
    catalog: &Catalog,
    text: &str,
    project: &Project,
    own_file: &Value,
    others: Others,
) -> Value {
    let text = in_shell_spelling(catalog, text);
    let (mut expanded, mut rest) = (Value::text(""), text.as_ref());
    while let Some(at) = rest.find('$') {
        expanded = expanded.concat(&Value::text(&rest[..at]));
        let (name, fallback, length) = variable_at(&rest[at..]);
        let written = &rest[at..at + length];
        let mut value = match provided(catalog, name, project, own_file) {
            Some(value) => value,
            None if name.is_empty() && length == 1 || others == Others::StayText => {
                Value::text(written)
            }
            None if name.is_empty() => Value::unknown(),
            None if fallback.is_some() => {
                Value::of(Piece::Input(Input::VariableIfSet(name.to_owned())))
            }
            None => Value::of(Piece::Input(Input::Variable(name.to_owned()))),
        };
        if let Some(fallback) = fallback.filter(|_| value.as_text() != Some(written)) {
            value.add(Template::text(fallback));
        }
        expanded = expanded.concat(&value);
        rest = &rest[at + length..];
        // Text that is full of variables has long since become unknown.
        if expanded.has_unknown() && rest.len() > crate::limits::PATH_BYTES {
            return expanded;
        }
    }
    expanded.concat(&Value::text(rest))
}

/// The name, the fallback and the length of the variable that `text` starts with. The name is
/// empty for a form that is not a plain variable.
fn variable_at(text: &str) -> (&str, Option<&str>, usize) {
    let is_name = |c: char| c.is_ascii_alphanumeric() || c == '_';
    let name_in = |text: &'_ str| text.find(|c| !is_name(c)).unwrap_or(text.len());
    if text.starts_with("$(") {
        return ("", None, 2);
    }
    let near = crate::formats::text::prefix(text, 1024);
    let Some((inside, _)) = near
        .strip_prefix("${")
        .and_then(|rest| rest.split_once('}'))
    else {
        let length = name_in(&text[1..]);
        return (&text[1..=length], None, 1 + length);
    };
    let length = inside.len() + 3;
    let inside = inside
        .strip_prefix("env:")
        .or(inside.strip_prefix("Env:"))
        .unwrap_or(inside);
    let (name, rest) = inside.split_at(name_in(inside));
    match rest.strip_prefix(":-").or(rest.strip_prefix('-')) {
        Some(fallback) if !fallback.contains('$') => (name, Some(fallback), length),
        None if rest.is_empty() => (name, None, length),
        _ => ("", None, length),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_agents_variables_are_filled_in_however_they_are_spelled() {
        let catalog = Catalog::load(None).unwrap();
        let expanded = |text: &str, others| {
            let value = expand(
                &catalog,
                text,
                &Project::default(),
                &Value::in_root("a/b.json"),
                others,
            );
            value
                .alternatives()
                .iter()
                .map(Template::quote)
                .collect::<Vec<_>>()
                .join(" | ")
        };
        for spelling in [
            "$CLAUDE_PROJECT_DIR",
            "${env:GEMINI_PROJECT_DIR}",
            "%CLAUDE_PROJECT_DIR%",
            "{{ config_root }}",
        ] {
            assert_eq!(expanded(&format!("{spelling}/x"), Others::AreInputs), "./x");
        }
        assert_eq!(expanded("${A:-b}/x", Others::AreInputs), "${A}/x | b/x");
        assert_eq!(
            expanded("$A $(b) ${HOME} 5$", Others::StayText),
            "$A $(b) ~ 5$"
        );
    }
}
