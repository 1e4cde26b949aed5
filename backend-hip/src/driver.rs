//! One open device.

use std::collections::HashMap;
use std::ptr::{self, NonNull};
use std::time::Duration;

use einkorn_backend_gpu::driver::{
    Compiler, Driver, DriverError, DriverResult, Event, Function, Graph, MemoryKind, Module, Node,
    Properties, Shape, Stream,
};
use einkorn_backend_gpu::vendor::{c_string, from_milliseconds, whole_warps};
use parking_lot::Mutex;

use crate::Hiprtc;
use crate::abi::*;
use crate::launch::{Chain, launch};
use crate::runtime::{Runtime, call};

/// HIP has no context to retain, so there is nothing to release on drop.
pub(crate) struct HipDriver {
    runtime: &'static Runtime,
    device: c_int,
    properties: Properties,
    compiler: Hiprtc,
    /// The image of each loaded module, by its handle. Unlike CUDA, HIP does not promise to copy it.
    images: Mutex<HashMap<usize, Vec<u8>>>,
}

impl HipDriver {
    pub(crate) fn new(
        runtime: &'static Runtime,
        device: c_int,
        properties: Properties,
        compiler: Hiprtc,
    ) -> Self {
        Self { runtime, device, properties, compiler, images: Mutex::default() }
    }

    /// Makes the device current on this thread. HIP is asked every time, since other code may have changed it.
    #[inline]
    fn bind(&self) -> DriverResult<&'static Runtime> {
        let mut current = 0;
        // SAFETY: the first writes one integer, and the second takes no pointer.
        unsafe {
            call!(self.runtime, hipGetDevice(&mut current))?;
            if current != self.device {
                call!(self.runtime, hipSetDevice(self.device))?;
            }
        }
        Ok(self.runtime)
    }

    fn is_done(&self, call: &'static str, status: hipError_t) -> DriverResult<bool> {
        if status == NOT_READY { Ok(false) } else { self.runtime.check(call, status).map(|()| true) }
    }

    /// A kernel's launch bound, which HIP's occupancy calculator overlooks.
    ///
    /// # Safety
    ///
    /// The function's module is loaded.
    unsafe fn thread_limit(&self, function: Function) -> DriverResult<u32> {
        let mut threads = 0;
        // SAFETY: it writes one integer, and the caller vouches for the handle.
        unsafe { call!(self.bind()?, hipFuncGetAttribute(&mut threads, FUNCTION_MAX_THREADS, function.0)) }?;
        Ok(threads as u32)
    }
}

// SAFETY: each method is the HIP call of the same meaning, made with this device current, and HIP runs a stream
// in order.
unsafe impl Driver for HipDriver {
    fn properties(&self) -> &Properties {
        &self.properties
    }

    fn compiler(&self) -> &dyn Compiler {
        &self.compiler
    }

    fn allocate(&self, kind: MemoryKind, bytes: usize) -> DriverResult<NonNull<u8>> {
        let hip = self.bind()?;
        let mut address = ptr::null_mut();
        // SAFETY: each writes one address, which serves both host and device.
        unsafe {
            match kind {
                MemoryKind::Device => call!(hip, hipMalloc(&mut address, bytes)),
                // Coherence is asked for by name, because the default depends on the environment.
                MemoryKind::PageLocked => {
                    call!(
                        hip,
                        hipHostMalloc(&mut address, bytes, HOST_PORTABLE | HOST_MAPPED | HOST_COHERENT)
                    )
                }
                MemoryKind::Unified => call!(hip, hipMallocManaged(&mut address, bytes, ATTACH_GLOBAL)),
            }
        }?;
        NonNull::new(address.cast()).ok_or(DriverError::OutOfMemory)
    }

    unsafe fn free(&self, kind: MemoryKind, address: NonNull<u8>) -> DriverResult<()> {
        let (hip, address) = (self.bind()?, address.as_ptr().cast());
        // SAFETY: the caller promises an unused allocation of this kind.
        unsafe {
            match kind {
                MemoryKind::Device | MemoryKind::Unified => call!(hip, hipFree(address)),
                MemoryKind::PageLocked => call!(hip, hipHostFree(address)),
            }
        }
    }

