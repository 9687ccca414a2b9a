//! Passtrail's page. It draws what the server concluded, and decides no fate.

mod api;
mod browser;
mod editor;
mod explorer;
mod labs;
mod session;
mod state;
mod step;
mod ui;
mod whatif;
