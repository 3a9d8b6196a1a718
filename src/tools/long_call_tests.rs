//! Calls that outlast a client's patience. The commands are real, and the clock is moved by hand.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use serde_json::{Value, json};
use tokio::sync::mpsc;
use tokio::task::JoinHandle;
use tokio_util::sync::CancellationToken;

use super::Toolbox;
use crate::call::{Caller, Nobody, Opening, Response};
use crate::sync::off_thread;

/// Reads `src`, waits at its gate, and passes if what it read was good.
const TEST: &str = "v=$(cat src); echo started; echo >../entered; cat ../gate; echo \"read $v\"; [ \"$v\" = good ]";

struct Rig {
    folder: tempfile::TempDir,
    toolbox: Arc<Toolbox>,
}

struct Call {
    response: JoinHandle<Response>,
    cancel: CancellationToken,
}

impl Rig {
    fn new(command: Value) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let project = folder.path().join("project");
        std::fs::create_dir(&project).unwrap();
        let toolbox = Arc::new(Toolbox::trusting(&project, &command));
        let rig = Self { folder, toolbox };
        rig.shell("mkfifo ../entered ../gate; mkdir lib; echo good >src; touch lib/a kept.log; echo '*.log' >.gitignore");
        rig.shell("git init -q && git add -f kept.log");
        rig
    }

    fn testing() -> Self {
        Self::new(json!({ "name": "it", "command": TEST, "timeout": "1h" }))
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    fn shell(&self, script: &str) {
        let mut shell = std::process::Command::new("sh");
        assert!(
            shell
                .args(["-c", script])
                .current_dir(self.path("project"))
                .status()
                .unwrap()
                .success()
        );
    }

    /// A file's times come from a clock that moves in ticks, so the edit waits for the next one.
    fn edit(&self, script: &str) {
        self.shell(&format!("touch ../tick; until [ -n \"$(touch ../tock; find ../tock -newer ../tick)\" ]; do :; done; {script}"));
    }

    fn begin_as(
        &self,
        tool: &str,
        arguments: Value,
        progress: Option<mpsc::Sender<crate::output::Masked>>,
    ) -> Call {
        let cancel = CancellationToken::new();
        let caller = Caller::agent("tests".into(), cancel.clone(), progress);
        let toolbox = self.toolbox.clone();
        let tool = tool.to_owned();
        let response = tokio::spawn(async move {
            let request = toolbox
                .request(tool, arguments.as_object().unwrap().clone())
                .await;
            let Ok(response) = toolbox.call(Opening::New(request), &caller, &Nobody).await;
            response
        });
        Call { response, cancel }
    }

    fn begin(&self) -> Call {
        self.begin_as("it", json!({}), None)
    }

    /// Returns once the call is waiting on the run, which its first progress report shows.
    async fn rejoin(&self) -> Call {
        let (reports, mut reported) = mpsc::channel(1);
        let call = self.begin_as("it", json!({}), Some(reports));
        reported.recv().await.unwrap();
        call
    }

    async fn read_output(&self, arguments: Value) -> String {
        self.begin_as("read_output", arguments, None)
            .reply()
            .await
            .text
            .into()
    }

    async fn entered(&self) {
        let path = self.path("entered");
        off_thread(move || std::fs::read(path).unwrap()).await;
    }

    async fn open_gate(&self) {
        let path = self.path("gate");
        off_thread(move || std::fs::write(path, "").unwrap()).await;
    }

    /// Returns the run's id.
    async fn hand_back(&self) -> String {
        let call = self.begin();
        self.entered().await;
        skip(50).await;
        let id = run_id(&call.reply().await);
        // Also sees to it that the files have been listed, which the skipped time would have.
        assert!(
            self.read_output(json!({ "run": id }))
                .await
                .starts_with("it is still running")
        );
        id
    }

    async fn let_end(&self, id: &str) {
        self.open_gate().await;
        self.toolbox.host.runs.names.find(id).unwrap().ended().await;
    }

    async fn run_anew(&self) -> Response {
        let call = self.begin();
        self.entered().await;
        self.open_gate().await;
        call.reply().await
    }
}

impl Call {
    async fn reply(self) -> Response {
        self.response.await.unwrap()
    }
}

/// Lets every call that can go on do so.
async fn settle() {
    for _ in 0..20 {
        off_thread(|| ()).await;
    }
}

async fn skip(seconds: u64) {
    settle().await;
    tokio::time::pause();
    tokio::time::advance(Duration::from_secs(seconds)).await;
    tokio::time::resume();
    settle().await;
}

fn run_id(response: &Response) -> String {
    let (_, rest) = response.text.split_once("run=").expect(&response.text);
    rest.chars().take_while(char::is_ascii_hexdigit).collect()
}

#[tokio::test]
async fn a_silent_call_is_handed_back_at_50_seconds_and_can_be_rejoined() {
    let rig = Rig::testing();
    let call = rig.begin();
    rig.entered().await;
    skip(40).await;
    assert!(!call.response.is_finished());
    skip(10).await;
    let handed_back = call.reply().await;
    assert!(handed_back.text.starts_with("still running: run="));
    assert!(handed_back.text.contains("read_output with wait=50"));
    let again = rig.rejoin().await;
    rig.open_gate().await;
    let result = again.reply().await;
    assert!(
        !result.is_error && result.text.starts_with("started\nread good\n"),
        "{}",
        result.text
    );
    assert_eq!(&*rig.run_anew().await.text, "started\nread good\n");
}

