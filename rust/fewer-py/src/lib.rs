//! Python bindings of `fewer`: convert, release the GIL, call the crate, map its errors.

mod bins;
mod data;
mod filters;
mod info;
mod job;
mod models;
mod neighbors;
mod partitioned;
mod resampling;
mod rfe;
mod search;
mod selection;
mod text;

use pyo3::prelude::*;

/// Wide tables mean many small allocations and repeated mid-sized ones, which the system's
/// allocator serves with page faults.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// The kernels in use: "avx512", "avx2" or "portable".
#[pyfunction]
fn simd_level() -> &'static str {
    fewer::simd_level()
}

#[pymodule]
fn _core(module: &Bound<PyModule>) -> PyResult<()> {
    module.add("__version__", env!("CARGO_PKG_VERSION"))?;
    module.add_function(wrap_pyfunction!(simd_level, module)?)?;
    bins::register(module)?;
    filters::register(module)?;
    info::register(module)?;
    resampling::register(module)?;
    rfe::register(module)?;
    search::register(module)?;
    text::register(module)?;
    neighbors::register(module)?;
    partitioned::register(module)?;
    Ok(())
}
