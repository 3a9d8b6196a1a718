//! The config's text: parsing it, and pointing at places in it.

use std::ops::Range;
use std::path::PathBuf;

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};
use jsonc_parser::common::Ranged;
use jsonc_parser::errors::{ParseError, ParseErrorKind};
use jsonc_parser::{CollectOptions, ParseOptions, ast};
use serde_json::{Map, Value};

use super::Platform;
use super::problem::{Place, Problem, Severity};
use crate::output::Secrets;
use crate::text::{count, escape, quote};

/// Keeps a hostile file from exhausting the stack.
const DEEPEST_NESTING: usize = 64;

/// Nobody reads more, and each takes a screenful.
const MOST_SHOWN: usize = 1000;

/// What VS Code allows: comments and trailing commas, and nothing else beyond JSON.
pub const JSONC: ParseOptions = ParseOptions {
    allow_comments: true,
    allow_trailing_commas: true,
    allow_loose_object_property_names: false,
    allow_missing_commas: false,
    allow_single_quoted_strings: false,
    allow_hexadecimal_numbers: false,
    allow_unary_plus_numbers: false,
    allow_bare_decimal_point_numbers: false,
    allow_non_finite_numbers: false,
    allow_extended_string_escapes: false,
};

#[derive(Clone, PartialEq)]
pub struct Source {
    pub path: PathBuf,
    pub text: String,
    /// Whose block a pointer leads into, where that has the key.
    pub(super) platform: Platform,
    pub(super) included: Vec<Source>,
}

impl Source {
    /// If not, every system reads it alike.
    pub fn may_have_blocks(&self) -> bool {
        Platform::ALL
            .iter()
            .any(|platform| self.text.contains(platform.key()))
            || self.included.iter().any(Self::may_have_blocks)
    }

    pub fn new(path: PathBuf, text: String) -> Self {
        Self {
            path,
            text,
            platform: Platform::CURRENT,
            included: Vec::new(),
        }
    }

    pub fn has_includes(&self) -> bool {
        !self.included.is_empty()
    }

    /// The file that a pointer leads into.
    pub fn file_of(&self, pointer: &str) -> &Self {
        let number = pointer
            .split('/')
            .next()
            .and_then(|number| number.parse::<usize>().ok());
        number
            .and_then(|number| self.included.get(number))
            .unwrap_or(self)
    }

