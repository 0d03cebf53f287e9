//! Turns the roles in a call of a known program into effects.

mod packages;
mod running;

use std::rc::Rc;

use self::packages::requirements;

use crate::formats::text::excerpt;
use crate::programs::Filter;
use crate::programs::{Call, Openness, Part, Prints, Registry, Role, Special};
use crate::reference::{
    Cause, Data, Fallback, Key, Language, Piece, Ref, Selection, Task, Template, Value,
    is_package_list,
};
use crate::script::Fetch;
use crate::script::shell::evaluation::Sign;
use crate::script::shell::field::{self, Field};
use crate::script::shell::plan::effect::{Effect, Plan};
use crate::script::shell::plan::filter::filter_effects;
use crate::script::shell::plan::{feeders, guess, output};

/// `words` are the call's arguments, and `folder` is the one in which it starts.
pub fn known_program(call: &Call, words: &[Field], input: &Field, folder: &Value) -> Plan {
    if call.program.special == Some(Special::Find) {
        return feeders::find(words);
    }
    let mut planner = Planner {
        call,
        words,
        input,
        folder,
        plan: Plan::default(),
    };
    if call.does_nothing() {
        planner.plan.output = Field::unknown();
        return planner.plan;
    }
    planner.set_up();
    planner.follow_row();
    for part in &call.parts {
        planner.follow(part);
    }
    planner.read_code_from_input();
    planner.finish()
}

struct Planner<'a> {
    call: &'a Call,
    words: &'a [Field],
    input: &'a Field,
    folder: &'a Value,
    plan: Plan,
}

