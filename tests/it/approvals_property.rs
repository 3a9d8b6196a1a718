//! Random work in a repository, against a model of what stands approved.

use std::collections::BTreeMap;

use proptest::prelude::*;
use serde_json::json;

use crate::support::{Client, Era, Project, for_all, yes};

#[derive(Clone, Debug)]
enum Step {
    Edit(u8),
    Call { says_yes: bool },
    Commit,
    Switch(u8),
    Detach,
    DeleteBranch(u8),
    NewWorktree,
    MoveTo(usize),
    Rename,
    Restart,
}

fn step() -> impl Strategy<Value = Step> {
    prop_oneof![
        4 => (0..4u8).prop_map(Step::Edit),
        8 => any::<bool>().prop_map(|says_yes| Step::Call { says_yes }),
        2 => Just(Step::Commit),
        3 => (0..3u8).prop_map(Step::Switch),
        1 => Just(Step::Detach),
        2 => (0..3u8).prop_map(Step::DeleteBranch),
        1 => Just(Step::NewWorktree),
        2 => (0..3usize).prop_map(Step::MoveTo),
        1 => Just(Step::Rename),
        1 => Just(Step::Restart),
    ]
}

struct World {
    project: Project,
    /// The first is the main checkout.
    checkouts: Vec<String>,
    here: usize,
    client: Option<Client>,
    /// The latest text approved on each branch. Detached heads have the empty name.
    approved: BTreeMap<String, String>,
}

impl World {
    fn new() -> Self {
        let mut world = Self {
            project: Project::empty(),
            checkouts: vec!["../main".into()],
            here: 0,
            client: None,
            approved: BTreeMap::new(),
        };
        world.apply(0, Step::Edit(0));
        for words in [
            &["init", "-b", "b0"][..],
            &["add", "."],
            &["commit", "-m", "first"],
        ] {
            world.git(words).unwrap();
        }
        world.client();
        world
            .approved
            .insert("b0".into(), world.project.read(&world.config()));
        world
    }

    fn config(&self) -> String {
        format!("{}/mcp-cli.json", self.checkouts[self.here])
    }

    /// `None` where git refuses, as it does to switch to a branch that another worktree is on.
    fn git(&self, words: &[&str]) -> Option<String> {
        let mut git = self.project.program("git");
        git.args([
            "-C",
            &self.checkouts[self.here],
            "-c",
            "user.name=a",
            "-c",
            "user.email=a@b",
        ]);
        let output = git.args(words).output().unwrap();
        output
            .status
            .success()
            .then(|| String::from_utf8_lossy(&output.stdout).trim().into())
    }

    fn client(&mut self) -> &mut Client {
        let config = self.config();
        self.client
            .get_or_insert_with(|| self.project.serve_attended(Era::Legacy, &[&config]))
    }

    fn apply(&mut self, number: usize, step: Step) {
        match step {
            Step::Edit(text) => {
                let config = json!({ "commands": [{ "name": "it", "command": format!("echo text{text}") }] });
                self.project.write(&self.config(), config.to_string());
            }
            Step::Call { says_yes } => self.call(says_yes),
            Step::Commit => _ = self.git(&["commit", "-am", "edit"]),
            Step::Switch(branch) => {
                let branch = format!("b{branch}");
                _ = self
                    .git(&["switch", "-f", &branch])
                    .or_else(|| self.git(&["switch", "-c", &branch]));
            }
            Step::Detach => _ = self.git(&["switch", "--detach"]),
            Step::DeleteBranch(branch) => _ = self.git(&["branch", "-D", &format!("b{branch}")]),
            Step::NewWorktree => {
                self.checkouts.push(format!("../w{number}"));
                self.git(&["worktree", "add", &format!("../w{number}")])
                    .unwrap();
            }
            Step::MoveTo(checkout) => {
                (self.client, self.here) = (None, checkout % self.checkouts.len())
            }
            Step::Rename => {
                (self.client, self.here) = (None, 0);
                let name = format!("../r{number}");
                std::fs::rename(
                    self.project.path(&self.checkouts[0]),
                    self.project.path(&name),
                )
                .unwrap();
                self.checkouts[0] = name;
                self.git(&["worktree", "repair"]).unwrap();
            }
            Step::Restart => self.client = None,
        }
    }

    fn call(&mut self, says_yes: bool) {
        let text = self.project.read(&self.config());
        let branches = self.git(&["branch", "--format=%(refname:short)"]).unwrap();
        let exists =
            |branch: &str| branch.is_empty() || branches.lines().any(|name| name == branch);
        let stands = self
            .approved
            .iter()
            .any(|(branch, approved)| exists(branch) && *approved == text);
        let client = self.client();
        client.answer = if says_yes {
            yes()
        } else {
            json!({ "action": "decline" })
        };
        let reply = client.run("it");
        assert_eq!(client.questions.drain(..).count(), usize::from(!stands));
        assert_eq!(!reply.is_error, stands || says_yes, "{}", reply.text);
        if !reply.is_error {
            assert!(
                text.contains(reply.text.lines().next().unwrap()),
                "{}",
                reply.text
            );
        }
        if says_yes && !stands {
            self.approved.retain(|branch, _| exists(branch));
            self.approved
                .insert(self.git(&["branch", "--show-current"]).unwrap(), text);
        }
    }
}

#[test]
fn only_what_stands_approved_runs_and_that_is_never_asked_again() {
    for_all(25, prop::collection::vec(step(), 20..50), |steps| {
        let mut world = World::new();
        for (number, step) in steps.into_iter().enumerate() {
            world.apply(number, step);
        }
    });
}