    unsafe fn copy(
        &self,
        stream: Stream,
        to: NonNull<u8>,
        from: NonNull<u8>,
        bytes: usize,
    ) -> DriverResult<()> {
        let (to, from) = (to.as_ptr().cast(), from.as_ptr().cast());
        // SAFETY: the caller promises a live stream, and memory that outlasts the copy.
        unsafe { call!(self.bind()?, hipMemcpyAsync(to, from, bytes, MEMCPY_DEFAULT, stream.0)) }
    }

    unsafe fn zero(&self, stream: Stream, address: NonNull<u8>, bytes: usize) -> DriverResult<()> {
        // SAFETY: the caller promises a live stream, and memory that outlasts the work.
        unsafe { call!(self.bind()?, hipMemsetAsync(address.as_ptr().cast(), 0, bytes, stream.0)) }
    }

    fn create_stream(&self) -> DriverResult<Stream> {
        let mut stream = ptr::null_mut();
        // SAFETY: it writes one handle.
        unsafe { call!(self.bind()?, hipStreamCreateWithFlags(&mut stream, STREAM_NON_BLOCKING)) }?;
        Ok(Stream(stream))
    }

    unsafe fn destroy_stream(&self, stream: Stream) -> DriverResult<()> {
        // SAFETY: the caller promises a live stream.
        unsafe { call!(self.bind()?, hipStreamDestroy(stream.0)) }
    }

    unsafe fn wait_stream(&self, stream: Stream) -> DriverResult<()> {
        // SAFETY: the caller promises a live stream.
        unsafe { call!(self.bind()?, hipStreamSynchronize(stream.0)) }
    }

    unsafe fn is_idle(&self, stream: Stream) -> DriverResult<bool> {
        // SAFETY: the caller promises a live stream.
        self.is_done("hipStreamQuery", unsafe { (self.bind()?.functions.hipStreamQuery)(stream.0) })
    }

    fn create_event(&self, timed: bool) -> DriverResult<Event> {
        let mut event = ptr::null_mut();
        let flags = if timed { EVENT_DEFAULT } else { EVENT_DISABLE_TIMING };
        // SAFETY: it writes one handle.
        unsafe { call!(self.bind()?, hipEventCreateWithFlags(&mut event, flags)) }?;
        Ok(Event(event))
    }

    unsafe fn destroy_event(&self, event: Event) -> DriverResult<()> {
        // SAFETY: the caller promises a live event.
        unsafe { call!(self.bind()?, hipEventDestroy(event.0)) }
    }

    unsafe fn record(&self, stream: Stream, event: Event) -> DriverResult<()> {
        // SAFETY: the caller promises live handles.
        unsafe { call!(self.bind()?, hipEventRecord(event.0, stream.0)) }
    }

    unsafe fn queue_wait(&self, stream: Stream, event: Event) -> DriverResult<()> {
        // SAFETY: the caller promises live handles.
        unsafe { call!(self.bind()?, hipStreamWaitEvent(stream.0, event.0, 0)) }
    }

    unsafe fn wait_event(&self, event: Event) -> DriverResult<()> {
        // SAFETY: the caller promises a live event.
        unsafe { call!(self.bind()?, hipEventSynchronize(event.0)) }
    }

    unsafe fn is_reached(&self, event: Event) -> DriverResult<bool> {
        // SAFETY: the caller promises a live event.
        self.is_done("hipEventQuery", unsafe { (self.bind()?.functions.hipEventQuery)(event.0) })
    }

    unsafe fn elapsed(&self, start: Event, end: Event) -> DriverResult<Duration> {
        let mut milliseconds = 0.0;
        // SAFETY: it writes one float, and the caller promises live events.
        unsafe { call!(self.bind()?, hipEventElapsedTime(&mut milliseconds, start.0, end.0)) }?;
        Ok(from_milliseconds(milliseconds))
    }

