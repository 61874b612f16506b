//! What lies on top of a page: above all, the answers in a filled-in form.

use hayro_syntax::object::{self, Array, Dict, Name, Object, Stream};
use hayro_syntax::page::Page;
use kurbo::{Affine, Rect};

use super::content::to_kurbo;
use super::spelling;

/// The Hidden and NoView flags.
const UNSEEN: u32 = 1 << 1 | 1 << 5;

/// In points: the size that viewers give to a field's text.
const FIELD_TEXT_SIZE: f64 = 10.0;

pub enum Annotation<'a> {
    /// A drawing, and the transform that fits it to its place.
    Form(Stream<'a>, Affine),
    /// A field's value, where the file leaves the drawing to the viewer.
    Value(String, Rect),
}

pub fn visible<'a>(page: &Page<'a>) -> impl Iterator<Item = Annotation<'a>> {
    let all: Vec<Dict<'_>> = page.raw().get::<Array<'_>>("Annots").unwrap_or_default().filter_iter().collect();
    all.into_iter().filter(|annotation| annotation.get::<u32>("F").unwrap_or(0) & UNSEEN == 0).filter_map(
        |annotation| {
            let place = to_kurbo(annotation.get("Rect")?);
            let form = appearance(&annotation);
            match value(&annotation) {
                Some(text) if !form.as_ref().is_some_and(has_text) => {
                    Some(Annotation::Value(text, place.with_size((place.width(), FIELD_TEXT_SIZE))))
                }
                _ => fit(form?, place),
            }
        },
    )
}

pub fn form_matrix(form: &Stream<'_>) -> Affine {
    form.dict().get("Matrix").map_or(Affine::IDENTITY, Affine::new)
}

fn appearance<'a>(annotation: &Dict<'a>) -> Option<Stream<'a>> {
    match annotation.get::<Dict<'_>>("AP")?.get("N")? {
        Object::Stream(form) => Some(form),
        Object::Dict(states) => states.get(annotation.get::<Name<'_>>("AS")?),
        _ => None,
    }
}

fn has_text(form: &Stream<'_>) -> bool {
    form.decoded().is_ok_and(|content| content.windows(2).any(|pair| matches!(pair, b"Tj" | b"TJ" | b"Do")))
}

fn value(field: &Dict<'_>) -> Option<String> {
    let own = |field: &Dict<'_>| field.get::<object::String<'_>>("V").map(|text| spelling::of_string(&text));
    own(field).or_else(|| own(&field.get("Parent")?)).map(|text| spelling::of_glyph(&text))
}

fn fit(form: Stream<'_>, place: Rect) -> Option<Annotation<'_>> {
    let drawn = form_matrix(&form).transform_rect_bbox(to_kurbo(form.dict().get("BBox")?));
    let scale = Affine::scale_non_uniform(place.width() / drawn.width(), place.height() / drawn.height());
    let fit = Affine::translate(place.origin().to_vec2()) * scale * Affine::translate(-drawn.origin().to_vec2());
    Some(Annotation::Form(form, fit))
}
