//! `adp._native`: the engine for Python. It holds no logic; `adp/` gives it its public form, and `_native.pyi` its types.
//!
//! Every call that can take long lets go of the interpreter's lock.

mod arrow;
mod data;
mod diff;
mod engine;
mod models;
mod policy;
mod replay;
mod tabulate;
mod voice;

use pyo3::prelude::*;

#[pymodule]
mod _native {
    use std::collections::BTreeMap;
    use std::ffi::OsString;

    use adp_runtime::telemetry::archive;
    use pyo3::prelude::*;

    #[pymodule_export]
    use crate::arrow::Stream;
    #[pymodule_export]
    use crate::diff::Diff;
    #[pymodule_export]
    use crate::engine::Engine;
    #[pymodule_export]
    use crate::models::{evaluate, fit};
    #[pymodule_export]
    use crate::policy::{Policy, spacecraft};
    #[pymodule_export]
    use crate::replay::{replay, schema, trace};
    use crate::voice::DataError;

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    #[pyfunction]
    fn main(py: Python, args: Vec<OsString>) -> u8 {
        py.detach(|| adpc::main_with(args))
    }

    #[pyfunction]
    fn is_data(relative: &str) -> bool {
        archive::is_data(relative)
    }

    #[pyfunction]
    fn is_name(cell: &str) -> bool {
        archive::is_name(cell.as_bytes())
    }

    #[pyfunction]
    fn groups(relative: Vec<String>, by: &str) -> PyResult<Option<BTreeMap<String, Vec<String>>>> {
        archive::groups(&relative, by).map_err(DataError::new_err)
    }

    #[pyfunction]
    fn by_subfolder(relative: Vec<String>) -> PyResult<BTreeMap<String, Vec<String>>> {
        archive::by_subfolder(&relative).map_err(DataError::new_err)
    }
}
