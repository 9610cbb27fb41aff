//! Data encodings and calibrators.

use super::Reader;
use super::element::{Element, whole};
use crate::{ByteOrder, Calibrator, Encoding, Form, Format, Number, Part, Term, Text};

const INTEGERS: [(&str, Format); 10] = [
    ("unsigned", Format::Unsigned),
    ("twosComplement", Format::TwosComplement),
    ("onesComplement", Format::OnesComplement),
    ("signMagnitude", Format::SignMagnitude),
    ("BCD", Format::Bcd),
    ("packedBCD", Format::PackedBcd),
    // XTCE 1.1 spells them so.
    ("twosCompliment", Format::TwosComplement),
    ("onesCompliment", Format::OnesComplement),
    // These are in no schema, but in databases written for space_packet_parser.
    ("signed", Format::TwosComplement),
    ("twos_complement", Format::TwosComplement),
];
const FLOATS: [(&str, Format); 5] = [
    ("IEEE754_1985", Format::Ieee),
    ("IEEE754", Format::Ieee),
    ("IEEE-754", Format::Ieee),
    ("MILSTD_1750A", Format::Mil1750),
    ("MIL-1750A", Format::Mil1750),
];

impl Reader<'_> {
    pub(super) fn encoding(&self, element: Element) -> Part<Encoding> {
        let form = match element.tag() {
            "IntegerDataEncoding" => number(element, 8, &INTEGERS)?,
            "FloatDataEncoding" => number(element, 32, &FLOATS)?,
            "StringDataEncoding" => Form::Text(self.text(element)?),
            "BinaryDataEncoding" => Form::Binary(self.integer(element.need_child("SizeInBits")?)?),
            _ => return Err(element.unsupported()),
        };
        let in_context = |it: Element| {
            Ok((self.criteria(it.need_child("ContextMatch")?)?, self.calibrator(it.need_child("Calibrator")?)?))
        };
        let bit_orders = [("mostSignificantBitFirst", false), ("leastSignificantBitFirst", true)];
        let transform = element.child("FromBinaryTransformAlgorithm").map(|it| Err(it.unsupported()));
        Ok(Encoding {
            form,
            order: byte_order(element)?,
            reversed_bits: element.choice("bitOrder", &bit_orders)?.unwrap_or(false),
            calibrator: transform.or_else(|| element.child("DefaultCalibrator").map(|it| self.calibrator(it))),
            context_calibrators: element.list("ContextCalibratorList").map(in_context).collect(),
            line: element.line(),
        })
    }

    fn text(&self, element: Element) -> Part<Text> {
        let size = element.child("Variable").map_or_else(|| element.need_child("SizeInBits"), Ok)?;
        // XTCE 1.2 demands a dynamic size even where there is none, and Yamcs writes this name then.
        let ignored = size.list("DynamicValue").any(|it| it.get("parameterRef") == Some("_yamcs_ignore"));
        let sized = size.children().any(|it| matches!(it.tag(), "FixedValue" | "DynamicValue" | "DiscreteLookupList"));
        let bits = size.child("Fixed").or((sized && !ignored).then_some(size));
        let leading = size.child("LeadingSize").map(|it| Ok(it.whole("sizeInBitsOfSizeTag")?.unwrap_or(16)));
        let text = Text {
            charset: element.get("encoding").unwrap_or("UTF-8").to_owned(),
            bits: bits.map(|bits| self.integer(bits)).transpose()?,
            terminator: size.child("TerminationChar").map_or(Ok(Vec::new()), terminator)?,
            leading_size: leading.transpose()?,
            max_bits: size.whole("maxSizeInBits")?,
        };
        if text.bits.is_none() && text.terminator.is_empty() && text.leading_size.is_none() {
            return Err(size.problem("nothing says where the string ends"));
        }
        Ok(text)
    }

    fn calibrator(&self, parent: Element) -> Part<Calibrator> {
        let element = parent.children().find(|it| it.tag().ends_with("Calibrator"));
        let element = element.ok_or_else(|| parent.problem("this kind of calibrator is not supported"))?;
        let pairs = |tag, first, second| -> Part<Vec<_>> {
            element.all(tag).map(|it| Ok((it.need_float(first)?, it.need_float(second)?))).collect()
        };
        match element.tag() {
            "PolynomialCalibrator" => {
                element.need_child("Term")?;
                pairs("Term", "coefficient", "exponent").map(Calibrator::Polynomial)
            }
            "SplineCalibrator" => {
                let mut points = pairs("SplinePoint", "raw", "calibrated")?;
                if points.len() < 2 {
                    return Err(element.problem("a spline needs two points"));
                }
                points.sort_by(|a, b| a.0.total_cmp(&b.0));
                let linear = element.choice("order", &[("0", false), ("1", true)])?.unwrap_or(true);
                Ok(Calibrator::Spline { points, linear, extrapolate: element.flag("extrapolate")?.unwrap_or(false) })
            }
            "MathOperationCalibrator" => {
                let terms = element.children().filter(|it| it.tag() != "AncillaryDataSet");
                terms.map(|it| self.term(it)).collect::<Part<_>>().map(Calibrator::Math)
            }
            _ => Err(element.unsupported()),
        }
    }

    fn term(&self, element: Element) -> Part<Term> {
        let text = element.text();
        match element.tag() {
            "ValueOperand" => Number::parse(text)
                .map(|value| Term::Value(value.to_f64()))
                .ok_or_else(|| element.problem(format!("`{text}` is not a number"))),
            "ThisParameterOperand" => Ok(Term::This),
            "ParameterInstanceRefOperand" => self.reference(element).map(Term::Parameter),
            "Operator" => Ok(Term::Operator(text.to_owned())),
            _ => Err(element.unsupported()),
        }
    }
}

