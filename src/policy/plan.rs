//! What a request would run, worked out before anyone is asked.

use std::sync::Arc;

use super::arguments::{self, Values};
use super::{Request, sandbox};
use crate::config::{Command, Definition, Mode, Snapshot, digest};
use crate::process::{Launch, SpawnError};
use crate::text::escape_lines;

pub struct Job {
    pub command: Arc<Command>,
    snapshot: Arc<Snapshot>,
    values: Arc<Values>,
}

pub enum Plan {
    Job(Job),
    Steps {
        command: Arc<Command>,
        steps: Vec<Arc<Plan>>,
    },
}

/// A plan with valid arguments. It isn't leave to run: a `Permit` is.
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
    /// Changes with anything in the config that affects the run.
    pub version: String,
}

impl Draft {
    pub fn new(request: &Request, command: &Arc<Command>) -> Result<Self, String> {
        let values = Arc::new(arguments::accept(command, &request.arguments)?);
        let plan = Arc::new(Plan::new(&request.snapshot, command, &values));
        plan.jobs()
            .iter()
            .try_for_each(|job| arguments::guard(&request.snapshot, &job.command, &values))?;
        Ok(Self {
            request: request.clone(),
            plan,
            values,
        })
    }

    pub(super) fn definitions(&self) -> impl Iterator<Item = &Definition> {
        self.plan
            .commands()
            .into_iter()
            .flat_map(|command| self.request.snapshot.definitions_behind(command))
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
        commands.chain(values).collect()
    }
}

impl Plan {
    fn new(snapshot: &Arc<Snapshot>, command: &Arc<Command>, values: &Arc<Values>) -> Self {
        if command.steps.is_empty() {
            return Self::Job(Job {
                command: command.clone(),
                snapshot: snapshot.clone(),
                values: values.clone(),
            });
        }
        let steps = command
            .steps
            .iter()
            .filter_map(|name| snapshot.command(name));
        Self::Steps {
            command: command.clone(),
            steps: steps
                .map(|step| Arc::new(Self::new(snapshot, step, values)))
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
        let (jobs, command) = (self.jobs(), self.command());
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
            .map(|job| version(&job.snapshot, &job.command))
            .collect();
        let version = if jobs.len() == 1 {
            versions
        } else {
            digest(versions)
        };
        Identity {
            tool: command.name.clone(),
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
    let variables = command
        .top
        .file_variables()
        .chain(command.own.file_variables());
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
    /// Made at the last moment: an earlier step, or the wait for a lock, may have moved the files.
    pub fn launch(&self) -> Result<Launch, SpawnError> {
        let command = &self.command;
        arguments::guard(&self.snapshot, command, &self.values)
            .map_err(|reason| SpawnError::Refused { reason })?;
        let mut environment = self.snapshot.environment(command);
        let mut set_by_default = |name: &str, value: &str| {
            if !command
                .top
                .variables()
                .chain(command.own.variables())
                .any(|(written, _)| written == name)
            {
                environment.set(name, value);
            }
        };
        if command.mode != Mode::Foreground {
            set_by_default("PYTHONUNBUFFERED", "1");
        }
        if command.mode == Mode::Repl {
            // Line editors then echo plainly, with no redrawing.
            set_by_default("TERM", "dumb");
        }
        let mut words = vec![command.text.clone(), command.name.clone()];
        for argument in &command.arguments {
            let texts = self
                .values
                .get(&argument.name)
                .map_or(&[][..], Vec::as_slice);
            environment.unset(&argument.name);
            match (texts, &argument.flag) {
                _ if argument.list => words.extend_from_slice(texts),
                ([text], Some(flag)) if text == "true" => environment.set(&argument.name, flag),
                ([text], None) => environment.set(&argument.name, text),
                _ => {}
            }
        }
        let folder = command.shell_folder();
        environment.set("PWD", &folder);
        let sandbox = command
            .sandbox()
            .map(|rules| sandbox::resolve_rules(&self.snapshot, &rules))
            .transpose();
        let sandbox = sandbox.map_err(|reason| SpawnError::Sandbox { reason })?;
        Ok(Launch {
            shell: command.shell().cloned(),
            words,
            folder,
            environment,
            sandbox,
            interactive: command.mode == Mode::Repl,
        })
    }
}
