//! Where a Python project declares a package, and so how it gets installed.

use serde_json::Value;

use crate::cli::init::folder::{Folder, fields, strings};

#[derive(Clone, PartialEq)]
pub enum Place {
    /// Installed with the project.
    Always,
    Group(String),
    Extra(String),
    File(String),
}

pub struct Dependencies(Vec<(Place, Vec<String>)>);

fn package_name(requirement: &str) -> String {
    let name = requirement
        .trim()
        .split(|c: char| !c.is_ascii_alphanumeric() && !"-_.".contains(c))
        .next();
    name.unwrap_or_default().to_lowercase()
}

impl Dependencies {
    pub fn of(folder: &Folder, project: &Value) -> Self {
        let names = |list: &Value| {
            strings(list)
                .into_iter()
                .map(package_name)
                .collect::<Vec<_>>()
        };
        let (tool, poetry) = (&project["tool"], &project["tool"]["poetry"]);
        let mut always = [
            &project["project"]["dependencies"],
            &tool["uv"]["dev-dependencies"],
            &tool["pdm"]["dev-dependencies"],
        ]
        .map(names)
        .concat();
        let tables = fields(&poetry["group"])
            .map(|(_, group)| &group["dependencies"])
            .chain([&poetry["dependencies"], &poetry["dev-dependencies"]]);
        always.extend(tables.flat_map(fields).map(|(name, _)| package_name(name)));
        let mut places = vec![(Place::Always, always)];
        places.extend(
            fields(&project["dependency-groups"])
                .map(|(name, list)| (Place::Group(name.clone()), names(list))),
        );
        places.extend(
            fields(&project["project"]["optional-dependencies"])
                .map(|(name, list)| (Place::Extra(name.clone()), names(list))),
        );
        for file in folder.files(2).filter(|file| {
            file.contains("requirements") && file.ends_with(".txt") && !file.starts_with("doc")
        }) {
            let packages = folder.code(&file).lines().map(package_name).collect();
            places.push((Place::File(file), packages));
        }
        Self(places)
    }

    pub fn place_of(&self, package: &str) -> Option<&Place> {
        // A plugin such as pytest-cov brings pytest with it.
        let is_it =
            |name: &String| name == package || package == "pytest" && name.starts_with("pytest-");
        self.0
            .iter()
            .find(|(_, packages)| packages.iter().any(is_it))
            .map(|(place, _)| place)
    }

    /// The places of these packages, and those whose names say that the tests need them.
    pub fn places_for(&self, packages: &[&str]) -> Vec<&Place> {
        let is_for_tests = |place: &Place| match place {
            Place::Always => false,
            Place::Group(name) | Place::Extra(name) => {
                matches!(name.as_str(), "test" | "tests" | "testing")
            }
            Place::File(name) => {
                name == "requirements.txt"
                    || name.ends_with("test.txt")
                    || name.ends_with("tests.txt")
            }
        };
        let is_needed = |place: &&Place| {
            is_for_tests(place)
                || packages
                    .iter()
                    .any(|package| self.place_of(package) == Some(place))
        };
        self.0
            .iter()
            .map(|(place, _)| place)
            .filter(is_needed)
            .collect()
    }
}
