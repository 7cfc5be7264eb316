//! bbolt files. Each piece is a page without its closing zeros, and the meta pages get their checksums.

use raft_roster::inspect::read_files;
use sha2::{Digest, Sha256};

use crate::input::{self, PIECE};
use crate::{advice, recordings};

const PAGE: usize = 4096;
const AS_IT_IS: u8 = 1;
const WITH_HASH: u8 = 2;

/// Reads a lone backend or saved snapshot, and asks for advice on it.
pub fn run(input: &[u8]) -> bool {
    let ([question, form], rest) = input::choices(input);
    let mut file = if form == AS_IT_IS { rest.into() } else { file(rest) };
    if form == WITH_HASH {
        file.extend(Sha256::digest(&file));
    }
    read_files("db", &mut vec![("db".into(), file)]).inspect(|evidence| advice::ask(evidence, question)).is_ok()
}

pub(crate) fn file(pages: &[u8]) -> Vec<u8> {
    let mut file = Vec::new();
    for (number, page) in input::split(pages, PIECE).into_iter().enumerate().take(256) {
        let start = file.len();
        file.extend_from_slice(page);
        file.extend_from_slice(&[0; PAGE][page.len().min(PAGE)..]);
        file.truncate(start + PAGE);
        if number < 2 {
            let fnv1a = |hash: u64, &byte: &u8| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
            let checksum = file[start + 16..start + 72].iter().fold(0xcbf2_9ce4_8422_2325, fnv1a);
            file[start + 72..start + 80].copy_from_slice(&checksum.to_le_bytes());
        }
    }
    file
}

pub(crate) fn pages(file: &[u8]) -> Vec<u8> {
    let used = |page: &[u8]| page[..page.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1)].to_vec();
    file.chunks_exact(PAGE).map(used).collect::<Vec<_>>().join(&PIECE[..])
}

/// Every recorded backend, and one whose buckets have branches.
pub fn seeds() -> Vec<Vec<u8>> {
    let mut files = recordings::files(|name| name == "db");
    files.extend(recordings::files_in("core/tests/etcd_files", |name| name.ends_with(".db")));
    let forms = [0, 0, 0, WITH_HASH].into_iter().cycle().zip(0..);
    let paged = files.iter().zip(forms).map(|(file, (form, question))| input::seed([question, form], [pages(file)]));
    let saved = recordings::files(|name| name == "snapshot.db").into_iter().take(1);
    paged.chain(saved.map(|file| input::seed([15, AS_IT_IS], [file]))).collect()
}
