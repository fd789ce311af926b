"""The old import path of the audit."""

from dualcog_tasks.analysis.audit.auditing import audit_data

__all__ = ["audit_data"]
