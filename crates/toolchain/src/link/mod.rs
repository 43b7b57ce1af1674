//! What goes into a link: its files, found as the linker finds them, and their symbols.

mod driver_line;
mod inputs;
mod line;
mod symbols;

pub use driver_line::{as_chosen, driver_line};
pub use inputs::{File, Inputs, name_starts_with};
pub use line::Line;
pub use symbols::{BITCODE_MAGIC, Kind, Symbols, for_each_object, map_file, thin_member_path};
