//! Samples, and the table of their medians.

use std::collections::HashSet;
use std::fmt;
use std::time::{Duration, Instant};

/// The size that the others are compared with.
const BASELINE: usize = 1000;
const MOST_SAMPLES: usize = 1000;
const FEWEST_SAMPLES: usize = 3;
const TIME_PER_CASE: Duration = Duration::from_millis(400);

#[derive(Default)]
pub struct Report(Vec<(usize, Sheet)>);

/// The samples from one board, by case, in the order first taken.
#[derive(Default)]
pub struct Sheet(Vec<(String, Vec<f64>)>);

impl Report {
    pub fn sheet(&mut self, cards: usize) -> &mut Sheet {
        &mut self.0.push_mut((cards, Sheet::default())).1
    }
}

impl Sheet {
    /// A figure other than a time in milliseconds names its unit in `case`.
    pub fn record(&mut self, case: &str, figure: f64) {
        match self.0.iter_mut().find(|(known, _)| known == case) {
            Some((_, samples)) => samples.push(figure),
            None => self.0.push((case.to_owned(), vec![figure])),
        }
    }

    pub fn record_time(&mut self, case: &str, time: Duration) {
        self.record(case, time.as_secs_f64() * 1000.0);
    }

    pub async fn time<T>(&mut self, case: &str, work: impl Future<Output = T>) -> T {
        let began = Instant::now();
        let outcome = work.await;
        self.record_time(case, began.elapsed());
        outcome
    }

    pub fn cases(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(|(case, _)| case.as_str())
    }

    fn median(&self, case: &str) -> Option<f64> {
        self.0
            .iter()
            .find(|(known, _)| known == case)
            .map(|(_, samples)| percentile(samples.clone(), 50))
    }
}

pub fn percentile(mut samples: Vec<f64>, percent: usize) -> f64 {
    samples.sort_by(f64::total_cmp);
    samples[samples.len() * percent / 100]
}

/// Counts rounds until there are enough, or the time for so many `cases` is up.
pub fn rounds(cases: u32) -> impl Iterator<Item = usize> {
    let began = Instant::now();
    (0..MOST_SAMPLES).take_while(move |&round| round < FEWEST_SAMPLES || began.elapsed() < TIME_PER_CASE * cases)
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let sizes: Vec<_> = self.0.iter().map(|(cards, _)| format!("{cards} cards")).collect();
        writeln!(
            f,
            "| Median, ms | {} | Growth |\n|---|{}--:|",
            sizes.join(" | "),
            "--:|".repeat(sizes.len())
        )?;
        let mut listed = HashSet::new();
        for case in self
            .0
            .iter()
            .flat_map(|(_, sheet)| sheet.cases())
            .filter(|case| listed.insert(*case))
        {
            let medians: Vec<_> = self
                .0
                .iter()
                .map(|(cards, sheet)| (*cards, sheet.median(case)))
                .collect();
            let baseline = medians
                .iter()
                .find(|(cards, _)| *cards == BASELINE)
                .and_then(|(_, median)| *median);
            let largest = medians
                .iter()
                .max_by_key(|(cards, _)| *cards)
                .and_then(|(_, median)| *median);
            let growth = baseline
                .zip(largest)
                .filter(|(small, _)| *small > 0.0)
                .map(|(small, large)| large / small);
            let cells: Vec<_> = medians
                .iter()
                .map(|(_, median)| median.map(rounded).unwrap_or_default())
                .collect();
            let growth = growth.map(|growth| format!("{growth:.1}x")).unwrap_or_default();
            writeln!(f, "| {case} | {} | {growth} |", cells.join(" | "))?;
        }
        Ok(())
    }
}

fn rounded(figure: f64) -> String {
    let decimals = [100.0, 10.0, 1.0]
        .iter()
        .filter(|&&threshold| figure < threshold)
        .count();
    format!("{figure:.decimals$}")
}
