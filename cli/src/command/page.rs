//! Layout for a terminal. All text passes through [`harmless`].

use std::env;
use std::fmt::Write as _;
use std::io::{self, IsTerminal, Write};
use std::time::{Duration, Instant};

use anstyle::{AnsiColor, Style};
use console::Term;
use indicatif::{ProgressBar, ProgressStyle};
use serde::Serialize;
use textwrap::core::display_width;
use textwrap::{Options, WordSplitter};

use super::{Failure, Result};

pub(super) const PLAIN: Style = Style::new();
pub(super) const BOLD: Style = PLAIN.bold();
pub(super) const DIM: Style = PLAIN.dimmed();
pub(super) const RED: Style = AnsiColor::Red.on_default().bold();
pub(super) const GREEN: Style = AnsiColor::Green.on_default();
pub(super) const YELLOW: Style = AnsiColor::Yellow.on_default();
pub(super) const CYAN: Style = AnsiColor::Cyan.on_default();

const GAP: &str = "  ";
const LONGEST_PROSE: usize = 110;

/// Text with its style.
#[derive(Clone, Default, PartialEq)]
pub(super) struct Cell(pub(super) String, pub(super) Style);

pub(super) fn styled(text: impl Into<String>, style: Style) -> Cell {
    Cell(text.into(), style)
}

impl<T: Into<String>> From<T> for Cell {
    fn from(text: T) -> Self {
        styled(text, PLAIN)
    }
}

/// Spells out whatever could move the cursor, hide text or reorder it.
pub(super) fn harmless(text: &str) -> String {
    text.chars().fold(String::new(), |mut shown, c| {
        let _ = match (c, u32::from(c)) {
            _ if is_printable(c) => shown.write_char(c),
            ('\n' | '\r' | '\t', _) => write!(shown, "{}", c.escape_debug()),
            (_, code @ ..0x100) => write!(shown, "\\x{code:02x}"),
            (_, code @ ..0x10000) => write!(shown, "\\u{code:04x}"),
            (_, code) => write!(shown, "\\U{code:08x}"),
        };
        shown
    })
}

/// Rust's own table decides. It takes a combining mark as printable only after another character.
fn is_printable(c: char) -> bool {
    if c.is_ascii() { !c.is_ascii_control() } else { String::from_iter(['a', c]).escape_debug().count() == 2 }
}

/// Standard output or error. It has colour only on a terminal, and wraps only there or at `$COLUMNS`.
pub(super) struct Page {
    stream: Box<dyn Write>,
    has_colour: bool,
    width: Option<usize>,
    is_blank: bool,
    wants_gap: bool,
    /// The first failure to write, after which nothing more is.
    failure: Option<io::Error>,
}

impl Page {
    pub(super) fn output() -> Self {
        Self::new(io::stdout(), &Term::stdout())
    }

    pub(super) fn errors() -> Self {
        Self::new(io::stderr(), &Term::stderr())
    }

    fn new(stream: impl Write + IsTerminal + 'static, term: &Term) -> Self {
        let is_terminal = stream.is_terminal();
        let columns = env::var("COLUMNS").ok().and_then(|columns| columns.parse().ok());
        let width = columns.or_else(|| is_terminal.then(|| term.size().1.into())).map(|width: usize| width.max(40));
        let is_plain = env::var_os("NO_COLOR").is_some_and(|value| !value.is_empty())
            || env::var_os("TERM").is_some_and(|term| term == "dumb");
        let has_colour = is_terminal && !is_plain;
        Self { stream: Box::new(stream), has_colour, width, is_blank: true, wants_gap: false, failure: None }
    }

    /// Fails if anything could not be written.
    pub(super) fn check(&mut self) -> Result<()> {
        self.failure.take().map_or(Ok(()), |error| Err(Failure::Output(error)))
    }

    pub(super) fn finish(mut self, code: u8) -> Result<u8> {
        self.check().map(|()| code)
    }

    /// One empty line, if there is text on both sides of it.
    pub(super) fn gap(&mut self) {
        self.wants_gap = !self.is_blank;
    }

    /// The cells must be harmless already.
    fn print(&mut self, cells: &[Cell]) {
        let mut line = String::from(if self.wants_gap { "\n" } else { "" });
        let last = cells.iter().rposition(|cell| !cell.0.trim_end_matches(' ').is_empty()).map_or(0, |at| at + 1);
        for (at, Cell(text, style)) in cells[..last].iter().enumerate() {
            let text = if at + 1 == last { text.trim_end_matches(' ') } else { text };
            let style = if self.has_colour { *style } else { PLAIN };
            let _ = write!(line, "{style}{text}{style:#}");
        }
        line.push('\n');
        (self.is_blank, self.wants_gap) = (false, false);
        if self.failure.is_none() {
            self.failure = self.stream.write_all(line.as_bytes()).err();
        }
    }

    /// Never broken, so that it can be pasted.
    pub(super) fn line(&mut self, text: impl Into<Cell>) {
        let Cell(text, style) = text.into();
        self.print(&[styled(harmless(&text), style)]);
    }

