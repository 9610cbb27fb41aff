//! Far past each input's main limits, `adpc` names the limit, under a cap on its memory and on its processor time.

use std::io::Write;
use std::process::Command;

use adp_tests::command::Shell;
use adp_tests::repo;
use flate2::write::GzEncoder;

/// Address space in KiB, and seconds. Without its limit, each input here would take far more of one of them.
const CAPS: &str = "ulimit -v 2097152 && ulimit -t 30 && exec \"$@\"";
const CHANNEL: &str = "channel x: number every 1 s\n";

fn shell() -> Shell {
    let shell = crate::shell();
    shell.write("ok.adp", format!("{CHANNEL}rule r {{ warning when x > 1 }}")).write("ok.csv", "time,x\n0,1\n");
    shell
}

#[track_caller]
fn refuses(shell: &Shell, words: &str, limit: &str) {
    let mut command = Command::new("sh");
    command.args(["-c", CAPS, "sh"]).arg(shell.command([""; 0]).get_program()).args(words.split(' '));
    // Each thread would otherwise reserve 64 MiB, and the cap would depend on the number of cores.
    let output = command.env("MALLOC_ARENA_MAX", "1").current_dir(shell.path("")).output().unwrap();
    let said = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    assert!(matches!(output.status.code(), Some(1 | 2)), "adpc {words}: {}\n{said:.2000}", output.status);
    assert!(said.contains(limit), "adpc {words} does not say `{limit}`:\n{said:.2000}");
}

fn each(count: usize, text: impl Fn(usize) -> String) -> String {
    (0..count).map(text).collect()
}

#[test]
fn policies() {
    let rule = |condition: String| format!("rule r {{ warning when {condition} > 1 }}");
    let squares = each(64, |n| format!("const a{} = a{n} * a{n}\n", n + 1));
    let windows = each(1_000, |n| format!("rule r{n} {{ warning when mean(x + {n}, 1000000 samples) > 1 }}\n"));
    for (policy, limit) in [
        (rule("(".repeat(100_000)), "more than 64 brackets"),
        (rule("not ".repeat(10_000) + "x"), "more than 8 signs"),
        (rule("x + ".repeat(20_000) + "x"), "more than 2000 operators"),
        (rule("x".repeat(100_000)), "longer than 200 characters"),
        (rule("x + 1e999999999".into()), "between -400 and 400"),
        (rule("mean(x, 1000000000 samples)".into()), "from 1 to 1048576"),
        (format!("const a0 = 3\n{squares}"), "too many digits"),
        (windows, "more than 512 MiB"),
        ("channel y[1000000000]: V".into(), "from 1 to 65536"),
        ("for n in 0 .. 1000000000 {}".into(), "to 65535"),
        (each(20_000, |n| format!("spacecraft s{n} {{}}\n")), "more than 10000 spacecraft"),
        ("test \"long\" { from 0 s to 10000 d: x = time / 1 s }".into(), "more than 5000000 samples"),
    ] {
        refuses(shell().write("p.adp", format!("{CHANNEL}{policy}")), "check p.adp", limit);
    }
}

#[test]
fn templates_and_imports() {
    let shell = shell();
    let doubled = each(30, |n| format!("template t{}() {{\nuse a = t{n}()\nuse b = t{n}()\n}}\n", n + 1));
    shell.write("p.adp", format!("template t0() {{}}\n{doubled}use top = t30()"));
    refuses(&shell, "check p.adp", "more than 3000000 names");
    for n in 0..1_500 {
        shell.write(&format!("{n}.adp"), format!("import \"{}.adp\"\nimport \"{}.adp\"", n + 1, n + 2));
    }
    refuses(&shell, "check 0.adp", "1000 files");
}

#[test]
fn endless_and_sparse_files() {
    let shell = shell();
    std::fs::File::create(shell.path("sparse")).unwrap().set_len(1 << 36).unwrap();
    shell.write("d.xml", std::fs::read(repo("tests/parsers/seeds/packets.xml")).unwrap());
    for (words, limit) in [
        ("check /dev/zero", "larger than 256 MiB"),
        ("run sparse ok.csv", "larger than 256 MiB"),
        ("check ok.adp --board /dev/zero", "larger than 256 MiB"),
        ("import cosmos sparse", "larger than 256 MiB"),
        ("decode ok.csv --xtce /dev/zero", "larger than 256 MiB"),
        ("run ok.adp /dev/zero", "it is not text"),
        ("run ok.adp sparse", "it is not text"),
        ("eval ok.adp ok.csv --labels /dev/zero", "larger than 64 MiB"),
        ("decode /dev/zero --xtce d.xml", "first 160 KiB are zeros"),
        ("decode sparse --xtce d.xml", "first 160 KiB are zeros"),
    ] {
        refuses(&shell, words, limit);
    }
}

