//! The variables that a list of dotenv files sets.

use std::collections::BTreeMap;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use super::dotenv::{self, Fault, Line, Piece, Reference};
use super::seen::{Decoded, Seen};
use super::{TOKEN_NAME, digest};
use crate::output::{Secrets, is_secret_name};
use crate::text::with_newlines;

/// Keeps values that each repeat the one before from filling memory.
const MOST_EXPANDED: usize = 4 * 1024 * 1024;

/// Keeps references within references from exhausting the stack.
const DEEPEST_REFERENCE: usize = 16;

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
    /// What decides the value, without the text of secrets or of anything inherited.
    /// So rotating a secret needs no approval, and no trace of one is stored.
    pub(super) origin: String,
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
        let is_secret = is_secret_name(line.name);
        for piece in dotenv::pieces(line.written, line.quote?) {
            match piece? {
                Piece::Literal(c) => {
                    variable.value.push(c);
                    variable.origin.extend((!is_secret).then_some(c));
                }
                Piece::Reference(reference) => {
                    let Variable { value, origin } = self.expand(&reference, context, 0)?;
                    variable.value += &value;
                    variable
                        .origin
                        .extend(["\0", reference.written, "\0", &origin, "\0"]);
                }
            }
        }
        Ok(Variable {
            origin: digest(variable.origin),
            ..variable
        })
    }

    /// The origin is that of the variables used, where these files set them.
    fn expand(
        &mut self,
        reference: &Reference,
        context: &Context,
        depth: usize,
    ) -> Result<Variable, Fault> {
        let name = reference.name;
        let own = self.variables.get(name);
        let mut origin = own
            .map(|variable| variable.origin.clone())
            .unwrap_or_default();
        let written = own
            .or_else(|| context.top?.variables.get(name))
            .map(|variable| variable.value.clone());
        let inherited = || std::env::var(name).ok().filter(|_| name != TOKEN_NAME);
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
                            origin += &inner.origin;
                        }
                    }
                }
                value
            }
            (_, set) => set.unwrap_or_default(),
        };
        self.expanded += value.len();
        if self.expanded > MOST_EXPANDED {
            return Err(Fault::TooLarge);
        }
        Ok(Variable { value, origin })
    }
}