    /// A line of a file that has no escapes, in which even an unusual space must stay as it is.
    pub(super) fn verbatim(&mut self, text: &str, style: Style) {
        let is_space = |c: char| c.is_whitespace() && !c.is_control() && !matches!(c, '\u{2028}' | '\u{2029}');
        let show = |c: char| if is_space(c) { c.into() } else { harmless(c.encode_utf8(&mut [0; 4])) };
        let shown: String = text.chars().map(show).collect();
        self.print(&[styled(&shown, style)]);
        if shown != text {
            self.line(styled(
                "    # An invisible character in that line is shown as an escape. Use --format yaml instead.",
                YELLOW,
            ));
        }
    }

    pub(super) fn say(&mut self, text: impl Into<Cell>) {
        self.hang("", text);
    }

    /// A paragraph, which hangs from its lead. No word is broken.
    pub(super) fn hang(&mut self, lead: impl Into<Cell>, text: impl Into<Cell>) {
        let (Cell(lead, lead_style), Cell(text, style)) = (lead.into(), text.into());
        let (mut lead, text) = (harmless(&lead), harmless(&text));
        let indent = display_width(&lead);
        let width = self.width.map_or(usize::MAX, |width| width.min(LONGEST_PROSE).saturating_sub(indent).max(20));
        let options = Options::new(width).break_words(false).word_splitter(WordSplitter::NoHyphenation);
        for line in textwrap::wrap(&text, options).into_iter().filter(|line| !line.is_empty()) {
            self.print(&[styled(lead, lead_style), styled(line, style)]);
            lead = " ".repeat(indent);
        }
    }

    /// A list under a title, or nothing if it is empty.
    pub(super) fn section(&mut self, title: &str, items: impl IntoIterator<Item: AsRef<str>>, style: Style) {
        for (at, item) in items.into_iter().enumerate() {
            if at == 0 {
                self.gap();
                self.say(styled(title, style.bold()));
            }
            self.hang(styled("  - ", style), styled(item.as_ref(), style));
        }
    }

    /// Nothing is cut short. A column that does not fit follows below, beside the first one again.
    pub(super) fn table(&mut self, header: &[&str], rows: impl IntoIterator<Item = Vec<Cell>>) {
        let titles = header.iter().map(|&title| styled(title, BOLD)).collect();
        let clean = |row: Vec<Cell>| row.into_iter().map(|Cell(text, style)| styled(harmless(&text), style)).collect();
        let grid: Vec<Vec<Cell>> = [titles].into_iter().chain(rows).map(clean).collect();
        let widest = |at: usize| grid.iter().map(|row| display_width(&row[at].0)).max().unwrap_or(0);
        let widths: Vec<usize> = (0..header.len()).map(widest).collect();
        let needed = |columns: usize| widths[..columns].iter().sum::<usize>() + GAP.len() * (columns - 1);
        let fits = |columns: &usize| self.width.is_none_or(|width| needed(*columns) <= width);
        let fitting = (1..=header.len()).rfind(fits).unwrap_or(1);
        let pad = |(Cell(text, style), width): (&Cell, &usize)| {
            styled(format!("{text}{}{GAP}", " ".repeat(width - display_width(text))), *style)
        };
        for row in &grid {
            self.print(&row[..fitting].iter().zip(&widths).map(pad).collect::<Vec<_>>());
        }
        for at in fitting..header.len() {
            self.gap();
            grid.iter().for_each(|row| self.hang(pad((&row[0], &widths[0])), row[at].clone()));
        }
    }
}

pub(super) fn print_json(value: &impl Serialize) -> Result<()> {
    print_in_ascii(serde_json::to_string_pretty(value))
}

pub(super) fn print_json_line(value: &impl Serialize) -> Result<()> {
    print_in_ascii(serde_json::to_string(value))
}

/// In ASCII, so that it is harmless too.
fn print_in_ascii(json: serde_json::Result<String>) -> Result<()> {
    let json = json.map_err(|error| Failure::Output(error.into()))?;
    let mut ascii = String::with_capacity(json.len());
    for unit in json.encode_utf16() {
        let _ = if unit < 0x7f { ascii.write_char(char::from(unit as u8)) } else { write!(ascii, "\\u{unit:04x}") };
    }
    ascii.push('\n');
    io::stdout().write_all(ascii.as_bytes()).map_err(Failure::Output)
}

/// One line on a terminal's standard error that shows work going on. It appears once the work has taken a while.
pub(super) struct Spinner {
    started: Instant,
    drawn: Option<(ProgressBar, Instant)>,
}

impl Spinner {
    const QUIET: Duration = Duration::from_millis(500);
    const FRAME: Duration = Duration::from_millis(90);

    pub(super) fn new() -> Self {
        Self { started: Instant::now(), drawn: None }
    }

    pub(super) fn show(&mut self, message: impl FnOnce() -> String) {
        let is_due = self.drawn.as_ref().is_none_or(|(_, at)| at.elapsed() >= Self::FRAME);
        if self.started.elapsed() < Self::QUIET || !is_due {
            return;
        }
        let bar = self.drawn.take().map(|(bar, _)| bar).unwrap_or_else(|| {
            let style = ProgressStyle::default_spinner().tick_chars(r"-\|/ ");
            ProgressBar::new_spinner().with_style(style)
        });
        bar.set_message(format!("{} ({} s)", harmless(&message()), self.started.elapsed().as_secs()));
        bar.tick();
        self.drawn = Some((bar, Instant::now()));
    }
}

impl Drop for Spinner {
    fn drop(&mut self) {
        self.drawn.iter().for_each(|(bar, _)| bar.finish_and_clear());
    }
}
