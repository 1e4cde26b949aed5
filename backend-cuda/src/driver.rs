//! One open device, on its primary context, which CUDA's runtime and libraries share.

use std::ffi::c_int;
use std::ptr::{self, NonNull};
use std::time::Duration;

use cudarc::driver::sys::CUfunction_attribute::{
    self, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES as SHARED_LIMIT,
    CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK as THREAD_LIMIT,
};
use cudarc::driver::sys::{
    self, CUcontext, CUdevice, CUdeviceptr, CUevent_flags, CUmemAttach_flags, CUstream_flags,
};
use einkorn_backend_gpu::driver::{
    Compiler, Driver, DriverError, DriverResult, Event, Function, Graph, MemoryKind, Module, Node,
    Properties, Shape, Stream,
};
use einkorn_backend_gpu::vendor::{c_string, from_milliseconds, whole_warps};
use parking_lot::Mutex;

use crate::Nvrtc;
use crate::api::{Api, INVALID_VALUE, NOT_READY, call, check};
use crate::launch::{Chain, launch};

pub(crate) struct CudaDriver {
    api: &'static Api,
    device: CUdevice,
    context: CUcontext,
    properties: Properties,
    compiler: Nvrtc,
    /// Held while a kernel's limit on shared memory is raised, so that no thread lowers another's.
    shared_limits: Mutex<()>,
}

// SAFETY: the context is only a name, which CUDA accepts on any thread, and on many at once.
unsafe impl Send for CudaDriver {}
// SAFETY: as for `Send`.
unsafe impl Sync for CudaDriver {}

impl CudaDriver {
    pub(crate) fn new(
        api: &'static Api,
        device: CUdevice,
        properties: Properties,
        compiler: Nvrtc,
    ) -> DriverResult<Self> {
        let mut context = ptr::null_mut();
        // SAFETY: it writes one handle, which `drop` releases.
        unsafe { call!(api, cuDevicePrimaryCtxRetain(&mut context, device)) }?;
        Ok(Self { api, device, context, properties, compiler, shared_limits: Mutex::new(()) })
    }

    /// Makes the context current on this thread. CUDA is asked every time, since other code may have changed it.
    #[inline]
    fn bind(&self) -> DriverResult<&'static Api> {
        let mut current = ptr::null_mut();
        // SAFETY: the first writes one handle, and the context is retained for as long as `self` lives.
        unsafe {
            call!(self.api, cuCtxGetCurrent(&mut current))?;
            if current != self.context {
                call!(self.api, cuCtxSetCurrent(self.context))?;
            }
        }
        Ok(self.api)
    }

    /// # Safety
    ///
    /// The function's module is loaded.
    unsafe fn limit(&self, function: Function, attribute: CUfunction_attribute) -> DriverResult<u32> {
        let mut value = 0;
        // SAFETY: it writes one integer, and the caller vouches for the handle.
        unsafe { call!(self.bind()?, cuFuncGetAttribute(&mut value, attribute, function.0.cast())) }?;
        Ok(value as u32)
    }

    /// Adds the likely cause to a failure to load: machine code runs only on drivers of its own major release
    /// or a later one.
    fn explain_load(&self, mut error: DriverError) -> DriverError {
        let (compiler, _) = self.compiler.version();
        if let (DriverError::Call { message, .. }, Ok(driver)) = (&mut error, self.api.version())
            && let driver = driver as u32 / 1000
            && driver < compiler
        {
            *message += &format!(
                "; NVRTC is from CUDA {compiler} and the driver from CUDA {driver}, so update the driver or \
                 install NVRTC {driver}"
            );
        }
        error
    }
}

impl Drop for CudaDriver {
    fn drop(&mut self) {
        // SAFETY: this undoes the retain in `new`. It fails, harmlessly, once CUDA has shut down at exit.
        unsafe { (self.api.cuDevicePrimaryCtxRelease_v2)(self.device) };
    }
}

fn device_address(address: NonNull<u8>) -> CUdeviceptr {
    address.as_ptr().expose_provenance() as CUdeviceptr
}

fn is_done(call: &'static str, status: u32) -> DriverResult<bool> {
    if status == NOT_READY { Ok(false) } else { check(call, status).map(|()| true) }
}

