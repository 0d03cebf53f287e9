mod decoding;
mod prompts;

use std::collections::HashSet;

use crate::reference::is_prose_name;
use crate::script::summary::Behaviour;

use self::decoding::{decode, decode_for_powershell};
use self::prompts::Payload;
use super::support::flow::Trail;
use super::support::wording::{Frame, Tally, by_moment, fingerprint, framed, moment};
use super::support::{has_letter, has_option, invocations};
use super::{Finding, Rule};
use crate::detect::{Kind, Severity, When};
use crate::graph::{Execution, Inventory, PinnedFile};
use crate::limits;
use crate::script::Invocation;
use crate::tree::path;

pub const RULE: Rule = Rule {
    id: "obfuscated",
    summary: "Code that runs is encoded, packed, or kept under a data file's name",
    in_a_few_words: "unreadable code",
    explanation: "A review of such code shows nothing of what it does. Base64 or hex that is written out is decoded \
        for you. Decoding data without running it is no finding. This is the one rule that judges what a prompt says: \
        a skill or an instruction file counts if it writes out a payload, decodes it and hands it to a shell.",
    severities: &[
        (
            Severity::High,
            "decoded text is run, or a prompt asks for that; a picture, font or the like is run; a script that runs unasked is scrambled, has \
            a line over 100 kB or is too large to read",
        ),
        (
            Severity::Medium,
            "a script is minified, or packed and waits to be used; a text or data file is run",
        ),
    ],
    remedy: "Do not approve what you cannot read. Ask for the source, under a name that says what it is.",
    check,
};

const MEDIA: [&str; 18] = [
    "png", "jpg", "jpeg", "gif", "ico", "svg", "webp", "bmp", "woff", "woff2", "ttf", "otf", "eot",
    "pdf", "mp3", "mp4", "wav", "css",
];
const DATA: [&str; 11] = [
    "txt", "md", "json", "yaml", "yml", "csv", "log", "dat", "lock", "xml", "map",
];
const MINIFIED_LINE: usize = 5_000;
const PACKED_LINE: usize = 100_000;
/// Names such as `_0x4f2a` mark the output of the common JavaScript scrambler.
const SCRAMBLED_NAMES: usize = 20;

const DECODED: Frame = ("runs encoded code, which reads", "");
const ASKS_DECODED: Frame = ("asks for encoded code to be run, which reads", "");
const ASKS_UNREADABLE: Frame = (
    "asks for a packed payload to be run through",
    ", so the code cannot be read here",
);
const UNREADABLE: Frame = ("runs the output of", ", so the code cannot be read here");

/// A file that runs as code.
struct Program<'a> {
    file: &'a str,
    when: When,
    text: &'a str,
}

fn check(inventory: &Inventory) -> Vec<Finding> {
    let mut tally = Tally::new();
    for execution in &inventory.executions {
        for (runner, frame, subject) in decoded_commands(execution) {
            tally.add(&runner.file, runner.line, Severity::High, frame, &subject);
        }
    }
    in_prompts(inventory, &mut tally);
    let mut findings = Vec::new();
    let interpreted: HashSet<&str> = invocations(inventory)
        .filter(|(_, invocation)| {
            crate::programs::interpreter_language(&invocation.program).is_some()
        })
        .filter_map(|(_, invocation)| invocation.script.as_deref().map(path::name))
        .collect();
    for observation in &inventory.observations {
        if let Behaviour::RunsDecoded { call, literals } = &observation.behaviour {
            let (frame, subject) = match literals.iter().find_map(|text| decode(text)) {
                Some(text) => (DECODED, text),
                None => (UNREADABLE, call.clone()),
            };
            tally.add(
                &observation.file,
                observation.line,
                Severity::High,
                frame,
                &subject,
            );
        }
    }
    for (file, pinned) in inventory
        .files
        .iter()
        .filter(|(_, pinned)| !pinned.installed)
    {
        if let Some(when) = pinned.runs_as_script {
            let program = Program {
                file,
                when,
                text: pinned.text.as_deref().unwrap_or_default(),
            };
            findings.extend(packed(&program, pinned));
            findings.extend(disguised(&program, &interpreted));
        }
    }
    findings.extend(tally.findings(framed));
    findings
}

/// An inline command in a prompt is judged as a command, so its line is passed over here.
fn in_prompts<'a>(inventory: &'a Inventory, tally: &mut Tally<'a, Frame>) {
    let prompt_files: HashSet<&str> = inventory
        .capabilities
        .iter()
        .filter(|found| matches!(found.kind, Kind::Instructions | Kind::Skill))
        .map(|found| found.file.as_str())
        .collect();
    let commands: HashSet<(&str, u32)> = invocations(inventory)
        .filter(|(_, invocation)| is_decoder(invocation))
        .map(|(_, invocation)| (&*invocation.file, invocation.line))
        .collect();
    for (file, pinned) in &inventory.files {
        let is_prompt = prompt_files.contains(file.as_str()) || is_prose_name(file);
        if !is_prompt || pinned.installed || pinned.is_script() {
            continue;
        }
        for (line, payload) in prompts::find(pinned.text.as_deref().unwrap_or_default()) {
            let (frame, subject) = match payload {
                Payload::Decoded(text) => (ASKS_DECODED, text),
                Payload::Packed(decoder) => (ASKS_UNREADABLE, decoder),
            };
            if !commands.contains(&(file.as_str(), line)) {
                tally.add(file, line, Severity::High, frame, &subject);
            }
        }
    }
}

