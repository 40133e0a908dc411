//! The loop from a request to a verdict, as a stream of events.
