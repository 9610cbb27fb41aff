//! The standard library, which `import "std"` brings into a policy.

/// Its source.
pub const TEXT: &str = include_str!("std.adp");
