//! The secrets that are known. They only ever grow, so a value that was rotated out stays masked.

use std::collections::BTreeSet;
use std::sync::{Arc, LazyLock, Mutex, OnceLock};

use super::private_key::HEADER_WORDS;
use super::scanner::{Found, Scanner, Trigger};
use super::secret_values::secrets_in;
use super::shapes::{SHAPES, start_of_unfinished};
use super::spelling::{LONGEST_ESCAPE, Secret};
use crate::sync::lock;

/// A scanner filters on as many bytes as its shortest needle has, this many at most. With short
/// needles among the long ones, it stops so often that two scanners are quicker than one.
const LONG_NEEDLE: usize = 4;

/// Files that may come to hold new secrets at any time.
pub trait SecretSource: Send {
    /// Teaches `secrets` whatever has changed since the last call.
    fn report_changes(&mut self, secrets: &Secrets);
}

#[derive(Default)]
pub struct Secrets {
    /// Where these are one call's own: the server's, which apply too.
    shared: Option<Arc<Secrets>>,
    known: Mutex<Arc<Known>>,
    source: Mutex<Option<Box<dyn SecretSource>>>,
}

#[derive(Default)]
struct Known {
    texts: BTreeSet<String>,
    index: OnceLock<Index>,
}

struct Index {
    secrets: Vec<Secret>,
    scanners: Vec<Scanner>,
}

impl Secrets {
    /// For one call, whose own secrets are forgotten with it.
    pub fn beside(shared: Arc<Self>) -> Self {
        Self {
            shared: Some(shared),
            ..Self::default()
        }
    }

    /// Takes whatever is secret in these variables.
    pub fn learn<'a>(&self, variables: impl IntoIterator<Item = (&'a str, &'a str)>) {
        self.add(
            variables
                .into_iter()
                .flat_map(|(name, value)| secrets_in(name, value)),
        );
    }

    /// The same for a file in UTF-16, which `cat` shows with a NUL, and so a space, between characters.
    pub fn learn_spaced_out<'a>(&self, variables: impl IntoIterator<Item = (&'a str, &'a str)>) {
        let spaced_out = |text: String| text.chars().flat_map(|c| [' ', c]).skip(1).collect();
        self.add(
            variables
                .into_iter()
                .flat_map(|(name, value)| secrets_in(name, value))
                .map(spaced_out),
        );
    }

    /// Replaces the source, and learns what it holds now.
    pub fn follow(&self, mut source: Box<dyn SecretSource>) {
        source.report_changes(self);
        *lock(&self.source) = Some(source);
    }

    pub fn refresh(&self) {
        for secrets in self.with_shared() {
            if let Some(source) = &mut *lock(&secrets.source) {
                source.report_changes(secrets);
            }
        }
    }

    fn add(&self, texts: impl Iterator<Item = String>) {
        let mut known = lock(&self.known);
        let new: Vec<_> = texts.filter(|text| !known.texts.contains(text)).collect();
        if !new.is_empty() {
            let texts = known.texts.iter().cloned().chain(new).collect();
            *known = Arc::new(Known {
                texts,
                index: OnceLock::new(),
            });
        }
    }

    fn with_shared(&self) -> impl Iterator<Item = &Self> {
        std::iter::successors(Some(self), |secrets| secrets.shared.as_deref())
    }

    fn all_known(&self) -> impl Iterator<Item = Arc<Known>> {
        self.with_shared()
            .map(|secrets| lock(&secrets.known).clone())
    }

    /// The most bytes that a known secret can take in a text.
    pub(super) fn longest(&self) -> usize {
        let longest = self
            .all_known()
            .filter_map(|known| known.texts.iter().map(String::len).max());
        longest.max().unwrap_or(0) * LONGEST_ESCAPE
    }

    /// Reports everything secret in `text`. Finds may overlap, and only key headers come in order.
    pub(super) fn find(&self, text: &str, report: &mut impl FnMut(Found)) {
        static SHAPES_APART: LazyLock<Scanner> = LazyLock::new(|| {
            Scanner::new(shape_needles().filter(|(needle, _)| is_scanned_apart(needle)))
        });
        match &self.shared {
            Some(shared) => shared.find(text, report),
            None => SHAPES_APART.scan(&[], text, report),
        }
        let known = lock(&self.known).clone();
        let index = known.index.get_or_init(|| {
            let shapes = shape_needles()
                .filter(|(needle, _)| self.shared.is_none() && !is_scanned_apart(needle));
            Index::new(&known.texts, shapes)
        });
        for scanner in &index.scanners {
            scanner.scan(&index.secrets, text, report);
        }
    }

    /// How much of an unfinished line can be shown: its end may be the start of a secret.
    pub(super) fn settled_length(&self, line: &str) -> usize {
        let start_of = |secret: &String| {
            let earliest = line.len().saturating_sub(secret.len() - 1);
            (earliest..line.len()).find(|&at| secret.as_bytes().starts_with(&line.as_bytes()[at..]))
        };
        let known = self
            .all_known()
            .filter_map(|known| known.texts.iter().filter_map(start_of).min());
        known
            .chain(start_of_unfinished(line))
            .min()
            .unwrap_or(line.len())
    }
}

impl Index {
    fn new(texts: &BTreeSet<String>, shapes: impl Iterator<Item = (String, Trigger)>) -> Self {
        let secrets: Vec<_> = texts.iter().cloned().map(Secret::new).collect();
        let needles = secrets.iter().enumerate().flat_map(|(index, secret)| {
            secret
                .needles()
                .into_iter()
                .map(move |needle| (needle, Trigger::Known(index)))
        });
        let (long, short): (Vec<_>, Vec<_>) = shapes
            .chain(needles)
            .partition(|(needle, _)| needle.len() >= LONG_NEEDLE);
        let groups = [long, short]
            .into_iter()
            .filter(|needles| !needles.is_empty());
        Self {
            secrets,
            scanners: groups
                .map(|needles| Scanner::new(needles.into_iter()))
                .collect(),
        }
    }
}

/// The more needles a scanner has, the more often it stops in vain. Capitals are rare in output, so
/// those needles cost little beside the short ones.
fn is_scanned_apart(needle: &str) -> bool {
    needle.len() < LONG_NEEDLE || needle.starts_with(|c: char| c.is_ascii_uppercase())
}

fn shape_needles() -> impl Iterator<Item = (String, Trigger)> {
    let shapes = SHAPES.iter().enumerate();
    let starts = shapes.flat_map(|(index, shape)| {
        shape
            .starts
            .iter()
            .map(move |start| (*start, Trigger::Shape(index)))
    });
    starts
        .chain([(HEADER_WORDS, Trigger::KeyHeader)])
        .map(|(needle, trigger)| (needle.into(), trigger))
}
