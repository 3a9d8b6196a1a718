//! Scripts for PowerShell and cmd.exe. Each is rewritten as sh, closely enough to see which program
//! gets which argument. What sh has no word for is judged from the text, on the safe side.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::Script;
use crate::process::Dialect;

/// PowerShell reads a variable's value again only through one of these.
const POWERSHELL_EVALUATES: &str = r#"(?ix-u)
    \b(?: iex | invoke-expression | icm | invoke-command | ii | invoke-item | start | saps | start-process
        | start-job | scriptblock | invokescript | expandstring | add-type | import-module | set-alias | new-alias )\b
    | (?: ^ | [\s;({|] ) [&.] \s* ["$(] | --%"#;

/// With these, cmd.exe runs a word that doesn't begin a command.
const CMD_EVALUATES: &str = r"(?i-u)(?:^|[\s&|(@])(?:start|for|if|forfiles)\s";

fn compile(pattern: &str) -> Regex {
    Regex::new(pattern).expect("the pattern is valid")
}

impl Script {
    pub fn analyze_in(dialect: Dialect, text: &str) -> Self {
        match dialect {
            Dialect::Sh | Dialect::Other => Self::analyze(text),
            Dialect::PowerShell => Self::analyze_powershell(text),
            Dialect::Cmd => Self::analyze_cmd(text),
        }
    }

    fn analyze_powershell(text: &str) -> Self {
        static PATTERNS: LazyLock<[Regex; 4]> = LazyLock::new(|| {
            let variable = r"(?i-u)\$env:(\w+)|\$\{env:(\w+)\}";
            let list = r"(?i-u)[$@]args\b";
            let assignment = r"(?-u)\$\{?(\w+)\}?\s*=\s*";
            [variable, list, assignment, POWERSHELL_EVALUATES].map(compile)
        });
        let [variable, list, assignment, evaluates] = &*PATTERNS;
        let as_sh = text.replace('\\', "/").replace('`', "\\");
        let as_sh = expand_as_sh(variable, &as_sh);
        let as_sh = list.replace_all(&as_sh, "$$@");
        let mut script = Self::analyze(&assignment.replace_all(&as_sh, "$1="));
        script.doubt.code |= evaluates.is_match(text);
        // PowerShell doesn't split a value into words.
        for usage in script.uses.values_mut().chain([&mut script.doubt]) {
            usage.unquoted = false;
        }
        script.is_caseless = true;
        script
    }

    fn analyze_cmd(text: &str) -> Self {
        static PATTERNS: LazyLock<[Regex; 3]> = LazyLock::new(|| {
            let variable = r"%([[:word:]]+)(?::[^%]*)?%|!([[:word:]]+)(?::[^!]*)?!";
            [variable, r"(?i-u)@|\bcall\s", CMD_EVALUATES].map(compile)
        });
        let [variable, prefix, evaluates] = &*PATTERNS;
        let as_sh = text
            .replace('\\', "/")
            .replace(['\'', '`', '$', '#', '^'], "_");
        let as_sh = prefix.replace_all(&as_sh, "").replace("%*", "\"$@\"");
        let mut script = Self::analyze(&expand_as_sh(variable, &as_sh));
        script.doubt.code |= evaluates.is_match(text);
        script.is_caseless = true;
        script
    }
}

/// `variable` has the name in one of its two groups.
fn expand_as_sh<'a>(variable: &Regex, text: &'a str) -> Cow<'a, str> {
    variable.replace_all(text, |found: &Captures| {
        let name = found
            .get(1)
            .or(found.get(2))
            .map_or("", |name| name.as_str());
        format!("${{{name}}}")
    })
}
