//! An app on disk: its schema, its templates and its test overlay.
