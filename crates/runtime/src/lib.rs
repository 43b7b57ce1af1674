//! Carries the C runtime, and builds and caches its variants.
