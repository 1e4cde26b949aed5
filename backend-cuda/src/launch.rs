//! Launches, singly and as graphs. The device's context is current for every call here.

use std::ffi::c_void;
use std::ptr;

use cudarc::driver::sys::{self, CUDA_KERNEL_NODE_PARAMS, CUgraph, CUgraphExec, CUgraphNode};
use einkorn_backend_gpu::driver::{DriverResult, Graph, Node, Shape, Stream};

use crate::api::{Api, call};

/// Lends `body` the `extra` argument that passes a node's parameters as one buffer. CUDA copies them during a call.
#[inline]
fn with_extra<T>(node: &Node<'_>, body: impl FnOnce(*mut *mut c_void) -> T) -> T {
    let mut bytes = size_of_val(node.parameters);
    let mut extra: [*mut c_void; 5] = [
        ptr::without_provenance_mut(sys::CU_LAUNCH_PARAM_BUFFER_POINTER_AS_INT as usize),
        node.parameters.as_ptr().cast_mut().cast(),
        ptr::without_provenance_mut(sys::CU_LAUNCH_PARAM_BUFFER_SIZE_AS_INT as usize),
        (&raw mut bytes).cast(),
        ptr::without_provenance_mut(sys::CU_LAUNCH_PARAM_END_AS_INT as usize),
    ];
    body(if node.parameters.is_empty() { ptr::null_mut() } else { extra.as_mut_ptr() })
}

fn with_description<T>(node: &Node<'_>, body: impl FnOnce(&CUDA_KERNEL_NODE_PARAMS) -> T) -> T {
    let Shape { grid, block, shared_bytes } = node.shape;
    with_extra(node, |extra| {
        body(&CUDA_KERNEL_NODE_PARAMS {
            func: node.function.0.cast(),
            gridDimX: grid[0],
            gridDimY: grid[1],
            gridDimZ: grid[2],
            blockDimX: block[0],
            blockDimY: block[1],
            blockDimZ: block[2],
            sharedMemBytes: shared_bytes,
            kernelParams: ptr::null_mut(),
            extra,
            // Both are ignored when there is a function.
            kern: ptr::null_mut(),
            ctx: ptr::null_mut(),
        })
    })
}

/// # Safety
///
/// The stream is live, the function is loaded, and the parameters suit it.
#[inline]
pub(crate) unsafe fn launch(api: &Api, stream: Stream, node: &Node<'_>) -> DriverResult<()> {
    let Shape { grid: [gx, gy, gz], block: [bx, by, bz], shared_bytes: shared } = node.shape;
    let (function, stream, none) = (node.function.0.cast(), stream.0.cast(), ptr::null_mut());
    // SAFETY: CUDA only reads the parameters, and the caller vouches for the rest.
    with_extra(node, |extra| unsafe {
        call!(api, cuLaunchKernel(function, gx, gy, gz, bx, by, bz, shared, stream, none, extra))
    })
}

/// What a [`Graph`] points to. An update names its node in the original graph, so that lives as long as the executable.
pub(crate) struct Chain {
    original: CUgraph,
    nodes: Vec<CUgraphNode>,
    executable: CUgraphExec,
}

impl Chain {
    /// # Safety
    ///
    /// Each function is loaded, and its parameters suit it.
    pub(crate) unsafe fn create(api: &Api, nodes: &[Node<'_>]) -> DriverResult<Graph> {
        let mut chain = Self { original: ptr::null_mut(), nodes: Vec::new(), executable: ptr::null_mut() };
        // SAFETY: each call writes one handle, and the caller vouches for the nodes. Nothing else has seen the graph
        // when it is destroyed.
        unsafe {
            call!(api, cuGraphCreate(&mut chain.original, 0))?;
            nodes
                .iter()
                .try_for_each(|node| chain.append(api, node))
                .and_then(|()| {
                    call!(api, cuGraphInstantiateWithFlags(&mut chain.executable, chain.original, 0))
                })
                .inspect_err(|_| _ = call!(api, cuGraphDestroy(chain.original)))?;
        }
        Ok(Graph(Box::into_raw(Box::new(chain)).cast()))
    }

    /// # Safety
    ///
    /// As for [`create`](Self::create).
    unsafe fn append(&mut self, api: &Api, node: &Node<'_>) -> DriverResult<()> {
        let (before, count) = self.nodes.last().map_or((ptr::null(), 0), |last| (ptr::from_ref(last), 1));
        let mut added = ptr::null_mut();
        // SAFETY: it writes one handle and reads `count` of them, which are of this graph.
        with_description(node, |node| unsafe {
            call!(api, cuGraphAddKernelNode_v2(&mut added, self.original, before, count, node))
        })?;
        self.nodes.push(added);
        Ok(())
    }

    /// # Safety
    ///
    /// The graph came from [`create`](Self::create). It is neither destroyed nor used by another thread during `'a`.
    pub(crate) unsafe fn of<'a>(graph: Graph) -> &'a Self {
        // SAFETY: the caller's promise.
        unsafe { &*graph.0.cast() }
    }

    /// # Safety
    ///
    /// The parameters suit the function.
    pub(crate) unsafe fn update(&self, api: &Api, position: usize, node: &Node<'_>) -> DriverResult<()> {
        // SAFETY: the executable was instantiated from the graph of this node. Queued launches are not affected.
        with_description(node, |node| unsafe {
            call!(api, cuGraphExecKernelNodeSetParams_v2(self.executable, self.nodes[position], node))
        })
    }

    /// # Safety
    ///
    /// The stream is live, and the memory that the nodes use outlasts them.
    pub(crate) unsafe fn launch(&self, api: &Api, stream: Stream) -> DriverResult<()> {
        // SAFETY: the executable is live, and the caller vouches for the rest.
        unsafe { call!(api, cuGraphLaunch(self.executable, stream.0.cast())) }
    }

    /// # Safety
    ///
    /// The graph came from [`create`](Self::create), no launch of it is pending, and it is not used again.
    pub(crate) unsafe fn destroy(api: &Api, graph: Graph) -> DriverResult<()> {
        // SAFETY: the caller's promise.
        unsafe {
            let chain = Box::from_raw(graph.0.cast::<Self>());
            call!(api, cuGraphExecDestroy(chain.executable)).and(call!(api, cuGraphDestroy(chain.original)))
        }
    }
}
