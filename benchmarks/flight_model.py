"""Compare the time and energy of a few manoeuvres with RotorPy's: python -m benchmarks.flight_model

It needs `pip install rotorpy`. RotorPy's Hummingbird follows dualcog's plan with its own controller and aerodynamics.
A move's time runs until the drone is within 0.25 m of its end for good. Energy is the work at the rotors' shafts.
"""

import numpy as np
from rotorpy.controllers.quadrotor_control import SE3Control
from rotorpy.vehicles.hummingbird_params import quad_params
from rotorpy.vehicles.multirotor import Multirotor

from dualcog_sim.geometry import Array
from dualcog_tasks.missions.actions import Action
from dualcog_tasks.missions.inertia import Momentum, manoeuvre
from dualcog_tasks.missions.power import GRAVITY, power_w, thrust_n

_STEP_S, _THERE_M, _SETTLING_S = 0.005, 0.25, 2
_MANOEUVRES = {
    Action("hover", 4): (0, 0, 0),
    Action("forward", 5): (5, 0, 0),
    Action("forward", 30): (30, 0, 0),
    Action("left", 15): (0, 15, 0),
    Action("up", 10): (0, 0, 10),
    Action("down", 10): (0, 0, -10),
}


def followed(places: Array, velocities: Array, accelerations: Array) -> tuple[Array, Array]:
    """Return RotorPy's position and shaft power at each step of a plan."""
    hover = np.sqrt(quad_params["mass"] * GRAVITY / 4 / quad_params["k_eta"])
    state = {name: np.zeros(3) for name in ("x", "v", "w", "wind")}
    state |= {"q": np.array([0, 0, 0, 1.0]), "rotor_speeds": np.full(4, hover)}
    vehicle, controller, rows = Multirotor(quad_params, state), SE3Control(quad_params), []
    for x, x_dot, x_ddot in zip(places, velocities, accelerations, strict=True):
        rows.append([*state["x"], quad_params["k_m"] * (state["rotor_speeds"] ** 3).sum()])
        wanted = {"x": x, "x_dot": x_dot, "x_ddot": x_ddot, "yaw": 0, "yaw_dot": 0}
        state = vehicle.step(state, controller.update(0, state, wanted), _STEP_S)
    return np.array(rows)[:, :3], np.array(rows)[:, 3]


if __name__ == "__main__":
    for action, end in _MANOEUVRES.items():
        plan = manoeuvre(action, np.array([*end, 0.0, 0.0]), action.value, Momentum())
        times_s = np.arange(0, plan.seconds + _SETTLING_S, _STEP_S)
        moved, velocities, accelerations = plan.at(times_s)
        ours = moved[:, :3], power_w(velocities, thrust_n(velocities, accelerations))
        figures = []
        for places, watts in (ours, followed(moved[:, :3], velocities, accelerations)):
            away = np.linalg.norm(places - end, axis=1) > _THERE_M
            figures.append(
                (times_s[away].max(initial=0) or plan.seconds, watts[times_s <= plan.seconds].sum() * _STEP_S)
            )
        (our_s, our_j), (their_s, their_j) = figures
        print(
            f"{action}: {our_s:.2f} s against {their_s:.2f} ({our_s / their_s - 1:+.0%}), "
            f"{our_j:.0f} J against {their_j:.0f} ({our_j / their_j - 1:+.0%})"
        )
