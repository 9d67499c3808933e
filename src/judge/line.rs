//! A row under its masks, as the glyphs that are compared.

use std::ops::Range;

use crate::terminal::screen::{Row, Style};

/// Stands for a masked match, whatever its length. No cell can hold it.
pub(super) const MATCH: &str = "\0";
const BLANK: &str = " ";

/// How a mask covers its cells. Where masks overlap, the later kind wins.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Cover {
    Match,
    OptionalMatch,
    Rectangle,
    /// The whole row, which is as one of its stored forms.
    Form,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Span {
    pub cols: Range<usize>,
    pub cover: Cover,
}

pub fn cover_at(spans: &[Span], col: usize) -> Option<Cover> {
    spans.iter().filter(|span| span.cols.contains(&col)).map(|span| span.cover).max()
}

pub struct Line<'a> {
    pub row: &'a Row,
    pub spans: Vec<Span>,
}

#[derive(Clone, Debug)]
pub struct Glyph<'a> {
    pub text: &'a str,
    pub style: Style,
    pub cols: Range<usize>,
}

impl Glyph<'_> {
    pub fn is_blank(&self) -> bool {
        self.text == BLANK
    }

    pub fn has_style_of(&self, other: &Self) -> bool {
        self.style == other.style
            || self.style.appearance(self.is_blank()) == other.style.appearance(other.is_blank())
    }

    pub fn is_in_word(&self) -> bool {
        self.text.starts_with(|c: char| c.is_alphanumeric() || c == '_' || c == '.')
    }
}

/// How much the width of a gap between words counts.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Spacing {
    Exact,
    /// Masked matches of different lengths shift the rest of a row, or change its padding.
    Elastic,
}

impl<'a> Line<'a> {
    pub fn cover_at(&self, col: usize) -> Option<Cover> {
        cover_at(&self.spans, col)
    }

    pub fn width(&self) -> usize {
        self.row.cells().last().map_or(0, |cell| cell.col + cell.width)
    }

    /// The style of the first text in a match that starts with blanks, since a blank has no text colour.
    fn first_style_from(&self, col: usize) -> Style {
        let matched = self.row.cells().filter(|cell| cell.col >= col);
        let mut matched = matched.take_while(|cell| self.cover_at(cell.col) == Some(Cover::Match));
        matched.find(|cell| !cell.is_blank()).map(|cell| cell.style).unwrap_or_default()
    }

    /// How many columns left of `col` masked matches cover.
    pub fn matched_before(&self, col: usize) -> usize {
        (0..col)
            .filter(|col| matches!(self.cover_at(*col), Some(Cover::Match | Cover::OptionalMatch)))
            .count()
    }

    pub fn glyphs(&self, spacing: Spacing) -> Vec<Glyph<'a>> {
        if self.cover_at(0) == Some(Cover::Form) {
            return vec![Glyph { text: MATCH, style: Style::default(), cols: 0..self.width().max(1) }];
        }
        let mut glyphs: Vec<Glyph> = Vec::new();
        for cell in self.row.cells() {
            let cols = cell.col..cell.col + cell.width;
            let plain = |text, cols| Glyph { text, style: Style::default(), cols };
            match (self.cover_at(cell.col), glyphs.last_mut()) {
                (Some(Cover::Match), Some(last)) if last.text == MATCH && cell.is_blank() => {
                    last.cols.end = cols.end
                }
                (Some(Cover::Match), _) => {
                    let style = if cell.is_blank() { self.first_style_from(cell.col) } else { cell.style };
                    push_joined(&mut glyphs, Glyph { text: MATCH, style, cols });
                }
                (Some(_), _) => glyphs.extend(cols.map(|col| plain(BLANK, col..col + 1))),
                (None, _) => {
                    glyphs.push(Glyph {
                        text: if cell.is_blank() { BLANK } else { cell.text },
                        style: cell.style,
                        cols,
                    });
                }
            }
        }
        if spacing == Spacing::Elastic {
            glyphs = squeeze(glyphs);
        }
        let is_padding = |glyph: &mut Glyph| {
            glyph.is_blank() && (spacing == Spacing::Elastic || glyph.style == Style::default())
        };
        while glyphs.pop_if(is_padding).is_some() {}
        glyphs
    }

    /// Both lines' glyphs, with the spacing that their masks call for.
    pub fn glyph_pair(&self, other: &Self) -> (Vec<Glyph<'a>>, Vec<Glyph<'a>>) {
        let spacing = if self.matches().eq(other.matches()) { Spacing::Exact } else { Spacing::Elastic };
        (self.glyphs(spacing), other.glyphs(spacing))
    }

    pub fn matches(&self) -> impl Iterator<Item = &Span> {
        self.spans.iter().filter(|span| span.cover != Cover::Rectangle)
    }

    pub fn looks_like(&self, other: &Self) -> bool {
        if self.row == other.row {
            return true;
        }
        let (ours, theirs) = self.glyph_pair(other);
        all_alike(&ours, &theirs)
    }

    /// The unmasked text, with one blank for each gap.
    pub fn wording(&self) -> String {
        self.glyphs(Spacing::Elastic).iter().map(|glyph| glyph.text).collect()
    }
}

pub fn wordings(lines: &[Line]) -> Vec<String> {
    lines.iter().map(Line::wording).collect()
}

pub fn all_alike(ours: &[Glyph], theirs: &[Glyph]) -> bool {
    ours.len() == theirs.len() && ours.iter().zip(theirs).all(|(a, b)| a.text == b.text && a.has_style_of(b))
}

/// Joins the parts of a match that runs over several rows.
pub fn join<'a>(glyphs: impl Iterator<Item = Glyph<'a>>) -> Vec<Glyph<'a>> {
    let mut joined = Vec::new();
    glyphs.for_each(|glyph| push_joined(&mut joined, glyph));
    joined
}

/// A match is one glyph for each style in it: a mask hides the text, and not how it is drawn.
fn push_joined<'a>(glyphs: &mut Vec<Glyph<'a>>, glyph: Glyph<'a>) {
    let mut of_match = glyphs.iter().rev().take_while(|earlier| earlier.text == MATCH);
    let is_known = glyph.text == MATCH && of_match.any(|earlier| earlier.has_style_of(&glyph));
    match glyphs.last_mut() {
        Some(last) if is_known => last.cols.end = glyph.cols.end,
        _ => glyphs.push(glyph),
    }
}

/// Leaves one blank of each gap, and none beside a masked match. A border is padding too.
fn squeeze(glyphs: Vec<Glyph>) -> Vec<Glyph> {
    let mut squeezed: Vec<Glyph> = Vec::with_capacity(glyphs.len());
    for glyph in glyphs {
        match (squeezed.last_mut(), glyph.text) {
            (Some(Glyph { text: BLANK | MATCH, .. }), BLANK) => {}
            (Some(last @ Glyph { text: BLANK, .. }), MATCH) => *last = glyph,
            (Some(last), "─" | "━" | "═") if last.text == glyph.text && last.has_style_of(&glyph) => {}
            _ => squeezed.push(glyph),
        }
    }
    squeezed
}
