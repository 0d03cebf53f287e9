//! Flat `key = value` files: `.npmrc`, and Yarn 1's `.yarnrc`, which has a space in place of the sign.

use super::node::Builder;
use super::text::lines_at_any_end;
use super::{Document, Node, Value, json};

/// Sections are dropped, so a key counts wherever it stands. A key given twice has both values, as a list.
pub fn parse(text: &str) -> Document {
    let mut builder = Builder::default();
    let mut entries = std::collections::BTreeMap::<String, Vec<Node>>::new();
    for (line, content) in (1..).zip(lines_at_any_end(text).map(str::trim)) {
        let pair = match content.find(['=', ' ', '\t']) {
            Some(end) => Some(content.split_at(end)),
            None if content.is_empty() || content.starts_with('[') => None,
            // A key alone switches its setting on.
            None => Some((content, "true")),
        };
        if let Some((key, value)) =
            pair.filter(|_| !content.starts_with([';', '#']) && builder.afford(line, 1))
        {
            let key = plain(key)
                .trim_end_matches("[]")
                .trim_end_matches(':')
                .to_owned();
            entries.entry(key).or_default().push(Node::text(
                line,
                plain(value.trim_start().trim_start_matches('=')),
            ));
        }
    }
    let settle = |(key, mut values): (String, Vec<Node>)| match values.len() {
        1 => (key, values.remove(0)),
        _ => (
            key,
            Node {
                line: values[0].line,
                value: Value::List(values),
            },
        ),
    };
    Document {
        root: Node {
            line: 1,
            value: Value::Map(entries.into_iter().map(settle).collect()),
        },
        ..builder.finish()
    }
}

/// Quoted text is JSON, also inside single quotes. Bare text ends at a comment.
fn plain(text: &str) -> String {
    let text = text.trim();
    let single = text
        .strip_prefix('\'')
        .and_then(|rest| rest.strip_suffix('\''));
    match single.unwrap_or(text) {
        quoted if quoted.starts_with('"') => json::parse(quoted)
            .root
            .as_text()
            .unwrap_or(quoted)
            .to_owned(),
        quoted if single.is_some() => quoted.to_owned(),
        bare => {
            let comment = bare
                .match_indices([';', '#'])
                .find(|(at, _)| !bare[..*at].ends_with('\\'));
            comment
                .map_or(bare, |(at, _)| &bare[..at])
                .trim_end()
                .to_owned()
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn dialects_are_joined() {
        let text =
            "; no=1\n[part]\na = 1 ; note\n\"\\u0062\"='x;y'\nc[]=1\nc[]=2\nyarn-path \"./y.js\"\n";
        assert_eq!(
            parse(text).root.to_string(),
            "{a: 1, b: x;y, c: [1, 2], yarn-path: ./y.js}"
        );
    }

    #[test]
    fn a_lone_carriage_return_ends_a_line_as_it_does_for_npm() {
        let document = parse("; note\ra=1\r\nb=2\r");
        assert_eq!(document.root.to_string(), "{a: 1, b: 2}");
    }
}
