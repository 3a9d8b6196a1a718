//! A difference between the config and what was approved, and how it is shown to a person.

use std::fmt::Write;

use super::record::Facts;
use crate::config::{Definition, Subject};
use crate::text::{escape, escape_lines};

#[derive(Clone)]
pub struct Change {
    pub(super) now: Definition,
    pub(super) before: Option<Facts>,
}

impl Change {
    pub fn subject(&self) -> &Subject {
        &self.now.subject
    }

    /// How many there are, and of what.
    pub fn summarize(changes: &[Self]) -> String {
        format!(
            "{} ({})",
            crate::text::count(changes.len(), "change"),
            Self::list(changes)
        )
    }

    pub fn list(changes: &[Self]) -> String {
        crate::text::list(changes.iter().map(|change| change.subject().to_string()))
    }

    /// Indented by four, which clients that render Markdown show as it is.
    pub fn describe(changes: &[Self]) -> String {
        let mut text = String::new();
        for change in changes {
            let subject = &change.now.subject;
            let _ = match (subject, &change.before) {
                (Subject::Setting(_), _) => writeln!(text, "    top level:"),
                (Subject::Command(_), None) => writeln!(text, "    {subject} (new):"),
                (Subject::Command(_), Some(_)) => writeln!(text, "    {subject}:"),
            };
            change.write_lines(&mut text);
        }
        text
    }

    fn write_lines(&self, text: &mut String) {
        let mut line = |sign: char, label: &str, value: Option<&str>| {
            let value = value.map_or(String::new(), |value| {
                format!(": {}", escape_lines(value, &format!("      {sign}   ")))
            });
            let _ = writeln!(text, "      {sign} {}{value}", escape(label));
        };
        let empty = Facts::new();
        let before = self.before.as_ref().unwrap_or(&empty);
        let mut facts: Vec<_> = self.now.facts.iter().collect();
        facts.sort_by_key(|(label, _)| *label != "command");
        for (label, fact) in facts {
            match before.get(label) {
                // The command is what gives the other changes their meaning.
                Some(old) if old.sha256 == fact.digest && label == "command" => {
                    line(' ', label, Some(&fact.text))
                }
                Some(old) if old.sha256 == fact.digest => {}

                old => {
                    if let Some(old) = old {
                        line('-', label, old.text.as_deref());
                    }
                    line('+', label, Some(&fact.text));
                }
            }
        }
        for (label, old) in before
            .iter()
            .filter(|(label, _)| !self.now.facts.contains_key(*label))
        {
            line('-', label, old.text.as_deref());
        }
    }
}
