//! What a font's character codes mean, and how far each moves the pen.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;

use hayro_cmap::BfString;
use hayro_font::{CMapResolverFn, CharCode, FontCache, FontGlyph, FontQuery, FontResolverFn};
use hayro_font::{OutlineGlyph, StandardFont, UNITS_PER_EM};
use hayro_syntax::object::Dict;
use hayro_syntax::object::dict::keys::SUBTYPE;
use rustc_hash::FxHashMap;
use skrifa::MetadataProvider;

use super::spelling;

/// The width of an average letter in ems, by which a font with units of its own is measured.
const USUAL_ADVANCE: f64 = 0.5;

/// A document's fonts, each loaded once.
pub struct Fonts<'a> {
    /// By the font dictionary's place in memory, which is cheaper than its content.
    loaded: FxHashMap<*const u8, Option<Rc<Font<'a>>>>,
    programs: FontCache<'a>,
    substitutes: FontResolverFn,
    cmaps: CMapResolverFn,
}

impl<'a> Fonts<'a> {
    pub fn new() -> Self {
        Fonts {
            loaded: FxHashMap::default(),
            programs: FontCache::new(),
            substitutes: Arc::new(|query| match query {
                FontQuery::Standard(font) => Some(font.get_font_data()),
                FontQuery::Fallback(wanted) => Some(wanted.pick_standard_font().get_font_data()),
            }),
            cmaps: Arc::new(hayro_cmap::load_embedded),
        }
    }

    /// As in viewers, Helvetica stands in for a font that is missing or cannot be loaded.
    pub fn get(&mut self, dict: Option<Dict<'a>>) -> Option<Rc<Font<'a>>> {
        let load = || {
            let own = dict.as_ref().and_then(|dict| self.programs.font(dict, &self.substitutes, &self.cmaps));
            let font = own.or_else(|| self.programs.standard_font(StandardFont::Helvetica, &self.substitutes))?;
            Some(Rc::new(Font {
                font,
                em: dict.as_ref().and_then(type3_em).unwrap_or(1.0),
                letters: RefCell::default(),
                by_glyph: std::cell::OnceCell::new(),
            }))
        };
        let key = dict.as_ref().map_or(std::ptr::null(), |dict| dict.data().as_ptr());
        self.loaded.entry(key).or_insert_with(load).clone()
    }
}

/// A Type 3 font need not be one unit high, so its size is judged from its widths.
fn type3_em(dict: &Dict<'_>) -> Option<f64> {
    dict.get::<hayro_syntax::object::Name<'_>>(SUBTYPE).filter(|subtype| subtype.as_str() == "Type3")?;
    let widths: Vec<f64> = dict.get::<Vec<f64>>("Widths")?.into_iter().filter(|width| *width > 0.0).collect();
    let [scale, ..] = dict.get::<[f64; 6]>("FontMatrix")?;
    Some(widths.iter().sum::<f64>() / widths.len() as f64 * scale.abs() / USUAL_ADVANCE).filter(|em| em.is_normal())
}

pub struct Font<'a> {
    font: hayro_font::Font<'a>,
    /// The height of its letters at size 1.
    pub em: f64,
    letters: RefCell<FxHashMap<CharCode, Letter>>,
    /// The embedded program's own character map, reversed.
    by_glyph: std::cell::OnceCell<FxHashMap<u32, char>>,
}

#[derive(Clone)]
pub struct Letter {
    pub text: Rc<str>,
    pub is_unknown: bool,
    /// Along the direction of writing, at size 1.
    pub advance: f64,
    /// Word spacing applies to this code alone, whatever it means.
    pub is_code_32: bool,
}

impl Font<'_> {
    pub fn is_vertical(&self) -> bool {
        !self.font.is_horizontal()
    }

    pub fn letters(&self, mut bytes: &[u8]) -> impl Iterator<Item = Letter> {
        std::iter::from_fn(move || {
            let code = (!bytes.is_empty()).then(|| self.font.read_code(bytes, 0))?;
            bytes = &bytes[usize::from(code.len)..];
            Some(self.letters.borrow_mut().entry(code).or_insert_with(|| self.letter(code)).clone())
        })
    }

    fn letter(&self, code: CharCode) -> Letter {
        let mapped = match self.font.glyph(self.font.map_code(code), code) {
            FontGlyph::Outline(glyph) => glyph.as_unicode().or_else(|| self.in_program(&glyph).map(BfString::Char)),
            FontGlyph::Type3(glyph) => glyph.as_unicode(),
        };
        let (text, is_sure) = match mapped {
            Some(BfString::Char(letter)) => (letter.to_string(), true),
            Some(BfString::String(letters)) => (letters, true),
            // Old bitmap fonts name no glyphs but keep to ASCII. Where they do not, it shows as punctuation.
            None if code.len == 1 => {
                let letter = char::from(code.value as u8);
                (letter.to_string(), letter.is_ascii_alphanumeric() || " .,".contains(letter))
            }
            None => (String::new(), false),
        };
        let text = spelling::of_glyph(&text);
        let advance = self.font.code_advance(code);
        Letter {
            is_unknown: !is_sure || text.is_empty(),
            text: text.into(),
            advance: if self.is_vertical() { advance.y } else { advance.x } / f64::from(UNITS_PER_EM),
            is_code_32: code == CharCode { value: 32, len: 1 },
        }
    }

    fn in_program(&self, glyph: &OutlineGlyph) -> Option<char> {
        let reverse = || {
            let data = glyph.font_data()?.data;
            let program = skrifa::FontRef::new((*data).as_ref()).ok()?;
            let mut by_glyph = FxHashMap::default();
            for (code, id) in program.charmap().mappings().filter(|(_, id)| id.to_u32() != 0) {
                by_glyph.entry(id.to_u32()).or_insert(char::from_u32(code)?);
            }
            Some(by_glyph)
        };
        let letter = self.by_glyph.get_or_init(|| reverse().unwrap_or_default()).get(&glyph.glyph_id().to_u32());
        letter.copied().filter(|letter| !spelling::is_private(*letter))
    }
}
