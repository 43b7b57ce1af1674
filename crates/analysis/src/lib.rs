//! Metric hierarchy, efficiencies and findings.
