//! Chooses who does a copy, and stages what nobody can do in one step.

use std::alloc::Layout;
use std::ptr::NonNull;

use super::{device, host};
use crate::backend::{Accessibility, Context, Engine, Instance, Transfer};
use crate::storage::order::Booking;
use crate::storage::{Access, Block, Span};
use crate::tools::Buffer;
use crate::{Error, Result};

/// When a copy must have finished.
#[derive(Clone, Copy)]
pub(crate) enum Manner<'a> {
    /// On return.
    Blocking,
    /// Before the next use that conflicts with it. It runs on the instance, if there is one and it can.
    Ordered(Option<&'a Instance>),
}

impl<'a> Manner<'a> {
    pub(crate) fn instance(self) -> Option<&'a Instance> {
        match self {
            Self::Blocking => None,
            Self::Ordered(instance) => instance,
        }
    }
}

/// One side of a copy. It is not empty.
#[derive(Clone, Copy)]
pub(crate) struct Operand<'a> {
    pub(crate) label: &'a str,
    /// Borrowed host memory has none.
    pub(crate) block: Option<&'a Block>,
    pub(crate) span: Span,
}

impl<'a> Operand<'a> {
    pub(crate) fn buffer(&self) -> Buffer<'a> {
        let memory = self.block.map_or("Host", |block| block.memory.allocator().name());
        Buffer::new(memory, self.label, self.span.start.addr(), self.span.bytes())
    }

    /// The block, if its bytes are best left to a device. Unified pages that the host touches would move.
    fn on_device(&self) -> Option<&'a Block> {
        self.block
            .filter(|block| matches!(block.accessibility, Accessibility::Device | Accessibility::Unified))
    }

    fn is_reached_by(&self, instance: &Instance) -> bool {
        self.block.is_some_and(|block| block.is_reached_by(instance))
    }

    fn wait(&self, access: Access) -> Result<()> {
        self.block.map_or(Ok(()), |block| block.wait(&self.span, access))
    }

    fn start(&self) -> NonNull<u8> {
        NonNull::new(self.span.start).expect("a span that is not empty has an address")
    }

    /// The same elements, packed into `block`.
    fn staged_in(&self, block: &'a Block) -> Self {
        Self { label: self.label, block: Some(block), span: self.span.packed_at(block.whole.start) }
    }
}

/// Copies, and tells the tools.
///
/// # Safety
///
/// The spans have equal extents and elements and lie in their blocks, which belong to one runtime. The caller has
/// the destination to itself, and nothing writes the source.
pub(crate) unsafe fn transfer(to: Operand<'_>, from: Operand<'_>, manner: Manner<'_>) -> Result<()> {
    // SAFETY: the caller's promise.
    let copy = || unsafe { route(to, from, manner) };
    match runtime_of(to, from) {
        Some(context) => context.tools().copy(&to.buffer(), &from.buffer(), copy),
        None => copy(),
    }
}

fn runtime_of<'a>(to: Operand<'a>, from: Operand<'a>) -> Option<&'a Context> {
    to.block.or(from.block).map(Block::context)
}

/// # Safety
///
/// As for [`transfer`].
unsafe fn route(to: Operand<'_>, from: Operand<'_>, manner: Manner<'_>) -> Result<()> {
    let homes = [to, from].into_iter().filter_map(|side| Some(side.on_device()?.memory.instance()));
    let device = manner.instance().into_iter().chain(homes).find(|instance| {
        instance.queue().is_asynchronous() && to.is_reached_by(instance) && from.is_reached_by(instance)
    });
    // SAFETY: the caller's promise, and each arm has found what its function asks for.
    unsafe {
        match (device, to.on_device(), from.on_device()) {
            (Some(instance), ..) => {
                on_device(instance, to, from)?;
                match manner {
                    Manner::Blocking => instance.fence("einkorn::deep_copy"),
                    Manner::Ordered(_) => Ok(()),
                }
            }
            (None, None, None) => on_host(to, from, manner.instance()),
            (None, Some(block), None) => upload(block, to, from, manner),
            (None, None, Some(block)) => download(block, to, from),
            (None, Some(block), Some(other)) => {
                let mut room = Staging::new(from)?;
                let staged = room.operand(from);
                download(other, staged, from)?;
                upload(block, to, staged, manner)
            }
        }
    }
}

