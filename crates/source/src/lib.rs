//! From a model's reply to sound source files: parsing, edits, repairs and diagnoses.
