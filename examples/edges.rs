//! An image pipeline: grey, blur and Sobel's operator, which run a few rows at a time. Writes `edges.png` to the
//! system's folder for temporary files.

use std::error::Error;
use std::fs::File;

use ndarray::Array3;
use tightloop::{Edge, Jit, KernelBuilder, Type};

const BLUR: [f32; 5] = [0.0625, 0.25, 0.375, 0.25, 0.0625];
const SMOOTH: [f32; 3] = [1.0, 2.0, 1.0];
const SLOPE: [f32; 3] = [-1.0, 0.0, 1.0];

fn main() -> Result<(), Box<dyn Error>> {
    let k = KernelBuilder::new("edges");
    let rgb = k.input("rgb", Type::U8, (k.dim("rows"), k.dim("columns"), 3));
    let grey = rgb.cast(Type::F32).matmul(k.constant(&[3], Type::F32, &[0.299f32, 0.587, 0.114]));
    let soft = grey.correlate(&BLUR, 1, Edge::Clamp).correlate(&BLUR, 0, Edge::Clamp);
    let dx = soft.correlate(&SLOPE, 1, Edge::Clamp).correlate(&SMOOTH, 0, Edge::Clamp);
    let dy = soft.correlate(&SMOOTH, 1, Edge::Clamp).correlate(&SLOPE, 0, Edge::Clamp);
    k.output("edges", (dx * dx + dy * dy).sqrt().saturate(Type::U8));
    let edges = Jit::new().compile(k.finish()?)?;

    // An orange disc on blue.
    let (rows, columns, radius) = (240, 320, 80);
    let picture = Array3::from_shape_fn((rows, columns, 3), |(row, column, channel)| {
        let is_inside = row.abs_diff(rows / 2).pow(2) + column.abs_diff(columns / 2).pow(2) < radius * radius;
        let colour: [u8; 3] = if is_inside { [250, 160, 30] } else { [10, 30, 90] };
        colour[channel]
    });
    let found = edges.run((picture.view(),))?.remove(0).into_vec::<u8>()?;
    let across = &found[rows / 2 * columns..][..columns];
    assert!(across[columns / 2 - radius] > 200 && across[0] == 0 && across[columns / 2] == 0);

    let path = std::env::temp_dir().join("edges.png");
    let mut png = png::Encoder::new(File::create(&path)?, columns as u32, rows as u32).write_header()?;
    png.write_image_data(&found)?;
    png.finish()?;
    println!("wrote {}", path.display());
    Ok(())
}
