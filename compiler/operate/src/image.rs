//! Images, made and signed or read from a file.

use std::path::Path;

use adp_board::image::{ImageError, MAGIC};
use adp_board::keys::{Check, sign};
use adp_link::{Upload, image_fault};
use adp_runtime::Artefact;
use adp_wiring::{Board, Wiring};

use crate::{Error, Key, at, input};

/// The image of an artefact for a board, signed if there is a key, and a description of its wiring.
pub fn image(artefact: &Artefact, board: &Board, key: Option<&Key>) -> Result<(Upload, String), Error> {
    let (program, file) = (artefact.program(), &board.file);
    let table = artefact.table().ok_or_else(|| input("this artefact was not built for a board"))?;
    let wiring = Wiring::new(program, board).map_err(|misfits| {
        Error::Refused(misfits.iter().map(|it| format!("{}; {}", it.message, it.help)).collect::<Vec<_>>().join("\n"))
    })?;
    wiring.shortfall(program, table.words(), file).map_or(Ok(()), |cause| Err(Error::Refused(cause)))?;
    let unfit = |error| Error::Refused(image_fault(error));
    let mut bytes = wiring.image(program, table.words(), file).map_err(unfit)?;
    match (key, file.public_key) {
        (None, Some(_)) => return Err(input(format_args!("the board `{}` has a key; name it with --key", file.name))),
        (None, None) => {}
        (Some(key), public) => {
            if public.is_some_and(|public| public != key.board.public_key) {
                return Err(Error::Refused(format!("this is not the key of the board `{}`", file.name)));
            }
            let seed = key.seed.ok_or_else(|| input("a firmware's key cannot sign a table; the secret key does"))?;
            sign(&mut bytes, &seed).ok_or_else(|| unfit(ImageError::Format))?;
        }
    }
    Ok((Upload::new(bytes).map_err(unfit)?, wiring.describe(program, file)))
}

/// The image in a file, unless the file is something else. With a key, its signature is checked.
pub fn read_image(path: &Path, key: Option<&Key>) -> Result<Option<Upload>, Error> {
    let bytes = adp_project::read(path)?;
    if !bytes.starts_with(&MAGIC.to_le_bytes()) {
        return Ok(None);
    }
    let upload = Upload::new(bytes).map_err(|error| at(path, image_fault(error)))?;
    let is_signed = |key: &Key| Check::of(&upload.bytes, key.board.public_key).is_some_and(|it| it.run().is_signed());
    if !key.is_none_or(is_signed) {
        return Err(Error::Refused(format!("{}: it is not signed with this key", path.display())));
    }
    Ok(Some(upload))
}
