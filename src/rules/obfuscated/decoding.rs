//! Turns an encoded payload back into the text that it stands for.

use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;

use crate::formats::text;

/// What Base64, hex digits or a run of escapes such as `\x41` stands for, if that is text.
pub fn decode(encoded: &str) -> Option<String> {
    [hex_bytes, base64_bytes, escaped_bytes]
        .iter()
        .find_map(|bytes_of| readable(&text::script(&bytes_of(encoded.trim())?)))
}

/// PowerShell takes the bytes of an `-EncodedCommand` for UTF-16LE.
pub fn decode_for_powershell(encoded: &str) -> Option<String> {
    let bytes = base64_bytes(encoded)?;
    let (command, _) = encoding_rs::UTF_16LE.decode_with_bom_removal(&bytes);
    readable(&command)
}

fn base64_bytes(encoded: &str) -> Option<Vec<u8>> {
    let joined: String = encoded.split_whitespace().collect();
    STANDARD_NO_PAD.decode(joined.trim_end_matches('=')).ok()
}

fn hex_bytes(encoded: &str) -> Option<Vec<u8>> {
    let digits: String = encoded.split_whitespace().collect();
    (0..digits.len())
        .step_by(2)
        .map(|at| u8::from_str_radix(digits.get(at..at + 2)?, 16).ok())
        .collect()
}

fn escaped_bytes(encoded: &str) -> Option<Vec<u8>> {
    let byte = |code: &str| match code.strip_prefix('x') {
        Some(digits) => u8::from_str_radix(digits, 16).ok(),
        None => u8::from_str_radix(code, 8).ok(),
    };
    encoded.strip_prefix('\\')?.split('\\').map(byte).collect()
}

fn readable(decoded: &str) -> Option<String> {
    let is_text = |c: char| c.is_ascii_graphic() || c.is_ascii_whitespace();
    (decoded.len() > 1 && decoded.chars().all(is_text))
        .then(|| text::crlf_as_lf(decoded.trim()).into_owned())
}
