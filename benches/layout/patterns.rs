//! Short patterns that match the functions that are run, and few others.

use std::collections::{BTreeSet, HashMap, HashSet};

use memchr::memmem::{self, Finder};

use crate::functions::Function;

/// Each pattern slows the link, and counts as this much code that isn't run.
const BYTES_PER_PATTERN: usize = 4000;

pub struct Chooser<'a> {
    functions: &'a [Function],
    /// For each word that has been tried, the functions whose symbols hold it.
    with_word: HashMap<&'a str, Vec<usize>>,
    /// The functions that a pattern has matched so far.
    placed: HashSet<usize>,
}

/// Words that must occur in a symbol in this order.
struct Pattern<'a> {
    words: Vec<&'a str>,
    matches: Vec<usize>,
    /// The bytes that it wastes, for each function that is run.
    cost: usize,
}

impl<'a> Chooser<'a> {
    pub fn new(functions: &'a [Function]) -> Self {
        Self {
            functions,
            with_word: HashMap::new(),
            placed: HashSet::new(),
        }
    }

    /// Patterns for those of `symbols` that no earlier pattern matches.
    pub fn cover(&mut self, symbols: &HashSet<String>) -> BTreeSet<String> {
        let is_run = |function: &Function| function.symbols.iter().any(|one| symbols.contains(one));
        let run: BTreeSet<usize> = (0..self.functions.len())
            .filter(|&index| is_run(&self.functions[index]))
            .collect();
        let mut patterns = BTreeSet::new();
        for &index in &run {
            if self.placed.contains(&index) {
                continue;
            }
            self.look_up_words_of(index);
            if let Some(loose) = self.pattern_for(index, &run) {
                // A generic function's words may all be common ones.
                let exact =
                    self.try_words(self.functions[index].stable_parts(), &loose.matches, &run);
                let pattern = std::cmp::min_by_key(loose, exact, |pattern| pattern.cost);
                self.placed.extend(pattern.matches);
                patterns.insert(pattern.words.join("*"));
            }
        }
        patterns
    }

    fn look_up_words_of(&mut self, index: usize) {
        let functions = self.functions;
        for word in &functions[index].words {
            self.with_word.entry(word).or_insert_with(|| {
                let finder = Finder::new(word);
                let has_word = |index: &usize| finder.find(functions[*index].section()).is_some();
                (0..functions.len()).filter(has_word).collect()
            });
        }
    }

    /// Adds the function's most telling words, one at a time, while that lowers the cost.
    fn pattern_for(&self, index: usize, run: &BTreeSet<usize>) -> Option<Pattern<'a>> {
        let own_words = || self.functions[index].words.iter().map(String::as_str);
        let mut best: Option<Pattern> = None;
        loop {
            let with = |added: &str| {
                let (chosen, candidates) = match &best {
                    Some(best) => (&best.words[..], &best.matches),
                    None => (&[][..], &self.with_word[added]),
                };
                let words = own_words().filter(|word| *word == added || chosen.contains(word));
                self.try_words(words.collect(), candidates, run)
            };
            let next = own_words()
                .map(with)
                .filter(|pattern| pattern.matches.contains(&index))
                .min_by_key(|pattern| pattern.cost)?;
            if best.as_ref().is_some_and(|best| best.cost <= next.cost) {
                return best;
            }
            best = Some(next);
        }
    }

    fn try_words(
        &self,
        words: Vec<&'a str>,
        among: &[usize],
        run: &BTreeSet<usize>,
    ) -> Pattern<'a> {
        let is_match = |index: &usize| {
            !self.placed.contains(index) && holds_in_order(self.functions[*index].section(), &words)
        };
        let matches: Vec<_> = among.iter().copied().filter(is_match).collect();
        let (wanted, spare): (Vec<usize>, Vec<_>) =
            matches.iter().partition(|index| run.contains(index));
        let spare_bytes: usize = spare.iter().map(|&index| self.functions[index].bytes).sum();
        Pattern {
            cost: (BYTES_PER_PATTERN + spare_bytes) / wanted.len().max(1),
            words,
            matches,
        }
    }
}

fn holds_in_order(symbol: &[u8], words: &[&str]) -> bool {
    let rest = words.iter().try_fold(symbol, |rest, word| {
        let start = memmem::find(rest, word.as_bytes())?;
        Some(&rest[start + word.len()..])
    });
    rest.is_some()
}