fn decoded_commands(execution: &Execution) -> Vec<(&Invocation, Frame, String)> {
    let mut found = Vec::new();
    let mut runs = Trail::follow(execution, is_decoder).runs;
    let mut described = HashSet::new();
    runs.retain(|(_, decoder)| described.insert(std::ptr::from_ref(*decoder)));
    for (runner, decoder) in runs {
        let feeder = decoder
            .inputs
            .first()
            .and_then(|index| execution.invocations.get(*index));
        // Reversing a variable is a way to cut its last field off.
        let is_written_out = |feeder: &Invocation| {
            feeder.program == "echo" && !feeder.arguments.concat().contains('$')
        };
        if decoder.program == "rev" && !feeder.is_some_and(is_written_out) {
            continue;
        }
        let encoded = feeder
            .and_then(|feeder| feeder.arguments.last())
            .filter(|_| matches!(decoder.program.as_str(), "base64" | "xxd"));
        let command = || {
            format!("{} {}", decoder.program, decoder.arguments.join(" "))
                .trim_end()
                .to_owned()
        };
        found.push(match encoded.and_then(|text| decode(text)) {
            Some(text) => (runner, DECODED, text),
            None => (runner, UNREADABLE, command()),
        });
    }
    for invocation in execution
        .invocations
        .iter()
        .filter(|one| matches!(one.program.as_str(), "pwsh" | "powershell") && one.script.is_none())
    {
        let is_encoded_option = |option: &str| {
            let option = option.to_ascii_lowercase();
            option == "-ec" || option.len() > 1 && "-encodedcommand".starts_with(&option)
        };
        if let Some([option, encoded]) = invocation
            .arguments
            .windows(2)
            .find(|pair| is_encoded_option(&pair[0]))
        {
            let (frame, subject) = decode_for_powershell(encoded)
                .map_or((UNREADABLE, option.clone()), |text| (DECODED, text));
            found.push((invocation, frame, subject));
        }
    }
    found
}

fn is_decoder(invocation: &Invocation) -> bool {
    let Invocation {
        program, arguments, ..
    } = invocation;
    let has = |letter: char| {
        arguments
            .iter()
            .any(|argument| has_letter(argument, letter))
    };
    let decodes = || has('d') || has('D') || has_option(arguments, &["--decode", "--decompress"]);
    match program.as_str() {
        "base64" | "base32" | "basenc" | "openssl" | "gzip" | "xz" | "bzip2" | "zstd" => decodes(),
        "gunzip" | "zcat" | "xzcat" | "bzcat" | "uudecode" | "rev" => true,
        "xxd" => has('r'),
        "tr" => arguments
            .iter()
            .any(|set| set.to_ascii_lowercase().contains("n-za-m")),
        "printf" | "echo" => arguments.iter().any(|text| escapes(text) >= 4),
        name => name.ends_with("frombase64string"),
    }
}

/// How many characters are written by their code, as `\x41` or `\101`. A terminal's colour codes are not counted.
fn escapes(text: &str) -> usize {
    let is_code = |rest: &&str| {
        rest.starts_with(['x', '0', '1']) && !rest.starts_with("033") && !rest.starts_with("x1b")
    };
    text.split('\\').skip(1).filter(is_code).count()
}

fn packed(program: &Program<'_>, pinned: &PinnedFile) -> Option<Finding> {
    let is_source_map = |line: &str| {
        line.strip_prefix("//# sourceMappingURL=")
            .is_some_and(|rest| rest.bytes().all(|byte| byte.is_ascii_graphic()))
    };
    let lines = (1..)
        .zip(program.text.lines())
        .filter(|(_, line)| !is_source_map(line));
    let (length, line) = lines
        .map(|(number, line)| (line.trim().len(), number))
        .max()
        .unwrap_or((0, 1));
    let (severity, looks) = match length {
        _ if pinned.size > limits::FILE_BYTES as u64 && !pinned.is_compiled => (
            by_moment(program.when),
            "that is too large to read".to_owned(),
        ),
        PACKED_LINE.. => (
            by_moment(program.when),
            format!("with a line of {}", size(length as u64)),
        ),
        _ if program.text.matches("_0x").nth(SCRAMBLED_NAMES).is_some() => {
            (by_moment(program.when), "with scrambled names".to_owned())
        }
        MINIFIED_LINE.. => (
            Severity::Medium,
            format!("with a line of {}", size(length as u64)),
        ),
        _ => return None,
    };
    let (total, content, when) = (
        size(pinned.size),
        fingerprint(&pinned.sha256),
        moment(program.when),
    );
    let message = format!(
        "is a script of {total} ({content}) {looks}, which runs {when} and cannot be reviewed"
    );
    Some(Finding::new(severity, program.file, line, message))
}

fn disguised(program: &Program<'_>, interpreted: &HashSet<&str>) -> Option<Finding> {
    let extension = path::extension(program.file);
    let severity = match extension.as_str() {
        media if MEDIA.contains(&media) => Severity::High,
        data if DATA.contains(&data) && interpreted.contains(path::name(program.file)) => {
            Severity::Medium
        }
        _ => return None,
    };
    let message = format!(
        "is named as a .{extension} file, but is run as code {}",
        moment(program.when)
    );
    Some(Finding::new(severity, program.file, 1, message))
}

fn size(bytes: u64) -> String {
    match bytes {
        1_000_000.. => format!("{:.1} MB", bytes as f64 / 1e6),
        1_000.. => format!("{} kB", bytes / 1_000),
        _ => format!("{bytes} bytes"),
    }
}
