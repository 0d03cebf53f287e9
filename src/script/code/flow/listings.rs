//! What listing a folder gives: paths with a glob in the place of each name.

use super::arguments::Arguments;
use super::evaluator::Evaluator;
use super::mutations::one_or_each;
use super::operators::{concat, join};
use super::things::{Entry, Shape, Thing, Things};
use crate::reference::{Piece, Template};
use crate::script::code::library::Listing;

fn glob(pattern: &str) -> Things {
    Thing::Text(Template::text(pattern).globbed()).into()
}

/// How far `pkgutil.walk_packages` is followed.
const PACKAGE_LEVELS: usize = 6;

/// `*`, `*.*` and so on.
fn dotted_names() -> Things {
    let mut names = glob("*");
    let mut name = Template::text("*").globbed();
    for _ in 1..PACKAGE_LEVELS {
        name.push_text(".");
        name.push(Piece::Listed("*".to_owned()));
        names = names.or(&Thing::Text(name.clone()).into());
    }
    names
}

pub fn listing(evaluator: &mut Evaluator, listing: Listing, arguments: &Arguments) -> Things {
    let mut folder = one_or_each(evaluator, arguments);
    if folder.is_empty() {
        folder = Things::text(".");
    }
    let items = match listing {
        Listing::Names | Listing::Entries => names(evaluator, listing, arguments, folder),
        Listing::Paths => join(evaluator, &folder, &glob("*")),
        Listing::Matches => matches(evaluator, arguments, &folder),
        Listing::Walk => {
            let below = join(evaluator, &folder, &glob("**"));
            let (folders, files) = (evaluator.list_of(glob("*")), evaluator.list_of(glob("*")));
            evaluator.tuple([folder.or(&below), folders, files])
        }
        Listing::Modules | Listing::ModulesBelow => {
            let prefix = arguments.get(evaluator, 1, "prefix");
            let name = if prefix.is_empty() {
                glob("*")
            } else if listing == Listing::ModulesBelow {
                concat(evaluator, &prefix, &dotted_names())
            } else {
                concat(evaluator, &prefix, &glob("*"))
            };
            let entries = vec![
                Entry::next(Things::unknown()),
                Entry::next(name.clone()),
                Entry::next(Things::unknown()),
                Entry::keyed(Things::text("name"), name),
            ];
            evaluator.collect(Shape::List, entries)
        }
    };
    evaluator.list_of(items)
}

fn names(
    evaluator: &mut Evaluator,
    listing: Listing,
    arguments: &Arguments,
    mut folder: Things,
) -> Things {
    let is_recursive = !arguments.option(evaluator, 1, "recursive").is_nothing();
    if listing == Listing::Names && arguments.option(evaluator, 1, "withFileTypes").is_nothing() {
        return glob(if is_recursive { "**/*" } else { "*" });
    }
    if is_recursive {
        folder.add_all(&join(evaluator, &folder.clone(), &glob("**")));
    }
    let members = [
        ("name", glob("*")),
        ("parentPath", folder.clone()),
        ("path", folder),
    ];
    evaluator.collect(
        Shape::Map,
        members
            .map(|(name, value)| Entry::keyed(Things::text(name), value))
            .into(),
    )
}

fn matches(evaluator: &mut Evaluator, arguments: &Arguments, patterns: &Things) -> Things {
    let is_wanted = |thing: &&Thing| !thing.to_text().leading_text().starts_with('!');
    let paths = globbed(
        &patterns.iter().filter(is_wanted).cloned().collect(),
        evaluator.tree.is_python(),
    );
    if arguments.option(evaluator, 1, "absolute").is_nothing() {
        return paths;
    }
    let folder = arguments.option(evaluator, 1, "cwd");
    if folder.is_nothing() {
        paths
    } else {
        join(evaluator, &folder, &paths)
    }
}

/// Reads text as a pattern. JavaScript's libraries also have `{a,b}` and `@(a|b)`.
pub fn globbed(patterns: &Things, is_python: bool) -> Things {
    patterns.map_text(|pattern| {
        let mut plain = Template::default();
        for piece in pattern.pieces() {
            match piece {
                Piece::Text(text) if !is_python => plain.append(&without_alternatives(text)),
                // Wildcards in a pattern that comes from elsewhere would not be seen as such.
                Piece::Data(_) => plain.append(&Thing::piece(piece.clone()).derived().to_text()),
                _ => plain.push(piece.clone()),
            }
        }
        plain.globbed()
    })
}

/// Puts a star in the place of each set of alternatives.
fn without_alternatives(mut pattern: &str) -> Template {
    let mut plain = Template::default();
    while let Some((before, rest)) = pattern.split_once(['{', '(']) {
        let (set, after) = rest.split_once(['}', ')']).unwrap_or((rest, ""));
        plain.push_text(before.trim_end_matches(['@', '+', '!', '?', '*']));
        if set.contains(['/', '{', '(']) {
            plain.push(Piece::Unknown);
        } else {
            plain.push(Piece::Listed("*".to_owned()));
        }
        pattern = after;
    }
    plain.with_text(pattern)
}
