//! Tables of numbers, as spreadsheets and scripts save them.

use csv::StringRecord;

pub const MAX_BYTES: usize = 64 << 20;

const DELIMITERS: [char; 3] = [',', ';', '\t'];

pub struct Table<'a> {
    /// From the header on.
    text: &'a str,
    pub delimiter: char,
    /// The number of the header's line, from 1.
    pub header_line: usize,
}

pub struct Row {
    /// Its number in the file, from 1.
    pub line: usize,
    record: StringRecord,
    /// Whether the file has a quotation mark that is never closed.
    has_open_quote: bool,
}

pub fn with_plain_line_ends(text: &str) -> String {
    text.replace("\r\n", "\n").replace('\r', "\n")
}

fn unquoted(cell: &str) -> &str {
    cell.trim().trim_matches('"').trim()
}

pub fn begins_with_number(cell: &str) -> bool {
    let digits = cell.trim_start_matches(['+', '-', '.', ',']);
    digits.starts_with(|c: char| c.is_ascii_digit())
}

impl<'a> Table<'a> {
    /// The header is the first line with a cell that `is_key`. A title can have such a word too, so
    /// a line that also has a cell that `is_value` comes first. Lines must end in line feeds.
    pub fn find(
        text: &'a str,
        is_key: impl Fn(&str) -> bool,
        is_value: impl Fn(&str) -> bool,
    ) -> Option<Self> {
        let mut candidates = (text.lines().enumerate())
            .flat_map(|(index, line)| DELIMITERS.map(|delimiter| (index, line, delimiter)))
            .filter(|&(_, line, delimiter)| {
                line.contains(delimiter) && line.split(delimiter).map(unquoted).any(&is_key)
            });
        let has_value = |&(_, line, delimiter): &(usize, &str, char)| {
            line.split(delimiter).map(unquoted).any(&is_value)
        };
        let (index, _, delimiter) = candidates
            .clone()
            .find(has_value)
            .or_else(|| candidates.next())?;
        Some(Self {
            text: text.splitn(index + 1, '\n').last()?,
            delimiter,
            header_line: index + 1,
        })
    }

    /// The header comes first.
    pub fn rows(&self) -> impl Iterator<Item = Row> {
        let mut builder = csv::ReaderBuilder::new();
        builder
            .delimiter(self.delimiter as u8)
            .has_headers(false)
            .flexible(true);
        let has_open_quote = self.text.matches('"').count() % 2 == 1;
        // Text in memory, in rows of any length, gives no errors.
        let records = builder
            .from_reader(self.text.as_bytes())
            .into_records()
            .flatten();
        records.map(move |record| {
            // A row's position is that of any empty lines before it.
            let below_header = record.position().map_or(0, |position| {
                let rest = self.text.bytes().skip(position.byte() as usize);
                position.line() as usize - 1 + rest.take_while(|&byte| byte == b'\n').count()
            });
            Row {
                line: self.header_line + below_header,
                record,
                has_open_quote,
            }
        })
    }

    /// The cell with a point for its decimal comma.
    pub fn number(&self, cell: &str) -> String {
        // Where commas part the cells, one before three digits is more likely to mark thousands.
        let marks_thousands = self.delimiter == ','
            && (cell.split_once(',')).is_some_and(|(whole, rest)| rest.len() == 3 && whole != "0");
        match marks_thousands {
            true => cell.into(),
            false => cell.replace(',', "."),
        }
    }
}

impl Row {
    /// Without the spaces and quotation marks round them.
    pub fn cells(&self) -> impl Iterator<Item = &str> + Clone {
        self.record.iter().map(unquoted)
    }

    /// The cell in which a quotation mark opens and is never closed.
    pub fn open_cell(&self) -> Option<&str> {
        (self.record.iter()).find(|cell| self.has_open_quote && cell.trim().contains('\n'))
    }
}
