//! Telling a diff's changed lines, on which a CR before the LF may be the whole change.

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Hunk {
    #[default]
    Outside,
    /// `returns` is how many CRs ended its header. A terminal adds that many to every line.
    Inside { format: Format, returns: usize },
}

#[derive(Clone, Copy, PartialEq)]
pub enum Format {
    Unified,
    /// What `diff` prints with no option.
    Normal,
}

impl Hunk {
    /// Moves past `line`, which ended in `returns` CRs, and says whether one of them is to stay.
    pub fn keeps_return(&mut self, line: &str, returns: usize) -> bool {
        if let Some(format) = header(line) {
            *self = Self::Inside { format, returns };
            return false;
        }
        let Self::Inside {
            format,
            returns: usual,
        } = *self
        else {
            return false;
        };
        let (changed, unchanged) = match format {
            Format::Unified => (['+', '-'], [' ', '\\']),
            Format::Normal => (['<', '>'], ['-', '\\']),
        };
        if !line.starts_with(changed) && !line.starts_with(unchanged) {
            *self = Self::Outside;
        }
        line.starts_with(changed) && returns > usual
    }

    /// Moves past whole lines that have no CR. Only the last of them can matter.
    pub fn skip(&mut self, lines: &str) {
        let may_be_in_hunk = |line: &&str| line.starts_with(['+', '-', ' ', '\\', '<', '>']);
        if let Some(line) = lines
            .rsplit_terminator('\n')
            .find(|line| !may_be_in_hunk(line))
        {
            *self = Self::Outside;
            self.keeps_return(line, 0);
        }
    }

    /// Whether any of these whole lines may be in a hunk.
    pub fn may_reach_into(self, lines: &str) -> bool {
        let has = |part: &str| memchr::memmem::find(lines.as_bytes(), part.as_bytes()).is_some();
        self != Self::Outside
            || ["@@ -", "\n< ", "\n> "].into_iter().any(has)
            || lines
                .lines()
                .next_back()
                .is_some_and(|last| header(last).is_some())
    }
}

fn header(line: &str) -> Option<Format> {
    if line.starts_with("@@ -") || line.starts_with("@@@ -") {
        return Some(Format::Unified);
    }
    let rest = after_range(line)?.strip_prefix(['a', 'c', 'd'])?;
    after_range(rest)?.is_empty().then_some(Format::Normal)
}

/// What follows the line numbers that `text` starts with, as in `3,5`.
fn after_range(text: &str) -> Option<&str> {
    let rest = text.trim_start_matches(|c: char| c.is_ascii_digit() || c == ',');
    (rest.len() < text.len()).then_some(rest)
}
