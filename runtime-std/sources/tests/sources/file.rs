use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::{Duration, UNIX_EPOCH};

use adp_sources::{Framing, News};
use tempfile::TempDir;

use crate::{Heard, packet, setup};

fn file(bytes: impl AsRef<[u8]>) -> (TempDir, PathBuf) {
    let folder = TempDir::new().unwrap();
    let path = folder.path().join("tm.csv");
    fs::write(&path, bytes).unwrap();
    (folder, path)
}

fn follow(path: &Path, position: Option<String>) -> Heard {
    Heard::start(path.to_str().unwrap(), setup(Framing::Lines, position)).unwrap()
}

fn append(path: &Path, bytes: impl AsRef<[u8]>) {
    File::options().append(true).open(path).unwrap().write_all(bytes.as_ref()).unwrap();
}

fn rows(range: std::ops::Range<u32>) -> String {
    range.map(|row| format!("{row},{}\n", row % 7)).collect()
}

#[test]
fn a_backlog_has_the_files_date_and_growth_has_todays() {
    let text = format!("t,v\n{}", rows(0..100_000));
    let (_folder, path) = file(format!("{text}100000,"));
    File::options().write(true).open(&path).unwrap().set_modified(UNIX_EPOCH + Duration::from_secs(5)).unwrap();
    let (heard, mut bytes) = (follow(&path, None), Vec::new());
    append(&path, "12");
    while bytes.len() < text.len() {
        let arrival = heard.arrival();
        assert!(arrival.bytes.len() <= 256 << 10 && arrival.bytes.ends_with(b"\n") && arrival.at == 5_000_000_000);
        bytes.extend(arrival.bytes);
        assert!(arrival.has_more || bytes.len() == text.len());
    }
    assert!(bytes == text.as_bytes());
    heard.complains(&format!("from byte {} on is unfinished", text.len()));
    append(&path, "3\n");
    let arrival = heard.arrival();
    assert_eq!((&arrival.bytes[..], arrival.has_more), (&b"100000,123\n"[..], false));
    assert!(arrival.at > 1_700_000_000_000_000_000);
}

#[test]
fn a_file_is_waited_for() {
    let folder = TempDir::new().unwrap();
    let heard = follow(&folder.path().join("tm.csv"), None);
    heard.is_down("no such file yet");
    fs::write(folder.path().join("tm.csv"), "t,v\n").unwrap();
    heard.gives("t,v\n");
}

#[test]
fn any_encoding_cut_anywhere_and_restarted_gives_the_same_whole_rows() {
    let rows = ["t,µ 🛰 \u{a0a}", "1,\"a\n\"\"b\"\"\n\",2", "2,5\" bolt", "{\"a\":\"x,\",\"b\":\",\"}", "3,\"\"", "4,x"];
    let utf16 = |text: &str, bytes: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(bytes).collect::<Vec<_>>();
    for line_end in ["\n", "\r\n", "\r"] {
        let plain = rows.join("\n").replace('\n', line_end) + line_end;
        let marked = format!("\u{feff}{plain}");
        for bytes in [utf16(&marked, u16::to_le_bytes), utf16(&marked, u16::to_be_bytes), marked.into(), plain.into()] {
            for cut in 0..bytes.len() {
                let (_folder, path) = file(&bytes[..cut]);
                let (first, position) = match follow(&path, None).next() {
                    News::Data(arrival) => (String::from_utf8(arrival.bytes).unwrap(), arrival.position),
                    _ => (String::new(), None),
                };
                let joined = |rows: &[&str]| rows.iter().map(|row| format!("{row}\n")).collect::<String>();
                let count = (0..=rows.len()).find(|&count| joined(&rows[..count]) == first).expect(&first);
                append(&path, &bytes[cut..]);
                follow(&path, position).gives(joined(&rows[count..]));
            }
        }
    }
}

