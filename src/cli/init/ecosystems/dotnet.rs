//! .NET. Every command restores packages, and MSBuild's workers talk over Unix sockets, so all get the network.

use crate::cli::init::entry::Entry;
use crate::cli::init::error::BuildFileError;
use crate::cli::init::folder::Folder;
use crate::cli::init::group::Group;

pub fn read(folder: &Folder) -> Result<Option<Group>, BuildFileError> {
    let find = |depth, ending: &str| folder.files(depth).find(|file| file.ends_with(ending));
    let found = [
        (1, ".slnx"),
        (1, ".sln"),
        (1, ".csproj"),
        (1, ".fsproj"),
        (2, ".slnx"),
        (2, ".sln"),
    ];
    let Some(file) = found
        .into_iter()
        .find_map(|(depth, ending)| find(depth, ending))
    else {
        return Ok(None);
    };
    let target = shell_words::quote(&file);
    let verb = |name, verb| Entry::standard(name, &format!("dotnet {verb} {target}"));
    let mut entries = vec![
        verb("install", "restore"),
        verb("build", "build"),
        verb("format", "format").fallback(),
    ];
    // With no test project, `dotnet test` passes having run nothing.
    let is_test_project = |file: &String| {
        file.ends_with("proj")
            && ["Test.Sdk", "xunit", "NUnit", "MSTest"]
                .iter()
                .any(|name| folder.code(file).contains(name))
    };
    if folder
        .files(4)
        .any(|file| is_test_project(&file) || file.ends_with("Tests.csproj"))
    {
        let command = format!(
            r#"whole={target}; dotnet test "${{PACKAGE:-$whole}}" ${{FILTER:+--filter "$FILTER"}}"#
        );
        let package = serde_json::json!({ "type": "path" });
        entries.push(
            Entry::standard("test", &command)
                .filter("Only tests whose full name holds this")
                .argument("PACKAGE", "A test project's folder", package),
        );
    }
    Ok(Some(Group::new(
        &file,
        "dotnet",
        entries.into_iter().map(Entry::online).collect(),
    )))
}
