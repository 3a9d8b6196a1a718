//! Scripts for PowerShell and cmd.exe. Each is rewritten as sh, closely enough to see which program
//! gets which argument. What sh has no word for is judged from the text, on the safe side.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::Script;
use crate::process::{Dialect, with_list_for_cmd};

/// PowerShell reads a variable's value again only through one of these. The first few count only where
/// a command begins, as `npm start` shows.
const POWERSHELL_EVALUATES: &str = r#"(?imx-u)
    (?: ^ | [;({|=&] ) \s* (?: (?: start | ii | icm ) \s | [&.] \s* ["$(] )
    | \b(?: iex | invoke-expression | invoke-command | invoke-item | saps | start-process | start-job
        | scriptblock | invokescript | expandstring | add-type | import-module | set-alias | new-alias )\b
    | --%"#;

/// With these, cmd.exe runs a word that doesn't begin a command.
const CMD_EVALUATES: &str = r"(?im-u)(?:^|[&|(])[\s@]*(?:call\s+)?(?:start|for|if|forfiles)\b";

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
        static PATTERNS: LazyLock<[Regex; 5]> = LazyLock::new(|| {
            let variable = r"(?i-u)\$env:(\w+)|\$\{env:(\w+)\}";
            let list = r"(?i-u)[$@]args\b";
            let assignment = r"(?-u)\$\{?(\w+)\}?\s*=\s*";
            // To sh, this would be a subshell that runs the value.
            let condition =
                r"(?i-u)\b(?:if|elseif)\s*\(\s*(?:-not\s+|!)?\$\{\w+\}(?u:[^()])*\)\s*\{";
            [variable, list, assignment, condition, POWERSHELL_EVALUATES].map(compile)
        });
        let [variable, list, assignment, condition, evaluates] = &*PATTERNS;
        let as_sh = text.replace('\\', "/").replace('`', "\\");
        let as_sh = expand_as_sh(variable, &as_sh);
        let as_sh = condition.replace_all(&as_sh, "{ ");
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
        // `^` escapes a character or continues a line. Without it, more is seen as a command, never less.
        let text = text
            .replace("^\r\n", "")
            .replace("^\n", "")
            .replace('^', "");
        let as_sh = text.replace('\\', "/").replace(['\'', '`', '$', '#'], "_");
        let as_sh = with_list_for_cmd(&prefix.replace_all(&as_sh, ""), "\"$@\"");
        let mut script = Self::analyze(&expand_as_sh(variable, &as_sh));
        script.doubt.code |= evaluates.is_match(&text);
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
