//! The file, its writer, and its lists.

mod file;
mod lists;
mod streams;
mod writes;
