//! What a vendor runs: install, verify, the sandbox, lint and images.
