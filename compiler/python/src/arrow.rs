//! Tables to and from Python, by Arrow's C stream interface. Nothing is copied.

use std::ffi::CStr;
use std::io;

use adp_runtime::telemetry::Batches;
use arrow_array::ffi_stream::{FFI_ArrowArrayStream, RecordBatchStreamReader};
use arrow_array::{RecordBatch, RecordBatchIterator};
use arrow_schema::SchemaRef;
use pyo3::prelude::*;
use pyo3::types::PyCapsule;

const CAPSULE: &CStr = c"arrow_array_stream";

/// The batches of anything that has `__arrow_c_stream__`.
#[allow(unsafe_code)]
pub fn import(table: &Bound<PyAny>) -> PyResult<Batches> {
    let capsule = table.call_method0("__arrow_c_stream__")?.cast_into::<PyCapsule>()?;
    let stream = capsule.pointer_checked(Some(CAPSULE))?;
    // SAFETY: a capsule of this name holds such a stream, by Arrow's protocol. It is moved out and marked as released.
    let reader = unsafe { RecordBatchStreamReader::from_raw(stream.as_ptr().cast()) };
    Ok(Box::new(reader.map_err(io::Error::other)?))
}

/// Batches for `pyarrow.table` to take.
#[pyclass(frozen, module = "adp._native")]
pub struct Stream {
    pub schema: SchemaRef,
    pub batches: Vec<RecordBatch>,
}

impl From<RecordBatch> for Stream {
    fn from(batch: RecordBatch) -> Self {
        Self { schema: batch.schema(), batches: vec![batch] }
    }
}

#[pymethods]
impl Stream {
    /// The protocol lets a producer keep to its own schema.
    #[pyo3(signature = (requested_schema = None))]
    fn __arrow_c_stream__<'py>(
        &self,
        py: Python<'py>,
        #[allow(unused_variables)] requested_schema: Option<Bound<PyAny>>,
    ) -> PyResult<Bound<'py, PyCapsule>> {
        let batches = RecordBatchIterator::new(self.batches.clone().into_iter().map(Ok), self.schema.clone());
        PyCapsule::new_with_value(py, FFI_ArrowArrayStream::new(Box::new(batches)), CAPSULE)
    }
}
