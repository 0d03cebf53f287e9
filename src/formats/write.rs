//! Writes a document back as text, in a form that every parser of the format reads alike.

use super::gitconfig::Setting;
use super::{Node, Value};

/// It is YAML too.
pub fn json(root: &Node) -> String {
    json_value(root, "") + "\n"
}

fn json_value(node: &Node, indent: &str) -> String {
    let inner = format!("{indent}  ");
    let mut lines = Vec::new();
    let (open, close) = match &node.value {
        Value::Map(entries) if !entries.is_empty() => {
            for (key, child) in entries {
                let key = serde_json::Value::from(key.as_str());
                lines.push(format!("{inner}{key}: {}", json_value(child, &inner)));
            }
            ('{', '}')
        }
        Value::List(items) if !items.is_empty() => {
            for item in items {
                lines.push(format!("{inner}{}", json_value(item, &inner)));
            }
            ('[', ']')
        }
        _ => return node.exact(),
    };
    format!("{open}\n{}\n{indent}{close}", lines.join(",\n"))
}

/// Nothing if TOML cannot hold these values.
pub fn toml(root: &Node) -> Option<String> {
    toml::to_string(toml_value(root)?.as_table()?).ok()
}

fn toml_value(node: &Node) -> Option<toml::Value> {
    Some(match &node.value {
        Value::Null => return None,
        Value::Bare(text) => text.parse().ok()?,
        Value::Text(text) => text.as_str().into(),
        Value::List(items) => {
            toml::Value::Array(items.iter().map(toml_value).collect::<Option<_>>()?)
        }
        Value::Map(entries) => {
            let mut table = toml::Table::new();
            for (key, child) in entries {
                table.insert(key.clone(), toml_value(child)?);
            }
            table.into()
        }
    })
}

pub fn git_config(settings: &[Setting]) -> String {
    let quote = |text: &str| {
        let escaped = text.replace('\\', "\\\\").replace('"', "\\\"");
        format!("\"{}\"", escaped.replace('\n', "\\n"))
    };
    let (mut text, mut current) = (String::new(), "");
    for Setting { key, value, .. } in settings {
        let Some((section, name)) = key.rsplit_once('.') else {
            continue;
        };
        if section != current {
            text += &match section.split_once('.') {
                Some((section, subsection)) => format!("[{section} {}]\n", quote(subsection)),
                None => format!("[{section}]\n"),
            };
            current = section;
        }
        text += &format!("\t{name} = {}\n", quote(value));
    }
    text
}

#[cfg(test)]
mod tests {
    use crate::formats::{gitconfig, json, toml, yaml};

    #[test]
    fn what_is_written_reads_back_as_the_same_values() {
        let root = json::parse("// note\n{a: ['x\"\\n', 15, null, {}], 'b c': {d: [],},}").root;
        let text = super::json(&root);
        assert!(serde_json::from_str::<serde_json::Value>(&text).is_ok());
        assert_eq!(json::parse(&text).root.exact(), root.exact());
        assert_eq!(yaml::parse(&text).root.exact(), root.exact());

        let root = toml::parse("z = 3\n[[a.\"b c\"]]\nd = { e = [\"x\\ny\", true] }\n").root;
        let text = super::toml(&root).unwrap();
        assert_eq!(toml::parse(&text).root.exact(), root.exact());
    }

    #[test]
    fn no_git_setting_can_spell_another() {
        let text = "[a \"b.\\\"]\\\\\"]\nc = \" x\\n[core]\\npager = y ; \\\\\"\n[d]\ne\n";
        let pairs = |text: &str| -> Vec<_> {
            let settings = gitconfig::parse(text).settings.into_iter();
            settings.map(|it| (it.key, it.value)).collect()
        };
        assert_eq!(pairs(text).len(), 2);
        let written = super::git_config(&gitconfig::parse(text).settings);
        assert_eq!(pairs(&written), pairs(text));
    }
}
