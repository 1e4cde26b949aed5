//! Checks that hold for every driver and dialect. The vendors' tests include this file by its path.

#![allow(dead_code, reason = "a test binary with no device uses only the checks of a compiler")]
#![allow(
    clippy::undocumented_unsafe_blocks,
    reason = "`Bench` owns each handle, and waits before it frees one"
)]

use std::ptr::NonNull;

use einkorn_backend_gpu::driver::{
    CompileOptions, Compiler, Driver, DriverError, Function, MemoryKind, Module, Node, Shape, Stream,
};

pub const KERNELS: [&str; 7] = ["axpy", "groups", "fill_shared", "atomics", "relay", "arithmetic", "library"];
pub const KINDS: [MemoryKind; 3] = [MemoryKind::Device, MemoryKind::PageLocked, MemoryKind::Unified];
const UNFUSED: CompileOptions = CompileOptions { fuse: false, optimize: true };

pub fn source(compiler: &dyn Compiler, kernel: &str) -> String {
    format!("{}\n#define ONLY_{kernel}\n{}", compiler.dialect(), include_str!("kernels.h"))
}

pub fn contains(image: &[u8], text: &str) -> bool {
    image.windows(text.len()).any(|window| window == text.as_bytes())
}

/// The whole dialect compiles to machine code, each option has an effect, and a mistake comes back with its log.
pub fn check_compiler(compiler: &dyn Compiler) {
    let selection = KERNELS.map(|kernel| format!("#define ONLY_{kernel}\n")).concat();
    let all = selection + &source(compiler, "axpy");
    let images = [CompileOptions::default(), UNFUSED, CompileOptions { fuse: true, optimize: false }]
        .map(|options| compiler.compile(&all, options).unwrap_or_else(|error| panic!("{error}")));
    for image in &images {
        assert!(image.starts_with(b"\x7fELF") && KERNELS.iter().all(|kernel| contains(image, kernel)));
    }
    assert!(images[0] != images[1] && images[0] != images[2]);
    for (wrong, cause) in [("int x = no_such_name;", "no_such_name"), ("\0", "NUL")] {
        let error = compiler.compile(wrong, CompileOptions::default()).unwrap_err();
        assert!(matches!(&error, DriverError::Compile(log) if log.contains(cause)), "{error}");
    }
}

/// Every method of a driver does its job, and every operation of its dialect gives the right answer.
pub fn check_driver(driver: &dyn Driver) {
    let mut bench = Bench::new(driver);
    copies_and_launches(&mut bench);
    groups(&mut bench);
    shared_memory(&mut bench);
    atomics(&mut bench);
    arithmetic(&mut bench);
    graphs(&mut bench);
    // A thread that has never seen the device.
    std::thread::scope(|scope| scope.spawn(|| events(&mut Bench::new(driver))).join().unwrap());
}

/// A stream, with the memory and modules that its work uses.
pub struct Bench<'a> {
    pub driver: &'a dyn Driver,
    pub stream: Stream,
    allocations: Vec<(MemoryKind, NonNull<u8>)>,
    modules: Vec<Module>,
}

impl<'a> Bench<'a> {
    pub fn new(driver: &'a dyn Driver) -> Self {
        Self { driver, stream: driver.create_stream().unwrap(), allocations: vec![], modules: vec![] }
    }

    pub fn load(&mut self, kernel: &str) -> Function {
        let compiler = self.driver.compiler();
        let image = compiler.compile(&source(compiler, kernel), UNFUSED).unwrap_or_else(|e| panic!("{e}"));
        let (module, function) = unsafe { self.driver.load(&image, kernel) }.unwrap();
        self.modules.push(module);
        function
    }

