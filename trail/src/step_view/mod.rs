//! The views of one function between two steps.

pub fn answer(_: &crate::Trail, _: &model::step_view::Query) -> crate::Result<serde_json::Value> {
    Err(crate::Error::NotFound("step views yet".into()))
}
