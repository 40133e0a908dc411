//! Where a Vite project keeps its page and its public files. Replit's has both in `client/`.

use crate::pattern::regex;
use crate::{Files, paths};

/// The folder that a setting of the Vite config names, from the quoted parts of its value.
fn configured_folder(files: &Files, setting: &str) -> Option<String> {
    let (_, config) = files.texts().find(|(path, _)| path.starts_with("vite.config."))?;
    let settings = regex!(r"(?m)^[^/\n]*?\b(root|publicDir)\s*:\s*((?:[^,}\n(]|\([^\n]*?\))+)").captures_iter(config);
    let value = settings.filter(|found| &found[1] == setting).find_map(|found| found.get(2))?.as_str();
    let parts: Vec<_> = value.split(['"', '\'', '`']).skip(1).step_by(2).collect();
    paths::join("", parts.join("/").trim_start_matches("../")).filter(|_| !parts.is_empty())
}

/// The folder of `index.html`, which `/` stands for in addresses. It is empty, or ends in a slash.
pub fn page_folder(files: &Files) -> String {
    let folder = configured_folder(files, "root").map(|root| format!("{root}/"));
    folder.filter(|folder| files.contains(&format!("{folder}index.html"))).unwrap_or_default()
}

/// The folder that is served as it is, with its last slash.
pub fn public_folder(files: &Files) -> String {
    let (root, named) = (page_folder(files), configured_folder(files, "publicDir").filter(|name| !name.is_empty()));
    let candidates = named.iter().flat_map(|name| [format!("{root}{name}/"), format!("{name}/")]);
    let mut present = candidates.filter(|folder| files.paths().any(|path| path.starts_with(folder)));
    present.next().unwrap_or_else(|| format!("{root}public/"))
}

#[test]
fn the_folders_are_read_from_each_way_of_writing_them() {
    for (config, folders) in [
        (
            "root: path.resolve(import.meta.dirname, \"client\"),\nbuild: { outDir: 'dist/public' }",
            ["client/", "client/public/"],
        ),
        ("export default { root: './client/',\n publicDir: '../static' }", ["client/", "static/"]),
        ("{ root: 'client',\n publicDir: path.join(__dirname, 'static') }", ["client/", "static/"]),
        ("// root: 'client'\ntest: { root: __dirname }", ["", "public/"]),
        ("root: 'gone'", ["", "public/"]),
    ] {
        let files =
            Files::from_texts([("vite.config.ts", config), ("client/index.html", ""), ("static/a.txt", "")]).unwrap();
        assert_eq!([page_folder(&files), public_folder(&files)], folders, "{config}");
    }
}
