//! Passtrail's page. It draws what the server concluded, and decides no fate.

mod labs;
mod step;
mod whatif;
