//! Array programs as one would write them, beside the same with their temporaries placed by hand; and how the time to
//! compile grows with the stages and the columns. A word on the command line picks the rows that have it.

use std::time::{Duration, Instant};

use tightloop::{Arg, Edge, Jit, Kernel, KernelBuilder, Lazy, Placement, Type};

/// Is applied to each array that an expert would store.
type Place = for<'k> fn(Lazy<'k>) -> Lazy<'k>;
type Program = for<'k> fn(&[Lazy<'k>], Place) -> Lazy<'k>;

fn softmax(scores: Lazy<'_>, place: Place) -> Lazy<'_> {
    let weights = place((scores - place(scores.max(&[2])).insert_dim(2)).exp());
    weights / place(weights.sum(&[2])).insert_dim(2)
}

fn normalize(x: Lazy<'_>, place: Place) -> Lazy<'_> {
    let centred = x - place(x.mean(&[1])).insert_dim(1);
    place(centred * place(((centred * centred).mean(&[1]) + 1e-5).rsqrt()).insert_dim(1))
}

fn transformer_block<'k>(inputs: &[Lazy<'k>], place: Place) -> Lazy<'k> {
    let [x, query, key, value, out, up, down] = inputs.try_into().unwrap();
    let normal = normalize(x, place);
    let by_head = |weights| place(normal.matmul(weights)).reshape((x.size(0), 4, 64)).transpose(&[1, 0, 2]);
    let [query, key, value] = [query, key, value].map(by_head);
    let weights = place(softmax(place(query.matmul(place(key.t())) / 8.0), place));
    let x = place(x + place(weights.matmul(value)).transpose(&[1, 0, 2]).reshape(x.shape()).matmul(out));
    let hidden = normalize(x, place).matmul(up);
    x + place(0.5 * hidden * (1.0 + (0.797_884_6 * (hidden + 0.044_715 * hidden * hidden * hidden)).tanh()))
        .matmul(down)
}

fn batch_norm<'k>(inputs: &[Lazy<'k>], place: Place) -> Lazy<'k> {
    let centred = inputs[0] - place(inputs[0].mean(&[0]));
    centred * place(((centred * centred).mean(&[0]) + 1e-5).rsqrt()) * inputs[1] + inputs[2]
}

fn product<'k>(inputs: &[Lazy<'k>], place: Place) -> Lazy<'k> {
    inputs[2..].iter().fold(inputs[0].matmul(inputs[1]), |product, &next| place(product).matmul(next))
}

fn blur_and_sobel<'k>(inputs: &[Lazy<'k>], place: Place) -> Lazy<'k> {
    let filter = |image: Lazy<'k>, across: &[f32], down: &[f32]| {
        place(image.correlate(across, 1, Edge::Clamp)).correlate(down, 0, Edge::Clamp)
    };
    let (blur, smooth, slope) = ([0.0625, 0.25, 0.375, 0.25, 0.0625], [1.0, 2.0, 1.0], [-1.0, 0.0, 1.0]);
    let soft = place(filter(inputs[0], &blur, &blur));
    let (dx, dy) = (filter(soft, &slope, &smooth), filter(soft, &smooth, &slope));
    (dx * dx + dy * dy).sqrt()
}

const SQUARE: &[usize] = &[256, 256];
const PROGRAMS: [(&str, Program, &[&[usize]]); 5] = [
    (
        "transformer block",
        transformer_block,
        &[&[128, 256], SQUARE, SQUARE, SQUARE, SQUARE, &[256, 1024], &[1024, 256]],
    ),
    ("batch norm", batch_norm, &[&[2048, 256], &[256], &[256]]),
    ("chained products", product, &[SQUARE, SQUARE, SQUARE]),
    ("product of 1024", product, &[&[1024, 1024], &[1024, 1024]]),
    ("blur, then Sobel", blur_and_sobel, &[&[1080, 1920]]),
];

