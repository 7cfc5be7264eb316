//! How far some work has come, where the cluster alone does not show that. A plan's goal carries it as text.
//!
//! A restarted member looks as it did before, but for the time at which its process started. So a mark holds what was
//! seen before a step, and a later look that differs from it proves the step. Losing the marks only repeats work.

use std::fmt;

use crate::value::limits::Limit;
use crate::{Error, MemberId, Result};

const MARKS: Limit = Limit::new("marks in a goal", 256);

/// What a mark is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Task {
    /// A plain restart. The number is the start time of the process to be replaced, or 0 if that is unknown.
    Restart,
    /// Likewise, a restart on new peer URLs.
    Move,
    /// Likewise, the restart without `--force-new-cluster`.
    Unforce,
    /// The number is how often the member's process had defragmented before.
    Defrag,
    /// The same work on a member that gives no such count. The number is the size of its database before.
    Shrink,
    /// The member was chosen to recover from, at this commit index, when every voter had been seen or called lost.
    Survivor,
    /// The member has led a quorum since the recovery began, so no cluster is ever to be forced again.
    Led,
}

const TASKS: [(Task, &str); 7] = [
    (Task::Restart, "restart"),
    (Task::Move, "move"),
    (Task::Unforce, "unforce"),
    (Task::Defrag, "defrag"),
    (Task::Shrink, "shrink"),
    (Task::Survivor, "survivor"),
    (Task::Led, "led"),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Mark {
    At(u64),
    Done,
}

/// In the order of their tasks and members.
#[derive(Clone, Debug, Default)]
pub(super) struct Marks(Vec<((Task, MemberId), Mark)>);

impl Marks {
    /// Reads `TASK:ID:NUMBER` and `TASK:ID:done`, joined by commas.
    pub(super) fn read(text: &str) -> Result<Self> {
        let items = text.split(',').map(str::trim).filter(|item| !item.is_empty());
        MARKS.check(items.clone().count())?;
        let read = |item: &str| {
            let (task, rest) = item.split_once(':')?;
            let (id, mark) = rest.split_once(':')?;
            let mark = if mark == "done" { Mark::Done } else { Mark::At(mark.parse().ok()?) };
            Some(((TASKS.iter().find(|known| known.1 == task)?.0, id.parse().ok()?), mark))
        };
        let invalid = |item| Error::InvalidArgument {
            reason: format!("{item:?} is not a mark; copy --marks from the command that resumes"),
        };
        let mut marks = Self::default();
        for item in items {
            let ((task, id), mark) = read(item).ok_or_else(|| invalid(item))?;
            marks.set(task, id, mark);
        }
        Ok(marks)
    }

    pub(super) fn get(&self, task: Task, id: MemberId) -> Option<Mark> {
        self.place(task, id).ok().map(|at| self.0[at].1)
    }

    pub(super) fn set(&mut self, task: Task, id: MemberId, mark: Mark) {
        match self.place(task, id) {
            Ok(at) => self.0[at].1 = mark,
            Err(at) => self.0.insert(at, ((task, id), mark)),
        }
    }

    fn place(&self, task: Task, id: MemberId) -> Result<usize, usize> {
        self.0.binary_search_by_key(&(task, id), |&(key, _)| key)
    }

    pub(super) fn is_done(&self, task: Task, id: MemberId) -> bool {
        self.get(task, id) == Some(Mark::Done)
    }

    /// The members that have a mark for the task.
    pub(super) fn members(&self, task: Task) -> impl Iterator<Item = MemberId> {
        self.0.iter().filter(move |(key, _)| key.0 == task).map(|(key, _)| key.1)
    }

    pub(super) fn clear(&mut self, task: Task) {
        self.0.retain(|(key, _)| key.0 != task);
    }

    /// Settles each mark that awaits a restart of this member, if the start time in it passes the test.
    pub(super) fn settle_restart(&mut self, id: MemberId, is_replaced: impl Fn(u64) -> bool) {
        for task in [Task::Restart, Task::Move, Task::Unforce] {
            if matches!(self.get(task, id), Some(Mark::At(started_ms)) if is_replaced(started_ms)) {
                self.set(task, id, Mark::Done);
            }
        }
    }
}

impl fmt::Display for Marks {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        for (at, ((task, id), mark)) in self.0.iter().enumerate() {
            let task = TASKS.iter().find(|known| known.0 == *task).map_or("", |known| known.1);
            let comma = if at == 0 { "" } else { "," };
            match mark {
                Mark::At(number) => write!(f, "{comma}{task}:{id}:{number}")?,
                Mark::Done => write!(f, "{comma}{task}:{id}:done")?,
            }
        }
        Ok(())
    }
}
