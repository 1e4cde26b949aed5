//! Assembles a translation unit, all but its dialect.
//!
//! In order: the library's prelude, the program's records and functions, the constants and the `Code` struct through
//! which a pattern calls them, the pattern's headers, and the kernel.

mod crossing;
pub(crate) mod design;
mod library;
pub(crate) mod scatter;
mod team;
pub(crate) mod variant;

use einkorn_core::ir::{Entry, FunctionId, Program, Type, view_field};

use crate::driver::WIDEST_WARP;
use crate::print::Printer;
use crate::print::types::{field_name, is_empty};
use design::{Design, specialised_views};
use variant::{Pattern, Variant};

/// The source of the kernel called `name`.
pub(crate) fn source(program: &Program, variant: &Variant, design: &Design, name: &str) -> String {
    let mut unit = Unit { program, variant, design, printer: Printer::new(program) };
    let functions = unit.printer.functions();
    unit.printer.used.extend(variant.copied.any().then_some("privatise"));
    let glue = [unit.constants(), unit.index(), unit.captures(), unit.code()].join("\n");
    let Printer { types, used, .. } = &unit.printer;
    let before = format!(
        "{}{}namespace ek {{\n\n{}{functions}",
        library::prelude(used),
        unit.team_prelude(),
        types.definitions
    );
    // The functions have pointed the compiler at Rust's files. What follows belongs to this one.
    let line = before.lines().count() + 2;
    let pattern = library::pattern(variant.pattern);
    format!(
        "{before}#line {line} \"{name}.cpp\"\n{glue}\n}}  // namespace ek\n\n{pattern}\n{}",
        unit.kernel(name)
    )
}

/// The type of the program's index.
pub(crate) fn index_type(program: &Program) -> &Type {
    &program.functions[program.body.function.0].parameters()[program.body.captures.len()].ty
}

struct Unit<'a> {
    program: &'a Program,
    variant: &'a Variant,
    design: &'a Design,
    printer: Printer<'a>,
}

