//! The types of device values. All have C's layout.

use std::sync::Arc;

/// A number or a `bool`. `usize` and `isize` are the 64-bit integers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "each is the Rust type of that name")]
pub enum Scalar {
    Bool,
    I8,
    I16,
    I32,
    I64,
    U8,
    U16,
    U32,
    U64,
    F32,
    F64,
}

impl Scalar {
    /// The size, which is also the alignment.
    pub const fn bytes(self) -> usize {
        match self {
            Self::Bool | Self::I8 | Self::U8 => 1,
            Self::I16 | Self::U16 => 2,
            Self::I32 | Self::U32 | Self::F32 => 4,
            Self::I64 | Self::U64 | Self::F64 => 8,
        }
    }

    /// Whether this is `f32` or `f64`.
    pub fn is_float(self) -> bool {
        matches!(self, Self::F32 | Self::F64)
    }

    /// Whether this is a signed integer.
    pub fn is_signed(self) -> bool {
        matches!(self, Self::I8 | Self::I16 | Self::I32 | Self::I64)
    }

    /// Whether this is an integer of either sign.
    pub fn is_integer(self) -> bool {
        !self.is_float() && self != Self::Bool
    }

    /// The Rust name.
    pub fn name(self) -> &'static str {
        ["bool", "i8", "i16", "i32", "i64", "u8", "u16", "u32", "u64", "f32", "f64"][self as usize]
    }

    /// Drops the bits that this type does not have, which is how literals are stored.
    pub fn truncate(self, bits: u64) -> u64 {
        bits & (u64::MAX >> (64 - 8 * self.bytes()))
    }

    /// The integer that `bits` stand for.
    pub fn integer(self, bits: u64) -> i128 {
        let spare = 64 - 8 * self.bytes();
        if self.is_signed() { i128::from((bits << spare).cast_signed() >> spare) } else { bits.into() }
    }
}

/// The size and alignment of a device type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Layout {
    /// The size in bytes, a multiple of the alignment. It may be zero.
    pub size: usize,
    /// The alignment.
    pub align: usize,
}

impl Layout {
    /// The layout of `T` on the host.
    pub const fn of<T>() -> Self {
        Self { size: size_of::<T>(), align: align_of::<T>() }
    }

    /// The layout of `length` values side by side.
    pub const fn repeat(self, length: usize) -> Self {
        Self { size: self.size * length, align: self.align }
    }

    /// The layout of a record with these fields.
    pub const fn record(fields: &[Self]) -> Self {
        let (mut so_far, mut next) = (Self::of::<()>(), 0);
        while next < fields.len() {
            so_far = so_far.followed_by(fields[next]);
            next += 1;
        }
        so_far.padded()
    }

    const fn followed_by(self, field: Self) -> Self {
        let align = if field.align > self.align { field.align } else { self.align };
        Self { size: self.size.next_multiple_of(field.align) + field.size, align }
    }

    const fn padded(self) -> Self {
        Self { size: self.size.next_multiple_of(self.align), ..self }
    }

    /// Places a field of this layout after `end`, which it advances, and returns the field's offset.
    #[inline]
    pub const fn place(self, end: &mut usize) -> usize {
        let offset = end.next_multiple_of(self.align);
        *end = offset + self.size;
        offset
    }
}

/// The type of a device value.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    /// A number or a `bool`.
    Scalar(Scalar),
    /// A fixed array, which is copied as a whole.
    Array(Arc<Type>, usize),
    /// An address in any kind of memory.
    Pointer(Arc<Type>),
    /// Fields in order.
    Record(Arc<Record>),
}

/// A struct, and whatever else is built like one.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Record {
    /// A name for readers. It is neither unique nor an identifier.
    pub name: &'static str,
    /// The fields, in the order of their offsets.
    pub fields: Vec<Field>,
    /// What the record stands for.
    pub kind: RecordKind,
}

/// A field of a record.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Field {
    /// The Rust name or number. The variants of an enum may repeat one.
    pub name: String,
    /// The type.
    pub ty: Type,
}

/// What a record stands for. Printers treat all alike.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum RecordKind {
    /// A struct or a tuple.
    Struct,
    /// An integer tag, then the fields of every variant side by side.
    Enum(Vec<Variant>),
    /// The fields that [`view_field`] lists.
    View(ViewKind),
    /// What a closure has captured. The number tells the closures of one program apart.
    Closure(usize),
}

/// A variant of an enum.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Variant {
    /// The Rust name.
    pub name: &'static str,
    /// The bits of the tag, which is the discriminant.
    pub tag: u64,
    /// Which of the record's fields are this variant's.
    pub fields: std::ops::Range<usize>,
}

