//! Readers and writers around the model.
