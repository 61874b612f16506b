//! Joins glyphs into runs: stretches of one line with no wide gap. A PDF need not hold spaces, so
//! words are found from the distances. All distances here are in ems.

use std::rc::Rc;

use kurbo::{Point, Vec2};

use super::overprint::Printed;
use super::spelling;

/// Wider than kerning, and narrower than a squeezed space.
pub const WORD_GAP: f64 = 0.12;

/// No more than rounding.
const TOUCHING: f64 = 0.02;

/// Wider than a stretched space: the next cell or column starts here.
pub const CELL_GAP: f64 = 1.3;

/// Superscripts and subscripts stay within this of their line.
pub const BASELINE_SHIFT: f64 = 0.5;

/// More than the jitter of a scan's text layer.
const MIN_SUPERSCRIPT_RISE: f64 = 0.25;

/// An accent is drawn back over its letter by up to this.
const MAX_OVERLAP: f64 = 1.0;

/// Text drawn again within this of itself is a way to make it bold.
const OVERPRINT: f64 = 0.1;

/// Evenly spread glyphs are one letter-spaced word up to this, and separate figures beyond it.
const MAX_LETTER_SPACING: f64 = 0.4;

/// In degrees. A scan's text layer is a little askew, and still reads as upright.
const ANGLE_STEP: f64 = 15.0;

/// Where a glyph is on the page.
#[derive(Clone, Copy)]
pub struct Placed {
    pub start: Point,
    pub end: Point,
    pub direction: Vec2,
    pub size: f64,
}

/// Measured on the page as turned so that the run reads from left to right.
pub struct Run {
    /// In the order seen, which for Arabic and Hebrew is not the order read.
    pub text: String,
    pub angle: i32,
    pub left: f64,
    pub right: f64,
    pub baseline: f64,
    pub size: f64,
    /// Its place in the order of drawing.
    pub index: usize,
}

struct Glyph {
    text: Rc<str>,
    left: f64,
    right: f64,
    baseline: f64,
    size: f64,
    follows_space: bool,
}

/// Marked content whose glyphs stand for other text.
struct Replacement {
    text: Rc<str>,
    depth: usize,
    extent: Option<Placed>,
}

#[derive(Default)]
pub struct Runs {
    finished: Vec<Run>,
    open: Vec<Glyph>,
    /// The last direction seen, its angle, and the unit vector at that angle.
    heading: (Vec2, i32, Vec2),
    printed: Printed,
    after_space: bool,
    mark_depth: usize,
    replacement: Option<Replacement>,
}

impl Runs {
    pub fn open_mark(&mut self, actual_text: Option<Rc<str>>) {
        self.mark_depth += 1;
        if self.replacement.is_none() {
            self.replacement = actual_text.map(|text| Replacement { text, depth: self.mark_depth, extent: None });
        }
    }

    pub fn close_mark(&mut self) {
        let closed = self.replacement.take_if(|replacement| replacement.depth == self.mark_depth);
        self.mark_depth = self.mark_depth.saturating_sub(1);
        if let Some(Replacement { text, extent: Some(extent), .. }) = closed {
            self.add(text, extent);
        }
    }

    pub fn is_replacing(&self) -> bool {
        self.replacement.is_some()
    }

    pub fn add(&mut self, text: Rc<str>, placed: Placed) {
        if let Some(replacement) = &mut self.replacement {
            replacement.extent.get_or_insert(placed).end = placed.end;
            return;
        }
        if &*text == " " {
            self.after_space = true;
            return;
        }
        let along = self.turn_to(placed.direction);
        let (from, to) = (placed.start.to_vec2().dot(along), placed.end.to_vec2().dot(along));
        let mut glyph = Glyph {
            text,
            left: from.min(to),
            right: from.max(to),
            baseline: along.cross(placed.start.to_vec2()),
            size: placed.size,
            follows_space: std::mem::take(&mut self.after_space),
        };
        // Letters of no width all start in one place without being copies.
        let reach = (OVERPRINT * glyph.size).min((glyph.right - glyph.left) / 2.0);
        if glyph.text.chars().next().is_some_and(|it| self.printed.is_copy(it, glyph.left, glyph.baseline, reach)) {
            return;
        }
        if let Some(last) = self.open.last_mut() {
            let em = last.size.max(glyph.size);
            let is_near = (-MAX_OVERLAP..CELL_GAP).contains(&((glyph.left - last.right) / em))
                && (glyph.baseline - last.baseline).abs() < BASELINE_SHIFT * em;
            // Some writers pad a ligature or an accented letter with a space, and then step back over it.
            glyph.follows_space &= last.right == last.left || (glyph.left - last.right).abs() > TOUCHING * em;
            if is_near && last.absorb(&glyph) {
                return;
            }
            if !is_near || glyph.right < last.left + OVERPRINT * em {
                self.close_run();
            }
        }
        self.open.push(glyph);
    }

