//! Small graphs, sound and not, through the checks and the runner.

mod build;
mod files;
mod refusals;
mod running;
