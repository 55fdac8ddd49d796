//! A genetic algorithm over subsets.

use std::cmp::Ordering;

use rand::RngExt;
use rand::seq::{IndexedRandom, SliceRandom};

use super::driver::Change;
use super::records::Node;
use super::{Driver, Halt, Search};
use crate::Result;
use crate::error::ensure;
use crate::memory::room;

/// After this many generations without a better subset, the population has converged.
const CONVERGED: usize = 8;

/// Breeds subsets by tournaments, uniform crossover and mutation. The best of parents and children
/// survive, and a population that has converged restarts around its best member.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Genetic {
    /// How many subsets live at a time.
    pub population: usize,
    /// How many times they breed.
    pub generations: usize,
    /// The chance that a child gains a random column, and also that it loses one.
    pub mutation: f64,
}

impl Default for Genetic {
    fn default() -> Self {
        Self { population: 20, generations: 100, mutation: 0.8 }
    }
}

impl Search for Genetic {
    fn explore(&self, driver: &mut Driver) -> Result<(), Halt> {
        let Self { population: count, generations, mutation } = *self;
        ensure!(
            (2..=1_000_000).contains(&count),
            "the population must be from 2 to 1,000,000; got {count}"
        );
        ensure!(
            (0.0..=1.0).contains(&mutation),
            "the mutation rate must be from 0 to 1; got {mutation}"
        );
        // A generation is held as parents, as children, and as the children's columns.
        room::<usize>(&[3, count, driver.space.floor])?;
        let founder = |_| driver.scorebook.check().map(|()| driver.random_start());
        let founders = (0..count).map(founder).collect::<Result<_>>()?;
        let mut population = self.select(driver, Vec::new(), founders)?;
        let mut stale = 0;
        for _ in 0..generations {
            let Some(best) = population.first().cloned() else { break };
            let restart = stale >= CONVERGED;
            let breed = |_| {
                driver.scorebook.check()?;
                if restart {
                    let stranger = driver.random_start();
                    return Ok(self.child(driver, &best.units, &stranger));
                }
                // The population is ranked, so the lower of two places wins a tournament.
                let mut place = || driver.rng.random_range(0..population.len());
                let (a, b) = (place().min(place()), place().min(place()));
                Ok(self.child(driver, &population[a].units, &population[b].units))
            };
            let children = (0..count).map(breed).collect::<Result<_>>()?;
            population.truncate(if restart { 1 } else { count });
            population = self.select(driver, population, children)?;
            let improved = driver.records.fitness(&population[0]) > driver.records.fitness(&best);
            stale = if improved || restart { 0 } else { stale + 1 };
        }
        Ok(())
    }
}

impl Genetic {
    /// Takes what both parents have and half of the rest, mutates it, and fits it to the limits.
    fn child(&self, driver: &mut Driver, a: &[usize], b: &[usize]) -> Vec<usize> {
        let (space, rng) = (&mut driver.space, &mut driver.rng);
        let (mut units, mut disputed): (Vec<usize>, Vec<usize>) =
            a.iter().partition(|unit| b.binary_search(unit).is_ok());
        disputed.extend(b.iter().filter(|unit| a.binary_search(unit).is_err()));
        units.shuffle(rng);
        disputed.shuffle(rng);
        let mut size = units.len() + disputed.iter().filter(|_| rng.random_bool(0.5)).count();
        units.extend(disputed);
        if size > 0 && rng.random_bool(self.mutation) {
            units.remove(rng.random_range(0..size));
            size -= 1;
        }
        if rng.random_bool(self.mutation)
            && let Some(&new) = space.outside(&units).choose(rng)
        {
            units.insert(0, new);
            size += 1;
        }
        space.draw(&units, size.clamp(space.floor, space.ceiling), rng)
    }

    /// The best distinct subsets among the living and the newborn, best first.
    fn select(
        &self,
        driver: &mut Driver,
        mut population: Vec<Node>,
        newborn: Vec<Vec<usize>>,
    ) -> Result<Vec<Node>, Halt> {
        let changes = newborn.into_iter().map(Change::AddAll).collect();
        let scored = driver.evaluate(&[], changes, self.population / 2)?;
        population.extend(scored.iter().map(|one| driver.node(&[], one)));
        driver.visit_leader();
        let mut ranked: Vec<_> =
            population.into_iter().map(|node| (driver.records.fitness(&node), node)).collect();
        ranked.sort_by(|(own, a), (other, b)| {
            other.partial_cmp(own).unwrap_or(Ordering::Equal).then_with(|| a.units.cmp(&b.units))
        });
        ranked.dedup_by(|(_, a), (_, b)| a.units == b.units);
        Ok(ranked.into_iter().take(self.population).map(|(_, node)| node).collect())
    }
}
