use std::io::read_to_string;

use scry_home::text::{NotText, decode, encode_like, reader};

const TEXT: &str = "{\r\n\"é\": \"😀\u{fffd}\"}\n";

fn utf16(text: &str, unit: fn(u16) -> [u8; 2]) -> Vec<u8> {
    text.encode_utf16().flat_map(unit).collect()
}

#[test]
fn utf8_and_marked_utf16_are_read_and_written_back_exactly() {
    let marked = format!("\u{feff}{TEXT}");
    let (little, big) = (utf16(&marked, u16::to_le_bytes), utf16(&marked, u16::to_be_bytes));
    for bytes in [TEXT.as_bytes(), marked.as_bytes(), &little, &big] {
        assert_eq!(decode(bytes).unwrap(), TEXT);
        assert_eq!(read_to_string(reader(bytes)).unwrap(), TEXT);
        assert_eq!(encode_like(bytes, TEXT), bytes);
    }
}

#[test]
fn anything_else_is_refused_with_its_line_and_the_way_out() {
    assert_eq!(decode(b"one\ncaf\xe9\n"), Err(NotText { line: 2 }));
    assert_eq!(decode(&utf16("{}", u16::to_le_bytes)), Err(NotText { line: 1 }));
    assert!(decode(b"\xff\xfe\0\0{\0\0\0").unwrap_err().to_string().ends_with("save the file as UTF-8"));
}
