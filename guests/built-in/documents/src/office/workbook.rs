//! `.xlsx`, read cell by cell: a sheet of a million rows then costs no more than its first screens.

use std::io::Cursor;

use calamine::{Data, DataRef, ExcelDateTime, Reader, SheetType, Xlsx, XlsxError};

use crate::Text;

type Workbook<'a> = Xlsx<Cursor<&'a [u8]>>;

const SECONDS_PER_DAY: f64 = 86_400.0;

/// A sheet has no more columns than this.
const MAX_COLUMNS: u32 = 16_384;

/// None for Excel's other formats.
pub fn open(bytes: &[u8]) -> Option<Workbook<'_>> {
    Xlsx::new(Cursor::new(bytes)).ok().filter(|workbook| !workbook.sheets_metadata().is_empty())
}

/// Each sheet under its name, with a line for each row that holds anything and tabs between cells.
pub fn write(workbook: &mut Workbook<'_>, text: &mut Text) -> Result<(), XlsxError> {
    for sheet in workbook.sheets_metadata().to_vec().into_iter().filter(|sheet| sheet.typ == SheetType::WorkSheet) {
        let mut cells = workbook.worksheet_cells_reader(&sheet.name)?;
        let mut last = None;
        while !text.is_full()
            && let Some(cell) = cells.next_cell_with_formula()?
        {
            let value = match cell.formula {
                // Programs that write workbooks often leave the calculating to Excel.
                Some(formula) if cell.value == DataRef::Empty => format!("={formula}"),
                _ => shown(&cell.value),
            };
            if value.is_empty() {
                continue;
            }
            if last.is_none() {
                text.push_after("\n\n", &format!("## {}", sheet.name));
            }
            let (row, column) = cell.pos;
            let tabs = match last.replace((row, column)) {
                Some((last_row, last_column)) if last_row == row => column.saturating_sub(last_column).max(1),
                _ => {
                    text.push("\n");
                    column
                }
            };
            text.push(&"\t".repeat(tabs.min(MAX_COLUMNS) as usize));
            text.push(&value.replace(['\n', '\r', '\t'], " "));
        }
    }
    Ok(())
}

fn shown(value: &DataRef<'_>) -> String {
    match value {
        DataRef::DateTime(moment) => date_or_time(moment),
        // Excel shows 15 digits, which hides the noise in a sum such as 0.1 + 0.2.
        DataRef::Float(number) => format!("{number:.14e}").parse().unwrap_or(*number).to_string(),
        _ => Data::from(value.clone()).to_string(),
    }
}

fn date_or_time(moment: &ExcelDateTime) -> String {
    let days = moment.as_f64();
    if moment.is_duration() || days < 1.0 {
        let (sign, seconds) = (if days < 0.0 { "-" } else { "" }, (days.abs() * SECONDS_PER_DAY).round() as u64);
        return format!("{sign}{:02}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60);
    }
    match moment.to_ymd_hms_milli() {
        (year, month, day, 0, 0, 0, _) => format!("{year}-{month:02}-{day:02}"),
        (year, month, day, hour, minute, second, _) => {
            format!("{year}-{month:02}-{day:02} {hour:02}:{minute:02}:{second:02}")
        }
    }
}
