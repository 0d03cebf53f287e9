//! The packages that a call names beside its command.

use super::Planner;
use crate::formats::{npm_spec, python_requirement};
use crate::programs::{Part, Registry, Role};
use crate::reference::{Ref, Template, Value};

impl Planner<'_> {
    /// Follows a package that the repository supplies. Any other is only fetched.
    pub(super) fn install_package(&mut self, part: &Part) {
        let word = self.field(part);
        for template in part.value.alternatives() {
            match self.call.program.fetches {
                Some(Registry::Npm) if is_local_npm_package(template) => {
                    self.plan
                        .add_use(Ref::Package(template.clone().into()), &word);
                }
                Some(Registry::Python) => {
                    let mut paths = Value::from(python_path(template));
                    for listed in requirements(part.role, template.as_text().unwrap_or_default()) {
                        paths.add(python_path(&Template::text(listed)));
                    }
                    self.plan.add_use(Ref::Mount(paths), &word);
                }
                _ => {}
            }
        }
    }
}

fn is_local_npm_package(word: &Template) -> bool {
    word.is_absolute()
        || matches!(
            npm_spec::parse(word.leading_text()).source,
            npm_spec::Source::Local(_)
        )
}

/// The packages in one word. Only the value of `--with` is a list.
pub(super) fn requirements(role: Role, word: &str) -> Vec<&str> {
    match role {
        Role::ExtraPackage => python_requirement::split_list(word),
        _ => vec![word],
    }
}

/// The path that a requirement may be, without a name before it or extras after it.
pub(super) fn python_path(requirement: &Template) -> Template {
    let Some(spelled) = requirement.spelled().filter(|_| !requirement.is_absolute()) else {
        return requirement.clone();
    };
    match python_requirement::source(&spelled) {
        python_requirement::Source::Local(path) if path != spelled => Template::text(path),
        _ => requirement.clone(),
    }
}
