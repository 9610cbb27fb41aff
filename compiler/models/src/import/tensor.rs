//! Tensors of cells.

use super::Made;
use super::steps::{Cell, Steps};
use crate::onnx::proto::{self, BOOL, DOUBLE, FLOAT, INT32, INT64, STRING};

const MAX_RANK: usize = 8;

#[derive(Clone, Debug)]
pub struct Tensor {
    pub shape: Vec<usize>,
    /// With the last axis running fastest.
    pub cells: Vec<Cell>,
    /// Integers or truths. A text stands for its place in its list.
    pub is_whole: bool,
}

/// The values in a shape, which is paid for.
pub fn size(shape: &[usize], steps: &mut Steps) -> Made<usize> {
    if shape.len() > MAX_RANK {
        return Err(format!("a tensor has more than {MAX_RANK} axes"));
    }
    steps.spend(shape.iter().fold(1, |size: usize, &more| size.saturating_mul(more.max(1))))?;
    Ok(shape.iter().product())
}

/// A place among `count`, from the end if it is negative.
pub fn place(number: i64, count: usize) -> Made<usize> {
    let place = usize::try_from(if number < 0 { number + count as i64 } else { number }).ok();
    place.filter(|place| *place < count).ok_or_else(|| format!("there is no place {number} among {count}"))
}

impl Tensor {
    /// A batch of one row.
    pub fn row(cells: Vec<Cell>, is_whole: bool) -> Self {
        Self { shape: vec![1, cells.len()], cells, is_whole }
    }

    /// From the cell at each index.
    pub fn new(shape: Vec<usize>, is_whole: bool, steps: &mut Steps, cell: impl Fn(&[usize]) -> Cell) -> Made<Self> {
        let (mut index, mut cells) = (vec![0; shape.len()], Vec::new());
        for _ in 0..size(&shape, steps)? {
            cells.push(cell(&index));
            for (own, &size) in index.iter_mut().zip(&shape).rev() {
                *own = (*own + 1) % size;
                if *own > 0 {
                    break;
                }
            }
        }
        Ok(Self { shape, cells, is_whole })
    }

    /// One that the file holds.
    pub fn stored(stored: &proto::Tensor, steps: &mut Steps) -> Made<Self> {
        let shape: Vec<_> = stored.dims.iter().map(|&size| usize::try_from(size).unwrap_or(usize::MAX)).collect();
        let (size, raw) = (size(&shape, steps)?, &stored.raw_data[..]);
        fn all<T: Copy, const N: usize>(
            raw: &[u8],
            listed: &[T],
            read: fn([u8; N]) -> T,
            wide: fn(T) -> f64,
        ) -> Vec<f64> {
            raw.as_chunks().0.iter().copied().map(read).chain(listed.iter().copied()).map(wide).collect()
        }
        let values = match stored.data_type {
            _ if raw.len() > 8 * size => Vec::new(),
            FLOAT => all(raw, &stored.float_data, f32::from_le_bytes, f64::from),
            DOUBLE => all(raw, &stored.double_data, f64::from_le_bytes, f64::from),
            INT32 => all(raw, &stored.int32_data, i32::from_le_bytes, f64::from),
            INT64 => all(raw, &stored.int64_data, i64::from_le_bytes, |whole| whole as f64),
            BOOL => all(raw, &stored.int32_data, |[byte]| byte.into(), f64::from),
            STRING => (0..size).map(|place| place as f64).collect(),
            other => return Err(format!("no kernel takes values of ONNX's type {other}")),
        };
        if values.len() != size {
            return Err(format!("it does not hold the {size} values of its shape"));
        }
        let is_whole = !matches!(stored.data_type, FLOAT | DOUBLE);
        Ok(Self { shape, cells: values.into_iter().map(Cell::Constant).collect(), is_whole })
    }

    /// The cell at an index, which is within the shape.
    pub fn at(&self, index: impl IntoIterator<Item = usize>) -> Cell {
        self.cells[index.into_iter().zip(&self.shape).fold(0, |place, (own, size)| place * size + own)]
    }

    pub fn axis(&self, number: i64) -> Made<usize> {
        place(number, self.shape.len()).map_err(|_| format!("a tensor of {:?} has no axis {number}", self.shape))
    }

    pub fn reshaped(&self, shape: Vec<usize>, steps: &mut Steps) -> Made<Self> {
        if size(&shape, steps)? != self.cells.len() {
            return Err(format!("a tensor of {:?} cannot become one of {shape:?}", self.shape));
        }
        Ok(Self { shape, ..self.clone() })
    }

    /// With its axes in this order, which has each once.
    pub fn transposed(&self, order: &[usize], steps: &mut Steps) -> Made<Self> {
        let strides: Vec<usize> = order.iter().map(|&axis| self.shape[axis + 1..].iter().product()).collect();
        Self::new(order.iter().map(|&axis| self.shape[axis]).collect(), self.is_whole, steps, |index| {
            self.cells[index.iter().zip(&strides).map(|(own, stride)| own * stride).sum::<usize>()]
        })
    }

    /// With only these places along an axis, and `fill` where there is none.
    pub fn along(&self, axis: usize, places: &[Option<usize>], fill: Cell, steps: &mut Steps) -> Made<Self> {
        let mut shape = self.shape.clone();
        shape[axis] = places.len();
        Self::new(shape, self.is_whole, steps, |index| {
            let moved = |place| index.iter().enumerate().map(move |(own, &it)| if own == axis { place } else { it });
            places[index[axis]].map_or(fill, |place| self.at(moved(place)))
        })
    }

    pub fn broadcast(&self, shape: &[usize], steps: &mut Steps) -> Made<Self> {
        if common_shape([&self.shape[..], shape])? != shape {
            return Err(format!("a tensor of {:?} does not fit one of {shape:?}", self.shape));
        }
        Self::new(shape.to_vec(), self.is_whole, steps, |index| {
            self.at(index[shape.len() - self.shape.len()..].iter().zip(&self.shape).map(|(own, size)| own % size))
        })
    }
}

/// What some shapes are broadcast to.
pub fn common_shape<'a>(shapes: impl IntoIterator<Item = &'a [usize]>) -> Made<Vec<usize>> {
    shapes.into_iter().try_fold(Vec::new(), |common, shape| {
        let size = |of: &[usize], back: usize| of.iter().rev().nth(back).copied().unwrap_or(1);
        let sizes =
            (0..common.len().max(shape.len())).rev().map(|back| match (size(&common, back), size(shape, back)) {
                (a, b) if a.min(b) == 1 || a == b => Ok(a.max(b)),
                _ => Err(format!("the shapes {common:?} and {shape:?} do not fit each other")),
            });
        sizes.collect()
    })
}
