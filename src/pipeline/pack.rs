//! From a model file to a folder of native files.
