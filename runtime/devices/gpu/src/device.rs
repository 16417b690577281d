//! Arrays on the device, and the order of the work on them.
//!
//! An array belongs to the stream that used it last, and another stream that wants it first waits for that one. When
//! memory runs out, the array that has been idle longest moves to the host until it is wanted again.

use std::collections::{HashMap, VecDeque};
use std::sync::mpsc;

use mpcc_algebra::shares::blocks;
use mpcc_compute::DeviceError;
use zeroize::Zeroizing;

use crate::driver::{Address, Driver, Kernel, Pinned};
use crate::{Options, Result};

/// What a pinned buffer has beyond a tile of shares.
pub const TABLE_BYTES: usize = 64 << 10;

pub struct Device {
    driver: Driver,
    /// The most bytes of arrays. One share of the memory is left over for the driver and other programs.
    pub budget: usize,
    pub elements: u64,
    used: usize,
    slots: HashMap<u64, Slot>,
    dropped: (mpsc::Sender<u64>, mpsc::Receiver<u64>),
    /// The idle pinned buffers, the one that was used longest ago first.
    buffers: VecDeque<Pinned>,
    buffer_size: usize,
    streams: usize,
    last_stream: usize,
    /// Counts arrays and uses.
    clock: u64,
}

/// Bytes that mean nothing until they are written.
pub struct Array {
    number: u64,
    size: usize,
    dropped: mpsc::Sender<u64>,
}

struct Slot {
    size: usize,
    place: Place,
    last_use: u64,
}

enum Place {
    Device { address: Address, stream: usize },
    Host(Zeroizing<Vec<u8>>),
}

/// A parameter of a kernel.
#[derive(Clone, Copy)]
pub enum Argument<'a> {
    Word(u64),
    /// The address of a byte in an array.
    At(&'a Array, usize),
}

impl<'a> From<&'a Array> for Argument<'a> {
    fn from(array: &'a Array) -> Self {
        Self::At(array, 0)
    }
}

impl From<usize> for Argument<'_> {
    fn from(number: usize) -> Self {
        Self::Word(number as u64)
    }
}

/// `launch!(device, stream, Kernel, threads; arrays and numbers)`.
macro_rules! launch {
    ($device:expr, $stream:expr, $kernel:ident, $threads:expr; $($argument:expr),*) => {
        $device.launch($stream, $crate::driver::Kernel::$kernel, $threads, &[$($argument.into()),*])
    };
}
pub(crate) use launch;

impl Drop for Array {
    fn drop(&mut self) {
        self.dropped.send(self.number).ok();
    }
}

impl Device {
    pub fn open(Options { streams, tile, users, .. }: Options) -> Result<Self> {
        let driver = Driver::open(streams)?;
        let (budget, buffer_size) = (driver.free_memory / (users + 1), tile * size_of::<u128>() + TABLE_BYTES);
        let (elements, used, slots, buffers, last_stream, clock) = Default::default();
        let dropped = mpsc::channel();
        Ok(Self { driver, budget, elements, used, slots, dropped, buffers, buffer_size, streams, last_stream, clock })
    }

    pub fn name(&self) -> &str {
        &self.driver.name
    }

    pub fn enter(&mut self) -> Result<()> {
        self.driver.enter()?;
        self.collect()
    }

    /// The streams take turns at independent work.
    pub fn next_stream(&mut self) -> usize {
        self.last_stream = (self.last_stream + 1) % self.streams;
        self.last_stream
    }

    /// Its memory is allocated when it is first used.
    pub fn array(&mut self, size: usize) -> Array {
        self.clock += 1;
        Array { number: self.clock, size: size.max(1), dropped: self.dropped.0.clone() }
    }

    pub fn launch(&mut self, stream: usize, kernel: Kernel, threads: usize, arguments: &[Argument]) -> Result<()> {
        self.clock += 1;
        for argument in arguments {
            if let Argument::At(array, _) = argument {
                self.slots.entry(array.number).and_modify(|slot| slot.last_use = self.clock);
            }
        }
        // A parameter may be a key.
        let mut parameters = Zeroizing::new(Vec::with_capacity(1 + arguments.len()));
        parameters.push(threads as u64);
        for argument in arguments {
            parameters.push(match *argument {
                Argument::Word(word) => word,
                Argument::At(array, offset) => self.bring(stream, array)? + offset as u64,
            });
        }
        self.elements += threads as u64;
        self.driver.launch(stream, kernel, &mut parameters)
    }

    pub fn clear(&mut self, stream: usize, array: &Array) -> Result<()> {
        let address = self.bring_alone(stream, array)?;
        self.driver.clear(stream, address, array.size)
    }

    pub fn upload(&mut self, stream: usize, bytes: &[u8]) -> Result<Array> {
        let array = self.array(bytes.len());
        let address = self.bring_alone(stream, &array)?;
        self.write(stream, address, bytes)?;
        Ok(array)
    }