    pub fn upload(&mut self, kind: MemoryKind, words: &[u64]) -> u64 {
        let address = self.driver.allocate(kind, size_of_val(words)).unwrap();
        self.allocations.push((kind, address));
        assert_eq!(address.addr().get() % 256, 0);
        unsafe {
            self.driver.copy(self.stream, address, NonNull::from(words).cast(), size_of_val(words)).unwrap();
            self.driver.wait_stream(self.stream).unwrap();
        }
        address.as_ptr() as u64
    }

    pub fn download(&self, address: u64, words: usize) -> Vec<u64> {
        let mut result = vec![0; words];
        unsafe {
            let to = NonNull::from(&mut result[..]).cast();
            self.driver.copy(self.stream, to, pointer(address), 8 * words).unwrap();
            self.driver.wait_stream(self.stream).unwrap();
        }
        result
    }

    fn launch(&self, function: Function, shape: Shape, parameters: &[u64]) {
        unsafe { self.driver.launch(self.stream, function, &shape, parameters) }.unwrap();
    }
}

impl Drop for Bench<'_> {
    fn drop(&mut self) {
        if std::thread::panicking() {
            return;
        }
        unsafe {
            self.driver.wait_stream(self.stream).unwrap();
            self.allocations.iter().for_each(|&(kind, address)| self.driver.free(kind, address).unwrap());
            self.modules.iter().for_each(|&module| self.driver.unload(module).unwrap());
            self.driver.destroy_stream(self.stream).unwrap();
        }
    }
}

fn pointer(address: u64) -> NonNull<u8> {
    NonNull::new(address as *mut u8).unwrap()
}

pub fn line(blocks: u32, threads: u32) -> Shape {
    Shape { grid: [blocks, 1, 1], block: [threads, 1, 1], shared_bytes: 0 }
}

fn copies_and_launches(bench: &mut Bench) {
    let axpy = bench.load("axpy");
    let multiples = |factor: f64| (0..1000).map(|i| (factor * f64::from(i)).to_bits()).collect::<Vec<_>>();
    for kind in KINDS {
        let (x, y) = (bench.upload(MemoryKind::Device, &multiples(1.0)), bench.upload(kind, &multiples(9.0)));
        unsafe { bench.driver.copy(bench.stream, pointer(y), pointer(x), 8000) }.unwrap();
        bench.launch(axpy, line(3, 128), &[y, x, 2.0_f64.to_bits(), 1000]);
        assert_eq!(bench.download(y, 1000), multiples(3.0), "{kind:?}");
        if kind != MemoryKind::Device {
            assert_eq!(unsafe { pointer(y).cast::<f64>().add(999).read() }, 2997.0);
        }
        unsafe { bench.driver.zero(bench.stream, pointer(y + 8), 16) }.unwrap();
        assert_eq!(bench.download(y, 4), [0, 0, 0, 9.0_f64.to_bits()], "{kind:?}");
    }
    assert!(matches!(bench.driver.allocate(MemoryKind::Device, 1 << 50), Err(DriverError::OutOfMemory)));

    let (driver, warp) = (bench.driver, bench.driver.properties().warp);
    for limit in [warp, 200, 1024] {
        let block = unsafe { driver.best_block(axpy, 0, limit) }.unwrap();
        assert!((1..=limit.min(256)).contains(&block) && block % warp == 0, "{block} for {limit}");
    }
    assert!(unsafe { driver.blocks_per_unit(axpy, 256, 0) }.unwrap() > 0);
    assert_eq!(unsafe { driver.blocks_per_unit(axpy, 512, 0) }.unwrap(), 0);
    assert_eq!(unsafe { driver.blocks_per_unit(axpy, 256, u32::MAX) }.unwrap(), 0);
}

