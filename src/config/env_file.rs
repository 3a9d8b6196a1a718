//! The variables that a list of dotenv files sets.

use std::collections::BTreeMap;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use super::dotenv::{self, Fault, Line, Piece, Reference};
use super::seen::{Decoded, Seen};
use super::{TOKEN_NAME, digest};
use crate::output::{Secrets, is_secret, is_secret_name};
use crate::text::with_newlines;

/// Keeps values that each repeat the one before from filling memory.
const MOST_EXPANDED: usize = 4 * 1024 * 1024;

/// Keeps references within references from exhausting the stack.
const DEEPEST_REFERENCE: usize = 16;

const HIDDEN: &str = "[masked]";

#[derive(Default)]
pub struct EnvFiles {
    pub variables: BTreeMap<String, Variable>,
    pub skipped: Vec<Skipped>,
    /// Files that exist and can't be read at all.
    pub(super) unreadable: Vec<(PathBuf, io::Error)>,
    expanded: usize,
}

pub struct Skipped {
    pub file: PathBuf,
    pub line: usize,
    pub fault: Fault,
}

#[derive(Default)]
pub struct Variable {
    pub value: String,
    /// The value for a person to approve: without plain tokens, a URL's password or anything inherited.
    pub(super) shown: String,
    /// What an approval is of. It leaves out a plain token, which can so be rotated unasked.
    pub(super) essence: String,
    /// The digest that format 1 of the approvals has of the variable, by which those are migrated.
    pub(super) format_1_origin: String,
}

/// What a file is read with.
pub(super) struct Context<'a> {
    /// The top level's variables, for a command's own files.
    pub top: Option<&'a EnvFiles>,
    /// It learns every text in the files, also those that are skipped or replaced by a later line.
    pub secrets: &'a Secrets,
}

impl EnvFiles {
    /// A later file wins, and can refer to an earlier one.
    pub(super) fn read(paths: &[PathBuf], context: &Context, seen: &mut Vec<Seen>) -> Self {
        let mut files = Self::default();
        for path in paths {
            match Seen::read_leniently(path, seen) {
                Ok(decoded) => files.add_file(path, &decoded, context),
                Err(error) if error.kind() == ErrorKind::NotFound => {}
                Err(error) => files.unreadable.push((path.clone(), error)),
            }
        }
        files
    }

    pub fn values(&self) -> impl Iterator<Item = (&str, &str)> {
        self.variables
            .iter()
            .map(|(name, variable)| (name.as_str(), variable.value.as_str()))
    }

    fn add_file(&mut self, path: &Path, decoded: &Decoded, context: &Context) {
        let text = with_newlines(&decoded.text);
        let mut texts = Vec::new();
        for line in dotenv::lines(&text) {
            // `cat` shows a value as it is written, and a shell that reads the file unescapes it.
            if !line.written.replace(r"\$", "").contains("${") {
                texts.push((line.name, line.written.to_owned()));
                texts.push((line.name, line.written.replace(r"\$", "$")));
            }
            match self.evaluate(&line, context) {
                Ok(variable) => {
                    texts.push((line.name, variable.value.clone()));
                    self.variables.insert(line.name.into(), variable);
                }
                Err(fault) => {
                    texts.push((line.name, line.written.to_owned()));
                    self.skipped.push(Skipped {
                        file: path.into(),
                        line: line.number,
                        fault,
                    });
                }
            }
        }
        let texts = || texts.iter().map(|(name, text)| (*name, text.as_str()));
        context.secrets.learn(texts());
        if decoded.is_utf16 {
            context.secrets.learn_spaced_out(texts());
        }
    }

