//! An encoded payload that a prompt tells the model, or its reader, to run.
//!
//! Prose has no grammar to parse, so this looks for three things together: a command that decodes,
//! a shell or an interpreter that takes its output, and the payload written out. Documentation
//! about an encoding lacks at least one of them.

use std::sync::LazyLock;

use regex::bytes::Regex;

use super::decoding::{decode, decode_for_powershell};
use crate::programs::{interpreter_language, program_name};
use crate::reference::is_script_name;
use crate::rules::support::pattern;

/// How many lines may lie between the payload, the decoder and what runs the result.
const NEARBY_LINES: usize = 12;
/// A payload that does not decode to text is still one if it is this long, since it may be compressed.
const PACKED_PAYLOAD: usize = 48;
/// How far before a name the command that runs it may start.
const RUNNER_BYTES: usize = 64;

static PATTERNS: LazyLock<Option<Patterns>> = LazyLock::new(Patterns::new);

struct Patterns {
    decoder: Regex,
    /// What stands before a decoder and runs its result, as `eval "$(` does.
    runs_result: Regex,
    /// PowerShell's option, which decodes and runs at once.
    encoded_command: Regex,
    /// The file or variable in which a decoder's result is kept.
    kept_in: Regex,
    /// What stands before that name where it is run.
    runs_name: Regex,
    payload: Regex,
}

