//! Scanning text that is nearly always ordinary.

/// Splits bytes after the run at their front that fits a pattern.
///
/// The pattern becomes a table, since one look-up costs a third of what its comparisons do.
macro_rules! split_run {
    ($bytes:expr, $pattern:pat) => {{
        static FITS: [bool; 256] = {
            let (mut fits, mut byte) = ([false; 256], 0);
            while byte < fits.len() {
                fits[byte] = matches!(byte as u8, $pattern);
                byte += 1;
            }
            fits
        };
        let bytes: &[u8] = $bytes;
        bytes.split_at(bytes.iter().position(|&byte| !FITS[usize::from(byte)]).unwrap_or(bytes.len()))
    }};
}
pub(crate) use split_run;
