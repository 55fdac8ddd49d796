//! Selects columns with the crate alone: `cargo run --release --example select`.

use fewer::ndarray::Array2;
use fewer::{Context, Criterion, Dataset, Options, Table, Target};

const NAMES: [&str; 6] = ["usage", "usage_again", "complaints", "shoe_size", "country", "plan"];

fn main() -> fewer::Result<()> {
    // Customers leave when they use the product little and complain much.
    let noise = |row: usize, prime: usize| (row * row * prime % 1009) as f64 / 1009.0;
    let x = Array2::from_shape_fn((2000, NAMES.len()), |(row, column)| match NAMES[column] {
        "usage" | "usage_again" => noise(row, 17),
        "complaints" => (5.0 * noise(row + 300, 29)).floor(),
        "shoe_size" => noise(row + 700, 43),
        "country" => 1.0,
        _ => (row % 3) as f64,
    });
    let churned: Vec<bool> = x.rows().into_iter().map(|row| row[2] > 5.0 * row[0]).collect();

    let table = Table::new(x.view())?.with_categorical([4, 5])?;
    let data = Dataset::new(table, Target::classes(&churned))?;
    let selection = fewer::greedy(&data, Criterion::Mid, &Options::default(), &Context::default())?;

    let scores = selection.scores.unwrap_or_default();
    for ((name, score), reason) in NAMES.iter().zip(scores).zip(selection.reasons) {
        println!("{name:<12} {score:>7.4} bits  {}", reason.name());
    }
    Ok(())
}
