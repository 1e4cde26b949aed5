//! A device with one stream, and short ways to use it.

use std::ptr::NonNull;

use einkorn_backend_gpu::driver::{
    CompileOptions, Driver, DriverResult, Function, MemoryKind, Shape, Stream,
};
use einkorn_backend_sim::{SimDriver, SimOptions};

/// Compiles kernels. They see `namespace ek`, and their lines count from 1.
pub fn compile(options: &SimOptions, kernels: &str) -> Vec<u8> {
    let driver = SimDriver::open(0, options).unwrap();
    let source = format!("{}\nusing namespace ek;\n#line 1\n{kernels}", driver.compiler().dialect());
    driver.compiler().compile(&source, CompileOptions::default()).unwrap_or_else(|error| panic!("{error}"))
}

#[track_caller]
pub fn assert_fails<T>(result: DriverResult<T>, phrases: &[&str]) {
    let Err(error) = result else { panic!("no error, where one should say {phrases:?}") };
    let text = error.to_string();
    assert!(phrases.iter().all(|phrase| text.contains(phrase)), "{text:?} should say {phrases:?}");
}

pub fn shape(blocks: u32, threads: u32, shared_bytes: u32) -> Shape {
    Shape { grid: [blocks, 1, 1], block: [threads, 1, 1], shared_bytes }
}

pub fn pointer(address: u64) -> NonNull<u8> {
    NonNull::new(address as *mut u8).unwrap()
}

pub struct Rig {
    pub driver: SimDriver,
    pub stream: Stream,
}

impl Rig {
    pub fn new(options: &SimOptions) -> Self {
        let driver = SimDriver::open(0, options).unwrap();
        Self { stream: driver.create_stream().unwrap(), driver }
    }

    pub fn load(&self, image: &[u8], name: &str) -> Function {
        unsafe { self.driver.load(image, name) }.unwrap().1
    }

    pub fn allocate(&self, kind: MemoryKind, bytes: usize) -> u64 {
        self.driver.allocate(kind, bytes).unwrap().as_ptr() as u64
    }

    pub fn upload(&self, words: &[u64]) -> u64 {
        let address = self.allocate(MemoryKind::Device, size_of_val(words));
        self.copy(address, words.as_ptr() as u64, size_of_val(words)).unwrap();
        address
    }

    pub fn download(&self, address: u64, words: usize) -> Vec<u64> {
        let mut result = vec![0; words];
        self.copy(result.as_mut_ptr() as u64, address, 8 * words).unwrap();
        result
    }

    /// Copies and waits.
    pub fn copy(&self, to: u64, from: u64, bytes: usize) -> DriverResult<()> {
        unsafe { self.driver.copy(self.stream, pointer(to), pointer(from), bytes) }?;
        unsafe { self.driver.wait_stream(self.stream) }
    }

    /// Launches and waits.
    pub fn run(&self, function: Function, shape: Shape, parameters: &[u64]) -> DriverResult<()> {
        unsafe { self.driver.launch(self.stream, function, &shape, parameters) }?;
        unsafe { self.driver.wait_stream(self.stream) }
    }
}
