//! The calls of `libamdhip64` that launch kernels, singly and as graphs.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::{ptr, slice};

use einkorn_backend_gpu::driver::{Driver, Function, Graph, Node, Shape};
use parking_lot::Mutex;

use crate::abi::*;
use crate::runtime::{STATIC_SHARED, flags_are, kernel, stream};
use crate::state::*;

/// A node of a graph that can still be changed.
struct Draft {
    handle: usize,
    function: Function,
    shape: Shape,
    parameters: Vec<u64>,
}

/// The nodes of each graph, in order. Only chains are modelled.
static GRAPHS: Mutex<BTreeMap<usize, Vec<Draft>>> = Mutex::new(BTreeMap::new());
/// The graph that each executable was made from.
static ORIGINALS: Mutex<BTreeMap<usize, usize>> = Mutex::new(BTreeMap::new());

fn new_handle() -> *mut c_void {
    static NEXT: AtomicUsize = AtomicUsize::new(1);
    ptr::without_provenance_mut(NEXT.fetch_add(1, Relaxed))
}

/// Checks a launch as HIP does. The simulator checks the other limits, which are those in the device's properties.
///
/// # Safety
///
/// `extra` is null or keeps HIP's contract, for `'a`.
unsafe fn launch<'a>(
    function: hipFunction_t,
    shape: Shape,
    arguments: *mut *mut c_void,
    extra: *mut *mut c_void,
) -> Outcome<Node<'a>> {
    let threads = shape.grid.into_iter().chain(shape.block).try_fold(1_u32, u32::checked_mul);
    let geometry = format_args!("{shape:?} has no threads, or 2^32 or more");
    require(threads.is_some_and(|threads| threads > 0), INVALID_CONFIGURATION, geometry)?;
    let fits = shape.shared_bytes as usize + STATIC_SHARED <= device()?.properties().shared_per_block;
    require(fits, INVALID_VALUE, format_args!("{shape:?} leaves no room for static shared memory"))?;

    require(arguments.is_null() && !extra.is_null(), INVALID_VALUE, "only `extra` is modelled")?;
    // SAFETY: the caller's promise, and the markers are checked before what follows each is read.
    let parameters = unsafe {
        let [first, buffer, second, bytes, end] = *extra.cast::<[*mut c_void; 5]>();
        let in_order = [first, second, end].map(|marker| marker.addr())
            == [LAUNCH_BUFFER_POINTER, LAUNCH_BUFFER_SIZE, LAUNCH_END];
        require(in_order, INVALID_VALUE, "`extra` does not have HIP's three markers in order")?;
        let bytes = *bytes.cast::<usize>();
        require(bytes.is_multiple_of(8), INVALID_VALUE, "the parameters are not whole words")?;
        slice::from_raw_parts(buffer.cast::<u64>(), bytes / 8)
    };
    Ok(Node { function: kernel(function)?.function, shape, parameters })
}

/// # Safety
///
/// As for [`launch`].
unsafe fn node(described: &hipKernelNodeParams) -> Outcome<Node<'_>> {
    let [grid, block] = [described.gridDim, described.blockDim].map(|dim3 { x, y, z }| [x, y, z]);
    let shape = Shape { grid, block, shared_bytes: described.sharedMemBytes };
    // SAFETY: the caller's promise.
    unsafe { launch(described.func, shape, described.kernelParams, described.extra) }
}

exports! {
    fn hipModuleLaunchKernel(
        function: hipFunction_t,
        gx: c_uint,
        gy: c_uint,
        gz: c_uint,
        bx: c_uint,
        by: c_uint,
        bz: c_uint,
        shared_bytes: c_uint,
        on: hipStream_t,
        arguments: *mut *mut c_void,
        extra: *mut *mut c_void,
    ) {
        let shape = Shape { grid: [gx, gy, gz], block: [bx, by, bz], shared_bytes };
        let Node { function, parameters, .. } = launch(function, shape, arguments, extra)?;
        Ok(device()?.launch(stream(on)?, function, &shape, parameters)?)
    }

    fn hipGraphCreate(out: *mut hipGraph_t, flags: c_uint) {
        flags_are(flags, 0)?;
        *out = hand_out(Kind::Graph, new_handle());
        GRAPHS.lock().insert((*out).addr(), Vec::new());
        Ok(())
    }

    fn hipGraphAddKernelNode(
        out: *mut hipGraphNode_t,
        graph: hipGraph_t,
        before: *const hipGraphNode_t,
        count: usize,
        described: *const hipKernelNodeParams,
    ) {
        let (Node { function, shape, parameters }, mut graphs) = (node(&*described)?, GRAPHS.lock());
        let drafts = graphs.get_mut(&known(Kind::Graph, graph)?.addr()).expect("a live graph has its nodes");
        let before = (0..count).map(|at| (*before.add(at)).addr());
        require(before.eq(drafts.last().map(|last| last.handle)), INVALID_VALUE, "only a chain is modelled")?;
        *out = new_handle();
        drafts.push(Draft { handle: (*out).addr(), function, shape, parameters: parameters.to_vec() });
        Ok(())
    }

    fn hipGraphInstantiateWithFlags(out: *mut hipGraphExec_t, graph: hipGraph_t, flags: c_ulonglong) {
        require(flags == 0, INVALID_VALUE, "no flag is modelled")?;
        let graphs = GRAPHS.lock();
        let drafts = graphs[&known(Kind::Graph, graph)?.addr()].iter();
        let nodes = drafts.map(|&Draft { function, shape, ref parameters, .. }| Node { function, shape, parameters });
        *out = hand_out(Kind::Executable, device()?.create_graph(&nodes.collect::<Vec<_>>())?.0);
        ORIGINALS.lock().insert((*out).addr(), graph.addr());
        Ok(())
    }

    fn hipGraphExecKernelNodeSetParams(
        executable: hipGraphExec_t,
        handle: hipGraphNode_t,
        described: *const hipKernelNodeParams,
    ) {
        let original = ORIGINALS.lock()[&known(Kind::Executable, executable)?.addr()];
        let graphs = GRAPHS.lock();
        let position = graphs.get(&original).into_iter().flatten().position(|draft| draft.handle == handle.addr());
        let stale = || Failure::Refusal(INVALID_VALUE, "the node is not in a live original of the executable".into());
        Ok(device()?.update_graph(Graph(executable), position.ok_or_else(stale)?, &node(&*described)?)?)
    }

    fn hipGraphLaunch(executable: hipGraphExec_t, on: hipStream_t) {
        Ok(device()?.launch_graph(stream(on)?, Graph(known(Kind::Executable, executable)?))?)
    }

    fn hipGraphExecDestroy(executable: hipGraphExec_t) {
        ORIGINALS.lock().remove(&take_back(Kind::Executable, executable)?.addr());
        Ok(device()?.destroy_graph(Graph(executable))?)
    }

    fn hipGraphDestroy(graph: hipGraph_t) {
        GRAPHS.lock().remove(&take_back(Kind::Graph, graph)?.addr());
        Ok(())
    }
}
