format: 2
id: pair
world: {town: mission-s0-0}
start: {at: [0, 0, 50], heading_deg: 90, tilt_deg: -90}
team: {starts: [{at: [0, 20, 50], heading_deg: 90}], control: peers, loss: 0}
latency: 1
dynamics: inertia
events: [{kind: failure, after_s: 6, drone: 2}, {kind: wind, after_s: 2, wind_mps: [0, 0.2]}]
goals: [{skill: go_to, at: [30, 0]}]
