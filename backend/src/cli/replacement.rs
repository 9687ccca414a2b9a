//! Writing a file so that a full disk or a crash leaves the old one as it was.

use std::fs::{self, File, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

/// A file's new content, which takes the old one's place only once it is whole.
pub enum Replacement {
    Beside {
        new: NamedTempFile,
        path: PathBuf,
    },
    /// A pipe or a device has nothing to lose, and must stay what it is.
    InPlace(File),
}

pub fn replace_file(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let replacement = Replacement::of(path, 0o666)?;
    replacement.file().write_all(bytes)?;
    replacement.finish()
}

impl Replacement {
    /// A new file gets `mode` less the umask. An old one keeps its mode, and the links to it stay links.
    pub fn of(path: &Path, mode: u32) -> io::Result<Self> {
        let old = fs::metadata(path).ok();
        if old.as_ref().is_some_and(|old| !old.is_file()) {
            return File::create(path).map(Replacement::InPlace);
        }
        let path = if old.is_some() { fs::canonicalize(path) } else { std::path::absolute(path) }?;
        let mut builder = tempfile::Builder::new();
        let new = builder.permissions(Permissions::from_mode(mode)).tempfile_in(path.with_file_name(""))?;
        if let Some(old) = old {
            new.as_file().set_permissions(old.permissions())?;
        }
        Ok(Replacement::Beside { new, path })
    }

    pub fn file(&self) -> &File {
        match self {
            Replacement::Beside { new, .. } => new.as_file(),
            Replacement::InPlace(file) => file,
        }
    }

    pub fn finish(self) -> io::Result<()> {
        let Replacement::Beside { path, .. } = &self else { return Ok(()) };
        let path = path.clone();
        self.keep_as(&path)
    }

    /// Leaves the old file, and gives the new one another name.
    pub fn keep_as(self, path: &Path) -> io::Result<()> {
        let Replacement::Beside { new, .. } = self else { return Ok(()) };
        // Some file systems tell of a full disk only now.
        new.as_file().sync_all()?;
        new.persist(path)?;
        Ok(())
    }
}
