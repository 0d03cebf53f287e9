//! Adds entries to a JSON file of the user's, and takes them out. Nothing else in it is respelled.

use jsonc_parser::common::Ranged;
use jsonc_parser::cst::{CstNode, CstObject, CstRootNode};
use jsonc_parser::{CollectOptions, ParseOptions, ast};
use serde::{Deserialize, Serialize};
use serde_json::ser::PrettyFormatter;
use serde_json::{Value, json};

const BYTE_ORDER_MARK: char = '\u{feff}';

#[derive(Clone, Serialize, Deserialize)]
pub struct Entry {
    /// The keys that lead to it.
    pub route: Vec<String>,
    pub role: Role,
    pub value: Value,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Role {
    /// The last key has this value.
    Setting,
    /// The last key has a list, which holds this value.
    InList,
}

/// The error says what is wrong with the file.
type Edited<T> = Result<T, String>;

/// Comments and trailing commas are all that any agent or editor allows beyond JSON.
fn options() -> ParseOptions {
    ParseOptions {
        allow_loose_object_property_names: false,
        allow_missing_commas: false,
        allow_single_quoted_strings: false,
        ..ParseOptions::default()
    }
}

pub fn is_valid(text: &str) -> bool {
    CstRootNode::parse(split_mark(text).1, &options()).is_ok()
}

/// Whether `value` is `ours`, perhaps with keys that the user has added, such as a timeout.
fn includes(value: &Value, ours: &Value) -> bool {
    match (value, ours) {
        (Value::Object(all), Value::Object(own)) => own
            .iter()
            .all(|(key, inner)| all.get(key).is_some_and(|it| includes(it, inner))),
        (Value::Array(all), Value::Array(own)) => own
            .iter()
            .all(|inner| all.iter().any(|it| includes(it, inner))),
        _ => value == ours,
    }
}

fn split_mark(text: &str) -> (&str, &str) {
    text.split_at(text.len() - text.trim_start_matches(BYTE_ORDER_MARK).len())
}

impl Entry {
    pub fn is_in(&self, text: &str) -> bool {
        let root = CstRootNode::parse(split_mark(text).1, &options())
            .ok()
            .and_then(|it| it.to_serde_value());
        let found = self
            .route
            .iter()
            .try_fold(root.as_ref().unwrap_or(&Value::Null), |value, key| {
                value.get(key)
            });
        match self.role {
            Role::Setting => found == Some(&self.value),
            Role::InList => found
                .and_then(Value::as_array)
                .is_some_and(|it| it.iter().any(|element| includes(element, &self.value))),
        }
    }

    /// The place in the text, and what to put there.
    pub fn insertion(&self, whole: &str) -> Edited<(usize, String)> {
        let (mark, text) = split_mark(whole);
        let parsed = jsonc_parser::parse_to_ast(text, &CollectOptions::default(), &options());
        let Some(root) = parsed
            .map_err(|cause| format!("it is not valid JSON ({cause})"))?
            .value
        else {
            let lead = if text.is_empty() || text.ends_with('\n') {
                ""
            } else {
                "\n"
            };
            return Ok((whole.len(), format!("{lead}{:#}\n", self.nested_from(0))));
        };
        let (at, addition) = self.insertion_below(&root, 0, text)?;
        Ok((mark.len() + at, addition))
    }

    fn insertion_below(
        &self,
        node: &ast::Value<'_>,
        depth: usize,
        text: &str,
    ) -> Edited<(usize, String)> {
        let style = Style::of(node, text);
        match (node, self.route.get(depth)) {
            (ast::Value::Object(object), Some(key)) => {
                // Of a key that is given twice, agents take the last.
                if let Some(property) = object.properties.iter().rfind(|it| it.name.as_str() == key)
                {
                    return self.insertion_below(&property.value, depth + 1, text);
                }
                // At the start, no comment of the user's is parted from its line.
                let property = format!(
                    "{}{}: {}",
                    style.lead(),
                    json!(key),
                    style.render(&self.nested_from(depth + 1))
                );
                let end = if object.properties.is_empty() {
                    style.end()
                } else {
                    ",".to_owned()
                };
                let first_line = text[object.start() + 1..]
                    .lines()
                    .next()
                    .unwrap_or_default();
                let comment = if first_line.trim_start().starts_with("//") {
                    first_line.len()
                } else {
                    0
                };
                Ok((object.start() + 1 + comment, property + &end))
            }
            // At the end, the user's hooks keep the positions by which an agent may know them.
            (ast::Value::Array(list), None) if self.role == Role::InList => {
                let element = style.lead() + &style.render(&self.value);
                Ok(match list.elements.last() {
                    Some(last) => (last.end(), format!(",{element}")),
                    None => (list.start() + 1, element + &style.end()),
                })
            }
            _ if depth == 0 => Err("it is no JSON object".to_owned()),
            _ => Err(format!(
                "`{}` has another value there already",
                self.route[..depth].join(".")
            )),
        }
    }

