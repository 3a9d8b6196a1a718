//! Commands for the build tools that have fixed ones.

use serde_json::json;

use super::Folder;
use super::entry::{Entry, Group};

pub fn cargo(folder: &Folder) -> Result<Option<Group>, String> {
    let Some(manifest) = folder.toml("Cargo.toml")? else {
        return Ok(None);
    };
    let all = if manifest.contains_key("workspace") {
        " --workspace"
    } else {
        ""
    };
    let entries = vec![
        Entry::new("build", "Compile the project", &format!("cargo build{all}")).smoke(),
        Entry::new(
            "test",
            "Run the tests",
            &format!(r#"cargo test{all} ${{FILTER:+"$FILTER"}}"#),
        )
        .argument(
            "FILTER",
            "Run only the tests whose name holds this",
            json!({}),
        )
        .smoke(),
        Entry::new(
            "lint",
            "Run clippy",
            &format!("cargo clippy{all} --all-targets"),
        ),
        Entry::new("format", "Format the code", "cargo fmt --all"),
    ];
    Ok(Some(Group {
        extra_path: vec!["~/.cargo/bin".into()],
        ..Group::new("Cargo.toml", "cargo", entries)
    }))
}

pub fn python(folder: &Folder) -> Result<Option<Group>, String> {
    let files = [
        "pyproject.toml",
        "requirements.txt",
        "setup.cfg",
        "setup.py",
        "manage.py",
    ];
    let Some((file, text)) = folder.read(&files)? else {
        return Ok(None);
    };
    folder.toml("pyproject.toml")?;
    let settings = text
        .lines()
        .map(|line| line.split('#').next().unwrap_or_default());
    let words: Vec<_> = settings
        .flat_map(|line| line.split(|c: char| !c.is_ascii_alphanumeric()))
        .collect();
    let uses = |tool: &str| {
        words.contains(&tool)
            || folder.has(&format!("{tool}.ini"))
            || folder.has(&format!("{tool}.toml"))
    };
    let manager = [
        ("uv.lock", "uv"),
        ("poetry.lock", "poetry"),
        ("pdm.lock", "pdm"),
    ]
    .into_iter()
    .find(|(lock, _)| folder.has(lock));
    let interpreter = if cfg!(windows) { "python" } else { "python3" };
    let python = manager.map_or(interpreter.into(), |(_, manager)| {
        format!("{manager} run python")
    });

    let is_test = |name: &str| {
        name.ends_with(".py") && (name.starts_with("test") || name.ends_with("_test.py"))
    };
    let files = ignore::WalkBuilder::new(&folder.0)
        .max_depth(Some(4))
        .sort_by_file_name(Ord::cmp)
        .build()
        .flatten();
    let tests: Vec<_> = files
        .filter(|file| file.file_name().to_str().is_some_and(is_test))
        .take(20)
        .collect();
    let is_unittest = |file: &ignore::DirEntry| {
        crate::config::read_text(file.path())
            .is_ok_and(|text| text.contains("unittest") && !text.contains("pytest"))
    };
    let runner = if !uses("pytest") && !tests.is_empty() && tests.iter().all(is_unittest) {
        let start = ["tests", "test"]
            .into_iter()
            .find(|name| folder.has(name) && !folder.has(&format!("{name}/__init__.py")));
        format!(
            "unittest discover{}",
            start.map_or(String::new(), |start| format!(" -s {start}"))
        )
    } else {
        "pytest".into()
    };
    let test = Entry::new(
        "test",
        "Run the tests",
        &format!(r#"{python} -m {runner} ${{FILTER:+-k "$FILTER"}}"#),
    )
    .argument(
        "FILTER",
        "Run only the tests whose name matches this",
        json!({}),
    );
    let mut entries = vec![
        Entry::new(
            "build",
            "Check that every Python file compiles",
            &format!(r"{python} -m compileall -q -x '/(\.|venv/|node_modules/)' ."),
        )
        .smoke(),
        // pytest fails where it finds no test.
        if tests.is_empty() { test } else { test.smoke() },
    ];
    let optional = [
        ("ruff", "lint", "Run the linter", "ruff check ."),
        ("ruff", "format", "Format the code", "ruff format ."),
        ("mypy", "typecheck", "Check the types", "mypy ."),
        ("black", "black", "Format the code with black", "black ."),
    ];
    let used = optional.into_iter().filter(|(tool, ..)| uses(tool));
    entries.extend(used.map(|(_, name, description, command)| {
        Entry::new(name, description, &format!("{python} -m {command}"))
    }));
    if folder.has("manage.py") {
        entries.push(
            Entry::new(
                "dev",
                "Start the dev server",
                &format!("{python} manage.py runserver"),
            )
            .with("background", true),
        );
    }
    let environment = if cfg!(windows) {
        ".venv/Scripts"
    } else if folder.has("venv/bin") {
        "venv/bin"
    } else {
        ".venv/bin"
    };
    Ok(Some(Group {
        extra_path: vec![
            if manager.is_some() {
                "~/.local/bin"
            } else {
                environment
            }
            .into(),
        ],
        ..Group::new(file, "python", entries)
    }))
}

pub fn go(folder: &Folder) -> Result<Option<Group>, String> {
    let entries = vec![
        Entry::new("build", "Compile every package", "go build ./...").smoke(),
        Entry::new(
            "test",
            "Run the tests",
            r#"go test ${FILTER:+-run "$FILTER"} ./..."#,
        )
        .argument(
            "FILTER",
            "Run only the tests that match this regular expression",
            json!({}),
        )
        .smoke(),
        Entry::new("lint", "Run go vet", "go vet ./..."),
        Entry::new("format", "Format the code", "go fmt ./..."),
    ];
    Ok(folder
        .has("go.mod")
        .then(|| Group::new("go.mod", "go", entries)))
}

/// Build files are code or too free in form to parse, so they are only searched for a plugin's name.
fn mentions(folder: &Folder, file: &str, word: &str) -> bool {
    std::fs::read(folder.0.join(file))
        .is_ok_and(|bytes| encoding_rs::UTF_8.decode(&bytes).0.contains(word))
}

pub fn maven(folder: &Folder) -> Result<Option<Group>, String> {
    let mvn = if folder.has("mvnw") {
        "./mvnw -B"
    } else {
        "mvn -B"
    };
    let mut entries = vec![
        Entry::new(
            "build",
            "Compile and package, without the tests",
            &format!("{mvn} package -DskipTests"),
        )
        .smoke(),
        // Maven expands ${...} inside a property's value, hence the pattern.
        Entry::new(
            "test",
            "Run the tests",
            &format!(r#"{mvn} test ${{FILTER:+"-Dtest=$FILTER"}}"#),
        )
        .argument(
            "FILTER",
            "A test class, or Class#method",
            json!({ "pattern": "[A-Za-z0-9_.*#,+]+" }),
        )
        .smoke(),
    ];
    if mentions(folder, "pom.xml", "spring-boot-maven-plugin") {
        entries.push(
            Entry::new(
                "dev",
                "Start the application",
                &format!("{mvn} spring-boot:run"),
            )
            .with("background", true)
            .with("ready", r"Started \w+ in"),
        );
    }
    if mentions(folder, "pom.xml", "<distributionManagement>") {
        entries.push(
            Entry::new(
                "deploy",
                "Publish to the remote repository",
                &format!("{mvn} deploy"),
            )
            .risk("confirm"),
        );
    }
    Ok(folder
        .has("pom.xml")
        .then(|| Group::new("pom.xml", "maven", entries)))
}

pub fn gradle(folder: &Folder) -> Result<Option<Group>, String> {
    let files = [
        "build.gradle.kts",
        "build.gradle",
        "settings.gradle.kts",
        "settings.gradle",
    ];
    let Some(file) = files.into_iter().find(|file| folder.has(file)) else {
        return Ok(None);
    };
    let gradle = if folder.has("gradlew") {
        "./gradlew --console=plain"
    } else {
        "gradle --console=plain"
    };
    let mut entries = vec![
        Entry::new(
            "build",
            "Compile and package, without the tests",
            &format!("{gradle} assemble"),
        )
        .smoke(),
        Entry::new(
            "test",
            "Run the tests",
            &format!(r#"{gradle} test ${{FILTER:+"--tests=$FILTER"}}"#),
        )
        .argument(
            "FILTER",
            "A test class or method; * matches anything",
            json!({}),
        )
        .smoke(),
    ];
    if mentions(folder, file, "org.springframework.boot") {
        entries.push(
            Entry::new("dev", "Start the application", &format!("{gradle} bootRun"))
                .with("background", true)
                .with("ready", r"Started \w+ in"),
        );
    }
    if mentions(folder, file, "maven-publish") {
        entries.push(
            Entry::new(
                "publish",
                "Publish to the remote repository",
                &format!("{gradle} publish"),
            )
            .risk("confirm"),
        );
    }
    Ok(Some(Group::new(file, "gradle", entries)))
}
