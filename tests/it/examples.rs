use crate::support::Project;

/// What an example needs of the project that it is copied into.
const ABOUT_THIS_MACHINE: [&str; 4] = [
    "not on the PATH",
    "missing or not executable",
    "does not exist",
    "is not ready",
];

#[test]
fn every_example_and_the_projects_own_config_pass_check() {
    let root = std::env::current_dir().unwrap();
    let examples = root
        .join("examples")
        .read_dir()
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let configs: Vec<_> = examples
        .filter(|path| path.extension().is_some_and(|ending| ending == "json"))
        .chain(["mcp-cli.json", "examples/team/mcp-cli.json"].map(|name| root.join(name)))
        .collect();
    assert!(configs.len() > 8);
    for config in configs {
        let warnings = Project::empty()
            .cli(&["check", "--config", config.to_str().unwrap()])
            .exits(0)
            .stderr;
        let is_expected = |line: &str| {
            ABOUT_THIS_MACHINE.iter().any(|about| line.contains(about))
                || line.contains("sandbox can't")
        };
        assert!(
            warnings
                .lines()
                .filter(|line| line.starts_with("warning"))
                .all(is_expected),
            "{warnings}"
        );
    }
}
