//! Tables of functions from the libraries that cudarc finds.
//!
//! cudarc's own wrappers panic on a missing symbol, and return a Rust enum, which cannot hold a status that a
//! newer library has added. A table resolves everything up front and returns integers.

/// Declares a table. Each signature is checked against cudarc's binding of that name, or of the name after `as`.
macro_rules! table {
    (struct $table:ident from $sys:ident in $($library:literal)+; $(fn $name:ident($($argument:ty),*) $(as $binding:ident)?;)*) => {
        #[allow(non_snake_case, reason = "the library's own names")]
        pub(crate) struct $table {
            $(pub(crate) $name: unsafe extern "C" fn($($argument),*) -> u32,)*
        }

        impl $table {
            /// Fails with `None` if there is no library, and otherwise with the symbol that it lacks.
            fn resolve() -> Result<Self, Option<&'static str>> {
                $(let _: unsafe fn($($argument),*) -> _ = table!(@first $sys $($binding)? $name);)*
                // SAFETY: NVIDIA's libraries may be loaded at any time. cudarc keeps this one for the life of
                // the process, and each function gets the signature that cudarc generated from its header.
                unsafe {
                    // `culib` panics if there is none. `is_culib_present` would unload NVRTC again, which takes long to load.
                    let names = [$(cudarc::get_lib_name_candidates($library)),+].concat();
                    let _loaded = names.iter().find_map(|name| libloading::Library::new(name).ok()).ok_or(None)?;
                    let library = $sys::culib();
                    Ok(Self { $($name: *library.get(stringify!($name)).or(Err(Some(stringify!($name))))?,)* })
                }
            }
        }
    };
    (@first $sys:ident $name:ident $($other:ident)?) => { $sys::$name };
}

pub(crate) use table;
