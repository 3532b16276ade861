set -e
rustc --edition 2021 --crate-type lib --crate-name ring src/lib.rs
rustc --edition 2021 --extern ring=libring.rlib "$CHECK/check.rs"
./check
