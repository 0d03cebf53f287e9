//! Makes a snapshot that holds only trusted text, so that a diff against it hides nothing undecided.

use std::collections::HashSet;

use super::{Item, Snapshot};

impl Snapshot {
    /// The files of the items that are not trusted are left out, or are as `earlier` has them.
    pub fn trusted_part(
        mut self,
        is_trusted: impl Fn(&Item) -> bool,
        earlier: Option<&Self>,
    ) -> Self {
        let (trusted, others): (Vec<&Item>, Vec<&Item>) =
            self.manifest.items.iter().partition(|it| is_trusted(it));
        let vouched: HashSet<&String> = trusted.iter().flat_map(|it| it.all_files()).collect();
        let mut replaced: HashSet<String> = HashSet::new();
        for item in others {
            replaced.insert(item.file.clone());
            replaced.extend(
                item.files
                    .iter()
                    .filter(|it| !vouched.contains(it))
                    .cloned(),
            );
        }
        if replaced.is_empty() {
            return self;
        }
        self.remove_files(&replaced);
        if let Some(earlier) = earlier {
            self.copy_files(earlier, &replaced);
        }
        self
    }

    fn remove_files(&mut self, files: &HashSet<String>) {
        let manifest = &mut self.manifest;
        manifest.files.retain(|it| !files.contains(&it.path));
        manifest.items.retain(|it| !files.contains(&it.file));
        manifest.capabilities.retain(|it| !files.contains(&it.file));
        manifest.findings.retain(|it| !files.contains(&it.file));
        self.texts.retain(|file, _| !files.contains(file));
        self.hidden_value_hashes
            .retain(|file, _| !files.contains(file));
    }

    fn copy_files(&mut self, from: &Self, files: &HashSet<String>) {
        let (manifest, source) = (&mut self.manifest, &from.manifest);
        manifest.files.extend(
            source
                .files
                .iter()
                .filter(|it| files.contains(&it.path))
                .cloned(),
        );
        manifest
            .files
            .sort_by(|one, other| one.path.cmp(&other.path));
        manifest.items.extend(
            source
                .items
                .iter()
                .filter(|it| files.contains(&it.file))
                .cloned(),
        );
        manifest
            .items
            .sort_by(|one, other| one.file.cmp(&other.file));
        manifest.capabilities.extend(
            source
                .capabilities
                .iter()
                .filter(|it| files.contains(&it.file))
                .cloned(),
        );
        manifest
            .capabilities
            .sort_by(|one, other| one.file.cmp(&other.file));
        manifest.findings.extend(
            source
                .findings
                .iter()
                .filter(|it| files.contains(&it.file))
                .cloned(),
        );
        for file in files {
            if let Some(text) = from.texts.get(file) {
                self.texts.insert(file.clone(), text.clone());
            }
            if let Some(hashes) = from.hidden_value_hashes.get(file) {
                self.hidden_value_hashes
                    .insert(file.clone(), hashes.clone());
            }
        }
    }
}