/// The first size of the first argument is known only to the call.
fn compile(program: Program, shapes: &[&[usize]], place: Place) -> Kernel {
    let k = KernelBuilder::new("program");
    let declare = |(number, shape): (usize, &&[usize])| match number {
        0 => k.input("x", Type::F32, (k.dim("rows"), shape[1])),
        _ => k.input(&format!("w{number}"), Type::F32, *shape),
    };
    k.output("y", program(&Vec::from_iter(shapes.iter().enumerate().map(declare)), place));
    Jit::new().compile(k.finish().unwrap()).unwrap()
}

fn time<T>(run: impl FnOnce() -> T) -> Duration {
    let start = Instant::now();
    std::hint::black_box(run());
    start.elapsed()
}

fn running(name: &str, program: Program, shapes: &[&[usize]]) {
    let places: [Place; 3] = [|x| x, |x| x.placed(Placement::Whole), |x| x.placed(Placement::Rows)];
    let compiling = time(|| compile(program, shapes, places[0]));
    let kernels = places.map(|place| compile(program, shapes, place));
    let noise = |shape: &&[usize]| {
        Vec::from_iter((0..shape.iter().product()).map(|at: usize| (at * 7919 % 251) as f32 / 1e3 - 0.125))
    };
    let data = Vec::from_iter(shapes.iter().map(noise));
    let mut args =
        Vec::from_iter(data.iter().zip(shapes).map(|(data, shape)| Arg::from(&data[..]).shaped(shape).unwrap()));
    let mut best = [Duration::MAX; 3];
    for _ in 0..15 {
        for (kernel, best) in kernels.iter().zip(&mut best) {
            *best = time(|| kernel.run_dyn(&mut args).unwrap()).min(*best);
        }
    }
    let ([planned, whole, rows], ratio) = (best, best[0].div_duration_f64(best[1].min(best[2])));
    println!(
        "{name:20} {planned:9.2?}, whole {whole:9.2?}, by rows {rows:9.2?}: {ratio:.2}; compiles in {compiling:.1?}"
    );
}

fn stages(k: &KernelBuilder, count: usize) {
    let x = k.input("x", Type::F32, k.dims(["rows", "columns"]));
    let step = |x, _| {
        let soft = Lazy::correlate(x, &[0.25, 0.5, 0.25], 0, Edge::Clamp).correlate(&[0.25, 0.5, 0.25], 1, Edge::Zero);
        (soft / soft.sum(&[1]).insert_dim(1)).tanh() + x
    };
    k.output("y", (0..count).fold(x, step));
}

fn columns(k: &KernelBuilder, count: usize) {
    let column = |at| k.input(&format!("in{at}"), if at == 1 { Type::I8 } else { Type::F64 }, k.dim("rows"));
    k.returns(k.compact(column(0).gt(0.0), (1..=count).map(|at| (format!("out{at}"), column(at)))));
}

fn equations(k: &KernelBuilder, count: usize) {
    let (y, dy) = (k.input("y", Type::F64, count), k.array("dy", Type::F64, count));
    for at in 0..count {
        let gains =
            (1..5).map(|term| term as f64 * y.at((at * 31 + term) % count) * y.at((at * 57 + term * 101) % count));
        dy.write(at, gains.fold(-y.at(at), |sum, gain| sum + gain));
    }
}

fn compiling(name: &str, build: fn(&KernelBuilder, usize), count: usize) {
    let once = |count| {
        let k = KernelBuilder::new("program");
        build(&k, count);
        Jit::new().compile(k.finish().unwrap()).unwrap()
    };
    let [few, many] = [count, 10 * count].map(|count| (0..3).map(|_| time(|| once(count))).min().unwrap());
    println!("{count:4} {name:15} {few:9.2?}, ten times as many {many:9.2?}: {:.1}", many.div_duration_f64(few));
}

fn main() {
    let is_wanted = |name: &str| std::env::args().skip(1).all(|word| word.starts_with('-') || name.contains(&word));
    PROGRAMS.iter().filter(|row| is_wanted(row.0)).for_each(|&(name, program, shapes)| running(name, program, shapes));
    let growing = [
        ("rounds of stages", stages as fn(&KernelBuilder, usize), 5),
        ("columns", columns, 8),
        ("equations", equations, 800),
    ];
    growing.into_iter().filter(|row| is_wanted(row.0)).for_each(|(name, build, count)| compiling(name, build, count));
}
