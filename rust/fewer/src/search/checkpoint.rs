//! A file of scores, so that a search that was killed can resume.
//!
//! It is text. The first line holds the format's version and the job's fingerprint. Every other
//! line holds a subset's key, a fold and a score, and counts only once its newline is there.

use std::collections::HashMap;
use std::fs::{File, OpenOptions};
use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};

use crate::error::ensure;
use crate::{Error, Result};

const FORMAT: &str = "fewer checkpoint 1";
/// How often a subset is scored again to see if its scores are random.
const RETRIES: usize = 3;

pub(super) struct Checkpoint {
    file: File,
    path: PathBuf,
    scores: HashMap<(u128, usize), f64>,
    /// Whether this job is known to give the stored scores.
    pub is_verified: bool,
}

impl Checkpoint {
    /// Reads the file, or starts it. A file that is refused is not changed.
    pub fn open(path: &Path, fingerprint: &str) -> Result<Self> {
        let failed = |error| unusable(path, error);
        let mut options = OpenOptions::new();
        let mut file = options
            .read(true)
            .write(true)
            .create(true)
            .truncate(false)
            .open(path)
            .map_err(failed)?;
        let header = format!("{FORMAT} {}\n", fingerprint.escape_default());
        let mut reader = BufReader::new(&file);
        let mut line = Vec::new();
        (&mut reader).take(header.len() as u64).read_to_end(&mut line).map_err(failed)?;
        ensure!(
            header.as_bytes().starts_with(&line),
            "the checkpoint {} {}; delete it or name another file",
            path.display(),
            if line.starts_with(format!("{FORMAT} ").as_bytes()) {
                "is from another job: its data, estimator, scorer or folds differ"
            } else {
                "is not a checkpoint that this version of fewer wrote"
            }
        );
        let mut intact = if line.len() == header.len() { header.len() } else { 0 };
        let mut scores = HashMap::new();
        loop {
            line.clear();
            reader.read_until(b'\n', &mut line).map_err(failed)?;
            let Some((key, fold, score)) = parse(&line) else { break };
            scores.insert((key, fold), score);
            intact += line.len();
        }
        ensure!(
            reader.fill_buf().map_err(failed)?.is_empty(),
            "the checkpoint {} is damaged at byte {intact}; delete it or name another file",
            path.display()
        );
        // A file that is open for appending cannot be shortened on Windows.
        file.set_len(intact as u64).map_err(failed)?;
        file = OpenOptions::new().append(true).open(path).map_err(failed)?;
        if intact == 0 {
            file.write_all(header.as_bytes()).map_err(failed)?;
        }
        Ok(Self { file, path: path.into(), is_verified: scores.is_empty(), scores })
    }

    /// Fails unless `rescore` gives a subset's `stored` scores, or differs from them about as much
    /// as it does from run to run, as a model without a seed does.
    pub fn verify<E: From<Error>>(
        &mut self,
        stored: &[f64],
        mut rescore: impl FnMut() -> Result<Vec<f64>, E>,
    ) -> Result<(), E> {
        let distance =
            |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| (a - b).abs()).sum::<f64>();
        let fresh = rescore()?;
        let difference = distance(stored, &fresh);
        let mut allowed = 1e-6 * stored.iter().map(|score| score.abs()).sum::<f64>();
        for _ in 0..RETRIES {
            if difference > allowed {
                allowed = allowed.max(3.0 * distance(&fresh, &rescore()?));
            }
        }
        ensure!(
            difference <= allowed,
            "the checkpoint {} is from another job: a stored subset scores differently now; \
             delete it or name another file",
            self.path.display()
        );
        self.is_verified = true;
        Ok(())
    }

    /// A score from an earlier run.
    pub fn get(&self, key: u128, fold: usize) -> Option<f64> {
        self.scores.get(&(key, fold)).copied()
    }

    /// Hands a score to the system at once and in one piece, so that it outlives the process.
    pub fn append(&mut self, key: u128, fold: usize, score: f64) -> Result<()> {
        let line = format!("{key:032x} {fold} {score:?}\n");
        self.file.write_all(line.as_bytes()).map_err(|error| unusable(&self.path, error))
    }
}

fn parse(line: &[u8]) -> Option<(u128, usize, f64)> {
    let (key, rest) = str::from_utf8(line).ok()?.strip_suffix('\n')?.split_once(' ')?;
    let (fold, score) = rest.split_once(' ')?;
    let score = score.parse().ok().filter(|score: &f64| score.is_finite())?;
    Some((u128::from_str_radix(key, 16).ok()?, fold.parse().ok()?, score))
}

fn unusable(path: &Path, error: io::Error) -> Error {
    Error::Invalid(format!("cannot use the checkpoint {}: {error}", path.display()))
}
