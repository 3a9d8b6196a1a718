//! Named scripts in a manifest, as npm, Deno and Composer have them.

use serde_json::Value;

use crate::cli::init::entry::Entry;
use crate::cli::init::folder::{Folder, fields, pattern, strings};
use crate::cli::init::judge::{Script, consequential};
use crate::cli::init::test_runners;

/// Scripts can call each other in a circle.
const MOST_STEPS: usize = 50;

pub struct Scripts {
    bodies: Vec<(String, String)>,
    /// Such as `npm run`.
    run: String,
}

impl Scripts {
    pub fn new(listed: &Value, run: &str) -> Self {
        let body = |(name, script): (&String, &Value)| {
            let steps = strings(script.get("command").unwrap_or(script));
            (name.clone(), steps.join(" && "))
        };
        let is_real = |(name, body): &(String, String)| {
            !name.starts_with(['-', '/', '#'])
                && !body.trim().is_empty()
                && !body.contains("no test specified")
        };
        Self {
            bodies: fields(listed).map(body).filter(is_real).collect(),
            run: run.into(),
        }
    }

    pub fn body(&self, name: &str) -> Option<&str> {
        self.bodies
            .iter()
            .find(|(known, _)| known == name)
            .map(|(_, body)| body.as_str())
    }

    fn is_hook(&self, name: &str) -> bool {
        ["pre", "post"].iter().any(|when| {
            name.strip_prefix(when)
                .is_some_and(|main| self.body(main).is_some())
        })
    }

    fn with_hooks(name: &str) -> [String; 3] {
        ["pre", "", "post"].map(|when| format!("{when}{name}"))
    }

    /// Every script but hooks, and those that `is_automatic`.
    pub fn entries(&self, is_automatic: impl Fn(&str) -> bool) -> Vec<Entry> {
        let risky = consequential(self.bodies.iter().map(|(name, body)| Script {
            name,
            needs: "",
            body,
        }));
        let entry = |(name, _): &(String, String)| {
            let names = Self::with_hooks(name);
            let body = names
                .iter()
                .filter_map(|name| self.body(name))
                .collect::<Vec<_>>()
                .join("\n");
            let mut entry = Entry::script(
                name,
                None,
                &format!("{} {}", self.run, shell_words::quote(name)),
                &body,
            );
            entry.has_consequences |= names.iter().any(|name| risky.contains(name.as_str()));
            entry
        };
        self.bodies
            .iter()
            .filter(|(name, _)| !self.is_hook(name) && !is_automatic(name))
            .map(entry)
            .collect()
    }

    /// The simple commands that a script runs, looking into the scripts that it calls.
    pub fn steps(&self, name: &str) -> Vec<String> {
        let call = pattern(
            r"^(?:(?:npm|pnpm|yarn|bun|deno|composer|node)\s+(?:(?:run|run-script|task|--run|-s|--silent)\s+)*|@)([\w:.-]+)$",
        );
        let several = pattern(r"^(?:run-s|run-p|npm-run-all)\s+(.*)");
        let (mut pending, mut steps) = (vec![format!("@{name}")], Vec::new());
        for _ in 0..MOST_STEPS {
            let Some(step) = pending.pop() else { break };
            let called = call.captures(&step).filter(|found| {
                self.body(&found[1]).is_some() && step != "bun test" && step != "deno test"
            });
            if let Some(found) = called {
                let bodies = Self::with_hooks(&found[1]).map(|name| self.body(&name));
                let backwards = bodies
                    .into_iter()
                    .flatten()
                    .rev()
                    .flat_map(|body| body.rsplit("&&"));
                pending.extend(backwards.map(|step| step.trim().to_owned()));
            } else if let Some(found) = several.captures(&step) {
                pending.extend(
                    found[1]
                        .split_whitespace()
                        .filter(|name| self.body(name).is_some())
                        .map(|name| format!("@{name}"))
                        .rev(),
                );
            } else {
                steps.push(step.replace("@php ", "php "));
            }
        }
        steps
    }

    /// Makes `test` the runner alone, which takes files and a filter. A script that does more stays as `test_all`.
    pub fn single_out_runner(&self, entries: &mut Vec<Entry>, exec: &str, folder: &Folder) {
        let names = ["test", "tests", "test:unit", "phpunit"];
        let found = names.iter().find_map(|name| {
            let place = entries
                .iter()
                .position(|entry| entry.name == *name && !entry.has_consequences)?;
            let steps = self.steps(name);
            Some((
                place,
                steps.len(),
                test_runners::test_entry(&steps, exec, folder)?,
            ))
        });
        if let Some((place, steps, test)) = found {
            if steps == 1 {
                entries.remove(place);
            }
            for whole in entries.iter_mut().filter(|entry| entry.name == "test") {
                (whole.name, whole.is_vouched_for) = ("test_all".into(), true);
            }
            entries.push(test);
        }
    }
}
