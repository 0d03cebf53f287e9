//! Turns results into output. Text is built from [`Line`]s, which escape whatever they are given, and JSON goes
//! through [`json::render`], which does the same. There is no other way to the terminal.

pub mod file;
pub mod json;
mod line;
pub mod listing;
pub mod lock;
pub mod log;
pub mod markdown;
mod repeats;
pub mod review;
pub mod rules;
pub mod sarif;
pub mod sweep;
pub mod tables;
pub mod view;
pub mod violations;
pub mod vouchers;
pub mod walk;
pub mod words;

pub use line::{Fit, Line, Tone};

use crate::error::Error;

pub fn error(error: &Error, width: usize) -> Vec<Line> {
    let fit = Fit {
        width,
        lines: 8,
        indent: 2,
    };
    let problem = Line::of(Tone::Bad, "error: ").wrap(Tone::Plain, &error.problem, fit);
    [
        problem,
        Line::indented(2).wrap(Tone::Plain, &error.remedy, fit),
    ]
    .concat()
}
