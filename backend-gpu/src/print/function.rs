//! One function: its variables, all declared first so that no jump passes one, and then its statements.

use std::collections::HashMap;

use einkorn_core::SourceLocation;
use einkorn_core::ir::{
    Function, FunctionId, Local, Operand, Piece, Place, Scalar, Statement, Step, Type, Value, walk,
};

use super::text::{file_name, identifier, literal};
use super::types::{field_name, is_empty, is_large};
use super::{Printer, asks_proven, scalars, tables};

pub(super) struct Body<'a, 'p> {
    printer: &'a mut Printer<'p>,
    function: &'p Function,
    tables: HashMap<Local, Local>,
    text: String,
    depth: usize,
    /// The Rust line of the statements being printed.
    location: Option<SourceLocation>,
    /// The file that the latest `#line` named.
    file: Option<&'static str>,
}

impl<'a, 'p> Body<'a, 'p> {
    pub(super) fn print(printer: &'a mut Printer<'p>, id: FunctionId) -> String {
        let function = &printer.program.functions[id.0];
        let tables = tables::read_only(function);
        let mut body =
            Self { printer, function, tables, text: String::new(), depth: 1, location: None, file: None };
        body.signature(id);
        body.variables();
        body.block(&function.body);
        body.text + "}\n\n"
    }

    fn signature(&mut self, id: FunctionId) {
        if asks_proven(self.function) {
            self.text += "template <bool PROVEN>\n";
        }
        let function = self.function;
        let (mut parameters, mut copies) = (String::new(), Vec::new());
        let changed = tables::may_change(function);
        for (local, variable) in function.variables[..=function.parameters].iter().enumerate() {
            let (ty, name) = (self.printer.types.name(&variable.ty), self.variable(Local(local)));
            parameters += &match (local, is_large(&variable.ty)) {
                (0, _) => format!(", {ty}& {name}"),
                (_, false) => format!(", {ty} {name}"),
                _ if changed(Local(local)) => {
                    copies.extend([format!("{ty} {name};"), format!("copy({name}, given{local});")]);
                    format!(", const {ty}& given{local}")
                }
                _ => format!(", const {ty}& {name}"),
            };
        }
        self.text +=
            &format!("EK_DEVICE bool {}(Worker& worker{parameters}) {{\n", self.printer.function_name(id));
        copies.iter().for_each(|copy| self.line(copy));
    }

    fn variables(&mut self) {
        let function = self.function;
        for (local, variable) in function.variables.iter().enumerate().skip(function.parameters + 1) {
            if !self.tables.contains_key(&Local(local)) {
                // So that copying a partly filled value, such as an enum, reads nothing indeterminate. The compiler
                // drops the stores that are not needed. Large values are copied as bytes.
                let zeros = if is_large(&variable.ty) { "" } else { "{}" };
                let ty = self.printer.types.name(&variable.ty);
                self.line(&format!("{ty} {}{zeros};", self.variable(Local(local))));
            }
        }
        walk(&function.body, &mut |statement| {
            if let Statement::Assign(place, Value::Constant(bytes)) = statement
                && self.tables.contains_key(&place.local)
                && let Some(values) = tables::initialiser(&place.ty, bytes)
            {
                let ty = self.printer.types.name(&place.ty);
                self.line(&format!("static const {ty} {} = {values};", self.variable(place.local)));
            }
        });
    }

    fn line(&mut self, code: &str) {
        self.text.extend(std::iter::repeat_n("    ", self.depth));
        self.text.extend([code, "\n"]);
    }

    /// A line that becomes instructions, which debuggers and profilers should charge to its Rust line.
    fn mapped_line(&mut self, code: &str) {
        if let Some(SourceLocation { file, line }) = self.location {
            let same = self.file.replace(file) == Some(file);
            let name = if same { String::new() } else { format!(" {}", file_name(file)) };
            self.text += &format!("#line {}{name}\n", line.clamp(1, i32::MAX as u32));
        }
        self.line(code);
    }

    fn nested(&mut self, statements: &[Statement]) {
        self.depth += 1;
        self.block(statements);
        self.depth -= 1;
    }

    fn block(&mut self, statements: &[Statement]) {
        statements.iter().for_each(|statement| self.statement(statement));
    }

