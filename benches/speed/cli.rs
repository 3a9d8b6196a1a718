//! `mcp-cli run` beside a task runner.

use serde_json::json;

use crate::support::Project;
use crate::timing::{compare, installed, succeed};

pub fn run() {
    let Some((just, uname)) = installed("just").zip(installed("uname")) else {
        return;
    };
    let project = Project::one("uname -s", json!({}));
    project.write("justfile", "it:\n    @uname -s\n");
    compare(
        "uname -s",
        300,
        &mut [
            ("just", &mut || succeed(project.program(&just).arg("it"))),
            ("mcp-cli run", &mut || {
                succeed(&mut project.command(&["run", "it"]))
            }),
            ("bare", &mut || succeed(project.program(&uname).arg("-s"))),
        ],
    );
}
