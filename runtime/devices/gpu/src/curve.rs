//! Element-wise arithmetic on public scalars and points. A column stays on the device from step to step.

use mpcc_algebra::curve::{Point, Scalar};

use crate::device::{Array, Device, launch};
use crate::{Gpu, Result};

/// The bytes of a point in projective coordinates.
pub const PROJECTIVE: usize = 3 * 48;

/// Scalars or points; there is at least one.
pub struct Column {
    array: Array,
    len: usize,
    has_points: bool,
}

/// As in `curve.cuh`. A step with one operand is given it twice.
#[derive(Clone, Copy, Debug)]
pub enum Step {
    Add,
    Subtract,
    Negate,
    /// By scalars. For points its time depends on them.
    Multiply,
    /// Of scalars; zero gives zero.
    Invert,
}

impl Gpu {
    /// How many elements of a loop to work on at a time.
    pub fn column_size(&self) -> Result<usize> {
        Ok(self.options.tile.min(self.device()?.budget / (4 * PROJECTIVE)).max(1))
    }

    pub fn scalars(&self, scalars: &[Scalar]) -> Result<Column> {
        let mut device = self.device()?;
        let stream = device.next_stream();
        Ok(Column {
            array: device.upload(stream, bytemuck::cast_slice(scalars))?,
            len: scalars.len(),
            has_points: false,
        })
    }

    pub fn points(&self, points: &[Point]) -> Result<Column> {
        let (mut device, len) = (self.device()?, points.len());
        let (stream, array) = (device.next_stream(), device.array(len * PROJECTIVE));
        let affine = device.upload(stream, bytemuck::cast_slice(points))?;
        launch!(device, stream, LiftPoints, len; &array, &affine)?;
        Ok(Column { array, len, has_points: true })
    }

    pub fn step(&self, step: Step, left: &Column, right: &Column) -> Result<Column> {
        let (mut device, &Column { len, has_points, .. }) = (self.device()?, left);
        let takes_points = has_points && !matches!(step, Step::Multiply | Step::Invert);
        assert!(right.len == len && right.has_points == takes_points);
        let stream = device.next_stream();
        let array = device.array(len * if has_points { PROJECTIVE } else { size_of::<Scalar>() });
        if has_points {
            launch!(device, stream, PointStep, len; &array, step as usize, &left.array, &right.array)?;
        } else {
            launch!(device, stream, ScalarStep, len; &array, step as usize, &left.array, &right.array)?;
        }
        Ok(Column { array, len, has_points })
    }

    pub fn read_scalars(&self, column: &Column) -> Result<Vec<Scalar>> {
        assert!(!column.has_points);
        let mut device = self.device()?;
        let stream = device.next_stream();
        device.download(stream, &column.array)
    }

    pub fn read_points(&self, column: &Column) -> Result<Vec<Point>> {
        assert!(column.has_points);
        let mut device = self.device()?;
        let stream = device.next_stream();
        let affine = device.flatten(stream, &column.array, column.len)?;
        device.download(stream, &affine)
    }
}

impl Device {
    /// Projective points as [`Point`]s.
    pub fn flatten(&mut self, stream: usize, points: &Array, len: usize) -> Result<Array> {
        let affine = self.array(len * size_of::<Point>());
        launch!(self, stream, FlattenPoints, len; &affine, points)?;
        Ok(affine)
    }
}
