//! The file, its writer, and its lists.

mod file;
mod lists;
mod writes;