    pub fn finish(mut self) -> Vec<Run> {
        if let Some(unclosed) = &self.replacement {
            self.mark_depth = unclosed.depth;
            self.close_mark();
        }
        self.close_run();
        self.finished
    }

    fn turn_to(&mut self, direction: Vec2) -> Vec2 {
        if direction != self.heading.0 {
            let angle = (((direction.atan2().to_degrees() / ANGLE_STEP).round() * ANGLE_STEP) as i32).rem_euclid(360);
            if angle != self.heading.1 {
                self.close_run();
                self.printed = Printed::default();
            }
            self.heading = (direction, angle, Vec2::from_angle(f64::from(angle).to_radians()));
        }
        self.heading.2
    }

    fn close_run(&mut self) {
        let Some(largest) = self.open.iter().max_by(|one, other| one.size.total_cmp(&other.size)) else { return };
        let (left, baseline, size) = (self.open[0].left, largest.baseline, largest.size);
        let word_gap = WORD_GAP + letter_spacing(&self.open);
        let (mut text, mut right) = (String::new(), left);
        for glyph in self.open.drain(..) {
            if !text.is_empty() && (glyph.follows_space || glyph.left - right > word_gap * glyph.size) {
                text.push(' ');
            }
            // A footnote mark or a power must not become one more digit of the number before it.
            let is_raised = glyph.size < size && baseline - glyph.baseline > MIN_SUPERSCRIPT_RISE * size;
            text += is_raised.then(|| spelling::raised(&glyph.text)).flatten().unwrap_or(&glyph.text);
            right = right.max(glyph.right);
        }
        if !text.trim().is_empty() {
            let index = self.finished.len();
            self.finished.push(Run { text, angle: self.heading.1, left, right, baseline, size, index });
        }
    }
}

impl Glyph {
    /// Takes in a glyph drawn on top of this one, if the two are a letter and its accent.
    fn absorb(&mut self, next: &Glyph) -> bool {
        let middle = |glyph: &Glyph| (glyph.left + glyph.right) / 2.0;
        let covers = |letter: &Glyph, accent| (letter.left..letter.right).contains(&middle(accent));
        if !covers(self, next) && !covers(next, self) {
            return false;
        }
        match (spelling::as_accent(&self.text), spelling::as_accent(&next.text)) {
            (None, Some(accent)) => self.text = spelling::accented(&self.text, accent).into(),
            (Some(accent), None) => {
                let text = spelling::accented(&next.text, accent).into();
                *self = Glyph { text, follows_space: self.follows_space, ..*next };
            }
            _ => return false,
        }
        true
    }
}

/// The gap that most neighbours have, as in a spread-out heading.
fn letter_spacing(glyphs: &[Glyph]) -> f64 {
    let neighbours = glyphs.windows(2).filter(|pair| !pair[1].follows_space);
    let mut gaps: Vec<f64> = neighbours.map(|pair| (pair[1].left - pair[0].right) / pair[1].size).collect();
    if gaps.len() < 3 {
        return 0.0;
    }
    let quartile = gaps.len() / 4;
    let usual = *gaps.select_nth_unstable_by(quartile, f64::total_cmp).1;
    if (0.0..MAX_LETTER_SPACING).contains(&usual) { usual } else { 0.0 }
}
