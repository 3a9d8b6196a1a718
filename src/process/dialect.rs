//! The kinds of shell, and how each is handed a script and its list of values.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::Environment;

const SH_NAMES: [&str; 7] = ["sh", "bash", "dash", "zsh", "ksh", "mksh", "ash"];

/// Git for Windows reads the first, and MSYS2 the second.
const NO_PATH_CONVERSION: [(&str, &str); 2] =
    [("MSYS_NO_PATHCONV", "1"), ("MSYS2_ARG_CONV_EXCL", "*")];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    Sh,
    PowerShell,
    Cmd,
    /// Any other program. It is given the words that sh would be, as it may well start one.
    Other,
}

impl Dialect {
    /// `shell` is the program and its flags; `None` for the platform's `sh -c`.
    pub fn of(shell: Option<&[String]>) -> Self {
        let Some([program, flags @ ..]) = shell else {
            return Self::Sh;
        };
        let file = program
            .rsplit(['/', '\\'])
            .next()
            .unwrap_or(program)
            .to_ascii_lowercase();
        let runs_file = flags
            .last()
            .is_some_and(|flag| flag.len() > 1 && "-file".starts_with(&flag.to_ascii_lowercase()));
        match file.trim_end_matches(".exe") {
            "cmd" => Self::Cmd,
            "pwsh" | "powershell" if !runs_file => Self::PowerShell,
            name if SH_NAMES.contains(&name) => Self::Sh,
            _ => Self::Other,
        }
    }

    /// The words that follow the shell's flags. PowerShell and cmd.exe take all of theirs for the
    /// script, so the list is written into it: as `$args`, and in place of `%*`.
    pub fn words(self, script: &str, name: &str, list: &[String]) -> Vec<String> {
        match self {
            Self::Sh | Self::Other => [&[script.into(), name.into()], list].concat(),
            Self::PowerShell if list.is_empty() => vec![script.into()],
            Self::PowerShell => {
                let items: Vec<_> = list.iter().map(|item| quote_for_powershell(item)).collect();
                vec![format!("$args = @({}); {script}", items.join(", "))]
            }
            Self::Cmd => {
                let items: Vec<_> = list.iter().map(|item| quote_for_cmd(item)).collect();
                vec![with_list_for_cmd(script, &items.join(" "))]
            }
        }
    }

    /// Git's sh rewrites what looks like a Unix path as it starts a Windows program, so that
    /// `/api/users` arrives as `C:/Program Files/Git/api/users`. Scripts rely on that to find their own
    /// files, so it is turned off only for a call with a value that it could change.
    pub fn keep_values_literal<'a>(
        self,
        environment: &mut Environment,
        mut values: impl Iterator<Item = &'a String>,
    ) {
        if !cfg!(windows) || self != Self::Sh {
            return;
        }
        if values.any(|value| may_pass_for_unix_path(value)) {
            for (name, value) in NO_PATH_CONVERSION {
                environment.set(name, value);
            }
        }
        let names = environment.names_set().filter(|name| *name != "PATH");
        let chosen = environment
            .get("MSYS2_ENV_CONV_EXCL")
            .and_then(|names| names.to_str());
        let names = chosen
            .into_iter()
            .chain(names)
            .collect::<Vec<_>>()
            .join(";");
        environment.set("MSYS2_ENV_CONV_EXCL", names);
    }
}

pub fn remedy_for_missing_shell(shell: Option<&[String]>) -> &'static str {
    if cfg!(windows) && Dialect::of(shell) == Dialect::Sh {
        "Install Git for Windows, which has it, or set `shell` to \
         [\"powershell\", \"-NoProfile\", \"-Command\"] or [\"cmd\", \"/d\", \"/c\"]."
    } else {
        "Correct `shell`, or add its folder to `extraPath`."
    }
}

/// Puts `list` in place of each `%*`, but not where the `%` closes a variable, as in `%NAME%*.txt`.
pub fn with_list_for_cmd(script: &str, list: &str) -> String {
    static PARTS: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"%\*|%[[:word:]]+(?::[^%]*)?%").expect("the pattern is valid")
    });
    let replace = |part: &Captures| if &part[0] == "%*" { list } else { &part[0] }.to_owned();
    PARTS.replace_all(script, replace).into_owned()
}

/// cmd.exe runs such a file, and reads its arguments as a line of its own language.
pub fn is_batch_file(name: &str) -> bool {
    let ending = name.rsplit_once('.').map_or("", |(_, ending)| ending);
    ending.eq_ignore_ascii_case("cmd") || ending.eq_ignore_ascii_case("bat")
}

fn may_pass_for_unix_path(value: &str) -> bool {
    let is_plain_relative = value.starts_with(|c: char| c.is_ascii_alphanumeric() || c == '.')
        && value
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || "_-./".contains(c));
    value.contains('/') && !is_plain_relative
}

/// PowerShell takes typographic quotes for plain ones.
fn quote_for_powershell(text: &str) -> String {
    let mut quoted = String::from("'");
    for character in text.chars() {
        if "'‘’‚‛".contains(character) {
            quoted.push(character);
        }
        quoted.push(character);
    }
    quoted + "'"
}

/// The text holds nothing that cmd.exe acts on within quotes: such values are refused. The program
/// that it starts would take a last backslash for an escape of the closing quote.
fn quote_for_cmd(text: &str) -> String {
    let last_backslashes = &text[text.trim_end_matches('\\').len()..];
    format!("\"{text}{last_backslashes}\"")
}
