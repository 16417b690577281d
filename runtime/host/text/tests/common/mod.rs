//! Files made on the spot. Messages are given from the end of the file's name on.

use mpcc_abi::Element;
use mpcc_text::{Input, InputError, Layout, write_line};

pub fn open(extension: &str, contents: impl AsRef<[u8]>, columns: &[&str]) -> Result<Input, String> {
    open_as(
        extension,
        contents,
        &Layout { columns: columns.iter().map(|&name| name.into()).collect(), ..Layout::default() },
    )
}

pub fn open_as(extension: &str, contents: impl AsRef<[u8]>, layout: &Layout) -> Result<Input, String> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join(format!("in.{extension}"));
    std::fs::write(&path, contents).unwrap();
    Input::open_as(path, layout).map_err(message)
}

/// The next `count` values as `mpcc_output` prints them, or the message.
pub fn next(input: &mut Input, element: Element, count: usize) -> String {
    let (mut values, mut line) = (vec![0; count * element.size()], Vec::new());
    match input.read(element, &mut values) {
        Ok(()) => write_line(element, &values, &mut line),
        Err(error) => return message(error),
    }
    String::from_utf8(line).unwrap().strip_suffix('\n').unwrap().to_owned()
}

pub fn message(error: InputError) -> String {
    error.to_string().split_once("/in.").unwrap().1[3..].to_owned()
}
