//! Allocations that fail with an error instead of aborting the process.
//!
//! Anything that grows with rows times columns, or with the square of either, comes from here.
//! What is allocated in many small pieces asks for [`room`] first.

use std::ops::{Deref, DerefMut};

use bytemuck::Pod;
use memmap2::MmapMut;

use crate::{Error, Result};

/// Up to this size the allocator reuses its memory, which costs less than fresh pages.
const REUSED: usize = 16 << 20;

/// Less than this is not worth asking the system about.
const SIZEABLE: usize = 32 << 20;

/// Fails unless the system would grant as many values as the product of `counts`.
///
/// The allocator is not asked, since it may promise more than the machine has.
pub(crate) fn room<T>(counts: &[usize]) -> Result<()> {
    let bytes = counts.iter().fold(size_of::<T>(), |bytes, &count| bytes.saturating_mul(count));
    if bytes < SIZEABLE || MmapMut::map_anon(bytes).is_ok() {
        Ok(())
    } else {
        Err(Error::Memory { bytes })
    }
}

/// A vector of `len` zeros.
pub(crate) fn zeros<T: bytemuck::Zeroable>(len: usize) -> Result<Vec<T>> {
    room::<T>(&[len])?;
    bytemuck::try_zeroed_vec(len).map_err(|()| refused::<T>(len))
}

/// Makes room for `more` values.
pub(crate) fn reserve<T>(values: &mut Vec<T>, more: usize) -> Result<()> {
    values.try_reserve(more).map_err(|_| refused::<T>(values.len() + more))
}

fn refused<T>(len: usize) -> Error {
    Error::Memory { bytes: len.saturating_mul(size_of::<T>()) }
}

#[derive(Clone, Copy, Pod, bytemuck::Zeroable)]
#[repr(C, align(64))]
struct CacheLine([u8; 64]);

enum Storage {
    Heap(Vec<CacheLine>),
    Mapped(MmapMut),
}

/// A slice that starts zeroed and on a cache line. Large ones ask for huge pages, since
/// faulting in small pages takes longer than most passes that fill them.
pub(crate) struct Buffer<T> {
    storage: Storage,
    len: usize,
    element: std::marker::PhantomData<T>,
}

impl<T: Pod> Buffer<T> {
    pub fn zeros(len: usize) -> Result<Self> {
        let bytes = len.checked_mul(size_of::<T>()).ok_or_else(|| refused::<T>(len))?;
        let storage = if bytes < REUSED {
            Storage::Heap(zeros(bytes.div_ceil(size_of::<CacheLine>()))?)
        } else {
            let map = MmapMut::map_anon(bytes).map_err(|_| refused::<T>(len))?;
            #[cfg(target_os = "linux")]
            let _only_advice = map.advise(memmap2::Advice::HugePage);
            Storage::Mapped(map)
        };
        Ok(Self { storage, len, element: std::marker::PhantomData })
    }

    /// The first `len` elements as scratch space, growing if need be. Their values are arbitrary.
    pub fn scratch(&mut self, len: usize) -> Result<&mut [T]> {
        if len > self.len {
            *self = Self::zeros(len)?;
        }
        Ok(&mut self[..len])
    }
}

impl<T> Default for Buffer<T> {
    fn default() -> Self {
        Self { storage: Storage::Heap(Vec::new()), len: 0, element: std::marker::PhantomData }
    }
}

impl<T: Pod> Deref for Buffer<T> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        let bytes: &[u8] = match &self.storage {
            Storage::Heap(lines) => bytemuck::cast_slice(lines),
            Storage::Mapped(map) => map,
        };
        bytemuck::cast_slice(&bytes[..self.len * size_of::<T>()])
    }
}

impl<T: Pod> DerefMut for Buffer<T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut [T] {
        let bytes: &mut [u8] = match &mut self.storage {
            Storage::Heap(lines) => bytemuck::cast_slice_mut(lines),
            Storage::Mapped(map) => map,
        };
        bytemuck::cast_slice_mut(&mut bytes[..self.len * size_of::<T>()])
    }
}

impl<T: Pod> serde::Serialize for Buffer<T> {
    fn serialize<S: serde::Serializer>(
        &self,
        serializer: S,
    ) -> std::result::Result<S::Ok, S::Error> {
        serializer.serialize_bytes(bytemuck::cast_slice(self))
    }
}

impl<'de, T: Pod> serde::Deserialize<'de> for Buffer<T> {
    fn deserialize<D: serde::Deserializer<'de>>(
        deserializer: D,
    ) -> std::result::Result<Self, D::Error> {
        let bytes = <&[u8]>::deserialize(deserializer)?;
        let mut buffer =
            Self::zeros(bytes.len().div_ceil(size_of::<T>())).map_err(serde::de::Error::custom)?;
        bytemuck::cast_slice_mut(&mut buffer)[..bytes.len()].copy_from_slice(bytes);
        Ok(buffer)
    }
}
