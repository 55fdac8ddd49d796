//! Calls of every public entry point, described by arbitrary bytes. The property tests and the
//! fuzz targets share them. Each job may return an error; it panics on an invalid result.

mod tape;

use std::fs;

use fewer::info::{self, Pairwise, Variables};
use fewer::ndarray::s;
use fewer::objectives::{CrossValidated, Fold, Model, Objective, Scorer, from_fn};
use fewer::partitioned::{Partitioned, Visit};
use fewer::search::*;
use fewer::*;
use tape::{Sample, Tape};

fn check(selection: &Selection, n_columns: usize, include: &[usize], exclude: &[usize]) {
    let Selection { picks, reasons, .. } = selection;
    assert_eq!(reasons.len(), n_columns);
    let mut sorted = picks.clone();
    sorted.sort_unstable();
    let is_kept = |&j: &usize| matches!(reasons[j], Reason::Selected | Reason::Included);
    assert_eq!(sorted, Vec::from_iter((0..n_columns).filter(is_kept)), "{selection:?}");
    assert!(include.iter().all(|column| picks.contains(column)), "{selection:?}");
    assert!(!exclude.iter().any(|column| picks.contains(column)), "{selection:?}");
    let mut related = reasons.iter().filter_map(|reason| reason.related_to());
    assert!(related.all(|column| picks.contains(&column)), "{selection:?}");
    assert!(!selection.scores.iter().flatten().any(|score| score.is_nan()), "{selection:?}");
    assert!(selection.pvalues.iter().flatten().all(|p| (0.0..=1.0).contains(p)), "{selection:?}");
}

/// A filter, on rows in memory or in a stream.
pub fn filter(bytes: &[u8]) -> Result<()> {
    use Criterion::*;
    let tape = &mut Tape(bytes);
    let (method, sample, context) = (tape.below(16), Sample::new(tape), &Context::default());
    let (n, p) = sample.values.dim();
    let (data, options, batch) = (sample.dataset()?, &tape.options(p), 1 + tape.below(n));
    let batches = |_: &[usize], visit: Visit| {
        (0..n).step_by(batch).try_for_each(|start| {
            let rows = start..n.min(start + batch);
            let target = match &sample.target {
                Target::Classes { codes, count } => {
                    Target::Classes { codes: codes[rows.clone()].into(), count: *count }
                }
                Target::Numbers(numbers) => Target::Numbers(numbers[rows.clone()].into()),
                Target::None => Target::None,
            };
            let table = Table::new(sample.values.slice(s![rows, ..]))?;
            visit(&Dataset::new(table.with_categorical(sample.categorical.clone())?, target)?)
        })
    };
    let stream = (tape.below(4) == 3).then(|| Partitioned::stream(&batches, (n, p), context));
    let stream = stream.transpose()?;
    let source: &dyn Source = if let Some(stream) = &stream { stream } else { &data };
    let sampling = Sampling { rows: tape.flag().then(|| tape.count(n)), seed: 0 };
    let selection = match method {
        0..3 => {
            let criterion = tape.pick(&[Mid, Miq, Fcd, Fcq, Cmim, Jmi, Jmim, Disr]);
            greedy(source, criterion, options, context)?
        }
        3..7 => {
            let threshold = tape.flag().then(|| tape.number(0.1));
            rank(source, tape.pick(Score::NAMES).1, threshold, options, context)?
        }
        7 => fcbf(source, tape.number(0.0), options, context)?,
        8 => cfs(source, any_search(tape, p), tape.flag(), options, context)?.selection,
        9 => relieff(source, tape.count(12), sampling, options, context)?,
        10 => multisurf(source, sampling, options, context)?,
        11 => {
            let class = |row| (row % 3 > 0).then_some(row as u32 % 2 * u32::MAX);
            let classes = tape.flag().then(|| Vec::from_iter((tape.rarely().into()..n).map(class)));
            laplacian_score(source, tape.count(12), classes.as_deref(), sampling, options, context)?
        }
        12 => entropy_rank(source, sampling, options, context)?,
        13 => principal_features(source, options, context)?,
        _ => auto_select(source, options, context)?.selection,
    };
    check(&selection, p, &options.include, &options.exclude);
    if let Size::Count(count) = options.size {
        assert!(selection.picks.len() <= count);
    }
    Ok(())
}

