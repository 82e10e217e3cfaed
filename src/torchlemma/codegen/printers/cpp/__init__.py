"""The IR as a C++ kernel, and the driver that feeds it."""