// SAFETY: each method is the CUDA call of the same meaning, made with this device's context current, and CUDA
// runs a stream in order.
unsafe impl Driver for CudaDriver {
    fn properties(&self) -> &Properties {
        &self.properties
    }

    fn compiler(&self) -> &dyn Compiler {
        &self.compiler
    }

    fn allocate(&self, kind: MemoryKind, bytes: usize) -> DriverResult<NonNull<u8>> {
        let api = self.bind()?;
        let mut address: CUdeviceptr = 0;
        // SAFETY: each writes one address of 64 bits. With unified addressing, which every supported device
        // has, that address serves both host and device.
        let (call, status) = unsafe {
            match kind {
                MemoryKind::Device => ("cuMemAlloc", (api.cuMemAlloc_v2)(&mut address, bytes)),
                MemoryKind::PageLocked => {
                    let flags = sys::CU_MEMHOSTALLOC_PORTABLE | sys::CU_MEMHOSTALLOC_DEVICEMAP;
                    ("cuMemHostAlloc", (api.cuMemHostAlloc)((&raw mut address).cast(), bytes, flags))
                }
                MemoryKind::Unified => {
                    let flags = CUmemAttach_flags::CU_MEM_ATTACH_GLOBAL as u32;
                    ("cuMemAllocManaged", (api.cuMemAllocManaged)(&mut address, bytes, flags))
                }
            }
        };
        // The size is the only argument that can be invalid.
        if status == INVALID_VALUE {
            return Err(DriverError::OutOfMemory);
        }
        check(call, status)?;
        NonNull::new(ptr::with_exposed_provenance_mut(address as usize)).ok_or(DriverError::OutOfMemory)
    }

