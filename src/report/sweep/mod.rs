//! A sweep's rows: as text, as one JSON document, or as a record for each item in each place.

pub mod records;
pub mod text;
