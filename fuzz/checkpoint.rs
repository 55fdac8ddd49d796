//! The reader of checkpoints on any file.
#![no_main]

#[expect(dead_code, reason = "the other target runs the other jobs")]
#[path = "../rust/fewer/tests/jobs/mod.rs"]
mod jobs;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let _may_refuse = jobs::resume(bytes);
});