    fn statement(&mut self, statement: &Statement) {
        match statement {
            Statement::Line(location) => self.location = Some(*location),
            Statement::Assign(place, value) => self.assign(place, value),
            Statement::Call { function, arguments, result, on_failure } => {
                let callee = self.printer.callee(*function, "false");
                let (result, arguments) = (self.variable(*result), self.arguments(arguments));
                let arguments = [vec![result], arguments].concat().join(", ");
                self.mapped_line(&format!("if (!{callee}(worker, {arguments})) goto l{};", on_failure.0));
            }
            Statement::If(condition, then, otherwise) => {
                let condition = self.operand(condition);
                self.line(&format!("if ({condition}) {{"));
                self.nested(then);
                if !otherwise.is_empty() {
                    self.line("} else {");
                    self.nested(otherwise);
                }
                self.line("}");
            }
            Statement::Loop(body) => {
                self.line("for (;;) {");
                self.nested(body);
                self.line("}");
            }
            Statement::Label(label) => self.line(&format!("l{}:;", label.0)),
            Statement::Goto(label) => self.line(&format!("goto l{};", label.0)),
            Statement::Fail { site, values } => {
                let bits = |value| format!(", {}", scalars::bits(scalar_of(value), &self.operand(value)));
                let values: String = values.iter().map(bits).collect();
                self.mapped_line(&format!("fail(worker, {site}{values});"));
            }
            Statement::Shared { value, .. } if is_empty(&value.ty) => {}
            Statement::Shared { pointer, value, store, site, label, on_race } => {
                let (pointer, label, value) = (self.operand(pointer), self.operand(label), self.place(value));
                let access = if *store { "shared_store" } else { "shared_load" };
                self.printer.used.insert(access);
                let races = format!("shared_races(worker, {pointer}, {store}, {site}, {label})");
                self.line(&format!("if ({races}) goto l{};", on_race.0));
                self.mapped_line(&format!("{access}({pointer}, {value});"));
            }
            Statement::Print(pieces, values) => self.print_text(pieces, values),
            Statement::Return(succeeded) => self.line(&format!("return {succeeded};")),
        }
    }

    fn assign(&mut self, place: &Place, value: &Value) {
        if is_empty(&place.ty) {
            if let Value::Intrinsic(..) | Value::Atomic { .. } = value {
                let call = self.value(&place.ty, value);
                self.mapped_line(&format!("{call};"));
            }
        } else if place.path.is_empty() && self.tables.contains_key(&place.local) {
            // The variable is a table, and has had this value all along.
        } else if let (Value::Constant(bytes), None) = (value, place.ty.as_scalar()) {
            self.copy_constant(place, bytes);
        } else {
            let (to, from) = (self.place(place), self.value(&place.ty, value));
            let code = match value {
                Value::Use(_) if is_large(&place.ty) => format!("copy({to}, {from});"),
                Value::Zero if is_large(&place.ty) => format!("clear({to});"),
                _ => format!("{to} = {from};"),
            };
            let in_memory = |place: &Place| place.path.contains(&Step::Deref);
            let free = match value {
                Value::Use(Operand::Copy(from)) => !in_memory(from),
                Value::Use(_) | Value::AddressOf(_) | Value::Constant(_) | Value::Zero | Value::Proven => {
                    true
                }
                _ => false,
            };
            if free && !in_memory(place) { self.line(&code) } else { self.mapped_line(&code) }
        }
    }

    fn copy_constant(&mut self, place: &Place, bytes: &[u8]) {
        let (ty, to) = (self.printer.types.name(&place.ty), self.place(place));
        let code = match tables::initialiser(&place.ty, bytes) {
            Some(values) => format!("{{ static const {ty} table = {values}; copy({to}, table); }}"),
            None => {
                let size = place.ty.layout().size;
                let values =
                    tables::initialiser(&Type::Scalar(Scalar::U8).array(size), bytes).unwrap_or_default();
                let table = format!("static const Array<u8, {size}> table = {values};");
                format!("{{ {table} for (u64 k = 0; k < {size}; ++k) set_piece(&{to}, k, table.at[k]); }}")
            }
        };
        self.line(&code);
    }