    unsafe fn load(&self, image: &[u8], name: &str) -> DriverResult<(Module, Function)> {
        let (hip, name, image) = (self.bind()?, c_string(name)?, image.to_vec());
        let (mut module, mut function) = (ptr::null_mut(), ptr::null_mut());
        // SAFETY: the caller promises an image from hipRTC, which states its own length, and the copy outlives
        // the module. Nothing else has seen the module when it is unloaded.
        unsafe {
            call!(hip, hipModuleLoadData(&mut module, image.as_ptr().cast()))?;
            if let Err(error) = call!(hip, hipModuleGetFunction(&mut function, module, name.as_ptr())) {
                let _ = call!(hip, hipModuleUnload(module));
                return Err(error);
            }
        }
        self.images.lock().insert(module.addr(), image);
        Ok((Module(module), Function(function)))
    }

    unsafe fn unload(&self, module: Module) -> DriverResult<()> {
        // Locked first: once the module is gone, another thread's may get the same handle.
        let mut images = self.images.lock();
        // SAFETY: the caller promises a loaded module that no work uses.
        unsafe { call!(self.bind()?, hipModuleUnload(module.0)) }?;
        images.remove(&module.0.addr());
        Ok(())
    }

    unsafe fn allow_shared(&self, _: Function, bytes: u32) -> DriverResult<()> {
        // Every kernel may use all of it without asking.
        let limit = self.properties.shared_per_block;
        if bytes as usize <= limit {
            return Ok(());
        }
        let message = format!("{bytes} bytes of shared memory exceed the {limit} that a block can have");
        Err(DriverError::Call { call: "allow_shared", message })
    }

    unsafe fn best_block(&self, function: Function, shared_bytes: u32, limit: u32) -> DriverResult<u32> {
        let (warp, shared) = (self.properties.warp, shared_bytes as usize);
        let (mut grid, mut block) = (0, 0);
        // SAFETY: it writes two integers, and the caller promises a loaded function.
        unsafe {
            let limit = whole_warps(limit.min(self.thread_limit(function)?), warp);
            call!(
                self.bind()?,
                hipModuleOccupancyMaxPotentialBlockSize(&mut grid, &mut block, function.0, shared, limit)
            )?;
        }
        Ok(whole_warps(block as u32, warp) as u32)
    }

    unsafe fn blocks_per_unit(
        &self,
        function: Function,
        threads: u32,
        shared_bytes: u32,
    ) -> DriverResult<u32> {
        let (mut blocks, shared) = (0, shared_bytes as usize);
        // SAFETY: it writes one integer, and the caller promises a loaded function.
        unsafe {
            if !(1..=self.thread_limit(function)?).contains(&threads)
                || shared > self.properties.shared_per_block
            {
                return Ok(0);
            }
            let threads = threads as c_int;
            call!(
                self.bind()?,
                hipModuleOccupancyMaxActiveBlocksPerMultiprocessor(&mut blocks, function.0, threads, shared)
            )?;
        }
        Ok(blocks as u32)
    }

    unsafe fn launch(
        &self,
        stream: Stream,
        function: Function,
        shape: &Shape,
        parameters: &[u64],
    ) -> DriverResult<()> {
        // SAFETY: the caller promises live handles, and arguments that suit the kernel.
        unsafe { launch(self.bind()?, stream, &Node { function, shape: *shape, parameters }) }
    }

    unsafe fn create_graph(&self, nodes: &[Node<'_>]) -> DriverResult<Graph> {
        // SAFETY: the caller promises valid nodes.
        unsafe { Chain::create(self.bind()?, nodes) }
    }

    unsafe fn update_graph(&self, graph: Graph, position: usize, node: &Node<'_>) -> DriverResult<()> {
        // SAFETY: the caller promises a live graph that no other thread is using, and a valid node.
        unsafe { Chain::of(graph).update(self.bind()?, position, node) }
    }

    unsafe fn launch_graph(&self, stream: Stream, graph: Graph) -> DriverResult<()> {
        // SAFETY: the caller promises live handles, and memory that outlasts the nodes.
        unsafe { Chain::of(graph).launch(self.bind()?, stream) }
    }

    unsafe fn destroy_graph(&self, graph: Graph) -> DriverResult<()> {
        // SAFETY: the caller promises a live graph, and does not use it again.
        unsafe { Chain::destroy(self.bind()?, graph) }
    }
}
