//! Whole columns at a time against one cell at a time.

use std::sync::Arc;

use adp_embedded::{Node, Op, Raw, Time};
use adp_engine::{Sample, Samples};
use adp_program::{Channel, Enum, Parts, Program, Type};
use fastrand::Rng;
use parquet::data_type::{ByteArrayType, DataType, DoubleType, FloatType, Int32Type, Int64Type};
use parquet::file::properties::{WriterProperties, WriterVersion};
use parquet::file::writer::{SerializedFileWriter, SerializedRowGroupWriter};

use super::Text;
use crate::table::cell::Bad;
use crate::table::{Cell, Shape};
use crate::{Input, Options, ReadError, Telemetry};

const NAMES: &str = "real,volts (mV),single,whole,byte,mode,on";
const MODES: [&str; 4] = ["SAFE", "SCIENCE", "A_NAME_OF_20_LETTERS", "A_NAME_THAT_IS_LONGER_THAN_ALL_OTHERS"];

fn program() -> Program {
    let real = |unit: &str| Type::Real(unit.into());
    let all = [
        ("real", real(""), None, Op::Channel),
        ("volts", real("V"), None, Op::Channel),
        ("single", real(""), Some(Raw::Single), Op::Channel),
        ("whole", Type::Int, None, Op::IntChannel),
        ("byte", Type::Int, Some(Raw::Unsigned(8)), Op::IntChannel),
        ("mode", Type::Enum(0), None, Op::Channel),
        ("on", Type::Bool, None, Op::TruthChannel),
    ];
    let nodes = all.iter().map(|(.., op)| Node::new(*op, &[])).collect();
    let channels = all.map(|(name, ty, raw, _)| Channel {
        name: name.into(),
        from: None,
        ty,
        every: None,
        raw,
        radix: None,
        reading: None,
    });
    let enums = vec![Enum { name: "Mode".into(), variants: MODES.map(String::from).into_iter().zip(0..).collect() }];
    Program::new(Parts { enums, channels: channels.into(), nodes, ..Parts::default() }).unwrap()
}

fn cell(random: &mut Rng, column: usize, form: u8) -> String {
    let real = (random.f64() - 0.3) * 10f64.powi(random.i32(0..5));
    match (column, form) {
        _ if form > 1 && random.u8(..20) == 0 => {
            ["", "NaN", "n/a", "x", "-", "+7", "1e2", "7.5", "-0"][random.usize(..9)].into()
        }
        (5, _) => MODES.into_iter().chain(["safe", "1", "9"]).nth(random.usize(..7)).unwrap().into(),
        (6, _) => ["true", "False", "0", "1", "2"][random.usize(..5)].into(),
        (3, 0 | 2) => (random.i64(..) >> random.u32(..64)).to_string(),
        (3 | 4, 3) => format!("{}.0", random.i32(-9..300)),
        (3 | 4, _) => random.i32(-9..300).to_string(),
        (_, 0 | 2) => format!("{real:.2}"),
        (_, 1) => format!("{real:.8}"),
        (_, 3) => real.to_string(),
        _ => format!("{:.5}e{:+03}", random.f64() * 9.0, random.i32(-30..30)),
    }
}

#[test]
fn columns_of_text_have_the_samples_of_their_cells() {
    let (program, mut random) = (program(), Rng::with_seed(1));
    for round in 0..120 {
        let (form, has_commas) = (round % 5, round % 4 == 3);
        let row = |row: usize| {
            let cells =
                [format!("{}", row as f64 / 4.0)].into_iter().chain((0..7).map(|it| cell(&mut random, it, form)));
            Vec::from_iter(cells.map(|cell| if has_commas { cell.replace('.', ",") } else { cell }))
        };
        let rows: Vec<_> = (0..if round < 10 { 1000 } else { 60 }).map(row).collect();
        let (separator, end) =
            (if has_commas { ";" } else { "," }, ["\n", "\r\n", "\n\n"][usize::from(round / 20 % 3)]);
        let dress = ["", "\"", " "][usize::from(round % 3)];
        let mut text = format!("time,{NAMES}{end}").replace(',', separator);
        rows.iter()
            .for_each(|row| text += &format!("{dress}{}{dress}{end}", row.join(&format!("{dress}{separator}{dress}"))));

        let (mut read, header) = Text::new(text.as_bytes(), Some("t"), &program, &Options::default()).unwrap();
        read.fill(&text.as_bytes()[header..]);
        let (Shape::Wide(columns), block) = (&read.layout.shape, &read.rows.block) else { panic!("it is wide") };
        assert_eq!(block.times, Vec::from_iter((0..rows.len() as Time).map(|row| row * 250_000_000)));
        for (column, series) in columns.iter().zip(&block.series) {
            let alone = rows.iter().enumerate().filter_map(|(row, cells)| {
                let sample = match column.sample(Cell::Text(cells[column.index].as_bytes()), &read.layout.wanted) {
                    Err(Bad::Refused(what)) => panic!("{what}"),
                    sample => sample.unwrap_or(Some(Sample::INVALID))?,
                };
                Some((row, sample.value()))
            });
            let together = (0..series.len()).map(|index| (series.row(index), series.sample(index).value()));
            assert_eq!(Vec::from_iter(together), Vec::from_iter(alone), "round {round}, column {}", column.index);
        }
    }
}