#[tokio::test]
async fn a_handed_back_call_shows_little_more_than_its_latest_line() {
    let command = "seq 900; echo linking; : >../entered; cat ../gate";
    let rig = Rig::new(json!({ "name": "it", "command": command }));
    let call = rig.begin();
    rig.entered().await;
    skip(50).await;
    let text = call.reply().await.text;
    assert!(text.contains("linking") && text.len() < 500, "{text}");
    rig.open_gate().await;
}

#[tokio::test]
async fn a_call_with_progress_is_handed_back_at_240_seconds_and_so_is_a_wait_for_it() {
    let rig = Rig::testing();
    let (progress, _lines) = mpsc::channel(1);
    let mut call = rig.begin_as("it", json!({}), Some(progress.clone()));
    rig.entered().await;
    let mut id = String::new();
    for expected in ["read_output with wait=240", "it is still running"] {
        skip(225).await;
        assert!(!call.response.is_finished());
        skip(15).await;
        let reply = call.reply().await;
        assert!(reply.text.contains(expected), "{}", reply.text);
        if id.is_empty() {
            id = run_id(&reply);
        }
        call = rig.begin_as(
            "read_output",
            json!({ "run": id, "wait": 1e30 }),
            Some(progress.clone()),
        );
    }
    rig.open_gate().await;
    assert_eq!(
        &*call.reply().await.text,
        "it has ended: exit code 0\nstarted\nread good\n"
    );
}

#[tokio::test]
async fn a_wait_for_a_handed_back_run_outlasts_its_next_line() {
    let command =
        "echo >../entered; cat ../gate; echo midway; echo >../entered; cat ../gate; exit 3";
    let rig = Rig::new(json!({ "name": "it", "command": command }));
    let id = rig.hand_back().await;
    let waiting = rig.begin_as("read_output", json!({ "run": id, "wait": 50 }), None);
    rig.open_gate().await;
    rig.entered().await;
    skip(5).await;
    rig.open_gate().await;
    assert_eq!(
        &*waiting.reply().await.text,
        "it has ended: exit code 3\nmidway\n"
    );
}

#[tokio::test]
async fn a_change_after_the_end_starts_the_call_anew() {
    let rig = Rig::testing();
    let id = rig.hand_back().await;
    rig.let_end(&id).await;
    rig.edit("echo broken >src");
    let result = rig.run_anew().await;
    assert!(result.is_error);
    assert_eq!(
        &*result.text,
        "exit code 1\nsrc changed after the previous run ended, so this is a new run.\nstarted\nread broken\n"
    );
    assert!(
        rig.read_output(json!({ "run": id }))
            .await
            .starts_with("src changed after `it` ended")
    );
}

#[tokio::test]
async fn every_kind_of_change_during_the_run_makes_its_result_an_error() {
    for (edit, file) in [
        ("echo broken >src", "src"),
        (
            "echo broken >../new; touch -t 200001010000 ../new; mv ../new src",
            "src",
        ),
        ("touch lib/new", "lib/new"),
        ("rm lib/a", "lib/a"),
        ("mv lib moved", "moved/a"),
        ("echo tracked >kept.log", "kept.log"),
    ] {
        let rig = Rig::testing();
        let id = rig.hand_back().await;
        rig.edit(edit);
        let named = format!("{file} changed while `it` was running: ");
        assert!(
            rig.read_output(json!({ "run": id }))
                .await
                .starts_with(&named),
            "{edit}"
        );
        rig.let_end(&id).await;
        let result = rig.begin().reply().await;
        assert!(
            result.is_error && result.text.starts_with(&format!("{named}call again")),
            "{edit}: {}",
            result.text
        );
        assert!(!rig.run_anew().await.text.contains("changed"));
    }
}

#[tokio::test]
async fn ignored_files_and_other_worktrees_leave_the_result_standing() {
    let rig = Rig::testing();
    let id = rig.hand_back().await;
    rig.edit("touch build.log .git/index; mkdir -p agents/a; echo 'gitdir: /r/.git/worktrees/a' >agents/a/.git; touch agents/a/src");
    rig.let_end(&id).await;
    let result = rig.begin().reply().await;
    assert!(
        !result.is_error && result.text.contains("the call made"),
        "{}",
        result.text
    );
}

#[tokio::test]
async fn a_handed_back_run_stops_when_the_last_call_that_rejoined_it_is_cancelled() {
    let rig = Rig::testing();
    let id = rig.hand_back().await;
    let calls = [rig.rejoin().await, rig.rejoin().await];
    for (call, status) in calls
        .into_iter()
        .zip(["it is still running", "it has ended: stopped"])
    {
        call.cancel.cancel();
        call.reply().await;
        assert!(
            rig.read_output(json!({ "run": id }))
                .await
                .starts_with(status)
        );
    }
}

#[tokio::test]
async fn a_server_that_is_not_ready_is_reported_after_15_seconds_and_has_no_timeout() {
    let command = "echo >../entered; cat ../gate";
    let rig =
        Rig::new(json!({ "name": "it", "command": command, "background": true, "ready": "up" }));
    let call = rig.begin();
    rig.entered().await;
    skip(10).await;
    assert!(!call.response.is_finished());
    skip(5).await;
    let reply = call.reply().await;
    assert!(reply.text.starts_with("still running, and not ready yet"));
    skip(3600).await;
    assert!(
        rig.read_output(json!({ "run": run_id(&reply) }))
            .await
            .starts_with("it is still running")
    );
    rig.toolbox.host.runs.tasks.shut_down().await;
}

#[tokio::test]
async fn a_command_times_out_after_ten_minutes() {
    let rig = Rig::new(json!({ "name": "it", "command": TEST }));
    let id = rig.hand_back().await;
    skip(550).await;
    assert!(
        rig.read_output(json!({ "run": id, "wait": 50 }))
            .await
            .starts_with("it has ended: timed out after 10m")
    );
}
