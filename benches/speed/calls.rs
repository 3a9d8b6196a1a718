//! The cost of one small call, through each transport.

use serde_json::json;

use crate::support::{Era, HttpServer, Project};
use crate::timing::{compare, installed, milliseconds, succeed};

const ROUNDS: usize = 1000;
const CLIENTS: usize = 200;
const CALLS_EACH: usize = 20;

pub fn run() {
    let project = Project::new(json!([
        { "name": "plain", "command": "uname -s" },
        { "name": "sandboxed", "command": "uname -s", "sandbox": true },
        { "name": "piped", "command": "printf '%s\\n' \"$WORD\" | cat", "arguments": ["WORD"] },
    ]));
    // Hiding a credential store takes a rule for each of its neighbours, so the home is a lived-in one.
    for name in (0..30)
        .map(|index| format!("folder{index}"))
        .chain([".ssh".into(), ".config/gh".into()])
    {
        project.write(&format!("../home/{name}/file"), "");
    }
    let (server, uname) = (
        HttpServer::start(&project, &[]),
        installed("uname").unwrap(),
    );
    let [mut stdio, mut sandboxed] = [(); 2].map(|()| project.serve());
    let mut modern = project.serve_attended(Era::Modern, &[]);
    let [mut legacy_http, mut modern_http] = Era::BOTH.map(|era| server.session(era));
    let expect = |reply: crate::support::Reply| assert_eq!(reply.ok(), "Linux\n");
    compare(
        "uname -s",
        ROUNDS,
        &mut [
            ("bare", &mut || succeed(project.program(&uname).arg("-s"))),
            ("stdio, 2025-11-25", &mut || expect(stdio.run("plain"))),
            ("stdio, 2026-07-28", &mut || expect(modern.run("plain"))),
            ("HTTP, 2025-11-25", &mut || {
                expect(legacy_http.call("plain", json!({})))
            }),
            ("HTTP, 2026-07-28", &mut || {
                expect(modern_http.call("plain", json!({})))
            }),
            ("stdio, sandboxed", &mut || {
                expect(sandboxed.run("sandboxed"))
            }),
        ],
    );
    let script = ["-c", "printf '%s\\n' \"$WORD\" | cat"];
    compare(
        "a pipeline with an argument",
        ROUNDS,
        &mut [
            ("bare", &mut || {
                succeed(project.program("/bin/sh").args(script).env("WORD", "Linux"))
            }),
            ("stdio", &mut || {
                expect(stdio.call("piped", json!({ "WORD": "Linux" })))
            }),
            ("HTTP", &mut || {
                expect(modern_http.call("piped", json!({ "WORD": "Linux" })))
            }),
        ],
    );
    crowd(&server);
    sandbox(&uname);
}

/// What the sandbox adds to a call, beside what bubblewrap adds to a command for the same policy.
fn sandbox(uname: &str) {
    let Some(bubblewrap) = installed("bwrap") else {
        return;
    };
    let project = Project::new(json!([
        { "name": "plain", "command": "uname -s" },
        { "name": "sandboxed", "command": "uname -s", "sandbox": { "write": ["."], "caches": true } },
    ]));
    project.git(&["init"]).write(".vscode/mcp.json", "");
    let [caches, stores] = [
        [
            ".cargo/registry",
            ".cargo/git",
            ".npm",
            ".cache/pip",
            ".m2/repository",
        ],
        [
            ".ssh",
            ".aws",
            ".config/gh",
            ".gnupg",
            ".local/state/mcp-cli",
        ],
    ];
    for folder in caches.iter().chain(&stores) {
        project.write(&format!("../home/{folder}/file"), "");
    }
    let mut wrapped = project.program(&bubblewrap);
    wrapped.args(
        "--unshare-user --unshare-pid --unshare-net --unshare-ipc --die-with-parent --new-session"
            .split(' '),
    );
    wrapped.args("--ro-bind / / --dev /dev --proc /proc --tmpfs /tmp".split(' '));
    let in_home = |folder| format!("../home/{folder}");
    let read_only = [".git", ".vscode", "mcp-cli.json"].map(|name| ("--ro-bind", name.to_owned()));
    let binds = [
        ("--ro-bind", "../home".to_owned()),
        ("--bind", String::new()),
    ]
    .into_iter()
    .chain(read_only);
    for (option, name) in binds.chain(caches.map(|cache| ("--bind", in_home(cache)))) {
        wrapped
            .arg(option)
            .args([project.path(&name), project.path(&name)]);
    }
    for store in stores {
        wrapped.arg("--tmpfs").arg(project.path(&in_home(store)));
    }
    wrapped.args([uname, "-s"]);
    let [mut plain, mut sandboxed] = [(); 2].map(|()| project.serve());
    compare(
        "uname -s, with a sandbox that can write the project and the caches",
        ROUNDS,
        &mut [
            ("bare", &mut || succeed(project.program(uname).arg("-s"))),
            ("bubblewrap", &mut || succeed(&mut wrapped)),
            ("stdio", &mut || drop(plain.run("plain").ok())),
            ("stdio, sandboxed", &mut || {
                drop(sandboxed.run("sandboxed").ok())
            }),
        ],
    );
}

fn crowd(server: &HttpServer) {
    let together = std::sync::Barrier::new(CLIENTS);
    let converse = |client: usize| {
        let mut connection = server.session(Era::BOTH[client % 2]);
        together.wait();
        for call in 0..CALLS_EACH {
            let word = format!("{client}/{call}");
            assert_eq!(
                connection.call("piped", json!({ "WORD": word })).ok(),
                word + "\n"
            );
        }
    };
    let took = milliseconds(|| {
        std::thread::scope(|scope| {
            (0..CLIENTS).for_each(|client| drop(scope.spawn(move || converse(client))))
        });
    });
    println!(
        "{CLIENTS} HTTP clients at once: all {} replies right, in {took:.0} ms",
        CLIENTS * CALLS_EACH
    );
}
