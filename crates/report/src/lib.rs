//! Shows a profile to people.
