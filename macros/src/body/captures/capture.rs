//! The places that a kernel takes from around it.

use std::collections::{BTreeSet, HashSet};

use einkorn_tree::{Level, Local};
use proc_macro2::{Span, TokenStream};
use syn::{Expr, Ident, Member, UnOp};

use super::form::Form;
use super::sweep::Sweeps;
use super::write_rule::Access;
use crate::body::{Body, bare, member_name, row_axes};
use crate::names;
use crate::template::ours;

/// All of a kernel's captures.
#[derive(Default)]
pub(crate) struct Captures {
    pub(super) list: Vec<Capture>,
    /// For each axis of the launch, the variable that holds its index.
    pub(super) axes: Vec<Option<Local>>,
    /// Indexed places, such as `levels[l]`, that an earlier walk showed to be evaluated on the host.
    pub(super) on_host: HashSet<String>,
    /// The places that an earlier walk showed to be written, and so to be views.
    pub(super) written: HashSet<String>,
    /// Each mask of settled axes that some access has.
    pub(super) masks: BTreeSet<u8>,
    /// Whether the kernel takes a team.
    pub(crate) has_team: bool,
    pub(super) sweeps: Sweeps,
}

/// One captured place.
pub(super) struct Capture {
    pub(super) place: Chain,
    /// Equal for two captures that are one.
    key: (String, bool),
    /// The variable that stands for it in the body.
    pub(super) local: Local,
    /// For `place[index].fields` with an invariant index: the index and the fields.
    pub(super) pick: Option<(Expr, Vec<Member>)>,
    /// Every use but a question about its shape, and whether it skips the checks that the safe box has settled.
    pub(super) accesses: Vec<(Access<Form>, bool)>,
    /// The accesses that break the rule of a nested loop.
    pub(super) untied: Vec<(Level, Span)>,
    /// An access that lies in no nested loop.
    pub(super) outside_loops: Option<Span>,
}

/// An outer variable followed by steps that are the same for every work item.
#[derive(Clone)]
pub(super) struct Chain {
    pub(super) root: Ident,
    pub(super) steps: Vec<Step>,
}

#[derive(Clone)]
pub(super) enum Step {
    Field(Member),
    Index(Box<Expr>),
    Deref,
}

impl Chain {
    /// Equal for two chains that name one place in the same words.
    pub(super) fn key(&self) -> String {
        self.key_of_first(self.steps.len())
    }

    pub(super) fn key_of_first(&self, steps: usize) -> String {
        self.steps[..steps].iter().fold(names::key(&self.root), |key, step| match step {
            Step::Field(member) => format!("{key}.{}", member_name(member)),
            Step::Index(index) => format!("{key}[{}]", names::tokens_key(index)),
            Step::Deref => format!("{key}*"),
        })
    }

    /// How many steps there are up to and including the last index.
    pub(super) fn indexed(&self) -> Option<usize> {
        self.steps.iter().rposition(|step| matches!(step, Step::Index(_))).map(|last| last + 1)
    }

