//! What a request would run, worked out before anyone is asked.

use std::sync::Arc;

use super::arguments::{self, Values};
use super::guard::guard;
use super::sandbox::Purpose;
use super::{LaunchError, Refusal, Request, sandbox, windows};
use crate::config::{Command, Definition, Mode, Snapshot, digest};
use crate::process::{Gap, Launch, StdinKind};
use crate::sync::Effort;
use crate::text::escape_lines;

#[derive(Clone)]
pub struct Job {
    pub command: Arc<Command>,
    request: Request,
    values: Arc<Values>,
}

pub enum Plan {
    Job(Job),
    Steps {
        command: Arc<Command>,
        steps: Vec<Arc<Plan>>,
    },
}

/// A plan with valid arguments. It takes a `Permit` to run it.
pub struct Draft {
    pub request: Request,
    pub plan: Arc<Plan>,
    values: Arc<Values>,
}

/// Tells whether two calls are the same call.
#[derive(Clone, PartialEq)]
pub struct Identity {
    pub tool: String,
    pub values: Values,
    pub root: std::path::PathBuf,
    /// Changes with anything in the config that affects the run.
    pub version: String,
}

impl Draft {
    pub fn new(request: &Request, command: &Arc<Command>) -> Result<Self, Refusal> {
        let request = &super::worktree::move_to_worktree(request, command)?;
        let command = request.snapshot.command(&command.name).unwrap_or(command);
        let values = Arc::new(arguments::accept(request, command)?);
        let plan = Arc::new(Plan::new(request, command, &values));
        for job in plan.jobs() {
            guard(request, &job.command, &values)?;
        }
        Ok(Self {
            request: request.clone(),
            plan,
            values,
        })
    }

    /// Like `new`, without holding up other calls while a long list is checked.
    pub async fn prepare(request: Request, command: Arc<Command>) -> Result<Self, Refusal> {
        let effort = request.effort();
        effort.perform(move || Self::new(&request, &command)).await
    }

    pub(super) fn definitions(&self) -> impl Iterator<Item = &Definition> {
        self.plan
            .commands()
            .into_iter()
            .flat_map(|command| self.request.snapshot.definitions_behind(command))
    }

    pub(super) fn gaps(&self) -> Vec<Gap> {
        sandbox::gaps(
            &self.request.snapshot,
            self.plan.jobs().into_iter().map(|job| &*job.command),
        )
    }

    /// The commands and their arguments, for a person to confirm.
    pub(super) fn describe(&self) -> String {
        let commands = self
            .plan
            .jobs()
            .into_iter()
            .map(|job| format!("    $ {}\n", escape_lines(&job.command.text, "    ")));
        let values = self.values.iter().map(|(name, texts)| {
            let quoted = texts
                .iter()
                .map(|text| escape_lines(&shell_words::quote(text), "    "));
            format!("    {name}={}\n", quoted.collect::<Vec<_>>().join(" "))
        });
        let moved = self.request.snapshot.moved_to.iter();
        let checkout =
            moved.map(|top| format!("    in {}\n", escape_lines(&top.to_string_lossy(), "    ")));
        commands.chain(values).chain(checkout).collect()
    }
}

impl Plan {
    fn new(request: &Request, command: &Arc<Command>, values: &Arc<Values>) -> Self {
        if command.steps.is_empty() {
            return Self::Job(Job {
                command: command.clone(),
                request: request.clone(),
                values: values.clone(),
            });
        }
        let steps = command
            .steps
            .iter()
            .filter_map(|name| request.snapshot.command(name));
        Self::Steps {
            command: command.clone(),
            steps: steps
                .map(|step| Arc::new(Self::new(request, step, values)))
                .collect(),
        }
    }

    pub fn command(&self) -> &Arc<Command> {
        match self {
            Self::Job(Job { command, .. }) | Self::Steps { command, .. } => command,
        }
    }

