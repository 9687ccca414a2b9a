//! The views of a whole trace.

#[derive(Default)]
pub(crate) struct Cache;

pub fn answer(trail: &crate::Trail, _: &model::overview::Query) -> crate::Result<serde_json::Value> {
    let Cache = trail.overview;
    Err(crate::Error::NotFound("overview yet".into()))
}
