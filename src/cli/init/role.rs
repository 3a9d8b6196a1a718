//! The standard tools, and what projects call them.

pub struct Role {
    pub name: &'static str,
    pub description: &'static str,
    /// In order of preference.
    pub other_names: &'static [&'static str],
}

const fn role(
    name: &'static str,
    description: &'static str,
    other_names: &'static [&'static str],
) -> Role {
    Role {
        name,
        description,
        other_names,
    }
}

#[rustfmt::skip]
pub const ROLES: [Role; 7] = [
    role("install", "Install the dependencies", &["deps", "bootstrap", "setup"]),
    role("build", "Build the project", &["compile", "all"]),
    role("test", "Run the tests", &["tests", "test:unit", "unit", "spec"]),
    role("lint", "Run the linter", &["style", "linting", "ruff", "flake8", "eslint", "phpcs", "rubocop", "test:lint", "lint:check", "pre-commit", "pre_commit"]),
    role("format", "Format the code", &["fmt", "format:write", "format:fix", "prettier", "cs-fix", "cs:fix", "lint:fix", "lint-fix", "fix"]),
    role("typecheck", "Check the types", &[
        "type-check", "check-types", "check:types", "test:types", "test-types", "typing", "tsc", "mypy", "phpstan", "analyse", "psalm",
    ]),
    role("dev", "Start the dev server", &["start", "serve"]),
];

pub fn of(name: &str) -> Option<&'static Role> {
    ROLES.iter().find(|role| role.name == name)
}
