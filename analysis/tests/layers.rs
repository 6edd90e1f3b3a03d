//! A module uses only the layers below it, and the files of a module depend on each other in one
//! direction. Code for tests may use anything.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use itertools::Itertools;

/// From the lowest up.
const LAYERS: &str = "cancel source diagnostic syntax ir target semantics flow verify execute domains \
    evolution alias loops attributor parallel similarity lint refine lit rewrite ide";

/// The checks of the verifier share one context, which runs them. In each of the other two, `mod.rs`
/// both defines what its files share and uses those files.
const MAY_HAVE_CYCLES: [&str; 3] = ["verify", "ir/debug_info", "ir/lower"];

/// The segments of a path from the crate's root, such as `flow::parallel::walk`.
type Segments = Vec<String>;

#[derive(Default)]
struct File {
    defined: BTreeSet<String>,
    /// Those of its `pub use` lines, and all the other paths that it mentions.
    exports: Vec<Segments>,
    uses: Vec<Segments>,
}

/// The code without comments, strings and tests.
fn without_prose(text: &str) -> String {
    let text = text.split("#[cfg(test)]\nmod tests {").next().unwrap();
    let text = text.replace("'\"'", "").replace("\\\\", "").replace("\\\"", "");
    let code = text.lines().filter(|line| !line.trim_start().starts_with("//")).join("\n");
    assert!(code.matches('"').count() % 2 == 0, "a string is not closed in\n{code:.200}");
    code.split('"').step_by(2).join(" ")
}

/// The paths of a tree such as `super::{a, b::{self, C}}`.
fn flatten(tree: &str) -> Vec<Segments> {
    let (mut paths, mut prefixes, mut path) = (Vec::new(), vec![Segments::new()], Segments::new());
    for piece in tree.split_inclusive(['{', '}', ',']) {
        let words = piece.trim_end_matches(['{', '}', ',']).split(" as ").next().unwrap();
        let segments = words.split("::").map(str::trim).filter(|word| !word.is_empty());
        let known = path.len();
        path.extend(segments.map(str::to_owned));
        if piece.ends_with('{') {
            prefixes.push(path.clone());
            continue;
        }
        if path.len() > known {
            paths.push(path);
        }
        if piece.ends_with('}') {
            prefixes.pop();
        }
        path = prefixes.last().unwrap().clone();
    }
    paths
}

fn definitions(code: &str) -> BTreeSet<String> {
    let keywords = ["struct", "enum", "trait", "type", "fn", "const", "static", "macro_rules"];
    let words = code.split(|letter: char| !letter.is_alphanumeric() && letter != '_');
    let pairs = words.filter(|word| !word.is_empty()).tuple_windows();
    pairs.filter(|(word, _)| keywords.contains(word)).map(|(_, name)| name.to_owned()).collect()
}

fn parse(text: &str) -> File {
    let code = without_prose(text);
    let mut file = File { defined: definitions(&code), ..File::default() };
    let mut rest = String::new();
    let mut lines = code.lines();
    while let Some(line) = lines.next() {
        let line = line.trim_start();
        let Some((visibility, start)) = line
            .split_once("use ")
            .filter(|(before, _)| ["", "pub ", "pub(super) ", "pub(crate) "].contains(before))
        else {
            rest += line;
            rest += "\n";
            continue;
        };
        let mut tree = start.to_owned();
        while !tree.contains(';') {
            tree += lines.next().unwrap();
        }
        let list = if visibility.is_empty() { &mut file.uses } else { &mut file.exports };
        list.extend(flatten(tree.split(';').next().unwrap()));
    }
    let words =
        rest.split(|letter: char| !letter.is_alphanumeric() && letter != '_' && letter != ':');
    file.uses.extend(words.filter(|word| word.contains("::")).flat_map(flatten));
    file
}

fn read(folder: &Path, module: &[String], files: &mut BTreeMap<Segments, File>) {
    for entry in fs::read_dir(folder).unwrap() {
        let path = entry.unwrap().path();
        let stem = path.file_stem().unwrap().to_str().unwrap().to_owned();
        let name = [module, std::slice::from_ref(&stem)].concat();
        let is_test = stem.starts_with("test") || name == ["ide", "reuse"];
        if is_test {
            continue;
        } else if path.is_dir() {
            read(&path, &name, files);
        } else if path.extension().is_some_and(|extension| extension == "rs") {
            let name = if stem == "mod" || stem == "lib" { module.to_vec() } else { name };
            files.insert(name, parse(&fs::read_to_string(&path).unwrap()));
        }
    }
}