/// How a kernel uses the elements of a view.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ViewKind {
    /// Nothing writes them during the launch, unless the view is a row that the item has borrowed.
    Read,
    /// Each belongs to one item, and no other view that the kernel captures reaches it.
    Write,
    /// Items load and store them by value, and may race.
    Shared,
    /// Items use them through atomic operations.
    Atomic,
    /// Items only add to them, atomically, so a backend may gather the sums in private copies.
    Scatter,
    /// The user has promised, unsafely, that items do not race. Copies of the view may exist.
    Unchecked,
}

/// The positions of a view's fields. Each is made of 8-byte words.
pub mod view_field {
    /// The address of the first element.
    pub const POINTER: usize = 0;
    /// The number of the view's label among those of the launch.
    pub const LABEL: usize = 1;
    /// An array with the extent of each axis.
    pub const EXTENTS: usize = 2;
    /// An array with the stride of each axis, in elements.
    pub const STRIDES: usize = 3;
}

impl Type {
    /// `bool`.
    pub const BOOL: Self = Self::Scalar(Scalar::Bool);
    /// `usize`.
    pub const USIZE: Self = Self::Scalar(Scalar::U64);

    /// A record of the given kind.
    pub fn record<N: ToString>(
        name: &'static str,
        kind: RecordKind,
        fields: impl IntoIterator<Item = (N, Self)>,
    ) -> Self {
        let fields = fields.into_iter().map(|(name, ty)| Field { name: name.to_string(), ty }).collect();
        Self::Record(Arc::new(Record { name, fields, kind }))
    }

    /// A tuple; with no elements, `()`.
    pub fn tuple(elements: impl IntoIterator<Item = Self>) -> Self {
        Self::record("tuple", RecordKind::Struct, elements.into_iter().enumerate())
    }

    /// A view of `rank` axes.
    pub fn view(kind: ViewKind, element: Self, rank: usize) -> Self {
        let axes = Self::USIZE.array(rank);
        let fields = [
            ("pointer", element.pointer()),
            ("label", Self::USIZE),
            ("extents", axes.clone()),
            ("strides", axes),
        ];
        Self::record("view", RecordKind::View(kind), fields)
    }

    /// An array of this type.
    pub fn array(self, length: usize) -> Self {
        Self::Array(Arc::new(self), length)
    }

    /// A pointer to this type.
    pub fn pointer(self) -> Self {
        Self::Pointer(Arc::new(self))
    }

    /// How many pointers lead to something that is not one.
    pub fn references(&self) -> usize {
        if let Self::Pointer(target) = self { 1 + target.references() } else { 0 }
    }

    /// The scalar, if this is one.
    pub fn as_scalar(&self) -> Option<Scalar> {
        if let Self::Scalar(scalar) = self { Some(*scalar) } else { None }
    }

    /// The record, if this is one.
    pub fn as_record(&self) -> Option<&Record> {
        if let Self::Record(record) = self { Some(record) } else { None }
    }

    /// The kind, element type and rank, if this is a view.
    pub fn as_view(&self) -> Option<(ViewKind, &Self, usize)> {
        let record = self.as_record()?;
        let RecordKind::View(kind) = record.kind else { return None };
        match (&record.fields[view_field::POINTER].ty, &record.fields[view_field::EXTENTS].ty) {
            (Self::Pointer(element), Self::Array(_, rank)) => Some((kind, element, *rank)),
            _ => None,
        }
    }

    /// The size and alignment.
    pub fn layout(&self) -> Layout {
        match self {
            Self::Scalar(scalar) => Layout { size: scalar.bytes(), align: scalar.bytes() },
            Self::Array(element, length) => element.layout().repeat(*length),
            Self::Pointer(_) => Layout::of::<u64>(),
            Self::Record(record) => record
                .fields
                .iter()
                .fold(Layout::of::<()>(), |so_far, field| so_far.followed_by(field.ty.layout()))
                .padded(),
        }
    }
}

impl std::fmt::Display for Type {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Scalar(scalar) => f.write_str(scalar.name()),
            Self::Array(element, length) => write!(f, "[{element}; {length}]"),
            Self::Pointer(target) => write!(f, "&{target}"),
            Self::Record(record) => f.write_str(record.name),
        }
    }
}

impl Record {
    /// Each field with its offset.
    pub fn offsets(&self) -> impl Iterator<Item = (&Field, usize)> {
        self.fields.iter().scan(0, |end, field| Some((field, field.ty.layout().place(end))))
    }
}
