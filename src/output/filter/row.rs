//! One line of a terminal, which forgets text only where it was erased or covered.

use unicode_width::UnicodeWidthChar;

/// Keeps a few bytes that move the cursor from making a very long line.
const LONGEST_GAP: usize = 256;

/// Keeps a line that is redrawn ever shorter from being rendered in quadratic time.
const MOST_REMNANTS: usize = 64;

const TAB_WIDTH: usize = 8;

#[derive(Clone, Default)]
pub struct Row {
    /// What was written since the cursor last returned to the first column.
    frame: Vec<char>,
    /// Earlier frames that no later one has covered, oldest and so widest first.
    remnants: Vec<Vec<char>>,
    /// Its text may not stand in the columns that it was written in, so none is edited in place.
    is_shifted: bool,
    /// A NUL takes a column here and none on a terminal, so even a backspace is out of step.
    has_nul: bool,
}

impl Row {
    pub fn of(text: &str) -> Self {
        Self {
            frame: text.chars().collect(),
            ..Self::default()
        }
    }

    /// For a line that may be several frames, side by side.
    pub fn of_shifted(text: &str) -> Self {
        let mut row = Self {
            is_shifted: true,
            ..Self::of(text)
        };
        row.restart();
        row
    }

    pub fn has_several_frames(&mut self) -> bool {
        self.drop_covered();
        self.remnants.len() + usize::from(!self.frame.is_empty()) > 1
    }

    pub fn is_empty(&self) -> bool {
        self.frame.is_empty() && self.remnants.is_empty()
    }

    /// Whether nothing has been written since the last return.
    pub fn is_at_start(&self) -> bool {
        self.frame.is_empty()
    }

    /// Returns the cursor's next column.
    pub fn put(&mut self, column: usize, c: char) -> usize {
        self.reach(column);
        if c == '\0' && column < self.frame.len() {
            return column;
        }
        if self.has_nul && column < self.frame.len() {
            self.restart();
            self.reach(column);
        }
        self.has_nul |= c == '\0';
        self.is_shifted |= c == '\0' || c == '\t';
        match self.frame.get_mut(column) {
            Some(_) if c == '\t' => {}
            Some(cell) => *cell = c,
            None => self.frame.push(c),
        }
        column + 1
    }

    /// The column at which the cursor ends up, if it is sent to `wanted`.
    pub fn limit(&self, wanted: usize) -> usize {
        let widest = self.remnants.first().map_or(0, Vec::len);
        wanted.min(self.frame.len().max(widest) + LONGEST_GAP)
    }

    /// Begins a new frame, as a carriage return does.
    pub fn restart(&mut self) {
        if self.frame.is_empty() {
            return;
        }
        self.drop_covered();
        let frame = std::mem::take(&mut self.frame);
        if self.remnants.len() == MOST_REMNANTS {
            self.remnants
                .last_mut()
                .expect("there are many")
                .extend([' '].into_iter().chain(frame));
        } else {
            self.remnants.push(frame);
        }
    }

    pub fn erase_from(&mut self, column: usize) {
        if self.has_nul && column > 0 {
            return;
        }
        self.reach(column);
        self.frame.truncate(column);
        if !self.frame.iter().any(char::is_ascii_control) {
            self.remnants.clear();
        }
    }

    pub fn erase(&mut self) {
        self.frame.clear();
        self.remnants.clear();
    }

    pub fn erase_through(&mut self, column: usize) {
        self.reach(column + 1);
        self.frame
            .iter_mut()
            .take(column + 1)
            .for_each(|cell| *cell = ' ');
    }

    /// Frames that both stay are kept apart by a space.
    pub fn write_to(mut self, text: &mut String) {
        self.drop_covered();
        let start = text.len();
        for frame in self.remnants.iter().chain([&self.frame]) {
            let joins_words = text.len() > start
                && !text.ends_with([' ', '\t'])
                && frame.first().is_some_and(|first| !is_blank(*first));
            if joins_words {
                text.push(' ');
            }
            // NUL separates names in the output of `find -print0`; dropping it would join them.
            text.extend(frame.iter().map(|c| if *c == '\0' { ' ' } else { *c }));
        }
    }

    /// Fills the frame up to `column`. A cursor that skips ahead is editing what is there.
    fn reach(&mut self, column: usize) {
        if column <= self.frame.len() {
            return;
        }
        while !self.is_shifted
            && let Some(earlier) = self.remnants.pop()
        {
            self.frame
                .extend(earlier.into_iter().skip(self.frame.len()));
        }
        if column > self.frame.len() {
            self.frame.resize(column, '\0');
        }
    }

    fn drop_covered(&mut self) {
        if self.remnants.is_empty() {
            return;
        }
        let unbroken = self.frame.iter().take_while(|c| !c.is_ascii_control());
        let covered: usize = unbroken.map(|c| covers(*c)).sum();
        while self
            .remnants
            .pop_if(|remnant| occupied(remnant) <= covered)
            .is_some()
        {}
    }
}

fn is_blank(c: char) -> bool {
    matches!(c, ' ' | '\t' | '\0')
}

/// A tab or a NUL writes over nothing.
fn covers(c: char) -> usize {
    if c.is_control() {
        0
    } else {
        c.width().unwrap_or(0)
    }
}

fn occupied(frame: &[char]) -> usize {
    let end = frame
        .iter()
        .rposition(|c| !is_blank(*c))
        .map_or(0, |last| last + 1);
    let width = |c: &char| {
        if *c == '\t' {
            TAB_WIDTH
        } else {
            covers(*c).max(usize::from(*c == '\0'))
        }
    };
    frame[..end]
        .iter()
        .map(width)
        .sum::<usize>()
        .max(end.min(1))
}
