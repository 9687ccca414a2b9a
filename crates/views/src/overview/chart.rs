//! The chart of live annotations by key.

use api::overview::Chart;
use model::{GlobalId, StepId};
use plotters::prelude::*;
use rustc_hash::FxHashMap;

use super::View;
use super::copy_counts::CopyCounts;
use super::lines::short_key;
use trail::{Error, Result};

const MAX_SAMPLES: usize = 120;
/// The last one takes every further key.
const MAX_SERIES: usize = 4;
/// Above this, a linear scale would flatten the pragmas.
const MAX_LINEAR: u32 = 30;
const SIZE: (u32, u32) = (960, 400);

pub fn chart(view: &View, scope: Option<GlobalId>) -> Result<Chart> {
    let changed = view.steps_in(scope, false);
    let samples = changed.len().min(MAX_SAMPLES);
    let steps: Vec<_> = (0..samples).map(|at| changed[at * (changed.len() - 1) / (samples - 1).max(1)]).collect();
    let series = series(view, scope, &steps)?;
    let most = series.iter().flat_map(|(_, counts)| counts).copied().max().unwrap_or(0);
    let logarithmic = most > MAX_LINEAR;
    let height = |count: u32| if logarithmic { f64::from(count).ln_1p() } else { f64::from(count) };
    let lines: Vec<Vec<_>> = series.iter().map(|(_, counts)| counts.iter().copied().map(height).collect()).collect();
    let svg = draw(&lines, height(most.max(1)))
        .map_err(|error| Error::damaged(format!("its chart cannot be drawn ({error})")))?;
    Ok(Chart { svg, steps, series, logarithmic })
}

fn series(view: &View, scope: Option<GlobalId>, steps: &[StepId]) -> Result<Vec<(String, Vec<u32>)>> {
    let copies = scope.map(|function| CopyCounts::of(view, function)).transpose()?;
    let mut keys = FxHashMap::default();
    for (id, annotation) in view.annotations_in(scope) {
        let new = || (view.interest(id), 0, short_key(annotation), vec![0_i64; steps.len() + 1]);
        let (interest, size, _, differences) = keys.entry(&annotation.key).or_insert_with(new);
        (*interest, *size) = (view.interest(id).min(*interest), *size + 1);
        let lifetime = [(annotation.born, 1), (annotation.ended.unwrap_or(StepId(u32::MAX)), 0)];
        let mut alive = 0;
        for &(step, count) in copies.as_ref().map_or(&lifetime[..], |copies| copies.changes(id)) {
            let now = i64::from(count > 0);
            differences[steps.partition_point(|&sample| sample < step)] += now - std::mem::replace(&mut alive, now);
        }
    }
    let mut keys: Vec<_> = keys.into_values().collect();
    keys.sort_by(|one, other| (one.0, other.1, &one.2).cmp(&(other.0, one.1, &other.2)));
    let has_rest = keys.len() > MAX_SERIES;
    let mut series = Vec::new();
    for (_, _, name, differences) in keys {
        if series.len() < MAX_SERIES {
            let is_rest = has_rest && series.len() == MAX_SERIES - 1;
            series.push((if is_rest { "other keys".into() } else { name }, vec![0; steps.len()]));
        }
        let (last, mut live) = (series.len() - 1, 0);
        for (count, difference) in series[last].1.iter_mut().zip(differences) {
            live += difference;
            *count += live.max(0) as u32;
        }
    }
    Ok(series)
}

fn draw(lines: &[Vec<f64>], top: f64) -> Result<String, Box<dyn std::error::Error>> {
    let samples = lines.first().map_or(1, Vec::len).max(1) as f64;
    let mut svg = String::new();
    {
        let area = SVGBackend::with_string(&mut svg, SIZE).into_drawing_area();
        let mut chart = ChartBuilder::on(&area).build_cartesian_2d(0.0..samples, -0.04 * top..1.14 * top)?;
        for (index, line) in lines.iter().enumerate().rev() {
            // Equal counts would hide each other, so each series sits a hair above the next.
            let lift = 0.03 * top * (lines.len() - 1 - index) as f64;
            let stairs =
                line.iter().enumerate().flat_map(|(at, y)| [(at as f64, y + lift), (at as f64 + 1.0, y + lift)]);
            chart.draw_series(LineSeries::new(stairs, RGBColor(0, 0, index as u8)))?;
        }
        area.present()?;
    }
    // Plotters knows only fixed colours and sizes, and the page has two themes and any size.
    for index in 0..lines.len() {
        svg = svg.replace(&format!("stroke=\"#0000{index:02X}\""), &format!("class=\"series-{index}\""));
    }
    Ok(svg.replacen("<svg ", "<svg preserveAspectRatio=\"none\" ", 1))
}
