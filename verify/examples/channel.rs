//! Prints the address of conda-forge's linux-64 packages. `.ci/tools` fetches from it, and so needs no conda.

#![allow(clippy::print_stdout, reason = "this is a program")]

fn main() {
    println!("{}", verify::sandbox::channel());
}
