//! Opening and migrating the databases.
