//! Findings from real searches. One executable holds these tests, since each takes long to link.

mod common;
mod configuration;
mod reports;
mod reproducers;
mod seeds;
mod solving;
mod stable;
mod triage;
