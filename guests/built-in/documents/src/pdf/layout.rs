//! Reading order. Text is read in rows from the top, except that columns of prose are read one
//! after the other. Tables stay in rows, with tabs between their cells.

use std::collections::BTreeMap;

use super::runs::{BASELINE_SHIFT, CELL_GAP, Run, WORD_GAP};
use super::spelling;

/// Fewer lines than this side by side are more likely a heading's or a form's.
const MIN_COLUMN_LINES: usize = 3;

/// In ems: about four words. Few tables have cells this wide throughout.
const PROSE_WIDTH: f64 = 10.0;

/// In ems: the same, where the file draws one side wholly before the other, as tables seldom are.
const DRAWN_APART_WIDTH: f64 = 6.0;

/// In ems. Rows further apart than this are in different paragraphs.
const PARAGRAPH_GAP: f64 = 1.9;

/// These two keep the work linear on a page of confetti. A broadsheet has eight columns.
const MAX_GUTTERS_TRIED: usize = 8;
const MAX_DEPTH: usize = 10;

/// Runs on one baseline, from left to right.
type Row<'a> = Vec<&'a Run>;

/// The page's main direction comes first, then any turned labels and watermarks.
pub fn text(runs: Vec<Run>) -> String {
    let mut by_angle: BTreeMap<i32, Vec<&Run>> = BTreeMap::new();
    for run in &runs {
        by_angle.entry(run.angle).or_default().push(run);
    }
    let mut directions: Vec<_> = by_angle.into_values().collect();
    directions.sort_by_cached_key(|runs| std::cmp::Reverse(runs.iter().map(|run| run.text.len()).sum::<usize>()));
    let mut text = String::new();
    for runs in directions {
        write_block(&rows(runs), 0, &mut text);
    }
    text.truncate(text.trim_end().len());
    text
}

fn rows(mut runs: Vec<&Run>) -> Vec<Row<'_>> {
    runs.sort_by(|one, other| one.baseline.total_cmp(&other.baseline));
    let mut rows: Vec<Row<'_>> = Vec::new();
    for run in runs {
        match rows.last_mut() {
            Some(row) if run.baseline - row[0].baseline < BASELINE_SHIFT * run.size.min(2.0 * row[0].size) => {
                row.push(run);
            }
            _ => rows.push(vec![run]),
        }
    }
    for row in &mut rows {
        row.sort_by(|one, other| one.left.total_cmp(&other.left));
    }
    rows
}

fn write_block(block: &[Row<'_>], depth: usize, text: &mut String) {
    let found = gutters(block).take_while(|_| depth < MAX_DEPTH).map(|gutter| (gutter, columned_spans(block, gutter)));
    let best = found.max_by_key(|(_, spans)| spans.iter().map(|span| span.len()).sum::<usize>());
    let Some((gutter, spans)) = best.filter(|(_, spans)| !spans.is_empty()) else { return write_rows(block, text) };
    let mut written = 0;
    for span in spans {
        write_block(&block[written..span.start], depth + 1, text);
        written = span.end;
        let (mut first, mut second) = sides(&block[span], gutter);
        if first.iter().filter(|run| spelling::reads_leftwards(&run.text)).count() * 2 > first.len() {
            std::mem::swap(&mut first, &mut second);
        }
        write_block(&rows(first), depth + 1, text);
        write_block(&rows(second), depth + 1, text);
    }
    write_block(&block[written..], depth + 1, text);
}

/// Places just left of where many lines start.
fn gutters(block: &[Row<'_>]) -> impl Iterator<Item = f64> {
    let mut starts: BTreeMap<i64, usize> = BTreeMap::new();
    let margin = block.iter().map(|row| row[0].left).fold(f64::INFINITY, f64::min);
    for run in block.iter().flatten().filter(|run| run.left - margin > DRAWN_APART_WIDTH * run.size) {
        if is_wider(run, DRAWN_APART_WIDTH) {
            *starts.entry((run.left - run.size / 4.0) as i64).or_default() += 1;
        }
    }
    let mut starts: Vec<_> = starts.into_iter().collect();
    starts.sort_by_key(|(_, count)| std::cmp::Reverse(*count));
    starts.into_iter().take(MAX_GUTTERS_TRIED).map(|(place, _)| place as f64)
}

/// The stretches of rows that leave the gutter clear and have prose on both sides of it.
fn columned_spans(block: &[Row<'_>], gutter: f64) -> Vec<std::ops::Range<usize>> {
    let crosses = |row: &Row<'_>| row.iter().any(|run| run.left < gutter && run.right > gutter);
    let mut spans = Vec::new();
    let mut next = 0;
    for clear in block.split(crosses) {
        let mut span = next..next + clear.len();
        next = span.end + 1;
        // A running head or foot lies across both columns, although it has a gap in the middle.
        if let [head, below, _, _, ..] = clear {
            span.start += usize::from(span.start == 0 && is_set_off(head, below, 1.5 * PARAGRAPH_GAP));
        }
        if let [.., _, _, above, foot] = clear {
            span.end -= usize::from(span.end == block.len() && is_set_off(above, foot, 1.5 * PARAGRAPH_GAP));
        }
        let (left, right) = sides(&block[span.clone()], gutter);
        if are_columns(&left, &right) {
            spans.push(span);
        }
    }
    spans
}

fn sides<'a>(rows: &[Row<'a>], gutter: f64) -> (Vec<&'a Run>, Vec<&'a Run>) {
    rows.iter().flatten().partition(|run| run.left < gutter)
}

fn are_columns(left: &[&Run], right: &[&Run]) -> bool {
    let mut drawing: Vec<_> =
        left.iter().map(|run| (run.index, 0)).chain(right.iter().map(|run| (run.index, 1))).collect();
    drawing.sort_unstable();
    let crossings = drawing.windows(2).filter(|pair| pair[0].1 != pair[1].1).count();
    let is_drawn_apart = crossings <= 1 + drawing.len() / 20;
    let is_prose = |side: &[&Run]| {
        let width = if is_drawn_apart { DRAWN_APART_WIDTH } else { PROSE_WIDTH };
        let lines = side.iter().filter(|run| is_wider(run, width)).count();
        // A column may hold a table or formulas among its prose.
        side.len() >= MIN_COLUMN_LINES && lines * if is_drawn_apart { 4 } else { 2 } > side.len()
    };
    is_prose(left) && is_prose(right)
}

fn is_wider(run: &Run, ems: f64) -> bool {
    run.right - run.left >= ems * run.size
}

fn is_set_off(above: &Row<'_>, below: &Row<'_>, ems: f64) -> bool {
    below[0].baseline - above[0].baseline > ems * below[0].size
}

fn write_rows(rows: &[Row<'_>], text: &mut String) {
    for (index, row) in rows.iter().enumerate() {
        let mut line = row[0].text.clone();
        for pair in row.windows(2) {
            match (pair[1].left - pair[0].right) / pair[0].size.max(pair[1].size) {
                gap if gap >= CELL_GAP => line.push('\t'),
                gap if !(-BASELINE_SHIFT..=WORD_GAP).contains(&gap) => line.push(' '),
                _ => {}
            }
            line += &pair[1].text;
        }
        *text += &spelling::of_line(line);
        text.push('\n');
        if rows.get(index + 1).is_none_or(|next| is_set_off(row, next, PARAGRAPH_GAP)) {
            text.push('\n');
        }
    }
}
