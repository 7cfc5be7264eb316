//! From bytes, in pieces of any size, to numbered lines.

/// Of a longer line only the start is read. This is above the limit of a JSON value.
pub(super) const LINE_BYTES: usize = (1 << 20) + (64 << 10);

#[derive(Clone, Copy)]
enum Encoding {
    Utf8,
    Utf16(fn([u8; 2]) -> u16),
}

/// Turns UTF-16 into UTF-8, and passes anything else on.
#[derive(Default)]
pub(super) struct Decoder {
    encoding: Option<Encoding>,
    /// The first bytes until they show the encoding, and later the start of a character.
    held: Vec<u8>,
}

impl Decoder {
    /// The bytes that are ready. `buffer` is where they are put if they are not simply `bytes`.
    pub(super) fn decode<'a>(&mut self, bytes: &'a [u8], is_last: bool, buffer: &'a mut Vec<u8>) -> &'a [u8] {
        if matches!(self.encoding, Some(Encoding::Utf8)) {
            return bytes;
        }
        self.held.extend_from_slice(bytes);
        if self.held.len() < 4 && self.encoding.is_none() && !is_last {
            return &[];
        }
        let encoding = *self.encoding.get_or_insert(match self.held[..] {
            [0xff, 0xfe, ..] | [1..0x80, 0, _, 0, ..] => Encoding::Utf16(u16::from_le_bytes),
            [0xfe, 0xff, ..] | [0, 1..0x80, 0, ..] => Encoding::Utf16(u16::from_be_bytes),
            _ => Encoding::Utf8,
        });
        *buffer = match encoding {
            Encoding::Utf8 => std::mem::take(&mut self.held),
            Encoding::Utf16(unit) => {
                let mut units: Vec<u16> = self.held.as_chunks().0.iter().copied().map(unit).collect();
                units.pop_if(|last| (0xd800..0xdc00).contains(last) && !is_last);
                self.held.drain(..2 * units.len());
                String::from_utf16_lossy(&units).into_bytes()
            }
        };
        buffer
    }

    /// Whether the text ended in half a character.
    pub(super) fn is_cut(&self) -> bool {
        !self.held.is_empty()
    }
}

/// Splits at any line ending, and at NULs, which a crash or a rotation leaves in a log.
#[derive(Default)]
pub(super) struct Lines {
    /// The start of a line whose end has not come.
    begun: Vec<u8>,
    ended: u64,
    is_after_return: bool,
    pub(super) nuls: u64,
}

impl Lines {
    /// Gives `each` every line that is not empty, with its number.
    pub(super) fn split<E>(
        &mut self,
        mut bytes: &[u8],
        mut each: impl FnMut(u64, &[u8]) -> Result<(), E>,
    ) -> Result<(), E> {
        while let Some(end) = memchr::memchr3(b'\n', b'\r', 0, bytes) {
            let line = if self.begun.is_empty() {
                &bytes[..end.min(LINE_BYTES)]
            } else {
                self.hold(&bytes[..end]);
                &self.begun
            };
            // `kubectl exec -t` doubles the carriage return.
            let is_same_ending = line.is_empty() && self.is_after_return;
            if !line.is_empty() {
                each(self.ended + 1, line)?;
            }
            self.begun.clear();
            let nuls = bytes[end..].iter().take_while(|&&byte| byte == 0).count();
            self.nuls += nuls as u64;
            self.ended += u64::from(nuls == 0 && !is_same_ending);
            self.is_after_return = bytes[end] == b'\r';
            bytes = &bytes[end + nuls.max(1)..];
        }
        self.hold(bytes);
        Ok(())
    }

    fn hold(&mut self, bytes: &[u8]) {
        self.begun.extend_from_slice(&bytes[..bytes.len().min(LINE_BYTES - self.begun.len())]);
    }
}
