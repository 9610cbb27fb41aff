//! The suites that need nothing but this repository, linked as one binary.

mod differential;
