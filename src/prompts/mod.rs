//! Every standing instruction to the model, compiled in from the files beside this one. None holds a clock or an id.

/// A prompt file without its final newline.
#[macro_export]
macro_rules! prompt {
    ($name:literal) => {
        include_str!(concat!(
            env!("CARGO_MANIFEST_DIR"),
            "/src/prompts/",
            $name,
            ".md"
        ))
        .trim_ascii_end()
    };
}