    fn evaluate(&mut self, line: &Line, context: &Context) -> Result<Variable, Fault> {
        let mut variable = Variable::default();
        let has_secret_name = is_secret_name(line.name);
        let mut is_literal = true;
        for piece in dotenv::pieces(line.written, line.quote?) {
            match piece? {
                Piece::Literal(c) => {
                    variable.value.push(c);
                    variable.shown.push(c);
                    variable.essence.push(c);
                    variable
                        .format_1_origin
                        .extend((!has_secret_name).then_some(c));
                }
                Piece::Reference(reference) => {
                    let used = self.expand(&reference, context, 0)?;
                    is_literal = false;
                    variable.value += &used.value;
                    variable.shown += &used.shown;
                    variable.essence.extend([
                        "\0",
                        reference.written,
                        "\0",
                        &digest(used.essence),
                        "\0",
                    ]);
                    variable.format_1_origin.extend([
                        "\0",
                        reference.written,
                        "\0",
                        &used.format_1_origin,
                        "\0",
                    ]);
                }
            }
        }
        if is_literal && is_plain_token(line.name, &variable.value) {
            variable.shown = HIDDEN.into();
            variable.essence = "\0token".into();
        }
        variable.shown = without_password(&variable.shown);
        Ok(Variable {
            format_1_origin: digest(variable.format_1_origin),
            ..variable
        })
    }

    /// Besides the value, gives what is known of the variables used, where these files set them.
    fn expand(
        &mut self,
        reference: &Reference,
        context: &Context,
        depth: usize,
    ) -> Result<Variable, Fault> {
        let name = reference.name;
        let own = self.variables.get(name);
        let mut essence = own.map(|own| own.essence.clone()).unwrap_or_default();
        let format_1_origin = own
            .map(|own| own.format_1_origin.clone())
            .unwrap_or_default();
        let mut shown = match (own, reference.operator) {
            (Some(own), None) => own.shown.clone(),
            (Some(own), Some(_)) => {
                format!("${{{}, where {name} is {}}}", reference.written, own.shown)
            }
            (None, _) => format!("${{{}}}", reference.written),
        };
        let written = own
            .or_else(|| context.top?.variables.get(name))
            .map(|variable| variable.value.clone());
        let inherited = || {
            if name == TOKEN_NAME {
                None
            } else {
                std::env::var(name).ok()
            }
        };
        let set = written
            .or_else(inherited)
            .filter(|value| !(reference.empty_is_unset && value.is_empty()));
        let value = match (reference.operator, set) {
            (Some(('?', _)), None) => return Err(Fault::Unset),
            (Some(('-', word)), None) | (Some(('+', word)), Some(_)) => {
                let mut value = String::new();
                for piece in dotenv::pieces(word, None) {
                    match piece? {
                        Piece::Literal(c) => value.push(c),
                        Piece::Reference(_) if depth == DEEPEST_REFERENCE => {
                            return Err(Fault::BadReference);
                        }
                        Piece::Reference(inner) => {
                            let inner = self.expand(&inner, context, depth + 1)?;
                            value += &inner.value;
                            essence += &inner.essence;
                            shown += &format!(" (with {})", inner.shown);
                        }
                    }
                }
                value
            }
            (_, set) => set.unwrap_or_default(),
        };
        self.expanded += value.len().max(shown.len());
        if self.expanded > MOST_EXPANDED {
            return Err(Fault::TooLarge);
        }
        Ok(Variable {
            value,
            shown,
            essence,
            format_1_origin,
        })
    }
}

/// A secret that can be neither an option nor shell text.
fn is_plain_token(name: &str, value: &str) -> bool {
    let is_plain = value
        .bytes()
        .all(|byte| byte.is_ascii_alphanumeric() || b"_-.+/=".contains(&byte));
    is_plain && !value.starts_with('-') && is_secret(name, value)
}

/// A password that could be shell text stays, since a person must see that.
fn without_password(text: &str) -> String {
    let hide = || {
        let (scheme, rest) = text.split_once("://")?;
        let (credentials, host) = rest.rsplit_once('@')?;
        let (user, password) = credentials.split_once(':')?;
        let is_inert =
            !password.contains(|c: char| c.is_whitespace() || ";|&$`<>()'\"\\".contains(c));
        let is_port = password
            .split_once('/')
            .is_some_and(|(port, _)| port.parse::<u16>().is_ok());
        (is_inert && !is_port && !user.contains('/'))
            .then(|| format!("{scheme}://{user}:{HIDDEN}@{host}"))
    };
    hide().unwrap_or_else(|| text.into())
}
