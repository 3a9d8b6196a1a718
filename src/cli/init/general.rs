//! The tools that any project gets: git's, and a way to ask for anything else.

use serde_json::json;

use super::entry::Entry;
use super::folder::Folder;
use super::group::Group;

/// Takes no lock that the user's own git would trip over, and prints names as they are.
const GIT: &str = "git --no-optional-locks -c core.quotePath=false";

pub fn groups(folder: &Folder) -> Vec<Group> {
    let ask = Entry::new(
        "ask_to_run",
        "Ask the user to let one shell line run. Only for what no other tool does",
        r#"eval "$COMMAND""#,
    )
    .argument(
        "COMMAND",
        "The shell line",
        json!({ "type": "string", "optional": false }),
    );
    let git = crate::repository::repository_root(&folder.path)
        .map(|_| Group::new("git", "", git_tools()));
    git.into_iter()
        .chain([Group::new("", "", vec![confirmed(ask)])])
        .collect()
}

fn confirmed(entry: Entry) -> Entry {
    entry.risk("confirm").with("sandbox", false)
}

fn git_tools() -> Vec<Entry> {
    let reader = |name, description, rest| {
        Entry::new(name, description, &format!("{GIT} {rest}")).risk("readOnly")
    };
    let paths = |entry: Entry, description| {
        entry.argument(
            "PATHS",
            description,
            json!({ "type": "path", "list": true }),
        )
    };
    let diff = reader(
        "git_diff",
        "Show uncommitted changes, or those since REF",
        r#"diff $STAGED ${REF:+"$REF"} -- "$@""#,
    )
    .argument("REF", "Such as main, or main...HEAD", json!({}))
    .argument(
        "STAGED",
        "Staged changes",
        json!({ "type": "boolean", "flag": "--staged" }),
    );
    let log = reader(
        "git_log",
        "Show the latest commits",
        r#"log --oneline -n "$COUNT" -- "$@""#,
    )
    .argument(
        "COUNT",
        "How many",
        json!({ "type": "integer", "minimum": 1, "default": 20 }),
    );
    let show = reader(
        "git_show",
        "Show a commit, or a file as it was",
        r#"show "$REF" --"#,
    )
    .argument(
        "REF",
        "A commit, or COMMIT:PATH",
        json!({ "default": "HEAD" }),
    );
    let blame = reader(
        "git_blame",
        "Show which commit last changed each line",
        r#"blame ${LINES:+-L "$LINES"} -- "$FILE""#,
    )
    .argument(
        "FILE",
        "The file",
        json!({ "type": "path", "optional": false }),
    )
    .argument(
        "LINES",
        "Such as 10,40",
        json!({ "pattern": "[0-9]+,[0-9]+" }),
    );
    let commit = Entry::new(
        "git_commit",
        "Commit what is staged, and PATHS",
        r#"{ [ $# = 0 ] || git add -- "$@"; } && git commit -m "$MESSAGE""#,
    )
    .argument(
        "MESSAGE",
        "The message",
        json!({ "type": "string", "optional": false }),
    );
    vec![
        reader(
            "git_status",
            "Show the branch and the changed files",
            "status --short --branch",
        ),
        paths(diff, "Only these"),
        paths(log, "Only these"),
        show,
        blame,
        confirmed(paths(commit, "Stage these first")),
    ]
}
