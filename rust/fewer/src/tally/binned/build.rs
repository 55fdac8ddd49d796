//! Bins the rows of a dataset into blocks.

use super::{Binned, Block, Column, Run, Store};
use crate::binning::Bins;
use crate::kernels::planes::{Cuts, DIGITS, Digits, encode, n_digits};
use crate::kernels::{self, LANES};
use crate::memory::{Buffer, zeros};
use crate::table::{Tile, tasks};
use crate::tally::Labels;
use crate::tally::stripes::{Stripe, stripes};
use crate::{Context, Dataset, Result, Table};

/// A block's planes of one column and of a pivot fit the second-level cache together.
const BLOCK_ROWS: usize = 1 << 16;
/// Classes of this many rows on average are long enough for vectors to run along them.
const LONG_RUN: usize = 1024;
/// A sparse table with more than one entry in this many cells counts faster as planes.
const DENSE_ENOUGH: usize = 16;

impl Binned {
    /// All of a dataset in bins.
    pub fn new(data: &Dataset, bins: &[Bins], labels: &Labels, context: &Context) -> Result<Self> {
        let table = data.table();
        let cells = table.n_rows() * table.n_columns();
        let sparse =
            table.as_sparse().is_some_and(|sparse| sparse.n_entries() * DENSE_ENOUGH < cells);
        let mut binned =
            Self::laid_out(bins, labels, data.rows().len(), data.weights().is_some(), sparse);
        binned.append(data, bins, labels, context)?;
        Ok(binned)
    }

    /// Ready for `n_rows` unweighted rows, which may come in several parts.
    pub fn empty(bins: &[Bins], labels: &Labels, n_rows: usize) -> Self {
        Self::laid_out(bins, labels, n_rows, false, false)
    }

    fn laid_out(
        bins: &[Bins],
        labels: &Labels,
        n_rows: usize,
        weighted: bool,
        sparse: bool,
    ) -> Self {
        // Each class is padded to whole words, which must not swamp the rows.
        let packs = n_rows.min(BLOCK_ROWS) >= 4 * labels.count;
        let mut used = [0; 4];
        let column = |bins: &Bins| {
            let n_levels = bins.n_levels();
            let (store, size) = match n_levels {
                _ if sparse => (Store::Entries, 1),
                _ if n_levels == 1 || (packs && n_digits(n_levels) <= DIGITS) => {
                    (Store::Planes, n_digits(n_levels))
                }
                ..=256 => (Store::Bytes, 1),
                _ => (Store::Codes, 1),
            };
            used[store as usize] += size;
            let zero = if sparse { bins.level(0.0) } else { 0 };
            Column { n_levels: n_levels as u32, zero, store, index: used[store as usize] - size }
        };
        let columns = bins.iter().map(column).collect();
        Self {
            n_rows: 0,
            n_classes: labels.count,
            weighted,
            columns,
            used,
            blocks: Vec::new(),
            pivots: Default::default(),
        }
    }

    pub fn append(
        &mut self,
        data: &Dataset,
        bins: &[Bins],
        labels: &Labels,
        context: &Context,
    ) -> Result<()> {
        let (table, columns, used) = (data.table(), &self.columns, self.used);
        let sparse = used[Store::Entries as usize] > 0;
        let stripes = stripes(data, labels, if sparse { usize::MAX } else { BLOCK_ROWS }, context)?;
        let mut blocks = stripes
            .iter()
            .map(|stripe| Block::empty(data, stripe, used))
            .collect::<Result<Vec<_>>>()?;
        if sparse {
            blocks[0].entries = entries(data, &stripes[0], bins, context)?;
        } else {
            let held = |store| -> Vec<usize> {
                (0..columns.len())
                    .filter(|&j| columns[j].store == store && columns[j].n_levels > 1)
                    .collect()
            };
            let filler = Filler { table, stripes: &stripes, bins, context };
            filler.planes(&held(Store::Planes), &mut blocks)?;
            filler.codes(
                &held(Store::Bytes),
                blocks.iter_mut().map(|b| &mut b.bytes[..]),
                |level| level as u8,
            )?;
            filler.codes(
                &held(Store::Codes),
                blocks.iter_mut().map(|b| &mut b.codes[..]),
                |level| level,
            )?;
        }
        self.n_rows += data.rows().len();
        self.blocks.append(&mut blocks);
        Ok(())
    }

