//! Filters, measures and searches on any table and settings.
#![no_main]

#[expect(dead_code, reason = "the other target resumes from checkpoints")]
#[path = "../rust/fewer/tests/jobs/mod.rs"]
mod jobs;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let Some((&job, bytes)) = bytes.split_first() {
        let _may_refuse = [jobs::filter, jobs::measure, jobs::search][usize::from(job) % 3](bytes);
    }
});