impl Unit<'_> {
    fn constants(&self) -> String {
        let Variant { pattern, rank, listed, stepped, narrow, strides, .. } = *self.variant;
        let Design { items, spacing, batch, two_copies, .. } = *self.design;
        let rehearses = self.variant.copied.any() && scatter::only_adds(self.program);
        let (rank, scans) = (rank.max(1), pattern == Pattern::Scan);
        format!(
            "constexpr u32 RANK = {rank}, ITEMS = {items}, SPACING = {spacing}, BATCH = {batch};\n\
             constexpr bool LISTED = {listed}, STEPPED = {stepped}, NARROW = {narrow}, REHEARSES = {rehearses};\n\
             constexpr bool TWO_COPIES = {two_copies}, STRIDES = {strides}, SCANS = {scans};\n\
             using Position = {};\n",
            if narrow { "u32" } else { "u64" }
        )
    }

    /// `Index`, and the function that makes one from its axes in loop order.
    fn index(&mut self) -> String {
        let ty = index_type(self.program);
        let value = match ty {
            _ if is_empty(ty) => "{}".to_owned(),
            Type::Array(element, rank) => {
                let element = self.printer.types.name(element);
                let depth = |axis| self.variant.order.iter().position(|&known| usize::from(known) == axis);
                let axes: Vec<_> =
                    (0..*rank).filter_map(depth).map(|at| format!("{element}(at[{at}])")).collect();
                format!("{{{{{}}}}}", axes.join(", "))
            }
            _ => "Index(at[0])".to_owned(),
        };
        let name = self.printer.types.name(ty);
        format!("using Index = {name};\nEK_DEVICE Index make_index(const u64* at) {{ return {value}; }}\n")
    }

    /// The numbers of the captures that have any bytes.
    fn present(&self) -> impl Iterator<Item = usize> + use<> {
        let captures = self.program.captures.iter().enumerate();
        captures
            .filter(|(_, capture)| !is_empty(&capture.ty))
            .map(|(at, _)| at)
            .collect::<Vec<_>>()
            .into_iter()
    }

    fn capture_name(&self, capture: usize) -> String {
        crate::print::text::identifier(&format!("c{capture}"), &self.program.captures[capture].name)
    }

    /// The parameter block.
    fn captures(&mut self) -> String {
        let bytes = 8 * self.design.capture_words;
        if bytes == 0 {
            return String::new();
        }
        let mut text = "struct Captures {\n".to_owned();
        for capture in self.present() {
            let ty = self.printer.types.name(&self.program.captures[capture].ty);
            text += &format!("    alignas(8) {ty} {};\n", self.capture_name(capture));
        }
        text + &format!(
            "}};\nstatic_assert(sizeof(Captures) == {bytes}, \"the size differs from Rust's\");\n"
        )
    }

    /// A call of a function whose first parameters point at these captures.
    fn call(
        &self,
        id: FunctionId,
        result: &str,
        captures: impl Iterator<Item = usize>,
        rest: &[&str],
    ) -> String {
        let pointers = captures.map(|capture| match is_empty(&self.program.captures[capture].ty) {
            true => "nullptr".to_owned(),
            false => self.capture_name(capture),
        });
        let arguments = pointers.chain(rest.iter().map(|&argument| argument.to_owned()));
        let arguments = arguments.take(self.program.functions[id.0].parameters);
        let arguments: String = arguments.map(|argument| format!(", {argument}")).collect();
        format!("{}(worker, {result}{arguments})", self.printer.callee(id, "PROVEN"))
    }

    fn entry(&self, entry: &Entry, result: &str, second: &str) -> String {
        self.call(entry.function, result, entry.captures.clone(), &["index", second])
    }

    /// The program as patterns call it.
    fn code(&mut self) -> String {
        let program = self.program;
        let mut result = |id: FunctionId| self.printer.types.name(program.functions[id.0].result());
        let mut text = format!("using Output = {};\n", result(program.body.function));
        if let Some(reduction) = &program.reduction {
            text += &format!("using Reduced = {};\n", result(reduction.identity));
        }
        text += "\nstruct Code {\n    Worker worker;\n";
        for capture in self.present() {
            let ty = self.printer.types.name(&program.captures[capture].ty);
            text += &format!("    {ty}* {};\n", self.capture_name(capture));
        }
        let mut method = |signature: &str, body: String| {
            text += &format!("\n    {signature} {{\n        {body};\n    }}\n");
        };
        method(
            "template <bool PROVEN> EK_DEVICE bool body(Output& output, Index index)",
            format!("return {}", self.entry(&program.body, "output", "{}")),
        );
        if let Some(reduction) = &program.reduction {
            let call = |id, rest| {
                format!("return {}", self.call(id, "value", [reduction.capture].into_iter(), rest))
            };
            method("EK_DEVICE bool identity(Reduced& value)", call(reduction.identity, &[]));
            method(
                "EK_DEVICE bool lift(Reduced& value, const Output& output, Index index)",
                call(reduction.lift, &["output", "index"]),
            );
            method(
                "EK_DEVICE bool combine(Reduced& value, const Reduced& earlier, const Reduced& later)",
                call(reduction.combine, &["earlier", "later"]),
            );
        }
        if self.variant.pattern.is_tiled() {
            let receive = program.receiver.as_ref().map(|receiver| self.entry(receiver, "nothing", "before"));
            method(
                "template <bool PROVEN> EK_DEVICE void receive(Index index, const Reduced& before)",
                receive.map_or_else(String::new, |call| format!("Unit nothing;\n        {call}")),
            );
        }
        text + "};\n"
    }

    /// A field of the view at `position`, in the kernel's copy of its capture.
    fn view_field(&self, position: usize, field: usize) -> String {
        let view = &self.program.views[position];
        let (mut place, mut ty) = (self.capture_name(view.capture), &self.program.captures[view.capture].ty);
        let record = |ty| Type::as_record(ty).expect("a view and the path to it are records");
        for &field in &view.path {
            (place, ty) =
                (format!("{place}.{}", field_name(record(ty), field)), &record(ty).fields[field].ty);
        }
        format!("{place}.{}", field_name(record(ty), field))
    }

    /// Tells the compiler what the host knows of a view: who else reaches it, a unit stride, and narrow numbers.
    fn specialise(&self, position: usize) -> String {
        let view = &self.program.views[position];
        let field = |field| self.view_field(position, field);
        let mut text = String::new();
        if self.design.restricted.contains(&position) {
            let pointer = field(view_field::POINTER);
            text += &format!("    {pointer} = static_cast<decltype({pointer})>(elements{position});\n");
        }
        for axis in 0..view.rank {
            for number in [view_field::EXTENTS, view_field::STRIDES] {
                let unit =
                    number == view_field::STRIDES && self.variant.unit_axes[position] == Some(axis as u8);
                let place = format!("{}.at[{axis}]", field(number));
                if unit {
                    text += &format!("    {place} = 1;\n");
                } else if self.variant.narrow {
                    text += &format!("    {place} = ek::narrowed({place});\n");
                }
            }
        }
        text
    }

    fn kernel(&self, name: &str) -> String {
        let mut parameters = "ek::Launch launch, ek::Domain domain".to_owned();
        let mut body = "    if (ek::is_skipped(launch)) return;\n".to_owned();
        if self.design.staged {
            parameters += ", ek::Captures* __restrict__ staged";
            body += "    ek::Captures& captures = *staged;\n";
        } else if self.design.capture_words > 0 {
            parameters += ", ek::Captures captures";
        }
        for position in &self.design.restricted {
            parameters += &format!(",\n        void* __restrict__ elements{position}");
        }
        let views = || specialised_views(self.program);
        let mut pointers = String::new();
        for capture in self.present() {
            // Only a capture that is changed is copied, so that a table can be indexed where it lies.
            let copied = self
                .program
                .team
                .iter()
                .flat_map(|team| &team.scratch)
                .any(|scratch| scratch.capture == capture)
                || views().any(|position| self.program.views[position].capture == capture);
            let name = self.capture_name(capture);
            body += &format!("    auto{} {name} = captures.{name};\n", if copied { "" } else { "&" });
            pointers += &format!(", &{name}");
        }
        body.extend(views().map(|position| self.specialise(position)));
        let [arena, scratch, end] = self.team_scratch();
        let least = if self.variant.pattern == Pattern::For { 1 } else { WIDEST_WARP };
        let threads = self.design.threads.max(least);
        let field = |position, field| self.view_field(position, field);
        let run = self.variant.copied.around(self.program, field, "    ek::run(code, launch, domain);\n");
        format!(
            "EK_KERNEL({threads}) void {name}({parameters}{arena}) {{\n{body}{scratch}    \
             ek::Code code{{{{launch.status, launch.failure, launch.sequence, 0, launch.locks}}{pointers}}};\n\
             {run}{end}}}\nEK_EXPORT({name})\n"
        )
    }
}
