//! Follows the cursor over the latest lines, so that a redraw replaces what it was drawn over.
//!
//! Unlike a terminal, it keeps what was cleared off the screen or only partly covered: watchers
//! clear the screen between builds, and a stray CR would otherwise erase an error.

use vte::{Params, Parser, Perform};

use super::diff::Hunk;
use super::plain::plain_text;
use super::row::Row;

/// Taller than any terminal that a program would draw on.
const TALLEST_REDRAW: usize = 200;

/// Gives back the latest line that was passed on, without its newline, if that can be done.
pub type TakeBack<'a> = &'a mut dyn FnMut() -> Option<String>;

#[derive(Clone, Default)]
pub struct Screen {
    current: Line,
    column: usize,
    /// The lines under the cursor, the nearest last.
    below: Vec<Line>,
    /// How many CRs have come since the last text.
    returns: usize,
    follows_colour: bool,
    /// Some line has had a NUL, or has been passed on with several frames side by side.
    has_shifted_text: bool,
    pub hunk: Hunk,
}

#[derive(Clone, Default)]
struct Line {
    row: Row,
    /// It stands for a line that couldn't be taken back, and counts only if something is drawn on it.
    is_stand_in: bool,
}

struct Drawing<'a> {
    screen: &'a mut Screen,
    /// The lines above the cursor.
    settled: String,
    take_back: TakeBack<'a>,
}

impl Screen {
    pub fn is_at_rest(&self) -> bool {
        self.below.is_empty() && self.current.row.is_empty() && self.column == 0
    }

    /// Returns the whole lines that are now above the cursor.
    pub fn draw(&mut self, text: &str, take_back: TakeBack) -> String {
        let mut drawing = Drawing {
            screen: self,
            settled: String::with_capacity(text.len()),
            take_back,
        };
        for line in text.split_inclusive('\n') {
            match line.strip_suffix('\n') {
                Some(whole) => drawing.draw_line(whole),
                None => drawing.interpret(line),
            }
        }
        drawing.settled
    }

    /// Gives up the cursor's line and those below it.
    pub fn finish(&mut self, text: &mut String) {
        let mut lines = vec![std::mem::take(&mut self.current)];
        lines.extend(self.below.drain(..).rev());
        lines.retain(|line| !line.is_stand_in || !line.row.is_empty());
        while let [.., one, other] = &lines[..]
            && one.row.is_empty()
            && other.row.is_empty()
        {
            lines.pop();
        }
        for (index, line) in lines.into_iter().enumerate() {
            if index > 0 {
                text.push('\n');
            }
            line.row.write_to(text);
        }
        self.column = 0;
        self.returns = 0;
    }

    fn go_to_column(&mut self, column: usize) {
        self.column = self.current.row.limit(column);
        if column == 0 {
            self.current.row.restart();
        }
    }

    fn erase_in_line(&mut self, part: u16) {
        let row = &mut self.current.row;
        match part {
            // grep and gcc end each colour so, also after the CR of a line that they quote.
            0 if self.follows_colour && row.is_at_start() => {}
            0 => row.erase_from(self.column),
            1 => row.erase_through(self.column),
            _ => row.erase(),
        }
    }
}

