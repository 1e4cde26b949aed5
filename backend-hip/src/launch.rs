//! Launches, singly and as graphs. The device is current for every call here.

use std::ptr;

use einkorn_backend_gpu::driver::{DriverResult, Graph, Node, Shape, Stream};

use crate::abi::*;
use crate::runtime::{Runtime, call};

/// Lends `body` the `extra` argument that passes a node's parameters as one buffer. HIP copies them during a call.
#[inline]
fn with_extra<T>(node: &Node<'_>, body: impl FnOnce(*mut *mut c_void) -> T) -> T {
    let mut bytes = size_of_val(node.parameters);
    let mut extra: [*mut c_void; 5] = [
        ptr::without_provenance_mut(LAUNCH_BUFFER_POINTER),
        node.parameters.as_ptr().cast_mut().cast(),
        ptr::without_provenance_mut(LAUNCH_BUFFER_SIZE),
        (&raw mut bytes).cast(),
        ptr::without_provenance_mut(LAUNCH_END),
    ];
    body(extra.as_mut_ptr())
}

/// HIP takes `func` for a module's function whenever it is not one that the program has registered.
fn with_description<T>(node: &Node<'_>, body: impl FnOnce(&hipKernelNodeParams) -> T) -> T {
    let Shape { grid, block, shared_bytes } = node.shape;
    let [grid, block] = [grid, block].map(|[x, y, z]| dim3 { x, y, z });
    with_extra(node, |extra| {
        body(&hipKernelNodeParams {
            blockDim: block,
            extra,
            func: node.function.0,
            gridDim: grid,
            kernelParams: ptr::null_mut(),
            sharedMemBytes: shared_bytes,
        })
    })
}

/// # Safety
///
/// The stream is live, the function is loaded, and the parameters suit it.
#[inline]
pub(crate) unsafe fn launch(hip: &Runtime, stream: Stream, node: &Node<'_>) -> DriverResult<()> {
    let Shape { grid: [gx, gy, gz], block: [bx, by, bz], shared_bytes: shared } = node.shape;
    let (function, stream, none) = (node.function.0, stream.0, ptr::null_mut());
    // SAFETY: HIP only reads the parameters, and the caller vouches for the rest.
    with_extra(node, |extra| unsafe {
        call!(hip, hipModuleLaunchKernel(function, gx, gy, gz, bx, by, bz, shared, stream, none, extra))
    })
}

/// What a [`Graph`] points to. An update names its node in the original graph, so that lives as long as the executable.
pub(crate) struct Chain {
    original: hipGraph_t,
    nodes: Vec<hipGraphNode_t>,
    executable: hipGraphExec_t,
}

impl Chain {
    /// # Safety
    ///
    /// Each function is loaded, and its parameters suit it.
    pub(crate) unsafe fn create(hip: &Runtime, nodes: &[Node<'_>]) -> DriverResult<Graph> {
        let mut chain = Self { original: ptr::null_mut(), nodes: Vec::new(), executable: ptr::null_mut() };
        // SAFETY: each call writes one handle, and the caller vouches for the nodes. Nothing else has seen the graph
        // when it is destroyed.
        unsafe {
            call!(hip, hipGraphCreate(&mut chain.original, 0))?;
            nodes
                .iter()
                .try_for_each(|node| chain.append(hip, node))
                .and_then(|()| {
                    call!(hip, hipGraphInstantiateWithFlags(&mut chain.executable, chain.original, 0))
                })
                .inspect_err(|_| _ = call!(hip, hipGraphDestroy(chain.original)))?;
        }
        Ok(Graph(Box::into_raw(Box::new(chain)).cast()))
    }

    /// # Safety
    ///
    /// As for [`create`](Self::create).
    unsafe fn append(&mut self, hip: &Runtime, node: &Node<'_>) -> DriverResult<()> {
        let (before, count) = self.nodes.last().map_or((ptr::null(), 0), |last| (ptr::from_ref(last), 1));
        let mut added = ptr::null_mut();
        // SAFETY: it writes one handle and reads `count` of them, which are of this graph.
        with_description(node, |node| unsafe {
            call!(hip, hipGraphAddKernelNode(&mut added, self.original, before, count, node))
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
    pub(crate) unsafe fn update(&self, hip: &Runtime, position: usize, node: &Node<'_>) -> DriverResult<()> {
        // SAFETY: the executable was instantiated from the graph of this node. Queued launches are not affected.
        with_description(node, |node| unsafe {
            call!(hip, hipGraphExecKernelNodeSetParams(self.executable, self.nodes[position], node))
        })
    }

    /// # Safety
    ///
    /// The stream is live, and the memory that the nodes use outlasts them.
    pub(crate) unsafe fn launch(&self, hip: &Runtime, stream: Stream) -> DriverResult<()> {
        // SAFETY: the executable is live, and the caller vouches for the rest.
        unsafe { call!(hip, hipGraphLaunch(self.executable, stream.0)) }
    }

    /// # Safety
    ///
    /// The graph came from [`create`](Self::create), no launch of it is pending, and it is not used again.
    pub(crate) unsafe fn destroy(hip: &Runtime, graph: Graph) -> DriverResult<()> {
        // SAFETY: the caller's promise.
        unsafe {
            let chain = Box::from_raw(graph.0.cast::<Self>());
            call!(hip, hipGraphExecDestroy(chain.executable)).and(call!(hip, hipGraphDestroy(chain.original)))
        }
    }
}