    pub fn jobs(&self) -> Vec<&Job> {
        match self {
            Self::Job(job) => vec![job],
            Self::Steps { steps, .. } => steps.iter().flat_map(|step| step.jobs()).collect(),
        }
    }

    /// The call that the plan was made for.
    pub fn request(&self) -> &Request {
        &self.jobs()[0].request
    }

    fn commands(&self) -> Vec<&Command> {
        let steps = if let Self::Steps { steps, .. } = self {
            &steps[..]
        } else {
            &[]
        };
        steps
            .iter()
            .flat_map(|step| step.commands())
            .chain([&**self.command()])
            .collect()
    }

    pub fn identity(&self) -> Identity {
        let jobs = self.jobs();
        let command = self.command();
        let own = |name: &String| {
            command
                .arguments
                .iter()
                .any(|argument| argument.name == *name)
        };
        let values = jobs
            .iter()
            .take(1)
            .flat_map(|job| job.values.iter())
            .filter(|(name, _)| own(name));
        let versions: String = jobs
            .iter()
            .map(|job| version(&job.request.snapshot, &job.command))
            .collect();
        let version = if jobs.len() == 1 {
            versions
        } else {
            digest(versions)
        };
        Identity {
            tool: command.name.clone(),
            root: crate::paths::resolve(self.request().snapshot.root()).unwrap_or_default(),
            values: values
                .map(|(name, texts)| (name.clone(), texts.clone()))
                .collect(),
            version,
        }
    }
}

/// A digest of all that the config says about how one command runs.
pub fn version(snapshot: &Snapshot, command: &Command) -> String {
    let facts = snapshot
        .definitions_behind(command)
        .flat_map(|definition| &definition.facts);
    let variables = command.layers().flat_map(|layer| layer.file_variables());
    let pairs = facts
        .map(|(label, fact)| (label.as_str(), fact.digest.as_str()))
        .chain(variables);
    digest(
        pairs
            .flat_map(|(name, value)| [name, "\0", value, "\0"])
            .collect::<String>(),
    )
}

impl Job {
    pub fn snapshot(&self) -> &Arc<Snapshot> {
        &self.request.snapshot
    }

    pub(super) fn effort(&self) -> Effort {
        self.request.effort()
    }
    /// Made at the last moment: an earlier step, or the wait for a lock, may have moved the files.
    pub(super) fn launch(&self, accepted: &[Gap]) -> Result<Launch, LaunchError> {
        let command = &self.command;
        guard(&self.request, command, &self.values)?;
        let mut environment = self.snapshot().environment(command);

        let script = windows::script_for(command, &environment);
        let mut list: &[String] = &[];
        for argument in &command.arguments {
            let texts = self
                .values
                .get(&argument.name)
                .map_or(&[][..], Vec::as_slice);
            environment.unset(&argument.name);
            match (texts, &argument.flag) {
                _ if argument.list => list = texts,
                ([text], Some(flag)) if text == "true" => environment.set(&argument.name, flag),
                ([text], None) => environment.set(&argument.name, text),
                _ => {}
            }
        }
        let dialect = command.dialect();
        let words = dialect.words(&script, &command.name, list);
        dialect.keep_values_literal(&mut environment, self.values.values().flatten());
        let folder = command.shell_folder();
        environment.set("PWD", &folder);
        let sandbox = sandbox::policy(self.snapshot(), command, Purpose::Running)?;
        // The files may have changed since the gate looked.
        if sandbox
            .iter()
            .flat_map(|sandbox| sandbox.gaps())
            .any(|gap| !accepted.contains(&gap))
        {
            return Err(LaunchError::WeakerSandbox);
        }
        Ok(Launch {
            shell: command.shell().cloned(),
            words,
            folder,
            environment,
            sandbox,
            stdin: match command.mode {
                Mode::Foreground => StdinKind::Empty,
                Mode::Background => StdinKind::Silent,
                Mode::Repl => StdinKind::Terminal,
            },
        })
    }
}