    /// Each file, with those of the problems that are in it.
    fn by_file<'a>(
        &'a self,
        problems: &'a [Problem],
    ) -> impl Iterator<Item = (&'a Self, Vec<&'a Problem>)> {
        [self].into_iter().chain(&self.included).map(move |file| {
            let is_here = |problem: &&Problem| {
                let (Place::Value(start) | Place::Key(start) | Place::Bytes(start, _)) =
                    &problem.place;
                std::ptr::eq(self.file_of(start), file)
            };
            (
                file,
                problems.iter().take(MOST_SHOWN).filter(is_here).collect(),
            )
        })
    }
    fn tree(&self) -> Result<Option<ast::Value<'_>>, ParseError> {
        Ok(jsonc_parser::parse_to_ast(&self.text, &CollectOptions::default(), &JSONC)?.value)
    }

    /// `None` after a syntax error. Lesser problems are added and parsing goes on.
    pub fn parse(&self, problems: &mut Vec<Problem>) -> Option<Value> {
        let problem = match self.tree() {
            Ok(Some(tree)) => return Some(convert(tree, 1, Numbers::Parsed, problems)),
            Ok(None) => Problem::new(
                Place::Bytes(String::new(), 0..0),
                "the file is empty",
                r#"start from { "commands": ["git status"] }"#,
            ),
            Err(error) => self.syntax_problem(&error),
        };
        problems.push(problem);
        None
    }

    fn syntax_problem(&self, error: &ParseError) -> Problem {
        let range = error.range().start..error.range().end;
        let (before, after) = self
            .text
            .split_at(self.text.floor_char_boundary(range.start));
        let in_bracketed_env_vars = before.rsplit_once("\"envVars\"").is_some_and(|(_, rest)| {
            rest.trim_start_matches([':', ' ', '\t', '\r', '\n'])
                .starts_with('[')
                && !rest.contains(']')
        });
        let fix = match error.kind() {
            ParseErrorKind::NestingDepthExceeded => return too_deep(range),
            _ if in_bracketed_env_vars => {
                r#"`envVars` takes braces: "envVars": { "NAME": "value" }"#
            }
            _ if after.starts_with(['“', '”', '‘', '’', '\'']) => {
                "use straight double quotes"
            }
            ParseErrorKind::ExpectedComma => {
                r#"add a comma; or, for a quote inside a string, write \""#
            }
            ParseErrorKind::String(_) => {
                r#"end the string on its line, and write \\ for a backslash and \" for a quote"#
            }
            ParseErrorKind::ExpectedStringObjectProperty | ParseErrorKind::UnexpectedWord => {
                "put it in double quotes"
            }
            ParseErrorKind::UnterminatedArray => "close it with `]`",
            ParseErrorKind::UnterminatedObject => "close it with `}`",
            _ => "the file must be JSON; // comments and trailing commas are allowed",
        };
        let mut message = error.kind().to_string();
        if let Some(initial) = message.get_mut(..1) {
            initial.make_ascii_lowercase();
        }
        Problem::new(Place::Bytes(String::new(), range), message, fix)
    }

    /// The problems in file order, each with its bytes.
    fn locate<'a>(&self, problems: Vec<&'a Problem>) -> Vec<(Range<usize>, &'a Problem)> {
        let tree = self.tree().ok().flatten();
        let find = |pointer: &str, key| {
            tree.as_ref()
                .map_or(0..0, |tree| find(tree, pointer, self.platform, key))
        };
        let mut located: Vec<_> = problems
            .into_iter()
            .map(|problem| match &problem.place {
                Place::Value(pointer) => (find(pointer, Side::Value), problem),
                Place::Key(pointer) => (find(pointer, Side::Key), problem),
                Place::Bytes(_, range) => (
                    self.text.floor_char_boundary(range.start)..range.end,
                    problem,
                ),
            })
            .collect();
        located.sort_by_key(|(range, _)| range.start);
        located
    }

    pub fn shown_path(&self) -> String {
        let nearby = std::env::current_dir()
            .ok()
            .and_then(|here| self.path.strip_prefix(here).ok());
        escape(&nearby.unwrap_or(&self.path).to_string_lossy())
    }

    /// The line of the value at a JSON pointer.
    pub fn line_of(&self, pointer: &str) -> usize {
        let start = self.tree().ok().flatten().map_or(0, |tree| {
            find(&tree, pointer, self.platform, Side::Value).start
        });
        self.text[..start].split('\n').count()
    }

    /// The first problem on one line.
    pub fn summarize(&self, problems: &[Problem]) -> String {
        let first = self
            .by_file(problems)
            .find_map(|(file, own)| Some((file, file.locate(own).into_iter().next()?)));
        let Some((file, (range, problem))) = first else {
            return String::new();
        };
        let before = &file.text[..range.start];
        let column = before
            .rsplit('\n')
            .next()
            .map_or(0, |line| line.chars().count())
            + 1;
        let others = if problems.len() > 1 {
            format!(" (and {} more)", problems.len() - 1)
        } else {
            String::new()
        };
        format!(
            "{}:{}:{column}: {}{others}",
            file.shown_path(),
            before.split('\n').count(),
            problem.message
        )
    }

    /// As a compiler would, in colour. `anstream` removes that where it is unwanted.
    pub fn render(&self, problems: &[Problem], severity: Severity) -> String {
        let mut report: String = self
            .by_file(problems)
            .map(|(file, own)| file.render_own(own, severity))
            .collect();
        if let Some(hidden @ 1..) = problems.len().checked_sub(MOST_SHOWN) {
            report += &format!("{} not shown\n", count(hidden, "more problem"));
        }
        report
    }

    fn render_own(&self, problems: Vec<&Problem>, severity: Severity) -> String {
        let level = if severity == Severity::Error {
            Level::ERROR
        } else {
            Level::WARNING
        };
        let (path, text) = (self.shown_path(), Secrets::blank_out_in_json(&self.text));
        let (mut report, mut line, mut counted) = (String::new(), 1, 0);
        for (range, problem) in self.locate(problems) {
            let start = text[..range.start].rfind('\n').map_or(0, |at| at + 1);
            let end = text[range.start..]
                .find(['\r', '\n'])
                .map_or(text.len(), |at| range.start + at);
            line += text[counted..start].matches('\n').count();
            counted = start;
            let span = range.start - start..text.ceil_char_boundary(range.end).min(end) - start;
            let snippet = Snippet::source(&text[start..end])
                .line_start(line)
                .path(&path);
            let group = (level.clone().primary_title(&problem.message))
                .element(snippet.annotation(AnnotationKind::Primary.span(span)))
                .element(Level::HELP.message(&problem.fix));
            report += &Renderer::styled().term_width(100).render(&[group]);
            report += "\n\n";
        }
        report
    }
}

