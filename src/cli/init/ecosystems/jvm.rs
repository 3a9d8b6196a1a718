//! Maven and Gradle. Both fetch plugins as they first need them, so every command gets the network.

use serde_json::json;

use crate::cli::init::entry::Entry;
use crate::cli::init::error::BuildFileError;
use crate::cli::init::folder::Folder;
use crate::cli::init::group::Group;

const SPRING_READY: &str = r"Started \w+ in";

pub fn maven(folder: &Folder) -> Result<Option<Group>, BuildFileError> {
    if !folder.has("pom.xml") {
        return Ok(None);
    }
    let pom = folder.code("pom.xml");
    let mvn = if folder.has("mvnw") {
        "./mvnw -B -ntp"
    } else {
        "mvn -B -ntp"
    };
    let goal = |name, goal| Entry::standard(name, &format!("{mvn} {goal}"));
    let test = if pom.contains("<module>") {
        goal("test", r#"test ${PACKAGE:+-pl "$PACKAGE" -am} ${FILTER:+"-Dtest=$FILTER" -Dsurefire.failIfNoSpecifiedTests=false}"#).package()
    } else {
        goal("test", r#"test ${FILTER:+"-Dtest=$FILTER"}"#)
    };
    let mut entries = vec![
        goal("build", "package -DskipTests"),
        // Maven expands ${...} inside a property's value, so the pattern has no braces.
        test.argument(
            "FILTER",
            "Such as FooTest, FooTest#method or !Slow*",
            json!({ "pattern": "[A-Za-z0-9_.*?#,+$!/]+" }),
        ),
    ];
    let plugins = [
        (
            "maven-checkstyle-plugin",
            goal("lint", "checkstyle:check").fallback().no_smoke(),
        ),
        (
            "spotless-maven-plugin",
            goal("format", "spotless:apply").fallback(),
        ),
        (
            "spring-javaformat-maven-plugin",
            goal("format", "spring-javaformat:apply").fallback(),
        ),
        (
            "spring-boot-maven-plugin",
            goal("dev", "spring-boot:run").staying_up(SPRING_READY),
        ),
    ];
    entries.extend(
        plugins
            .into_iter()
            .filter(|(plugin, _)| pom.contains(plugin))
            .map(|(_, entry)| entry),
    );
    Ok(Some(Group::new(
        "pom.xml",
        "mvn",
        entries.into_iter().map(Entry::online).collect(),
    )))
}

pub fn gradle(folder: &Folder) -> Result<Option<Group>, BuildFileError> {
    let files = [
        "build.gradle.kts",
        "build.gradle",
        "settings.gradle.kts",
        "settings.gradle",
    ];
    let Some(file) = folder.first(&files) else {
        return Ok(None);
    };
    let code = files.map(|file| folder.code(file));
    let gradle = if folder.has("gradlew") {
        "./gradlew"
    } else {
        "gradle"
    };
    // Nothing outlives a sandboxed command, so a daemon would only cost time.
    let task = |name, task| {
        Entry::standard(
            name,
            &format!("{gradle} --no-daemon --console=plain {task}"),
        )
    };
    let test = if code[2..]
        .iter()
        .any(|settings| settings.contains("include"))
    {
        task(
            "test",
            r#""${PACKAGE:+$PACKAGE:}test" ${FILTER:+"--tests=$FILTER"}"#,
        )
        .package()
    } else {
        task("test", r#"test ${FILTER:+"--tests=$FILTER"}"#)
    };
    let mut entries = vec![
        task("build", "assemble"),
        test.filter("A test class or method; * matches anything"),
    ];
    let plugins = [
        ("spotless", task("lint", "spotlessCheck").fallback()),
        ("spotless", task("format", "spotlessApply").fallback()),
        (
            "org.springframework.boot",
            task("dev", "bootRun").staying_up(SPRING_READY),
        ),
    ];
    entries.extend(
        plugins
            .into_iter()
            .filter(|(plugin, _)| code.iter().any(|code| code.contains(plugin)))
            .map(|(_, entry)| entry),
    );
    Ok(Some(Group::new(
        file,
        "gradle",
        entries.into_iter().map(Entry::online).collect(),
    )))
}