impl Patterns {
    fn new() -> Option<Self> {
        Some(Self {
            decoder: pattern(
                r"(?i)\b(base64|basenc|openssl)\b[^|;\n]{0,80}?\s(-[a-z]{0,2}d[a-z]?|--decode)\b|\bxxd\b[^|;\n]{0,40}?\s-p?r|b64decode|decodebytes|decode_?base64|base64_decode|decode64|\batob\(|Buffer\.from\(|FromBase64String|fromhex|unhexlify|\b(printf|echo)\b[^|;\n]{0,12}?(\\x[0-9a-f]{2}|\\[01][0-7]{2,3}){4}",
            )?,
            runs_result: pattern(
                r#"(?i)(^|[^\w.-])(eval|source|(ba|z|da)?sh|python3?|node)(\s+-[a-z]*[ces])?\s+(<+\s*)?["']?(\$\(|<\(|`)|\b(eval|exec|execSync|system|popen|Function|iex|Invoke-Expression)\s*\("#,
            )?,
            encoded_command: pattern(
                r#"(?i)\b(powershell|pwsh)\b[^|;\n]{0,120}?\s-(e|ec|en[a-z]*)\s+["']?([a-z0-9+/]{16,})"#,
            )?,
            kept_in: pattern(r#"(\w+)=["']?\$\(|(?:[^2]>|\s-o|\s-out|\btee)\s*["']?([\w./~$-]+)"#)?,
            runs_name: pattern(
                r#"((^|[^\w.-])(eval|source|(ba|z|da)?sh|python3?|node|perl)\s+(-c\s+)?|(^|[;&])\s*\.\s+)["']?(\$\{?|\./)?$|(^|[;&])\s*["']?(\$\{?|\./)$"#,
            )?,
            payload: pattern(
                r"(\\x[0-9a-fA-F]{2}|\\[0-7]{3,4}){4,}|([A-Za-z0-9+/]{60,}\r?\n)*[A-Za-z0-9+/]{2,}={0,2}",
            )?,
        })
    }
}

pub enum Payload {
    Decoded(String),
    /// It is no text once decoded. This is the decoder as written.
    Packed(String),
}

/// Each payload that is run, with the line of its decoder.
pub fn find(text: &str) -> Vec<(u32, Payload)> {
    let Some(patterns) = &*PATTERNS else {
        return Vec::new();
    };
    let bytes = text.as_bytes();
    if !patterns.decoder.is_match(bytes) && !patterns.encoded_command.is_match(bytes) {
        return Vec::new();
    }
    let lines = joined_lines(text);
    let mut found = Vec::new();
    for (at, (number, line)) in lines.iter().enumerate() {
        let encoded = patterns.encoded_command.captures(line.as_bytes());
        let encoded = encoded.and_then(|groups| line.get(groups.get(3)?.range()));
        if let Some(command) = encoded.and_then(decode_for_powershell) {
            found.push((*number, Payload::Decoded(command)));
        }
        let Some(decoder) = patterns.decoder.find(line.as_bytes()) else {
            continue;
        };
        let later = &lines[at..lines.len().min(at + NEARBY_LINES)];
        let is_run = patterns
            .runs_result
            .is_match(&line.as_bytes()[..decoder.start()])
            || is_piped_to_interpreter(line.get(decoder.start()..).unwrap_or_default())
            || patterns.is_kept_and_run(line, later);
        if !is_run {
            continue;
        }
        // A variable, a file or a here-document may hold the payload on a line close by.
        let mut payload = patterns.payload_in(line, decoder.as_bytes());
        if payload.is_none() {
            let around = &lines[at.saturating_sub(NEARBY_LINES)..at + later.len()];
            let around: Vec<&str> = around.iter().map(|(_, line)| line.as_str()).collect();
            payload = patterns.payload_in(&around.join("\n"), decoder.as_bytes());
            payload =
                payload.filter(|it| matches!(it, Payload::Decoded(text) if text.contains(' ')));
        }
        found.extend(payload.map(|payload| (*number, payload)));
    }
    found
}

/// The lines with their numbers. One that ends in `\` or an open pipe is joined to the next.
fn joined_lines(text: &str) -> Vec<(u32, String)> {
    let mut lines: Vec<(u32, String)> = Vec::new();
    let mut goes_on = false;
    for (number, line) in (1..).zip(text.lines().map(str::trim)) {
        // In a table, Markdown needs a backslash before each pipe of a command.
        let content = line.trim_end_matches('\\').replace("\\|", "|");
        match lines.last_mut().filter(|_| goes_on) {
            Some((_, start)) => start.push_str(&content),
            None => lines.push((number, content)),
        }
        goes_on = line.ends_with('\\') || line.ends_with('|') && !line.starts_with('|');
    }
    lines
}

/// Whether a later stage of the pipeline is an interpreter that is given no script of its own.
fn is_piped_to_interpreter(pipeline: &str) -> bool {
    let command = pipeline.split('`').next().unwrap_or_default();
    command
        .split("||")
        .next()
        .unwrap_or_default()
        .split('|')
        .skip(1)
        .any(|stage| {
            let is_wrapper = |word: &&str| {
                matches!(
                    program_name(word).as_str(),
                    "sudo" | "env" | "exec" | "nohup" | "xargs" | "command" | "busybox"
                ) || word.starts_with('-')
                    || word.contains('=')
            };
            let mut words = stage.split_whitespace().skip_while(is_wrapper);
            let first = words.next().unwrap_or_default();
            let name = program_name(first.trim_matches(|c: char| !c.is_alphanumeric()));
            let next = words.next().unwrap_or_default();
            let has_own_code = matches!(next, "-m" | "-e" | "-c" | "-p" | "-ne" | "-pe")
                && !stage.contains("xargs")
                || is_script_name(next);
            !has_own_code
                && (interpreter_language(&name).is_some()
                    || matches!(
                        name.as_str(),
                        "iex" | "invoke-expression" | "shell" | "source"
                    ))
        })
}

impl Patterns {
    fn is_kept_and_run(&self, line: &str, later: &[(u32, String)]) -> bool {
        let Some(groups) = self.kept_in.captures_iter(line.as_bytes()).last() else {
            return false;
        };
        let Some(name) = groups
            .get(1)
            .or(groups.get(2))
            .and_then(|name| line.get(name.range()))
        else {
            return false;
        };
        later.iter().any(|(_, line)| {
            line.match_indices(name).take(NEARBY_LINES).any(|(at, _)| {
                let goes_on =
                    line[at + name.len()..].starts_with(|c: char| c.is_alphanumeric() || c == '=');
                let before = line[..at].trim_end();
                let starts_by_path =
                    name.contains('/') && (before.is_empty() || before.ends_with([';', '&']));
                !goes_on
                    && (starts_by_path
                        || self
                            .runs_name
                            .is_match(&line.as_bytes()[at.saturating_sub(RUNNER_BYTES)..at]))
            })
        })
    }

    /// The longest word that is a payload.
    fn payload_in(&self, text: &str, decoder: &[u8]) -> Option<Payload> {
        const SHORTEST: usize = 8;
        let words = self.payload.find_iter(text.as_bytes());
        let mut words: Vec<&str> = words.filter_map(|word| text.get(word.range())).collect();
        words.retain(|word| word.len() >= SHORTEST);
        words.sort_by_key(|word| std::cmp::Reverse(word.len()));
        if let Some(decoded) = words.iter().find_map(|word| decode(word)) {
            return Some(Payload::Decoded(decoded));
        }
        let is_packed = words.first()?.len() >= PACKED_PAYLOAD && !text.contains("://");
        is_packed.then(|| Payload::Packed(String::from_utf8_lossy(decoder).into_owned()))
    }
}
