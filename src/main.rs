//! The `workboard` program. All of it is in the library, so that tests and benchmarks can use the parts.

fn main() -> std::process::ExitCode {
    workboard::app::main()
}
