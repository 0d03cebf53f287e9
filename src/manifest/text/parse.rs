//! Reads the text form back.

use serde::de::DeserializeOwned;
use serde::de::value::{Error, StrDeserializer};

use super::HEADER;
use crate::detect::Mode;
use crate::manifest::{Capability, File, Manifest, VERSION, parse_digest};
use crate::tree::path;

#[derive(Debug, PartialEq)]
pub enum Unreadable {
    Newer(u64),
    Line(usize, &'static str),
}

/// Gives the files and capabilities, without what the text leaves out: line numbers, sizes and findings.
pub fn parse(text: &str) -> Result<Manifest, Unreadable> {
    let mut lines = (1..)
        .zip(text.lines())
        .filter(|(_, line)| !line.is_empty() && !line.starts_with('#'));
    let (number, header) = lines.next().unwrap_or((1, ""));
    match header
        .strip_prefix(HEADER)
        .and_then(|rest| rest.strip_prefix(' ')?.parse::<u64>().ok())
    {
        Some(version) if version > VERSION.into() => return Err(Unreadable::Newer(version)),
        Some(1..) => {}
        _ => {
            return Err(Unreadable::Line(
                number,
                "it does not start as a manifest does",
            ));
        }
    }
    let mut manifest = Manifest::default();
    for (number, line) in lines {
        let problem = match line.strip_prefix("  ") {
            Some(detail) => add_detail(&mut manifest, Words(detail))
                .map_or(Some("that says nothing of a file"), |()| None),
            None => match file(Words(line)) {
                None if line.starts_with(['<', '=', '>', '|']) => Some("it has a merge conflict"),
                None => Some("that is not a path with its hash"),
                Some(file)
                    if manifest
                        .files
                        .last()
                        .is_some_and(|last| last.path >= file.path) =>
                {
                    Some("that file is repeated or out of order")
                }
                Some(file) => {
                    manifest.files.push(file);
                    None
                }
            },
        };
        problem.map_or(Ok(()), |problem| Err(Unreadable::Line(number, problem)))?;
    }
    Ok(manifest)
}

fn file(mut words: Words<'_>) -> Option<File> {
    let (path, hash) = (words.word()?, words.word()?);
    let sha256 = parse_digest(&hash)?.strip_prefix("sha256:")?.to_owned();
    let mode = if words.0.is_empty() {
        Mode::File
    } else {
        words.label()?
    };
    let link = if mode == Mode::Link {
        Some(words.word()?)
    } else {
        None
    };
    words.0.is_empty().then(|| File {
        path,
        sha256,
        mode,
        link,
        ..File::default()
    })
}

fn add_detail(manifest: &mut Manifest, mut words: Words<'_>) -> Option<()> {
    let file = manifest.files.last_mut()?;
    match words.0.split_once(' ')? {
        ("agents", rest) => file.agents = Words(rest).all()?,
        ("via", rest) => file.via = Words(rest).all()?,
        ("part", rest) => file.part = Some(Words(rest).all()?),
        _ => {
            let (kind, when, name) = (words.label()?, words.label()?, words.word()?);
            let value = if words.0.is_empty() {
                file.path.clone()
            } else {
                words.rest()?
            };
            let (agents, file) = (Vec::new(), file.path.clone());
            manifest.capabilities.push(Capability {
                argv: Vec::new(),
                matcher: None,
                stance: None,
                kind,
                when,
                agents,
                file,
                line: 0,
                name,
                value,
            });
        }
    }
    Some(())
}

/// What is left of a line.
struct Words<'a>(&'a str);

impl Words<'_> {
    fn word(&mut self) -> Option<String> {
        let (word, rest) = match self.0.strip_prefix('`') {
            Some(quoted) => unquote(quoted)?,
            None => {
                let (word, rest) = self.0.split_once(' ').unwrap_or((self.0, ""));
                ((!word.is_empty()).then(|| word.to_owned())?, rest)
            }
        };
        self.0 = rest.trim_start_matches(' ');
        Some(word)
    }

    fn label<T: DeserializeOwned>(&mut self) -> Option<T> {
        T::deserialize(StrDeserializer::<Error>::new(&self.word()?)).ok()
    }

    fn all(mut self) -> Option<Vec<String>> {
        let mut words = vec![self.word()?];
        while !self.0.is_empty() {
            words.push(self.word()?);
        }
        Some(words)
    }

    fn rest(mut self) -> Option<String> {
        if self.0.starts_with('`') {
            self.word().filter(|_| self.0.is_empty())
        } else {
            Some(self.0.to_owned())
        }
    }
}

