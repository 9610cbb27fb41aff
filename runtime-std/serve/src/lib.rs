//! The ground service.

pub mod api;
