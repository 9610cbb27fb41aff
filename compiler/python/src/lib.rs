//! `adp._native`
