//! The limits that rustc checks as it generates code, which `cargo check` and so `tests/refusals` do not reach.
//!
//! Each program is run at its limit, and must not compile one beyond it.

macro_rules! limits {
    ($($name:ident: $most:literal, $beyond:literal, $code:literal;)*) => {$(
        #[doc = concat!("```\n", limits!(@program $most, $code), "```\n")]
        #[doc = concat!("```compile_fail\n", limits!(@program $beyond, $code), "```\n")]
        pub mod $name {}
    )*};
    (@program $size:literal, $code:literal) => {
        concat!(
            "use einkorn::prelude::*;\nconst N: usize = ", $size, ";\n",
            "let runtime = einkorn::initialize(Settings::new().backend(einkorn::settings::BackendChoice::Serial));\n",
            "let runtime = runtime.unwrap();\nlet space = runtime.default_space();\n",
            $code, ".unwrap();\n"
        )
    };
}

limits! {
    view_rank: 8, 9, "View::<u8, N>::zeros(&space, \"u\", [1; N])";
    box_rank: 8, 9, "space.parallel_for(\"box\", [const { 0..1 }; N], kernel!(|_i: [usize; N]| {}))";
    captures: 65536, 65537, "let a = [1_u8; N]; space.parallel_reduce(\"sum\", 0..N, Sum, kernel!(|i| a[i]))";
}
