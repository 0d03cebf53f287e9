//! Matches an address against an allowed host.
//!
//! An address counts only if every client would find the same host in it. One with a variable, an escape or a
//! backslash before its path matches nothing.

use super::fields::{Checked, Mistake};
use crate::formats::url;

const SCHEMES: [&str; 8] = [
    "http", "https", "ws", "wss", "grpc", "tcp", "socks5", "socks5h",
];

pub struct Host {
    name: String,
    port: Option<u16>,
    /// It stands for the names below it, and not for itself.
    is_wild: bool,
}

pub fn pattern(text: &str) -> Checked<Host> {
    let below = text.strip_prefix("*.");
    let host = of_address(below.unwrap_or(text))
        .filter(|_| !text.contains(['/', '?', '#']))
        .map(|host| Host {
            is_wild: below.is_some(),
            ..host
        });
    host.ok_or_else(|| {
        let example = of_address(text).map_or("mcp.acme.example".to_owned(), |host| host.name);
        let remedy = format!(
            "Write the host alone, as in `{example}`. It may start with `*.` and end with a port."
        );
        Mistake(format!("`{text}` is not a host"), remedy)
    })
}

impl Host {
    /// Whether any word of a text is this host, with or without a scheme.
    pub fn is_named_in(&self, text: &str) -> bool {
        let words = text.split(|it: char| !it.is_ascii_alphanumeric() && !"-._:".contains(it));
        for word in words.filter(|it| it.len() >= self.name.len()) {
            let mut parts = word.split(':').peekable();
            while let Some(name) = parts.next() {
                // Without a port in the text, it may be any.
                let port = parts
                    .peek()
                    .and_then(|it| it.trim_end_matches('.').parse().ok());
                if self.has_name(&name.trim_matches('.').to_lowercase())
                    && self
                        .port
                        .zip(port)
                        .is_none_or(|(own, found): (u16, u16)| own == found)
                {
                    return true;
                }
            }
        }
        false
    }

    fn has_name(&self, name: &str) -> bool {
        match name.strip_suffix(&self.name) {
            Some(start) if self.is_wild => start.ends_with('.'),
            start => start == Some(""),
        }
    }

    pub fn covers(&self, address: &str) -> bool {
        of_address(address).is_some_and(|found| {
            self.has_name(&found.name) && (self.port.is_none() || self.port == found.port)
        })
    }
}

fn of_address(address: &str) -> Option<Host> {
    let (scheme, rest) = match address.split_once("://") {
        Some((scheme, rest)) => (
            SCHEMES
                .into_iter()
                .find(|known| known.eq_ignore_ascii_case(scheme))?,
            rest,
        ),
        None => ("", address),
    };
    let authority = rest.split(['/', '?', '#']).next()?;
    let is_plain = authority
        .bytes()
        .all(|byte| byte.is_ascii_alphanumeric() || b"-._~:@[]".contains(&byte))
        && authority.matches('@').count() <= usize::from(!scheme.is_empty());
    let (name, port) = url::host_and_port(authority).filter(|_| is_plain)?;
    let port = match (port, scheme) {
        ("", "https" | "wss") => Some(443),
        ("", "http" | "ws") => Some(80),
        ("", _) => None,
        (port, _) => Some(port.parse().ok()?),
    };
    Some(Host {
        name,
        port,
        is_wild: false,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn covers(host: &str, address: &str) -> bool {
        pattern(host).unwrap().covers(address)
    }

    #[test]
    fn the_host_is_matched_however_it_is_spelt() {
        for address in [
            "https://MCP.acme.example./v1?$X",
            "wss://me:pw@mcp.acme.example:8443",
            "mcp.acme.example:80",
        ] {
            assert!(
                covers("mcp.acme.example", address) && covers("*.acme.example", address),
                "{address}"
            );
        }
        assert!(covers("[::1]:443", "https://[::1]/") && !covers("[::1]:443", "https://[::1]:1/"));
        assert!(
            !covers("*.acme.example", "https://acme.example")
                && !covers("acme.example", "https://a.acme.example")
        );
    }

    #[test]
    fn a_host_that_only_appears_in_the_address_is_not() {
        for address in [
            "https://mcp.acme.example.other.invalid",
            "https://mcp.acme.example@other.invalid",
            "https://other.invalid/mcp.acme.example",
            "https://other.invalid#@mcp.acme.example",
            "https://other.invalid\\@mcp.acme.example",
            "https://${USER}@mcp.acme.example",
            "https://mcp.acme.example${SUFFIX}",
            "https://mcp.notacme.example",
            "file://mcp.acme.example/x",
            "other.invalid/https://mcp.acme.example",
        ] {
            assert!(
                !covers("mcp.acme.example", address) && !covers("*.acme.example", address),
                "{address}"
            );
        }
    }
}
