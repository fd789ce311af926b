"""What a run would send and cost, before any model is asked: `dualcog show` and `dualcog estimate`."""
