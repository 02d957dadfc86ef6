#![forbid(unsafe_code)]

fn main() {
    dedalus_sm::run_command_line(std::env::args_os().collect())
}
