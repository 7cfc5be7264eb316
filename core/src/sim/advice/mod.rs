//! Where the simulator meets [`inspect`](crate::inspect): verdicts on actions, plans carried out, and
//! real clusters to rehearse on.

mod follow;
mod insight;
mod judge;
mod names;
mod rehearse;

pub use follow::due_action;
pub use judge::{Judgement, Outlook};
pub use names::with_node_names;
pub use rehearse::{Rehearsal, rehearse};
