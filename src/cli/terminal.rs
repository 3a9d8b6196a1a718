//! Writing for a person: colour only on a terminal, tables, questions and a spinner.

use std::fmt::{Display, Write as _};
use std::io::{self, IsTerminal, Write};
use std::time::Duration;

use anstyle::{AnsiColor, Style};
use indicatif::{ProgressBar, ProgressStyle};
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use super::Error;

pub const SUCCESS: Style = AnsiColor::Green.on_default().bold();
pub const FAILURE: Style = AnsiColor::Red.on_default().bold();
pub const CAUTION: Style = AnsiColor::Yellow.on_default().bold();
pub const STRONG: Style = Style::new().bold();
pub const FAINT: Style = Style::new().dimmed();
pub const PLAIN: Style = Style::new();

pub fn written(result: io::Result<()>) -> Result<(), Error> {
    result.map_err(|error| match error.kind() {
        io::ErrorKind::BrokenPipe => Error::ClosedPipe,
        _ => Error::Failed(format!("can't write to stdout: {error}")),
    })
}

/// Writes to stdout, dropping styles where they aren't wanted.
pub fn print(text: impl Display) -> Result<(), Error> {
    let mut stdout = anstream::stdout().lock();
    written(
        stdout
            .write_all(text.to_string().as_bytes())
            .and_then(|()| stdout.flush()),
    )
}

/// Writes one line of JSON, untouched.
pub fn print_json(json: impl Display) -> Result<(), Error> {
    written(io::stdout().write_all(format!("{json}\n").as_bytes()))
}

/// Writes a line to stderr.
pub fn note(text: impl Display) {
    let _ = anstream::stderr().write_all(format!("{text}\n").as_bytes());
}

pub fn can_ask() -> bool {
    io::stdin().is_terminal() && io::stderr().is_terminal()
}

/// `None` at the end of input.
pub fn prompt(text: &str) -> Option<String> {
    let _ = write!(anstream::stderr(), "{STRONG}{text}{STRONG:#}");
    io::stdin().lines().next()?.ok()
}

pub fn is_yes(answer: Option<&str>) -> bool {
    answer.map(str::trim).is_some_and(|answer| {
        answer.eq_ignore_ascii_case("y") || answer.eq_ignore_ascii_case("yes")
    })
}

/// Draws on stderr, and only if that is a terminal. It goes when dropped.
pub fn spinner(message: &str) -> ProgressBar {
    let style = ProgressStyle::with_template("{spinner} {elapsed:>3} {wide_msg}")
        .expect("a valid template");
    let spinner = ProgressBar::new_spinner()
        .with_style(style)
        .with_message(message.to_owned());
    if !spinner.is_hidden() {
        spinner.enable_steady_tick(Duration::from_millis(100));
    }
    spinner
}

/// Aligned columns under a heading. On a terminal, the widest are shortened until a row fits.
pub fn table<const COLUMNS: usize>(
    heading: [&str; COLUMNS],
    rows: Vec<[(Style, String); COLUMNS]>,
) -> String {
    const GAP: usize = 2;
    let rows: Vec<_> = [heading.map(|title| (FAINT, title.to_owned()))]
        .into_iter()
        .chain(rows)
        .collect();
    let mut widths: [usize; COLUMNS] = std::array::from_fn(|column| {
        rows.iter()
            .map(|row| row[column].1.width())
            .max()
            .unwrap_or(0)
    });
    let screen = terminal_size::terminal_size_of(io::stdout())
        .map_or(usize::MAX, |(width, _)| width.0.into());
    while widths.iter().sum::<usize>() + GAP * (COLUMNS - 1) > screen
        && let Some(widest) = widths[1..].iter_mut().max().filter(|width| **width > 8)
    {
        *widest -= 1;
    }
    let mut text = String::new();
    for row in &rows {
        let mut padding = 0;
        for ((style, cell), width) in row.iter().zip(widths) {
            let cell = fit(cell, width);
            let _ = write!(
                text,
                "{:padding$}{style}{cell}{style:#}",
                "",
                padding = padding.min(200)
            );
            padding = width.saturating_sub(cell.width()) + GAP;
        }
        text.push('\n');
    }
    text
}

fn fit(cell: &str, width: usize) -> String {
    if cell.width() <= width {
        return cell.into();
    }
    let mut left = width - 1;
    let fits = |c: &char| {
        left.checked_sub(c.width().unwrap_or(0))
            .map(|rest| left = rest)
            .is_some()
    };
    cell.chars().take_while(fits).chain(['…']).collect()
}
