//! How large a policy may be. Each limit is far above real use, and passing one is an ordinary error.

/// Bytes in a source file.
pub const SOURCE_BYTES: usize = 32 << 20;
/// Brackets and braces inside each other.
pub const NESTING: usize = 64;
/// `not` and `-` signs in a row.
pub const SIGNS: usize = 8;
/// Operators on the longest path through one expression.
pub const EXPRESSION_DEPTH: u32 = 2_000;
/// Binary digits in the numerator or denominator of a constant.
pub const CONSTANT_BITS: u64 = 4_096;
/// Characters in a name or a number.
pub const TOKEN_CHARS: usize = 200;
/// Samples in a window of a fixed count, or after `at most`.
pub const WINDOW_SAMPLES: u32 = 1 << 20;
/// `when` blocks in a limit.
pub const BLOCKS: usize = 250;
/// Lines, and responses, in one monitor; and takings in an action's budget.
pub const MONITOR_ITEMS: usize = 2_000;
/// Characters in one piece of advice.
pub const ADVICE_CHARS: usize = 2_000;
/// Parameters of an action.
pub const ACTION_PARAMETERS: usize = 16;
/// The sizes of the expressions under all monitors and functions of the past, added up.
pub const TOTAL_REACH: usize = 20_000_000;
/// Diagnostics in one run.
pub const DIAGNOSTICS: usize = 200;
/// Files that one policy imports.
pub const IMPORTS: usize = 1_000;
/// Bytes in all the ONNX files that one policy names.
pub const ONNX_BYTES: usize = 192 << 20;
/// Templates, loops and functions inside each other.
pub const EXPANSION_DEPTH: usize = 32;
/// Names and expressions after every template, loop and function has been written out.
pub const EXPANSION: usize = 3_000_000;
/// Definitions that wait for each other.
pub const DEFINITION_DEPTH: usize = 10_000;
/// Elements of an array, and turns of a loop.
pub const ELEMENTS: usize = 65_536;
/// Points of a curve, terms of a polynomial, and elements of a `median`.
pub const POINTS: usize = 256;
/// `spacecraft` declarations. The policy is compiled once for each.
pub const SPACECRAFT: usize = 10_000;
/// Pairs of commands that conflict.
pub const CONFLICTS: usize = 1_000_000;
/// Samples in all the tests of a policy.
pub const TEST_SAMPLES: usize = 5_000_000;
