//! Lists the values of a `Cargo.toml` under their full keys, however tables, dots and braces spell them.
//!
//! Cargo has already accepted the file, so nothing here validates; on any other text it still ends without a panic.
//! Arrays are skipped and escapes stay as they are written, since a package's name needs neither.

/// A value, without its quotes, and the keys that lead to it.
pub(crate) struct Entry<'a> {
    pub(crate) path: Vec<&'a str>,
    pub(crate) value: &'a str,
}

pub(crate) fn entries(text: &str) -> Vec<Entry<'_>> {
    let mut reader = Reader { rest: text.trim_start_matches('\u{feff}'), entries: Vec::new() };
    let mut table = Vec::new();
    while !reader.at_end() {
        if reader.eat('[') {
            reader.eat('[');
            table = reader.key(&[]);
            while reader.eat(']') {}
        } else {
            reader.pair(&table);
        }
    }
    reader.entries
}

struct Reader<'a> {
    rest: &'a str,
    entries: Vec<Entry<'a>>,
}

impl<'a> Reader<'a> {
    /// Reads `key = value`. It consumes something unless the text has ended.
    fn pair(&mut self, table: &[&'a str]) {
        let path = self.key(table);
        if !self.eat('=') {
            return;
        }
        if self.eat('{') {
            while !self.eat('}') && !self.at_end() {
                self.pair(&path);
                self.eat(',');
            }
        } else if self.eat('[') {
            self.skip_array();
        } else {
            // A number or a date has dots and spaces of its own.
            let value = self.word(&[',', '}', '#', '\n']).trim_end();
            self.entries.push(Entry { path, value });
        }
    }

    fn key(&mut self, table: &[&'a str]) -> Vec<&'a str> {
        let mut path = table.to_vec();
        loop {
            path.push(self.word(&['.', '=', ']', ' ', '\t']));
            if !self.eat('.') {
                return path;
            }
        }
    }

    fn skip_array(&mut self) {
        while !self.eat(']') && !self.at_end() {
            if self.eat('[') {
                self.skip_array();
            } else {
                self.word(&['[', ']', '"', '\'', '#']);
            }
        }
    }

    /// Takes a string, or else one character and all that follow up to one of `ends`.
    fn word(&mut self, ends: &[char]) -> &'a str {
        self.skip_blanks();
        if let Some(quote) = ["\"\"\"", "'''", "\"", "'"].into_iter().find(|quote| self.rest.starts_with(quote)) {
            return self.string(quote);
        }
        let end = self.rest.char_indices().skip(1).find(|(_, c)| ends.contains(c));
        let (word, rest) = self.rest.split_at(end.map_or(self.rest.len(), |(at, _)| at));
        self.rest = rest;
        word
    }

    fn string(&mut self, quote: &str) -> &'a str {
        let text = &self.rest[quote.len()..];
        let mut characters = text.char_indices();
        while let Some((at, character)) = characters.next() {
            if character == '\\' && quote.starts_with('"') {
                characters.next();
            } else if let Some(rest) = text[at..].strip_prefix(quote)
                // In a longer run of quotes, the last three close a multi-line string.
                && !(quote.len() == 3 && rest.starts_with(character))
            {
                self.rest = rest;
                return &text[..at];
            }
        }
        self.rest = "";
        text
    }

    fn eat(&mut self, mark: char) -> bool {
        self.skip_blanks();
        self.rest.strip_prefix(mark).map(|rest| self.rest = rest).is_some()
    }

    fn at_end(&mut self) -> bool {
        self.skip_blanks();
        self.rest.is_empty()
    }

    /// Skips white space and comments.
    fn skip_blanks(&mut self) {
        self.rest = self.rest.trim_start();
        while self.rest.starts_with('#') {
            self.rest = self.rest.split_once('\n').map_or("", |(_, rest)| rest.trim_start());
        }
    }
}

#[cfg(test)]
mod tests {
    use super::entries;

    const AWKWARD: &str = r#"
        top = 1.5 # [not.a.table]
        [ a . "b.c" ]
        'd e'.f = { g = "}", h = { i = true }, j = [{ k = "]" }, ['#', "\"]"]], l = 'x\' }
        text = """
        [also.not]
        a = "table\""" """"
        raw = '''it's''''
        list = [ # ]
            "é", 2,
        ]
        [[many]]
        é = ""
        spread = {
            m = 2000-01-01 10:00:00, # }
        }
    "#;

    fn listed(text: &str) -> Vec<String> {
        entries(text).iter().map(|entry| format!("{}={}", entry.path.join("/"), entry.value)).collect()
    }

    #[test]
    fn strings_comments_and_arrays_hide_what_looks_like_syntax() {
        let expected = [
            "top=1.5",
            "a/b.c/d e/f/g=}",
            "a/b.c/d e/f/h/i=true",
            r"a/b.c/d e/f/l=x\",
            "a/b.c/text=\n        [also.not]\n        a = \"table\\\"\"\" \"",
            "a/b.c/raw=it's'",
            "many/é=",
            "many/spread/m=2000-01-01 10:00:00",
        ];
        assert_eq!(listed(AWKWARD), expected);
    }

    #[test]
    fn a_byte_order_mark_and_carriage_returns_are_ignored() {
        assert_eq!(listed("\u{feff}[a]\r\nb=true\r\nc='d'\r\n"), ["a/b=true", "a/c=d"]);
    }

    #[test]
    fn a_half_written_manifest_keeps_the_values_before_the_break() {
        for (at, _) in AWKWARD.char_indices() {
            for half in [&AWKWARD[..at], &AWKWARD[at..]] {
                assert_eq!(listed(&format!("first = 1\n{half}"))[0], "first=1");
            }
        }
    }
}
