//! `.snap` files and the v2 store in them. The pieces are the Raft metadata and the store, or else a whole message.

use raft_roster::Cluster;
use raft_roster::inspect::read_files;

use crate::input::{self, PIECE, bytes_field, bytes_in, number_field};
use crate::{advice, recordings, replica};

const AS_IT_IS: u8 = 255;

/// Reads a lone file, and asks for advice on it. A store that is read is the same once written and read again.
pub fn run(input: &[u8]) -> bool {
    let ([question, rules], rest) = input::choices(input);
    if let [_, store] = input::split(rest, PIECE)[..]
        && let Ok(cluster) = Cluster::from_v2_store(replica::rules(rules), store)
    {
        assert_eq!(Cluster::from_v2_store(replica::rules(rules), &cluster.to_v2_store()), Ok(cluster));
    }
    let file = if rules == AS_IT_IS { rest.into() } else { file(rest) };
    read_files("snap", &mut vec![("1.snap".into(), file)]).inspect(|evidence| advice::ask(evidence, question)).is_ok()
}

pub(crate) fn file(pieces: &[u8]) -> Vec<u8> {
    let snapshot = match input::split(pieces, PIECE)[..] {
        [metadata, store] => [bytes_field(1, store), bytes_field(2, &input::with_lengths(metadata))].concat(),
        _ => input::with_lengths(pieces),
    };
    [number_field(1, crc32c::crc32c(&snapshot).into()), bytes_field(2, &snapshot)].concat()
}

/// The store keeps only the keys that are read, so that mutations fall on those.
pub(crate) fn pieces(file: &[u8]) -> Vec<u8> {
    fn prune(node: &mut serde_json::Value) {
        node.as_object_mut().unwrap().retain(|key, value| match key.as_str() {
            "Value" => value != "",
            _ => key == "Children" && value.is_object(),
        });
        node.get_mut("Children").into_iter().flat_map(|all| all.as_object_mut().unwrap().values_mut()).for_each(prune);
    }

    let snapshot = bytes_in(file, 2);
    let mut store: serde_json::Value = serde_json::from_slice(bytes_in(snapshot, 1)).unwrap();
    prune(&mut store["Root"]);
    let store = serde_json::json!({ "Root": store["Root"] }).to_string();
    [input::with_brackets(bytes_in(snapshot, 2)), store.into()].join(&PIECE[..])
}

/// The recorded files, of which a few are left as they are.
pub fn seeds() -> Vec<Vec<u8>> {
    let files = recordings::files(|name| name.ends_with(".snap"));
    let pruned = files.iter().zip((0..32).cycle()).map(|(file, choice)| input::seed([choice; 2], [pieces(file)]));
    pruned.chain(files.iter().step_by(40).map(|file| input::seed([15, AS_IT_IS], [file.clone()]))).collect()
}
