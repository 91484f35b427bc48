//! The project's files that a script imports, in JavaScript, TypeScript or Python. Its neighbours may be anything.

use std::{
    fs,
    path::{Path, PathBuf},
};

const MAX_FILES: usize = 300;
/// A larger file is a bundle, and holds what it needs.
const MAX_BYTES: u64 = 256 << 10;
const SCRIPT_EXTENSIONS: [&str; 8] = ["js", "mjs", "cjs", "jsx", "ts", "mts", "cts", "tsx"];
const INSTALLED: [&str; 2] = ["node_modules", "site-packages"];

/// `script` and all that it leads to. Python looks for modules in `root`.
pub(super) fn reached_from(script: PathBuf, root: &Path) -> Vec<PathBuf> {
    let (mut files, mut next) = (vec![script], 0);
    while let Some(file) = files.get(next).filter(|_| files.len() < MAX_FILES) {
        for found in imported_by(file, root).into_iter().filter_map(|path| dunce::canonicalize(path).ok()) {
            if !files.contains(&found) {
                files.push(found);
            }
        }
        next += 1;
    }
    files
}

/// The files of a Python module with this dotted name, and of the packages around it.
pub(super) fn module(root: &Path, name: &str) -> Vec<PathBuf> {
    let (mut path, mut files) = (root.to_owned(), Vec::new());
    for part in name.split('.').filter(|part| !part.is_empty()) {
        path.push(part);
        files.extend(
            [path.join("__init__.py"), path.with_extension("py")].into_iter().find(|it| it.is_file()),
        );
    }
    files
}

fn imported_by(file: &Path, root: &Path) -> Vec<PathBuf> {
    let (Some(folder), Some(extension)) = (file.parent(), file.extension().and_then(|it| it.to_str())) else {
        return Vec::new();
    };
    let is_read = (extension == "py" || SCRIPT_EXTENSIONS.contains(&extension))
        && !file.iter().any(|name| INSTALLED.iter().any(|it| name == *it))
        && fs::metadata(file).is_ok_and(|it| it.len() <= MAX_BYTES);
    let text = is_read.then(|| fs::read_to_string(file).ok()).flatten().unwrap_or_default();
    let lines = text.trim_start_matches('\u{feff}').lines().map(str::trim);
    if extension == "py" {
        lines.flat_map(|line| in_python(line, folder, root)).collect()
    } else {
        lines.filter(|line| !line.starts_with("//")).flat_map(|line| in_script(line, folder)).collect()
    }
}

fn in_script(line: &str, folder: &Path) -> Vec<PathBuf> {
    let parts: Vec<_> = line.split(['"', '\'']).collect();
    let imports = parts.windows(2).filter(|pair| {
        let before = pair[0].trim_end_matches([' ', '(']);
        pair[1].starts_with('.') && ["import", "from", "require"].iter().any(|word| before.ends_with(word))
    });
    let resolve = |name: &str| {
        // TypeScript names a source by the file that it will become.
        let stem = [".js", ".mjs", ".cjs"].iter().find_map(|end| name.strip_suffix(end)).unwrap_or(name);
        let others =
            SCRIPT_EXTENSIONS.iter().flat_map(|it| [format!("{stem}.{it}"), format!("{stem}/index.{it}")]);
        [name.to_owned()].into_iter().chain(others).map(|name| folder.join(name)).find(|path| path.is_file())
    };
    imports.filter_map(|pair| resolve(pair[1])).collect()
}

fn in_python(line: &str, folder: &Path, root: &Path) -> Vec<PathBuf> {
    let from = line.strip_prefix("from ").and_then(|rest| rest.split_once(" import "));
    let Some((package, names)) = from.or_else(|| Some(("", line.strip_prefix("import ")?))) else {
        return Vec::new();
    };
    let base = match package.len() - package.trim_start_matches('.').len() {
        0 => root,
        dots => folder.ancestors().nth(dots - 1).unwrap_or(folder),
    };
    let names =
        names.split(',').map(|name| name.split([' ', '(', ')']).find(|it| !it.is_empty()).unwrap_or(""));
    names.flat_map(|name| module(base, &format!("{package}.{name}"))).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn reached(files: &[(&str, &str)]) -> Vec<String> {
        let project = tempfile::tempdir().unwrap();
        let root = dunce::canonicalize(project.path()).unwrap();
        for (name, text) in files {
            fs::create_dir_all(root.join(name).parent().unwrap()).unwrap();
            fs::write(root.join(name), text).unwrap();
        }
        let found = reached_from(root.join(files[0].0), &root);
        found
            .iter()
            .map(|file| file.strip_prefix(&root).unwrap().to_string_lossy().replace('\\', "/"))
            .collect()
    }

    #[test]
    fn a_script_leads_to_its_relative_imports_and_no_further() {
        let main =
            "import {\n a\n} from './a.js';\nimport z from \"zod\";\n// import './old.js'\nread('./old.js')";
        let files = [
            ("main.ts", main),
            ("a.ts", "require(\"./b\")"),
            ("b/index.js", "import('../main')"),
            ("old.js", ""),
        ];
        assert_eq!(reached(&files), ["main.ts", "a.ts", "b/index.js"]);
    }

    #[test]
    fn python_leads_to_its_projects_modules() {
        let files = [
            ("main.py", "import os, db as d\r\nfrom tools.find import (\r\n  find)\r\n"),
            ("db.py", ""),
            ("tools/__init__.py", ""),
            ("tools/find.py", "from . import words"),
            ("tools/words.py", ""),
            ("other.py", ""),
        ];
        assert_eq!(reached(&files), files.map(|(name, _)| name)[..5]);
    }
}