#[test]
fn a_stray_quote_and_an_overlong_line_hold_nothing_back_for_good() {
    let text = format!("t,v\n1,\"open\n{}", rows(2..200));
    let (_folder, path) = file(&text);
    let heard = follow(&path, None);
    heard.gives(&text);
    let long = format!("{}\n", "y".repeat(600_000));
    append(&path, format!("{}\n{long}", "x".repeat(3 << 20)));
    heard.complains("more than 1 MiB was dropped");
    heard.gives(long);
}

#[test]
fn another_text_is_noticed_whether_or_not_anyone_was_watching() {
    let old = format!("t,v\n{}", rows(0..3000));
    let others = [
        "t,v\n9,9\n".into(),
        format!("t,w\n{}", rows(0..4000)),
        format!("t,v\n{}{}", rows(0..2999), rows(5000..6000)),
        format!("t,v\n{}", rows(0..2000)),
    ];
    for other in others {
        let (_folder, path) = file(&old);
        let watching = follow(&path, None);
        let position = watching.gives(&old);
        fs::write(&path, &other).unwrap();
        for heard in [watching, follow(&path, position)] {
            assert_eq!(heard.said(), News::Anew);
            heard.gives(&other);
        }
    }
}

#[test]
fn a_copy_with_more_rows_just_goes_on() {
    let (folder, path) = file(rows(0..3000));
    let heard = follow(&path, None);
    let position = heard.gives(rows(0..3000));
    fs::write(&path, rows(0..3001)).unwrap();
    heard.gives(rows(3000..3001));
    fs::write(folder.path().join("new"), rows(0..3002)).unwrap();
    fs::rename(folder.path().join("new"), &path).unwrap();
    heard.gives(rows(3001..3002));
    follow(&path, position).gives(rows(3000..3002));
}

#[test]
fn a_file_that_is_renamed_away_is_finished_first() {
    let (folder, path) = file("t,v\n1,1\n");
    let (watching, old) = (follow(&path, None), folder.path().join("tm.1"));
    let position = watching.gives("t,v\n1,1\n");
    fs::rename(&path, &old).unwrap();
    fs::write(&path, "").unwrap();
    append(&old, "2,2\n3,");
    append(&path, "t,v\n4,4\n");
    let restarted = follow(&path, position);
    restarted.complains("tm.1, which is finished first");
    for heard in [watching, restarted] {
        heard.gives("2,2\n");
        heard.complains("the last 2 bytes of the file before");
        assert_eq!(heard.said(), News::Anew);
        heard.gives("t,v\n4,4\n");
    }
}

#[test]
fn packets_are_whole() {
    let (first, second) = (packet(4, 65535).repeat(5), packet(4, 3));
    let (_folder, path) = file([&first, &second[..12]].concat());
    let heard = Heard::start(path.to_str().unwrap(), setup(Framing::Packets { prefix: 4 }, None)).unwrap();
    heard.gives(&first);
    append(&path, [&second[12..], b"not a packet"].concat());
    heard.gives(&second);
    heard.is_down(&format!("no space packet starts at byte {}", first.len() + second.len()));
}

#[test]
fn what_cannot_be_followed_is_refused() {
    for (start, format) in [(&b"\x1f\x8b\x08"[..], "gzip"), (b"PK\x03\x04", "a workbook"), (b"PAR1\x15", "Parquet")] {
        let (folder, path) = file("");
        let heard = follow(&path, None);
        append(&path, start);
        heard.is_down(format);
        let refusal = |path: &Path| Heard::start(path.to_str().unwrap(), setup(Framing::Lines, None)).err().unwrap();
        assert!(refusal(&path).contains(format) && refusal(folder.path()).contains("only a plain file"));
    }
}

#[test]
fn a_position_of_another_kind_is_said() {
    let (_folder, path) = file("t,v\n");
    let heard = follow(&path, Some("jetstream 5 7".into()));
    heard.complains("not in a file");
    assert_eq!(heard.said(), News::Anew);
    heard.gives("t,v\n");
}

#[test]
fn dropping_a_source_does_not_wait_for_its_sink() {
    let (_folder, path) = file(rows(0..100_000));
    let heard = follow(&path, None);
    heard.arrival();
    drop(heard.source);
    assert!(heard.news.iter().count() <= 1);
}