fn gzip(text: &str) -> Vec<u8> {
    let mut packed = GzEncoder::new(Vec::new(), flate2::Compression::default());
    packed.write_all(text.as_bytes()).and_then(|()| packed.finish()).unwrap()
}

fn npy(length: u32, header: &str) -> Vec<u8> {
    [b"\x93NUMPY\x02\0", &length.to_le_bytes()[..], header.as_bytes()].concat()
}

#[test]
fn telemetry() {
    // The members of a gzip file are read as one: this is 4 GiB on one line.
    let bomb = [gzip("time,x\n0,1\n"), gzip(&"1".repeat(1 << 20)).repeat(4096)].concat();
    for (file, limit) in [
        (bomb, "longer than 16 MiB"),
        (format!("time,x{}\n0,1\n", ",c".repeat(1_000_000)).into(), "more than 200000 columns"),
        (format!("{{\"time\":0,\"y\":{}}}\n", "[".repeat(100_000)).into(), "more than 16 deep"),
        (format!("{{\"time\":0,\"{}\":[{}1]}}\n", "y".repeat(1 << 20), "1,".repeat(100_000)).into(), "16 MiB"),
        (npy(u32::MAX, "{"), "longer than 1 MiB"),
        (npy(201, &format!("{}{}\n", "{".repeat(100), "}".repeat(100))), "more than 5 deep"),
    ] {
        refuses(shell().write("d", file), "run ok.adp d", limit);
    }
}

#[test]
fn a_workbook_that_unpacks_to_too_much() {
    let mut zip = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    let options = zip::write::SimpleFileOptions::default().compression_method(zip::CompressionMethod::Deflated);
    zip.start_file("xl/sharedStrings.xml", options.compression_level(Some(1))).unwrap();
    let spaces = vec![b' '; 1 << 20];
    (0..300).for_each(|_| zip.write_all(&spaces).unwrap());
    refuses(shell().write("d.xlsx", zip.finish().unwrap().into_inner()), "run ok.adp d.xlsx", "256 MiB");
}

fn xtce(types: &str, of: &str, containers: &str) -> String {
    format!(
        "<SpaceSystem name='S'><TelemetryMetaData><ParameterTypeSet><IntegerParameterType name='t0'>\
         <IntegerDataEncoding sizeInBits='8'/></IntegerParameterType>{types}</ParameterTypeSet><ParameterSet>\
         <Parameter name='p' parameterTypeRef='{of}'/></ParameterSet><ContainerSet>{containers}</ContainerSet>\
         </TelemetryMetaData></SpaceSystem>"
    )
}

#[test]
fn databases() {
    let entities = each(12, |n| format!("<!ENTITY e{} '{}'>", n + 1, format!("&e{n};").repeat(10)));
    let aggregates = |levels: usize, name: &str| {
        let types = each(levels, |n| {
            let members = each(2, |member| format!("<Member name='{name}{member}' typeRef='t{n}'/>"));
            let name = n + 1;
            format!(
                "<AggregateParameterType name='t{name}'><MemberList>{members}</MemberList></AggregateParameterType>"
            )
        });
        xtce(&types, &format!("t{levels}"), "")
    };
    let containers = each(41, |n| {
        let entries = match n {
            0 => "<ParameterRefEntry parameterRef='p'/>".into(),
            _ => format!("<ContainerRefEntry containerRef='c{}'/>", n - 1).repeat(2),
        };
        format!("<SequenceContainer name='c{n}'><EntryList>{entries}</EntryList></SequenceContainer>")
    });
    for (database, limit) in [
        (format!("<!DOCTYPE a [<!ENTITY e0 'a'>{entities}]><SpaceSystem name='&e12;'/>"), "DTD"),
        ("<SpaceSystem name='a'>".repeat(100_000), "more than 64 deep"),
        (format!("<SpaceSystem {}/>", each(5_000, |n| format!("xmlns:a{n}='u' "))), "more than 100 prefixes"),
        (format!("<SpaceSystem name='{}'/>", "a".repeat(100_000)), "longer than 1000 bytes"),
        (aggregates(40, "m"), "the most is 1000000"),
        (aggregates(18, &"m".repeat(10_000)), "more than 128 MiB of paths"),
        (xtce("", "t0", &containers), "more than 4000000 fields"),
    ] {
        refuses(shell().write("d.xml", database), "decode ok.csv --xtce d.xml --container c40", limit);
    }
}

#[test]
fn a_board_s_file() {
    refuses(shell().write("b.toml", format!("a = {}", "[".repeat(100_000))), "check ok.adp --board b.toml", "depth");
}