    /// Roughly the bytes that it occupies.
    pub fn size(&self) -> usize {
        let of_block =
            |block: &Block| 8 * block.planes.len() + block.bytes.len() + 4 * block.codes.len();
        self.blocks.iter().map(of_block).sum()
    }
}

impl Block {
    /// Room for `used[store]` planes or columns of each kind.
    fn empty(data: &Dataset, stripe: &Stripe, used: [usize; 4]) -> Result<Self> {
        let n_rows = stripe.rows.len();
        let multiple = if n_rows >= LONG_RUN * stripe.runs.len() { LANES } else { 1 };
        let mut words = 0;
        let run = |(class, positions): &(u32, std::ops::Range<usize>)| {
            let start = words;
            words += positions.len().div_ceil(64).next_multiple_of(multiple);
            Run { class: *class, positions: positions.clone(), words: start..words }
        };
        let runs = stripe.runs.iter().map(run).collect();
        let words = if n_rows >= LONG_RUN { words.next_multiple_of(LANES) } else { words };
        let weights =
            data.weights().map(|all| stripe.rows.iter().map(|&row| all[row as usize]).collect());
        Ok(Self {
            n_rows,
            runs,
            words,
            weights: weights.unwrap_or_default(),
            planes: Buffer::zeros(used[Store::Planes as usize] * words)?,
            bytes: Buffer::zeros(used[Store::Bytes as usize] * n_rows)?,
            codes: Buffer::zeros(used[Store::Codes as usize] * n_rows)?,
            entries: Vec::new(),
        })
    }
}

fn entries(
    data: &Dataset,
    stripe: &Stripe,
    bins: &[Bins],
    context: &Context,
) -> Result<Vec<Vec<(u32, u32)>>> {
    let mut position: Vec<u32> = zeros(data.table().n_rows())?;
    stripe.rows.iter().zip(0..).for_each(|(&row, at)| position[row as usize] = at);
    let columns: Vec<usize> = (0..bins.len()).collect();
    data.map_columns(
        &columns,
        4,
        context,
        || (),
        |(), column, stored| {
            let bins = &bins[column];
            let zero = bins.level(0.0);
            let mut entries =
                Vec::with_capacity(if bins.n_levels() > 1 { stored.rows.len() } else { 0 });
            for (row, value) in stored.entries() {
                let level = bins.level(value);
                if level != zero {
                    entries.push((position[row as usize], level));
                }
            }
            Ok(entries)
        },
    )
}

struct Filler<'a> {
    table: &'a Table<'a>,
    stripes: &'a [Stripe],
    bins: &'a [Bins],
    context: &'a Context<'a>,
}