/// Binning and the information measures.
pub fn measure(bytes: &[u8]) -> Result<()> {
    let tape = &mut Tape(bytes);
    let (sample, context) = (Sample::new(tape), &Context::default());
    let (data, p) = (sample.dataset()?, sample.values.ncols());
    let n_bins = tape.flag().then(|| tape.count(255).saturating_add(1));
    let is_bits = |bits: f64| assert!(bits >= 0.0, "{bits} bits");
    match tape.below(5) {
        0 => {
            let bins = discretize(&data, tape.binning(), n_bins, context)?;
            for cuts in bins.iter().map(Bins::cuts) {
                assert!(cuts.is_sorted_by(|a, b| a < b) && cuts.iter().all(|cut| cut.is_finite()));
            }
            encode(data.table(), &bins, context)?;
        }
        1 => {
            let bins = Bins::new(sample.values.column(0).to_vec(), tape.flag());
            assert!(sample.values.iter().all(|&x| (bins.level(x) as usize) < bins.n_levels()));
        }
        2 => {
            use Pairwise::*;
            let measure = tape.pick(&[MutualInformation, SymmetricUncertainty, ConditionalEntropy]);
            info::pairwise(&data, measure, n_bins, context)?.into_iter().for_each(is_bits);
        }
        3 => {
            let [first, last] = [0, p - 1].map(|j| sample.values.column(j).to_vec());
            is_bits(info::kl_divergence(&first, &last)?);
        }
        _ => {
            let variables = Variables::new(&data, n_bins, context)?;
            let [x, y, given] = [(); 3].map(|()| tape.columns(p));
            is_bits(variables.entropy(&x, &given)?);
            is_bits(variables.mutual_information(&x, &y, &given)?);
            is_bits(variables.symmetric_uncertainty(&x, &y)?);
            is_bits(variables.kl_divergence(&x, tape.count(255))?);
        }
    }
    Ok(())
}

/// A search over a measure, a model or a closure, or an elimination.
pub fn search(bytes: &[u8]) -> Result<()> {
    use Measure::*;
    let tape = &mut Tape(bytes);
    let (kind, sample, context) = (tape.below(8), Sample::new(tape), &Context::default());
    let (data, p) = (sample.dataset()?, sample.values.ncols());
    let (size, min_size) = (tape.size(), tape.count(3).saturating_sub(1));
    let (include, exclude) = (tape.columns(p), tape.columns(p));
    let groups: Vec<Vec<usize>> = (0..tape.pick(&[0, 0, 1, 2])).map(|_| tape.columns(p)).collect();
    let scorer = any_scorer(tape, data.target());
    let mut objective: Box<dyn Objective<Error = Error>> = match kind {
        0 => {
            let worth: Vec<f64> = (0..p).map(|j| tape.number(j as f64)).collect();
            let sum = from_fn(p, move |columns| columns.iter().map(|&j| worth[j]).sum());
            Box::new(if tape.flag() { sum.monotone() } else { sum })
        }
        1..3 => {
            let options = Options { exclude: exclude.clone(), ..tape.options(p) };
            let measure = tape.pick(&[Cfs, Consistency, Information, Mahalanobis, Bhattacharyya]);
            measure.on(&data, &options, context)?
        }
        3..7 => {
            let (model, folds) = (any_model(tape), any_folds(tape, &data)?);
            let model = CrossValidated::new(&data, model, scorer, &folds, context)?;
            Box::new(model.standardized(tape.flag()))
        }
        _ => {
            let (c, standardized) = (tape.number(1.0), tape.flag());
            let svm = LinearSvm { c, standardized, scorer: Some(scorer), ..LinearSvm::default() };
            let paces = [Pace::Count(tape.count(3)), Pace::Share(tape.number(0.3))];
            let rfe = Rfe { size, min_size, pace: tape.pick(&paces), include, exclude, groups };
            let selection = svm.eliminate(&data, &rfe, &any_folds(tape, &data)?, context)?;
            check(&selection, p, &rfe.include, &rfe.exclude);
            return Ok(());
        }
    };
    let search = any_search(tape, p).size(size).min_size(min_size).groups(groups);
    let search = search.include(include.clone()).exclude(exclude.clone());
    check(&search.run(&mut *objective, context)?.selection, p, &include, &exclude);
    Ok(())
}

