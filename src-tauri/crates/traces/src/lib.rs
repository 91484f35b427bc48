//! The indexer, the filter language and the queries over traces.db.
