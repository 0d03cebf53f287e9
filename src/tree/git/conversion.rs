//! Turns the bytes that git stores into those that it writes to the disk.
//!
//! The steps are git's, in git's order: `ident`, line ends, the encoding, the filter. Where the
//! result depends on a program or on the machine, the answer is the reason why it is not known.

use gix_attributes::State;

use super::attributes::Attributes;

/// Every pointer file of Git LFS starts so. LFS writes out anything else as it is.
const LFS_POINTER: &[u8] = b"version http";

/// The bytes of a checkout, or why they cannot be known.
pub type Converted = Result<Vec<u8>, String>;

/// Whether the checkout may differ from the blob at all.
pub fn is_asked_for(attributes: &Attributes) -> bool {
    attributes.ident == State::Set
        || value(&attributes.eol) == Some("crlf")
        || value(&attributes.encoding).is_some()
        || value(&attributes.filter).is_some()
}

pub fn check_out(stored: &[u8], id: &str, attributes: &Attributes) -> Converted {
    let mut bytes = stored.to_vec();
    if attributes.ident == State::Set {
        bytes = with_ident(&bytes, id)?;
    }
    if gets_crlf(&bytes, attributes) {
        bytes = with_crlf(&bytes);
    }
    bytes = encode(&bytes, attributes)?;
    match value(&attributes.filter) {
        None => Ok(bytes),
        Some("lfs") if !stored.trim_ascii_start().starts_with(LFS_POINTER) => Ok(bytes),
        Some(name) => Err(format!("git passes it through the filter `{name}`")),
    }
}

/// Applies `working-tree-encoding` alone.
pub fn encode(bytes: &[u8], attributes: &Attributes) -> Converted {
    let Some(name) = value(&attributes.encoding) else {
        return Ok(bytes.to_vec());
    };
    let unknown = || format!("git writes it out in the encoding `{name}`");
    let label = plain_label(name);
    if label == "UTF8" || bytes.is_empty() {
        return Ok(bytes.to_vec());
    }
    let text = str::from_utf8(bytes).map_err(|_| unknown())?;
    let little = |text: &str| text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let big = |text: &str| text.encode_utf16().flat_map(u16::to_be_bytes).collect();
    let is_like_ascii = encoding_rs::Encoding::for_label(name.as_bytes())
        .is_some_and(|encoding| encoding.is_ascii_compatible());
    match label.as_str() {
        "UTF16LE" => Ok(little(text)),
        "UTF16BE" => Ok(big(text)),
        // Plain UTF-16 may have the other byte order on some machines, but its mark then says so.
        "UTF16" | "UTF16LE-BOM" => Ok(little(&format!("\u{feff}{text}"))),
        "UTF16BE-BOM" => Ok(big(&format!("\u{feff}{text}"))),
        _ if text.is_ascii() && is_like_ascii => Ok(bytes.to_vec()),
        _ => Err(unknown()),
    }
}

/// Undoes [`encode`]. It gives nothing where that changes no bytes, or where git would refuse them.
pub fn decode(bytes: &[u8], attributes: &Attributes) -> Option<String> {
    let encoding = match plain_label(value(&attributes.encoding)?).as_str() {
        "UTF16" | "UTF16LE" | "UTF16LE-BOM" => encoding_rs::UTF_16LE,
        "UTF16BE" | "UTF16BE-BOM" => encoding_rs::UTF_16BE,
        _ => return None,
    };
    let (text, _, has_errors) = encoding.decode(bytes);
    (!has_errors).then(|| text.into_owned())
}

fn plain_label(encoding: &str) -> String {
    encoding.to_ascii_uppercase().replacen("UTF-", "UTF", 1)
}

fn value(state: &State) -> Option<&str> {
    let State::Value(value) = state else {
        return None;
    };
    let text = str::from_utf8(value.as_ref().as_bstr()).unwrap_or("?");
    if text.is_empty() { None } else { Some(text) }
}

fn with_ident(bytes: &[u8], id: &str) -> Converted {
    // Git's two implementations disagree on which of these they replace.
    if memchr::memmem::find(bytes, b"$Id:").is_some() {
        return Err("git may rewrite the `$Id:` in it".to_owned());
    }
    let (mut expanded, mut copied) = (Vec::new(), 0);
    for start in memchr::memmem::find_iter(bytes, b"$Id$") {
        expanded.extend(&bytes[copied..start]);
        expanded.extend(format!("$Id: {id} $").as_bytes());
        copied = start + "$Id$".len();
    }
    expanded.extend(&bytes[copied..]);
    Ok(expanded)
}

/// Whether every machine writes it with CRLF. Without `eol`, that is each machine's own choice.
fn gets_crlf(bytes: &[u8], attributes: &Attributes) -> bool {
    if value(&attributes.eol) != Some("crlf") {
        return false;
    }
    for state in [&attributes.text, &attributes.crlf] {
        match (state, value(state)) {
            (State::Unset, _) => return false,
            (State::Set, _) | (_, Some("input")) => return true,
            (_, Some("auto")) => return is_text_with_lf_only(bytes),
            _ => {}
        }
    }
    true
}

/// Git's own test: it allows one control character for every 128 printable ones.
fn is_text_with_lf_only(bytes: &[u8]) -> bool {
    let (mut printable, mut controls) = (0, 0);
    for byte in bytes.strip_suffix(b"\x1a").unwrap_or(bytes) {
        match byte {
            0 | b'\r' => return false,
            b'\n' => {}
            0x08 | b'\t' | 0x0c | 0x1b => printable += 1,
            ..0x20 | 0x7f => controls += 1,
            _ => printable += 1,
        }
    }
    printable / 128 >= controls
}

pub fn with_crlf(bytes: &[u8]) -> Vec<u8> {
    let mut converted = Vec::with_capacity(bytes.len());
    for byte in bytes {
        if *byte == b'\n' && converted.last() != Some(&b'\r') {
            converted.push(b'\r');
        }
        converted.push(*byte);
    }
    converted
}
