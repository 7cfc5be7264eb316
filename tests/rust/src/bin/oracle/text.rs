//! Seeded odd text: URLs, versions, names and JSON.

pub struct Dice(fastrand::Rng);

impl Dice {
    pub fn new(seed: u64) -> Self {
        Self(fastrand::Rng::with_seed(seed))
    }

    pub fn any(&mut self) -> u64 {
        self.0.u64(..)
    }

    pub fn below(&mut self, bound: usize) -> usize {
        self.0.u64(..bound as u64) as usize
    }

    pub fn one_in(&mut self, odds: usize) -> bool {
        self.below(odds) == 0
    }

    pub fn pick<T: Clone>(&mut self, items: &[T]) -> T {
        items[self.below(items.len())].clone()
    }

    /// One of the choices between bars.
    pub fn of(&mut self, choices: &'static str) -> &'static str {
        self.pick(&choices.split('|').collect::<Vec<_>>())
    }

    /// As [`of`](Self::of) once in `odds` times, and otherwise the first choice.
    pub fn rarely(&mut self, odds: usize, choices: &'static str) -> &'static str {
        if self.one_in(odds) { self.of(choices) } else { choices.split('|').next().unwrap_or(choices) }
    }

    pub fn several<T>(&mut self, least: usize, most: usize, mut make: impl FnMut(&mut Self) -> T) -> Vec<T> {
        (0..least + self.below(most - least + 1)).map(|_| make(self)).collect()
    }

    pub fn shuffle<T>(&mut self, items: &mut [T]) {
        self.0.shuffle(items);
    }

    fn character(&mut self) -> String {
        match self.below(4) {
            0 => char::from(self.0.u8(..128)).into(),
            1 => format!("%{:02x}", self.0.u8(..)),
            2 => self.of("é|ſ|\u{85}|\u{a0}|\u{2028}|\u{2029}|\u{3000}|\u{feff}|\u{fffd}|😀|\\ufffd").into(),
            _ => self.of(":|/|?|#|[|]|@|%|%25|%2F|.|+|-|*| |\"|\\|<|>|&|=|,|0|a").into(),
        }
    }

    pub fn word(&mut self) -> String {
        self.several(0, 4, Self::character).concat()
    }

    /// The text with a character put in, taken out or replaced.
    pub fn typo(&mut self, text: &str) -> String {
        let mut characters: Vec<String> = text.chars().map(String::from).collect();
        let at = self.below(characters.len() + 1);
        let end = characters.len().min(at + self.below(2));
        characters.splice(at..end, (!self.one_in(3)).then(|| self.character()));
        characters.concat()
    }

    /// A valid URL, from few enough that they collide.
    pub fn plain_url(&mut self) -> String {
        format!("{}://10.0.0.{}:2380", self.rarely(8, "http|https|unix"), self.below(24))
    }

    pub fn url(&mut self) -> String {
        let url = [
            self.rarely(8, "| |\t|\u{a0}|\u{2003}|\u{200b}"),
            self.rarely(2, "http|https|unix|unix|unixs|HTTP|Unix|httpx|h+t|1a||é"),
            self.rarely(6, "://|:|:/|:///|:////|//|"),
            self.rarely(4, "|u@|u:p@|:@|@|u:@|a@b@|%41:%2f@|u:p:q@|é@|!$&'()*+,;=@|%zz@|%ff@"),
            self.rarely(
                2,
                "h|H.example|10.0.0.1|010.0.0.1|localhost||é|%C3%A9|%c3|%41|%25|a_b|a b|<h>|a:b|h]|[::1]|[0:0::1]|[::]|\
                 [::FFFF:1.2.3.4]|[::1.2.3.04]|[1.2.3.4]|[]|[h]|[1:2:3:4:5:6:7::]|[1:2:3:4:5:6:7:8::]|[00001::]|::1|\
                 [fe80::1%25eth0]|[fe80::1%eth0]|[fe80::1%25]|[fe80::1%25%20]|[fe80::1%25%41]|[fe80::1%25é]|\
                 [fe80::1%25%25]|[fe80::1%25a]b]|[fe80::1%25%5B]|[fe80::1%25%5D]|[fe80::1%25a:b]",
            ),
            self.rarely(4, ":2380|:||:0|:02380|:99999|:http|:-1|:1:2"),
            self.rarely(4, "|/|//|/a|/a b|/a%2Fb|/%61|/é|/[a]|/a*!|/%|/../a|/a%2f é"),
            self.rarely(5, "|?|??|?a=b|?%zz|?a b|?é"),
            self.rarely(5, "|#|##|#a|#a b|#%41|#%zz|#é|#[a]'|#\u{1}|#a?b/"),
            self.rarely(8, "| |\n|\u{85}"),
        ];
        let mut url = url.concat();
        while self.one_in(3) {
            url = self.typo(&url);
        }
        url
    }

    /// A URL whose host needs no resolver, in one of several spellings of few addresses.
    pub fn literal_url(&mut self) -> String {
        let host = self.of("10.0.0.1|[::ffff:10.0.0.1]|[::FFFF:a00:1]|[::1]|[0:0::1]|127.0.0.1|localhost|\
                            [fe80::1%25a]|[FE80::01%25a]|[fe80::1%25b]|[fe80::1]|[::ffff:10.0.0.1%25a]");
        let (scheme, user) = (self.rarely(5, "http|https|unix"), self.rarely(9, "|u@|v@"));
        let path = if scheme == "unix" { self.rarely(2, "|/a|/%61|/b") } else { "" };
        let (port, tail) = (self.rarely(4, "2380|02380|2381|0|"), self.rarely(9, "|?|?a|#a"));
        format!("{scheme}://{user}{host}:{port}{path}{tail}")
    }

    /// A version within a step or two of `3.minor`.
    pub fn near_version(&mut self, minor: u64) -> String {
        let minor = minor + 1 - self.pick(&[0, 1, 1, 1, 1, 2, 2, 2, 3]);
        format!("{}.{minor}.{}", self.rarely(20, "3|2|4"), self.rarely(8, "0|1|21|0-rc.1|0+git|0-0+1"))
    }

    /// Any text that is not an [odd tag](has_odd_tag).
    pub fn version(&mut self) -> String {
        Some(self.any_version()).filter(|version| !has_odd_tag(version)).unwrap_or_default()
    }

    pub fn any_version(&mut self) -> String {
        let number = |dice: &mut Self| dice.rarely(2, "3|0|4|5|6|06|00|9223372036854775807|9223372036854775808|x|");
        let count = self.pick(&[3, 3, 3, 3, 3, 3, 2, 2, 1, 4]);
        let numbers = self.several(count, count, number).join(".");
        let pre = self.rarely(2, "|-|-rc|-rc.1|-rc.2|-rc.10|-1|-01|-0a|-rc.|-a-b|-é|-rc.1.1");
        let version = format!("{}{numbers}{pre}{}", self.rarely(20, "|v| |+|-"), self.rarely(3, "|+|+a|+b|+01|+a+b"));
        if self.one_in(6) { self.typo(&version) } else { version }
    }

    /// A JSON object with these fields, often in a form that only Go's decoder would read the same.
    pub fn object(&mut self, fields: &[(&str, String)]) -> Vec<u8> {
        let mut fields: Vec<(String, String)> = fields.iter().map(|(k, v)| (k.to_string(), v.clone())).collect();
        let mut whole = "{}";
        while self.one_in(4) {
            let at = self.below(fields.len() + 1);
            let key = self.of("id|name|peerURLs|clientURLs|isLearner|isPromote|labels|Member|enabled|other|\\ud800");
            let value = self.json_value();
            match (self.below(9), fields.get_mut(at)) {
                (0, Some((key, _))) => *key = key.to_uppercase(),
                (1, Some((key, _))) => *key = key.replace('s', "ſ").replace('i', self.of("i|\\u0069|ı|İ")),
                (2, Some((_, old))) => *old = value,
                (3, Some(_)) => drop(fields.remove(at)),
                (4, Some((key, _))) => {
                    let key = key.clone();
                    fields.push((key, value));
                }
                (5, _) => whole = self.of(" {}\n|null| null ||[{}]|{}{}|{},|\u{feff}{}|1"),
                _ => fields.insert(at, (key.into(), value)),
            }
        }
        let fields: Vec<String> = fields.iter().map(|(key, value)| format!("\"{key}\":{value}")).collect();
        let text = whole.replacen("{}", &format!("{{{}}}", fields.join(",")), 1);
        let text = if self.one_in(40) { self.typo(&text) } else { text };
        self.bytes(&text)
    }

    fn json_value(&mut self) -> String {
        if self.one_in(12) {
            let depth = self.pick(&[200, 9_999, 10_000]);
            return "[".repeat(depth) + &"]".repeat(depth);
        }
        let choices = r#"null|null|true|false|0|-0|1|1.0|1e0|-1|01|18446744073709551616|1e999|""|"1"|"a"|"\ud800"|"\udc00\ud800x"|"\ud83d\ude00"|"\ud800\u0041"|"\\ud800"|"\u0000\/"|"\x"|"😀"|[]|[null]|[null,null]|[1]|["http://h:1"]|["http://h:1",null]|[[]]|{}|{"a":"b"}|{"id":1}"#;
        self.of(choices).into()
    }

    /// The text's bytes, with any emoji turned into something that is not UTF-8 now and then.
    pub fn bytes(&mut self, text: &str) -> Vec<u8> {
        let emoji: &[u8] = self.pick(&["😀".as_bytes(), b"\xff", b"\xf0\x9f\x98", b"\xed\xa0\x80", b"\xc0\x80"]);
        text.split('😀').map(str::as_bytes).collect::<Vec<_>>().join(emoji)
    }
}

/// Whether a part of the pre-release tag is a number to Go and not to SemVer, like `01` and `-1`.
pub fn has_odd_tag(version: &str) -> bool {
    let tag = version.split('+').next().and_then(|version| version.split_once('-')).map_or("", |(_, tag)| tag);
    tag.split('.').any(|part| {
        let is_digits = !part.is_empty() && part.bytes().all(|byte| byte.is_ascii_digit());
        part.parse::<i64>().map_or(is_digits, |number| !is_digits || number.to_string() != part)
    })
}
