//! Writes the API's schema files into the folder given.

use std::path::PathBuf;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let folder = PathBuf::from(std::env::args_os().nth(1).ok_or("usage: schema FOLDER")?);
    std::fs::create_dir_all(&folder)?;
    for (name, content) in roster_tests::schema::files() {
        std::fs::write(folder.join(name), content)?;
    }
    Ok(())
}
