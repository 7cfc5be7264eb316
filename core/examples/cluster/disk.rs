//! The storage callback, on one redb file.

use raft_roster::{Record, Storage, Write};
use redb::{Database, ReadableTable, TableDefinition};

use crate::Result;

const RECORDS: TableDefinition<(&str, &str), &[u8]> = TableDefinition::new("records");

/// redb locks its file, which keeps a second writer out.
pub struct Disk(Database);

impl Disk {
    pub fn open(path: &str) -> Result<Self> {
        let mut disk = Self(Database::create(path)?);
        // This creates the table.
        disk.write(&[])?;
        Ok(disk)
    }
}

impl Storage for Disk {
    fn load(&mut self) -> Result<Vec<Record>> {
        let mut records = Vec::new();
        for row in self.0.begin_read()?.open_table(RECORDS)?.iter()? {
            let (place, value) = row?;
            let (bucket, key) = place.value();
            records.push(Record { bucket: bucket.into(), key: key.into(), value: value.value().into() });
        }
        Ok(records)
    }

    fn write(&mut self, batch: &[Write]) -> Result<()> {
        let transaction = self.0.begin_write()?;
        let mut table = transaction.open_table(RECORDS)?;
        for write in batch {
            match write.value() {
                Some(value) => table.insert((write.bucket(), write.key()), value)?,
                None => table.remove((write.bucket(), write.key()))?,
            };
        }
        drop(table);
        Ok(transaction.commit()?)
    }
}
