//! Systems without mount namespaces.

use std::io;
use std::path::{Path, PathBuf};

use super::request::Request;

pub enum Keeper {}

impl Keeper {
    pub fn start() -> io::Result<Self> {
        Err(io::Error::other("only Linux has them"))
    }

    pub fn ask(&mut self, _request: &Request) -> io::Result<()> {
        match *self {}
    }

    pub fn reply(&mut self) -> io::Result<()> {
        match *self {}
    }

    pub fn id(&self) -> u32 {
        match *self {}
    }

    pub fn process_folder(&self) -> PathBuf {
        match *self {}
    }

    pub fn is_alive(&mut self) -> bool {
        match *self {}
    }
}

pub fn keep_if_asked() -> bool {
    false
}

pub fn is_covered(_seen: &Path, _real: &Path) -> bool {
    false
}

pub fn loses_its_owner(_file: &Path) -> bool {
    false
}