fn groups(bench: &mut Bench) {
    let (groups, warp) = (bench.load("groups"), u64::from(bench.driver.properties().warp));
    let out = bench.upload(MemoryKind::Device, &[0; 4 * 128]);
    for width in (0..=warp.ilog2()).map(|power| 1 << power) {
        bench.launch(groups, Shape { grid: [1; 3], block: [8, 16, 1], shared_bytes: 512 }, &[out, width]);
        for (me, got) in (0..).zip(bench.download(out, 4 * 128).chunks(4)) {
            let first = me - me % width;
            let other =
                if me / width % 2 == 1 { 1000 + (me ^ (width - 1)) } else { first + (me + 1) % width };
            let votes = (0..width).filter(|lane| (first + lane) % 3 == 0).map(|lane| 1 << lane).sum();
            assert_eq!(got, [other, votes, 1, warp], "thread {me}, width {width}");
        }
    }
}

fn shared_memory(bench: &mut Bench) {
    let (fill, bytes) = (bench.load("fill_shared"), bench.driver.properties().shared_per_block as u32);
    let (sum, words) = (bench.upload(MemoryKind::Device, &[0]), u64::from(bytes / 8));
    unsafe {
        bench.driver.allow_shared(fill, bytes).unwrap();
        assert!(bench.driver.blocks_per_unit(fill, 256, bytes).unwrap() > 0);
    }
    bench.launch(fill, Shape { shared_bytes: bytes, ..line(1, 256) }, &[sum, words]);
    assert_eq!(bench.download(sum, 1), [words * (words - 1) / 2]);
}

fn atomics(bench: &mut Bench) {
    let (atomics, relay) = (bench.load("atomics"), bench.load("relay"));
    let before = [0, 0, 0, 0xff_ffff, 0, 999, 0, 0, 0, 0, 0];
    let after = |minimum| [255 * 128, 0xf_ffff, 256, 0xf0_0000, 255, 5, 155, minimum, 255, 1, 512];
    let floats = [128.0_f64.to_bits(), 128.0_f32.to_bits().into(), 128];
    let expected = [&after(u64::from(-100_i32 as u32))[..], &after(-100_i64 as u64), &floats].concat();
    for kind in KINDS {
        let out = bench.upload(kind, &[&before[..], &before, &[0; 3]].concat());
        bench.launch(atomics, line(4, 64), &[out]);
        assert_eq!(bench.download(out, 25), expected, "{kind:?}");

        let out = bench.upload(kind, &[&[1, 2, 3, 4][..], &[0; 32]].concat());
        bench.launch(relay, line(8, 1), &[out]);
        assert_eq!(bench.download(out + 8 * 32, 4), [9, 10, 11, 12], "{kind:?}");
    }
}

fn arithmetic(bench: &mut Bench) {
    let narrow = |x: f32| u64::from(x.to_bits());
    // Subnormal operands and results, and products whose rounding a fused add would skip.
    let cases = (0..64).map(|i| {
        let a = (1.0 + i as f32 / 7.0) * if i % 4 == 0 { 1e-40 } else { 1.0 };
        let b = 1.0 + i as f32 / 13.0;
        (a, b, -(a * b), 0x9e37_79b9_7f4a_7c15_u64 >> i >> (i / 63))
    });
    let input: Vec<_> = cases.clone().flat_map(|(a, b, c, n)| [narrow(a), narrow(b), narrow(c), n]).collect();
    let (input, out) =
        (bench.upload(MemoryKind::Device, &input), bench.upload(MemoryKind::Device, &[0; 640]));
    let arithmetic = bench.load("arithmetic");
    bench.launch(arithmetic, line(1, 64), &[input, out]);
    for ((a, b, c, n), got) in cases.zip(bench.download(out, 640).chunks(10)) {
        let (high, d) = (((u128::from(n) * u128::from(!n)) >> 64) as u64, f64::from(a));
        assert_eq!(got[..4], [a * b + c, a / b, a.sqrt(), a.mul_add(b, c)].map(narrow), "{a} and {b}");
        assert_eq!(got[4..8], [n.count_ones().into(), n.leading_zeros().into(), n.reverse_bits(), high]);
        assert_eq!(got[8..], [d / 3.0 * d + f64::from(c), d.sqrt()].map(f64::to_bits), "{a}");
    }

    let (library, x) = (bench.load("library"), bench.upload(MemoryKind::Device, &[0, 4.0_f64.to_bits(), 0]));
    bench.launch(library, line(1, 1), &[x]);
    assert!((f64::from_bits(bench.download(x, 1)[0]) - 23.0).abs() < 1e-6);
}