fn too_deep(range: Range<usize>) -> Problem {
    let message = format!("nested deeper than the limit of {DEEPEST_NESTING} levels");
    Problem::new(
        Place::Bytes(String::new(), range),
        message,
        "no setting needs this depth; look for unclosed brackets",
    )
}

#[derive(Clone, Copy, PartialEq)]
enum Numbers {
    Parsed,
    /// As their text, so that version `3.10` doesn't turn into `3.1`.
    AsWritten,
}

#[derive(Clone, Copy, PartialEq)]
enum Side {
    Key,
    Value,
}

fn convert(node: ast::Value, depth: usize, numbers: Numbers, problems: &mut Vec<Problem>) -> Value {
    let span = |node: &dyn Ranged| node.range().start..node.range().end;
    match node {
        ast::Value::Object(_) | ast::Value::Array(_) if depth > DEEPEST_NESTING => {
            problems.push(too_deep(span(&node)));
            Value::Null
        }
        ast::Value::StringLit(text) => text.value.into(),
        ast::Value::NumberLit(number) if numbers == Numbers::AsWritten => number.value.into(),
        ast::Value::NumberLit(number) => match number.value.parse::<f64>() {
            // JSON Schema counts `1.0` as an integer, and serde doesn't.
            Ok(whole) if whole.fract() == 0.0 && whole.abs() < 9e15 => (whole as i64).into(),
            Ok(other) if other.is_finite() => other.into(),
            _ => number.value.into(),
        },
        ast::Value::BooleanLit(boolean) => boolean.value.into(),
        ast::Value::NullKeyword(_) => Value::Null,
        ast::Value::Array(array) => array
            .elements
            .into_iter()
            .map(|item| convert(item, depth + 1, numbers, problems))
            .collect(),
        ast::Value::Object(object) => {
            let mut fields = Map::with_capacity(object.properties.len());
            for ast::ObjectProp { name, value, .. } in object.properties {
                let key = name.as_str();
                let holds_text = matches!(key, "envVars" | "default" | "enum")
                    || key == "arguments" && matches!(value, ast::Value::Object(_));
                let numbers = if holds_text {
                    Numbers::AsWritten
                } else {
                    numbers
                };
                let value = convert(value, depth + 1, numbers, problems);
                if fields.insert(key.into(), value).is_some() {
                    let message = format!("duplicate key {}", quote(key));
                    problems.push(Problem::new(
                        Place::Bytes(String::new(), span(&name)),
                        message,
                        "remove one of the two",
                    ));
                }
            }
            fields.into()
        }
    }
}

fn find(mut node: &ast::Value, pointer: &str, platform: Platform, side: Side) -> Range<usize> {
    let mut key = None;
    for segment in pointer.split('/').skip(1) {
        let segment = segment.replace("~1", "/").replace("~0", "~");
        let child = match node {
            ast::Value::Object(object) => {
                let in_block = object
                    .get_object(platform.key())
                    .and_then(|block| block.get(&segment));
                in_block
                    .or(object.get(&segment))
                    .map(|field| (Some(field.name.range()), &field.value))
            }
            ast::Value::Array(array) => segment
                .parse()
                .ok()
                .and_then(|index: usize| Some((None, array.elements.get(index)?))),
            _ => None,
        };
        let Some(child) = child else { break };
        (key, node) = child;
    }
    let range = match (side, key) {
        (Side::Key, Some(key)) => key,
        _ => node.range(),
    };
    range.start..range.end
}
