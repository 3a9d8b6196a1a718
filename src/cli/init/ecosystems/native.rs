//! CMake and Meson. `test` builds first, as ctest would run stale programs.

use crate::cli::init::entry::Entry;
use crate::cli::init::error::BuildFileError;
use crate::cli::init::folder::{Folder, pattern};
use crate::cli::init::group::Group;

/// `build`, unless that holds something else than this tool's `marker`.
fn build_folder(folder: &Folder, marker: &str, tool: &str) -> String {
    if !folder.has("build") || folder.has(&format!("build/{marker}")) {
        "build".into()
    } else {
        format!("build-{tool}")
    }
}

fn all_code(folder: &Folder, name: &str) -> String {
    folder
        .files(3)
        .filter(|file| file.ends_with(name))
        .map(|file| folder.code(&file) + "\n")
        .collect()
}

pub fn cmake(folder: &Folder) -> Result<Option<Group>, BuildFileError> {
    let top = folder.code("CMakeLists.txt");
    if !pattern(r"(?im)^\s*project\s*\(").is_match(&top) {
        return Ok(None);
    }
    let (code, out) = (
        all_code(folder, "CMakeLists.txt"),
        build_folder(folder, "CMakeCache.txt", "cmake"),
    );
    let switch = pattern(
        r"(?im)^\s*(?:cmake_dependent_)?option\s*\(\s*((?:[a-z0-9]+_)?(?:(?:build|enable|with)_?)?(?:unit_?)?test(?:s|ing)?)\s",
    );
    let switches: String = switch
        .captures_iter(&top)
        .map(|found| format!(" -D{}=ON", &found[1]))
        .collect();
    let build = format!("cmake -B {out}{switches} && cmake --build {out} -j 4");
    let mut entries = vec![Entry::standard("build", &build)];
    if pattern(r"(?i)enable_testing|include\s*\(\s*CTest").is_match(&code) {
        // Visual Studio's generator needs the configuration, and the others ignore it.
        let ctest = format!(
            r#"ctest --test-dir {out} -C Debug --output-on-failure --no-tests=error ${{FILTER:+-R "$FILTER"}}"#
        );
        entries.push(
            Entry::standard("test", &format!("{build} && {ctest}"))
                .filter("Only tests that match this regex"),
        );
    }
    entries.extend(clang_format(folder));
    if pattern("FetchContent|ExternalProject|CPMAddPackage").is_match(&code) {
        entries = entries.into_iter().map(Entry::online).collect();
    }
    Ok(Some(Group::new("CMakeLists.txt", "cmake", entries)))
}

pub fn meson(folder: &Folder) -> Result<Option<Group>, BuildFileError> {
    if !pattern(r"(?m)^\s*project\s*\(").is_match(&folder.code("meson.build")) {
        return Ok(None);
    }
    let out = if folder.has("CMakeLists.txt") {
        "build-meson".into()
    } else {
        build_folder(folder, "meson-info", "meson")
    };
    let setup = format!("[ -f {out}/build.ninja ] || meson setup {out} && ");
    let mut entries = vec![Entry::standard(
        "build",
        &format!("{setup}meson compile -C {out}"),
    )];
    if pattern(r"(?m)^\s*test\s*\(").is_match(&all_code(folder, "meson.build")) {
        let command =
            format!(r#"{setup}meson test -C {out} --print-errorlogs ${{FILTER:+"$FILTER"}}"#);
        entries.push(Entry::standard("test", &command).filter("A test's name"));
    }
    entries.extend(clang_format(folder));
    let fetches = folder
        .below("subprojects")
        .files(1)
        .any(|file| file.ends_with(".wrap"));
    if fetches {
        entries = entries.into_iter().map(Entry::online).collect();
    }
    Ok(Some(Group::new("meson.build", "meson", entries)))
}

fn clang_format(folder: &Folder) -> Option<Entry> {
    let files = serde_json::json!({ "type": "path", "list": true, "optional": false });
    let format = Entry::standard("format", r#"clang-format -i "$@""#).argument(
        "FILES",
        "The files that you changed",
        files,
    );
    folder.has(".clang-format").then(|| format.fallback())
}
