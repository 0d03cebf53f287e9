//! Tells which items a file, or a line in it, belongs to.

use std::collections::HashMap;

use super::inventory::Item;

pub struct Owners<'a> {
    items: &'a [Item],
    by_file: HashMap<&'a str, Vec<usize>>,
}

impl<'a> Owners<'a> {
    pub fn new(items: &'a [Item]) -> Self {
        let mut by_file: HashMap<&str, Vec<usize>> = HashMap::new();
        for (place, item) in items.iter().enumerate() {
            for file in item.files.iter().chain([&item.file]) {
                by_file.entry(file).or_default().push(place);
            }
        }
        Self { items, by_file }
    }

    /// The places of the items that stand in the file or reach it.
    pub fn of_file(&self, file: &str) -> &[usize] {
        self.by_file.get(file).map_or(&[], Vec::as_slice)
    }

    /// Those that reach the file, and those of its own that the message is about. In doubt, that is more of them.
    pub fn of_message(&self, file: &str, line: u32, message: &str) -> Vec<usize> {
        let (mut own, mut owners): (Vec<usize>, Vec<usize>) = self
            .of_file(file)
            .iter()
            .partition(|it| self.items[**it].file == file);
        let mut narrow = |fits: &dyn Fn(&Item) -> bool| {
            let fitting: Vec<usize> = own
                .iter()
                .copied()
                .filter(|it| fits(&self.items[*it]))
                .collect();
            let is_any = !fitting.is_empty();
            if is_any {
                own = fitting;
            }
            is_any
        };
        let stands_there = |it: &Item| {
            it.lines
                .as_ref()
                .is_some_and(|lines| lines.contains(&line) || it.line == line)
        };
        if narrow(&stands_there) {
            // A whole file may be one line. Then only what the message quotes tells its items apart.
            if let Some(quoted) = message.split('`').nth(1) {
                narrow(&|it| it.value.contains(quoted));
            }
        } else {
            narrow(&|it| it.lines.is_none());
        }
        owners.extend(own);
        owners
    }
}
