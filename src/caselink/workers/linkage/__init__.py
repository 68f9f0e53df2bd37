"""The linkage worker: intake, the ledger, scoring and publishing."""
