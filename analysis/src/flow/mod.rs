//! Facts about one function's control and data flow.
