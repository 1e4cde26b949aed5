//! Checks launches and queues them, singly and as graphs.

use std::sync::Arc;

use einkorn_backend_gpu::driver::{DriverResult, Graph, Node, Stream};
use parking_lot::Mutex;

use super::SimDriver;
use crate::grid::Launch;
use crate::limits;
use crate::stream::Point;

/// A graph.
pub(super) struct Chain {
    nodes: Vec<Launch>,
    /// The end of its latest launch.
    end: Point,
}

impl Chain {
    pub(super) fn is_pending(&self) -> bool {
        !self.end.is_reached()
    }
}

impl SimDriver {
    /// Checks all of a launch but its memory.
    pub(super) fn check(&self, call: &'static str, node: &Node<'_>) -> DriverResult<Launch> {
        let Node { function, shape, parameters } = *node;
        let (kernel, warp) = (self.kernels.get(call, function.0)?, self.properties.warp);
        let threads = kernel
            .check(&shape, size_of_val(parameters))
            .map_err(|message| self.monitor.fault(call, format!("kernel `{}`: {message}", kernel.name)))?;
        let resident = limits::UNITS * kernel.blocks_per_unit(warp, threads, shape.shared_bytes).max(1);
        Ok(Launch {
            resident,
            kernel,
            shape,
            parameters: parameters.to_vec(),
            warp,
            sanitizer: self.sanitizer,
        })
    }

    pub(super) fn queue(&self, call: &'static str, stream: Stream, launch: Launch) -> DriverResult<()> {
        let queue = self.streams.get(call, stream.0)?;
        let fault = |message| self.monitor.fault(call, format!("kernel `{}`: {message}", launch.kernel.name));
        let buffers = self.memory.named_by(&launch.parameters).map_err(fault)?;
        self.monitor.count(|counters| counters.launches += 1);
        queue.push(move |health| {
            // SAFETY: the parameters have the kernel's size, and the driver's caller keeps its memory valid until now.
            let result = unsafe { launch.run(health) };
            drop(buffers);
            result
        });
        Ok(())
    }

    pub(super) fn build(&self, nodes: &[Node<'_>]) -> DriverResult<Graph> {
        if nodes.is_empty() {
            return Err(self.monitor.fault("create_graph", "there are no nodes".into()));
        }
        let nodes = nodes.iter().map(|node| self.check("create_graph", node)).collect::<DriverResult<_>>()?;
        self.monitor.count(|counters| {
            counters.graphs += 1;
            counters.live.graphs += 1;
        });
        Ok(Graph(self.graphs.insert(Mutex::new(Chain { nodes, end: Point::default() }))))
    }

    pub(super) fn update(&self, graph: Graph, position: usize, node: &Node<'_>) -> DriverResult<()> {
        let (chain, new) = (self.graphs.get("update_graph", graph.0)?, self.check("update_graph", node)?);
        let mut chain = chain.lock();
        let Some(old) = chain.nodes.get_mut(position).filter(|old| Arc::ptr_eq(&old.kernel, &new.kernel))
        else {
            let message =
                format!("the graph does not have kernel `{}` at position {position}", new.kernel.name);
            return Err(self.monitor.fault("update_graph", message));
        };
        *old = new;
        self.monitor.count(|counters| counters.graph_updates += 1);
        Ok(())
    }

    pub(super) fn queue_graph(&self, stream: Stream, graph: Graph) -> DriverResult<()> {
        let (queue, chain) =
            (self.streams.get("launch_graph", stream.0)?, self.graphs.get("launch_graph", graph.0)?);
        let mut chain = chain.lock();
        // As on a GPU, the launches of one graph take turns, whatever their streams.
        queue.push_wait(chain.end.clone());
        let queued = chain.nodes.iter().try_for_each(|node| self.queue("launch_graph", stream, node.clone()));
        chain.end = queue.end();
        queued.inspect(|()| self.monitor.count(|counters| counters.graph_launches += 1))
    }
}
