//! How large a graph may be. Passing a limit is an ordinary error.

/// Bytes in a file, with its external data.
pub const FILE_BYTES: usize = 64 << 20;
/// The memory that a file's messages take once they are decoded, beside the numbers in them.
pub const DECODED_BYTES: usize = 256 << 20;
/// Nodes, with those of subgraphs.
pub const NODES: usize = 10_000;
/// Outputs of a graph.
pub const OUTPUTS: usize = 256;
/// Subgraphs inside each other.
pub const NESTING: usize = 4;
/// Axes of a tensor.
pub const RANK: usize = 16;
/// Values in one tensor.
pub const TENSOR_VALUES: u64 = 1 << 24;
/// Values that the nodes compute in one run.
pub const RUN_VALUES: u64 = 1 << 27;
/// Multiply-adds in one run.
pub const RUN_WORK: u64 = 1 << 32;
/// Values in a graph's outputs, state included.
pub const RESULTS: usize = 1 << 20;
