//! What an Invar back end implements, built in or as a plugin.