struct Crate(BTreeMap<Segments, File>);

impl Crate {
    fn read() -> Crate {
        let mut files = BTreeMap::new();
        read(&Path::new(env!("CARGO_MANIFEST_DIR")).join("src"), &[], &mut files);
        Crate(files)
    }

    /// The file that defines what a path in the file `from` names, if that is in this crate.
    fn resolve(&self, from: &[String], path: &[String]) -> Option<Segments> {
        let mut module = from.to_vec();
        for (index, segment) in path.iter().enumerate() {
            let child = [&module[..], std::slice::from_ref(segment)].concat();
            match segment.as_str() {
                "crate" => module.clear(),
                "super" => _ = module.pop(),
                "self" | "*" => {}
                _ if self.0.contains_key(&child) => module = child,
                _ if index == 0 => return None,
                item => {
                    let imported = || self.follow(&module, &self.0[&module].uses, item);
                    return self.definer(&module, item).or_else(imported).or(Some(module.clone()));
                }
            }
        }
        Some(module)
    }

    /// The file that defines an item which `module` defines or exports.
    fn definer(&self, module: &[String], item: &str) -> Option<Segments> {
        let file = &self.0[module];
        if file.defined.contains(item) {
            return Some(module.to_vec());
        }
        self.follow(module, &file.exports, item).or_else(|| {
            let globs =
                file.exports.iter().filter(|path| path.last().is_some_and(|last| last == "*"));
            globs
                .filter_map(|glob| self.resolve(module, glob))
                .find_map(|inner| self.definer(&inner, item))
        })
    }

    /// Resolves the one of a file's paths that ends in `item`.
    fn follow(&self, module: &[String], paths: &[Segments], item: &str) -> Option<Segments> {
        self.resolve(
            module,
            paths.iter().find(|path| path.last().is_some_and(|last| last == item))?,
        )
    }

    fn dependences(&self) -> BTreeMap<Segments, BTreeSet<Segments>> {
        let of_file = |(name, file): (&Segments, &File)| {
            let used = file.uses.iter().filter_map(|path| self.resolve(name, path));
            (name.clone(), used.filter(|used| used != name && !used.is_empty()).collect())
        };
        self.0.iter().filter(|(name, _)| !name.is_empty()).map(of_file).collect()
    }
}

#[test]
fn a_module_uses_only_the_layers_below_it() {
    let layer = |file: &Segments| {
        let found = LAYERS.split_whitespace().position(|layer| layer == file[0]);
        found.unwrap_or_else(|| panic!("`{}` is in no layer", file[0]))
    };
    let dependences = Crate::read().dependences();
    let edges =
        dependences.iter().flat_map(|(file, used)| used.iter().map(move |used| (file, used)));
    let upwards = edges.clone().filter(|(file, used)| layer(used) > layer(file));
    let upwards = upwards.map(|(file, used)| format!("{} uses {}", file.join("/"), used.join("/")));
    assert_eq!(upwards.format("\n").to_string(), "");

    // A name is followed through `pub use`, by name and by glob, to the file that defines it.
    let names = edges.map(|(file, used)| (file.join("/"), used.join("/"))).collect_vec();
    for used in ["domains/range/set", "semantics/theory/operator"] {
        assert!(names.contains(&("loops/counting".to_owned(), used.to_owned())), "{used}");
    }
}

#[test]
fn the_files_of_a_module_have_no_cycle() {
    let mut left = Crate::read().dependences();
    left.retain(|file, _| !MAY_HAVE_CYCLES.iter().any(|folder| file.join("/").starts_with(folder)));
    // A file that uses none of those that are left, or that none of them uses, is on no cycle.
    loop {
        let files: BTreeSet<Segments> = left.keys().cloned().collect();
        let used: BTreeSet<Segments> = left.values().flatten().cloned().collect();
        left.retain(|file, uses| used.contains(file) && !uses.is_disjoint(&files));
        if left.len() == files.len() {
            break;
        }
    }
    let cycles = left.iter().map(|(file, used)| {
        let used = used.iter().filter(|used| left.contains_key(*used) && used[0] == file[0]);
        format!("{} uses {}", file.join("/"), used.map(|used| used.join("/")).format(", "))
    });
    let cycles = cycles.format("\n").to_string();
    assert!(cycles.is_empty(), "\n{cycles}");
}