fn events(bench: &mut Bench) {
    let (driver, other) = (bench.driver, Bench::new(bench.driver));
    let axpy = bench.load("axpy");
    let [x, y] = [1.0_f64, 0.0].map(|value| bench.upload(MemoryKind::Device, &[value.to_bits(); 512]));
    let [start, end, done] = [true, true, false].map(|timed| driver.create_event(timed).unwrap());
    unsafe {
        driver.record(bench.stream, start).unwrap();
        (0..20).for_each(|_| bench.launch(axpy, line(2, 256), &[y, x, 1.0_f64.to_bits(), 512]));
        driver.record(bench.stream, end).unwrap();
        driver.record(bench.stream, done).unwrap();
        driver.queue_wait(other.stream, done).unwrap();
        assert_eq!(other.download(y, 512), [20.0_f64.to_bits(); 512]);
        driver.wait_event(end).unwrap();
        assert!(driver.is_reached(end).unwrap() && driver.is_idle(other.stream).unwrap());
        assert!(!driver.elapsed(start, end).unwrap().is_zero());
        [start, end, done].into_iter().for_each(|event| driver.destroy_event(event).unwrap());
    }
}

fn graphs(bench: &mut Bench) {
    let (driver, stream) = (bench.driver, bench.stream);
    let (axpy, fill) = (bench.load("axpy"), bench.load("fill_shared"));
    let [x, y, z] =
        [1.0_f64, 0.0, 0.0].map(|value| bench.upload(MemoryKind::Device, &[value.to_bits(); 512]));
    let (sum, bytes) = (bench.upload(MemoryKind::Device, &[0]), driver.properties().shared_per_block as u32);
    let node = |function, shape, parameters| Node { function, shape, parameters };
    let (one, words) = (1.0_f64.to_bits(), u64::from(bytes / 8));
    let mut arguments = [[y, x, one, 512], [x, y, one, 512]];
    let (few, many, changed) = ([sum, 4], [sum, words], [z, y, 2.0_f64.to_bits(), 500]);
    unsafe {
        driver.allow_shared(fill, bytes).unwrap();
        let graph = driver.create_graph(&[
            Node { function: axpy, shape: line(2, 256), parameters: &arguments[0] },
            Node { function: axpy, shape: line(2, 256), parameters: &arguments[1] },
            node(fill, Shape { shared_bytes: 32, ..line(1, 256) }, &few),
        ]);
        let graph = graph.unwrap();
        std::hint::black_box(&mut arguments).fill([0; 4]);
        // Each node needs the one before it: x and y run through the Fibonacci numbers.
        (0..10).for_each(|_| driver.launch_graph(stream, graph).unwrap());
        // Those launches may still be queued, and must not see these.
        driver.update_graph(graph, 1, &node(axpy, line(3, 64), &changed)).unwrap();
        driver
            .update_graph(graph, 2, &node(fill, Shape { shared_bytes: bytes, ..line(2, 256) }, &many))
            .unwrap();
        driver.launch_graph(stream, graph).unwrap();
        bench.launch(axpy, line(2, 256), &[z, x, one, 512]);

        let all = |value: f64, count| vec![value.to_bits(); count];
        assert_eq!([bench.download(x, 512), bench.download(y, 512)], [all(10946.0, 512), all(17711.0, 512)]);
        assert_eq!(bench.download(z, 512), [all(46368.0, 500), all(10946.0, 12)].concat());
        assert_eq!(bench.download(sum, 1), [10 * 6 + words * (words - 1)]);
        driver.destroy_graph(graph).unwrap();
    }
}
