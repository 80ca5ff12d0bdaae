"""The implementation. Any release may change any of it: use only what `bitlathe` itself exports."""
