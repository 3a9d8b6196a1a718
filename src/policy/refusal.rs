//! Every reason for which a call is refused, and the words for each.

use std::path::PathBuf;

use thiserror::Error;

use crate::config::BadValue;
use crate::output::Quoted;
use crate::text::{count, list};

/// An agent's own text is held only as `Quoted`, so it is masked before it is cut short.
#[derive(Error, Debug)]
pub enum Refusal {
    #[error("unknown tool")]
    UnknownTool,
    #[error("{}", lines(.0))]
    Arguments(Vec<ArgumentFault>),
    #[error("{subject}{reason}. `{tool}` takes {}.", list(.names))]
    BuiltInArguments {
        tool: String,
        subject: String,
        reason: String,
        names: Vec<String>,
    },
    #[error("`{0}` is marked `dangerous`, and the server was started without --allow-dangerous.")]
    Dangerous(String),
    #[error("{0} is not among the commands that `ask` may run.")]
    NotForAsk(Quoted),

    #[error("`worktree` can't be {given}: it must be the folder of one of this repository's worktrees. {}", known_worktrees(.known))]
    NoSuchWorktree { given: Quoted, known: Vec<String> },

    #[error("the user declined. Don't call it again unless they ask.")]
    SaidNo,
    #[error("what was typed is not the name `{0}`, so the call was not confirmed.")]
    Mistyped(String),
    #[error("{}", describe_unanswered(.tool, .needs, *.why))]
    Unanswered {
        tool: String,
        needs: Vec<Need>,
        why: NoAnswer,
    },
    #[error("the config changed again while the question was open. Call again.")]
    ChangedMeanwhile,
    #[error("this answer has expired, was used already, or is for another call. Call again.")]
    SpentAnswer,

    #[error(
        "there is no run {0}. Use the ID after run= in a reply. The oldest runs expire, and all \
         do when the server restarts; if this one has, call the command again."
    )]
    NoSuchRun(Quoted),
    #[error("`toLine` is before `fromLine`. Swap them.")]
    BackwardRange,
    #[error(
        "`search` is not a regular expression. Put \\ before any of ()[]{{}}.*+?|^$ to match it \
         literally.\n{0}"
    )]
    BadSearch(regex::Error),
    #[error("line {line} is past the end: there are {}. Ask for lines 1-{total}. {status}.", count(*.total, "line"))]
    PastTheEnd {
        line: u64,
        total: u64,
        status: String,
    },
    #[error("line {line} is past the end: there are {}. Ask for lines 1-{total}, or pass `wait`. {status}.", count(*.total, "line"))]
    NotWrittenYet {
        line: u64,
        total: u64,
        status: String,
    },

    #[error("`text` is over the limit of 64 KiB. Send it in parts.")]
    InputTooLong,
    #[error("{status}. Call it again to start it anew.")]
    ReplEnded { status: String },
    #[error("`{0}` takes no input: only a command with \"repl\": true does.")]
    NotARepl(String),
    #[error(
        "`{0}` was changed or removed in the config after it started. Call it again to restart it."
    )]
    ReplChanged(String),
}

/// What a call can't go on without.
#[derive(Debug)]
pub enum Need {
    /// `trust` is the command line that gives it.
    Approval {
        trust: String,
        trouble: Option<String>,
    },
    Waiver {
        trust: String,
        gaps: Vec<crate::process::Gap>,
    },
    Confirmation,
}

/// What happened to a question, short of a person's yes or no.
#[derive(Error, Clone, Copy, Debug)]
pub enum NoAnswer {
    #[error("This client can't ask questions, so the user can't be asked here.")]
    ClientCannotAsk,
    #[error("The client declined the question, perhaps without showing it to anyone.")]
    Declined,
    #[error("The question was dismissed without an answer.")]
    Dismissed,
    #[error("The client accepted the question without an answer from a person.")]
    Empty,
    #[error("No answer to the question came back.")]
    Lost,
    #[error("There is no terminal to ask on. Pass --yes.")]
    NoTerminal,
    #[error("It was not confirmed.")]
    NotConfirmed,
    #[error("Gemini made this call, so there is no person to ask.")]
    NoPerson,
}

#[derive(Error, Debug)]
pub enum ArgumentFault {
    #[error("unknown argument {given}: `{tool}` takes {}.{suggestion}", all_or_none(.declared))]
    Unknown {
        given: Quoted,
        tool: String,
        declared: Vec<String>,
        suggestion: String,
    },
    #[error("missing argument `{0}`. Pass a value for it.")]
    Missing(String),
    #[error("argument `{name}` {fault}")]
    Invalid { name: String, fault: BadValue },
    #[error("argument `{name}` {hazard}")]
    Unsafe { name: String, hazard: Hazard },
}

const NARROW_IT: &str = "The config must give it a numeric `type`, an `enum` or a `pattern`, or the command a `risk` of `confirm`.";
const QUOTE_IT: &str = "The command uses it without quotes; a person can fix that in the config.";

