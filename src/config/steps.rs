//! Checks `steps`, and gives each such command the arguments and the risk of its steps.

use foldhash::HashMap;

use super::{Argument, Command, Problem, rules};
use crate::text::quote;

/// Steps that name steps multiply. These keep one call's plan, and the stack, small.
const MOST_STEPS: usize = 1000;
const DEEPEST_STEPS: usize = 64;

#[derive(Clone, Copy)]
enum Visit {
    Unseen,
    Open,
    Done { steps: usize, depth: usize },
}

struct Linker<'a> {
    commands: &'a mut [Command],
    /// Every name in the file, also of commands that failed to load.
    names: &'a HashMap<String, usize>,
    loaded: HashMap<String, usize>,
    visits: Vec<Visit>,
    problems: &'a mut Vec<Problem>,
}

pub fn link(commands: &mut [Command], names: &HashMap<String, usize>, problems: &mut Vec<Problem>) {
    if commands.iter().all(|command| command.steps.is_empty()) {
        return;
    }
    let loaded = commands
        .iter()
        .enumerate()
        .map(|(index, command)| (command.name.clone(), index))
        .collect();
    let visits = vec![Visit::Unseen; commands.len()];
    let mut linker = Linker {
        commands,
        names,
        loaded,
        visits,
        problems,
    };
    for index in 0..linker.commands.len() {
        linker.visit(index, 0);
    }
}

impl Linker<'_> {
    fn visit(&mut self, index: usize, nesting: usize) -> Visit {
        if !matches!(self.visits[index], Visit::Unseen) {
            return self.visits[index];
        }
        self.visits[index] = Visit::Open;
        let (mut steps, mut depth) = (usize::from(self.commands[index].steps.is_empty()), 0);
        for (position, name) in self.commands[index].steps.clone().iter().enumerate() {
            let place = format!("{}/steps/{position}", self.commands[index].place);
            let Some(&step) = self.loaded.get(name) else {
                if !self.names.contains_key(name) {
                    self.problems.push(rules::unknown_command(
                        name,
                        place,
                        self.names,
                        self.problems.len(),
                    ));
                }
                continue;
            };
            let visit = if nesting < DEEPEST_STEPS {
                self.visit(step, nesting + 1)
            } else {
                Visit::Done {
                    steps: 0,
                    depth: nesting,
                }
            };
            let Visit::Done {
                steps: inner_steps,
                depth: inner_depth,
            } = visit
            else {
                self.problems.push(Problem::at(
                    place,
                    format!("{} is among its own steps", quote(name)),
                    "break the cycle",
                ));
                continue;
            };
            (steps, depth) = (steps + inner_steps, depth.max(inner_depth + 1));
            if steps > MOST_STEPS || depth > DEEPEST_STEPS {
                let message = format!(
                    "past the limit of {MOST_STEPS} steps in all, nested {DEEPEST_STEPS} deep"
                );
                self.problems.push(Problem::at(
                    place,
                    message,
                    "move the sequence into a script",
                ));
                (steps, depth) = (0, 0);
                break;
            }
            self.absorb(index, step, &place);
        }
        self.visits[index] = Visit::Done { steps, depth };
        self.visits[index]
    }

    fn absorb(&mut self, index: usize, step: usize, place: &str) {
        let Ok([command, step]) = self.commands.get_disjoint_mut([index, step]) else {
            return;
        };
        command.risk = command.risk.max(step.risk);
        for argument in &step.arguments {
            match command
                .arguments
                .iter()
                .find(|known| known.name == argument.name)
            {
                None => command.arguments.push(argument.clone()),
                Some(known) if agree(known, argument) => {}
                Some(_) => {
                    let message = format!(
                        "this step declares {} differently from an earlier one",
                        quote(&argument.name)
                    );
                    self.problems.push(Problem::at(
                        place,
                        message,
                        "give both the same type, constraints and default, or rename one",
                    ));
                }
            }
        }
    }
}

fn agree(one: &Argument, other: &Argument) -> bool {
    let essence = |argument: &Argument| super::raw::Argument {
        description: None,
        kind: Some(argument.kind),
        optional: Some(argument.optional),
        list: Some(argument.list),
        allow_leading_dash: Some(argument.allow_leading_dash),
        ..argument.written.clone()
    };
    essence(one) == essence(other)
}
