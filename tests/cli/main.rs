//! Runs the real binary on repositories that each test builds in a scratch folder.
//!
//! It is one test program, so that the suite links once.

#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]
// Some tests need Linux, and elsewhere their helpers go unused.
#![cfg_attr(not(target_os = "linux"), allow(dead_code, unused_imports))]

mod support;

mod advisories;
mod approvals;
mod attributes;
#[cfg(target_os = "linux")]
mod automatic;
mod ci_formats;
mod decisions;
mod detectors;
mod env_files;
mod gaps;
mod git_sources;
#[cfg(unix)]
mod home;
mod hostile;
mod idioms;
mod indicators;
mod indirect;
mod items;
mod layout;
mod loading;
mod lock;
mod main_checkout;
mod manual;
mod messy;
mod own_folders;
mod parts;
mod policy;
mod policy_binding;
#[cfg(unix)]
mod pre_commit;
#[cfg(unix)]
mod prompt;
mod properties;
mod receipts;
mod reference;
mod references;
mod rules;
mod runners;
mod screens;
mod silent_edits;
mod skipping;
mod store;
#[cfg(unix)]
mod sweep;
#[cfg(unix)]
mod sweep_corners;
#[cfg(unix)]
mod team;
#[cfg(target_os = "linux")]
mod traced;
#[cfg(unix)]
mod unreadable;