    unsafe fn free(&self, kind: MemoryKind, address: NonNull<u8>) -> DriverResult<()> {
        let api = self.bind()?;
        // SAFETY: the caller promises an unused allocation of this kind.
        unsafe {
            match kind {
                MemoryKind::Device | MemoryKind::Unified => call!(api, cuMemFree_v2(device_address(address))),
                MemoryKind::PageLocked => call!(api, cuMemFreeHost(address.as_ptr().cast())),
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
        let (to, from) = (device_address(to), device_address(from));
        // SAFETY: the caller promises a live stream, and memory that outlasts the copy.
        unsafe { call!(self.bind()?, cuMemcpyAsync(to, from, bytes, stream.0.cast())) }
    }

    unsafe fn zero(&self, stream: Stream, address: NonNull<u8>, bytes: usize) -> DriverResult<()> {
        // SAFETY: the caller promises a live stream, and memory that outlasts the work.
        unsafe { call!(self.bind()?, cuMemsetD8Async(device_address(address), 0, bytes, stream.0.cast())) }
    }

    fn create_stream(&self) -> DriverResult<Stream> {
        let mut stream = ptr::null_mut();
        let flags = CUstream_flags::CU_STREAM_NON_BLOCKING as u32;
        // SAFETY: it writes one handle.
        unsafe { call!(self.bind()?, cuStreamCreate(&mut stream, flags)) }?;
        Ok(Stream(stream.cast()))
    }

    unsafe fn destroy_stream(&self, stream: Stream) -> DriverResult<()> {
        // SAFETY: the caller promises a live stream.
        unsafe { call!(self.bind()?, cuStreamDestroy_v2(stream.0.cast())) }
    }

    unsafe fn wait_stream(&self, stream: Stream) -> DriverResult<()> {
        // SAFETY: the caller promises a live stream.
        unsafe { call!(self.bind()?, cuStreamSynchronize(stream.0.cast())) }
    }

    unsafe fn is_idle(&self, stream: Stream) -> DriverResult<bool> {
        // SAFETY: the caller promises a live stream.
        is_done("cuStreamQuery", unsafe { (self.bind()?.cuStreamQuery)(stream.0.cast()) })
    }

    fn create_event(&self, timed: bool) -> DriverResult<Event> {
        let mut event = ptr::null_mut();
        let flags =
            if timed { CUevent_flags::CU_EVENT_DEFAULT } else { CUevent_flags::CU_EVENT_DISABLE_TIMING };
        // SAFETY: it writes one handle.
        unsafe { call!(self.bind()?, cuEventCreate(&mut event, flags as u32)) }?;
        Ok(Event(event.cast()))
    }

    unsafe fn destroy_event(&self, event: Event) -> DriverResult<()> {
        // SAFETY: the caller promises a live event.
        unsafe { call!(self.bind()?, cuEventDestroy_v2(event.0.cast())) }
    }

    unsafe fn record(&self, stream: Stream, event: Event) -> DriverResult<()> {
        // SAFETY: the caller promises live handles.
        unsafe { call!(self.bind()?, cuEventRecord(event.0.cast(), stream.0.cast())) }
    }

    unsafe fn queue_wait(&self, stream: Stream, event: Event) -> DriverResult<()> {
        // SAFETY: the caller promises live handles.
        unsafe { call!(self.bind()?, cuStreamWaitEvent(stream.0.cast(), event.0.cast(), 0)) }
    }

    unsafe fn wait_event(&self, event: Event) -> DriverResult<()> {
        // SAFETY: the caller promises a live event.
        unsafe { call!(self.bind()?, cuEventSynchronize(event.0.cast())) }
    }

    unsafe fn is_reached(&self, event: Event) -> DriverResult<bool> {
        // SAFETY: the caller promises a live event.
        is_done("cuEventQuery", unsafe { (self.bind()?.cuEventQuery)(event.0.cast()) })
    }

    unsafe fn elapsed(&self, start: Event, end: Event) -> DriverResult<Duration> {
        let mut milliseconds = 0.0;
        // SAFETY: it writes one float, and the caller promises live events.
        unsafe { call!(self.bind()?, cuEventElapsedTime(&mut milliseconds, start.0.cast(), end.0.cast())) }?;
        Ok(from_milliseconds(milliseconds))
    }

    unsafe fn load(&self, image: &[u8], name: &str) -> DriverResult<(Module, Function)> {
        let (api, name) = (self.bind()?, c_string(name)?);
        let (mut module, mut function) = (ptr::null_mut(), ptr::null_mut());
        // SAFETY: the caller promises an image from NVRTC, which states its own length, and CUDA copies it.
        // Nothing else has seen the module when it is unloaded.
        unsafe {
            call!(api, cuModuleLoadData(&mut module, image.as_ptr().cast()))
                .map_err(|error| self.explain_load(error))?;
            if let Err(error) = call!(api, cuModuleGetFunction(&mut function, module, name.as_ptr())) {
                (api.cuModuleUnload)(module);
                return Err(self.explain_load(error));
            }
        }
        Ok((Module(module.cast()), Function(function.cast())))
    }

    unsafe fn unload(&self, module: Module) -> DriverResult<()> {
        // SAFETY: the caller promises a loaded module that no work uses.
        unsafe { call!(self.bind()?, cuModuleUnload(module.0.cast())) }
    }

    unsafe fn allow_shared(&self, function: Function, bytes: u32) -> DriverResult<()> {
        let _raising = self.shared_limits.lock();
        // SAFETY: the caller promises a loaded function.
        unsafe {
            if bytes <= self.limit(function, SHARED_LIMIT)? {
                return Ok(());
            }
            let bytes = c_int::try_from(bytes).unwrap_or(c_int::MAX);
            call!(self.bind()?, cuFuncSetAttribute(function.0.cast(), SHARED_LIMIT, bytes))
        }
    }

    unsafe fn best_block(&self, function: Function, shared_bytes: u32, limit: u32) -> DriverResult<u32> {
        let warp = self.properties.warp;
        let (mut grid, mut block) = (0, 0);
        // SAFETY: it writes two integers, and the caller promises a loaded function.
        unsafe {
            let limit = whole_warps(limit.min(self.limit(function, THREAD_LIMIT)?), warp);
            let (function, shared) = (function.0.cast(), shared_bytes as usize);
            call!(
                self.bind()?,
                cuOccupancyMaxPotentialBlockSize(&mut grid, &mut block, function, None, shared, limit)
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
        let mut blocks = 0;
        // SAFETY: it writes one integer, and the caller promises a loaded function.
        unsafe {
            if !(1..=self.limit(function, THREAD_LIMIT)?).contains(&threads)
                || shared_bytes > self.limit(function, SHARED_LIMIT)?
            {
                return Ok(0);
            }
            let (function, threads, shared) = (function.0.cast(), threads as c_int, shared_bytes as usize);
            call!(
                self.bind()?,
                cuOccupancyMaxActiveBlocksPerMultiprocessor(&mut blocks, function, threads, shared)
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
