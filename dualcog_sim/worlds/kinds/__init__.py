"""Every kind of landmark."""

from dualcog_sim.worlds.kinds import (
    buildings,
    craft,
    curiosities,
    facilities,
    industry,
    monuments,
    transport,
    vegetation,
    vehicles,
)

KINDS = (
    *buildings.KINDS,
    *vehicles.KINDS,
    *craft.KINDS,
    *facilities.KINDS,
    *monuments.KINDS,
    *transport.KINDS,
    *industry.KINDS,
    *vegetation.KINDS,
    *curiosities.KINDS,
)
