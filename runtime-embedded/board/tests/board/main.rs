//! The board application on the simulator.

mod flight;
mod full;
mod keys;
mod link;
mod log;
mod protect;
mod replay;
mod resets;
mod rig;
mod uploads;
mod upsets;