    /// The place as Rust, with `steps` applied to `base`.
    pub(super) fn spell(base: TokenStream, steps: &[Step], span: Span) -> TokenStream {
        steps.iter().fold(base, |base, step| match step {
            Step::Field(member) => ours!(span=> #base.#member),
            Step::Index(index) => ours!(span=> #base[#index]),
            Step::Deref => ours!(span=> (*#base)),
        })
    }

    pub(super) fn tokens(&self) -> TokenStream {
        let root = &self.root;
        Self::spell(quote::quote!(#root), &self.steps, root.span())
    }
}

impl Capture {
    pub(super) fn is_written(&self) -> bool {
        self.accesses.iter().any(|(access, _)| access.writes)
    }

    /// The picked place, index and fields included.
    pub(super) fn picked(&self) -> Option<Chain> {
        let (index, fields) = self.pick.clone()?;
        let mut whole = self.place.clone();
        whole.steps.push(Step::Index(Box::new(index)));
        whole.steps.extend(fields.into_iter().map(Step::Field));
        Some(whole)
    }
}

impl Captures {
    pub(crate) fn is_axis(&self, local: Local) -> bool {
        self.axes.contains(&Some(local))
    }

    pub(crate) fn locals(&self) -> Vec<Local> {
        self.list.iter().map(|capture| capture.local).collect()
    }

    /// The captures to walk the body again with, if some pick has turned out to lie in a host container that
    /// is also written through, or in a written view. The pick would otherwise borrow the whole of either.
    pub(crate) fn restart(&self) -> Option<Self> {
        let written = self.list.iter().filter(|capture| capture.is_written());
        let on_host: HashSet<String> = written
            .clone()
            .filter_map(|capture| Some(capture.place.key_of_first(capture.place.indexed()?)))
            .collect();
        let mut picks = self.list.iter().filter_map(Capture::picked);
        let affected =
            picks.any(|pick| pick.indexed().is_some_and(|steps| on_host.contains(&pick.key_of_first(steps))));
        let written: HashSet<String> = written.map(|capture| capture.place.key()).collect();
        let in_view =
            self.list.iter().any(|other| other.pick.is_some() && written.contains(&other.place.key()));
        (affected || in_view).then(|| Self { on_host, written, ..Self::default() })
    }
}

impl Body {
    /// `expr` as a chain, if it is one. `indexed` says that it is about to be used as a view.
    pub(super) fn chain(&self, expr: &Expr, indexed: bool) -> Option<Chain> {
        let (base, step) = match bare(expr) {
            Expr::Path(path) => {
                let root = path.path.get_ident().filter(|_| path.qself.is_none())?;
                let outer = self.scope.find(root).is_none() && !is_constant(root, indexed);
                return outer.then(|| Chain { root: root.clone(), steps: Vec::new() });
            }
            Expr::Field(field) => (&field.base, Step::Field(field.member.clone())),
            Expr::Unary(unary) if matches!(unary.op, UnOp::Deref(_)) => (&unary.expr, Step::Deref),
            Expr::Index(element) if self.is_invariant(&element.index) => {
                (&element.expr, Step::Index(element.index.clone()))
            }
            _ => return None,
        };
        let mut chain = self.chain(base, matches!(step, Step::Index(_)))?;
        chain.steps.push(step);
        Some(chain)
    }

    /// Whether `expr` is made of literals, constants and chains, so that the host can evaluate it.
    pub(super) fn is_invariant(&self, expr: &Expr) -> bool {
        match bare(expr) {
            Expr::Lit(_) => true,
            Expr::Array(array) => {
                row_axes(expr).is_none() && array.elems.iter().all(|axis| self.is_invariant(axis))
            }
            Expr::Binary(binary) => {
                super::form::is_arithmetic(binary.op)
                    && self.is_invariant(&binary.right)
                    && self.is_invariant(&binary.left)
            }
            Expr::Cast(cast) => {
                names::primitive_type(&cast.ty).is_some()
                    && !self.scope.has_items
                    && self.is_invariant(&cast.expr)
            }
            Expr::Unary(unary) if matches!(unary.op, UnOp::Neg(_)) => self.is_invariant(&unary.expr),
            Expr::Path(_) if self.named_variable(expr).is_some() => false,
            Expr::Path(_) if !self.scope.has_items => true,
            other => self.chain(other, false).is_some(),
        }
    }

    /// Finds or adds a capture, and returns its position.
    pub(super) fn capture(&mut self, place: Chain, pick: Option<(Expr, Vec<Member>)>) -> usize {
        let mut capture = Capture {
            place,
            key: (String::new(), pick.is_some()),
            local: 0,
            pick,
            accesses: Vec::new(),
            untied: Vec::new(),
            outside_loops: None,
        };
        let list = &mut self.captures.get_or_insert_default().list;
        capture.key.0 = capture.picked().as_ref().unwrap_or(&capture.place).key();
        list.iter().position(|known| known.key == capture.key).unwrap_or_else(|| {
            let name = names::text(capture.picked().as_ref().unwrap_or(&capture.place).tokens());
            capture.local = self.scope.declare_capture(name, capture.place.root.span());
            list.push(capture);
            list.len() - 1
        })
    }
}

/// Whether an outer name is a constant, whose value is compiled in. Names in capitals are, except that a
/// single letter with an index after it is taken for a matrix.
fn is_constant(name: &Ident, indexed: bool) -> bool {
    let capitals = names::is_capitalised(name) && !names::is_camel_case(name);
    name == "None" || (capitals && !(indexed && name.to_string().chars().count() == 1))
}
