//! Turns arbitrary bytes into tables and settings: mostly sound ones, sometimes malformed.

use fewer::ndarray::{Array2, ShapeBuilder, s};
use fewer::{Binning, Dataset, Options, Result, Size, Table, Target};

const ODD_NUMBERS: [f64; 12] =
    [0.0, -0.0, -1.0, 1.0, 0.5, 5e-324, 1e-200, 1e15, 1e200, f64::MAX, f64::MIN, f64::NAN];

/// Bytes read as a row of choices. Once they run out, every choice is the first.
pub struct Tape<'a>(pub &'a [u8]);

impl Tape<'_> {
    pub fn below(&mut self, bound: usize) -> usize {
        self.0.split_off_first().map_or(0, |&byte| usize::from(byte) % bound)
    }

    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }

    pub fn flag(&mut self) -> bool {
        self.below(2) == 1
    }

    pub fn rarely(&mut self) -> bool {
        self.below(32) == 31
    }

    /// A count from 1 to `most`, or rarely an absurd one.
    pub fn count(&mut self, most: usize) -> usize {
        if self.rarely() { self.pick(&[0, 1 << 40, usize::MAX]) } else { 1 + self.below(most) }
    }

    /// The `usual` number, or at times an odd one.
    pub fn number(&mut self, usual: f64) -> f64 {
        match self.below(8) {
            7 if self.rarely() => f64::INFINITY,
            7 => self.pick(&ODD_NUMBERS),
            _ => usual,
        }
    }

    /// Mostly no positions; rarely one beyond the table.
    pub fn columns(&mut self, n_columns: usize) -> Vec<usize> {
        (0..self.pick(&[0, 0, 0, 1, 1, 2])).map(|_| self.count(n_columns).wrapping_sub(1)).collect()
    }

    pub fn size(&mut self) -> Size {
        if self.flag() { Size::Count(self.count(6)) } else { Size::Auto }
    }

    pub fn binning(&mut self) -> Binning {
        self.pick(&[Binning::Quantile, Binning::Uniform, Binning::Mdl])
    }

    pub fn options(&mut self, n_columns: usize) -> Options {
        Options {
            groups: None,
            size: self.size(),
            min_size: self.count(3).saturating_sub(1),
            alpha: self.number(0.05),
            include: self.columns(n_columns),
            exclude: self.columns(n_columns),
            binning: self.flag().then(|| self.binning()),
            n_bins: self.flag().then(|| self.count(255).saturating_add(1)),
            textbook: self.flag(),
        }
    }

    /// Values of some number of levels, which may lean on `signal`, on any scale, with oddities.
    fn values(&mut self, signal: &[f64], has_gaps: bool) -> Vec<f64> {
        let levels = self.pick(&[2, 1, 3, 9, 40, 1 << 30]);
        let (lean, scale) = (self.pick(&[0.0, 1.0, 100.0]), self.number(1.0));
        let (offset, odd) = (self.number(0.0), self.number(f64::NAN));
        let odd_rows = if has_gaps { self.pick(&[0, 0, 0, 1, 8]) } else { 0 };
        let mut state = self.below(256) as u64;
        let value = |signal: &f64| {
            state = state.wrapping_mul(0x5851_f42d_4c95_7f2d).wrapping_add(0x1405_7b7e_f767_814f);
            let plain = ((state >> 33) % levels) as f64 + lean * signal;
            let value = (offset + scale * plain).clamp(f64::MIN, f64::MAX);
            if state >> 20 & 15 < odd_rows { odd } else { value }
        };
        signal.iter().map(value).collect()
    }
}

/// Owns what a [`Dataset`] borrows.
pub struct Sample {
    pub values: Array2<f64>,
    pub categorical: Vec<usize>,
    pub target: Target,
    pub weights: Option<Vec<f64>>,
    layout: usize,
    bytes: Array2<i8>,
    sparse: (Vec<usize>, Vec<u32>, Vec<f64>),
}

impl Sample {
    pub fn new(tape: &mut Tape) -> Self {
        let n = tape.pick(&[8, 40, 40, 256]);
        let (n, p) = (1 + tape.below(n), 1 + tape.below(10));
        let (count, has_gaps) = (tape.pick(&[2, 2, 3, 5, 40]), tape.flag());
        let codes: Vec<u32> = (0..n as u32).map(|row| row * row / 3 % count).collect();
        let signal: Vec<f64> = codes.iter().map(|&code| code.into()).collect();
        let mut values = Array2::zeros((n, p).set_f(tape.flag()));
        for mut column in values.columns_mut() {
            column.iter_mut().zip(tape.values(&signal, has_gaps)).for_each(|(a, b)| *a = b);
        }
        let target = match tape.below(3) {
            _ if tape.rarely() => Target::None,
            _ if tape.rarely() => Target::Classes { codes, count: tape.count(50) },
            2 => Target::Numbers(tape.values(&signal, false)),
            _ => Target::Classes { codes, count: count as usize },
        };
        let mut sparse = (vec![0], Vec::new(), Vec::new());
        for column in values.columns() {
            for (row, &value) in (0..).zip(column).filter(|(_, value)| **value != 0.0) {
                sparse.1.push(row);
                sparse.2.push(value);
            }
            sparse.0.push(sparse.1.len());
        }
        if tape.rarely() {
            sparse.0[tape.below(p + 1)] = tape.count(255);
        }
        Self {
            categorical: tape.columns(p),
            weights: (tape.below(4) == 3).then(|| tape.values(&signal, false)),
            layout: tape.below(4),
            bytes: values.mapv(|value| value as i8),
            values,
            target,
            sparse,
        }
    }

    pub fn dataset(&self) -> Result<Dataset<'_>> {
        let (starts, rows, stored) = &self.sparse;
        let table = match self.layout {
            0 => Table::new(self.values.view()),
            1 => Table::new(self.values.slice(s![.., ..;-1])),
            2 => Table::from_sparse(self.values.nrows(), starts, rows, stored),
            _ => Table::from_blocks(vec![
                self.bytes.slice(s![.., ..1]).into(),
                self.values.slice(s![.., 1..]).into(),
            ]),
        };
        let data =
            Dataset::new(table?.with_categorical(self.categorical.clone())?, self.target.clone())?;
        match &self.weights {
            Some(weights) => data.with_weights(weights),
            None => Ok(data),
        }
    }
}
