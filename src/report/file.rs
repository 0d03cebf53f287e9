//! Pinned files with their text, for `show` and for the steps of a walk.

use std::collections::{HashMap, VecDeque};

use super::words::{self, count, few};
use super::{Fit, Line, Tone};
use crate::detect::label;
use crate::manifest::{File, Manifest, Snapshot};

/// Fewer lines of a file than this are not worth showing.
const LEAST_LINES: usize = 4;

/// The shortest way from a file that an agent loads by name to `file`, both included.
pub fn chain<'a>(manifest: &'a Manifest, file: &'a File) -> Vec<&'a str> {
    let mut leads_to: HashMap<&str, &str> = HashMap::new();
    let mut waiting = VecDeque::from([file]);
    let mut start = file;
    while let Some(next) = waiting.pop_front() {
        start = next;
        if next.direct {
            break;
        }
        for earlier in next
            .via
            .iter()
            .filter_map(|path| manifest.file(path))
            .filter(|earlier| earlier.path != file.path)
        {
            leads_to.entry(&earlier.path).or_insert_with(|| {
                waiting.push_back(earlier);
                &next.path
            });
        }
    }
    std::iter::successors(Some(start.path.as_str()), |path| {
        leads_to.get(path).copied()
    })
    .collect()
}

/// Lines come one at a time, since a file may have millions.
pub fn render<'a>(
    snapshot: &'a Snapshot,
    file: &'a File,
    width: usize,
) -> impl Iterator<Item = Line> + 'a {
    let manifest = &snapshot.manifest;
    let fit = Fit {
        width,
        lines: usize::MAX,
        indent: 9,
    };
    let fact = |name: &str, value: &str| {
        Line::indented(2)
            .and(Tone::Dim, name)
            .padded_to(9)
            .wrap(Tone::Plain, value, fit)
    };
    let mut head = vec![Line::of(Tone::Strong, &file.path)];
    head.extend(fact(
        "is",
        &format!(
            "{}, {}",
            label(file.mode),
            count(file.size as usize, "byte")
        ),
    ));
    head.push(
        Line::indented(2)
            .and(Tone::Dim, "sha256 ")
            .and(Tone::Plain, &file.sha256),
    );
    head.extend(fact("agents", &file.agents.join(", ")));
    head.extend(match chain(manifest, file).as_slice() {
        [_] => fact("why", "agents load it by its name"),
        chain => fact("why", &chain.join(" -> ")),
    });
    if file.via.len() > usize::from(!file.direct) {
        head.extend(fact("via", &few(file.via.iter(), 20)));
    }
    head.extend(file.link.iter().flat_map(|target| fact("to", target)));
    head.extend(
        file.part
            .iter()
            .flat_map(|part| fact("only", &part.join(", "))),
    );
    for finding in manifest
        .findings
        .iter()
        .filter(|finding| finding.file == file.path)
    {
        let text = format!("line {}: {}", finding.line, finding.message);
        head.extend(
            words::severity_and_rule(finding.severity, &finding.rule).wrap(Tone::Plain, &text, fit),
        );
    }
    let text = snapshot.texts.get(&file.path);
    if file.link.is_none() {
        head.push(Line::default());
        head.extend(text.is_none().then(|| {
            Line::of(
                Tone::Dim,
                "Its content is not shown: it is binary, very large, or holds credentials.",
            )
        }));
    }
    let numbered =
        move |(number, line): (usize, &str)| source_line(number, line, Fit { indent: 8, ..fit });
    head.into_iter().chain(
        (1..)
            .zip(text.into_iter().flat_map(|text| text.lines()))
            .flat_map(numbered),
    )
}

pub fn source_line(number: usize, text: &str, fit: Fit) -> Vec<Line> {
    Line::of(Tone::Dim, &format!("{number:>5} │ ")).wrap(
        Tone::Plain,
        &text.replace('\t', "    "),
        fit,
    )
}

/// A row for each file. The first get as much of their text as `room` lines hold.
pub fn numbered(snapshot: &Snapshot, files: &[&File], mut room: usize, fit: Fit) -> Vec<Line> {
    let mut lines = Vec::new();
    for (number, pinned) in (1..).zip(files) {
        let text = snapshot.texts.get(&pinned.path);
        let total = text.map_or(0, |it| it.lines().count());
        let size = match &pinned.link {
            Some(target) => format!("a link to {target}"),
            None if text.is_none() => count(pinned.size as usize, "byte"),
            None => count(total, "line"),
        };
        lines.extend(Line::of(Tone::Warn, &format!("{number:>2} ")).wrap(
            Tone::Place,
            &format!("{}  ({size})", pinned.path),
            fit,
        ));
        let mut shown = 0;
        let text = text.filter(|_| room >= LEAST_LINES.min(total));
        for (at, line) in (1..).zip(text.iter().flat_map(|it| it.lines())) {
            let wrapped = source_line(at, line, Fit { indent: 8, ..fit });
            // One line is kept to say that there is more.
            if wrapped.len() + usize::from(at < total) > room {
                break;
            }
            (room, shown) = (room - wrapped.len(), at);
            lines.extend(wrapped);
        }
        if shown > 0 && shown < total {
            lines.push(Line::indented(8).and(
                Tone::Warn,
                &format!(
                    "… {}; type {number} to read it",
                    count(total - shown, "more line")
                ),
            ));
            room = 0;
        }
    }
    lines
}
