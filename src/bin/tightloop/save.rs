//! Output files, which are written whole or not at all.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use crate::report::{self, Status};

/// Writes what `contents` gives for each position to the one of `paths` there. No file is replaced before all are ready.
pub(crate) fn all(paths: &[PathBuf], contents: impl Fn(usize, &mut dyn Write) -> io::Result<()>) -> Result<(), Status> {
    let failed = |path: &Path, error: io::Error| report::plain(&format!("cannot write {}: {error}", path.display()));
    let mut ready = Vec::new();
    for (position, path) in paths.iter().enumerate() {
        ready.extend(prepare(path, &|file| contents(position, file)).map_err(|error| failed(path, error))?);
    }
    ready.into_iter().try_for_each(|(draft, path)| draft.persist(&path).map(drop).map_err(|it| failed(&path, it.error)))
}

/// A finished file beside the one that it is to replace, and that one. A device or a pipe is just written to.
fn prepare(
    path: &Path,
    contents: &dyn Fn(&mut dyn Write) -> io::Result<()>,
) -> io::Result<Option<(NamedTempFile, PathBuf)>> {
    let fill = |file: &File| {
        let mut buffered = BufWriter::new(file);
        contents(&mut buffered).and_then(|()| buffered.flush())
    };
    let old = fs::metadata(path).ok();
    if old.as_ref().is_some_and(|old| !old.is_file()) {
        return fill(&File::create(path)?).map(|()| None);
    }
    // A link stays one, and a file that may not be written is not replaced either.
    let path = if old.is_some() {
        File::options().append(true).open(path).and_then(|_| fs::canonicalize(path))?
    } else {
        path.into()
    };
    let folder = path.parent().filter(|folder| *folder != "").unwrap_or(".".as_ref());
    let draft = tempfile::Builder::new().make_in(folder, |draft| File::create_new(draft))?;
    if let Some(old) = old {
        draft.as_file().set_permissions(old.permissions())?;
    }
    fill(draft.as_file()).map(|()| Some((draft, path)))
}