/// A search that resumes from a file which holds its own first line and then `bytes`.
pub fn resume(bytes: &[u8]) -> Result<()> {
    let name = format!("fewer-{}-{:?}", std::process::id(), std::thread::current().id());
    let path = std::env::temp_dir().join(name);
    let search = SubsetSearch::new(Forward { floating: true }).checkpoint(&path, "job");
    let run = || search.run(&mut from_fn(4, |set| set[0] as f64), &Context::default());
    run().expect("a new checkpoint");
    let mut text = fs::read(&path).unwrap();
    // The first byte says how much of the true file stays.
    text.truncate(bytes.first().map_or(0, |&kept| kept.into()));
    text.extend(bytes.iter().skip(1));
    fs::write(&path, &text).unwrap();
    let (outcome, after) = (run(), fs::read(&path).unwrap());
    fs::remove_file(&path).unwrap();
    assert!(outcome.is_ok() || after.starts_with(&text), "a refused file was changed");
    check(&outcome?.selection, 4, &[], &[]);
    Ok(())
}

fn any_search(tape: &mut Tape, p: usize) -> SubsetSearch<Box<dyn Search>> {
    // An absurd number of steps is a request to run for ever, so those stay small.
    let (count, steps, number) = (tape.count(4), tape.below(20), tape.number(0.5));
    let search: Box<dyn Search> = match tape.below(12) {
        0 => Box::new(Forward { floating: tape.flag() }),
        1 => Box::new(Backward { floating: tape.flag() }),
        2 => Box::new(PlusMinus { plus: count, minus: tape.count(4) }),
        3 => Box::new(Bidirectional),
        4 => Box::new(Beam { width: count }),
        5 => Box::new(BestFirst { patience: count }),
        6 => Box::new(Exhaustive),
        7 => Box::new(BranchAndBound),
        8 => Box::new(LasVegas { draws: steps }),
        9 => Box::new(HillClimbing { restarts: tape.below(3), patience: steps }),
        10 => Box::new(Annealing { steps, restarts: tape.below(3), temperature: number }),
        _ => Box::new(Genetic { population: count, generations: steps, mutation: number }),
    };
    let has_costs = tape.below(4) == 3;
    SubsetSearch::new(search)
        .costs(has_costs.then(|| (0..p).map(|j| tape.number(j as f64)).collect()))
        .budget(has_costs.then(|| tape.number(5.0)))
        .tol(tape.flag().then(|| tape.number(0.01)))
        .max_evaluations(tape.flag().then(|| tape.count(60)))
        .race(tape.flag())
}

fn any_model(tape: &mut Tape) -> Model {
    let (first, second) = (tape.flag(), tape.flag());
    match tape.below(6) {
        0 => Model::LeastSquares { intercept: first, cutoff: tape.number(1e-6) },
        1 => Model::Ridge { alpha: tape.number(1.0), intercept: first },
        2 => Model::Discriminant { cutoff: tape.number(1e-4), unbiased: first },
        3 => Model::NaiveBayes { smoothing: tape.number(1e-9) },
        4 => Model::Neighbors { count: tape.count(5), weighted: first, manhattan: second },
        _ => Model::Logistic { c: tape.number(1.0), intercept: first, balanced: second },
    }
}

fn any_scorer(tape: &mut Tape, target: &Target) -> Scorer {
    use Scorer::*;
    let f1 = F1 { positive: tape.count(2).wrapping_sub(1) };
    if matches!(target, Target::Numbers(_)) == tape.rarely() {
        let of_labels = tape.pick(&[Accuracy, BalancedAccuracy, f1, F1Macro, F1Weighted]);
        tape.pick(&[of_labels, of_labels, of_labels, RocAuc, RocAucOneVsRest, LogLoss])
    } else {
        tape.pick(&[R2, SquaredError, RootSquaredError, AbsoluteError])
    }
}

fn any_folds(tape: &mut Tape, data: &Dataset) -> Result<Vec<Fold>> {
    let mut folds = Fold::deal(data, tape.count(3).saturating_add(1))?;
    let (row, length) = (tape.count(8) as u32, tape.below(4));
    match tape.below(8) {
        5 => folds[0].train.push(row),
        6 => folds[0].train.truncate(length),
        7 => folds[0].test.truncate(length),
        _ => {}
    }
    Ok(folds)
}
