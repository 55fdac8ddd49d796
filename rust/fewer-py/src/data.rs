//! Borrows the arrays that the Python input gate prepared.

use fewer::{Dataset, Dense, Table, Target};
use numpy::{
    PyArrayDescrMethods, PyArrayMethods, PyReadonlyArray1, PyUntypedArray, PyUntypedArrayMethods,
};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;

use crate::job::{Job, to_python};

macro_rules! block {
    ($($variant:ident $number:ty = $kind:literal),*) => {
        /// A two-dimensional array of a type that the crate reads.
        enum Block<'py> {
            $($variant(numpy::PyReadonlyArray2<'py, $number>),)*
        }

        impl<'py> FromPyObject<'_, 'py> for Block<'py> {
            type Error = PyErr;

            fn extract(array: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
                let dtype = array.cast::<PyUntypedArray>()?.dtype();
                $(if dtype.kind() == $kind && dtype.itemsize() == size_of::<$number>() {
                    return Ok(Self::$variant(array.extract()?));
                })*
                Err(PyTypeError::new_err(format!("cannot read an array of {dtype}")))
            }
        }

        impl Block<'_> {
            fn view(&self) -> Dense<'_> {
                match self {
                    $(Self::$variant(array) => array.as_array().into(),)*
                }
            }
        }
    };
}

block!(
    F64 f64 = b'f', F32 f32 = b'f',
    I64 i64 = b'i', I32 i32 = b'i', I16 i16 = b'i', I8 i8 = b'i',
    U64 u64 = b'u', U32 u32 = b'u', U16 u16 = b'u', U8 u8 = b'u'
);

type Compressed<'py> =
    (PyReadonlyArray1<'py, usize>, PyReadonlyArray1<'py, u32>, PyReadonlyArray1<'py, f64>);

/// `fewer._input.Table`.
#[derive(FromPyObject)]
struct Columns<'py> {
    n_rows: usize,
    blocks: Vec<Block<'py>>,
    sparse: Option<Compressed<'py>>,
    categorical: Vec<usize>,
}

/// `fewer._input.Data`.
#[derive(FromPyObject)]
pub struct Data<'py> {
    #[pyo3(attribute("table"))]
    columns: Columns<'py>,
    /// The same object, which knows the columns' names.
    #[pyo3(attribute("table"))]
    named: Bound<'py, PyAny>,
    codes: Option<PyReadonlyArray1<'py, u32>>,
    n_classes: usize,
    numbers: Option<PyReadonlyArray1<'py, f64>>,
    weights: Option<PyReadonlyArray1<'py, f64>>,
    frequencies: Option<PyReadonlyArray1<'py, f64>>,
    groups: Option<PyReadonlyArray1<'py, u32>>,
}

impl Data<'_> {
    /// Runs `work` on the data with the GIL released. Errors name columns as the user does.
    pub fn run<T: Send>(
        &self,
        job: &Job,
        work: impl FnOnce(&Dataset, &fewer::Context) -> fewer::Result<T> + Send,
    ) -> PyResult<T> {
        let dataset = self.dataset()?;
        job.run(self.named.py(), |context| work(&dataset, context))?
            .map_err(|error| self.exception(error))
    }

    /// The exception for an error about this data.
    pub fn exception(&self, error: fewer::Error) -> PyErr {
        to_python(error, Some(&self.named))
    }

    pub fn dataset(&self) -> PyResult<Dataset<'_>> {
        let columns = &self.columns;
        let table = match &columns.sparse {
            Some((starts, rows, values)) => Table::from_sparse(
                columns.n_rows,
                starts.as_slice()?,
                rows.as_slice()?,
                values.as_slice()?,
            ),
            None => Table::from_blocks(columns.blocks.iter().map(Block::view).collect()),
        };
        let target = match (&self.codes, &self.numbers) {
            (Some(codes), _) => Target::Classes { codes: codes.to_vec()?, count: self.n_classes },
            (_, Some(numbers)) => Target::Numbers(numbers.to_vec()?),
            _ => Target::None,
        };
        let weights = self.weights.as_ref().map(|weights| weights.as_slice()).transpose()?;
        let frequencies = self.frequencies.as_ref().map(|all| all.as_slice()).transpose()?;
        let groups = self.groups.as_ref().map(|groups| groups.as_slice()).transpose()?;
        let join = || {
            let table = table?.with_categorical(columns.categorical.iter().copied())?;
            let dataset = Dataset::new(table, target)?;
            let dataset = frequencies.into_iter().try_fold(dataset, Dataset::with_frequencies)?;
            let dataset = weights.into_iter().try_fold(dataset, Dataset::with_weights)?;
            groups.into_iter().try_fold(dataset, Dataset::with_groups)
        };
        join().map_err(|error| self.exception(error))
    }
}