/// Each sample with its channel and its time.
fn replay(bytes: &[u8], options: &Options) -> Vec<(u32, Time, Option<u64>)> {
    let deliver = |all: &mut Vec<_>, batch: &adp_engine::Batch| {
        for group in &batch.groups {
            let frames = group.frames.map_or_else(|| (0..batch.times.len() as u32).collect(), <[u32]>::to_vec);
            for (channel, samples) in &group.columns {
                all.extend(frames.iter().enumerate().map(|(nth, &frame)| {
                    let bits = match samples {
                        Samples::Real(reals) => Sample::Real(reals[nth]).value().0,
                        Samples::Int { values, valid } => valid.is_none_or(|it| it[nth]).then_some(values[nth] as u64),
                    };
                    (*channel, batch.times[frame as usize], bits)
                }));
            }
        }
        Ok::<_, ReadError>(())
    };
    let telemetry = Telemetry { inputs: &[Input::memory("t", bytes)], options };
    let mut all = telemetry.replay(&program(), |_| Ok(Vec::new()), deliver, |_| {}).unwrap().0;
    all.sort_unstable();
    all
}

/// Writes the next column, in which an empty text is a null.
fn write<T: DataType>(
    group: &mut SerializedRowGroupWriter<&mut Vec<u8>>,
    cells: &[&str],
    value: impl Fn(&str) -> T::T,
) {
    let levels: Vec<_> = cells.iter().map(|cell| i16::from(!cell.is_empty())).collect();
    let values: Vec<_> = cells.iter().filter(|cell| !cell.is_empty()).map(|cell| value(cell)).collect();
    let mut column = group.next_column().unwrap().unwrap();
    column.typed::<T>().write_batch(&values, Some(&levels), None).unwrap();
    column.close().unwrap();
}

