//! Follows a page's instructions as far as they place text.

use std::rc::Rc;

use hayro_syntax::content::TypedIter;
use hayro_syntax::content::ops::TypedInstruction as Op;
use hayro_syntax::object::{self, Dict, Name, Number, Object, Rect, Stream};
use hayro_syntax::page::{Page, Resources};
use kurbo::{Affine, Point, Vec2};

use super::annotations::{self, Annotation};
use super::fonts::{Font, Fonts};
use super::runs::{Placed, Run, Runs};
use super::spelling;

/// Deeper than any real file nests its forms.
const MAX_FORM_DEPTH: usize = 32;

/// Twice the cut, so that a page that never ends still fills it.
const MAX_PAGE_GLYPHS: usize = 2 * crate::MAX_CHARS;

/// The share of a page that images must cover for it to count as a scan.
const SCAN_COVERAGE: f64 = 0.5;

#[derive(Default)]
pub struct Drawn {
    pub runs: Vec<Run>,
    pub glyphs: usize,
    pub unknown_glyphs: usize,
    pub is_picture: bool,
    /// Images or curves, which may be text turned into outlines.
    pub has_graphics: bool,
    pub is_damaged: bool,
}

pub fn draw<'a>(page: &Page<'a>, fonts: &mut Fonts<'a>) -> Drawn {
    let to_page = Affine::new(page.initial_transform(true).as_coeffs());
    let paper = to_page.transform_rect_bbox(to_kurbo(page.media_box()));
    let mut pen = Pen { fonts, paper, runs: Runs::default(), drawn: Drawn::default(), image_area: 0.0, forms: vec![] };
    let state = State { transform: to_page, stretch: 1.0, ..State::default() };
    pen.drawn.is_damaged = page.page_stream().is_none() && page.raw().contains_key("Contents");
    pen.follow(page.page_stream().unwrap_or_default(), page.resources(), state.clone());
    for annotation in annotations::visible(page) {
        match annotation {
            Annotation::Form(form, fit) => {
                pen.draw_form(&form, page.resources(), State { transform: to_page * fit, ..state.clone() });
            }
            Annotation::Value(text, place) => {
                let (start, end) = (to_page * Point::new(place.x0, place.y0), to_page * Point::new(place.x1, place.y0));
                pen.place(text.into(), Placed { start, end, direction: end - start, size: place.height() });
            }
        }
    }
    Drawn { runs: pen.runs.finish(), is_picture: pen.image_area > paper.area() * SCAN_COVERAGE, ..pen.drawn }
}

pub fn to_kurbo(rect: Rect) -> kurbo::Rect {
    kurbo::Rect::new(rect.x0, rect.y0, rect.x1, rect.y1).abs()
}

#[derive(Clone, Default)]
struct State<'a> {
    transform: Affine,
    font: Option<Rc<Font<'a>>>,
    size: f64,
    stretch: f64,
    char_spacing: f64,
    word_spacing: f64,
    leading: f64,
    rise: f64,
}

#[derive(Default)]
struct Cursor {
    line: Affine,
    glyph: Affine,
}

impl Cursor {
    fn at(line: Affine) -> Self {
        Cursor { line, glyph: line }
    }

    fn next_line(&mut self, x: f64, y: f64) {
        *self = Cursor::at(self.line * Affine::translate((x, y)));
    }
}

struct Pen<'a, 'f> {
    fonts: &'f mut Fonts<'a>,
    paper: kurbo::Rect,
    runs: Runs,
    drawn: Drawn,
    image_area: f64,
    /// The forms being drawn, so that one that draws itself ends.
    forms: Vec<object::ObjectIdentifier>,
}