/// # Safety
///
/// As for [`transfer`], and the instance is a device that reaches both sides.
unsafe fn on_device(instance: &Instance, to: Operand<'_>, from: Operand<'_>) -> Result<()> {
    let mut booking = Booking::new(instance.queue());
    for (side, access) in [(to, Access::Write), (from, Access::Read)] {
        side.block.map_or(Ok(()), |block| block.book(&mut booking, || side.span, access))?;
    }
    // SAFETY: the caller's promise, and the booking.
    unsafe { device::copy(instance, to.span.plan(&from.span)) }
}

/// # Safety
///
/// As for [`transfer`], and the host reaches both sides.
unsafe fn on_host(to: Operand<'_>, from: Operand<'_>, chosen: Option<&Instance>) -> Result<()> {
    to.wait(Access::Write)?;
    from.wait(Access::Read)?;
    let is_host = |instance: &&Instance| !instance.queue().is_asynchronous();
    let homes = [to, from].into_iter().filter_map(|side| Some(side.block?.memory.instance()));
    let named = chosen.into_iter().chain(homes).find(is_host);
    let fallback = match (named, runtime_of(to, from)) {
        (None, Some(context)) if to.span.bytes() > 1 << 16 => context.host_memory().ok(),
        _ => None,
    };
    let instance = named.or(fallback.as_ref().map(|memory| memory.instance()));
    let threads = instance.and_then(|instance| match instance.executor().engine() {
        Engine::Host(threads) => Some(threads),
        _ => None,
    });
    let plan = to.span.plan(&from.span);
    let own = to.block.filter(|block| chosen.is_none() && block.accessibility == Accessibility::Host);
    // SAFETY: the caller's promise, and nothing that conflicts is pending.
    unsafe {
        match own {
            Some(block) if plan.is_contiguous() => {
                block.memory.allocator().copy(contiguous(to, from, true, true))?
            }
            _ => host::copy(plan, threads),
        }
    }
    Ok(())
}

fn contiguous(to: Operand<'_>, from: Operand<'_>, to_host: bool, from_host: bool) -> Transfer {
    Transfer { destination: to.start(), source: from.start(), bytes: to.span.bytes(), to_host, from_host }
}

/// Packs on the host if need be, sends one stretch of bytes, and unpacks on the device if need be.
///
/// # Safety
///
/// As for [`transfer`]. `block` is the destination's, and the host reaches the source.
unsafe fn upload(block: &Block, to: Operand<'_>, from: Operand<'_>, manner: Manner<'_>) -> Result<()> {
    // SAFETY: the caller's promise. Staged elements are this call's own, and written before they are read.
    unsafe {
        if !to.span.is_packed() {
            let room = device_staging(block, to)?;
            let staged = to.staged_in(&room);
            upload(&room, staged, from, manner)?;
            return route(to, staged, manner);
        }
        if !to.span.plan(&from.span).is_contiguous() {
            let mut room = Staging::new(to)?;
            let staged = room.operand(to);
            on_host(
                staged,
                from,
                block.context().host_memory().ok().as_ref().map(|memory| memory.instance()),
            )?;
            return upload(block, to, staged, manner);
        }
        from.wait(Access::Read)?;
        across(block, &to.span, Access::Write, contiguous(to, from, false, true))
    }
}