    /// The value that the first `depth` keys would lead to, if this entry were all of it.
    fn nested_from(&self, depth: usize) -> Value {
        let innermost = if self.role == Role::InList {
            json!([self.value])
        } else {
            self.value.clone()
        };
        self.route[depth..]
            .iter()
            .rev()
            .fold(innermost, |inner, key| json!({ key: inner }))
    }

    /// The lists and objects that this leaves empty go too.
    pub fn removed_from(&self, whole: &str) -> Edited<String> {
        let (mark, text) = split_mark(whole);
        let root = CstRootNode::parse(text, &options())
            .map_err(|cause| format!("it is not valid JSON ({cause})"))?;
        if let Some(object) = root.object_value().filter(|_| self.is_in(text)) {
            self.remove_below(&object, &self.route);
        }
        Ok(format!("{mark}{root}"))
    }

    /// The user may have put hooks of their own into our group.
    fn remove_group(&self, group: CstNode) {
        let hooks = group.as_object().and_then(|it| it.array_value("hooks"));
        let is_ours = |hook: &CstNode| {
            hook.to_serde_value()
                .is_some_and(|it| includes(&it, &self.value["hooks"][0]))
        };
        let (ours, theirs): (Vec<_>, Vec<_>) = hooks
            .map(|it| it.elements())
            .unwrap_or_default()
            .into_iter()
            .partition(is_ours);
        if theirs.is_empty() {
            group.remove();
        } else {
            ours.into_iter().for_each(CstNode::remove);
        }
    }

    fn remove_below(&self, object: &CstObject, route: &[String]) {
        let Some((property, rest)) = route
            .split_first()
            .and_then(|(key, rest)| Some((object.get(key)?, rest)))
        else {
            return;
        };
        let is_spent = if let Some(inner) = property.object_value().filter(|_| !rest.is_empty()) {
            self.remove_below(&inner, rest);
            inner.properties().is_empty()
        } else if let Some(list) = property.array_value().filter(|_| self.role == Role::InList) {
            for element in list.elements() {
                if element
                    .to_serde_value()
                    .is_some_and(|it| includes(&it, &self.value))
                {
                    self.remove_group(element);
                }
            }
            list.elements().is_empty()
        } else {
            property.to_serde_value().as_ref() == Some(&self.value)
        };
        // An empty list may still hold a comment of the user's.
        let is_commented = property
            .value()
            .is_some_and(|it| it.children().iter().any(CstNode::is_comment));
        if is_spent && !is_commented {
            property.remove();
        }
    }
}

/// How the members of one list or object are laid out.
struct Style<'a> {
    /// Of the line on which it starts.
    indent: &'a str,
    step: &'a str,
    /// It has members, and all on one line.
    is_compact: bool,
    has_line_break: bool,
}

impl<'a> Style<'a> {
    fn of(container: &ast::Value<'_>, text: &'a str) -> Self {
        let indent_of =
            |line: &'a str| &line[..line.len() - line.trim_start_matches([' ', '\t']).len()];
        let own = container.text(text);
        let is_empty = own.trim_matches(['{', '}', '[', ']']).trim().is_empty()
            && own.matches(['{', '[']).count() == 1;
        let mut indents = text
            .lines()
            .filter(|it| it.trim_start().starts_with('"'))
            .map(indent_of);
        Self {
            indent: indent_of(
                text[..container.start()]
                    .rsplit('\n')
                    .next()
                    .unwrap_or_default(),
            ),
            step: indents.find(|it| !it.is_empty()).unwrap_or("  "),
            is_compact: !is_empty && !own.contains('\n'),
            has_line_break: own.contains('\n'),
        }
    }

    fn lead(&self) -> String {
        if self.is_compact {
            String::new()
        } else {
            format!("\n{}{}", self.indent, self.step)
        }
    }

    /// What follows the only member.
    fn end(&self) -> String {
        if self.has_line_break {
            String::new()
        } else {
            format!("\n{}", self.indent)
        }
    }

    fn render(&self, value: &Value) -> String {
        if self.is_compact {
            return value.to_string();
        }
        let mut pretty = Vec::new();
        let formatter = PrettyFormatter::with_indent(self.step.as_bytes());
        let _ = value.serialize(&mut serde_json::Serializer::with_formatter(
            &mut pretty,
            formatter,
        ));
        String::from_utf8_lossy(&pretty).replace('\n', &self.lead())
    }
}