#[test]
fn parquet_has_the_samples_of_the_same_table_as_text() {
    let schema = "message m { optional int64 time; optional binary spacecraft (UTF8); optional double real;
        optional double volts_mV; optional float single; optional int64 whole; optional double byte;
        optional binary mode (UTF8); optional int32 on; }";
    let (schema, mut random) =
        (Arc::new(parquet::schema::parser::parse_message_type(schema).unwrap()), Rng::with_seed(1));
    for round in 0..12 {
        let (has_nulls, spacecraft) = (round % 2 == 1, (round % 3 == 2).then(|| "B".to_owned()));
        let row = |row: usize| {
            let owner = ["B", "A"][if spacecraft.is_some() { random.usize(..2) } else { 0 }];
            let cells = (0..7).map(|column| match column {
                _ if has_nulls && random.u8(..4) == 0 => String::new(),
                6 => random.i8(-1..3).to_string(),
                _ => cell(&mut random, column, 0),
            });
            Vec::from_iter([row.to_string(), owner.into()].into_iter().chain(cells))
        };
        // The first two have more than one batch, and so have workers.
        let rows: Vec<_> = (0..if round < 2 { 20_000 } else { 700 }).map(row).collect();
        let properties = WriterProperties::builder()
            .set_writer_version([WriterVersion::PARQUET_1_0, WriterVersion::PARQUET_2_0][round / 6])
            .set_dictionary_enabled(round % 5 != 4)
            .set_dictionary_page_size_limit([1 << 20, 60][round / 2 % 2])
            .set_write_batch_size(50)
            .set_data_page_row_count_limit(100);
        let mut bytes = Vec::new();
        let mut file = SerializedFileWriter::new(&mut bytes, schema.clone(), properties.build().into()).unwrap();
        for rows in rows.chunks(rows.len() * 9 / 10) {
            let mut group = file.next_row_group().unwrap();
            for column in 0..9 {
                let (group, cells) = (&mut group, Vec::from_iter(rows.iter().map(|row| &row[column][..])));
                match column {
                    0 | 5 => write::<Int64Type>(group, &cells, |cell| cell.parse().unwrap()),
                    1 | 7 => write::<ByteArrayType>(group, &cells, |cell| cell.into()),
                    4 => write::<FloatType>(group, &cells, |cell| cell.parse().unwrap()),
                    8 => write::<Int32Type>(group, &cells, |cell| cell.parse().unwrap()),
                    _ => write::<DoubleType>(group, &cells, |cell| cell.parse().unwrap()),
                }
            }
            group.close().unwrap();
        }
        file.close().unwrap();

        let text = rows.iter().fold(format!("time,spacecraft,{NAMES}"), |text, row| text + "\n" + &row.join(","));
        let options = Options { spacecraft, threads: Some(2 + round % 2), ..Options::default() };
        let expected = replay(text.as_bytes(), &options);
        assert!(expected.len() > 2 * rows.len());
        assert!(replay(&bytes, &options) == expected, "round {round}");
    }
}

#[test]
fn a_long_table_has_the_samples_of_the_wide_one() {
    let schema = "message m { optional int64 time; optional binary parameter (UTF8); optional double value;
        optional binary unit (UTF8); }";
    let (schema, mut random) =
        (Arc::new(parquet::schema::parser::parse_message_type(schema).unwrap()), Rng::with_seed(1));
    let names =
        ["real", "volts", "single", "whole", "byte", "mode", "on", "other", "a_name_that_is_longer_than_any_key"];
    for round in 0..8 {
        let (mut wide, mut rows) = (format!("time,{NAMES}"), Vec::new());
        for time in 0..1500 {
            let (column, mut cells) = (random.usize(..names.len()), vec![String::new(); names.len()]);
            let number = if column < 3 { random.i32(-9000..9000) } else { random.i32(0..3) };
            let value = if round % 2 == 1 && random.u8(..9) == 0 { String::new() } else { number.to_string() };
            let unit = if column == 1 { ["mV", "V"][random.usize(..2)] } else { "" };
            cells[column] = if unit == "V" && !value.is_empty() { format!("{value}000") } else { value.clone() };
            wide += &format!("\n{time},{}", cells[..7].join(","));
            // The last two have a row that is left out.
            rows.extend((round > 5 && time == 700).then(|| ["", "real", "1", ""].map(String::from)));
            rows.push([time.to_string(), names[column].into(), value, unit.into()]);
        }
        let properties = WriterProperties::builder().set_dictionary_enabled(round / 2 != 1).build();
        let mut bytes = Vec::new();
        let mut file = SerializedFileWriter::new(&mut bytes, schema.clone(), properties.into()).unwrap();
        for rows in rows.chunks(400) {
            let mut group = file.next_row_group().unwrap();
            let cells = |column: usize| Vec::from_iter(rows.iter().map(|row| &row[column][..]));
            write::<Int64Type>(&mut group, &cells(0), |cell| cell.parse().unwrap());
            write::<ByteArrayType>(&mut group, &cells(1), |cell| cell.into());
            write::<DoubleType>(&mut group, &cells(2), |cell| cell.parse().unwrap());
            write::<ByteArrayType>(&mut group, &cells(3), |cell| cell.into());
            group.close().unwrap();
        }
        file.close().unwrap();

        let text = rows.iter().fold("time,parameter,value,unit".to_owned(), |text, row| text + "\n" + &row.join(","));
        let [expected, of_text, of_parquet] =
            [wide.as_bytes(), text.as_bytes(), &bytes].map(|it| replay(it, &Options::default()));
        assert!(expected.len() > 900 && of_text == expected && of_parquet == expected, "round {round}");
    }
}