/// The reverse of [`upload`].
///
/// # Safety
///
/// As for [`transfer`]. `block` is the source's, and the host reaches the destination.
unsafe fn download(block: &Block, to: Operand<'_>, from: Operand<'_>) -> Result<()> {
    // SAFETY: the caller's promise. Staged elements are this call's own, and written before they are read.
    unsafe {
        if !from.span.is_packed() {
            let room = device_staging(block, from)?;
            let staged = to.staged_in(&room);
            on_device(block.memory.instance(), staged, from)?;
            return download(&room, to, staged);
        }
        if !to.span.plan(&from.span).is_contiguous() {
            let mut room = Staging::new(from)?;
            let staged = room.operand(from);
            download(block, staged, from)?;
            return on_host(
                to,
                staged,
                block.context().host_memory().ok().as_ref().map(|memory| memory.instance()),
            );
        }
        to.wait(Access::Write)?;
        across(block, &from.span, Access::Read, contiguous(to, from, true, false))
    }
}

/// Has the block's allocator copy between `span` and the host.
///
/// # Safety
///
/// As for [`Allocator::copy`](crate::backend::Allocator::copy), but for uses of `span` that are pending.
unsafe fn across(block: &Block, span: &Span, access: Access, transfer: Transfer) -> Result<()> {
    let _booking = block.book_at_home(span, access)?;
    // SAFETY: the caller's promise, and the booking.
    block.memory.instance().queue().drain(|| unsafe { block.memory.allocator().copy(transfer) })
}

/// Room beside `block` for the elements of `side`. It is zeroed, and so holds valid elements even if the kernel
/// that should fill it is skipped after an earlier failure.
fn device_staging(block: &Block, side: Operand<'_>) -> Result<Block> {
    let layout = Layout::from_size_align(side.span.bytes(), 16).expect("a view's size has been checked");
    Block::zeroed(&block.memory, &format!("{}_staging", side.label), layout)
}

/// Room on the host for the elements of one operand.
struct Staging(Vec<u8>);

impl Staging {
    fn new(side: Operand<'_>) -> Result<Self> {
        let (mut room, bytes) = (Vec::new(), side.span.bytes());
        match room.try_reserve_exact(bytes) {
            Ok(()) => Ok(Self(room)),
            Err(_) => {
                Err(Error::OutOfMemory { label: side.label.to_owned(), memory: "Host".to_owned(), bytes })
            }
        }
    }

    fn operand<'a>(&'a mut self, side: Operand<'a>) -> Operand<'a> {
        Operand { label: side.label, block: None, span: side.span.packed_at(self.0.as_mut_ptr()) }
    }
}

/// Sets every element.
///
/// # Safety
///
/// The caller has the operand to itself, and `value` begins with the bytes of a valid element.
pub(crate) unsafe fn fill(to: Operand<'_>, value: &[u64]) -> Result<()> {
    let scalar = Span::bytes_at(value.as_ptr().cast_mut().cast(), to.span.element);
    let scalar = Operand { label: "Scalar", block: None, span: scalar };
    let everywhere = |one: Span| Span { extents: to.span.extents, ..one };
    // SAFETY: the caller's promise. The value is only read, and its staged copy is this call's own.
    unsafe {
        match (to.block, to.on_device()) {
            (Some(block), _) if to.span.is_packed() && value.iter().all(|&word| word == 0) => {
                block.zero(&to.span)
            }
            (_, Some(block)) if device::can_fill(&to.span) => {
                let _booking = block.book_at_home(&to.span, Access::Write)?;
                device::fill(block.memory.instance(), &to.span, value[0])
            }
            (_, Some(block)) => {
                let room = device_staging(block, scalar)?;
                let staged = scalar.staged_in(&room);
                upload(&room, staged, scalar, Manner::Blocking)?;
                on_device(block.memory.instance(), to, Operand { span: everywhere(staged.span), ..staged })
            }
            (_, None) => on_host(to, Operand { span: everywhere(scalar.span), ..scalar }, None),
        }
    }
}