    fn value(&mut self, ty: &Type, value: &Value) -> String {
        match value {
            Value::Use(operand) => self.operand(operand),
            Value::AddressOf(place) if is_empty(&place.ty) => "nullptr".to_owned(),
            Value::AddressOf(place) => format!("&{}", self.place(place)),
            Value::Offset(pointer, count) => match ty {
                Type::Pointer(element) if is_empty(element) => self.operand(pointer),
                _ => format!("{} + {}", self.operand(pointer), self.operand(count)),
            },
            Value::Unary(operator, a) => scalars::unary(*operator, scalar_of(a), &self.operand(a)),
            Value::Binary(operator, a, b) => {
                scalars::binary(*operator, scalar_of(a), &self.operand(a), &self.operand(b))
            }
            Value::Cast(a) => {
                let (to, from) = (self.printer.types.name(ty), self.operand(a));
                if a.ty().as_scalar().is_some_and(Scalar::is_float)
                    && ty.as_scalar().is_some_and(Scalar::is_integer)
                {
                    self.printer.used.insert("saturating_cast");
                    format!("saturating_cast<{to}>({from})")
                } else {
                    format!("({to}){from}")
                }
            }
            Value::Overflows(operator, a, b) => {
                self.printer.used.insert("add_overflows");
                scalars::overflows(*operator, &self.operand(a), &self.operand(b))
            }
            Value::Intrinsic(name, arguments) => {
                self.printer.used.insert(name);
                format!("ek::{name}({})", self.arguments(arguments).join(", "))
            }
            Value::Atomic { name, arguments, .. } => {
                self.printer.used.insert(name);
                format!("ek::{name}(worker, {})", self.arguments(arguments).join(", "))
            }
            Value::Constant(bytes) => {
                let scalar = ty.as_scalar().expect("other constants are copied from tables");
                scalars::literal(scalar, tables::scalar_bits(scalar, bytes))
            }
            Value::Zero => "{}".to_owned(),
            Value::Proven => "PROVEN".to_owned(),
        }
    }

    fn print_text(&mut self, pieces: &[Piece], values: &[Operand]) {
        let (mut format, mut arguments, mut values) = (String::new(), String::new(), values.iter());
        for piece in pieces {
            let (scalar, precision) = match piece {
                Piece::Text(text) => {
                    format += &text.replace('%', "%%").replace('\0', "\\0");
                    continue;
                }
                Piece::Value { scalar, precision, .. } => (*scalar, *precision),
            };
            let value = self.operand(values.next().expect("the IR has an operand for each piece"));
            let (conversion, argument) = match (scalar, precision) {
                (Scalar::Bool, _) => ("%s".to_owned(), format!("{value} ? \"true\" : \"false\"")),
                (Scalar::F32 | Scalar::F64, Some(digits)) => {
                    (format!("%.{digits}f"), format!("f64({value})"))
                }
                (Scalar::F32, None) => ("%.9g".to_owned(), format!("f64({value})")),
                (Scalar::F64, None) => ("%.17g".to_owned(), value),
                _ if scalar.is_signed() => ("%lld".to_owned(), format!("i64({value})")),
                _ => ("%llu".to_owned(), format!("u64({value})")),
            };
            format += &conversion;
            arguments.extend([", ", &argument]);
        }
        self.mapped_line(&format!("::printf({}{arguments});", literal(&format)));
    }

    fn variable(&self, local: Local) -> String {
        let local = self.tables.get(&local).unwrap_or(&local).0;
        identifier(&format!("v{local}"), &self.function.variables[local].name)
    }

    /// A place of nonzero size.
    fn place(&mut self, place: &Place) -> String {
        let (mut text, mut ty) = (self.variable(place.local), &self.function.variables[place.local.0].ty);
        for step in &place.path {
            if is_empty(ty) {
                // An element of an empty array: a failed bounds check keeps every item from getting here.
                return format!("(*({}*)worker.status)", self.printer.types.name(&place.ty));
            }
            (text, ty) = match (step, ty) {
                (Step::Field(position), Type::Record(record)) => {
                    (format!("{text}.{}", field_name(record, *position)), &record.fields[*position].ty)
                }
                (Step::Index(index), Type::Array(element, _)) => {
                    (format!("{text}.at[{}]", self.operand(index)), &**element)
                }
                (Step::Deref, Type::Pointer(target)) => (format!("(*{text})"), &**target),
                _ => unreachable!("the IR's paths fit their types, but {step:?} does not fit {ty:?}"),
            };
        }
        text
    }

    fn operand(&mut self, operand: &Operand) -> String {
        match operand {
            Operand::Copy(place) if is_empty(&place.ty) => "Unit{}".to_owned(),
            Operand::Copy(place) => self.place(place),
            Operand::Literal(scalar, bits) => scalars::literal(*scalar, *bits),
        }
    }

    fn arguments(&mut self, operands: &[Operand]) -> Vec<String> {
        operands.iter().map(|operand| self.operand(operand)).collect()
    }
}

fn scalar_of(operand: &Operand) -> Scalar {
    operand.ty().as_scalar().expect("the IR computes only with scalars")
}