impl Filler<'_> {
    fn work(&self, columns: &[usize]) -> usize {
        self.stripes.iter().map(|stripe| stripe.rows.len() * columns.len()).sum()
    }

    fn codes<'b, T: Send + 'b>(
        &self,
        columns: &[usize],
        blocks: impl Iterator<Item = &'b mut [T]> + Send,
        narrow: impl Fn(u32) -> T + Sync,
    ) -> Result<()> {
        let tasks = self.stripes.iter().zip(blocks).flat_map(|(stripe, codes)| {
            let parts = codes.chunks_mut(2 * LANES * stripe.rows.len());
            columns
                .chunks(2 * LANES)
                .zip(parts)
                .map(move |(panel, codes)| (&stripe.rows, panel, codes))
        });
        self.context.for_each(
            3 * self.work(columns),
            tasks,
            Tile::default,
            |tile, (rows, panel, codes)| {
                for (piece, some) in rows.chunks(128).enumerate() {
                    let (values, stride) = tile.read(self.table, panel, some)?;
                    for (j, (codes, &column)) in codes.chunks_mut(rows.len()).zip(panel).enumerate()
                    {
                        let bins = &self.bins[column];
                        for (code, row) in
                            codes[piece * 128..].iter_mut().zip(values.chunks(stride))
                        {
                            *code = narrow(bins.level(row[j / LANES][j % LANES]));
                        }
                    }
                }
                Ok(())
            },
        )
    }

    fn planes(&self, columns: &[usize], blocks: &mut [Block]) -> Result<()> {
        let n_planes = |columns: &[usize]| -> usize {
            columns.iter().map(|&j| n_digits(self.bins[j].n_levels())).sum()
        };
        let order = |(stripe, block): (_, &Block)| -> Vec<_> {
            let words = Stripe::pieces(stripe, 64).into_iter();
            words.map(|((run, k), rows)| (block.runs[run].words.start + k, rows)).collect()
        };
        let orders: Vec<_> = self.stripes.iter().zip(&*blocks).map(order).collect();
        let mut jobs = Vec::new();
        for (order, Block { n_rows, words, planes, .. }) in orders.iter().zip(blocks) {
            let mut rest = &mut planes[..];
            for chunk in tasks(self.table, columns, *n_rows) {
                let bits =
                    rest.split_off_mut(..n_planes(chunk) * *words).expect("sized for these planes");
                jobs.push((&order[..], *words, chunk, bits));
            }
        }
        let work = self.work(columns) / 2;
        self.context.for_each(
            work,
            jobs.into_iter(),
            Tile::default,
            |tile, (order, words, chunk, mut bits)| {
                for panel in chunk.chunks(self.table.panel_width()) {
                    let bits = bits
                        .split_off_mut(..n_planes(panel) * words)
                        .expect("sized for these planes");
                    self.encode(tile, panel, order, (bits, words))?;
                }
                Ok(())
            },
        )
    }

    /// Fills the planes of a panel of columns, which are each `words` long. `order` has each word's
    /// rows.
    fn encode(
        &self,
        tile: &mut Tile,
        panel: &[usize],
        order: &[(usize, &[u32])],
        (bits, words): (&mut [u64], usize),
    ) -> Result<()> {
        let groups: Vec<Cuts> = panel.chunks(LANES).map(|group| cuts(group, self.bins)).collect();
        let mut digits = vec![Digits::default(); groups.len()];
        let places = |(j, &column): (usize, &usize)| {
            let count = n_digits(self.bins[column].n_levels());
            (0..count).map(move |digit| (j / LANES * DIGITS + digit) * LANES + j % LANES)
        };
        let places: Vec<usize> = panel.iter().enumerate().flat_map(places).collect();
        let height = Tile::height(panel.len());
        let pieces = order.iter().flat_map(|&(word, all)| {
            let pieces = all.chunks(height).enumerate();
            pieces.map(move |(k, rows)| ((word, k * height, (k + 1) * height >= all.len()), rows))
        });
        tile.each(self.table, panel, pieces, |(word, first_bit, is_last), rows| {
            encode(kernels::level(), rows, first_bit, &groups, &mut digits);
            if is_last {
                let digits = digits.as_flattened().as_flattened();
                let planes = bits.chunks_exact_mut(words).zip(&places);
                planes.for_each(|(plane, &place)| plane[word] = digits[place]);
            }
        })
    }
}

/// The cuts of up to [`LANES`] columns, side by side.
fn cuts(columns: &[usize], bins: &[Bins]) -> Cuts {
    let own = || columns.iter().map(|&column| &bins[column]);
    let most = own().map(|bins| bins.cuts().len()).max().unwrap_or(0);
    let (mut cuts, mut gap_levels) = (vec![[f64::INFINITY; LANES]; most], [0; LANES]);
    for (lane, bins) in own().enumerate() {
        cuts.iter_mut().zip(bins.cuts()).for_each(|(slot, &cut)| slot[lane] = cut);
        gap_levels[lane] = bins.level(f64::NAN).into();
    }
    Cuts { cuts, gap_levels: own().any(Bins::has_gaps).then_some(gap_levels) }
}