impl Planner<'_> {
    fn field(&self, part: &Part) -> Field {
        self.words[part.at].with_value(part.value.clone())
    }

    fn fields(&self, role: Role) -> Vec<Field> {
        self.call
            .with_role(role)
            .map(|part| self.field(part))
            .collect()
    }

    fn language(&self) -> Language {
        self.call.program.language.unwrap_or(Language::Shell)
    }

    /// The call's name and first operands, for a message.
    fn filter(&self) -> Filter {
        self.call.program.filter.unwrap_or(Filter::Jq)
    }

    fn summary(&self) -> String {
        let mut summary = self.call.name.clone();
        let is_operand = |part: &&Part| self.call.program.operands.contains(&part.role);
        for part in self.call.parts.iter().filter(is_operand).take(2) {
            summary = format!("{summary} {}", self.words[part.at].shown());
        }
        excerpt(&summary)
    }

    /// The folder and the variables come first, wherever their options stand.
    fn set_up(&mut self) {
        for part in &self.call.parts {
            match part.role {
                Role::Folder => self.plan.add(Effect::Enter(part.value.clone())),
                Role::Assignment => self.plan.add(Effect::Export(self.field(part))),
                Role::EnvFile => self.plan.add(Effect::LoadEnvFile(self.field(part))),
                _ => {}
            }
        }
        let filters: Vec<Value> = self
            .call
            .with_role(Role::Workspace)
            .map(|it| it.value.clone())
            .collect();
        if self.call.has(Role::AllWorkspaces) || !filters.is_empty() {
            self.plan.add(Effect::EnterWorkspaces(filters));
        }
        if self.call.program.local_programs {
            self.plan.add(Effect::AddLocalPrograms);
        }
    }

    /// What the program does whatever its operands are.
    fn follow_row(&mut self) {
        let (call, row) = (self.call, self.call.program);
        let name = Field::text(&call.name);
        for files in call.rows.iter().filter_map(|row| row.files.as_ref()) {
            self.plan.add_use(Ref::ToolFiles(files), &name);
        }
        if let Some(files) = &row.project_files
            && !call.has(Role::NoProject)
            && !call.has(Role::ScriptFollows)
        {
            self.plan.add_use(Ref::ToolFiles(files), &name);
        }
        for script in &row.scripts {
            self.run_package_script(&Field::text(script), Fallback::Nothing);
        }
        let cause = match row.gap {
            _ if call.has(Role::NamesOnly) => None,
            Some(Openness::RunsProject) => Some(Cause::RunsProject(self.summary())),
            Some(Openness::ReadsProject) => Some(Cause::ReadsProject(call.name.clone())),
            Some(Openness::Package) if row.installs => Some(Cause::Package(call.name.clone())),
            Some(Openness::Package) => Some(Cause::PackageProgram(call.name.clone())),
            Some(Openness::Unknown) => Some(Cause::UnknownProgram(call.name.clone())),
            None => None,
        };
        self.plan.effects.extend(cause.map(Effect::Gap));
        if row.network {
            self.plan.add(Effect::Sign(Sign::Network));
        }
        if row.installs {
            self.plan.add(Effect::Sign(Sign::Installs));
        }
        if call.has(Role::Recursive) && !call.has(Role::Reads) {
            self.plan.add_use(Ref::ReadAll(Value::text(".")), &name);
        }
        let file = call
            .with_role(Role::RecipeFile)
            .last()
            .map(|it| it.value.clone());
        let task = match row.special {
            Some(Special::Make) => Task::Make { file },
            Some(Special::Just) => Task::Just { file },
            _ => return,
        };
        let arguments = [self.fields(Role::Assignment), self.fields(Role::Argument)].concat();
        self.plan.add(Effect::Use(
            Ref::Task(task),
            Field::text(&self.summary()),
            arguments,
        ));
    }

    fn follow(&mut self, part: &Part) {
        let (word, value) = (self.field(part), part.value.clone());
        let spelled = || format!("{} {}", self.call.name, part.value.quote());
        match part.role {
            Role::Unknown => self
                .plan
                .add(Effect::Gap(Cause::UnknownForm(excerpt(&spelled())))),
            Role::RunsProject => self.plan.add(Effect::Gap(Cause::RunsProject(spelled()))),
            Role::ReadsProject => self.plan.add(Effect::Gap(Cause::ReadsProject(spelled()))),
            Role::Inspects if self.call.program.gap.is_none() => {
                self.plan
                    .add(Effect::Gap(Cause::ReadsProject(self.call.name.clone())));
            }
            Role::Reads => self.read(&word),
            Role::NamedFile | Role::PatternFile | Role::WordFile => {
                self.plan.add_use(Ref::Read(value), &word)
            }
            Role::Copies => self.copy(&word),
            Role::Writes => self.plan.add_use(Ref::Write(value), &word),
            Role::Operand => self.plan.add_use(Ref::Operand(value), &word),
            Role::Revision if word.shown().contains(':') => {
                self.plan
                    .add_use(Ref::Read(output::revision_path(&value)), &word);
            }
            Role::Upload => self.upload(&word),
            Role::PathList => {
                for entry in value
                    .alternatives()
                    .iter()
                    .flat_map(|it| it.split(|c| c == ':' || c == ';'))
                {
                    self.plan
                        .add_use(Ref::ReadAll(entry.globbed().into()), &word);
                }
            }
            Role::Mount => self
                .plan
                .add_use(Ref::Mount(value.map(mount_source)), &word),
            Role::GitSetting => self.git_setting(part),
            Role::Command => self.wrap(part.at),
            Role::PackageCommand => self.run_package(part),
            Role::JoinedLine => {
                let line =
                    field::joined_list(&[vec![word], self.words[part.at + 1..].to_vec()].concat());
                self.run_code(self.language(), line, Vec::new());
            }
            Role::CommandLine => self.run_line(word),
            Role::Script => self.run_script(word),
            Role::Code | Role::FinalCode => {
                let arguments = self.fields(Role::Argument);
                self.run_code(self.language(), word, arguments.clone());
                guess::guess(&arguments, &mut self.plan);
            }
            Role::Module => self.run_module(word, part.at),
            Role::Preload => self
                .plan
                .add_use(Ref::Preload(self.language(), value), &word),
            Role::Filter => self
                .plan
                .effects
                .extend(filter_effects(self.filter(), &word)),
            Role::FilterFile => {
                self.plan.add_use(Ref::Read(value), &word);
                self.plan.add(Effect::RunFilterFile(self.filter(), word));
            }
            Role::RunsFolder => {
                let files = value.join(&Value::of(Piece::Listed("*".to_owned())));
                self.plan.add(Effect::RunFile(
                    None,
                    word.with_value(files),
                    self.fields(Role::Argument),
                ));
            }
            Role::PackageScript => self.run_package_script(&word, Fallback::Nothing),
            Role::ScriptOrProgram => self.run_script_or_program(word),
            Role::MiseTask => self.plan.add_use(Ref::Task(Task::Mise(value)), &word),
            Role::Package if self.call.name == "go run" => {
                self.plan.add_use(Ref::Operand(value), &word)
            }
            Role::Package | Role::ExtraPackage => self.install_package(part),
            _ => {}
        }
    }

    fn read(&mut self, word: &Field) {
        let file = word.value.clone();
        if self.call.has(Role::InPlace) {
            self.plan.add_use(Ref::Write(file.clone()), word);
        }
        if self.call.has(Role::Recursive) {
            return self.plan.add_use(Ref::ReadAll(file), word);
        }
        // A manifest that is merely read stays unpinned. One that is printed, or whose key is
        // picked, is pinned that far, unless the key is the version.
        let selection = match output::route(self.call) {
            _ if !is_package_list(&file.quote()) => None,
            Some(route) if route != [Key::Named("version".to_owned())] => {
                Some(Selection::Keys(route))
            }
            None if self.call.program.prints == Prints::Content => Some(Selection::Whole),
            _ => None,
        };
        let reference = match selection {
            Some(selection) => Ref::Data(Rc::new(Data {
                file: self.folder.join(&file),
                selection,
            })),
            None => Ref::Read(file),
        };
        self.plan.add_use(reference, word);
    }

    fn copy(&mut self, word: &Field) {
        self.plan.add_use(Ref::ReadAll(word.value.clone()), word);
        if let Some(target) = self.call.with_role(Role::Writes).next() {
            self.plan.add(Effect::Copy {
                from: word.value.clone(),
                to: target.value.clone(),
            });
        }
    }

    /// `@file`, or `name=@file`.
    fn upload(&mut self, word: &Field) {
        for template in word.value.alternatives() {
            let text = template.leading_text();
            if let Some(at) = text
                .find('@')
                .filter(|at| *at == 0 || text[..*at].ends_with('='))
            {
                self.plan
                    .add_use(Ref::Read(template.without_start(at + 1).into()), word);
            }
        }
    }

    /// Git runs what its settings name, and every hook in the folder that `core.hooksPath` is set to.
    fn git_setting(&mut self, part: &Part) {
        for setting in part.value.alternatives() {
            let (key, value) = match setting.leading_text().split_once('=') {
                Some((key, _)) => (key, Value::from(setting.without_start(key.len() + 1))),
                None => match self.words.get(part.at + 1) {
                    Some(next) => (setting.leading_text(), next.value.clone()),
                    None => continue,
                },
            };
            let (key, word) = (
                key.to_ascii_lowercase(),
                self.words[part.at].with_value(value),
            );
            let is_harmless = ["user.", "color.", "advice.", "core.quotepath", "safe."];
            if key == "core.hookspath" {
                let hooks = word.value.join(&Value::of(Piece::Listed("*".to_owned())));
                self.plan.add(Effect::RunFile(
                    None,
                    word.with_value(hooks),
                    vec![Field::unknown()],
                ));
            } else if !is_harmless.iter().any(|start| key.starts_with(start)) {
                self.plan
                    .add(Effect::Gap(Cause::UnknownForm(excerpt(&format!(
                        "git's {key}"
                    )))));
                self.plan.add_use(Ref::Mention(word.value.clone()), &word);
            }
        }
    }

    fn fetches(&self) -> Vec<Fetch> {
        let (call, mut fetches) = (self.call, Vec::new());
        let Some(registry) = call.program.fetches else {
            return fetches;
        };
        if call.has(Role::Offline) || call.has(Role::Version) {
            return fetches;
        }
        for part in &call.parts {
            let word = &self.words[part.at];
            let shown = word.shown();
            let name = match part.value.as_text() {
                Some(text) if shown.ends_with(text) => text,
                _ if shown.starts_with('-') => shown.split_once('=').map_or("$", |(_, name)| name),
                _ => &shown,
            };
            let is_fetched = match part.role {
                Role::Package if call.name.starts_with("go ") => name.contains('@'),
                // To npm, such a word is the value of the flag before it.
                Role::Package if registry == Registry::Npm && matches!(name, "true" | "false") => {
                    let before = part.at.checked_sub(1).map(|at| self.words[at].shown());
                    !before.is_some_and(|flag| {
                        flag.starts_with('-') && !flag.contains('=') && flag != "--"
                    })
                }
                Role::Package | Role::ExtraPackage | Role::Image => true,
                Role::PackageCommand => !call.has(Role::Package),
                Role::Script => name.starts_with("npm:") || name.starts_with("jsr:"),
                _ => false,
            };
            if !is_fetched {
                continue;
            }
            for name in requirements(part.role, name) {
                // A name that is only known at run time may well be exact, or a path.
                if name.is_empty() || name.trim_start_matches('"').starts_with(['$', '…']) {
                    continue;
                }
                let has_version = name.trim_start_matches('@').contains(['@', ':']);
                fetches.push(Fetch {
                    registry,
                    name: name.to_owned(),
                    prefers_installed: call.program.prefers_installed
                        && !has_version
                        && !call.has(Role::Confirms),
                });
            }
        }
        fetches
    }

    fn finish(mut self) -> Plan {
        let call = self.call;
        let mut module_folders = self.fields(Role::ModuleFolder);
        // `perl -Mlib=a,b` adds folders as `-I` does.
        for preload in self.fields(Role::Preload) {
            if let Some(list) = preload
                .value
                .as_text()
                .and_then(|it| it.strip_prefix("lib="))
            {
                module_folders.extend(list.split(',').map(Field::text));
            }
        }
        if !module_folders.is_empty() {
            let folders = field::any_of(&module_folders).value;
            self.plan
                .effects
                .insert(0, Effect::AddModuleFolders(folders));
        }
        if call.has(Role::Image) || call.has(Role::Unknown) && !call.has(Role::Command) {
            for word in self.words {
                self.plan.add_use(Ref::Operand(word.value.clone()), word);
            }
        }
        if call.program.gap == Some(Openness::Unknown) {
            // An option such as `-javaagent:a.jar`.
            for word in self.words {
                if let Some(option) = word.value.as_text().filter(|it| it.starts_with('-'))
                    && let Some((_, file)) = option.split_once(':')
                {
                    self.plan.add_use(Ref::Operand(Value::text(file)), word);
                }
            }
        }
        self.plan.fetches = self.fetches();
        if self
            .plan
            .fetches
            .iter()
            .any(|fetch| !fetch.prefers_installed)
        {
            self.plan.add(Effect::Sign(Sign::Network));
            self.plan.add(Effect::Sign(Sign::Installs));
        }
        let hands_over = |effect: &Effect| {
            matches!(
                effect,
                Effect::Wrap(_) | Effect::RunCode(Language::Shell, ..)
            )
        };
        self.plan.output = match call.program.special {
            _ if self.plan.effects.iter().any(hands_over) => Field::default(),
            // Without a command, it prints the words of its input.
            Some(Special::Xargs) => self.input.clone(),
            _ => output::output(call, self.words, self.input, self.folder),
        };
        self.plan
    }
}

/// Our side of `source:target` or of `type=bind,src=source,...`.
fn mount_source(mount: &Template) -> Template {
    for setting in mount.split(|c| c == ',') {
        for key in ["src=", "source="] {
            if setting.leading_text().starts_with(key) {
                return setting.without_start(key.len());
            }
        }
    }
    mount.split(|c| c == ':').swap_remove(0)
}