impl Drawing<'_> {
    /// Following the cursor is twenty times as slow as copying, and most lines around a redraw are plain.
    fn draw_line(&mut self, line: &str) {
        let text = line.trim_end_matches('\r');
        if self.screen.is_at_rest()
            && !self.screen.current.is_stand_in
            && let Some(plain) = plain_text(text)
        {
            self.screen.current = Line::default();
            self.screen.returns = line.len() - text.len();
            let start = self.settled.len();
            self.settled.push_str(&plain);
            self.end_line(start);
        } else {
            self.interpret(line);
            self.go_down();
            self.screen.go_to_column(0);
        }
    }

    /// Each line has a parser of its own, so that an unfinished escape code can't swallow the next.
    fn interpret(&mut self, line: &str) {
        Parser::new().advance(self, line.as_bytes());
    }

    /// Ends the settled line that begins at `start`.
    fn end_line(&mut self, start: usize) {
        let returns = std::mem::take(&mut self.screen.returns);
        self.screen.follows_colour = false;
        if self
            .screen
            .hunk
            .keeps_return(&self.settled[start..], returns)
        {
            self.settled.push('\r');
        }
        self.settled.push('\n');
    }

    fn go_down(&mut self) {
        let screen = &mut *self.screen;
        let next = screen.below.pop().unwrap_or_default();
        let Line {
            mut row,
            is_stand_in,
        } = std::mem::replace(&mut screen.current, next);
        if is_stand_in && row.is_empty() {
            screen.returns = 0;
            screen.follows_colour = false;
            return;
        }
        if is_stand_in {
            // The blank ones under it now stay, or the cursor would miscount on its way back up.
            for line in screen.below.iter_mut().chain([&mut screen.current]) {
                line.is_stand_in = false;
            }
        }
        screen.has_shifted_text |= row.has_several_frames();
        let start = self.settled.len();
        row.write_to(&mut self.settled);
        self.end_line(start);
    }

    fn go_up(&mut self, lines: usize) {
        for _ in 0..lines.min(TALLEST_REDRAW - self.screen.below.len()) {
            let above = match self.settled.pop() {
                Some(_newline) => Some(
                    self.settled
                        .split_off(self.settled.rfind('\n').map_or(0, |at| at + 1)),
                ),
                None => (self.take_back)(),
            };
            let text = above.as_deref().unwrap_or_default().trim_end_matches('\r');
            let row = if self.screen.has_shifted_text {
                Row::of_shifted(text)
            } else {
                Row::of(text)
            };
            let line = Line {
                row,
                is_stand_in: above.is_none(),
            };
            self.screen
                .below
                .push(std::mem::replace(&mut self.screen.current, line));
        }
        self.screen.returns = 0;
    }

    /// Unlike a newline, this makes no blank lines.
    fn move_down(&mut self, lines: usize) {
        for _ in 0..lines {
            if self.screen.below.is_empty() && self.screen.current.row.is_empty() {
                break;
            }
            self.go_down();
        }
    }
}

impl Perform for Drawing<'_> {
    fn print(&mut self, c: char) {
        if c == '\x7f' {
            return;
        }
        let screen = &mut *self.screen;
        screen.column = screen.current.row.put(screen.column, c);
        screen.has_shifted_text |= c == '\0';
        screen.follows_colour = false;
        if c != '\0' {
            screen.returns = 0;
        }
    }

    fn execute(&mut self, byte: u8) {
        match byte {
            b'\0' | b'\t' => self.print(byte.into()),
            b'\r' => {
                self.screen.returns += 1;
                self.screen.follows_colour = false;
                self.screen.go_to_column(0);
            }
            b'\x08' => self.screen.column = self.screen.column.saturating_sub(1),
            _ => {}
        }
    }

    fn csi_dispatch(&mut self, params: &Params, intermediates: &[u8], _: bool, action: char) {
        if !intermediates.is_empty() {
            return;
        }
        let first = params.iter().next().map_or(0, |param| param[0]);
        let distance = usize::from(first.max(1));
        let column = self.screen.column;
        match action {
            'A' | 'F' => self.go_up(distance),
            'B' | 'E' => self.move_down(distance),
            'K' => self.screen.erase_in_line(first),
            'J' if first == 0 => {
                self.screen.current.row.erase_from(column);
                self.screen.below.clear();
            }
            _ => {}
        }
        match action {
            'A' | 'B' => self.screen.go_to_column(column),
            'C' => self.screen.go_to_column(column + distance),
            'D' => self.screen.go_to_column(column.saturating_sub(distance)),
            'E' | 'F' => self.screen.go_to_column(0),
            'G' => self.screen.go_to_column(distance - 1),
            _ => {}
        }
        self.screen.follows_colour = action == 'm';
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn drawn(text: &str) -> String {
        let mut screen = Screen::default();
        let mut drawn = screen.draw(text, &mut || None);
        screen.finish(&mut drawn);
        drawn
    }

    /// A bell draws nothing, but a line that has one is never just copied.
    #[test]
    fn a_copied_line_is_what_following_the_cursor_would_give() {
        let lines = [
            "",
            "a\tb ",
            "wide 漢\r",
            "\x1b[31mred\x1b[m\x1b[K",
            "@@ -1 +1 @@",
            "+new\r",
            "-old\r\r",
            "50%\r100%",
            "a\0b\x1b[2K",
            "\x1b[2A",
            "\x1b[A\x1b[J\x1b[G",
            "\r\x1b[K",
        ];
        for number in 0..lines.len().pow(4) {
            let line = |place| lines[number / lines.len().pow(place) % lines.len()];
            let text: String = (0..4).flat_map(|place| [line(place), "\n"]).collect();
            let with_bells = text.replace('\n', "\x07\n");
            assert_eq!(drawn(&text), drawn(&with_bells), "{text:?}");
        }
    }
}