impl<'a> Pen<'a, '_> {
    fn follow(&mut self, content: &[u8], resources: &Resources<'a>, mut state: State<'a>) {
        let mut instructions = TypedIter::new(content);
        let (mut saved, mut cursor) = (Vec::new(), Cursor::default());
        while self.drawn.glyphs < MAX_PAGE_GLYPHS
            && let Some(instruction) = instructions.next()
        {
            match instruction {
                Op::SaveState(_) => saved.push(state.clone()),
                Op::RestoreState(_) => state = saved.pop().unwrap_or(state),
                Op::Transform(by) => state.transform *= matrix([by.0, by.1, by.2, by.3, by.4, by.5]),
                Op::TextFont(font) => {
                    (state.font, state.size) = (self.fonts.get(resources.get_font(font.0)), font.1.as_f64());
                }
                Op::CharacterSpacing(spacing) => state.char_spacing = spacing.0.as_f64(),
                Op::WordSpacing(spacing) => state.word_spacing = spacing.0.as_f64(),
                Op::HorizontalScaling(percent) => state.stretch = percent.0.as_f64() / 100.0,
                Op::TextLeading(leading) => state.leading = leading.0.as_f64(),
                Op::TextRise(rise) => state.rise = rise.0.as_f64(),
                Op::BeginText(_) => cursor = Cursor::default(),
                Op::SetTextMatrix(to) => cursor = Cursor::at(matrix([to.0, to.1, to.2, to.3, to.4, to.5])),
                Op::NextLine(by) => cursor.next_line(by.0.as_f64(), by.1.as_f64()),
                Op::NextLineAndSetLeading(by) => {
                    state.leading = -by.1.as_f64();
                    cursor.next_line(by.0.as_f64(), by.1.as_f64());
                }
                Op::NextLineUsingLeading(_) => cursor.next_line(0.0, -state.leading),
                Op::ShowText(text) => self.show(text.0, &state, &mut cursor),
                Op::NextLineAndShowText(text) => self.show_below(text.0, &state, &mut cursor),
                Op::ShowTextWithParameters(text) => {
                    (state.word_spacing, state.char_spacing) = (text.0.as_f64(), text.1.as_f64());
                    self.show_below(text.2, &state, &mut cursor);
                }
                Op::ShowTexts(pieces) => {
                    for piece in pieces.0.iter::<Object<'_>>() {
                        match piece {
                            Object::String(text) => self.show(&text, &state, &mut cursor),
                            Object::Number(back) => state.advance(&mut cursor, -back.as_f64() / 1000.0 * state.size),
                            _ => {}
                        }
                    }
                }
                Op::BeginMarkedContent(_) => self.runs.open_mark(None),
                Op::BeginMarkedContentWithProperties(mark) => self.runs.open_mark(actual_text(mark.1, resources)),
                Op::EndMarkedContent(_) => self.runs.close_mark(),
                Op::XObject(name) => match resources.get_x_object(name.0) {
                    Some(form) if form.dict().contains_key("BBox") => self.draw_form(&form, resources, state.clone()),
                    Some(_) => self.draw_image(&state),
                    None => {}
                },
                Op::InlineImage(_) => self.draw_image(&state),
                Op::CubicTo(_) => self.drawn.has_graphics = true,
                _ => {}
            }
        }
    }

    fn draw_form(&mut self, form: &Stream<'a>, outer: &Resources<'a>, mut state: State<'a>) {
        if self.forms.len() == MAX_FORM_DEPTH || self.forms.contains(&form.obj_id()) {
            return;
        }
        let Ok(content) = form.decoded() else { return };
        let own = form.dict().get::<Dict<'_>>("Resources").map(Resources::new);
        state.transform *= annotations::form_matrix(form);
        self.forms.push(form.obj_id());
        self.follow(&content, own.as_ref().unwrap_or(outer), state);
        self.forms.pop();
    }

    fn draw_image(&mut self, state: &State<'_>) {
        self.image_area += state.transform.determinant().abs();
        self.drawn.has_graphics = true;
    }

    fn show_below(&mut self, text: &object::String<'_>, state: &State<'a>, cursor: &mut Cursor) {
        cursor.next_line(0.0, -state.leading);
        self.show(text, state, cursor);
    }

    fn show(&mut self, text: &object::String<'_>, state: &State<'a>, cursor: &mut Cursor) {
        let Some(font) = &state.font else { return };
        let to_page = state.transform * cursor.glyph;
        let origin = to_page * Point::new(0.0, state.rise);
        let axis = to_page * (Point::new(0.0, state.rise) + state.axis()) - origin;
        let direction = axis * state.size.signum() * if font.is_vertical() { -1.0 } else { 1.0 };
        let height = to_page.determinant().abs() / (axis.length() / state.axis().length());
        let size = height * state.size.abs() * font.em;
        let mut travelled = 0.0;
        for letter in font.letters(text.as_bytes()).take(MAX_PAGE_GLYPHS) {
            let start = origin + axis * travelled;
            travelled += letter.advance * state.size;
            self.drawn.unknown_glyphs += usize::from(letter.is_unknown && !self.runs.is_replacing());
            self.place(letter.text, Placed { start, end: origin + axis * travelled, direction, size });
            travelled += state.char_spacing + if letter.is_code_32 { state.word_spacing } else { 0.0 };
        }
        state.advance(cursor, travelled);
    }

    fn place(&mut self, text: Rc<str>, placed: Placed) {
        let reach = self.paper.inflate(placed.size, placed.size);
        if placed.size.is_normal() && placed.end.is_finite() && reach.contains(placed.start) {
            self.drawn.glyphs += usize::from(&*text != " ");
            self.runs.add(text, placed);
        }
    }
}

impl State<'_> {
    fn axis(&self) -> Vec2 {
        match &self.font {
            Some(font) if font.is_vertical() => Vec2::new(0.0, 1.0),
            _ => Vec2::new(self.stretch, 0.0),
        }
    }

    fn advance(&self, cursor: &mut Cursor, distance: f64) {
        cursor.glyph *= Affine::translate(self.axis() * distance);
    }
}

fn matrix(numbers: [Number; 6]) -> Affine {
    Affine::new(numbers.map(|number| number.as_f64()))
}

/// What the author says that the marked glyphs spell.
fn actual_text(properties: &Object<'_>, resources: &Resources<'_>) -> Option<Rc<str>> {
    let read = |dict: &Dict<'_>| dict.get::<object::String<'_>>("ActualText").map(|text| spelling::of_string(&text));
    let text = match properties {
        Object::Dict(dict) => read(dict),
        Object::Name(name) => read(&resources.properties.get::<Dict<'_>>(Name::clone(name))?),
        _ => None,
    };
    Some(spelling::of_glyph(&text?).into())
}