/// How a valid value could be more than data. Each message completes "argument `NAME` ...".
#[derive(Error, Debug)]
pub enum Hazard {
    #[error("is run as code by `{0}`, so any value could run anything. {NARROW_IT}")]
    Code(String),
    #[error(
        "may be run as code by `{0}`: its text evaluates code, or is too intricate to check. {NARROW_IT}"
    )]
    MaybeCode(String),
    #[error("is used in arithmetic, so it must be an integer, not {0}.")]
    Arithmetic(Quoted),
    #[error(
        "begins with `-`, so it would be read as an option. Pass a value without it, or have a \
         person set `allowLeadingDash`."
    )]
    Option,
    #[error(
        "begins with `-`, so it would be read as an option. Put `./` before it, or have a person \
         set `allowLeadingDash`."
    )]
    PathAsOption,
    #[error("can't hold spaces or any of `*?[\\`. {QUOTE_IT}")]
    UnquotedPath,
    #[error("can't hold the word {0}, which could become an option. {QUOTE_IT}")]
    UnquotedWord(Quoted),
    #[error(
        "can't be {0}: many programs would read options from that file. Pass a value without the `@`."
    )]
    OptionsFile(Quoted),
    #[error("can't have {part} there, which {outcome}. Pass a value without it.")]
    Meaning { part: String, outcome: &'static str },
    #[error(
        "can't be {0}, which exists outside the project. If it is not a path, a person can allow it by writing `\"type\": \"string\"` in the config."
    )]
    NamesOutside(Quoted),
    #[error("can't be {0}, which leads into a credential store.")]
    Credentials(Quoted),
    #[error(
        "can't hold {0:?}, as cmd.exe reads this command's values and would act on it. Pass a value without it."
    )]
    RunByCmd(char),
    #[error(
        "could be split into several words by an older PowerShell. Remove its double quotes and, if it has spaces, its last backslash."
    )]
    SplitByPowerShell,
    #[error(
        "can't hold `*`, `?` or `[`, or begin with `~`, as PowerShell would expand it to other names. Write the names out."
    )]
    ExpandedByPowerShell,
    #[error(
        "can't be {0}, which Windows would take for another file or a device. Pass the file's plain, full name."
    )]
    Alias(Quoted),
    #[error("is empty. Pass a path, such as `.`.")]
    EmptyPath,
    #[error("leads through a loop of symlinks.")]
    LinkLoop,
    #[error("leads outside the project: {given}. Pass a path inside {}.", .root.display())]
    Outside { given: Quoted, root: PathBuf },
    #[error("can't be {0}: `.git`, the config and its `envFile` are off limits.")]
    OffLimits(Quoted),
}

impl From<ArgumentFault> for Refusal {
    fn from(fault: ArgumentFault) -> Self {
        Self::Arguments(vec![fault])
    }
}

fn lines(faults: &[ArgumentFault]) -> String {
    let lines: Vec<_> = faults.iter().map(ToString::to_string).collect();
    lines.join("\n")
}

fn known_worktrees(known: &[String]) -> String {
    match known {
        [] => "The project is not in a git repository.".into(),
        _ => format!("They are: {}", list(known)),
    }
}

fn all_or_none(names: &[String]) -> String {
    if names.is_empty() {
        "none".into()
    } else {
        list(names)
    }
}

fn describe_unanswered(tool: &str, needs: &[Need], why: NoAnswer) -> String {
    let mut sentences: Vec<String> = needs.iter().map(|need| need.describe(tool)).collect();
    sentences.push(why.to_string());
    // The remedies lead to a terminal, where these two come from.
    if !matches!(why, NoAnswer::NoTerminal | NoAnswer::NotConfirmed) {
        sentences.extend(needs.iter().map(|need| need.remedy(tool)));
    }
    sentences.dedup();
    sentences.join(" ")
}

fn ask_for_trust(command: &str) -> String {
    format!("Ask the user to run `{command}` in a terminal.")
}

impl Need {
    fn describe(&self, tool: &str) -> String {
        match self {
            Self::Approval { .. } => {
                format!("`{tool}` depends on changes to the config that no person has approved.")
            }
            Self::Waiver { gaps, .. } => {
                let gaps: Vec<_> = gaps.iter().map(ToString::to_string).collect();
                format!(
                    "This machine can't enforce the whole sandbox, and no person has accepted that `{tool}` could: {}.",
                    gaps.join("; ")
                )
            }
            Self::Confirmation => format!("`{tool}` needs a person to confirm each call."),
        }
    }

    fn remedy(&self, tool: &str) -> String {
        match self {
            Self::Approval {
                trust,
                trouble: Some(trouble),
            } => format!("{}\n{trouble}", ask_for_trust(trust)),
            Self::Approval {
                trust,
                trouble: None,
            }
            | Self::Waiver { trust, .. } => ask_for_trust(trust),
            Self::Confirmation => format!("The user can run `mcp-cli run {tool}` in a terminal."),
        }
    }
}
