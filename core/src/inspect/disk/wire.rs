//! Protobuf fields, read in place. Less general than `codec::proto`, and fast enough for every write in a log.

/// A field's value.
#[derive(Clone, Copy)]
pub(super) enum Value<'a> {
    Number(u64),
    Bytes(&'a [u8]),
}

/// Takes a varint off the front.
#[inline]
pub(super) fn varint(bytes: &mut &[u8]) -> Option<u64> {
    crate::codec::proto::varint(bytes).ok()
}

/// Shows each field's number and value to `visit`. `None` if the message is not valid or `visit` says so.
///
/// etcd's files use no fixed-width fields or groups.
#[inline]
pub(super) fn fields<'a>(mut bytes: &'a [u8], mut visit: impl FnMut(u64, Value<'a>) -> Option<()>) -> Option<()> {
    while !bytes.is_empty() {
        let key = varint(&mut bytes)?;
        let number = varint(&mut bytes)?;
        let value = match key & 7 {
            0 => Value::Number(number),
            2 => Value::Bytes(bytes.split_off(..usize::try_from(number).ok()?)?),
            _ => return None,
        };
        visit(key >> 3, value)?;
    }
    Some(())
}

/// A message of the shape that most of etcd's files share: `N` numbers, then at most one field of bytes.
#[inline]
pub(super) fn numbers_then_bytes<const N: usize>(message: &[u8]) -> Option<([u64; N], &[u8])> {
    let (mut numbers, mut data) = ([0; N], &[][..]);
    fields(message, |field, value| {
        match value {
            Value::Number(number) => *numbers.get_mut(usize::try_from(field).ok()?.checked_sub(1)?)? = number,
            Value::Bytes(bytes) => data = (field == N as u64 + 1).then_some(bytes)?,
        }
        Some(())
    })?;
    Some((numbers, data))
}

/// The last field of bytes with this number.
pub(super) fn bytes_field(message: &[u8], wanted: u64) -> Option<&[u8]> {
    let mut found = None;
    fields(message, |field, value| {
        if let Value::Bytes(bytes) = value
            && field == wanted
        {
            found = Some(bytes);
        }
        Some(())
    })?;
    found
}