/// The text up to the closing backtick, and what follows that.
fn unquote(mut rest: &str) -> Option<(String, &str)> {
    let mut text = String::new();
    loop {
        let (plain, special) = rest.split_at(rest.find(['`', '\\'])?);
        text.push_str(plain);
        let Some(escape) = special.strip_prefix('\\') else {
            return Some((text, &special[1..]));
        };
        let (letter, after) = escape.split_at_checked(1)?;
        let character;
        (character, rest) = match letter {
            "n" => ('\n', after),
            "r" => ('\r', after),
            "t" => ('\t', after),
            "`" => ('`', after),
            "\\" => ('\\', after),
            "x" => {
                let (digits, after) = after.split_at_checked(2)?;
                (path::stand_in(u8::from_str_radix(digits, 16).ok()?)?, after)
            }
            "u" => {
                let (digits, after) = after.strip_prefix('{')?.split_once('}')?;
                (
                    char::from_u32(u32::from_str_radix(digits, 16).ok()?)?,
                    after,
                )
            }
            _ => return None,
        };
        text.push(character);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::detect::{Kind, When};
    use crate::manifest::text::render;

    const PIECES: [&str; 22] = [
        "a",
        "é",
        " ",
        "  ",
        "`",
        "\\",
        "\\n",
        "\n",
        "\r",
        "\t",
        "#",
        "<<<<<<<",
        "via",
        "sha256:",
        "link",
        "\u{a0}",
        "\u{202e}",
        "\u{e0041}",
        "\u{10feff}",
        "\u{0}",
        "\\u{41}",
        "/",
    ];

    fn text(random: &mut fastrand::Rng) -> String {
        (0..random.usize(..5))
            .map(|_| PIECES[random.usize(..PIECES.len())])
            .collect()
    }

    fn texts(random: &mut fastrand::Rng, least: usize) -> Vec<String> {
        (0..random.usize(least..3)).map(|_| text(random)).collect()
    }

    fn manifest(random: &mut fastrand::Rng) -> Manifest {
        let mut manifest = Manifest::default();
        for path in (0..random.usize(..5))
            .map(|_| text(random))
            .collect::<std::collections::BTreeSet<_>>()
        {
            for name in texts(random, 0) {
                manifest.capabilities.push(Capability {
                    argv: Vec::new(),
                    matcher: None,
                    stance: None,
                    kind: random
                        .choice([Kind::Hook, Kind::McpServer, Kind::Setting])
                        .unwrap(),
                    when: random.choice([When::Startup, When::OnUse]).unwrap(),
                    agents: Vec::new(),
                    file: path.clone(),
                    line: 0,
                    name,
                    value: if random.bool() {
                        path.clone()
                    } else {
                        text(random)
                    },
                });
            }
            let mode = random
                .choice([Mode::File, Mode::Executable, Mode::Link, Mode::Submodule])
                .unwrap();
            manifest.files.push(File {
                sha256: crate::tree::sha256(path.as_bytes()),
                path,
                mode,
                link: (mode == Mode::Link).then(|| text(random)),
                part: random.bool().then(|| texts(random, 1)),
                agents: texts(random, 0),
                via: texts(random, 0),
                ..File::default()
            });
        }
        manifest
    }

    #[test]
    fn any_manifest_is_read_back_as_it_was() {
        for seed in 0..3000 {
            let manifest = manifest(&mut fastrand::Rng::with_seed(seed));
            assert_eq!(parse(&render(&manifest)), Ok(manifest), "seed {seed}");
        }
    }

    #[test]
    fn a_later_version_is_told_from_damage() {
        assert_eq!(
            parse("trustcheck manifest 2\nanything\n"),
            Err(Unreadable::Newer(2))
        );
        assert_eq!(
            parse("trustcheck manifest 1\n\n<<<<<<< HEAD\n"),
            Err(Unreadable::Line(3, "it has a merge conflict"))
        );
    }
}