fn number(element: Element, default_bits: u32, formats: &[(&str, Format)]) -> Part<Form> {
    let bits = element.whole("sizeInBits")?.unwrap_or(default_bits);
    let format = element.choice("encoding", formats).and_then(|format| {
        let format = format.unwrap_or(formats[0].1);
        let fits = match format {
            Format::Ieee => matches!(bits, 16 | 32 | 64),
            Format::Mil1750 => matches!(bits, 32 | 48),
            Format::Bcd => matches!(bits, 8..=64) && bits % 8 == 0,
            Format::PackedBcd => matches!(bits, 4..=64) && bits % 4 == 0,
            _ => matches!(bits, 1..=64),
        };
        if fits { Ok(format) } else { Err(element.problem(format!("this encoding is not supported in {bits} bits"))) }
    });
    Ok(Form::Number(bits, format))
}

fn byte_order(element: Element) -> Part<ByteOrder> {
    let listed: Option<Vec<u8>> = match element.get("byteOrder") {
        Some("mostSignificantByteFirst") => return Ok(ByteOrder::Big),
        Some("leastSignificantByteFirst") => return Ok(ByteOrder::Little),
        Some(list) => list.split(',').map(whole).collect(),
        None => element.list("ByteOrderList").map(|byte| whole(byte.get("byteSignificance")?)).collect(),
    };
    match listed.filter(|list| (0..list.len()).all(|byte| list.iter().any(|&it| usize::from(it) == byte))) {
        Some(list) if list.iter().rev().is_sorted() => Ok(ByteOrder::Big),
        Some(list) if list.is_sorted() => Ok(ByteOrder::Little),
        Some(list) => Ok(ByteOrder::Listed(list)),
        None => Err(element.problem("the byte order does not list each byte once")),
    }
}

fn terminator(element: Element) -> Part<Vec<u8>> {
    let text = if element.text().is_empty() { "00" } else { element.text() };
    let bytes = (0..text.len()).step_by(2).map(|at| u8::from_str_radix(text.get(at..at + 2)?, 16).ok());
    bytes.collect::<Option<_>>().ok_or_else(|| element.problem(format!("`{text}` is not bytes in hexadecimal")))
}
