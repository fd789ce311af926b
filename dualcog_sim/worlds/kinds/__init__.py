"""Every kind of landmark."""

from dualcog_sim.worlds.kinds import vehicles

KINDS = (*vehicles.KINDS,)
