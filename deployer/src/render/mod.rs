//! Helm, envsubst and Handlebars templates, rendered to objects that know their source file.
