//! A whole file, or the reason why not.

use std::fs::File;
use std::io::{self, ErrorKind, Read};
use std::path::Path;

use crate::{DiskError, Problem};

/// The limit is counted while reading, since a pipe does not tell its size.
pub fn read(path: &Path, limit: usize) -> Result<Vec<u8>, DiskError> {
    let bytes = start_of(path, limit + 1)?;
    if bytes.len() > limit { Err(Problem::TooLarge(limit).at(path)) } else { Ok(bytes) }
}

/// Byte order marks and line ends are left to the parsers, which also get text that was never a file.
pub fn read_text(path: &Path, limit: usize) -> Result<String, DiskError> {
    String::from_utf8(read(path, limit)?).map_err(|error| {
        let sound = &error.as_bytes()[..error.utf8_error().valid_up_to()];
        Problem::NotText(sound.split(|byte| *byte == b'\n').count()).at(path)
    })
}

pub(crate) fn start_of(path: &Path, length: usize) -> Result<Vec<u8>, DiskError> {
    let mut bytes = Vec::new();
    let read = File::open(path).and_then(|file| file.take(length as u64).read_to_end(&mut bytes));
    read.map(|_| bytes).map_err(|error| problem(error, path).at(path))
}

fn problem(error: io::Error, path: &Path) -> Problem {
    match error.kind() {
        ErrorKind::NotFound if path.starts_with("~") => Problem::Tilde,
        ErrorKind::NotFound => Problem::Missing,
        ErrorKind::IsADirectory => Problem::IsFolder,
        _ => error.into(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn saved(content: &[u8]) -> Result<String, String> {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, content).unwrap();
        read_text(file.path(), 1024).map_err(|error| error.problem.to_string())
    }

    #[test]
    fn a_file_is_read_up_to_the_limit_and_refused_past_it() {
        assert_eq!(saved(&[b'a'; 1024]).unwrap().len(), 1024);
        assert_eq!(saved(&[b'a'; 1025]).unwrap_err(), "it is larger than the limit of 1 KiB");
    }

    #[cfg(unix)]
    #[test]
    fn a_stream_with_no_end_is_refused() {
        assert!(matches!(read(Path::new("/dev/zero"), 1024).unwrap_err().problem, Problem::TooLarge(1024)));
    }

    #[test]
    fn another_encoding_is_refused_at_its_first_line() {
        assert!(saved(b"\xff\xfea\0").unwrap_err().starts_with("line 1 is not UTF-8"));
        assert!(saved(b"tea\r\ncaf\xe9\r\n").unwrap_err().starts_with("line 2 is not UTF-8"));
    }

    #[test]
    fn a_wrong_path_is_named_with_its_cause() {
        let folder = tempfile::tempdir().unwrap();
        let refusal = |path: &Path| read(path, 1024).unwrap_err();
        assert!(matches!(refusal(folder.path()).problem, Problem::IsFolder));
        assert!(matches!(refusal(Path::new("~/spec.md")).problem, Problem::Tilde));
        assert_eq!(refusal(Path::new("нет файла.md")).to_string(), "нет файла.md: there is no such file");
    }
}