    pub fn download<T: bytemuck::Pod>(&mut self, stream: usize, array: &Array) -> Result<Vec<T>> {
        let (address, mut all) = (self.bring_alone(stream, array)?, vec![T::zeroed(); array.size / size_of::<T>()]);
        self.read(stream, address, bytemuck::cast_slice_mut(&mut all))?;
        Ok(all)
    }

    /// A pinned buffer for a tile and a table. With one for each stream, its last copy has mostly ended already.
    pub fn buffer(&mut self) -> Result<Pinned> {
        let idle = if self.buffers.len() < self.streams { None } else { self.buffers.pop_front() };
        let mut buffer = idle.map_or_else(|| self.driver.pin(self.buffer_size), Ok)?;
        buffer.bytes()?;
        Ok(buffer)
    }

    pub fn give_back(&mut self, buffer: Pinned) {
        self.buffers.push_back(buffer);
    }

    /// [`Self::upload`] of what the caller has put in a buffer.
    pub fn send(&mut self, stream: usize, mut buffer: Pinned, size: usize) -> Result<Array> {
        let array = self.array(size);
        let address = self.bring_alone(stream, &array)?;
        self.driver.send(stream, &mut buffer, address, size)?;
        self.give_back(buffer);
        Ok(array)
    }

    /// Starts to copy a tile into a buffer.
    pub fn receive(&mut self, stream: usize, tile: &Array) -> Result<Pinned> {
        let (address, mut buffer) = (self.bring_alone(stream, tile)?, self.buffer()?);
        self.driver.receive(stream, address, &mut buffer, tile.size)?;
        Ok(buffer)
    }

    fn bring_alone(&mut self, stream: usize, array: &Array) -> Result<Address> {
        self.clock += 1;
        self.bring(stream, array)
    }

    /// Makes an array ready for the next work on a stream.
    fn bring(&mut self, stream: usize, array: &Array) -> Result<Address> {
        let address = match self.slots.remove(&array.number).map(|slot| slot.place) {
            Some(Place::Device { address, stream: owner }) if owner == stream => address,
            Some(Place::Device { address, stream: owner }) => self.driver.follow(stream, owner).map(|()| address)?,
            Some(Place::Host(bytes)) => {
                let address = self.allocate(stream, array.size)?;
                self.write(stream, address, &bytes).map(|()| address)?
            }
            None => self.allocate(stream, array.size)?,
        };
        let slot = Slot { size: array.size, place: Place::Device { address, stream }, last_use: self.clock };
        self.slots.insert(array.number, slot);
        Ok(address)
    }

    fn allocate(&mut self, stream: usize, size: usize) -> Result<Address> {
        self.collect()?;
        loop {
            if self.used + size <= self.budget
                && let Some(address) = self.driver.allocate(stream, size)?
            {
                self.used += size;
                return Ok(address);
            }
            self.evict()?;
        }
    }

    fn evict(&mut self) -> Result<()> {
        let idle = self.slots.iter().filter_map(|(&number, slot)| match slot.place {
            Place::Device { address, stream } if slot.last_use < self.clock => {
                Some((slot.last_use, number, address, stream, slot.size))
            }
            _ => None,
        });
        let (last_use, number, address, stream, size) = idle.min().ok_or(DeviceError::Full)?;
        let mut bytes = Zeroizing::new(vec![0; size]);
        self.read(stream, address, &mut bytes)?;
        self.slots.insert(number, Slot { size, place: Place::Host(bytes), last_use });
        self.used -= size;
        self.driver.free(stream, address)
    }

    fn collect(&mut self) -> Result<()> {
        for number in self.dropped.1.try_iter() {
            if let Some(Slot { size, place: Place::Device { address, stream }, .. }) = self.slots.remove(&number) {
                self.used -= size;
                self.driver.free(stream, address)?;
            }
        }
        Ok(())
    }

    fn write(&mut self, stream: usize, to: Address, bytes: &[u8]) -> Result<()> {
        for part in blocks(bytes.len(), self.buffer_size) {
            let mut buffer = self.buffer()?;
            buffer.bytes()?[..part.len()].copy_from_slice(&bytes[part.clone()]);
            self.driver.send(stream, &mut buffer, to + part.start as u64, part.len())?;
            self.give_back(buffer);
        }
        Ok(())
    }

    fn read(&mut self, stream: usize, from: Address, bytes: &mut [u8]) -> Result<()> {
        for part in blocks(bytes.len(), self.buffer_size) {
            let mut buffer = self.buffer()?;
            self.driver.receive(stream, from + part.start as u64, &mut buffer, part.len())?;
            bytes[part.clone()].copy_from_slice(&buffer.bytes()?[..part.len()]);
            self.give_back(buffer);
        }
        Ok(())
    }
}
