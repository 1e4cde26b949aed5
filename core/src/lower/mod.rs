//! Turns trees and their slots into the typed IR.
//!
//! Types flow upwards: a variable has the type of its first value, and a function is lowered once for each
//! list of argument types. The slots supply only what cannot flow that way. Since rustc has already accepted
//! the body, a mismatch here means a construct that devices do not have, and it becomes an error, never a guess.

mod aggregate;
mod ahead;
mod arithmetic;
mod atomic;
mod builder;
mod call;
mod control;
mod expr;
mod floats;
mod integers;
mod limits;
mod methods;
mod pattern;
mod place;
mod promoted;
mod sequence;
mod slots;
mod source;
mod team;
mod tokens;
mod view;

use std::collections::HashMap;
use std::rc::Rc;
use std::sync::atomic::{AtomicUsize, Ordering};

use crate::SourceLocation;
use crate::ir::{self, Captured, CapturedView, Entry, FunctionId, Program, RecordKind, ReductionCode, Type};
pub(crate) use atomic::{atomic_method, outcome_method, scatter_method};
use builder::{Builder, Flow, Stop};
use call::{ClosureCode, Instance, Target};
pub(crate) use floats::float_method;
pub(crate) use integers::integer_method;
pub(crate) use methods::{array_method, conversion, default_value, order_method, unwrap};
pub use slots::{Callee, Overload, Slots};
pub(crate) use slots::{Code, Slot, device_bytes};
use source::Source;
pub(crate) use team::{PER_TEAM, PER_THREAD, member_type, team_method};
pub(crate) use tokens::tokens_method;
pub(crate) use view::view_method;

/// A kernel, with its generic arguments filled in.
pub struct KernelSource {
    pub(crate) describe: fn(&mut Slots),
    pub(crate) captures: Vec<HeldType>,
    /// The index, and the second parameter.
    pub(crate) parameters: [Type; 2],
    pub(crate) result: Type,
}

/// One capture of a kernel.
pub struct HeldType {
    pub(crate) ty: Type,
    pub(crate) by_reference: bool,
    pub(crate) picked: bool,
}

/// A reducer, with its generic arguments filled in.
pub(crate) struct ReductionSource {
    pub(crate) ty: Type,
    pub(crate) value: Type,
    pub(crate) identity: Callee,
    pub(crate) lift: Callee,
    pub(crate) combine: Callee,
    pub(crate) commutes: bool,
}

/// The parts of a program that its functions share while they are lowered.
#[derive(Default)]
pub(crate) struct Module {
    functions: Vec<ir::Function>,
    sites: Vec<ir::Site>,
    captures: Vec<Captured>,
    /// The `#[device]` functions that have been described, by the address of their description.
    sources: HashMap<usize, Rc<Source>>,
    closures: Vec<Rc<ClosureCode>>,
    /// The functions that have been lowered. One that is still being lowered has no instance yet.
    instances: HashMap<(Target, Vec<Type>), Option<Instance>>,
    /// How many calls are being lowered, one inside another.
    depth: usize,
    team: Option<ir::TeamCode>,
}

/// Lowers all the code of one launch, or says why a device cannot run it.
pub(crate) fn program(
    location: SourceLocation,
    body: KernelSource,
    receiver: Option<KernelSource>,
    reduction: Option<ReductionSource>,
) -> Result<Program, String> {
    static PROGRAMS: AtomicUsize = AtomicUsize::new(0);
    let mut module = Module::default();
    let (index, item) = (body.parameters[0].clone(), body.result.clone());
    let body = module.kernel(body)?;
    let receiver = receiver.map(|receiver| module.kernel(receiver)).transpose()?;
    let reduction = reduction.map(|reduction| module.reduction(reduction, item, index)).transpose()?;
    let Module { functions, sites, captures, team, .. } = module;
    let mut views = Vec::new();
    for (position, capture) in captures.iter().enumerate() {
        find_views(&capture.ty, position, 8 * capture.word, &mut Vec::new(), &mut views);
    }
    let id = PROGRAMS.fetch_add(1, Ordering::Relaxed);
    let program =
        Program { id, location, functions, sites, captures, views, body, receiver, reduction, team };
    limits::check(&program).map(|()| program)
}

impl Module {
    fn capture(&mut self, name: &str, ty: Type) -> usize {
        let word = self.captures.last().map_or(0, |last| last.word + last.ty.layout().size.div_ceil(8));
        self.captures.push(Captured { name: name.to_owned(), ty, word });
        self.captures.len() - 1
    }

    fn kernel(&mut self, mut kernel: KernelSource) -> Result<Entry, String> {
        self.team = team::describe(&mut kernel)?;
        let mut source = Source::new(kernel.describe)?;
        let held = || source.tree.captures.iter().copied().zip(&kernel.captures);
        let first = self.captures.len();
        for (local, held) in held() {
            self.capture(&source.tree.locals[local], held.ty.clone());
        }
        source.picked = held().filter(|(_, held)| held.picked).map(|(local, _)| local).collect();
        let (source, captures) = (Rc::new(source), first..self.captures.len());
        let mut builder = Builder::new(self, &source);
        (builder.is_kernel, builder.captures) = (true, captures.len());
        builder.begin_team();
        builder.result = Some(kernel.result);
        for (&local, held) in source.tree.captures.iter().zip(kernel.captures) {
            let pointer = builder.parameter(&source.tree.locals[local], held.ty.pointer());
            builder.locals.insert(local, if held.by_reference { pointer } else { pointer.deref() });
        }
        let function = builder.finish("kernel", &source.tree.code, &kernel.parameters)?.function;
        Ok(Entry { function, captures })
    }

    fn reduction(
        &mut self,
        source: ReductionSource,
        item: Type,
        index: Type,
    ) -> Result<ReductionCode, String> {
        let (reducer, value) = (source.ty.clone().pointer(), source.value);
        let mut lower = |callee: Callee, rest: &[Type]| -> Result<FunctionId, String> {
            let arguments = [std::slice::from_ref(&reducer), rest].concat();
            let target = self.target(callee)?;
            Ok(self.instantiate(target, arguments, Some(value.clone()))?.function)
        };
        let identity = lower(source.identity, &[])?;
        let lift = lower(source.lift, &[item, index])?;
        let combine = lower(source.combine, &[value.clone(), value.clone()])?;
        let capture = self.capture("reducer", source.ty);
        Ok(ReductionCode { capture, identity, lift, combine, commutes: source.commutes })
    }
}

fn find_views(
    ty: &Type,
    capture: usize,
    offset: usize,
    path: &mut Vec<usize>,
    views: &mut Vec<CapturedView>,
) {
    if let Some((kind, element, rank)) = ty.as_view() {
        views.push(CapturedView {
            capture,
            path: path.clone(),
            word: offset / 8,
            kind,
            element: element.clone(),
            rank,
        });
    } else if let Some(record) = ty.as_record().filter(|record| record.kind == RecordKind::Struct) {
        for (position, (field, inner)) in record.offsets().enumerate() {
            path.push(position);
            find_views(&field.ty, capture, offset + inner, path, views);
            path.pop();
        }
    }
}
