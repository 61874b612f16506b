//! Finds letters that are drawn again on top of themselves, as a way to make them bold.

use rustc_hash::FxHashMap;

/// In points. Letters are filed by the band of the page that their baseline is in.
const BAND_HEIGHT: f64 = 4.0;

/// More letters than a line holds. It keeps the search linear on a page that piles them up.
const MAX_LOOK_BACK: usize = 500;

#[derive(Default)]
pub struct Printed(FxHashMap<i32, Band>);

#[derive(Default)]
struct Band {
    /// Most letters start beyond all earlier ones, and so need no search.
    furthest: Option<f64>,
    letters: Vec<(char, f64, f64)>,
}

impl Printed {
    /// Notes a letter, unless the same one already starts within `reach` of it.
    pub fn is_copy(&mut self, letter: char, left: f64, baseline: f64, reach: f64) -> bool {
        let band_of = |baseline: f64| (baseline / BAND_HEIGHT) as i32;
        let is_in = |band: &Band| {
            band.furthest.is_some_and(|furthest| left < furthest + reach)
                && band.letters.iter().rev().take(MAX_LOOK_BACK).any(|&(earlier, x, y)| {
                    earlier == letter && (x - left).abs() < reach && (y - baseline).abs() < reach
                })
        };
        let own = band_of(baseline);
        let neighbours = [band_of(baseline - reach), band_of(baseline + reach)];
        if neighbours.iter().any(|band| *band != own && self.0.get(band).is_some_and(is_in)) {
            return true;
        }
        let band = self.0.entry(own).or_default();
        if is_in(band) {
            return true;
        }
        band.furthest = Some(band.furthest.map_or(left, |furthest| furthest.max(left)));
        band.letters.push((letter, left, baseline));
        false
    }
}
