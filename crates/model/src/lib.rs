//! Model providers, retries, failover, prices, the relay, record and replay.
